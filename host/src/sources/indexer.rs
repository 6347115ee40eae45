//! The task that brings one index up to date, whenever it is asked to.

use super::{
    blocking,
    parser::Parser,
    source::Shared,
    survey::{Marks, Survey, Work},
};
use crate::{
    caches::CacheFolder,
    index_status::Indexed,
    invoke::Invoker,
    runtime::indexing_calls,
    search::{self, Index, Item, Snapshot, Writer},
    text,
    wit::Error,
};
use futures::{FutureExt, StreamExt};
use parking_lot::Mutex;
use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

/// One call parses at most this many files, or this many bytes of them.
const BATCH_ITEMS: usize = 64;
const BATCH_BYTES: u64 = 512 << 10;
/// A kill loses the work since the last commit. Each commit ends a segment, so they grow rarer.
const FIRST_COMMIT_ITEMS: usize = 3000;
const FIRST_COMMIT_TIME: Duration = Duration::from_secs(3);
const LONGEST_COMMIT_TIME: Duration = Duration::from_secs(30);
const LOCK_POLL: Duration = Duration::from_millis(5);
const LOCK_POLLS_A_LOOK: u32 = 20;
/// A merge of this many documents ends soon, and the next edit could empty one of its segments.
const SMALL_MERGE: u32 = 128;
/// What the host keeps in memory grows with this.
const MOST_DOCUMENTS: usize = 2_000_000;

pub(super) struct Indexer {
    parser: Parser,

    /// The claim keeps it from eviction.
    index: Option<(Index, CacheFolder)>,
    snapshot: Arc<Snapshot>,
    /// The marks and the commit of the last update that ended well.
    synced: Option<(Marks, Option<String>)>,
    /// Held only while there is work, so that other servers get their turn.
    writer: Option<Arc<Mutex<Writer>>>,
    answered: u64,
}

impl Indexer {
    pub fn new(invoker: Arc<Invoker>, shared: Arc<Shared>) -> Self {
        Self {
            parser: Parser { invoker, shared },

            index: None,
            snapshot: Arc::default(),
            synced: None,
            writer: None,
            answered: 0,
        }
    }

    pub async fn run(mut self) {
        loop {
            self.requested().await;
            self.answer().await;
            if let Err(error) = self.merge().await {
                // The index is whole without the merge, which takes room for a second copy.
                let (plugin, why) = (&self.parser.shared.identity.plugin, error.into_text());
                tracing::warn!("{plugin}: cannot compact the index: {why}");
            }
            self.release().await;
            self.parser
                .shared
                .outcome
                .send_modify(|outcome| outcome.is_merging = false);
        }
    }

    async fn requested(&self) {
        let mut requests = self.parser.shared.requested.subscribe();
        requests.wait_for(|&count| count > self.answered).await.ok();
    }

    async fn answer(&mut self) {
        let shared = self.parser.shared.clone();
        self.answered = *shared.requested.borrow();
        let mut result = None;
        if shared.fresh().is_none() {
            let updated = AssertUnwindSafe(self.update()).catch_unwind().await;
            result = Some(updated.unwrap_or(Err(search::Error::Panicked.into())));
        }
        if matches!(result, Some(Err(_))) {
            self.release().await;
        }
        shared.state.lock().progress = (0, 0);
        shared.outcome.send_modify(|outcome| {
            (outcome.answers, outcome.is_merging) = (self.answered, self.writer.is_some());
            outcome.result = result.or(outcome.result.take());
        });
    }

    async fn update(&mut self) -> Result<(Arc<Indexed>, Marks), Error> {
        let last = self.synced.as_ref().map(|(marks, _)| marks.clone());
        let survey = Arc::new(Survey::take(&self.parser, last.unwrap_or_default()).await?);
        let retries = std::mem::take(&mut self.parser.shared.state.lock().retries);
        if self.index.is_none() || self.snapshot.is_suspect() {
            self.release().await;
            self.open().await?;
        }
        let mut work = self.compare(&survey, retries).await?;
        let mut polls = 0;
        while self.writer.is_none() && !(work.parse.is_empty() && work.remove.is_empty()) {
            let commit = self.snapshot.commit.clone();
            if !self.try_lock().await? {
                self.check_wanted()?;
                tokio::time::sleep(LOCK_POLL).await;
                polls += 1;
                // The server that has the lock may be doing this very work.
                if polls % LOCK_POLLS_A_LOOK == 0 {
                    self.reload().await.ok();
                }
            }
            if self.snapshot.commit != commit {
                work = self.compare(&survey, retries).await?;
            }
        }
        if !(work.parse.is_empty() && work.remove.is_empty()) {
            let applied = self.apply(work).await;
            // What was parsed before a failure is worth keeping, but the failure says more.
            applied.and(self.commit().await)?;
        }
        if let Some(why) = survey
            .outdated
            .as_ref()
            .filter(|_| self.snapshot.commit.is_none())
        {
            return Err(Error::Other(why.clone()));
        }
        self.synced = Some((survey.marks.clone(), self.snapshot.commit.clone()));

        let snapshot = self.snapshot.clone();
        let problems = snapshot.problems()?.into_iter();
        let problems = problems.map(|(key, why)| (Item::split(key).1.into(), why.into()));
        let mut skipped: Vec<_> = problems.chain(survey.skipped.iter().cloned()).collect();
        skipped.sort_unstable();
        let indexed = Indexed {
            snapshot,
            skipped,
            outdated: survey.outdated.clone(),
        };
        Ok((Arc::new(indexed), survey.marks.clone()))
    }

    /// One that cannot be read counts as empty, and is replaced by whoever writes next.
    async fn open(&mut self) -> Result<(), Error> {
        let identity = &self.parser.shared.identity;
        let folder = self
            .parser
            .services()
            .caches
            .join(&identity.plugin)
            .join(&identity.cache_key);
        self.parser.shared.state.lock().folder = Some(folder.clone());
        let max_size = self.parser.plugin()?.entry.limits.cache_size;
        let opened = blocking(move || {
            let claim = CacheFolder::claim(&folder).map_err(|error| {
                Error::Other(format!(
                    "cannot make the index {}: {error}",
                    text::path(&folder)
                ))
            })?;
            let index = Index::new(&claim.index(), max_size);
            Ok::<_, Error>((index.snapshot(None).unwrap_or_default(), (index, claim)))
        });
        let (snapshot, index) = opened.await?;
        (self.snapshot, self.index, self.synced) = (snapshot.into(), Some(index), None);
        Ok(())
    }

    fn index(&self) -> (Index, Arc<Snapshot>) {
        let (index, _) = self.index.as_ref().expect("an update opens it first");
        (index.clone(), self.snapshot.clone())
    }

    async fn reload(&mut self) -> Result<(), Error> {
        let (index, earlier) = self.index();
        // Files that nobody has checked yet are checked now, unless this writer made them.
        let is_trusted = earlier.commit.is_some() || self.writer.is_some();
        self.snapshot = blocking(move || index.snapshot(is_trusted.then_some(&earlier)))
            .await?
            .into();
        Ok(())
    }

    async fn try_lock(&mut self) -> Result<bool, Error> {
        let (index, earlier) = self.index();
        if let Some((writer, snapshot)) = blocking(move || index.try_write(&earlier)).await? {
            (self.writer, self.snapshot) = (Some(Arc::new(writer.into())), snapshot.into());
        }
        Ok(self.writer.is_some())
    }

    async fn release(&mut self) {
        if let Some(writer) = self.writer.take() {
            tokio::task::spawn_blocking(|| drop(writer)).await.ok();
        }
    }

    async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Writer) -> search::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let writer = self.writer.clone().expect("the lock is taken first");
        blocking(move || change(&mut writer.lock())).await
    }

    async fn commit(&mut self) -> Result<(), Error> {
        self.write(Writer::commit).await?;
        self.reload().await?;
        if self.snapshot.documents() > MOST_DOCUMENTS {
            return Err(Error::TooLarge(format!(
                "the source has more than {MOST_DOCUMENTS} documents"
            )));
        }
        Ok(())
    }

    async fn compare(&self, survey: &Arc<Survey>, retries: bool) -> Result<Work, Error> {
        let (survey, snapshot) = (survey.clone(), self.snapshot.clone());
        let follows = (self.synced.as_ref()).is_some_and(|(_, commit)| *commit == snapshot.commit);
        let work = blocking(move || survey.compare(&snapshot, follows, retries)).await?;
        let progress = &mut self.parser.shared.state.lock().progress;
        let total = progress.1.max(work.parse.len());
        *progress = (total - work.parse.len(), total);
        Ok(work)
    }

    fn check_wanted(&self) -> Result<(), Error> {
        match self.parser.shared.state.lock().is_unwanted() {
            true => Err(Error::Other("no client has this scope any more".into())),
            false => Ok(()),
        }
    }

    async fn apply(&mut self, Work { parse, remove }: Work) -> Result<(), Error> {
        self.write(move |writer| {
            remove.iter().for_each(|key| writer.remove(key));
            Ok(())
        })
        .await?;
        let (parser, mut left) = (self.parser.clone(), parse.len());
        let start = |batch| AbortOnDropHandle::new(tokio::spawn(parser.clone().parse(batch)));
        let mut parsed = futures::stream::iter(batches(parse))
            .map(start)
            .buffer_unordered(indexing_calls());
        let (mut interval, mut items_due) = (FIRST_COMMIT_TIME, FIRST_COMMIT_ITEMS);
        let (mut due, mut uncommitted, mut has_put_off) = (Instant::now() + interval, 0, false);
        loop {
            self.check_wanted()?;
            if let Ok(batch) = timeout_at(due, parsed.next()).await {
                let Some(batch) = batch else { return Ok(()) };
                let batch = batch.map_err(|_| Error::from(search::Error::Panicked))??;
                let count = batch.len();
                self.write(|writer| batch.into_iter().try_for_each(|rows| writer.put(rows)))
                    .await?;
                let mut state = self.parser.shared.state.lock();
                state.progress.0 += count;
                state.parsed += count;
                uncommitted += count;
                left -= count;
            }
            if Instant::now() >= due || uncommitted >= items_due {
                // A commit that the last would soon follow only costs time, and leaves more segments to search.
                if left <= uncommitted && !std::mem::replace(&mut has_put_off, true) {
                    items_due *= 2;
                } else if std::mem::take(&mut uncommitted) > 0 {
                    self.commit().await?;
                    (interval, items_due) = (LONGEST_COMMIT_TIME.min(interval * 2), items_due * 2);
                }
                due = Instant::now() + interval;
            }
        }
    }

    /// Merges segments for as long as that is due. Requests are answered during a large merge.
    async fn merge(&mut self) -> Result<(), Error> {
        let mut was_spoilt = false;
        while self.writer.is_some() {
            let Some((documents, merged)) = self.write(Writer::merge).await? else {
                return Ok(());
            };
            let (mut merged, commit) = (std::pin::pin!(merged), self.snapshot.commit.clone());
            let gives_way = documents > SMALL_MERGE && !was_spoilt;
            let outcome = loop {
                tokio::select! {
                    outcome = &mut merged => break outcome,
                    () = self.requested(), if gives_way => self.answer().await,
                }
                if self.writer.is_none() {
                    return Ok(());
                }
            };
            was_spoilt = outcome.is_err() && self.snapshot.commit != commit;
            if was_spoilt {
                continue;
            }
            outcome?;
            self.reload().await?;
            self.parser.shared.outcome.send_modify(|outcome| {
                if let Some(Ok((indexed, _))) = &mut outcome.result {
                    let (skipped, outdated) = (indexed.skipped.clone(), indexed.outdated.clone());
                    *indexed = Arc::new(Indexed {
                        snapshot: self.snapshot.clone(),
                        skipped,
                        outdated,
                    });
                }
            });
        }
        Ok(())
    }
}

/// Each is of one folder, or of none.
fn batches(items: Vec<(Item, u64)>) -> Vec<Vec<Item>> {
    let (mut batches, mut bytes) = (Vec::<Vec<Item>>::new(), 0);
    for (item, size) in items {
        bytes += size;
        let fits = |batch: &&mut Vec<Item>| {
            let is_alike = Item::split(&batch[0].key).0 == Item::split(&item.key).0;
            is_alike && batch.len() < BATCH_ITEMS && bytes <= BATCH_BYTES
        };
        match batches.last_mut().filter(fits) {
            Some(batch) => batch.push(item),
            None => {
                bytes = size;
                batches.push(vec![item]);
            }
        }
    }
    batches
}
