//! Which file a connection is to, so that it is reused only for that one.

use crate::disk::{self, Stamp};
use std::path::{Path, PathBuf};

#[derive(PartialEq)]
pub struct Identity {
    pub path: PathBuf,
    version: Version,
}

#[derive(PartialEq)]
enum Version {
    /// SQLite would keep its old pages if a file with the same change counter were copied over this one.
    Granted(Stamp),
    Cache {
        file: Option<(u64, u64)>,
        size: u64,
    },
}

impl Identity {
    pub fn granted(path: &Path) -> Self {
        Self {
            path: path.into(),
            version: Version::Granted(Stamp::of(path)),
        }
    }

    /// `size` is the limit that the connection was set up with.
    pub fn cache(path: &Path, size: u64) -> Self {
        Self {
            path: path.into(),
            version: Version::Cache {
                file: disk::identity(path),
                size,
            },
        }
    }

    /// Whether the file at the path is still this one.
    pub fn is_current(&self) -> bool {
        *self
            == match self.version {
                Version::Granted(_) => Self::granted(&self.path),
                Version::Cache { size, .. } => Self::cache(&self.path, size),
            }
    }
}
