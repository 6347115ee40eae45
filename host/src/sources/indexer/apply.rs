//! Carries out a plan: parses its jobs, stores their rows, and commits now and then.

use super::Indexer;
use crate::{
    runtime::indexing_calls,
    search,
    sources::{
        first_searches::FirstSearches,
        parser::batches,
        plan::{Job, Work},
        scan::Scan,
    },
    wit::Error,
};
use futures::{StreamExt, stream::FuturesUnordered};
use std::{collections::VecDeque, sync::Arc, time::Duration};
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

const FIRST_COMMIT_ITEMS: usize = 3000;
const FIRST_COMMIT_TIME: Duration = Duration::from_secs(3);
const LONGEST_COMMIT_TIME: Duration = Duration::from_secs(30);

/// When to commit. A kill loses the work since the last commit, but each commit ends a segment, so they
/// grow rarer.
struct Commits {
    due: Instant,
    interval: Duration,
    longest_interval: Duration,
    uncommitted: usize,
    items_due: usize,
    has_put_off: bool,
}

impl Commits {
    fn new(jobs: &[Job]) -> Self {
        Self {
            due: Instant::now() + FIRST_COMMIT_TIME,
            interval: FIRST_COMMIT_TIME,
            // A large file has few parts, and each is much work to lose.
            longest_interval: match jobs.iter().any(|job| job.part.is_some()) {
                true => FIRST_COMMIT_TIME,
                false => LONGEST_COMMIT_TIME,
            },
            uncommitted: 0,
            items_due: FIRST_COMMIT_ITEMS,
            has_put_off: false,
        }
    }

    /// Whether to commit now, with so many jobs left.
    fn is_due(&mut self, left: usize) -> bool {
        if Instant::now() < self.due && self.uncommitted < self.items_due {
            return false;
        }
        self.due = Instant::now() + self.interval;
        // A commit that the last would soon follow only costs time, and leaves more segments to search.
        if left <= self.uncommitted && !std::mem::replace(&mut self.has_put_off, true) {
            self.items_due *= 2;
            return false;
        }
        self.uncommitted > 0
    }

    fn note_commit(&mut self) {
        self.interval = self.longest_interval.min(self.interval * 2);
        self.due = Instant::now() + self.interval;
        (self.uncommitted, self.items_due) = (0, self.items_due.saturating_mul(2));
    }
}

impl Indexer {
    pub(super) async fn apply(&mut self, scan: &Arc<Scan>, mut work: Work) -> Result<(), Error> {
        let (parser, whole) = (self.parser.clone(), work.parse.len());
        // A command's exit would end the work that goes on behind its answer.
        let checker = self.is_server().then_some(&self.checker);
        let mut split = parser.split_large_files(&mut work, checker).await?;
        let Work { parse, remove, .. } = work;
        {
            let mut state = parser.shared.state.lock();
            state.progress.1 = (state.progress.1 + parse.len()).saturating_sub(whole);
        }
        self.remove(remove).await?;
        let is_first = self.is_server() && self.snapshot.commit.is_none();
        let mut searches = FirstSearches::invite(&parser.shared, is_first, &parse);
        let (mut left, mut commits) = (parse.len(), Commits::new(&parse));
        let (mut queue, mut running) = (VecDeque::from(batches(parse)), FuturesUnordered::new());
        loop {
            self.check_wanted()?;
            searches.put_off_others(scan, &mut queue).await?;
            while running.len() < indexing_calls()
                && let Some(batch) = queue.pop_front()
            {
                let parsing = tokio::spawn(parser.clone().parse(batch));
                running.push(AbortOnDropHandle::new(parsing));
            }
            let is_awaited = running.is_empty() && searches.is_waiting();
            match timeout_at(commits.due, running.next()).await {
                Ok(Some(batch)) => {
                    let batch = batch.map_err(|_| Error::from(search::Error::Panicked))??;
                    split.retain(|(file, _)| {
                        batch.iter().all(|one| one.spoils.as_ref() != Some(file))
                    });
                    let (count, news) = (
                        batch.len(),
                        batch.iter().filter(|one| !one.is_repeat).count(),
                    );
                    self.store(batch).await?;
                    let mut state = parser.shared.state.lock();
                    state.progress.0 += count;
                    state.parsed += news;
                    commits.uncommitted += count;
                    left -= count;
                }
                Ok(None) if !is_awaited => {
                    let files = split.into_iter().map(|(_, file)| file);
                    return self.store(files.collect()).await;
                }
                _ => {}
            }
            if is_awaited || commits.is_due(left) {
                self.commit().await?;
                commits.note_commit();
                let so_far = self.show_so_far(scan)?;
                if is_awaited {
                    queue = searches.answer(so_far.indexed.clone()).await?;
                }
            }
        }
    }
}
