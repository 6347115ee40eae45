//! Rewrites the links that a move would break or lead elsewhere.

use super::relink::{self, Destination, Relinking};
use super::{Files, Route, is_dotted, normalized};
use crate::ids::{file_name, folder, id, is_note, key, kind, page_name, stem, under};
use crate::markdown::{Link, LinkKind};
use crate::text::Rewritten;

/// The move of a file or a folder, with the vault before and after it.
pub struct Move<'a> {
    from: &'a str,
    to: &'a str,
    before: &'a Files,
    after: Files,
    /// Part of the vault is out of sight, so no name is known to be unique.
    narrowed: bool,
}

impl<'a> Move<'a> {
    pub fn new(files: &'a Files, from: &'a str, to: &'a str, narrowed: bool) -> Self {
        let mut after = Files::new(files.in_obsidian);
        files
            .paths()
            .for_each(|path| after.add(moved(path, from, to)));
        Self {
            from,
            to,
            before: files,
            after,
            narrowed,
        }
    }

    /// The note that was at `source` before the move, with its links fixed. None if none changes.
    pub fn relink(&self, source: &str, bytes: &[u8]) -> Result<Option<Rewritten>, String> {
        let destination = |parsed: &Link| {
            let literal = self.before.literal(source, parsed);
            let link = literal.as_ref().unwrap_or(parsed);
            let path = Some(link)
                .filter(|link| !link.path.is_empty())
                .and_then(|link| self.new_path(source, link))?;
            Some(Destination {
                path,
                fragment: None,
                place: link.target.clone(),
            })
        };
        let folder = |folder: &str| {
            let stored = self.before.stored_folder(folder.trim_matches('/'))?;
            under(stored, self.from).map(|_| self.moved(stored))
        };
        relink::file(
            kind(source),
            bytes,
            &Relinking {
                destination: &destination,
                folder: &folder,
            },
        )
    }

    /// Links would still lead there, but not for programs that mind the case.
    fn is_case_change(&self) -> bool {
        key(self.from) == key(self.to)
    }

    /// Where the file at `path` is after the move.
    pub fn moved(&self, path: &str) -> String {
        moved(path, self.from, self.to)
    }

    /// The path that `link` needs after the move, in the style that it had.
    fn new_path(&self, source: &str, link: &Link) -> Option<String> {
        let (home, is_wiki) = (&self.moved(source), link.kind.is_by_name());
        let Some((target, route)) = self.before.resolve(source, link) else {
            if is_wiki
                && is_note(self.from)
                && page_name(self.from).is_some_and(|page| key(&page) == key(&link.path))
            {
                let name = file_name(id(self.to));
                let is_unique = self.after.namesakes(self.to).len() == 1;
                return page_name(self.to)
                    .or_else(|| Some(if is_unique { name } else { id(self.to) }.to_owned()));
            }
            // It may lead to a folder, out of the vault or out of sight, and should still do so.
            let is_relative = !is_wiki
                && !link.may_be_prose
                && !link.path.starts_with(['/', '~', '{', '$'])
                && !link.path.starts_with("www.");
            let is_path = is_dotted(&link.path) || is_relative && link.kind != LinkKind::Path;
            let slash = if link.path.ends_with('/') { "/" } else { "" };
            let was = normalized(folder(source), &link.path);
            // Hidden files stay behind when their folder moves.
            let is = if was.contains("/.") {
                was.clone()
            } else {
                self.moved(&was)
            };
            let is_changed = normalized(folder(home), &link.path) != is;
            return (is_path && is_changed).then(|| {
                let way = relative(folder(home), &is);
                dotted(way, is_wiki).trim_end_matches('/').to_owned() + slash
            });
        };
        let follows_move = under(target, self.from).is_some();
        let (old_name, target) = (file_name(target), self.moved(target));
        let target = target.as_str();
        let leads_there = |path: &str| {
            let found = self.after.resolve(home, &link.with_path(path));
            found
                .filter(|(file, _)| *file == target)
                .map(|(_, route)| route)
        };
        let is_unique = self.after.namesakes(target).len() == 1 && !self.narrowed;
        let is_respelled = old_name != file_name(target)
            || follows_move && self.is_case_change() && link.path.contains('/');
        // Other programs read a Markdown link only as a path, so it must keep its route.
        let holds = leads_there(&link.path).is_some_and(|now| {
            now == route
                || (is_wiki
                    && (is_unique || self.before.namesakes(target).len() > 1 && !follows_move))
        });
        if holds && !is_respelled {
            return None;
        }
        if link.kind == LinkKind::Tag {
            return Some(page_name(target).unwrap_or_else(|| file_name(id(target)).to_owned()));
        }
        let spelled = if stem(&link.path).is_some() {
            target
        } else {
            id(target)
        };
        let from_home = relative(folder(home), spelled);
        let preferred = if link.path.starts_with('/') {
            format!("/{spelled}")
        } else if is_dotted(&link.path) {
            dotted(from_home.clone(), is_wiki || link.path.starts_with("./"))
        } else if route == Route::Relative && !is_wiki {
            from_home.clone()
        } else if !link.path.contains('/') && is_unique {
            file_name(spelled).to_owned()
        } else {
            spelled.to_owned()
        };
        Some(if leads_there(&preferred).is_some() {
            preferred
        } else {
            dotted(relative(folder(home), target), true)
        })
    }
}

fn moved(path: &str, from: &str, to: &str) -> String {
    under(path, from).map_or_else(|| path.to_owned(), |rest| format!("{to}{rest}"))
}

fn dotted(path: String, wanted: bool) -> String {
    if wanted && !is_dotted(&path) || path.is_empty() {
        format!("./{path}")
    } else {
        path
    }
}

/// The way from `folder` to `path`.
pub(super) fn relative(folder: &str, path: &str) -> String {
    let from: Vec<&str> = folder.split('/').filter(|part| !part.is_empty()).collect();
    let to: Vec<&str> = path.split('/').collect();
    let shared = from
        .iter()
        .zip(&to[..to.len() - 1])
        .take_while(|(a, b)| a == b)
        .count();
    "../".repeat(from.len() - shared) + &to[shared..].join("/")
}
