//! Takes the steps of a change: each checked under a lock, recorded first, atomic, and durable.

use super::{
    History, Recorder,
    folders::Presence,
    step::{Action, Hash, Splice, Step, TRASH, hash},
};
use crate::{
    disk,
    folder::{
        Top,
        durable::{self, Replaced, make_folder},
        failure, fits, open_file, split,
    },
    platform::{self, retry_change, sync_folder},
    text,
    wit::Error,
};
use cap_std::fs::{Dir, File, Metadata};
use std::io::{self, ErrorKind, Read};

/// How often a write that expects nothing is tried while another program keeps saving the file.
const ATTEMPTS: usize = 20;
const DEEPEST: usize = 100;

/// What a file must be for a step to go ahead.
#[derive(Clone, Copy, PartialEq)]
pub enum Expect<'a> {
    Anything,
    Absent,
    Sha256(&'a [u8]),
}

pub struct Editor<'a> {
    pub(super) history: &'a History,
    top: &'a Top,
    /// None while a change is rolled back, which must work with no room for records.
    recorder: Option<&'a mut Recorder>,
    /// The most bytes of a file that are read into memory.
    pub largest: u64,
    /// Locks a file, or gives up.
    pub wait: &'a dyn Fn(&std::fs::File) -> io::Result<bool>,
    /// Counts a new folder against the call's limit.
    pub charge: &'a dyn Fn() -> Result<(), Error>,
}

/// A file as it was when it was checked.
struct Found {
    file: File,
    metadata: Metadata,
    hash: Hash,
    /// None if it is too large.
    bytes: Option<Vec<u8>>,
}

pub(super) fn changed(path: &str) -> Error {
    Error::Conflict(format!(
        "`{path}` changed since it was read. Read it again."
    ))
}

impl<'a> Editor<'a> {
    pub fn new(history: &'a History, top: &'a Top, recorder: &'a mut Recorder) -> Self {
        Self {
            recorder: Some(recorder),
            ..Self::unrecorded(history, top)
        }
    }

    pub(super) fn unrecorded(history: &'a History, top: &'a Top) -> Self {
        Self {
            history,
            top,
            recorder: None,
            largest: u64::MAX,
            wait: &|file| file.lock().map(|()| true),
            charge: &|| Ok(()),
        }
    }

    /// Creates or replaces a file, and makes its folders.
    pub fn write(&mut self, path: &str, bytes: &[u8], expect: Expect<'_>) -> Result<(), Error> {
        self.set(path, expect, None, |_| Ok(Some(bytes.into())))
    }

    /// Gives a file the bytes that `make` makes of its own, or with none removes it. A new file gets `mode`.
    pub(super) fn set<'b>(
        &mut self,
        path: &str,
        expect: Expect<'_>,
        mode: Option<u32>,
        make: impl Fn(&[u8]) -> Result<Option<std::borrow::Cow<'b, [u8]>>, Error>,
    ) -> Result<(), Error> {
        let (dir, _lock) = self.enter_for(path, expect, !matches!(expect, Expect::Sha256(_)))?;
        let name = split(path).1;
        for _ in 0..if expect == Expect::Anything {
            ATTEMPTS
        } else {
            1
        } {
            let mut old = self.find(&dir, path, expect)?;
            if let Some(Found { metadata, .. }) = &old {
                fits(path, metadata.len(), self.largest)?;
                // Renaming over a file needs no right to write it, so that mark is honoured here.
                if metadata.permissions().readonly() {
                    return Err(Error::Denied(format!(
                        "`{path}` is marked read-only. Change its mode first."
                    )));
                }
            } else {
                refuse_placeholder(&dir, path)?;
            }
            let old_bytes = &old
                .as_mut()
                .and_then(|old| old.bytes.take())
                .unwrap_or_default()[..];
            let new = make(old_bytes)?;
            let action = match (&old, &new) {
                (None, _) => Action::Created,
                (_, None) => Action::Removed,
                _ => Action::Modified,
            };
            let step = Step {
                after: new.as_deref().map(hash),
                ..self.step(path, action, old.as_ref())
            };
            let recorded = self.record(&step, || {
                Some(Splice::between(
                    old_bytes,
                    new.as_deref().unwrap_or_default(),
                ))
            })?;
            let scratch = &self.history.scratch.name;
            let outcome = match (old, &new) {
                (None, new) => durable::create(
                    &dir,
                    scratch,
                    name,
                    new.as_deref().unwrap_or_default(),
                    mode,
                ),
                (Some(old), new) => {
                    durable::replace(&dir, scratch, name, (old.file, old_bytes), new.as_deref())
                }
            };
            (self.history.on_change)(&self.top.path.join(path));
            if !matches!(outcome, Ok(Replaced::Done)) {
                self.retract(recorded);
            }
            match outcome {
                Ok(Replaced::Done) => return Ok(()),
                Ok(Replaced::Overtaken) if expect == Expect::Absent => {
                    return Err(failure(path, &ErrorKind::AlreadyExists.into()));
                }
                Ok(Replaced::Overtaken) => {}
                Err(error) => {
                    return Err(Error::Other(format!(
                        "cannot write `{path}`, which is as it was: {error}"
                    )));
                }
            }
        }
        Err(changed(path))
    }

    /// Moves a file, and makes the folders of its new path.
    pub fn rename(&mut self, path: &str, to: &str, expect: Expect<'_>) -> Result<(), Error> {
        self.relocate(path, Action::Moved, expect, |_| Ok(to.into()))
            .map(drop)
    }

    /// Moves a file into the trash under a free name that `is_allowed`, and gives its new path.
    pub fn trash(
        &mut self,
        path: &str,
        expect: Expect<'_>,
        is_allowed: impl Fn(&str) -> bool,
    ) -> Result<String, Error> {
        self.relocate(path, Action::Trashed, expect, |top| {
            let mut paths = durable::numbered(path).map(|path| format!("{TRASH}/{path}"));
            let is_free = |to: &String| {
                top.enter(split(to).0)
                    .and_then(|dir| dir.symlink_metadata(split(to).1))
                    .is_err()
            };
            let refused = || {
                Error::Denied(format!(
                    "{TRASH} holds notedock's own files, so nothing goes there."
                ))
            };
            paths
                .find(is_free)
                .filter(|to| is_allowed(to))
                .ok_or_else(refused)
        })
    }

    fn relocate(
        &mut self,
        path: &str,
        action: Action,
        expect: Expect<'_>,
        target: impl FnOnce(&Top) -> Result<String, Error>,
    ) -> Result<String, Error> {
        let (dir, _lock) = self.enter_for(path, expect, false)?;
        let found = self
            .find(&dir, path, expect)?
            .ok_or_else(|| failure(path, &ErrorKind::NotFound.into()))?;
        let to = target(self.top)?;
        let to_dir = self.make_folders(split(&to).0, &to)?;
        refuse_placeholder(&to_dir, &to)?;
        let step = Step {
            to: Some(to.clone()),
            after: Some(found.hash),
            ..self.step(path, action, Some(&found))
        };
        // The trash may be emptied long before the history is.
        let bytes = found.bytes.filter(|_| action == Action::Trashed);
        let recorded = self.record(&step, || Some(Splice::between(&bytes?, &[])))?;
        if let Err(error) = platform::rename_new(&dir, split(path).1, &to_dir, split(&to).1) {
            self.retract(recorded);
            return Err(failure(&to, &error));
        }
        for path in [path, &to] {
            (self.history.on_change)(&self.top.path.join(path));
        }
        sync_folder(&to_dir)
            .and_then(|()| sync_folder(&dir))
            .map_err(|error| failure(&to, &error))?;
        Ok(to)
    }

    /// Removes a folder that is empty, or holds only such folders that `is_allowed`. False if it stays.
    pub fn remove_empty_folder(
        &mut self,
        path: &str,
        is_allowed: &dyn Fn(&str) -> bool,
    ) -> Result<bool, Error> {
        let failed = |error| failure(path, &error);
        let mut is_empty = true;
        for entry in self
            .top
            .enter(path)
            .and_then(|dir| dir.entries()?.collect::<io::Result<Vec<_>>>())
            .map_err(failed)?
        {
            let inner = entry
                .file_name()
                .to_str()
                .map(|name| format!("{path}/{name}"));
            let inner =
                inner.filter(|inner| is_allowed(inner) && inner.matches('/').count() < DEEPEST);
            is_empty &= match inner.filter(|_| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
                Some(inner) => self.remove_empty_folder(&inner, is_allowed)?,
                None => false,
            };
        }
        if !is_empty {
            return Ok(false);
        }
        self.record(&self.step(path, Action::RemovedFolder, None), || None)?;
        let above = self.top.enter(split(path).0).map_err(failed)?;
        Ok(retry_change(|| above.remove_dir(split(path).1))
            .and_then(|()| sync_folder(&above))
            .is_ok())
    }

    /// Errors name `path`.
    pub(super) fn make_folders(&mut self, folder: &str, path: &str) -> Result<Dir, Error> {
        let (top, mut refusal) = (self.top, None);
        let made = top.descend(folder, |folder, above| {
            // Each counts as written, or one deep path would take megabytes for nothing.
            let recorded = (self.charge)()
                .and_then(|()| self.record(&self.step(folder, Action::MadeFolder, None), || None));
            refusal = recorded.err();
            refusal.as_ref().map_or_else(
                || make_folder(above, split(folder).1),
                |_| Err(ErrorKind::Other.into()),
            )
        });
        made.map_err(|error| refusal.unwrap_or_else(|| failure(path, &error)))
    }

    /// Removes what a step that was cut off left under the scratch name, unless that is a save of
    /// another program's that the step had just displaced.
    pub(super) fn clear_scratch(&self, step: &Step, scratch: &str) -> Result<(), Error> {
        let (folder, name) = split(&step.path);
        let Ok(dir) = self.top.enter(folder) else {
            return Ok(());
        };
        let clear = || {
            let _lock = self.lock(&dir)?;
            let hash_at = |name| {
                open_file(&dir, name)
                    .and_then(|(file, _)| disk::sha256(&file))
                    .ok()
            };
            match hash_at(scratch) {
                None => Ok(()),
                left if hash_at(name) == step.after
                    && left != step.before
                    && left != step.after =>
                {
                    durable::keep_aside(&dir, scratch, name)
                }
                _ => retry_change(|| dir.remove_file(scratch)),
            }
        };
        clear().map_err(|error| failure(&step.path, &error))
    }

    /// A file's folder, locked. With `make`, it is made if it is missing.
    fn enter_for(
        &mut self,
        path: &str,
        expect: Expect<'_>,
        make: bool,
    ) -> Result<(Dir, std::fs::File), Error> {
        let dir = match make {
            true => self.make_folders(split(path).0, path)?,
            false => self
                .top
                .enter(split(path).0)
                .map_err(|error| missing(path, expect, &error))?,
        };
        let lock = self.lock(&dir).map_err(|error| failure(path, &error))?;
        Ok((dir, lock))
    }

    fn find(&self, dir: &Dir, path: &str, expect: Expect<'_>) -> Result<Option<Found>, Error> {
        let (file, metadata) = match open_file(dir, split(path).1) {
            Err(error)
                if error.kind() == ErrorKind::NotFound && !matches!(expect, Expect::Sha256(_)) =>
            {
                return Ok(None);
            }
            Ok(_) if expect == Expect::Absent => {
                return Err(failure(path, &ErrorKind::AlreadyExists.into()));
            }
            opened => opened.map_err(|error| missing(path, expect, &error))?,
        };
        let read = || {
            if metadata.len() > self.largest {
                return Ok((disk::sha256(&file)?, None));
            }
            let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
            (&file).take(metadata.len() + 1).read_to_end(&mut bytes)?;
            Ok((hash(&bytes), Some(bytes)))
        };
        let (hash, bytes) = read().map_err(|error| failure(path, &error))?;
        match expect {
            Expect::Sha256(expected) if expected != hash => Err(changed(path)),
            _ => Ok(Some(Found {
                file,
                metadata,
                hash,
                bytes,
            })),
        }
    }

    /// It puts nothing in the folder, and holds for servers with other state folders too.
    fn lock(&self, dir: &Dir) -> io::Result<std::fs::File> {
        let take = |file: std::fs::File| Ok((self.wait)(&file)?.then_some(file));
        let locked: io::Result<_> = platform::folder_lock(dir)
            .and_then(take)
            .or_else(|_: io::Error| take(std::fs::File::create(&self.history.scratch.lock)?));
        locked?.ok_or_else(|| io::Error::other("another program keeps its folder locked"))
    }

    fn step(&self, path: &str, action: Action, old: Option<&Found>) -> Step {
        Step {
            id: 0,
            folder: 0,
            presence: Presence::Here,
            top: self.top.path.clone(),
            path: path.into(),
            action,
            to: None,
            before: old.map(|old| old.hash),
            after: None,
            mode: old.and_then(|old| platform::mode(&old.metadata)),
            has_splice: false,
        }
    }

    fn record(
        &mut self,
        step: &Step,
        splice: impl FnOnce() -> Option<Splice>,
    ) -> Result<Option<i64>, Error> {
        self.recorder
            .as_mut()
            .map(|recorder| recorder.record(step, splice().as_ref()))
            .transpose()
    }

    fn retract(&mut self, step: Option<i64>) {
        if let Some((recorder, step)) = self.recorder.as_mut().zip(step) {
            recorder.retract(step);
        }
    }
}

fn missing(path: &str, expect: Expect<'_>, error: &io::Error) -> Error {
    match (error.kind(), expect) {
        (ErrorKind::NotFound, Expect::Sha256(_)) => {
            Error::Conflict(format!("`{path}` no longer exists"))
        }
        _ => failure(path, error),
    }
}

/// iCloud would take a file of this name for a newer version of the one that it holds.
fn refuse_placeholder(dir: &Dir, path: &str) -> Result<(), Error> {
    match dir.symlink_metadata(crate::folder::placeholder(split(path).1)) {
        Ok(_) => Err(Error::Other(format!(
            "`{}` already exists in iCloud, and is not on this computer. Download it first.",
            text::clip(path, 200)
        ))),
        Err(_) => Ok(()),
    }
}
