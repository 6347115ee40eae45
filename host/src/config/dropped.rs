//! The plugins that are dropped into the plugins folder, and so have no entry in the file.

use super::{Config, Entry, Origin};
use crate::{disk, text};
use std::path::{Path, PathBuf};

/// The name of a file's entry. A plugin never picks its own.
pub fn name_of(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let name = stem.chars().map(|c| if plain(c) { c } else { '-' });
    if stem.is_ascii() {
        return name.take(64).collect();
    }
    // Or any two Korean names of one length would be the same.
    let kept: String = name.take(50).collect();
    let kept = Some(kept.trim_matches('-')).filter(|kept| !kept.is_empty());
    format!(
        "{}-{}",
        kept.unwrap_or("plugin"),
        &text::sha256(&*stem)[..6]
    )
}

impl Config {
    /// The names that a token can give: the config's entries, and the files in the plugins folder.
    pub fn plugin_names(&self) -> Vec<String> {
        let dropped = self.dropped_files().into_iter();
        let entries = self.entries.iter().map(|entry| entry.name.clone());
        entries.chain(dropped.map(|file| name_of(&file))).collect()
    }

    pub fn dropped_files(&self) -> Vec<PathBuf> {
        let listing = self.plugins_dir.iter().flat_map(|dir| dir.read_dir());
        let mut files: Vec<_> = (listing.flatten().flatten())
            .filter(|file| !file.file_name().as_encoded_bytes().starts_with(b"."))
            .map(|file| file.path())
            .filter(|file| {
                file.extension()
                    .is_some_and(|end| end.eq_ignore_ascii_case("wasm"))
            })
            .collect();
        files.sort();
        files
    }

    /// The enabled entries and one for each other dropped file, those that win a clash first.
    pub fn all_entries(&self) -> Vec<Entry> {
        let mut entries = self.entries.clone();
        let configured = entries.iter().filter_map(|entry| entry.origin.file());
        let configured: Vec<_> = configured.map(disk::resolve).collect();
        for file in self.dropped_files() {
            if configured.contains(&disk::resolve(&file)) {
                continue;
            }
            let name = name_of(&file);
            let mut entry = Entry::new(&name, Origin::Dropped(file), self.limits);
            // Tokens and caches go by this name.
            if let Some(other) = entries.iter().find(|other| other.name == name) {
                let (theirs, ours) = (&other.origin, &entry.origin);
                entry.faults.push(format!(
                    "{theirs} and {ours} would both be the plugin `{name}`. Rename the file"
                ));
            }
            entries.push(entry);
        }
        entries.retain(|entry| entry.enabled);
        entries.sort_by_key(|entry| entry.origin.rank());
        entries
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_named_in_any_script_get_valid_names_of_their_own() {
        let names = ["날씨.wasm", "일정.wasm", "my plugin.wasm"].map(|file| name_of(file.as_ref()));
        assert!(names.iter().all(|name| text::is_name(name)));
        assert_ne!(names[0], names[1]);
        assert_eq!(names[2], "my-plugin");
    }
}
