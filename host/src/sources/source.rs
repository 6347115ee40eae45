//! One source in one scope, as those who wait for its index see it.

use super::{Identity, indexer::Indexer, survey::Marks};
use crate::{
    capability::index::{IndexSource, Indexed},
    invoke::Invoker,
    wit::{Error, document_source::FileSet},
};
use futures::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use std::sync::Arc;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

pub struct Source {
    shared: Arc<Shared>,
    _indexer: AbortOnDropHandle<()>,
}

/// What a source and its indexer tell each other.
pub(super) struct Shared {
    pub identity: Identity,
    /// Counts the requests for an update.
    pub requested: watch::Sender<u64>,
    pub outcome: watch::Sender<Outcome>,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct Outcome {
    /// The last request that an update has answered.
    pub answers: u64,
    pub result: Option<Result<(Arc<Indexed>, Marks), Error>>,
    pub is_merging: bool,
}

#[derive(Default)]
pub(super) struct State {
    /// Of the update under way.
    pub progress: (usize, usize),
    /// By all updates so far.
    pub parsed: usize,
    /// Once the plugin has said that it reads files.
    pub file_sets: Option<Vec<FileSet>>,
    /// The next update tries the skipped files again.
    pub retries: bool,
    waiters: usize,
    interested: usize,
    is_abandoned: bool,
}

impl State {
    /// The clients that had this scope have left it, or have narrowed their roots.
    pub fn is_unwanted(&self) -> bool {
        self.is_abandoned && self.waiters == 0
    }
}

/// Held for as long as some client has the source's scope. When the last is dropped, indexing stops.
pub struct Interest(Arc<Source>);

impl Drop for Interest {
    fn drop(&mut self) {
        let mut state = self.0.shared.state.lock();
        state.interested -= 1;
        state.is_abandoned = state.interested == 0;
    }
}

struct Waiter<'a>(&'a Shared);

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.state.lock().waiters -= 1;
    }
}

impl Source {
    pub(super) fn start(invoker: Arc<Invoker>, identity: Identity) -> Arc<Self> {
        let (requested, outcome, state) = Default::default();
        let shared = Arc::new(Shared {
            identity,
            requested,
            outcome,
            state,
        });
        let indexer = tokio::spawn(Indexer::new(invoker, shared.clone()).run());
        Arc::new(Self {
            shared,
            _indexer: AbortOnDropHandle::new(indexer),
        })
    }

    pub(super) fn identity(&self) -> &Identity {
        &self.shared.identity
    }

    pub(super) fn key(&self) -> &str {
        &self.shared.identity.key
    }

    pub fn interest(self: &Arc<Self>) -> Interest {
        let mut state = self.shared.state.lock();
        (state.interested, state.is_abandoned) = (state.interested + 1, false);
        Interest(self.clone())
    }

    /// Has the next update parse the files that were skipped, though they have not changed.
    pub fn retry_skipped(&self) {
        self.shared.state.lock().retries = true;
    }

    /// Empty for a source of items, and before the first update.
    pub fn file_sets(&self) -> Vec<FileSet> {
        self.shared
            .state
            .lock()
            .file_sets
            .clone()
            .unwrap_or_default()
    }

    /// How many files or items this process has had parsed.
    pub fn parsed(&self) -> usize {
        self.shared.state.lock().parsed
    }

    pub(super) fn is_working(&self) -> bool {
        let outcome = self.shared.outcome.borrow();
        outcome.is_merging || outcome.answers < *self.shared.requested.borrow()
    }

    pub(super) async fn finish(&self) {
        self.shared
            .outcome
            .subscribe()
            .wait_for(|outcome| !outcome.is_merging)
            .await
            .ok();
    }

    async fn update(&self) -> Result<Arc<Indexed>, Error> {
        if let Some(indexed) = self.shared.fresh() {
            return Ok(indexed);
        }
        let _waiter = {
            let mut state = self.shared.state.lock();
            (state.waiters, state.is_abandoned) = (state.waiters + 1, false);
            Waiter(&self.shared)
        };
        let mut request = 0;
        self.shared.requested.send_modify(|count| {
            *count += 1;
            request = *count;
        });
        let mut outcomes = self.shared.outcome.subscribe();
        let outcome = outcomes
            .wait_for(|outcome| outcome.answers >= request)
            .await;
        match outcome.expect("the sender is in `self`").result.as_ref() {
            Some(Ok((indexed, _))) => Ok(indexed.clone()),
            Some(Err(error)) => Err(error.clone()),
            None => unreachable!("an answer has a result"),
        }
    }
}

impl Shared {
    /// The index, if nothing can have changed since it was updated.
    pub fn fresh(&self) -> Option<Arc<Indexed>> {
        let outcome = self.outcome.borrow();
        let (indexed, marks) = outcome.result.as_ref()?.as_ref().ok()?;
        (marks.still_hold() && !indexed.snapshot.is_suspect()).then(|| indexed.clone())
    }
}

impl IndexSource for Source {
    fn current(&self) -> BoxFuture<'_, Result<Arc<Indexed>, Error>> {
        self.update().boxed()
    }

    fn progress(&self) -> (usize, usize) {
        self.shared.state.lock().progress
    }
}
