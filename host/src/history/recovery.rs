//! Finishes the changes of calls that did not end well, in this process or in one that was killed.

use super::{
    Change, Editor, History,
    folders::Presence,
    step::{Action, Hash, Step},
    undo::Disk,
};
use crate::{folder::durable::scratch_link, text, wit::Error};
use std::{
    collections::HashMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::atomic::Ordering,
};

/// Ends the name of an atomic change's marker. Markers outlive an upgrade, so it never changes.
const ATOMIC: &str = "whole";

/// Who closes a change whose call did not end well.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    /// Its own process, at once.
    AfterCall,
    /// Another, at any later time. People may have worked on the files meanwhile.
    AfterKill,
}

/// A change that was cut off, and cannot be rolled back yet.
pub struct Waiting {
    pub change: Change,
    pub why: String,
}

/// A locked file that says that a change is open, and that its process lives.
pub(super) struct Marker {
    /// `RANDOM.PLUGIN.KIND`
    pub name: String,
    path: PathBuf,
    _lock: File,
}

impl Marker {
    pub fn create(history: &History, plugin: &str, is_atomic: bool) -> anyhow::Result<Self> {
        let name = format!(
            "{}.{plugin}.{}",
            text::random(8),
            if is_atomic { ATOMIC } else { "steps" }
        );
        // It is locked before it can be seen, or it would pass for a dead call's.
        let (draft, path) = (
            tempfile::NamedTempFile::new_in(&history.folder)?,
            history.markers().join(&name),
        );
        draft.as_file().lock()?;
        Ok(Self {
            _lock: draft.persist(&path)?,
            name,
            path,
        })
    }

    pub fn remove(self) {
        fs::remove_file(self.path).ok();
    }
}

impl History {
    /// Finishes what killed calls left open, and gives the changes that must wait. The `folders` are
    /// those in use, which one that is away may have moved to.
    pub fn recover_abandoned(&self, folders: &[&Path]) -> Vec<Waiting> {
        self.recover_or_wait(folders, None, |_| Ok(false))
    }

    /// The same. For the open atomic changes of `plugin` it also calls `wait`, which locks a file or
    /// gives up, so that the plugin never sees half of one.
    pub fn recover_or_wait(
        &self,
        folders: &[&Path],
        plugin: Option<&str>,
        wait: impl Fn(&File) -> io::Result<bool>,
    ) -> Vec<Waiting> {
        if !self.has_swept.load(Ordering::Relaxed) {
            let open = self
                .exists()
                .then(|| self.with_store(|store| store.markers()));
            for name in open.into_iter().flatten().flatten() {
                File::create_new(self.markers().join(name)).ok();
            }
            self.has_swept.store(true, Ordering::Relaxed);
        }
        let own = plugin.map(|plugin| format!(".{plugin}.{ATOMIC}"));
        let mut waiting = vec![];
        for entry in fs::read_dir(self.markers()).into_iter().flatten().flatten() {
            let path = entry.path();
            let (Ok(name), Ok(lock)) = (entry.file_name().into_string(), File::open(&path)) else {
                continue;
            };
            if self.is_notice(&name) {
                continue;
            }
            let is_own = own.as_ref().is_some_and(|own| name.ends_with(own));
            if lock.try_lock().is_ok() || is_own && wait(&lock).unwrap_or(false) {
                let marker = Marker {
                    name,
                    path,
                    _lock: lock,
                };
                match self.recover_after_kill(marker, folders) {
                    Ok(left) => waiting.extend(left),
                    Err(error) => tracing::warn!(
                        "cannot roll back a change that was cut off: {}",
                        text::one_line(&error.into_text())
                    ),
                }
            }
        }
        waiting
    }

    fn recover_after_kill(
        &self,
        marker: Marker,
        folders: &[&Path],
    ) -> Result<Option<Waiting>, Error> {
        folders
            .iter()
            .try_for_each(|folder| self.recognize(folder))?;
        let name = marker.name.clone();
        let Err(error) = self.recover(marker, Moment::AfterKill) else {
            return Ok(None);
        };
        let open = self.with_store(|store| store.open_change(&name))?;
        let Some(change) = open
            .map(|open| self.any_change(open.id))
            .transpose()?
            .flatten()
        else {
            return Err(error);
        };
        // It is tried again at every call, but reported only once by each process.
        let why = error.into_text();
        if self.reported.lock().insert(change.id) {
            tracing::warn!(
                "change {} was cut off, and waits to be rolled back: {}",
                change.id,
                text::one_line(&why)
            );
            self.leave_notice(change.id);
        }
        Ok(Some(Waiting { change, why }))
    }

    /// Rolls the marker's change back if it is atomic, and otherwise closes it with the steps that were
    /// taken. Gives the paths that could not go back. After an error the marker stays.
    pub(super) fn recover(&self, marker: Marker, moment: Moment) -> Result<Vec<String>, Error> {
        let open = self.with_store(|store| store.open_change(&marker.name))?;
        let change = open
            .as_ref()
            .map(|open| self.any_change(open.id))
            .transpose()?;
        let Some((open, mut change)) = open.zip(change.flatten()) else {
            marker.remove();
            return Ok(vec![]);
        };
        change.check_folders(|presence| presence == Presence::Here)?;
        let (mut disk, mut gone, mut kept) = (Disk::default(), vec![], vec![]);
        // Only the last step can have been cut off.
        if let Some(last) = change.steps.last() {
            let editor = Editor::unrecorded(self, disk.top(&last.top)?);
            editor.clear_scratch(last, &open.scratch)?;
            editor.clear_scratch(last, &scratch_link(&open.scratch))?;
            if !disk.was_taken(last)? {
                gone.extend(change.steps.pop().map(|step| step.id));
            }
        }
        // Rolling back under someone's later work would break that work.
        let must_stand = open.is_atomic
            && moment == Moment::AfterKill
            && (was_edited(&mut disk, &change.steps)? || self.was_built_on(&change)?);
        let steps = &change.steps;
        for step in steps.iter().rev().filter(|_| open.is_atomic && !must_stand) {
            let reverted = Editor::unrecorded(self, disk.top(&step.top)?).revert(step, false);
            match reverted {
                Ok(()) => gone.push(step.id),
                // An earlier recovery got this far.
                Err(Error::Conflict(_) | Error::NotFound(_))
                    if !disk.was_taken(step)? || is_back(&mut disk, step, steps)? =>
                {
                    gone.push(step.id)
                }
                Err(Error::Conflict(_) | Error::NotFound(_) | Error::Denied(_)) => {
                    kept.push(format!("`{}`", step.path))
                }
                Err(error) => {
                    self.with_store(|store| store.forget(&gone))?;
                    return Err(error);
                }
            }
        }
        if must_stand {
            tracing::warn!(
                "change {} was cut off, and stays half done because files were edited since",
                change.id
            );
        }
        if must_stand || !kept.is_empty() {
            self.leave_notice(change.id);
        } else {
            self.take_notice(change.id);
        }
        if !kept.is_empty() {
            tracing::warn!(
                "change {} was rolled back but for {}, changed meanwhile",
                change.id,
                text::one_line(&kept.join(", "))
            );
        }
        self.with_store(|store| {
            store
                .forget(&gone)
                .and_then(|()| store.finish(change.id, true, &[]))
        })?;
        marker.remove();
        Ok(kept)
    }
}

/// Whether one of the steps' files is in a state that it had neither before nor during the change.
fn was_edited(disk: &mut Disk, steps: &[Step]) -> Result<bool, Error> {
    let mut states = HashMap::<_, Vec<Option<Hash>>>::new();
    for step in steps.iter().filter(|step| step.action.is_on_file()) {
        for path in step.paths() {
            let after = step.after.filter(|_| step.to.is_none());
            states
                .entry((&step.top, path))
                .or_default()
                .extend([step.before, after]);
        }
    }
    for ((top, path), known) in states {
        if !known.contains(&disk.hash(top, path)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a file that a step wrote is gone because a move before that step has been taken back.
fn is_back(disk: &mut Disk, step: &Step, all: &[Step]) -> Result<bool, Error> {
    let mut moves = all
        .iter()
        .filter(|one| one.id < step.id && one.action == Action::Moved);
    match moves.rfind(|one| one.to.as_ref() == Some(&step.path)) {
        Some(moved) => Ok(!disk.was_taken(moved)?),
        None => Ok(false),
    }
}
