//! Finds the note that a caller names.

use notedock_sdk::index::Filter;
use notedock_sdk::{Error, ErrorKind, Result, settings};

use super::Vault;
use crate::document::keys::{ALIAS, BLOCK, NAME, PATH, TYPED};
use crate::ids::{self, Kind, file_name, key, path_key, typed_key};
use crate::links::name_key;
use crate::markdown::anchors;
use crate::text::{composed, shortened};

const CANDIDATES: usize = 20;
const NEAR_MATCHES: usize = 5;

impl Vault {
    /// The path of the one note, canvas or base that `id` names. What only resembles it is
    /// suggested, never taken.
    pub fn find(&self, id: &str) -> Result<String> {
        self.look_up(id, false)?.ok_or_else(|| self.not_found(id))
    }

    /// Like `find`, for attachments too.
    pub fn find_file(&self, id: &str) -> Result<String> {
        self.look_up(id, true)?.ok_or_else(|| self.not_found(id))
    }

    /// The file that `id` names, if there is one.
    pub fn look_up(&self, id: &str, attachments: bool) -> Result<Option<String>> {
        if let Some(block) = anchors::in_reference(id)
            && let Some(path) = self.with_key(BLOCK, block.to_lowercase())?.pop()
        {
            return Ok(Some(path));
        }
        let names = self.names(id)?;
        let mut refusal = None;
        let mut exists = |path: &String| match self.folder.stat(path) {
            Ok(_) => true,
            Err(error) => {
                if matches!(error.kind(), ErrorKind::Denied | ErrorKind::Other) {
                    refusal.get_or_insert(error);
                }
                false
            }
        };
        if let Some(path) = names
            .iter()
            .map(|name| ids::path(name))
            .filter(|path| ids::is_text(path))
            .find(&mut exists)
        {
            return Ok(Some(path));
        }
        // The index knows only notes and canvases.
        let is_unindexed = |name: &&String| match ids::kind(name) {
            Kind::Base => true,
            Kind::Attachment => attachments && ids::extension(name).is_some(),
            _ => false,
        };
        let unindexed: Vec<_> = names
            .iter()
            .filter(is_unindexed)
            .filter(|name| !name.starts_with('.'))
            .collect();
        if let Some(path) = unindexed.iter().find(|name| exists(name)) {
            return Ok(Some(path.to_string()));
        }
        let is_wikilink = id.trim_end().ends_with("]]");
        for name in &names {
            let mut paths = self.called(name, is_wikilink)?;
            if paths.is_empty() {
                paths = self.called_with_look_alikes(name, is_wikilink)?;
            }
            if paths.is_empty() && unindexed.contains(&name) {
                paths = self.files_called(name, is_wikilink)?;
            }
            // Where periodic notes have a folder, a namesake elsewhere is not one.
            if self
                .periodic_note(id)
                .is_some_and(|note| note.series.is_set)
            {
                paths.retain(|path| key(path) == key(name));
            }
            match &paths[..] {
                [] => {}
                [path] => return Ok(Some(path.clone())),
                paths => return Err(self.ambiguous(name, paths)),
            }
        }
        refusal.map_or(Ok(None), Err)
    }

    /// The names that `id` may stand for, likeliest first.
    pub fn names(&self, id: &str) -> Result<Vec<String>> {
        ids::readings(&self.undated(id), &self.scheme).map_err(Error::invalid_argument)
    }

    /// `id`, or for one such as `daily:today` the path that it stands for.
    pub fn undated(&self, id: &str) -> String {
        self.periodic_note(id)
            .map_or_else(|| id.to_owned(), |note| note.path)
    }

    /// Like `called`, for a name that differs from the note's only in look-alike characters.
    fn called_with_look_alikes(&self, name: &str, is_wikilink: bool) -> Result<Vec<String>> {
        let typed = typed_key(name);
        let mut paths = self.with_key(TYPED, path_key(&typed))?;
        if typed != key(name) {
            paths.extend(self.called(&typed, is_wikilink)?);
        }
        // A whole path goes before a file name or an alias, as it does in `called`.
        let is_path = |path: &String| path_key(&typed_key(path)) == path_key(&typed);
        if paths.iter().any(is_path) {
            paths.retain(is_path);
        }
        paths.sort_unstable();
        paths.dedup();
        Ok(paths)
    }

    /// Like `called`, among all files.
    fn files_called(&self, name: &str, is_wikilink: bool) -> Result<Vec<String>> {
        let files = self.files()?;
        if let Some(path) = files.stored(name) {
            return Ok(vec![path.to_owned()]);
        }
        let may_be_partial = is_wikilink || !name.contains('/');
        let matching = |key: fn(&str) -> String| {
            let (whole, ending) = (key(name), format!("/{}", key(name)));
            let fits = |own: String| own == whole || may_be_partial && own.ends_with(&ending);
            let mut paths: Vec<_> = files
                .paths()
                .filter(|path| fits(key(path)))
                .map(String::from)
                .collect();
            paths.sort_unstable();
            paths
        };
        let exact = matching(key);
        Ok(if exact.is_empty() {
            matching(typed_key)
        } else {
            exact
        })
    }

    pub fn not_found(&self, id: &str) -> Error {
        self.missing_note(id).unwrap_or_else(|error| error)
    }

    fn missing_note(&self, id: &str) -> Result<Error> {
        let names = self.names(id)?;
        if let Some((unit, _)) = Self::period_in(id) {
            return Ok(match self.periodic_note(id) {
                Some(_) => Error::not_found(format!(
                    "the {} note {:?} was not found. An append with {} makes it",
                    unit.adjective(),
                    ids::id(&names[0]),
                    settings::public_name("edit_note")
                )),
                None => Self::no_period(unit),
            });
        }
        let near = self.near(&names[0], NEAR_MATCHES)?;
        let advice = match &near[..] {
            [] => format!("Find its id with {}", settings::public_name("search_notes")),
            near => format!("Near matches: {}", near.join(", ")),
        };
        let scope = if self.folder.narrowed() {
            " inside the client's roots and the token's folders"
        } else {
            ""
        };
        Ok(Error::not_found(format!(
            "the note {:?} was not found{scope}. {advice}",
            shortened(&names[0], 200)
        )))
    }

    /// The notes with this path but for case and composition, else this file name, else this alias.
    pub fn called(&self, name: &str, is_wikilink: bool) -> Result<Vec<String>> {
        let wanted = path_key(name);
        let has_extension = ids::stem(name).is_some();
        let mut paths = self.with_key(PATH, wanted.clone())?;
        if paths
            .iter()
            .any(|path| composed(path) == composed(&ids::path(name)))
        {
            paths.retain(|path| composed(path) == composed(&ids::path(name)));
        }
        if paths.is_empty() && (is_wikilink || !name.contains('/')) {
            paths = self.with_key(NAME, name_key(name))?;
            paths.retain(|path| path_key(path).ends_with(&format!("/{wanted}")));
        }
        paths.retain(|path| !has_extension || key(path).ends_with(&key(file_name(name))));
        if paths.is_empty() {
            paths = self.with_key(ALIAS, key(name))?;
        }
        Ok(paths)
    }

    pub fn ambiguous(&self, name: &str, paths: &[String]) -> Error {
        let listed: Vec<String> = paths
            .iter()
            .take(CANDIDATES)
            .map(|path| self.id(path))
            .collect();
        let more = if paths.len() > CANDIDATES {
            ", …"
        } else {
            ""
        };
        Error::invalid_argument(format!(
            "{name:?} is ambiguous: {} notes have that name. Use one of: {}{more}",
            paths.len(),
            listed.join(", ")
        ))
    }

    /// The ids of the notes whose path or title holds `typed`, best first.
    pub fn completions(&self, typed: &str, count: usize) -> Result<Vec<String>> {
        self.alike(typed, count, false)
    }

    /// Like `completions`, with room for misspellings.
    fn near(&self, typed: &str, count: usize) -> Result<Vec<String>> {
        self.alike(typed, count, true)
    }

    fn alike(&self, typed: &str, count: usize, forgives: bool) -> Result<Vec<String>> {
        let (wanted, wanted_name) = (path_key(typed), name_key(typed));
        let mut ranked: Vec<(u32, String)> = Vec::new();
        self.scan(Filter::default(), |note| {
            let (whole, title) = (path_key(&note.id), key(&note.title));
            let name = file_name(&whole);
            let likeness = if whole.starts_with(&wanted) {
                2.0
            } else if name.starts_with(&wanted) || name == wanted_name || title == wanted {
                1.8
            } else if whole.contains(&wanted) {
                1.5
            } else if title.contains(&wanted) {
                1.2
            } else if forgives && name.len().abs_diff(wanted_name.len()) * 2 <= name.len() + 2 {
                strsim::normalized_damerau_levenshtein(name, &wanted_name)
                    + if ids::folder(&whole) == ids::folder(&wanted) {
                        0.01
                    } else {
                        0.0
                    }
            } else {
                0.0
            };
            if likeness >= 0.55 {
                ranked.push((((3.0 - likeness) * 1000.0) as u32, note.id));
            }
            if ranked.len() > 4 * count {
                ranked.sort_unstable();
                ranked.truncate(count);
            }
        })?;
        ranked.sort_unstable();
        Ok(ranked
            .iter()
            .take(count)
            .map(|(_, path)| self.id(path))
            .collect())
    }
}
