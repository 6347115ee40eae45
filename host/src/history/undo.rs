//! Takes changes back.

use super::{
    Author, Change, Editor, Expect, History, LOCAL, Recorder, USER, WriteLock,
    folders::Presence,
    step::{Action, Hash, Step, hash},
};
use crate::{
    folder::{Top, failure, open_file, split},
    text,
    wit::Error,
};
use std::{
    collections::{BTreeSet, HashMap, hash_map::Entry},
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
};

const FILES_NAMED: usize = 10;

/// The folders that some steps were taken in.
#[derive(Default)]
pub(super) struct Disk(HashMap<PathBuf, Top>);

impl Disk {
    pub fn top(&mut self, path: &Path) -> Result<&Top, Error> {
        Ok(match self.0.entry(path.into()) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => place.insert(Top::open(path)?),
        })
    }

    /// None where there is no file.
    pub fn hash(&mut self, top: &Path, path: &str) -> Result<Option<Hash>, Error> {
        let (folder, name) = split(path);
        match self
            .top(top)?
            .enter(folder)
            .and_then(|dir| crate::disk::sha256(&open_file(&dir, name)?.0))
        {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            // A folder or a link, which has the hash of no file.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::InvalidInput | ErrorKind::NotADirectory
                ) =>
            {
                Ok(Some([0; 32]))
            }
            hash => hash.map(Some).map_err(|error| failure(path, &error)),
        }
    }

    /// False only if the disk is plainly as it was before the step.
    pub fn was_taken(&mut self, step: &Step) -> Result<bool, Error> {
        if !step.action.is_on_file() {
            return Ok(true);
        }
        let now = self.hash(&step.top, &step.path)?;
        Ok(match &step.to {
            Some(to) => now.is_none() || self.hash(&step.top, to)?.is_some() && now != step.before,
            None => now != step.before || now == step.after,
        })
    }
}

/// Some changes, checked against the disk and ready to be taken back.
pub struct Undo<'a> {
    history: &'a History,
    /// Newest first.
    changes: &'a [Change],
    disk: Disk,
}

impl<'a> Undo<'a> {
    /// Fails, and names the files, unless each is as the changes left it.
    pub fn plan(history: &'a History, changes: &'a [Change]) -> Result<Self, Error> {
        if let Some(change) = changes.iter().find(|change| change.undone) {
            return Err(Error::Conflict(format!(
                "change {} has been undone already",
                change.id
            )));
        }
        for change in changes {
            change.check_folders(|presence| presence != Presence::Away)?;
        }
        let (mut disk, mut edited) = (Disk::default(), BTreeSet::new());
        // What each path will hold by then.
        let mut planned = HashMap::new();
        for step in newest_first(changes).filter(|step| step.action.is_on_file()) {
            let mut replace = |path: &str, then| match planned.insert(step.top.join(path), then) {
                Some(now) => Ok(now),
                None => disk.hash(&step.top, path),
            };
            let Some(to) = &step.to else {
                edited.extend(
                    (replace(&step.path, step.before)? != step.after).then_some(&step.path),
                );
                continue;
            };
            let (moved, left) = (replace(to, None)?, replace(&step.path, step.before)?);
            let is_kept = step.action == Action::Trashed && step.has_splice;
            edited.extend((moved != step.after && !is_kept).then_some(to));
            edited.extend((left.is_some() && !is_respelling(step)).then_some(&step.path));
        }
        if edited.is_empty() {
            return Ok(Self {
                history,
                changes,
                disk,
            });
        }
        let names = edited
            .iter()
            .map(|path| format!("`{}`", text::clip(path, 200)));
        Err(Error::Conflict(format!(
            "nothing was undone, because of later changes to {}. Undo those first, or edit by hand",
            super::listed(names.collect(), FILES_NAMED)
        )))
    }

    /// The undo is itself a change, and all or nothing.
    pub fn apply(mut self, recorder: &mut Recorder) -> Result<(), Error> {
        recorder.make_atomic();
        recorder
            .undoes
            .extend(self.changes.iter().map(|change| change.id));
        let applied = newest_first(self.changes).try_for_each(|step| {
            Editor::new(self.history, self.disk.top(&step.top)?, recorder).revert(step, true)
        });
        applied.inspect_err(|error| recorder.failure = Some(error.clone()))
    }
}

impl History {
    /// Keeps the plugins that made these changes from writing while the result lives.
    pub fn lock_authors(&self, changes: &[Change]) -> Result<Vec<WriteLock>, Error> {
        let plugins = BTreeSet::from_iter(changes.iter().map(|change| &change.plugin));
        let lock = |plugin: &String| self.lock_writes(plugin, |lock| lock.lock().map(|()| true));
        plugins.into_iter().map(lock).collect()
    }

    /// Applies an undo as the user's own change, which is kept for `days`, and gives its number.
    pub fn undo_as_user(self: &Arc<Self>, undo: Undo<'_>, days: u32) -> Result<Option<i64>, Error> {
        let author = Author {
            who: LOCAL.into(),
            client: None,
            plugin: USER.into(),
            tool: "undo".into(),
            days,
            quota: u64::MAX,
        };
        let mut recorder = Recorder::new(self.clone(), author);
        let (applied, id) = (undo.apply(&mut recorder), recorder.id());
        recorder.finish(true).and(applied).map(|()| id)
    }
}

fn newest_first(changes: &[Change]) -> impl Iterator<Item = &Step> {
    let mut steps: Vec<_> = changes.iter().flat_map(|change| &change.steps).collect();
    steps.sort_unstable_by_key(|step| step.id);
    steps.into_iter().rev()
}

/// On a disk that ignores case, both ends of such a move are the same file.
fn is_respelling(step: &Step) -> bool {
    step.to
        .as_ref()
        .is_some_and(|to| crate::config::fold_path(to) == crate::config::fold_path(&step.path))
}

impl Editor<'_> {
    /// Takes one step back. Unless `strictly`, a file is moved back even if it was edited since.
    pub(super) fn revert(&mut self, step: &Step, strictly: bool) -> Result<(), Error> {
        let after = step
            .after
            .as_ref()
            .map_or(Expect::Absent, |after| Expect::Sha256(after));
        match (step.action, &step.to) {
            (Action::MadeFolder, _) => match self.remove_empty_folder(&step.path, &|_| false) {
                Err(Error::NotFound(_)) => Ok(()),
                removed => removed.map(drop),
            },
            (Action::RemovedFolder, _) => self.make_folders(&step.path, &step.path).map(drop),
            (_, Some(to)) => match self.rename(
                to,
                &step.path,
                if strictly { after } else { Expect::Anything },
            ) {
                Err(Error::Conflict(_) | Error::NotFound(_)) if step.has_splice => {
                    self.restore(step, Expect::Absent)
                }
                moved => moved,
            },
            (_, None) => self.restore(step, after),
        }
    }

    fn restore(&mut self, step: &Step, expect: Expect<'_>) -> Result<(), Error> {
        let splice = self.history.with_store(|store| store.splice(step))?;
        self.set(&step.path, expect, step.mode, |now| {
            let Some(before) = step.before else {
                return Ok(None);
            };
            let old = splice.revert(now).filter(|old| hash(old) == before);
            let damaged =
                || Error::Other(format!("the history's copy of `{}` is damaged", step.path));
            Ok(Some(old.ok_or_else(damaged)?.into()))
        })
    }
}
