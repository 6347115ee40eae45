//! The keys under which an index holds a source's files and items.
//!
//! People with different folders share one index. A parser could copy what it read into any document,
//! so each file is parsed in a *compartment*: the deepest folder above it that some token is limited
//! to. Whoever may read the file may read all of its compartment. The key names the compartment, so a
//! document from a wider parse can never pass for one from a narrower.

use crate::{search::Item, wit::file_parts::Part};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

/// Starts the key of an item's failure. It has a key of its own, so that the last good version stays.
const FAILURE: char = '!';

/// Stands after the need in the key of a file's part, and before its offset and length.
const PART: char = '#';

pub struct Key<'a> {
    /// None for an item that is no file.
    pub need: Option<&'a str>,
    /// The file's path in its folder, or the item's id.
    pub id: &'a str,
    /// How many names of the file's absolute path make up its compartment, if it has one.
    depth: Option<usize>,
}

impl<'a> Key<'a> {
    pub fn of_file(need: &str, top: &Path, path: &str, listed: &BTreeSet<PathBuf>) -> String {
        let depth = (!listed.is_empty()).then(|| {
            let file = top.join(path);
            let compartment = file.ancestors().find(|folder| listed.contains(*folder))?;
            Some(compartment.components().count())
        });
        match depth.flatten() {
            Some(depth) => Item::key(Some(&format!("{need}:{depth}")), path),
            None => Item::key(Some(need), path),
        }
    }

    /// Of an item, or of its failure.
    pub fn parse(key: &'a str) -> Self {
        let (need, id) = Item::split(failed_item(key).unwrap_or(key));
        let need = need.and_then(|need| need.split(PART).next());
        match need.and_then(|need| need.split_once(':')) {
            Some((need, depth)) => Self {
                need: Some(need),
                id,
                depth: depth.parse().ok(),
            },
            None => Self {
                need,
                id,
                depth: None,
            },
        }
    }

    /// The folder that the file's parse is confined to, given the granted folder.
    pub fn compartment(&self, top: &Path) -> Option<PathBuf> {
        let depth = self.depth?;
        Some(top.join(self.id).components().take(depth).collect())
    }
}

pub fn failure_key(key: &str) -> String {
    format!("{FAILURE}{key}")
}

/// The key of the item, if this is the key of its failure.
pub fn failed_item(key: &str) -> Option<&str> {
    key.strip_prefix(FAILURE)
}

pub fn part_key(file: &str, Part { offset, length }: Part) -> String {
    file.replacen('/', &format!("{PART}{offset}+{length}/"), 1)
}

/// The key of the file, if this is the key of one of its parts.
pub fn file_of_part(key: &str) -> Option<String> {
    let (need, path) = Item::split(key);
    Some(Item::key(Some(need?.split_once(PART)?.0), path))
}
