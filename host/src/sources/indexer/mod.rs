//! The task that brings one index up to date, whenever it is asked to.

mod apply;

use super::{
    blocking,
    keys::failed_item,
    parser::{Parsed, Parser, batches},
    parts::Checker,
    plan::{Job, Retry, Situation, Work},
    revision::Failure,
    scan::{RETRY_AFTER, Scan, SourceVersion},
    source::Shared,
    updated::Updated,
};
use crate::{
    caches::{CacheFolder, Label},
    invoke::Invoker,
    runtime::Purpose,
    search::{self, Index, Snapshot, Writer},
    text,
    wit::Error,
};
use futures::FutureExt;
use parking_lot::Mutex;
use std::{
    panic::AssertUnwindSafe,
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};
use tokio::{
    sync::{mpsc, oneshot},
    time::Instant,
};
use tokio_util::task::AbortOnDropHandle;

const LOCK_POLL: Duration = Duration::from_millis(5);
const LOCK_POLLS_A_LOOK: u32 = 20;
/// A writer with no heartbeat for this long is taken for suspended.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);
/// For this long after another server's commit, that server is taken to be following the same changes.
const SHARED_FOR: Duration = Duration::from_secs(10);
/// The pause between two rounds of retries. It doubles while they come to nothing.
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
/// A merge of this many documents ends soon, and the next edit could empty one of its segments.
const SMALL_MERGE: u32 = 128;
/// What the host keeps in memory grows with this.
const MOST_DOCUMENTS: usize = 2_000_000;

pub(super) struct Indexer {
    parser: Parser,
    /// The claim keeps it from eviction.
    index: Option<(Index, CacheFolder)>,
    snapshot: Arc<Snapshot>,
    /// The source's version and the commit at the last update that ended well.
    synced: Option<(SourceVersion, Option<String>)>,
    /// Held only while there is work, so that other servers get their turn.
    writer: Option<Arc<Mutex<Writer>>>,
    answered: u64,
    /// When a commit of another server was last seen.
    foreign_commit: Option<Instant>,
    /// The last heartbeat of the server that has the lock, and when it was first seen.
    heartbeat: Option<(Option<SystemTime>, Instant)>,
    /// Jobs that were tried again in the background, and wait for the next update to store them.
    retried: Vec<(Job, Parsed)>,
    retry_pause: Duration,
    checker: Checker,
}

impl Indexer {
    pub fn new(invoker: Arc<Invoker>, shared: Arc<Shared>) -> Self {
        let parser = Parser { invoker, shared };
        Self {
            checker: Checker::start(parser.clone()),
            parser,
            index: None,
            snapshot: Arc::default(),
            synced: None,
            writer: None,
            answered: 0,
            foreign_commit: None,
            heartbeat: None,
            retried: vec![],
            retry_pause: SHORTEST_PAUSE,
        }
    }

    pub async fn run(mut self, mut purges: mpsc::Receiver<oneshot::Sender<()>>) {
        loop {
            let retry = self.next_retry();
            tokio::select! {
                () = self.requested() => {}
                Some(done) = purges.recv() => {
                    // If another server has the lock, its own sweep follows.
                    if self.snapshot.has_deletions() && self.try_lock().await.is_ok() {
                        self.finish_update(true).await;
                    }
                    done.send(()).ok();
                    continue;
                }
                () = tokio::time::sleep(retry.unwrap_or_default()), if retry.is_some() => {
                    self.retry_in_background().await;
                }
            }
            self.answer().await;
            self.finish_update(false).await;
        }
    }

    async fn finish_update(&mut self, purges: bool) {
        if let Err(error) = self.merge(purges).await {
            // The index is whole without the merge, which takes room for a second copy.
            let (plugin, why) = (&self.parser.shared.identity.plugin, error.into_text());
            tracing::warn!("{plugin}: cannot compact the index: {why}");
        }
        self.release().await;
        (self.parser.shared.outcome).send_modify(|outcome| outcome.is_merging = false);
    }

    fn is_server(&self) -> bool {
        self.parser.invoker.registry.runtime.purpose == Purpose::Server
    }

    /// How long until a parse that was hindered is due again.
    fn next_retry(&self) -> Option<Duration> {
        let is_wanted = self.is_server() && !self.parser.shared.state.lock().is_unwanted();
        let problems = self.snapshot.problems().ok().filter(|_| is_wanted)?;
        let failures = problems
            .into_iter()
            .filter(|(one, _)| failed_item(one.key).is_some());
        let waits = failures.filter_map(|(record, _)| Failure::of(record).due_in());
        Some(waits.min()?.max(self.retry_pause))
    }

    /// Parses one batch of the jobs that are due. They may take their whole time limit again, so
    /// requests are answered meanwhile.
    async fn retry_in_background(&mut self) {
        self.retry_pause = LONGEST_PAUSE.min(self.retry_pause * 2);
        let due = async {
            let scan = Arc::new(
                Scan::take(&self.parser, SourceVersion::default(), true)
                    .await
                    .ok()?,
            );
            let (snapshot, situation) = (self.snapshot.clone(), self.situation());
            let work = blocking(move || Work::plan(&scan, &snapshot, situation))
                .await
                .ok()?;
            let whole = work
                .retry
                .into_iter()
                .filter(|job| !self.parser.may_split(job));
            batches(whole.collect()).into_iter().next()
        };
        let Some(batch) = due.await else { return };
        let mut parsing =
            AbortOnDropHandle::new(tokio::spawn(self.parser.clone().parse(batch.clone())));
        let parsed = loop {
            tokio::select! {
                parsed = &mut parsing => break parsed,
                () = self.requested() => {
                    self.answer().await;
                    self.finish_update(false).await;
                }
            }
        };
        if let Ok(Ok(parsed)) = parsed {
            self.retried = batch.into_iter().zip(parsed).collect();
            self.retry_pause = SHORTEST_PAUSE;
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
        if shared.fresh().is_none() || !self.retried.is_empty() {
            shared.state.lock().updating_since = Some(std::time::Instant::now());
            let updated = AssertUnwindSafe(self.update()).catch_unwind().await;
            result = Some(updated.unwrap_or(Err(search::Error::Panicked.into())));
        }
        if matches!(result, Some(Err(_))) {
            self.release().await;
        }
        shared.state.lock().end_update();
        shared.outcome.send_modify(|outcome| {
            (outcome.answers, outcome.is_merging) = (self.answered, self.writer.is_some());
            outcome.result = result.or(outcome.result.take());
        });
    }

    async fn update(&mut self) -> Result<Arc<Updated>, Error> {
        let last = self.synced.as_ref().map(|(version, _)| version.clone());
        let retried = std::mem::take(&mut self.retried);
        let parser = self.parser.clone();
        let scan = Scan::take(&parser, last.unwrap_or_default(), false);
        let mut scan = tokio::join!(scan, self.open_if_made()).0?;
        scan.due_again = std::mem::take(&mut self.parser.shared.state.lock().due_again);
        let mut scan = Arc::new(scan);
        let retry = std::mem::take(&mut self.parser.shared.state.lock().retry);
        if self.index.is_none() || self.snapshot.is_suspect() {
            self.release().await;
            self.index.iter().for_each(|(index, _)| index.distrust());
            self.open(Label::of(&scan.scope)).await?;
        }
        let compares_all = retry != Retry::Due || !retried.is_empty() || !scan.due_again.is_empty();
        let mut work = self.plan(&scan, retry, compares_all).await?;
        let mut polls = 0;
        while self.writer.is_none()
            && (scan.is_unlisted || !(work.is_empty() && retried.is_empty()))
        {
            let commit = self.snapshot.commit.clone();
            if !self.try_lock().await? {
                self.check_wanted()?;
                if self.is_writer_suspended()? {
                    return self.outdated(&scan, "another notedock has this index locked and has stopped running. Resume or end it.");
                }
                tokio::time::sleep(LOCK_POLL).await;
                polls += 1;
                // The server that has the lock may be doing this very work.
                if polls % LOCK_POLLS_A_LOOK == 0 {
                    self.reload().await.ok();
                }
            }
            if self.snapshot.commit != commit {
                self.foreign_commit = Some(Instant::now());
                work = self.plan(&scan, retry, compares_all).await?;
            }
        }
        // A retry's result is of no use if its item has changed since.
        let is_due = |job: &Job| {
            let mut due = work.retry.iter().map(|one| &one.item);
            due.any(|item| item.key == job.item.key && item.revision == job.item.revision)
        };
        let retried = retried.into_iter().filter(|(job, _)| is_due(job));
        let retried: Vec<_> = retried.map(|(_, parsed)| parsed).collect();
        if !(work.is_empty() && retried.is_empty()) {
            let applied = self.store(retried).await.and(self.apply(&scan, work).await);
            // What was parsed before a failure is worth keeping, but the failure says more.
            applied.and(self.commit().await)?;
        }
        if scan.is_unlisted {
            let followed = self.follow_feed(&scan).await;
            let scan = Arc::get_mut(&mut scan).expect("the plans that shared it have ended");
            scan.version.expires =
                Some(std::time::Instant::now() + *followed.as_ref().unwrap_or(&RETRY_AFTER));
            scan.outdated = match followed {
                Err(error @ Error::Denied(_)) if self.snapshot.commit.is_none() => {
                    return Err(error);
                }
                Err(error) => Some(super::parser::reason(&*self.parser.plugin()?, error)),
                Ok(_) => None,
            };
        }
        if let Some(why) = &scan.outdated {
            return self.outdated(&scan, why);
        }
        self.synced = Some((scan.version.clone(), self.snapshot.commit.clone()));
        Updated::new(
            self.snapshot.clone(),
            scan.version.clone(),
            scan.gaps.clone(),
            None,
        )
    }

    /// Stores each step of the source's feed, and gives how long the index is then up to date.
    async fn follow_feed(&mut self, scan: &Arc<Scan>) -> Result<Duration, Error> {
        if self.snapshot.commit.is_some() {
            self.show_so_far(scan)?;
        }
        loop {
            self.check_wanted()?;
            let step = self.parser.next_step(&self.snapshot).await?;
            let (remove, count) = (step.remove, step.store.len());
            let has_changes = count + remove.len() > 0;
            self.remove(remove).await?;
            self.store(step.store).await?;
            self.parser.shared.state.lock().parsed += count;
            if step.lists_all {
                // Or the listing would have what this step brought parsed again.
                self.commit().await?;
                let listed =
                    Arc::new(Scan::take(&self.parser, SourceVersion::default(), true).await?);
                if let Some(why) = &listed.outdated {
                    return Err(Error::Other(why.clone()));
                }
                let work = self.plan(&listed, Retry::Hindered, true).await?;
                self.apply(scan, work).await?;
            }
            if has_changes || step.lists_all || step.cursor.is_some() {
                if let Some((old, new)) = step.cursor {
                    self.remove(Vec::from_iter(old)).await?;
                    self.write(|writer| writer.put(new)).await?;
                }
                self.commit().await?;
            }
            if let Some(lasts) = step.lasts {
                return Ok(lasts);
            }
            self.show_so_far(scan)?;
            // A long first reading makes a segment at each step.
            while let Some((_, merged)) = self.write(|writer| writer.merge(false)).await? {
                merged.await?;
                self.reload().await?;
            }
        }
    }

    /// Lets a search that cannot wait for this update use what has been committed.
    fn show_so_far(&self, scan: &Scan) -> Result<Arc<Updated>, Error> {
        let updated = Updated::new(
            self.snapshot.clone(),
            SourceVersion::default(),
            scan.gaps.clone(),
            None,
        )?;
        self.parser.shared.state.lock().so_far = Some(updated.clone());
        Ok(updated)
    }

    /// The index as it is, if there is one, with the reason why it could not be updated.
    fn outdated(&self, scan: &Scan, why: &str) -> Result<Arc<Updated>, Error> {
        if self.snapshot.commit.is_none() {
            return Err(Error::Other(why.into()));
        }
        let mut version = scan.version.clone();
        version.expires = version.expires.filter(|_| scan.outdated.is_some());
        version.expires.get_or_insert_with(std::time::Instant::now);
        Updated::new(
            self.snapshot.clone(),
            version,
            scan.gaps.clone(),
            Some(why.into()),
        )
    }

    fn is_writer_suspended(&mut self) -> Result<bool, Error> {
        let beat = self.index().0.heartbeat();
        self.heartbeat.take_if(|(last, _)| *last != beat);
        let silence = self
            .heartbeat
            .get_or_insert((beat, Instant::now()))
            .1
            .elapsed();
        // The limits are looked up only once the wait is long enough for them to matter.
        Ok(silence > LONGEST_SILENCE / 6
            && silence > LONGEST_SILENCE.min(self.parser.plugin()?.entry.limits.time / 2))
    }

    /// Opens an index from an earlier run, which in a large source takes as long as the scan does. After
    /// a failure, the update opens it again.
    async fn open_if_made(&mut self) {
        if self.index.is_none()
            && self.folder().exists()
            && let Ok(plugin) = self.parser.plugin()
        {
            let label = Label::of(&plugin.scope(self.parser.reach()));
            self.open(label).await.ok();
        }
    }

    fn folder(&self) -> PathBuf {
        let identity = &self.parser.shared.identity;
        let caches = &self.parser.services().caches;
        caches.join(&identity.plugin).join(&identity.cache_key)
    }

    /// One that cannot be read counts as empty, and is replaced by whoever writes next.
    async fn open(&mut self, label: Label) -> Result<(), Error> {
        let folder = self.folder();
        self.parser.shared.state.lock().folder = Some(folder.clone());
        let max_size = self.parser.plugin()?.entry.limits.cache_size;
        let opened = blocking(move || {
            let claim = CacheFolder::claim(&folder, Some(&label)).map_err(|error| {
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
            self.heartbeat = None;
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
        self.index.iter().for_each(|(_, claim)| claim.note_use());
        self.parser.services().snapshots.activity().notify_one();
        if self.snapshot.documents() > MOST_DOCUMENTS {
            return Err(Error::TooLarge(format!(
                "the source has more than {MOST_DOCUMENTS} documents"
            )));
        }
        Ok(())
    }

    fn situation(&self) -> Situation {
        Situation {
            follows: (self.synced.as_ref())
                .is_some_and(|(_, commit)| *commit == self.snapshot.commit),
            is_starting: self.synced.is_none(),
            is_shared: (self.foreign_commit).is_some_and(|time| time.elapsed() < SHARED_FOR),
            retry: Retry::Due,
        }
    }

    async fn plan(
        &self,
        scan: &Arc<Scan>,
        retry: Retry,
        compares_all: bool,
    ) -> Result<Work, Error> {
        let (scan, snapshot, mut situation) =
            (scan.clone(), self.snapshot.clone(), self.situation());
        (situation.retry, situation.follows) = (retry, situation.follows && !compares_all);
        let mut work = blocking(move || Work::plan(&scan, &snapshot, situation)).await?;
        // A command ends too soon to try anything in the background, and only an update splits files.
        let is_done_now = |job: &mut Job| !self.is_server() || self.parser.may_split(job);
        work.parse.extend(work.retry.extract_if(.., is_done_now));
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

    async fn store(&self, batch: Vec<Parsed>) -> Result<(), Error> {
        self.write(|writer| {
            batch
                .into_iter()
                .try_for_each(|Parsed { rows, cleared, .. }| {
                    cleared.inspect(|failure| writer.remove(failure));
                    writer.put(rows)
                })
        })
        .await
    }

    async fn remove(&self, keys: Vec<String>) -> Result<(), Error> {
        self.write(move |writer| {
            keys.iter().for_each(|key| writer.remove(key));
            Ok(())
        })
        .await
    }

    /// Merges segments for as long as that is due. Requests are answered during a large merge.
    /// With `purges`, removed text is taken out of every segment.
    async fn merge(&mut self, purges: bool) -> Result<(), Error> {
        let mut was_spoilt = false;
        while self.writer.is_some() {
            let Some((documents, merged)) = self.write(move |writer| writer.merge(purges)).await?
            else {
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
                if let Some(Ok(updated)) = &outcome.result {
                    let (version, gaps) = (updated.version.clone(), updated.gaps.clone());
                    let outdated = updated.indexed.outdated.clone();
                    outcome.result =
                        Some(Updated::new(self.snapshot.clone(), version, gaps, outdated));
                }
            });
        }
        Ok(())
    }
}
