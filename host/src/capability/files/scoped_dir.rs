//! Opens paths in a granted folder.
//!
//! cap-std keeps every path inside the grant, but a link could still lead to a part of it that is
//! hidden, excluded or outside the roots. So links are resolved first, the result is checked like
//! any path, and it is opened one name at a time without following any. A link that is swapped in
//! between makes the open fail.

use crate::{
    folder::{Top, failure, fits, open_file, regular},
    scope::{FolderScope, Inside},
    wit::{Error, files::Entry},
};
use cap_std::fs::{File, Metadata, MetadataExt};
use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::{ErrorKind, Read},
};

pub struct ScopedDir {
    pub scope: FolderScope,
    pub top: Top,
}

impl ScopedDir {
    pub fn new(scope: FolderScope) -> Result<Self, Error> {
        let top = Top::open(&scope.grant().path)?;
        Ok(Self { scope, top })
    }

    /// Where a file's path really leads, if both are in reach. The file need not exist.
    pub fn resolve(&self, path: &str) -> Result<Inside, Error> {
        let stray = || {
            Error::Denied(format!(
                "`{path}` goes through a link that is broken, or leads out of reach."
            ))
        };
        let (mut real, mut linked) = (std::path::PathBuf::new(), false);
        for name in self.scope.file(path)?.as_str().split('/') {
            real.push(name);
            if self
                .top
                .dir
                .symlink_metadata(&real)
                .is_ok_and(|metadata| metadata.is_symlink())
            {
                // cap-std refuses an absolute link wherever it leads. This only finds out where that is.
                let absolute = |_| {
                    Some(
                        self.top
                            .path
                            .join(&real)
                            .canonicalize()
                            .ok()?
                            .strip_prefix(&self.top.path)
                            .ok()?
                            .into(),
                    )
                };
                real = self
                    .top
                    .dir
                    .canonicalize(&real)
                    .map_or_else(absolute, Some)
                    .ok_or_else(stray)?;
                linked = true;
            }
        }
        let inside = self.scope.file(real.to_str().ok_or_else(stray)?);
        inside.map_err(|error| if linked { stray() } else { error })
    }

    fn open(&self, path: &str) -> Result<(File, Metadata), Error> {
        let open = |inside: Inside| {
            let (folder, name) = inside.split();
            open_file(&self.top.enter(folder)?, name)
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
            .top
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
