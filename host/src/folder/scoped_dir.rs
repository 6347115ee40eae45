//! Opens paths in a granted folder.
//!
//! cap-std keeps every path inside the grant, but a link could still lead to a part of it that is
//! hidden, excluded or outside the roots. So links are resolved first, the result is checked like
//! any path, and it is opened one name at a time without following any. A link that is swapped in
//! between makes the open fail.
//!
//! A disk may also know a file by other names: in another case, or by a short one such as `GIT~1`. So
//! a path is checked both as it was given and as the disk spells it.

use super::{Presence, Top, failure, fits, open_file, regular};
use crate::{
    platform,
    scope::{FolderScope, Inside},
    wit::{Error, files::Entry},
};
use cap_std::fs::{DirEntry, File, Metadata};
use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::{ErrorKind, Read, Seek, SeekFrom},
    sync::Arc,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

type Allow = fn(&FolderScope, &str) -> Result<Inside, Error>;

pub struct ScopedDir {
    pub scope: FolderScope,
    pub top: Top,
    pub presence: Arc<Presence>,
}

impl ScopedDir {
    pub fn new(scope: FolderScope, presence: &Arc<Presence>) -> Result<Self, Error> {
        let top = Top::open(&scope.grant().path)?;
        if !scope.grant().sample {
            presence.confirm(&top.path, &top.dir)?;
        }
        Ok(Self {
            scope,
            top,
            presence: presence.clone(),
        })
    }

    /// Refuses a path below the mount point of a drive that is not mounted.
    pub fn check_mounted(&self, path: &Inside) -> Result<(), Error> {
        let mut folders = path.as_str().rmatch_indices('/');
        let nearest = folders.find_map(|(end, _)| {
            let folder = &path.as_str()[..end];
            Some((folder, self.top.enter(folder).ok()?))
        });
        nearest.map_or(Ok(()), |(folder, dir)| {
            self.presence.check(&self.top.path.join(folder), &dir)
        })
    }

    /// Where a file's path really leads, if both are in reach. The file need not exist.
    pub fn resolve(&self, path: &str) -> Result<Inside, Error> {
        self.follow_links(path, FolderScope::file)
    }

    /// The path as the disk spells it, if both are allowed. No link is followed.
    pub fn spelt(&self, path: &str, allow: Allow) -> Result<Inside, Error> {
        let given = allow(&self.scope, path)?;
        match platform::spelling(&self.top.path, given.as_str())
            .map_err(|error| failure(path, &error))?
        {
            own if own == given.as_str() => Ok(given),
            own => allow(&self.scope, &own).map_err(|_| {
                Error::Denied(format!(
                    "`{path}` is another name for what is out of reach."
                ))
            }),
        }
    }

    fn follow_links(&self, path: &str, allow: Allow) -> Result<Inside, Error> {
        let stray = || {
            Error::Denied(format!(
                "`{path}` goes through a link that is broken, or leads out of reach."
            ))
        };
        let (mut real, mut linked) = (std::path::PathBuf::new(), false);
        let spelt = self.spelt(path, allow)?;
        for name in spelt.as_str().split('/') {
            real.push(name);
            if self
                .top
                .dir
                .symlink_metadata(&real)
                .is_ok_and(|metadata| metadata.is_symlink())
            {
                // cap-std refuses an absolute link wherever it leads. This only finds out where that is.
                let absolute = |_| {
                    let target = platform::real_path(&self.top.path.join(&real)).ok()?;
                    Some(target.strip_prefix(&self.top.path).ok()?.into())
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
        if !linked {
            return Ok(spelt);
        }
        real.to_str().ok_or_else(stray)?;
        self.spelt(&platform::slashed(&real), allow)
            .map_err(|_| stray())
    }

    /// The folder or regular file that a path leads to.
    pub fn find(&self, path: &str) -> Result<(Inside, Metadata), Error> {
        let real = self.follow_links(path, FolderScope::folder)?;
        let (folder, name) = real.split();
        let metadata = self.top.enter(folder).and_then(|dir| match name {
            "" => dir.dir_metadata(),
            name => dir.symlink_metadata(name),
        });
        let metadata = match metadata.map_err(|error| failure(path, &error))? {
            metadata if metadata.is_dir() => metadata,
            metadata => {
                self.scope.file(real.as_str())?;
                regular(metadata).map_err(|error| failure(path, &error))?
            }
        };
        Ok((real, metadata))
    }

    /// The folders and regular files in reach in a folder: their names, and whether each is a folder.
    /// What a link in reach leads to is listed under its own name.
    pub fn list(&self, path: &str) -> Result<Vec<(String, bool)>, Error> {
        let folder = self.spelt(path, FolderScope::folder)?;
        let entries = self
            .top
            .enter(folder.as_str())
            .and_then(|dir| dir.entries()?.collect());
        let entries: Vec<DirEntry> = entries.map_err(|error| failure(path, &error))?;
        let in_reach = |entry: &DirEntry| {
            let (name, metadata) = (
                entry.file_name().into_string().ok()?,
                entry.metadata().ok()?,
            );
            let path = format!("./{}/{name}", folder.as_str());
            let is_shown = metadata.is_dir() && self.scope.folder(&path).is_ok()
                || metadata.is_file() && self.scope.file(&path).is_ok();
            is_shown.then_some((name, metadata.is_dir()))
        };
        let mut names: Vec<_> = entries.iter().filter_map(in_reach).collect();
        names.sort();
        Ok(names)
    }

    pub fn open(&self, path: &str) -> Result<(File, Metadata), Error> {
        let open = |inside: Inside| {
            let (folder, name) = inside.split();
            open_file(&self.top.enter(folder)?, name)
        };
        match open(self.spelt(path, FolderScope::file)?) {
            Err(error) if error.kind() != ErrorKind::NotFound => open(self.resolve(path)?),
            opened => opened,
        }
        .map_err(|error| failure(path, &error))
    }

    pub fn stat(&self, path: &str) -> Result<Entry, Error> {
        Ok(entry(path.into(), &self.file_metadata(path)?))
    }

    pub fn details(&self, path: &str) -> Result<crate::wit::files::Details, Error> {
        let metadata = self.file_metadata(path)?;
        let created = metadata.created().ok();
        let created = created.and_then(|time| jiff::Timestamp::try_from(time.into_std()).ok());
        Ok(crate::wit::files::Details {
            created_ns: created.and_then(|time| time.as_nanosecond().try_into().ok()),
            names: cap_fs_ext::MetadataExt::nlink(&metadata),
        })
    }

    fn file_metadata(&self, path: &str) -> Result<Metadata, Error> {
        let real = self.resolve(path)?;
        let (folder, name) = real.split();
        (self.top.enter(folder))
            .and_then(|dir| regular(dir.symlink_metadata(name)?))
            .map_err(|error| failure(path, &error))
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

    pub fn read_range(
        &self,
        path: &str,
        offset: u64,
        length: u64,
        limit: u64,
    ) -> Result<Vec<u8>, Error> {
        let (mut file, metadata) = self.open(path)?;
        let length = length.min(metadata.len().saturating_sub(offset));
        fits(path, length, limit)?;
        let mut bytes = Vec::with_capacity(length as usize + 1);
        (file.seek(SeekFrom::Start(offset.min(metadata.len()))))
            .and_then(|_| file.take(length).read_to_end(&mut bytes))
            .map_err(|error| failure(path, &error))?;
        Ok(bytes)
    }
}

pub fn entry(path: String, metadata: &Metadata) -> Entry {
    let modified_ns = metadata
        .modified()
        .map_or(0, |time| nanoseconds(time.into_std()));
    let (mut revision, (file, seconds, fraction)) =
        (DefaultHasher::new(), platform::version(metadata));
    (file, metadata.len(), modified_ns, seconds, fraction).hash(&mut revision);
    Entry {
        path,
        size: metadata.len(),
        modified_ns,
        revision: revision.finish(),
    }
}

fn nanoseconds(time: SystemTime) -> i64 {
    let saturated = |span: Duration| span.as_nanos().try_into().unwrap_or(i64::MAX);
    time.duration_since(UNIX_EPOCH)
        .map_or_else(|before| -saturated(before.duration()), saturated)
}
