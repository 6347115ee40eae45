//! Obsidian's "Excluded files", which match no query whichever plugin parses them.

use crate::{
    config::fold_path,
    disk::{self, Stamp},
    listing::walk::OBSIDIAN,
    platform, text,
};
use fancy_regex::Regex;
use rustc_hash::FxBuildHasher;
use serde_json::Value;
use std::{
    hash::BuildHasher,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
};
use unicode_normalization::UnicodeNormalization;

/// The exclusions of the vaults that a granted folder lies in, or has in it.
#[derive(Default)]
pub struct ExcludedFiles(Vec<Vault>);

#[derive(Clone)]
struct Vault {
    top: PathBuf,
    stamp: Stamp,
    filters: Arc<Filters>,
    /// Why its settings could not be read this time.
    problem: Option<String>,
}

/// Each filter is the start of a path, or a `/regular expression/`.
#[derive(Default)]
struct Filters {
    hash: u64,
    prefixes: Vec<String>,
    patterns: Vec<Regex>,
    invalid: Vec<String>,
}

fn settings_file(vault: &Path) -> PathBuf {
    vault.join(OBSIDIAN).join("app.json")
}

impl ExcludedFiles {
    /// `inner` are the vaults that the walk of `top` found, by their paths in it.
    pub fn read<'a>(top: &Path, inner: impl Iterator<Item = &'a str>, last: &Self) -> Self {
        let outer = (top.ancestors().skip(1)).filter(|folder| folder.join(OBSIDIAN).is_dir());
        let tops = outer
            .map(PathBuf::from)
            .chain(inner.map(|path| top.join(path)));
        let vault = |top: PathBuf| {
            let last = last.0.iter().find(|vault| vault.top == top);
            match last.filter(|vault| vault.is_current()) {
                Some(same) => same.clone(),
                None => Vault::read(top, last),
            }
        };
        Self(tops.map(vault).collect())
    }

    pub fn are_current(&self) -> bool {
        self.0.iter().all(Vault::is_current)
    }

    /// Differs once other files may be excluded.
    pub fn hash(&self) -> u64 {
        FxBuildHasher.hash_one(Vec::from_iter(
            self.0.iter().map(|vault| (&vault.top, vault.filters.hash)),
        ))
    }

    pub fn contain(&self, top: &Path, path: &str) -> bool {
        let mut vaults = self.0.iter().filter(|vault| vault.filters.has_any());
        vaults.any(|vault| {
            let file = top.join(path);
            let inside = file.strip_prefix(&vault.top);
            inside.is_ok_and(|inside| vault.filters.match_path(&platform::slashed(inside)))
        })
    }

    /// Each settings file that is not obeyed in full, by its path from `top`, with the reason.
    pub fn problems(&self, top: &Path) -> impl Iterator<Item = (String, String)> {
        self.0.iter().filter_map(move |vault| {
            let invalid = (vault.filters.invalid.first()).map(|filter| {
                format!("its excluded files have `{filter}`, which is not a regular expression")
            });
            let file = settings_file(vault.top.strip_prefix(top).unwrap_or(Path::new("")));
            let why = vault.problem.clone().or(invalid)?;
            Some((platform::slashed(&file).into(), why))
        })
    }
}

impl Vault {
    /// Settings that cannot be read, as in the middle of a save, leave the `last` ones in force.
    fn read(top: PathBuf, last: Option<&Self>) -> Self {
        let (file, kept) = (settings_file(&top), last.map(|last| last.filters.clone()));
        let stamp = Stamp::of(&file);
        let settings = match disk::read_text(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Value::Null),
            text => text.and_then(|text| Ok(serde_json::from_str::<Value>(&text)?)),
        };
        let (filters, problem) = match settings {
            Ok(settings) => (Filters::new(&settings["userIgnoreFilters"]).into(), None),
            Err(error) => (
                kept.unwrap_or_default(),
                Some(format!(
                    "its list of excluded files cannot be read: {error}"
                )),
            ),
        };
        Self {
            top,
            stamp,
            filters,
            problem,
        }
    }

    fn is_current(&self) -> bool {
        Stamp::of(&settings_file(&self.top)) == self.stamp
    }
}

impl Filters {
    fn new(list: &Value) -> Self {
        let written = list
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let written: Vec<_> = written
            .map(str::trim)
            .filter(|one| !one.is_empty())
            .collect();
        let mut filters = Self {
            hash: FxBuildHasher.hash_one(&written),
            ..Self::default()
        };
        for filter in written {
            let pattern = filter
                .strip_prefix('/')
                .and_then(|rest| rest.strip_suffix('/'));
            let Some(pattern) = pattern.filter(|pattern| !pattern.is_empty()) else {
                filters.prefixes.push(fold_path(filter));
                continue;
            };
            match Regex::new(&"(?i)".chars().chain(pattern.nfc()).collect::<String>()) {
                Ok(pattern) => filters.patterns.push(pattern),
                Err(_) => filters.invalid.push(text::clip(filter, 200).into()),
            }
        }
        filters
    }

    fn has_any(&self) -> bool {
        !(self.prefixes.is_empty() && self.patterns.is_empty())
    }

    fn match_path(&self, path: &str) -> bool {
        let (folded, composed) = (fold_path(path), String::from_iter(path.nfc()));
        // A pattern that takes too long to decide counts as a match.
        self.prefixes
            .iter()
            .any(|prefix| folded.starts_with(prefix))
            || (self.patterns.iter()).any(|pattern| pattern.is_match(&composed).unwrap_or(true))
    }
}
