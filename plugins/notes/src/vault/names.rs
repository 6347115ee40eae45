//! Finds the note that a caller names, and the place for a new one.

use notedock_sdk::index::Filter;
use notedock_sdk::{Error, ErrorKind, Result, settings};
use unicode_normalization::UnicodeNormalization;

use super::Vault;
use super::lookup::in_folder;
use crate::document::{ALIAS, NAME, PATH};
use crate::ids::{self, file_name, key, path_key};

use crate::links::name_key;
use crate::text::{composed, shortened};

const CANDIDATES: usize = 20;
const NEAR_MATCHES: usize = 5;

impl Vault {
    /// The path of the one note that `id` names. What only resembles it is suggested, never taken.
    pub fn find(&self, id: &str) -> Result<String> {
        let names = ids::readings(id, &self.scheme).map_err(Error::invalid_argument)?;
        let mut refusal = None;
        for path in names
            .iter()
            .map(|name| ids::path(name))
            .filter(|path| ids::is_text(path))
        {
            match self.folder.stat(&path) {
                Ok(_) => return Ok(path),
                Err(error) if matches!(error.kind(), ErrorKind::Denied | ErrorKind::Other) => {
                    refusal = refusal.or(Some(error));
                }
                Err(_) => {}
            }
        }
        let is_wikilink = id.trim_end().ends_with("]]");
        for name in &names {
            match &self.called(name, is_wikilink)?[..] {
                [] => {}
                [path] => return Ok(path.clone()),
                paths => return Err(self.ambiguous(name, paths)),
            }
        }
        if let Some(refusal) = refusal {
            return Err(refusal);
        }
        let near = self.near(&names[0], NEAR_MATCHES)?;
        let advice = match &near[..] {
            [] => format!("Find its id with {}", settings::public_name("search_notes")),
            near => format!("Near matches: {}", near.join(", ")),
        };
        let scope = if self.folder.narrowed() {
            " inside the client's roots"
        } else {
            ""
        };
        Err(Error::not_found(format!(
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

    /// A free path for a note called `id`, in the folders that exist and beside no look-alike.
    /// `moving` is the note that is to go there, which may change just its case.
    pub fn place(&self, id: &str, moving: Option<&str>) -> Result<String> {
        let typed = ids::new_path(id, &self.scheme).map_err(Error::invalid_argument)?;
        let mut path = String::new();
        for (depth, part) in ids::folder(&typed)
            .split('/')
            .filter(|part| !part.is_empty())
            .enumerate()
        {
            path = self.existing_folder(&path, part, depth)? + "/";
        }
        path += file_name(&typed);
        let alike = self.with_key(PATH, path_key(&path))?;
        let unindexed = [path.clone(), path.nfd().collect()]
            .into_iter()
            .filter(|path| self.folder.stat(path).is_ok());
        let is_in_the_way = |other: &String| {
            moving.is_none_or(|moving| {
                key(other) != key(moving)
                    || *other != moving
                        && composed(other) == composed(&path)
                        && alike.contains(other)
            })
        };
        match alike.iter().cloned().chain(unindexed).find(is_in_the_way) {
            Some(other) => Err(Error::conflict(format!(
                "the note {:?} already exists, and is never overwritten. Choose another id, or change it with {}",
                self.id(&other),
                settings::public_name("edit_note")
            ))),
            None => Ok(path),
        }
    }

    /// The folder `part` in `parent`, as the vault spells it.
    fn existing_folder(&self, parent: &str, part: &str, depth: usize) -> Result<String> {
        let typed = format!("{parent}{part}");
        let decomposed = format!("{parent}{}", part.nfd());
        for spelling in [&typed, &decomposed] {
            if self.is_folder(spelling) {
                return Ok(spelling.clone());
            }
        }
        let inside = self.first(in_folder(&typed), 200)?;
        let alike = inside
            .iter()
            .map(|note| &note.id)
            .filter(|path| path.starts_with(parent))
            .find_map(|path| path.split('/').nth(depth));
        Ok(alike.map_or(typed, |part| format!("{parent}{part}")))
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.folder
            .stat(path)
            .is_err_and(|error| error.kind() == ErrorKind::InvalidArgument)
            || self
                .folder
                .walk_page(path, None)
                .is_ok_and(|page| !page.entries.is_empty())
    }
}
