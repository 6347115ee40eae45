//! A grant's exclude patterns.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use unicode_normalization::UnicodeNormalization;

/// As in `.gitignore`: a pattern with no `/` before its end matches at any depth, and one that
/// matches a folder covers all that is in it.
#[derive(Clone, Debug, Default)]
pub struct Excludes {
    pub patterns: Vec<String>,
    set: GlobSet,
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
            if pattern.starts_with(['!', '~']) || pattern.split('/').any(|name| name == "..") {
                return Err(format!(
                    "has `{pattern}`, but a pattern is a path inside the folder, with no `!`"
                ));
            }
            // A glob would read `a\b` as `ab`, and quietly exclude nothing.
            let mut escaped = pattern.split('\\').skip(1);
            if !escaped.all(|rest| rest.starts_with(|c| "*?[]{},!# ".contains(c))) {
                return Err(format!("has `{pattern}`, but folders are parted by `/`"));
            }
            let folded = fold_path(pattern);
            let glob = folded.trim_end_matches('/');
            let glob = match glob.contains('/') {
                true => glob
                    .trim_start_matches("./")
                    .trim_start_matches('/')
                    .to_string(),
                false => format!("**/{glob}"),
            };
            for glob in [format!("{glob}/**"), glob] {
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

    pub fn cover(&self, path: &str) -> bool {
        !self.set.is_empty() && self.set.is_match(fold_path(path))
    }
}

impl PartialEq for Excludes {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_cover_folders_at_their_depth_in_any_spelling() {
        let patterns = ["private/", "/top/*.md", "*.key", "일기"].map(String::from);
        let excludes = Excludes::new(patterns.into()).unwrap();
        let decomposed: String = "a/일기/b.md".nfd().collect();
        for path in [
            "private/a",
            "a/PRIVATE/b/c",
            "top/a.md",
            "a/b.key",
            &decomposed,
        ] {
            assert!(excludes.cover(path), "{path}");
        }
        for path in ["privately/a", "a/top/a.md", "top/b/a.md", "key"] {
            assert!(!excludes.cover(path), "{path}");
        }
    }
}
