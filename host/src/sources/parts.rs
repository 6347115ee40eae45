//! Turns the job for a large file into jobs for those of its parts that have changed.
//!
//! Each part is an item of its own in the index, whose revision is a checksum of its bytes. The file's own
//! item has no documents. It is stored last, and says that all the parts are there.
//!
//! When a very large file has grown, its new parts are stored at once. The others are checked afterwards, in
//! the background, since a mail program may also have changed some in place.

use super::{
    blocking,
    keys::{Key, part_key},
    parser::{Parsed, Parser},
    plan::{Job, Work},
    revision::hash,
};
use crate::{
    folder::ScopedDir,
    runtime::Guest,
    search::Item,
    wit::{Error, file_parts::Part},
};
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

const LARGEST_WHOLE_FILE: u64 = 1 << 20;
/// Reading a file of this size takes a moment that nobody notices.
const LARGEST_CHECKED_AT_ONCE: u64 = 64 << 20;
/// A check leaves the cores to the new parts for this long.
const CHECK_DELAY: Duration = Duration::from_secs(1);
const MOST_PARTS: usize = 100_000;
const BYTES_AT_ONCE: u64 = 256 << 10;

/// Checks the earlier parts of the files that have grown, and has a file parsed again if one differs.
pub struct Checker {
    due: Arc<Due>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Due {
    /// By the key of each file: its job, which has the stored revisions, and the parts to check.
    files: Mutex<BTreeMap<String, (Job, Vec<Part>)>>,
    added: Notify,
}

impl Checker {
    pub fn start(parser: Parser) -> Self {
        let due = Arc::<Due>::default();
        let task = tokio::spawn(Self::run(parser, due.clone()));
        Self {
            due,
            _task: AbortOnDropHandle::new(task),
        }
    }

    fn add(&self, job: Job, parts: Vec<Part>) {
        (self.due.files.lock()).insert(job.item.key.clone(), (job, parts));
        self.due.added.notify_one();
    }

    async fn run(parser: Parser, due: Arc<Due>) {
        loop {
            due.added.notified().await;
            tokio::time::sleep(CHECK_DELAY).await;
            let files = std::mem::take(&mut *due.files.lock());
            for (key, (job, parts)) in files {
                let items = parser.items_of(&job, parts).await;
                let is_same = |(_, item): &(Part, Item)| is_stored(&job.stored_parts, item);
                if !items.is_ok_and(|items| items.iter().all(is_same)) {
                    parser.shared.state.lock().due_again.insert(key);
                    parser.shared.update().await.ok();
                }
            }
        }
    }
}

impl Parser {
    pub fn may_split(&self, job: &Job) -> bool {
        job.size > LARGEST_WHOLE_FILE
            && self
                .plugin()
                .is_ok_and(|plugin| plugin.code.exports.file_parts)
    }

    /// Gives what to store for each file that was split, with its key, once its parts are stored. A file
    /// that is left to the `checker` keeps its old revision, so a kill does not skip its check.
    pub async fn split_large_files(
        &self,
        work: &mut Work,
        checker: Option<&Checker>,
    ) -> Result<Vec<(String, Parsed)>, Error> {
        let mut files = vec![];
        for mut job in std::mem::take(&mut work.parse) {
            let mut parts = match self.may_split(&job) {
                true => self.parts_of(&job).await,
                false => Ok(vec![]),
            };
            if parts.as_ref().is_ok_and(Vec::is_empty) {
                (work.remove).extend(std::mem::take(&mut job.stored_parts).into_keys());
                work.parse.push(job);
                continue;
            }
            let checked_later = match (&mut parts, checker) {
                (Ok(parts), Some(_)) => Vec::from_iter(parts.drain(..unmoved(&job, parts))),
                _ => vec![],
            };
            let items = async { self.items_of(&job, parts?).await }.await;
            let stored = std::mem::take(&mut job.stored_parts);
            if let Ok(items) = &items {
                let kept = checked_later
                    .iter()
                    .chain(items.iter().map(|(part, _)| part));
                let kept = FxHashSet::from_iter(kept.map(|part| part_key(&job.item.key, *part)));
                (work.remove).extend(stored.keys().filter(|key| !kept.contains(*key)).cloned());
                let changed = items.iter().filter(|(_, item)| !is_stored(&stored, item));
                work.parse.extend(changed.map(|part| Job {
                    part: Some(part.clone()),
                    ..job.clone()
                }));
            }
            match checker {
                Some(checker) if items.is_ok() && !checked_later.is_empty() => {
                    job.stored_parts = stored;
                    checker.add(job, checked_later);
                }
                _ => files.push((
                    job.item.key.clone(),
                    Parsed::of(&*self.plugin()?, job, items.map(|_| vec![])),
                )),
            }
        }
        Ok(files)
    }

    async fn parts_of(&self, job: &Job) -> Result<Vec<Part>, Error> {
        let (plugin, Key { need, id, .. }) = (self.plugin()?, Key::parse(&job.item.key));
        let (need, path) = (need.unwrap_or_default().to_owned(), id.to_owned());
        let split = move |guest: Guest| guest.split(need, path);
        let folders = self.confined_to(job.compartment.as_ref());
        let parts = self.call(&plugin, folders, "split", split).await?;
        let are_in_order = parts
            .windows(2)
            .all(|two| two[0].offset.saturating_add(two[0].length.max(1)) <= two[1].offset);
        if parts.len() > MOST_PARTS || !are_in_order {
            return Err(Error::InvalidArgument(format!(
                "the plugin gave it more than {MOST_PARTS} parts, or parts that overlap"
            )));
        }
        Ok(parts)
    }

    /// Reads these parts of the job's file, and gives each with its item.
    async fn items_of(&self, job: &Job, parts: Vec<Part>) -> Result<Vec<(Part, Item)>, Error> {
        let need = Key::parse(&job.item.key).need.unwrap_or_default();
        let folder = self.plugin()?.scope(self.reach()).folder(need)?;
        let (snapshots, job) = (self.services().snapshots.clone(), job.clone());
        blocking(move || {
            let (folder, path) = (snapshots.open(folder)?, Key::parse(&job.item.key).id);
            let with_item = |part: Part| {
                let sum = checksum(&folder, path, part)?;
                let item = Item {
                    key: part_key(&job.item.key, part),
                    revision: hash((sum, job.settings, job.is_unsearchable)),
                    modified: job.item.modified,
                };
                Ok::<_, Error>((part, item))
            };
            parts.into_par_iter().map(with_item).collect()
        })
        .await
    }
}

fn is_stored(revisions: &FxHashMap<String, u64>, part: &Item) -> bool {
    revisions.get(&part.key) == Some(&part.revision)
}

/// How many parts at the start of a very large file lie where they did, if all that has moved is its end.
fn unmoved(job: &Job, parts: &[Part]) -> usize {
    let is_known = |part: &&Part| (job.stored_parts).contains_key(&part_key(&job.item.key, **part));
    let count = parts.iter().take_while(is_known).count();
    let has_grown = count < parts.len() && count + 1 >= job.stored_parts.len();
    let may_wait = job.size > LARGEST_CHECKED_AT_ONCE && !job.has_failed && !job.is_due_again;
    if has_grown && may_wait { count } else { 0 }
}

fn checksum(
    folder: &ScopedDir,
    path: &str,
    Part { mut offset, length }: Part,
) -> Result<u32, Error> {
    let (mut sum, end) = (crc32fast::Hasher::new(), offset.saturating_add(length));
    loop {
        let bytes =
            folder.read_range(path, offset, BYTES_AT_ONCE.min(end - offset), BYTES_AT_ONCE)?;
        sum.update(&bytes);
        offset += bytes.len() as u64;
        if bytes.is_empty() || offset == end {
            return Ok(sum.finalize());
        }
    }
}
