//! Answers the first searches of a large folder before its first index is whole.
//!
//! A scan of the files that are still to be parsed finds those that cannot have a search's words. They are
//! put off, and the search is answered once the others are in the index. It then has the hits that the whole
//! index will give. Their scores differ a little, since those depend on how rare each word is.

use super::{
    blocking,
    keys::Key,
    parser::batches,
    plan::Job,
    scan::{Scan, has_extension},
    source::Shared,
};
use crate::{index_status::Indexed, search::Clues, wit::Error};
use rayon::prelude::*;
use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};
use tokio::sync::{mpsc, oneshot};

/// Indexing waits during each scan, so it must not be asked for ever more of them.
const MOST_SEARCHES: usize = 3;
/// A search that could put off fewer files, or less than a third of the bytes, waits for the whole index.
const FEWEST_PUT_OFF: usize = 2000;
/// Only in these files are the bytes the text that a plugin will give.
const PLAIN_TEXT: [&str; 3] = ["md", "markdown", "txt"];

/// A search that waits. If the sender is dropped, it must wait for the whole index.
pub type Request = (Clues, oneshot::Sender<Arc<Indexed>>);

type Queue = VecDeque<Vec<Job>>;

pub struct FirstSearches {
    /// None once no more are answered early.
    requests: Option<mpsc::UnboundedReceiver<Request>>,
    scans: usize,
    /// The search whose files are being parsed, and the jobs that were put off for it.
    waiting: Option<(Request, Vec<Job>)>,
}

impl FirstSearches {
    /// Lets searches ask for an early answer, if this is a first index with enough jobs.
    pub fn invite(shared: &Shared, is_first: bool, jobs: &[Job]) -> Self {
        let requests = (is_first && jobs.len() >= FEWEST_PUT_OFF).then(|| {
            let (sender, requests) = mpsc::unbounded_channel();
            shared.first_searches.send_replace(Some(sender));
            requests
        });
        Self {
            requests,
            scans: 0,
            waiting: None,
        }
    }

    pub fn is_waiting(&self) -> bool {
        self.waiting.is_some()
    }

    /// Takes the jobs that the next search does not need out of `queue`, if that saves it much time.
    pub async fn put_off_others(
        &mut self,
        scan: &Arc<Scan>,
        queue: &mut Queue,
    ) -> Result<(), Error> {
        let requests = self.requests.as_mut().filter(|_| self.waiting.is_none());
        let Some(request) = requests.and_then(|requests| requests.try_recv().ok()) else {
            return Ok(());
        };
        self.scans += 1;
        self.requests.take_if(|_| self.scans == MOST_SEARCHES);
        let (scan, jobs) = (scan.clone(), Vec::from_iter(queue.drain(..).flatten()));
        let (needed, waiting) = blocking(move || {
            let (needed, others) = divide(&scan, &request.0, jobs);
            Ok::<_, Error>((needed, (!others.is_empty()).then_some((request, others))))
        })
        .await?;
        (*queue, self.waiting) = (batches(needed).into(), waiting);
        Ok(())
    }

    /// Answers the search that waits from `so_far`, and gives back the jobs that were put off.
    pub async fn answer(&mut self, so_far: Arc<Indexed>) -> Result<Queue, Error> {
        let Some(((clues, search), others)) = self.waiting.take() else {
            return Ok(Queue::new());
        };
        blocking(move || {
            if clues.suffice_in(&so_far.snapshot) {
                let state = format!(
                    "It is still being indexed. The files that have these words were indexed first, and {} others \
                     remain, so the order of the hits may change.",
                    others.len()
                );
                search.send(so_far.in_part(state)).ok();
            }
            Ok::<_, Error>(batches(others).into())
        })
        .await
    }
}

/// The jobs that a search needs, and those to put off. If it needs too many, none are put off.
fn divide(scan: &Scan, clues: &Clues, jobs: Vec<Job>) -> (Vec<Job>, Vec<Job>) {
    // A change since the folder was listed is left to the next update, so the search must wait for that.
    if jobs.len() < FEWEST_PUT_OFF || !scan.version.is_current() {
        return (jobs, vec![]);
    }
    let most_bytes = jobs.iter().map(|job| job.size).sum::<u64>() / 3 * 2;
    let (needed_bytes, plain_text) = (AtomicU64::new(0), PLAIN_TEXT.map(String::from));
    let lacks_words = |job: &Job| {
        let Key { need, id: path, .. } = Key::parse(&job.item.key);
        let is_own = |set: &str| need == Some(set) && has_extension(&plain_text, path);
        let folder = scan
            .folders
            .iter()
            .find(|folder| is_own(&folder.set.need))?;
        let bytes = folder.dir.read(path, scan.limits.file_size).ok()?;
        // UTF-16 with no byte order mark passes for UTF-8.
        let text = simdutf8::basic::from_utf8(&bytes)
            .ok()
            .filter(|text| !text.contains('\0'))?;
        Some(!clues.are_in(path) && !clues.are_in(text))
    };
    let is_needed = |job: &Job| {
        let is_needed = needed_bytes.load(Relaxed) > most_bytes || lacks_words(job) != Some(true);
        needed_bytes.fetch_add(if is_needed { job.size } else { 0 }, Relaxed);
        is_needed
    };
    let (mut needed, mut others): (Vec<_>, Vec<_>) = jobs.into_par_iter().partition(is_needed);
    if needed_bytes.into_inner() > most_bytes || others.len() < FEWEST_PUT_OFF {
        needed.append(&mut others);
    }
    (needed, others)
}
