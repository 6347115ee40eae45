//! The file system's side of a folder of user files: opening paths without following links, and the
//! durable steps that a change is made of. Whether a path may be touched is `scope`'s to decide.

pub mod durable;
mod presence;
mod scoped_dir;

pub use presence::{Presence, has_visible_entry};
pub use scoped_dir::{ScopedDir, entry};

use crate::{platform, text, wit::Error};
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, Metadata, OpenOptions};
use std::{
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

/// The top of a granted folder.
pub struct Top {
    pub path: PathBuf,
    pub dir: Dir,
}

/// A relative path's folder, which is `""` at the top, and its name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

impl Top {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority()).map_err(|error| {
            Error::Other(format!(
                "cannot open the granted folder {}: {error}",
                text::path(path)
            ))
        })?;
        Ok(Self {
            path: path.into(),
            dir,
        })
    }

    /// Opens a folder, following no link. `make` is called with the path of each that is missing,
    /// and the folder above it.
    pub fn descend(
        &self,
        folder: &str,
        mut make: impl FnMut(&str, &Dir) -> io::Result<()>,
    ) -> io::Result<Dir> {
        let (mut dir, mut end) = (None, 0);
        for name in folder.split('/').filter(|name| !name.is_empty()) {
            end += usize::from(end > 0) + name.len();
            let above = dir.as_ref().unwrap_or(&self.dir);
            dir = Some(match above.open_dir_nofollow(name) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    make(&folder[..end], above)?;
                    above.open_dir_nofollow(name)?
                }
                opened => opened?,
            });
        }
        dir.map_or_else(|| self.dir.try_clone(), Ok)
    }

    pub fn enter(&self, folder: &str) -> io::Result<Dir> {
        self.descend(folder, |_, _| Err(ErrorKind::NotFound.into()))
    }
}

/// Opens a regular file, following no link. A FIFO would block for good, so the open does not wait.
pub fn open_file(dir: &Dir, name: &str) -> io::Result<(File, Metadata)> {
    let mut options = OpenOptions::new();
    options.read(true).nonblock(true).follow(FollowSymlinks::No);
    let file = match platform::retry_open(|| dir.open_with(name, &options)) {
        // Windows says this of a folder too.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            dir.symlink_metadata(name)
                .map_or(Ok(()), |metadata| regular(metadata).map(drop))?;
            return Err(error);
        }
        opened => opened?,
    };
    let metadata = regular(file.metadata()?)?;
    Ok((file, metadata))
}

pub fn regular(metadata: Metadata) -> io::Result<Metadata> {
    match metadata.is_file() {
        true => Ok(metadata),
        false => Err(io::Error::new(
            ErrorKind::InvalidInput,
            "it is not a regular file",
        )),
    }
}

/// Differs once a folder was replaced, or a drive mounted on it, even the same drive again.
#[derive(Clone, Copy, PartialEq)]
pub struct Identity((u64, u64), Option<u64>);

impl Identity {
    pub fn of(folder: &Path) -> Option<Self> {
        Some(Self(
            crate::disk::identity(folder)?,
            platform::mount(folder),
        ))
    }
}

pub fn fits(path: &str, size: u64, limit: u64) -> Result<(), Error> {
    if size <= limit {
        return Ok(());
    }
    let (size, limit) = (text::size(size), text::size(limit));
    Err(Error::TooLarge(format!(
        "`{path}` is {size}, over the limit of {limit} (limits.file_size)"
    )))
}

pub fn failure(path: &str, error: &io::Error) -> Error {
    let path = text::clip(path, 200);
    match error.kind() {
        ErrorKind::NotFound => Error::NotFound(format!("`{path}` does not exist")),
        ErrorKind::NotADirectory => Error::NotFound(format!(
            "`{path}` does not exist: a part of its path is not a folder"
        )),
        ErrorKind::AlreadyExists => Error::Conflict(format!("`{path}` already exists")),
        ErrorKind::InvalidInput | ErrorKind::InvalidFilename => {
            Error::InvalidArgument(format!("`{path}`: {error}"))
        }
        _ => Error::Other(format!("`{path}`: {error}")),
    }
}

/// The name of what iCloud leaves in place of a file that it took off this computer.
pub fn placeholder(name: &str) -> String {
    format!(".{name}.icloud")
}

/// The name of the file, given its placeholder's.
pub fn evicted(placeholder: &str) -> Option<&str> {
    placeholder.strip_prefix('.')?.strip_suffix(".icloud")
}
