//! The change that one call is making.

use super::{
    History, WriteLock,
    folders::Place,
    recovery::{Marker, Moment},
    step::{Splice, Step},
    store::NewChange,
};
use crate::{text, wit::Error};
use std::sync::{Arc, atomic::Ordering};

/// Who makes a change, and how much of theirs is kept.
#[derive(Clone)]
pub struct Author {
    pub who: String,
    /// Tells apart the clients that share a `who`. None for a request that has no session.
    pub client: Option<String>,
    pub plugin: String,
    pub tool: String,
    pub days: u32,
    /// The bytes that all of the plugin's changes may take.
    pub quota: u64,
}

pub struct Recorder {
    pub(super) history: Arc<History>,
    author: Author,
    is_atomic: bool,
    marker: Option<Marker>,
    write_lock: Option<WriteLock>,
    id: Option<i64>,
    /// The folder of the last step.
    place: Option<Place>,
    /// The steps on files that stand.
    files: usize,
    pub(super) undoes: Vec<i64>,
    /// Recording a step failed, or an undo failed half way, so an atomic change must be rolled back.
    pub(super) failure: Option<Error>,
}

impl Recorder {
    pub fn new(history: Arc<History>, author: Author) -> Self {
        Self {
            history,
            author,
            is_atomic: false,
            marker: None,
            write_lock: None,
            id: None,
            place: None,
            files: 0,
            undoes: vec![],
            failure: None,
        }
    }

    /// Once a file has been changed.
    pub fn id(&self) -> Option<i64> {
        self.id.filter(|_| self.files > 0)
    }

    pub fn is_atomic(&self) -> bool {
        self.is_atomic
    }

    pub fn is_open(&self) -> bool {
        self.marker.is_some()
    }

    pub fn has_write_lock(&self) -> bool {
        self.write_lock.is_some()
    }

    /// Holds it until the change is closed. Without it, a change cannot be atomic.
    pub fn keep_write_lock(&mut self, write_lock: Result<WriteLock, Error>) {
        self.write_lock = write_lock
            .inspect_err(|error| self.failure = Some(error.clone()))
            .ok();
    }

    /// From now on, the change is rolled back unless its call ends well.
    pub fn make_atomic(&mut self) {
        if std::mem::replace(&mut self.is_atomic, true) {
            return;
        }
        self.history.open_atomic.fetch_add(1, Ordering::Relaxed);
        if let Some(id) = self.id
            && let Err(error) = self.history.with_store(|store| store.make_atomic(id))
        {
            self.failure = Some(error);
        }
    }

    /// Keeps a step durably, and gives its id. Without that, the step must not be taken.
    pub(super) fn record(&mut self, step: &Step, splice: Option<&Splice>) -> Result<i64, Error> {
        let recorded = self.try_record(step, splice).map_err(|mut error| {
            let why = error.parts().1;
            *why = format!(
                "`{}` was not changed, as that could not be undone: {why}",
                text::clip(&step.path, 200)
            );
            error
        });
        self.files += usize::from(recorded.is_ok() && step.action.is_on_file());
        recorded.inspect_err(|error| {
            self.failure.get_or_insert_with(|| error.clone());
        })
    }

    fn try_record(&mut self, step: &Step, splice: Option<&Splice>) -> Result<i64, Error> {
        let Self {
            history,
            author,
            is_atomic,
            ..
        } = self;
        if history.is_closing.load(Ordering::Relaxed) {
            return Err(Error::Other("the server is shutting down".into()));
        }
        let marker = match &mut self.marker {
            Some(marker) => marker,
            empty => empty.insert(
                history.with_store(|_| Marker::create(history, &author.plugin, *is_atomic))?,
            ),
        };
        let place = match &mut self.place {
            Some(place) if place.path == step.top => &*place,
            other => {
                // Before the folder has a history of its own, which would rule out that it is a copy.
                history.recognize(&step.top)?;
                let gone = || Error::Other(format!("{} is no longer there", text::path(&step.top)));
                other.insert(Place::of(&step.top).ok_or_else(gone)?)
            }
        };
        // A plugin that has used up its quota can still take back what it did.
        let quota = author
            .quota
            .saturating_mul(if self.undoes.is_empty() { 1 } else { 2 });
        let new = NewChange {
            author,
            marker: &marker.name,
            scratch: &history.scratch.name,
        };
        let added = history.with_store(|store| {
            store.add((self.id, new), (*is_atomic, quota), (step, place), splice)
        })?;
        let (id, step) = added.ok_or_else(|| {
            Error::TooLarge(format!(
                "this plugin's changes would take more than {} of history (limits.history_size). Raise that, \
                 or run `notedock history clear --plugin {}`",
                text::size(author.quota),
                author.plugin
            ))
        })?;
        self.id = Some(id);
        Ok(step)
    }

    /// For a step on a file that was recorded, and then not taken.
    pub(super) fn retract(&mut self, step: i64) {
        self.files -= 1;
        if let Err(error) = self.history.with_store(|store| store.forget(&[step])) {
            self.failure.get_or_insert(error);
        }
    }

    /// Closes the change. An error means that it was rolled back although its call ended well.
    pub fn finish(mut self, ended_well: bool) -> Result<(), Error> {
        let Some(marker) = self.marker.take() else {
            return self
                .failure
                .take()
                .filter(|_| self.is_atomic && ended_well)
                .map_or(Ok(()), Err);
        };
        let mut failure = self.failure.take().filter(|_| self.is_atomic);
        if let (Some(id), true, None) = (self.id, ended_well, &failure) {
            match self
                .history
                .with_store(|store| store.finish(id, false, &self.undoes))
            {
                Ok(()) => {
                    marker.remove();
                    return Ok(());
                }
                Err(error) => failure = Some(error).filter(|_| self.is_atomic),
            }
        }
        let outcome = match self.history.recover(marker, Moment::AfterCall) {
            Ok(kept) if kept.is_empty() => "Nothing was changed.".to_owned(),
            Ok(kept) => format!(
                "All was put back but {}, which another program changed meanwhile.",
                kept.join(", ")
            ),
            Err(error) => format!(
                "The rest is put back once that is possible: {}",
                error.into_text()
            ),
        };
        failure.filter(|_| ended_well).map_or(Ok(()), |mut error| {
            let why = error.parts().1;
            *why = format!("{}. {outcome}", why.trim_end_matches('.'));
            Err(error)
        })
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.history
            .open_atomic
            .fetch_sub(usize::from(self.is_atomic), Ordering::Relaxed);
    }
}
