//! Which file a connection is to, so that a connection to a cache is reused only for that one.

use crate::disk;
use std::path::{Path, PathBuf};

#[derive(PartialEq)]
pub struct Identity {
    pub path: PathBuf,
    file: Option<(u64, u64)>,
    /// The limit that the connection was set up with. A granted database has none, and so 0.
    size: u64,
}

impl Identity {
    pub fn of(path: &Path, size: u64) -> Self {
        Self {
            path: path.into(),
            file: disk::identity(path),
            size,
        }
    }

    /// Whether the file at the path is still this one.
    pub fn is_current(&self) -> bool {
        *self == Self::of(&self.path, self.size)
    }
}
