//! Several folders in one server: an entry for each further `--notes` or `--documents`, and names that tell them apart.

use super::Options;
use crate::config::{Config, Entry, FolderGrant};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

/// Leaves room for the longest tool's name in the 64 characters that clients allow.
const LONGEST_PREFIX: usize = 24;

impl Options {
    /// The first vault keeps the plain names, so adding a second changes nothing for it.
    pub(super) fn add_further_vaults(&self, config: &mut Config) {
        let kind = Kind {
            entry: "notes",
            need: "vault",
            scheme: "note",
            fallback: "vault",
        };
        add_further(config, &kind, &self.notes, self.write);
    }

    pub(super) fn add_further_documents(&self, config: &mut Config) {
        let kind = Kind {
            entry: "documents",
            need: "documents",
            scheme: "doc",
            fallback: "folder",
        };
        add_further(config, &kind, &self.documents, false);
    }
}

/// The names of a bundled plugin whose flag may be repeated.
struct Kind {
    entry: &'static str,
    need: &'static str,
    scheme: &'static str,
    /// With a number, it stands for a folder whose name has no Latin letters.
    fallback: &'static str,
}

fn add_further(config: &mut Config, kind: &Kind, paths: &[PathBuf], write: bool) {
    let Some(first) = config
        .entries
        .iter()
        .position(|entry| entry.name == kind.entry)
    else {
        return;
    };
    let has_tools = config.entries[first].is_bundled_notes();
    for (index, path) in paths.iter().enumerate().skip(1) {
        let is_free = |word: &String| {
            let is_taken = |entry: &Entry| {
                has_tools && entry.prefix == format!("{word}_")
                    || entry.name == format!("{}-{word}", kind.entry)
            };
            word.starts_with(char::is_alphabetic) && !config.entries.iter().any(is_taken)
        };
        let numbered = (index + 1..).map(|number| format!("{}{number}", kind.fallback));
        let word = [word_for(path)].into_iter().chain(numbered).find(is_free);
        let (word, model) = (word.unwrap_or_default(), &config.entries[first]);
        let mut entry = Entry::new(
            &format!("{}-{word}", kind.entry),
            model.origin.clone(),
            model.limits,
        );
        entry.prefix = if has_tools {
            format!("{word}_")
        } else {
            String::new()
        };
        entry.scheme = Some(format!("{}-{word}", kind.scheme));
        (entry.enabled, entry.hide) = (model.enabled, model.hide.clone());
        entry.grants = model.grants.clone();
        // The config's excludes hold for every folder that a flag names.
        let grant = entry.grants.folders.entry(kind.need.into()).or_default();
        *grant = Arc::new(FolderGrant {
            path: path.clone(),
            write,
            exclude: grant.exclude.clone(),
            ..FolderGrant::default()
        });
        config.entries.insert(first + index, entry);
    }
}

/// The letters and digits of a folder's name that a tool's name can hold.
fn word_for(folder: &Path) -> String {
    let name = folder
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase();
    name.chars()
        .filter(char::is_ascii_alphanumeric)
        .take(LONGEST_PREFIX)
        .collect()
}

/// Where there are several vaults, has the tools of each say which one they serve.
pub(super) fn name_each(config: &mut Config) {
    let folder = |entry: &Entry| {
        let vault = entry
            .grants
            .folders
            .get("vault")
            .filter(|_| entry.is_bundled_notes() && entry.enabled)?;
        Some(vault.path.clone())
    };
    let all = Vec::from_iter(config.entries.iter().filter_map(folder));
    for entry in config.entries.iter_mut().filter(|_| all.len() > 1) {
        entry.vault_name = folder(entry).map(|path| {
            let has_namesake = all
                .iter()
                .any(|other| *other != path && other.file_name() == path.file_name());
            let names = path.iter().rev().take(1 + usize::from(has_namesake));
            let mut names = Vec::from_iter(names.map(|name| name.to_string_lossy()));
            names.reverse();
            names.join("/")
        });
    }
}
