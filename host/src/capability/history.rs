//! The `history` import: the changes in the caller's scope, and undoing one.

use super::{Call, Imports};
use crate::{
    history::{self, Action, Author, Change, Recorder, Undo, WriteLock},
    scope::FolderScope,
    text,
    wit::{
        Error,
        history::{self as wit, Host, Undone},
    },
};
use std::{path::Path, time::Instant};
use wasmtime::Result;

const MOST_CHANGES: u32 = 1000;
const CANDIDATES: usize = 5;
const DIFF_BYTES: usize = 16_000;

fn not_found(id: &str) -> Error {
    let id = text::clip(id, 100);
    Error::NotFound(format!(
        "there is no change `{id}` within reach. It may be older than the history, or lie outside what this client may reach"
    ))
}

fn in_brief(change: &Change) -> String {
    let files = change
        .shown_steps()
        .map(|step| format!("`{}`", text::clip(&step.path, 100)));
    format!(
        "{} ({} by {}: {})",
        change.id,
        text::clip(&change.tool, 64),
        change.who,
        history::listed(files.collect(), 2)
    )
}

impl From<&Change> for wit::Change {
    fn from(change: &Change) -> Self {
        let files = change.steps.iter().filter_map(|step| {
            let action = match step.action {
                Action::Created => wit::Action::Created,
                Action::Modified => wit::Action::Modified,
                Action::Removed => wit::Action::Removed,
                Action::Moved => wit::Action::Moved,
                Action::Trashed => wit::Action::Trashed,
                Action::MadeFolder | Action::RemovedFolder => return None,
            };
            Some(wit::File {
                path: step.path.clone(),
                action,
                to: step.to.clone(),
            })
        });
        Self {
            id: change.id.to_string(),
            time_ms: change.time,
            plugin: change.plugin.clone(),
            tool: change.tool.clone(),
            files: files.collect(),
            undoes: change.undoes.iter().map(i64::to_string).collect(),
            undone: change.undone,
            interrupted: change.interrupted,
        }
    }
}

impl Call {
    /// Counts a step against the limit. Each costs a block at least, as it does on the disk.
    pub(super) fn charge(&self, bytes: usize) -> Result<(), Error> {
        let (limit, mut facts) = (self.limits.bytes_written, self.run.facts());
        let total = facts.bytes_written + bytes.max(4096) as u64;
        if total > limit {
            return Err(Error::TooLarge(format!(
                "a call may write {} at most (limits.bytes_written)",
                text::size(limit)
            )));
        }
        facts.bytes_written = total;
        Ok(())
    }

    /// Keeps the plugin's other calls from writing while the result lives, unless this call holds the
    /// lock already.
    pub(super) fn lock_writes(&self) -> Result<Option<WriteLock>, Error> {
        if self
            .run
            .change()
            .as_ref()
            .is_some_and(Recorder::has_write_lock)
        {
            return Ok(None);
        }
        let wait = |file: &std::fs::File| self.run.lock(file, Instant::now() + self.limits.time);
        self.services
            .history
            .lock_writes(&self.scope.effective().name, wait)
            .map(Some)
    }

    fn author(&self) -> Author {
        let origin = self.origin.clone().unwrap_or_default();
        origin.author(&self.scope.effective().name, &self.limits)
    }

    /// The folders that the plugin was granted.
    fn folders(&self) -> Vec<&Path> {
        let grants = self.scope.effective().grants.folders.values();
        grants.map(|grant| grant.path.as_path()).collect()
    }

    pub(super) fn with_change<T>(&self, act: impl FnOnce(&mut Recorder) -> T) -> T {
        let mut change = self.run.change();
        let recorder = change
            .get_or_insert_with(|| Recorder::new(self.services.history.clone(), self.author()));
        let outcome = act(recorder);
        let mut facts = self.run.facts();
        facts.has_effects |= recorder.is_open();
        (facts.change, facts.is_atomic) = (recorder.id(), recorder.is_atomic());
        outcome
    }
}

impl Imports {
    /// Call this before a run first looks at files, so that it sees no half of a change.
    pub(super) async fn reach_files(&mut self) {
        self.leave_event_loop().await;
        if !std::mem::replace(&mut self.has_recovered, true) {
            let call = &self.call;
            // The change may be waiting for the index, so an indexer must not wait for the change.
            let plugin = call
                .origin
                .as_ref()
                .map(|_| call.scope.effective().name.as_str());
            call.services
                .history
                .recover_or_wait(&call.folders(), plugin, |marker| {
                    call.run.lock(marker, Instant::now() + call.limits.time)
                });
        }
    }

    /// For the rest of the call.
    fn hold_write_lock(&mut self) {
        if let Some(write_lock) = self.call.lock_writes().transpose() {
            self.call
                .with_change(|recorder| recorder.keep_write_lock(write_lock));
            // Whoever had it before may have been killed.
            self.call
                .services
                .history
                .recover_abandoned(&self.call.folders());
        }
    }

    /// The caller's scope in a folder, which has by then been given its history if it has moved.
    fn history_scope(&self, need: &str) -> Result<FolderScope, Error> {
        let scope = self.call.scope.folder(need)?;
        self.call.services.history.recognize(&scope.grant().path)?;
        Ok(scope)
    }

    fn change_in(&self, scope: &FolderScope, id: &str) -> Result<Change, Error> {
        let number = id.trim().parse().map_err(|_| not_found(id))?;
        let change = self.call.services.history.change(number)?;
        change
            .and_then(|change| change.within(scope))
            .ok_or_else(|| not_found(id))
    }

    /// What "undo that" means for this caller. If that is nothing, the error lists what it could name.
    fn own_latest(&self, scope: &FolderScope) -> Result<Change, Error> {
        let author = self.call.author();
        let activity = self.call.services.history.activity(&author)?;
        let mut why = "there is no change of yours left to undo".to_owned();
        if let Some(activity) = activity.filter(|activity| activity.latest.is_some()) {
            let is_own = |change: &Change| {
                change.is_standing_edit()
                    && (&change.who, &change.plugin) == (&author.who, &author.plugin)
                    && (change.client == author.client || !activity.is_by_client)
            };
            if let Some(tool) = &activity.wrote_nothing {
                why = format!(
                    "there is nothing to undo, because your last call to `{tool}` wrote nothing"
                );
            } else if let Some(change) = self.changes_in(scope, None, 1, is_own)?.pop() {
                return Ok(change);
            }
        }
        let is_candidate =
            |change: &Change| change.is_standing_edit() && change.check_writable(scope).is_ok();
        let candidates = self.changes_in(scope, None, CANDIDATES, is_candidate)?;
        if !candidates.is_empty() {
            let candidates: Vec<_> = candidates.iter().map(in_brief).collect();
            why += &format!(
                ". If the user means one of these changes, give its number: {}",
                candidates.join("; ")
            );
        }
        Err(Error::NotFound(why))
    }

    /// The first `limit` of the changes in `scope` that pass, newest first.
    fn changes_in(
        &self,
        scope: &FolderScope,
        before: Option<i64>,
        limit: usize,
        passes: impl Fn(&Change) -> bool,
    ) -> Result<Vec<Change>, Error> {
        let mut found = vec![];
        self.call.services.history.changes(before, |change| {
            found.extend(change.within(scope).filter(&passes));
            found.len() < limit && !self.call.run.is_stopped()
        })?;
        found.truncate(limit);
        Ok(found)
    }

    fn list_changes(
        &self,
        need: &str,
        path: Option<&str>,
        before: Option<&str>,
        limit: u32,
    ) -> Result<Vec<wit::Change>, Error> {
        if limit > MOST_CHANGES {
            return Err(Error::InvalidArgument(format!(
                "a page has at most {MOST_CHANGES} changes"
            )));
        }
        let scope = self.history_scope(need)?;
        let path = path.map(|path| scope.folder(path)).transpose()?;
        let before = before
            .map(|id| id.parse().map_err(|_| not_found(id)))
            .transpose()?;
        let is_there = |own: &str| {
            path.as_ref()
                .is_none_or(|path| Path::new(own).starts_with(path.as_str()))
        };
        let touches = |change: &Change| change.steps.iter().any(|step| step.paths().any(is_there));
        Ok(self
            .changes_in(&scope, before, limit as usize, touches)?
            .iter()
            .map(Into::into)
            .collect())
    }

    fn undo_change(&self, need: &str, id: Option<&str>, dry_run: bool) -> Result<Undone, Error> {
        let (call, scope) = (&self.call, self.history_scope(need)?);
        let history = &call.services.history;
        let change = match id {
            Some(id) => self.change_in(&scope, id)?,
            None => self.own_latest(&scope)?,
        };
        change.check_writable(&scope)?;
        let undo = Undo::plan(history, std::slice::from_ref(&change))?;
        let diff = history::diff(history, &change, true, DIFF_BYTES)?;
        if !dry_run {
            change.steps.iter().try_for_each(|_| call.charge(0))?;
            let _lock = call.lock_writes()?;
            call.with_change(|recorder| undo.apply(recorder))?;
        }
        for path in change.shown_steps().flat_map(|step| step.paths()) {
            match dry_run {
                true => call.note_read(need, path),
                false => call.note_changed(need, path),
            }
        }
        Ok(Undone {
            change: (&change).into(),
            diff,
        })
    }
}

impl Host for Imports {
    async fn all_or_nothing(&mut self) -> Result<()> {
        self.leave_event_loop().await;
        self.hold_write_lock();
        self.call.with_change(|recorder| recorder.make_atomic());
        Ok(())
    }

    async fn current(&mut self) -> Result<Option<String>> {
        Ok(self
            .call
            .run
            .change()
            .as_ref()
            .and_then(|change| Some(change.id()?.to_string())))
    }

    async fn changes(
        &mut self,
        need: String,
        path: Option<String>,
        before: Option<String>,
        limit: u32,
    ) -> Result<Result<Vec<wit::Change>, Error>> {
        self.reach_files().await;
        self.answer(self.list_changes(&need, path.as_deref(), before.as_deref(), limit))
    }

    async fn who(&mut self, need: String, id: String) -> Result<Result<String, Error>> {
        self.reach_files().await;
        let scope = self.call.scope.folder(&need);
        self.answer(scope.and_then(|scope| Ok(self.change_in(&scope, &id)?.who)))
    }

    async fn undo(
        &mut self,
        need: String,
        id: Option<String>,
        dry_run: bool,
    ) -> Result<Result<Undone, Error>> {
        self.call.run.facts().is_undo = true;
        self.reach_files().await;
        if !dry_run {
            self.hold_write_lock();
        }
        self.answer(self.undo_change(&need, id.as_deref(), dry_run))
    }
}
