//! Finishes the changes of calls that did not end well, in this process or in one that was killed.

use super::{
    Editor, History,
    step::{Action, Step},
    undo::Disk,
};
use crate::{folder::durable::scratch_link, text, wit::Error};
use std::{
    fs::{self, File},
    io,
    path::PathBuf,
    sync::atomic::Ordering,
};

const ATOMIC: &str = "whole";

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
    /// Finishes what killed calls left open. For the open changes of `plugin` that is atomic it
    /// calls `wait`, which locks a file or gives up, so that the plugin never sees half of one.
    pub fn recover_abandoned(
        &self,
        plugin: Option<&str>,
        wait: impl Fn(&File) -> io::Result<bool>,
    ) {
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
        for entry in fs::read_dir(self.markers()).into_iter().flatten().flatten() {
            let (Ok(name), Ok(lock)) = (entry.file_name().into_string(), File::open(entry.path()))
            else {
                continue;
            };
            let is_own = own.as_ref().is_some_and(|own| name.ends_with(own));
            if (lock.try_lock().is_ok() || is_own && wait(&lock).unwrap_or(false))
                && let Err(error) = self.recover(Marker {
                    name,
                    path: entry.path(),
                    _lock: lock,
                })
            {
                tracing::warn!(
                    "cannot roll back a change that was cut off: {}",
                    text::one_line(&error.into_text())
                );
            }
        }
    }

    /// Rolls the marker's change back if it must be whole, and otherwise closes it with the steps
    /// that were taken. Gives the paths that could not go back. After an error the marker stays.
    pub(super) fn recover(&self, marker: Marker) -> Result<Vec<String>, Error> {
        let Some(change) = self.with_store(|store| store.open_change(&marker.name))? else {
            marker.remove();
            return Ok(vec![]);
        };
        let mut steps = self.with_store(|store| store.steps(change.id))?;
        let (mut disk, mut gone, mut kept) = (Disk::default(), vec![], vec![]);
        // Only the last step can have been cut off.
        if let Some(last) = steps.last() {
            let editor = Editor::unrecorded(self, disk.top(&last.top)?);
            editor.clear_scratch(last, &change.scratch)?;
            editor.clear_scratch(last, &scratch_link(&change.scratch))?;
            if !disk.was_taken(last)? {
                gone.extend(steps.pop().map(|step| step.id));
            }
        }
        for step in steps.iter().rev().filter(|_| change.is_atomic) {
            let reverted = Editor::unrecorded(self, disk.top(&step.top)?).revert(step, false);
            match reverted {
                Ok(()) => gone.push(step.id),
                // An earlier recovery got this far.
                Err(Error::Conflict(_) | Error::NotFound(_))
                    if !disk.was_taken(step)? || is_back(&mut disk, step, &steps)? =>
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
