//! Changes to files: checked under a lock, atomic, and durable before they are reported.

use super::{
    durable::{make_folder, rename_new, stage, sync},
    scoped_dir::{self, ScopedDir, failure, open_file},
};
use crate::{
    capability::Call,
    scope::Inside,
    text,
    wit::{
        Error,
        files::{Entry, Expect},
    },
};
use cap_std::fs::{Dir, File, Metadata};
use sha2::{Digest, Sha256};
use std::{
    io::{self, ErrorKind, Read},
    path::Path,
    time::Instant,
};

const TRASH: &str = ".trash";

pub struct Writer<'a> {
    pub scoped: &'a ScopedDir,
    pub call: &'a Call,
    /// The paths that were changed, even if an error followed.
    pub touched: Vec<String>,
}

/// A file's folder, locked, and the file as it was when checked.
struct Checked {
    dir: Dir,
    old: Option<(File, Metadata)>,
    _lock: std::fs::File,
}

impl Writer<'_> {
    /// Counts a change against the limit. Each costs a block at least, as it does on the disk.
    pub fn charge(&self, bytes: usize) -> Result<(), Error> {
        let (limit, mut facts) = (self.call.limits.bytes_written, self.call.run.facts());
        let total = facts.bytes_written + bytes.max(4096) as u64;
        if total > limit {
            let limit = text::size(limit);
            return Err(Error::TooLarge(format!(
                "a call may write {limit} at most (limits.bytes_written)"
            )));
        }
        facts.bytes_written = total;
        Ok(())
    }

    pub fn write(&mut self, path: &str, bytes: &[u8], expect: &Expect) -> Result<Entry, Error> {
        self.scoped.scope.writable(path)?;
        let real = self.scoped.resolve(path)?;
        scoped_dir::fits(path, bytes.len() as u64, self.call.limits.file_size)?;
        let checked = self.check(path, &real, expect, !matches!(expect, Expect::Sha256(_)))?;
        let (dir, (_, name)) = (&checked.dir, real.split());
        let scratch = &self.call.services.scratch.name;
        let old = checked.old.as_ref();
        // Renaming over a file needs no right to write it, so that mark is honoured here.
        if old.is_some_and(|(_, metadata)| metadata.permissions().readonly()) {
            return Err(Error::Denied(format!(
                "`{path}` is marked read-only. Change its mode first."
            )));
        }
        let unwritten = |error: io::Error| match error.kind() {
            ErrorKind::AlreadyExists => failure(path, &error),
            _ => Error::Other(format!(
                "cannot write `{path}`, which is as it was: {error}"
            )),
        };
        let placed = stage(dir, scratch, bytes, old)
            .map_err(unwritten)
            .and_then(|()| match old {
                None => rename_new(dir, scratch, dir, name).map_err(unwritten),
                // Other programs do not take the lock, and staging took a while.
                Some((_, before))
                    if !matches!(expect, Expect::Anything) && !unchanged(dir, name, before) =>
                {
                    Err(changed(path))
                }
                Some(_) => dir.rename(scratch, dir, name).map_err(unwritten),
            });
        placed.inspect_err(|_| drop(dir.remove_file(scratch)))?;
        self.touched.push(real.as_str().into());
        let metadata = sync(dir).and_then(|()| dir.symlink_metadata(name));
        Ok(scoped_dir::entry(
            path.into(),
            &metadata.map_err(|error| failure(path, &error))?,
        ))
    }

    pub fn rename(&mut self, path: &str, to: &str, expect: &Expect) -> Result<(), Error> {
        let (from, checked) = self.check_to_move(path, expect)?;
        let target = self.scoped.resolve(to)?;
        let (folder, name) = target.split();
        let dir = self
            .make_folders(folder)
            .map_err(|error| failure(to, &error))?;
        rename_new(&checked.dir, from.split().1, &dir, name)
            .map_err(|error| failure(to, &error))?;
        self.touched
            .extend([from.as_str().into(), target.as_str().into()]);
        sync(&dir)
            .and_then(|()| sync(&checked.dir))
            .map_err(|error| failure(to, &error))
    }

    pub fn trash(&mut self, path: &str, expect: &Expect) -> Result<String, Error> {
        let (from, checked) = self.check_to_move(path, expect)?;
        let (folder, name) = from.split();
        let folder = Path::new(TRASH)
            .join(folder)
            .to_string_lossy()
            .trim_end_matches('/')
            .to_string();
        let failed = |error| Error::Other(format!("cannot move `{path}` to {folder}: {error}"));
        let dir = self.make_folders(&folder).map_err(failed)?;
        let (stem, extension) =
            name.split_at(name.rfind('.').filter(|&dot| dot > 0).unwrap_or(name.len()));
        for copy in 1.. {
            let free = match copy {
                1 => name.to_string(),
                _ => format!(
                    "{} {copy}{extension}",
                    &stem[..stem.floor_char_boundary(230)]
                ),
            };
            let to = format!("{folder}/{free}");
            if self.scoped.scope.is_protected(&to) {
                break;
            }
            match rename_new(&checked.dir, name, &dir, &free) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                moved => moved.map_err(failed)?,
            }
            self.touched.push(from.as_str().into());
            sync(&dir)
                .and_then(|()| sync(&checked.dir))
                .map_err(failed)?;
            return Ok(to);
        }
        Err(Error::Denied(format!(
            "{folder} holds notedock's own files, so nothing goes there."
        )))
    }

    fn check_to_move(&self, path: &str, expect: &Expect) -> Result<(Inside, Checked), Error> {
        self.scoped.scope.writable(path)?;
        let real = self.scoped.resolve(path)?;
        if real != self.scoped.scope.file(path)? {
            let real = real.as_str();
            return Err(Error::InvalidArgument(format!(
                "`{path}` goes through a link. Name `{real}` itself."
            )));
        }
        let checked = self.check(path, &real, expect, false)?;
        checked
            .old
            .as_ref()
            .ok_or_else(|| failure(path, &ErrorKind::NotFound.into()))?;
        Ok((real, checked))
    }

    fn check(
        &self,
        path: &str,
        real: &Inside,
        expect: &Expect,
        make: bool,
    ) -> Result<Checked, Error> {
        let failed = |error: io::Error| match (error.kind(), expect) {
            (ErrorKind::NotFound, Expect::Sha256(_)) => {
                Error::Conflict(format!("`{path}` no longer exists"))
            }
            _ => failure(path, &error),
        };
        let (folder, name) = real.split();
        let dir = if make {
            self.make_folders(folder)
        } else {
            self.scoped.enter(folder)
        };
        let dir = dir.map_err(failed)?;
        let lock = self.lock(&dir).map_err(failed)?;
        let old = match open_file(&dir, name) {
            Err(error) if error.kind() == ErrorKind::NotFound && make => None,
            opened => Some(opened.map_err(failed)?),
        };
        match (expect, &old) {
            (Expect::Absent, Some(_)) => return Err(failed(ErrorKind::AlreadyExists.into())),
            (Expect::Sha256(expected), Some((file, metadata))) => {
                scoped_dir::fits(path, metadata.len(), self.call.limits.file_size)?;
                let mut bytes = Vec::new();
                file.take(metadata.len() + 1)
                    .read_to_end(&mut bytes)
                    .map_err(failed)?;
                if Sha256::digest(&bytes)[..] != expected[..] {
                    return Err(changed(path));
                }
            }
            _ => {}
        }
        Ok(Checked {
            dir,
            old,
            _lock: lock,
        })
    }

    /// Each new folder counts as written, or one deep path would take megabytes for nothing.
    fn make_folders(&self, folder: &str) -> io::Result<Dir> {
        self.scoped.descend(folder, |dir, name| {
            self.charge(0)
                .map_err(|error| io::Error::other(error.into_text()))?;
            make_folder(dir, name)
        })
    }

    /// Locks the folder itself, which puts nothing in it and holds for every server on this computer.
    fn lock(&self, dir: &Dir) -> io::Result<std::fs::File> {
        let deadline = Instant::now() + self.call.limits.time;
        let take = |file: std::fs::File| Ok(self.call.run.lock(&file, deadline)?.then_some(file));
        let locked: io::Result<_> = take(dir.open(".")?.into_std())
            .or_else(|_: io::Error| take(std::fs::File::create(&self.call.services.scratch.lock)?));
        locked?.ok_or_else(|| io::Error::other("another program keeps its folder locked"))
    }
}

fn changed(path: &str) -> Error {
    Error::Conflict(format!(
        "`{path}` changed since it was read. Read it again."
    ))
}

fn unchanged(dir: &Dir, name: &str, before: &Metadata) -> bool {
    let revision = |metadata: &Metadata| scoped_dir::entry(String::new(), metadata).revision;
    dir.symlink_metadata(name)
        .is_ok_and(|now| revision(&now) == revision(before))
}
