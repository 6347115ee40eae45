//! Where links lead, and how they must change when a note moves.

mod anchored;
pub mod relink;
mod rewrite;
mod target;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ids::{file_name, folder, id, key, path_key, stem};
use crate::markdown::Link;
use crate::text::composed;
pub use anchored::{MovedPart, RenamedHeading};
pub use rewrite::Move;
pub use target::Target;

/// How a link's path was read to find its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// From the linking note's folder.
    Relative,
    /// From the top of the vault.
    Absolute,
    /// As the end of a path in any folder.
    Name,
}

/// The vault's files, by the key of their names.
#[derive(Clone, Default)]
pub struct Files {
    by_name: FxHashMap<String, Vec<String>>,
    folders: FxHashSet<String>,
    /// Obsidian reads a Markdown link as it does a wikilink, from the top of the vault first.
    in_obsidian: bool,
}

/// What a link to `path`, and the file at `path`, are filed under.
pub fn name_key(path: &str) -> String {
    path_key(file_name(path.trim_end_matches('/')))
}

/// Every key that a link to `path` may be filed under. A `?` in a Markdown link reads as a query.
pub fn link_keys(path: &str) -> impl Iterator<Item = String> {
    let cut = path.split_once('?').map(|(before, _)| before);
    std::iter::once(path).chain(cut).map(name_key)
}

impl Files {
    pub fn new(in_obsidian: bool) -> Self {
        Self {
            in_obsidian,
            ..Self::default()
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.by_name.values().flatten().map(String::as_str)
    }

    /// The file at `path` as the disk spells it. A disk may ignore case and composition.
    pub fn stored(&self, path: &str) -> Option<&str> {
        let alike = self
            .namesakes(path)
            .iter()
            .filter(|file| key(file) == key(path));
        alike
            .min_by_key(|&file| (file != path, composed(file) != composed(path), file))
            .map(String::as_str)
    }

    /// Likewise for a folder with files in it.
    pub fn stored_folder(&self, path: &str) -> Option<&str> {
        let alike = || {
            self.folders
                .iter()
                .filter(|other| key(other) == key(path))
                .min()
        };
        self.folders.get(path).or_else(alike).map(String::as_str)
    }

    /// `path` in the folders that exist, as the disk spells them.
    pub fn in_stored_folders(&self, path: &str) -> String {
        match (folder(path), file_name(path)) {
            ("", name) => name.to_owned(),
            (above, name) => {
                let above = self
                    .stored_folder(above)
                    .map_or_else(|| self.in_stored_folders(above), str::to_owned);
                format!("{above}/{name}")
            }
        }
    }

    pub fn add(&mut self, path: String) {
        let mut above = folder(&path);
        while !above.is_empty() && !self.folders.contains(above) {
            self.folders.insert(above.to_owned());
            above = folder(above);
        }
        self.by_name.entry(name_key(&path)).or_default().push(path);
    }

    /// The files with the name that `path` ends in.
    pub fn namesakes(&self, path: &str) -> &[String] {
        self.by_name.get(&name_key(path)).map_or(&[], Vec::as_slice)
    }

    /// `link` with its query as part of its path, if a file has that name.
    fn literal(&self, source: &str, link: &Link) -> Option<Link> {
        link.literal()
            .filter(|whole| self.find(source, whole).is_some())
    }

    /// Where an unresolved `link` points, if no list of files could show what is there:
    /// a folder, something hidden, or a place outside the vault.
    pub fn unlisted(&self, source: &str, link: &Link) -> Option<String> {
        let is_wiki = link.kind.is_by_name();
        let from_top = link.path.starts_with('/') || (is_wiki && !is_dotted(&link.path));
        let path = normalized(if from_top { "" } else { folder(source) }, &link.path);
        let is_hidden = link
            .path
            .split('/')
            .any(|part| part.starts_with('.') && !matches!(part, "." | ".."));
        let is_folder = link.path.ends_with('/') || path.is_empty() || self.folders.contains(&path);
        let is_outside = path.split('/').next() == Some("..");
        (is_hidden || is_outside || (!is_wiki && is_folder)).then_some(path)
    }

    /// The path with which a link like `link` in the note at `home` leads to `target`.
    pub fn way(&self, home: &str, link: &Link, target: &str) -> String {
        let spelled = if link.kind.is_by_name() {
            id(target)
        } else {
            target
        };
        let from_home = rewrite::relative(folder(home), spelled);
        let ways = match link.kind.is_by_name() {
            true if self.namesakes(target).len() == 1 => [file_name(spelled), spelled],
            true => [spelled, spelled],
            false => [from_home.as_str(), spelled],
        };
        let leads_there = |way: &&str| {
            self.resolve(home, &link.with_path(way))
                .is_some_and(|(file, _)| file == target)
        };
        ways.into_iter()
            .find(leads_there)
            .map_or_else(|| format!("./{from_home}"), String::from)
    }

    /// The file that `link` in the note at `source` leads to.
    pub fn resolve(&self, source: &str, link: &Link) -> Option<(&str, Route)> {
        link.literal()
            .and_then(|whole| self.find(source, &whole))
            .or_else(|| self.find(source, link))
    }

    fn find(&self, source: &str, link: &Link) -> Option<(&str, Route)> {
        let written = link.path.trim_end_matches('/');
        let namesakes = self.namesakes(written);
        let at = |path: Option<String>, route: Route| {
            let path = path?;
            let wanted = path_key(&path);
            let alike = namesakes.iter().filter(|file| path_key(file) == wanted);
            let closest = alike.min_by_key(|&file| {
                (
                    *file != path,
                    key(file) != key(&path),
                    stem(file) != Some(&path),
                    !file.ends_with(".md"),
                    file,
                )
            });
            closest.map(|file| (file.as_str(), route))
        };
        let relative = || at(joined(folder(source), written), Route::Relative);
        let absolute = || at(joined("", written), Route::Absolute);
        let by_name = || {
            let ending = format!("/{}", path_key(written));
            let fitting = namesakes
                .iter()
                .filter(|file| path_key(file).ends_with(&ending));
            let shared = |file: &str| {
                file.split('/')
                    .zip(source.split('/'))
                    .take_while(|(a, b)| a == b)
                    .count()
            };
            let nearest = fitting
                .min_by_key(|&file| (usize::MAX - shared(file), file.matches('/').count(), file));
            nearest.map(|file| (file.as_str(), Route::Name))
        };
        if written.starts_with('/') {
            absolute()
        } else if is_dotted(written) {
            relative()
        } else if link.kind.is_by_name() || self.in_obsidian {
            absolute().or_else(relative).or_else(by_name)
        } else {
            relative().or_else(absolute).or_else(by_name)
        }
    }
}

fn is_dotted(path: &str) -> bool {
    path.starts_with("./") || path.starts_with("../")
}

/// `path` as seen from `folder`, unless it leaves the vault.
fn joined(folder: &str, path: &str) -> Option<String> {
    Some(normalized(folder, path)).filter(|path| path.split('/').next() != Some(".."))
}

/// `path` as seen from `folder`. It starts with `..` if it leaves the vault.
fn normalized(folder: &str, path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
