//! Exclude patterns, and the files that they keep out of every plugin's reach.

use super::{Config, Entry};
use crate::platform;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};
use unicode_normalization::UnicodeNormalization;

/// As in `.gitignore`: a pattern with no `/` before its end matches at any depth, and one that
/// matches a folder covers all that is in it.
#[derive(Clone, Default)]
pub struct Excludes {
    pub patterns: Vec<String>,
    set: GlobSet,
}

/// A grant's patterns together with its folder. They then name files, and so hold for any other
/// grant that reaches the same files.
#[derive(Debug, PartialEq)]
pub struct Exclusion {
    /// The config entry that has the grant.
    pub entry: String,
    /// Resolved.
    pub folder: PathBuf,
    pub excludes: Excludes,
    /// The folder as `fold_path` spells it, with a final slash.
    prefix: String,
}

/// One spelling for all that some filesystems take for the same name.
pub fn fold_path(path: &str) -> String {
    if path.is_ascii() {
        return path.to_ascii_lowercase();
    }
    path.chars()
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .nfc()
        .collect()
}

impl Excludes {
    pub fn new(patterns: Vec<String>) -> Result<Self, String> {
        let invalid = |error| format!("has a bad pattern: {error}");
        let mut set = GlobSetBuilder::new();
        for pattern in &patterns {
            if pattern.trim().starts_with(['!', '~']) || pattern.split('/').any(|name| name == "..")
            {
                return Err(format!(
                    "has `{pattern}`, but a pattern is a path inside the folder, with no `!`"
                ));
            }
            // A glob would read `a\b` as `ab`, and quietly exclude nothing.
            let mut escaped = pattern.split('\\').skip(1);
            if !escaped.all(|rest| rest.starts_with(|c| "*?[]{},!# ".contains(c))) {
                return Err(format!("has `{pattern}`, but folders are parted by `/`"));
            }
            // git ignores spaces at the end of a pattern. A name may also really have them.
            let trimmed = Some(pattern.trim()).filter(|rest| !rest.ends_with('\\'));
            for glob in trimmed.into_iter().chain([&**pattern]).flat_map(globs) {
                set.add(
                    GlobBuilder::new(&glob)
                        .literal_separator(true)
                        .backslash_escape(true)
                        .build()
                        .map_err(invalid)?,
                );
            }
        }
        Ok(Self {
            set: set.build().map_err(invalid)?,
            patterns,
        })
    }
}

/// The globs for what a pattern names, and for all that lies under that.
fn globs(pattern: &str) -> [String; 2] {
    let folded = fold_path(pattern);
    let glob = folded.trim_end_matches('/');
    let glob = match glob.contains('/') {
        true => glob.trim_start_matches("./").trim_start_matches('/').into(),
        false => format!("**/{glob}"),
    };
    [format!("{glob}/**"), glob]
}

impl PartialEq for Excludes {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl std::fmt::Debug for Excludes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.patterns.fmt(f)
    }
}

impl Exclusion {
    /// None if there are no patterns.
    pub fn new(entry: &str, folder: &Path, excludes: &Excludes) -> Option<Arc<Self>> {
        let exclusion = || Self {
            entry: entry.into(),
            folder: folder.into(),
            excludes: excludes.clone(),
            prefix: fold_path(platform::slashed(folder).trim_end_matches('/')) + "/",
        };
        (!excludes.patterns.is_empty()).then(|| exclusion().into())
    }

    /// Whether it could cover `path`, or something under it.
    pub fn concerns(&self, path: &Path) -> bool {
        path.starts_with(&self.folder) || self.folder.starts_with(path)
    }

    /// `path` is absolute.
    pub fn covers(&self, path: &Path) -> bool {
        let folded = fold_path(&platform::slashed(path));
        let inside = folded.strip_prefix(&self.prefix).unwrap_or_default();
        let inside = inside.trim_end_matches('/');
        !inside.is_empty() && self.excludes.set.is_match(inside)
    }

    /// Equal for two exclusions that cover the same files.
    pub fn key(&self) -> String {
        crate::text::key((&self.folder, &self.excludes.patterns))
    }

    /// The patterns that match no file or folder, and so are probably mistakes.
    pub fn unmatched(&self) -> Vec<&str> {
        let alone = |pattern: &String| Excludes::new(vec![pattern.clone()]).ok();
        let patterns = self.excludes.patterns.iter();
        let mut left: Vec<_> = patterns
            .filter_map(|pattern| Some((pattern.as_str(), alone(pattern)?)))
            .collect();
        for found in walkdir::WalkDir::new(&self.folder).min_depth(1) {
            let Ok(found) = found else { continue };
            let inside = found.path().strip_prefix(&self.folder);
            let inside = fold_path(&platform::slashed(inside.unwrap_or(found.path())));
            left.retain(|(_, excludes)| !excludes.set.is_match(&inside));
            if left.is_empty() {
                break;
            }
        }
        left.into_iter().map(|(pattern, _)| pattern).collect()
    }
}

impl Config {
    /// Every exclusion: those in the file, even of plugins that are off or whose folder a flag has
    /// replaced, and those that a flag's folder took over.
    pub fn exclusions(&self) -> Vec<Arc<Exclusion>> {
        let mut all = self.written_exclusions.clone();
        for exclusion in self.entries.iter().flat_map(Entry::own_exclusions) {
            if !all.contains(&exclusion) {
                all.push(exclusion);
            }
        }
        all
    }

    /// The exclusions that hold for the entry of this name.
    pub fn exclusions_for(&self, name: &str) -> Vec<Arc<Exclusion>> {
        let opts_out = |entry: &Entry| entry.name == name && !entry.inherit_excludes;
        let mut all = self.exclusions();
        if self.entries.iter().any(opts_out) {
            all.retain(|exclusion| exclusion.entry == name);
        }
        all
    }
}

impl Entry {
    fn own_exclusions(&self) -> impl Iterator<Item = Arc<Exclusion>> {
        let folders = self.grants.folders.values();
        folders.filter_map(|grant| Exclusion::new(&self.name, &grant.path, &grant.exclude))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_cover_folders_at_their_depth_in_any_spelling() {
        let patterns = ["private/ ", "/top/*.md", "*.key", "일기", " odd\\ "].map(String::from);
        let excludes = Excludes::new(patterns.into()).unwrap();
        let exclusion = Exclusion::new("notes", Path::new("/v"), &excludes).unwrap();
        let covers = |path: &str| exclusion.covers(&Path::new("/v").join(path));
        let decomposed: String = "a/일기/b.md".nfd().collect();
        for path in [
            "private/a",
            "a/PRIVATE/b/c",
            "top/a.md",
            "a/b.key",
            " odd /a",
            &decomposed,
        ] {
            assert!(covers(path), "{path}");
        }
        for path in [
            "privately/a",
            "a/top/a.md",
            "top/b/a.md",
            "key",
            "/vv/private/a",
        ] {
            assert!(!covers(path), "{path}");
        }
    }
}
