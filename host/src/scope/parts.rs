//! The parts of a granted folder that roots or a token's folders leave.

use crate::{config::Folders, platform};
use std::path::{Path, PathBuf};

/// Paths relative to a grant: sorted, and none inside another. `""` is the whole grant.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Parts(Vec<String>);

/// Whether `path` is `folder` or lies under it.
pub fn under(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Parts {
    pub fn whole() -> Self {
        Self(vec![String::new()])
    }

    pub fn as_text(&self) -> &[String] {
        &self.0
    }

    /// What of `grant` lies under one of `paths`.
    pub fn under(grant: &Path, paths: &[PathBuf]) -> Self {
        if paths.iter().any(|path| grant.starts_with(path)) {
            return Self::whole();
        }
        let inside = (paths.iter())
            .filter_map(|path| path.strip_prefix(grant).ok())
            .filter(|part| part.to_str().is_some());
        Self::of(inside.map(|part| platform::slashed(part).into()))
    }

    pub fn within(grant: &Path, folders: &Folders) -> Self {
        match folders {
            Folders::All => Self::whole(),
            Folders::Listed(paths) => Self::under(grant, paths),
        }
    }

    fn of(parts: impl Iterator<Item = String>) -> Self {
        let mut parts = Vec::from_iter(parts);
        parts.sort_by(|a, b| a.split('/').cmp(b.split('/')));
        parts.dedup_by(|later, earlier| under(later, earlier));
        Self(parts)
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let ours = self.iter().filter(|part| other.contain(part));
        let theirs = other.iter().filter(|part| self.contain(part));
        Self::of(ours.chain(theirs).map(String::from))
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_whole(&self) -> bool {
        self.0 == [""]
    }

    pub fn contain(&self, path: &str) -> bool {
        self.iter().any(|part| under(path, part))
    }

    /// Whether `path` is in a part, or is a folder on the way to one.
    pub fn touch(&self, path: &str) -> bool {
        self.iter()
            .any(|part| under(path, part) || under(part, path))
    }
}

impl std::fmt::Display for Parts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&crate::text::clip(&self.0.join(", "), 300))
    }
}
