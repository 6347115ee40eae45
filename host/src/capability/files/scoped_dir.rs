//! Opens paths in a granted folder.
//!
//! cap-std keeps every path inside the grant, but a link could still lead to a part of it that is
//! hidden, excluded or outside the roots. So links are resolved first, the result is checked like
//! any path, and it is opened one name at a time without following any. A link that is swapped in
//! between makes the open fail.

use crate::{
    scope::{FolderScope, Inside},
    text,
    wit::{Error, files::Entry},
};
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, Metadata, MetadataExt, OpenOptions};
use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, ErrorKind, Read},
};

pub struct ScopedDir {
    pub scope: FolderScope,
    top: Dir,
}

impl ScopedDir {
    pub fn new(scope: FolderScope) -> Result<Self, Error> {
        let path = &scope.grant().path;
        let top = Dir::open_ambient_dir(path, cap_std::ambient_authority()).map_err(|error| {
            Error::Other(format!(
                "cannot open the granted folder {}: {error}",
                text::path(path)
            ))
        })?;
        Ok(Self { scope, top })
    }

    /// Opens a folder, following no link. `make` is called for each name that is missing.
    pub fn descend(
        &self,
        folder: &str,
        make: impl Fn(&Dir, &str) -> io::Result<()>,
    ) -> io::Result<Dir> {
        let mut dir = None;
        for name in folder.split('/').filter(|name| !name.is_empty()) {
            let above = dir.as_ref().unwrap_or(&self.top);
            dir = Some(match above.open_dir_nofollow(name) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    make(above, name)?;
                    above.open_dir_nofollow(name)?
                }
                opened => opened?,
            });
        }
        dir.map_or_else(|| self.top.try_clone(), Ok)
    }

    pub fn enter(&self, folder: &str) -> io::Result<Dir> {
        self.descend(folder, |_, _| Err(ErrorKind::NotFound.into()))
    }

    /// Where a file's path really leads, if both are in reach. The file need not exist.
    pub fn resolve(&self, path: &str) -> Result<Inside, Error> {
        let stray = || {
            Error::Denied(format!(
                "`{path}` goes through a link that is absolute, broken, or leads out of reach."
            ))
        };
        let (mut real, mut linked) = (std::path::PathBuf::new(), false);
        for name in self.scope.file(path)?.as_str().split('/') {
            real.push(name);
            if self
                .top
                .symlink_metadata(&real)
                .is_ok_and(|metadata| metadata.is_symlink())
            {
                real = self.top.canonicalize(&real).map_err(|_| stray())?;
                linked = true;
            }
        }
        let inside = self.scope.file(real.to_str().ok_or_else(stray)?);
        inside.map_err(|error| if linked { stray() } else { error })
    }

    fn open(&self, path: &str) -> Result<(File, Metadata), Error> {
        let open = |inside: Inside| {
            let (folder, name) = inside.split();
            open_file(&self.enter(folder)?, name)
        };
        match open(self.scope.file(path)?) {
            Err(error) if error.kind() != ErrorKind::NotFound => open(self.resolve(path)?),
            opened => opened,
        }
        .map_err(|error| failure(path, &error))
    }

    pub fn stat(&self, path: &str) -> Result<Entry, Error> {
        let real = self.resolve(path)?;
        let (folder, name) = real.split();
        let metadata = self
            .enter(folder)
            .and_then(|dir| regular(dir.symlink_metadata(name)?));
        Ok(entry(
            path.into(),
            &metadata.map_err(|error| failure(path, &error))?,
        ))
    }

    pub fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>, Error> {
        let (file, metadata) = self.open(path)?;
        fits(path, metadata.len(), limit)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        file.take(limit + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| failure(path, &error))?;
        fits(path, bytes.len() as u64, limit)?;
        Ok(bytes)
    }
}

/// Opens a regular file, following no link. A FIFO would block for good, so the open does not wait.
pub fn open_file(dir: &Dir, name: &str) -> io::Result<(File, Metadata)> {
    let mut options = OpenOptions::new();
    let file = dir.open_with(
        name,
        options.read(true).nonblock(true).follow(FollowSymlinks::No),
    )?;
    let metadata = regular(file.metadata()?)?;
    Ok((file, metadata))
}

fn regular(metadata: Metadata) -> io::Result<Metadata> {
    match metadata.is_file() {
        true => Ok(metadata),
        false => Err(io::Error::new(
            ErrorKind::InvalidInput,
            "it is not a regular file",
        )),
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

pub fn entry(path: String, metadata: &Metadata) -> Entry {
    let modified_ns = metadata
        .mtime()
        .saturating_mul(1_000_000_000)
        .saturating_add(metadata.mtime_nsec());
    let mut revision = DefaultHasher::new();
    (
        metadata.ino(),
        metadata.len(),
        modified_ns,
        metadata.ctime(),
        metadata.ctime_nsec(),
    )
        .hash(&mut revision);
    Entry {
        path,
        size: metadata.len(),
        modified_ns,
        revision: revision.finish(),
    }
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
