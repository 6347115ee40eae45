//! One source in one scope, as those who wait for its index see it.

use super::{
    Identity,
    embedder::{Embedder, Status},
    first_searches,
    indexer::Indexer,
    models::Models,
    parser::Parser,
    plan::Retry,
    recogniser::{Recognised, Recogniser},
    revision::ParseSettings,
    scans::Texts,
    updated::Updated,
};
use crate::{
    index_status::{Embedding, IndexSource, Indexed},
    invoke::Invoker,
    registry::Plugin,
    runtime::Purpose,
    search::{Clues, Item, Snapshot},
    wit::{Error, document_source::FileSet},
};
use futures::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use std::{collections::HashSet, path::PathBuf, sync::Arc, time::Duration};
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::{timeout, timeout_at},
};
use tokio_util::task::AbortOnDropHandle;

/// How long a server's search waits for the model and the vectors on disk to be read.
const MOST_LOADING: Duration = Duration::from_secs(10);
/// A search also waits for this few documents to be embedded, so that it finds what was just written.
const FEW_DOCUMENTS: usize = 32;
const TIME_FOR_FEW: Duration = Duration::from_secs(2);

pub struct Source {
    shared: Arc<Shared>,
    models: Arc<Models>,
    /// Asks the indexer for a purge, which it answers when that is done.
    purges: mpsc::Sender<oneshot::Sender<()>>,
    recogniser: Recogniser,
    _tasks: [AbortOnDropHandle<()>; 3],
}

/// What a source, its indexer and its embedder tell each other.
pub(super) struct Shared {
    pub identity: Identity,
    /// Counts the requests for an update.
    pub requested: watch::Sender<u64>,
    pub outcome: watch::Sender<Outcome>,
    pub state: Mutex<State>,
    pub embedding_requested: watch::Sender<u64>,
    pub embedding: watch::Sender<Status>,
    /// It is open for as long as a first index answers searches early.
    pub first_searches: watch::Sender<Option<mpsc::UnboundedSender<first_searches::Request>>>,
}

#[derive(Default)]
pub(super) struct Outcome {
    /// The last request that an update has answered.
    pub answers: u64,
    pub result: Option<Result<Arc<Updated>, Error>>,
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
    /// The plugin has said that it lists items.
    pub lists_items: bool,
    /// Where the index is, once it has been opened.
    pub folder: Option<PathBuf>,
    /// Which failed items the next update parses again.
    pub retry: Retry,
    /// What OCR has read of the item that it is working on, with that item's key and revision.
    pub recognised: Option<(String, u64, Arc<Texts>)>,
    /// The keys of the items that the next update parses again: to fill in that text, or because a part of
    /// a large file has turned out to differ.
    pub due_again: HashSet<String>,
    /// When the update under way began, and what it has committed.
    pub updating_since: Option<std::time::Instant>,
    pub so_far: Option<Arc<Updated>>,
    waiters: usize,
    interested: usize,
    is_abandoned: bool,
}

impl State {
    pub fn end_update(&mut self) {
        (self.progress, self.updating_since, self.so_far) = Default::default();
    }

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
    pub(super) fn start(
        invoker: Arc<Invoker>,
        models: Arc<Models>,
        identity: Identity,
    ) -> Arc<Self> {
        let (requested, outcome, state, embedding_requested, embedding) = Default::default();
        let shared = Arc::new(Shared {
            identity,
            requested,
            outcome,
            state,
            embedding_requested,
            embedding,
            first_searches: watch::Sender::default(),
        });
        let (purges, purge_requests) = mpsc::channel(1);
        let recogniser = Recogniser::new(Parser {
            invoker: invoker.clone(),
            shared: shared.clone(),
        });
        let tasks = [
            tokio::spawn(recogniser.clone().follow()),
            tokio::spawn(Indexer::new(invoker, shared.clone()).run(purge_requests)),
            tokio::spawn(Embedder::run(models.clone(), shared.clone())),
        ];
        Arc::new(Self {
            shared,
            models,
            purges,
            recogniser,
            _tasks: tasks.map(AbortOnDropHandle::new),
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

    /// Has the next update parse files that failed, though they have not changed.
    pub fn retry(&self, which: Retry) {
        self.shared.state.lock().retry = which;
    }

    pub(super) fn has_clients(&self) -> bool {
        self.shared.state.lock().interested > 0
    }

    pub(super) fn lists_items(&self) -> bool {
        self.shared.state.lock().lists_items
    }

    /// A refusal is the caller's own affair, and no failure of the source.
    pub(super) fn has_failed(&self) -> bool {
        match &self.shared.outcome.borrow().result {
            Some(Ok(updated)) => updated.indexed.outdated.is_some(),
            Some(Err(Error::Denied(_))) | None => false,
            Some(Err(_)) => !self.shared.state.lock().is_unwanted(),
        }
    }

    /// Takes removed text out of the index's files, and gives the index with its folder.
    pub(super) async fn purge(&self) -> Option<(Arc<Snapshot>, PathBuf)> {
        let (done, purged) = oneshot::channel();
        self.purges.send(done).await.ok()?;
        purged.await.ok()?;
        self.shared.latest()
    }

    /// What the update under way has committed, and for how long it has been running.
    pub(super) fn committed(&self) -> Option<(Arc<Updated>, Duration)> {
        let state = self.shared.state.lock();
        Some((state.so_far.clone()?, state.updating_since?.elapsed()))
    }

    /// As the last update left it.
    pub(super) fn indexed(&self) -> Option<Arc<Indexed>> {
        Some(self.shared.updated()?.indexed.clone())
    }

    pub(super) fn latest(&self) -> Option<(Arc<Snapshot>, PathBuf)> {
        self.shared.latest()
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

    /// Reads the scans that wait for OCR. `progress` is told how many pages are done, and of how many.
    pub async fn recognise(
        &self,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Recognised, Error> {
        self.recogniser.run(progress).await
    }

    /// Has the documents embedded, and gives the progress of that once the vectors on disk have been
    /// read. None without a model.
    pub async fn start_embedding(&self) -> Option<watch::Receiver<Status>> {
        let loaded = self.models.get()?.await;
        let (commit, mut status) = (
            self.shared.latest()?.0.commit.clone(),
            self.shared.embedding.subscribe(),
        );
        let is_current = |status: &Status| {
            let models = status.meaning.as_ref().zip(loaded.as_ref().ok());
            models
                .is_some_and(|(meaning, loaded)| std::ptr::addr_eq(&*meaning.model, &*loaded.model))
                && status.commit == commit
                && (status.missing == 0 || status.is_working())
        };
        if !is_current(&status.borrow()) {
            let request = count_up(&self.shared.embedding_requested);
            status
                .wait_for(|status| status.answers >= request)
                .await
                .ok();
        }
        Some(status)
    }

    /// With `among`, the notice counts only those documents.
    pub(super) async fn embedding_of(&self, among: Option<&Snapshot>) -> Embedding {
        let is_server = self.models.registry.runtime.purpose == Purpose::Server;
        let patience = if is_server {
            MOST_LOADING
        } else {
            Duration::MAX
        };
        let Ok(status) = timeout(patience, self.start_embedding()).await else {
            return Embedding {
                meaning: None,
                notice: Some("The model is still loading, so this is by words alone.".into()),
            };
        };
        let Some(mut status) = status else {
            return Embedding::default();
        };
        let since = {
            let now = status.borrow();
            now.working_since.filter(|_| now.missing <= FEW_DOCUMENTS)
        };
        if let Some(since) = since {
            timeout_at(
                since + TIME_FOR_FEW,
                status.wait_for(|now| now.missing == 0 || !now.is_working()),
            )
            .await
            .ok();
        }
        let Status {
            meaning,
            mut missing,
            mut total,
            error,
            ..
        } = status.borrow().clone();
        if let (Some(among), Some(meaning), 1..) = (among, &meaning, missing) {
            let vectors = meaning.vectors[0].read();
            let lacking = among
                .searchable()
                .filter(|one| !vectors.contains_key(&one.digest));
            (missing, total) = (lacking.count(), among.searchable().count());
        }
        let covers = || {
            format!(
                "Search by meaning covers {} of {total} documents",
                total - missing
            )
        };
        let notice = match (error, &meaning) {
            (Some(why), None) => Some(format!("This is by words alone: {why}.")),
            _ if missing == 0 => None,
            (Some(why), _) => Some(format!("{}, and words find the others: {why}.", covers())),
            (None, _) => Some(format!(
                "{} so far, and words find the others. `notedock index` does them all now.",
                covers()
            )),
        };
        Embedding { meaning, notice }
    }

    pub(super) async fn update(&self) -> Result<Arc<Updated>, Error> {
        self.shared.update().await
    }
}

/// Makes a request, and gives its number.
fn count_up(requests: &watch::Sender<u64>) -> u64 {
    let mut request = 0;
    requests.send_modify(|count| {
        *count += 1;
        request = *count;
    });
    request
}

impl Shared {
    pub async fn update(&self) -> Result<Arc<Updated>, Error> {
        if let Some(updated) = self.fresh() {
            return Ok(updated);
        }
        let _waiter = {
            let mut state = self.state.lock();
            (state.waiters, state.is_abandoned) = (state.waiters + 1, false);
            Waiter(self)
        };
        let request = count_up(&self.requested);
        let mut outcomes = self.outcome.subscribe();
        let outcome = outcomes
            .wait_for(|outcome| outcome.answers >= request)
            .await;
        let result = outcome.expect("the sender is in `self`").result.clone();
        result.expect("an answer has a result")
    }

    /// Ends once a first index answers searches early.
    async fn invitation(&self) -> Option<mpsc::UnboundedSender<first_searches::Request>> {
        let mut senders = self.first_searches.subscribe();
        let open = senders.wait_for(|sender| sender.as_ref().is_some_and(|one| !one.is_closed()));
        open.await.ok()?.clone()
    }

    /// What OCR has read of this revision of an item.
    pub fn recognised(&self, plugin: &Plugin, item: &Item) -> Arc<Texts> {
        let state = self.state.lock();
        let own = state.recognised.as_ref().filter(|(key, revision, _)| {
            *key == item.key && ParseSettings::of(plugin).accepts(*revision, item.revision, false)
        });
        own.map(|(.., texts)| texts.clone()).unwrap_or_default()
    }

    /// What the last update gave, unless it failed.
    fn updated(&self) -> Option<Arc<Updated>> {
        self.outcome
            .borrow()
            .result
            .as_ref()?
            .as_ref()
            .ok()
            .cloned()
    }

    /// The index as its last update left it, and its folder.
    pub fn latest(&self) -> Option<(Arc<Snapshot>, PathBuf)> {
        let snapshot = self.updated()?.indexed.snapshot.clone();
        Some((snapshot, self.state.lock().folder.clone()?))
    }

    /// The index, if nothing can have changed since it was updated.
    pub fn fresh(&self) -> Option<Arc<Updated>> {
        let updated = self.updated()?;
        let is_fresh = updated.version.is_current() && !updated.indexed.snapshot.is_suspect();
        (is_fresh && self.state.lock().due_again.is_empty()).then_some(updated)
    }
}

impl IndexSource for Source {
    fn current(&self) -> BoxFuture<'_, Result<Arc<Indexed>, Error>> {
        async { Ok(self.update().await?.indexed.clone()) }.boxed()
    }

    fn current_unless_first(&self) -> BoxFuture<'_, Result<Option<Arc<Indexed>>, Error>> {
        async {
            tokio::select! {
                biased;
                current = self.current() => current.map(Some),
                _ = self.shared.invitation() => Ok(None),
            }
        }
        .boxed()
    }

    fn enough_for<'a>(
        &'a self,
        query: Option<&'a str>,
    ) -> BoxFuture<'a, Result<Arc<Indexed>, Error>> {
        let early = async move {
            let query = query?;
            let (indexer, (sender, answer)) = (self.shared.invitation().await?, oneshot::channel());
            // With a model, a document can be a hit without having any of the words.
            let clues = Clues::of(query).filter(|_| self.models.get().is_none())?;
            indexer.send((clues, sender)).ok()?;
            answer.await.ok()
        };
        async {
            tokio::select! {
                biased;
                current = self.current() => current,
                Some(early) = early => Ok(early),
            }
        }
        .boxed()
    }

    fn so_far(&self) -> Option<(Arc<Indexed>, Duration)> {
        self.committed()
            .map(|(updated, time)| (updated.indexed.clone(), time))
    }

    fn expiry(&self) -> Option<std::time::Instant> {
        match self.shared.outcome.borrow().result.as_ref()? {
            Ok(updated) => updated.version.expires,
            Err(_) => Some(std::time::Instant::now() + super::scan::RETRY_AFTER * 6),
        }
    }

    fn embedding(&self) -> BoxFuture<'_, Embedding> {
        self.embedding_of(None).boxed()
    }

    fn progress(&self) -> (usize, usize) {
        self.shared.state.lock().progress
    }
}
