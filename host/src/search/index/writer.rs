//! Adds and removes items, commits, and merges segments.

use super::{
    Rows,
    directory::CacheDirectory,
    lock::WriteLock,
    rows::Row,
    schema::{FIELDS, Fact},
    token_stream::{self, Unpacker},
};
use crate::search::{Error, Result};
use parking_lot::{Condvar, Mutex};
use std::{
    hash::{BuildHasher, RandomState},
    sync::Arc,
    time::Duration,
};
use tantivy::{
    IndexSettings, IndexWriter, SegmentMeta, Term,
    index::SegmentId,
    indexer::{IndexWriterOptions, LogMergePolicy, MergePolicy, NoMergePolicy},
    schema::{Field, OwnedValue},
};

const THREADS: usize = 2;
/// A thread writes a segment when its postings take this much memory.
const MEMORY_A_THREAD: usize = 48 << 20;
/// tantivy's queue counts rows, whatever their size.
const MOST_QUEUED_BYTES: usize = 4 << 20;
/// A search looks each word up in every segment. So an index of up to this size is merged into one, once a
/// fifth of its documents lie outside its largest segment. With few documents, that gains nothing.
const LARGEST_IN_ONE_SEGMENT: u64 = 128 << 20;
const FEWEST_IN_ONE_SEGMENT: u32 = 1000;
/// A hit reads one block of stored text, so blocks are small.
const STORE_BLOCK: usize = 4 << 10;

pub struct Writer {
    writer: IndexWriter<Queued>,
    directory: CacheDirectory,
    queue: Arc<Queue>,
    _lock: WriteLock,
}

/// The bytes that wait for tantivy's threads.
#[derive(Default)]
struct Queue {
    bytes: Mutex<usize>,
    shrunk: Condvar,
}

struct Queued {
    row: Row,
    bytes: usize,
    queue: Arc<Queue>,
}

impl Drop for Queued {
    fn drop(&mut self) {
        let mut bytes = self.queue.bytes.lock();
        *bytes -= self.bytes;
        if *bytes <= MOST_QUEUED_BYTES / 2 {
            self.queue.shrunk.notify_one();
        }
    }
}

impl tantivy::Document for Queued {
    type Value<'a> = &'a OwnedValue;
    type FieldsValuesIter<'a> = Box<dyn Iterator<Item = (Field, &'a OwnedValue)> + 'a>;

    fn iter_fields_and_values(&self) -> Self::FieldsValuesIter<'_> {
        Box::new(self.row.iter().map(|(field, value)| (*field, value)))
    }
}

impl Writer {
    pub(super) fn open(directory: CacheDirectory, lock: WriteLock) -> Result<Self> {
        let settings = IndexSettings {
            docstore_blocksize: STORE_BLOCK,
            docstore_compress_dedicated_thread: false,
            ..IndexSettings::default()
        };
        let builder = tantivy::Index::builder().schema(FIELDS.schema.clone());
        let index = builder
            .settings(settings)
            .open_or_create(directory.clone())?;
        index
            .tokenizers()
            .register(token_stream::NAME, Unpacker::default());
        let options = IndexWriterOptions::builder()
            .num_worker_threads(THREADS)
            .memory_budget_per_thread(MEMORY_A_THREAD)
            .num_merge_threads(1);
        let writer = index.writer_with_options(options.build())?;
        writer.set_merge_policy(Box::new(NoMergePolicy));
        Ok(Self {
            writer,
            directory,
            queue: Arc::default(),
            _lock: lock,
        })
    }

    pub fn remove(&self, key: &str) {
        self.writer
            .delete_term(Term::from_field_text(FIELDS.facts, &Fact::Item.term(key)));
    }

    /// Replaces what the index holds for an item.
    pub fn put(&self, Rows { key, rows, bytes }: Rows) -> Result<()> {
        self.remove(&key);
        let bytes = bytes / rows.len();
        for row in rows {
            let mut queued = self.queue.bytes.lock();
            if *queued > MOST_QUEUED_BYTES {
                // Not for good: if tantivy's threads have failed, adding the row says so.
                self.queue
                    .shrunk
                    .wait_for(&mut queued, Duration::from_secs(2));
            }
            *queued += bytes;
            drop(queued);
            let queue = self.queue.clone();
            let added = self.writer.add_document(Queued { row, bytes, queue });
            added.map_err(|error| self.explain(error))?;
        }
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        let committed = self.writer.prepare_commit().and_then(|mut commit| {
            commit.set_payload(&format!("{:x}", RandomState::new().hash_one(())));
            commit.commit()
        });
        committed.map(drop).map_err(|error| self.explain(error))
    }

    /// Starts to merge segments of like size, if there are enough of them. So an edit costs the same
    /// in an index of any size. Also gives the number of their documents. The writer can be used
    /// meanwhile, but a commit that leaves one of the segments empty makes the merge fail.
    ///
    /// A segment keeps the text of its removed documents until it is merged. With `purges`, each
    /// segment that has any is written again without them.
    pub fn merge(
        &mut self,
        purges: bool,
    ) -> Result<Option<(u32, impl Future<Output = Result<()>> + use<>)>> {
        let mut policy = LogMergePolicy::default();
        policy.set_min_num_segments(8);
        policy.set_min_layer_size(16);
        policy.set_level_log_size(2.0);
        policy.set_del_docs_ratio_before_merge(0.4);
        let segments = self.writer.index().searchable_segment_metas()?;
        // The smallest come last.
        let due = policy.compute_merge_candidates(&segments).pop();
        let due = self.all_if_scattered(&segments).or(due.map(|due| due.0));
        let unpurged = segments.iter().find(|one| purges && one.has_deletes());
        let Some(chosen) = due.or(unpurged.map(|one| vec![one.id()])) else {
            if purges {
                self.writer.garbage_collect_files().wait()?;
            }
            return Ok(None);
        };
        let merged = self.writer.merge(&chosen);
        let documents = segments
            .iter()
            .filter(|one| chosen.contains(&one.id()))
            .map(|one| one.num_docs());
        Ok(Some((documents.sum(), async {
            Ok(merged.await.map(drop)?)
        })))
    }

    fn all_if_scattered(&self, segments: &[SegmentMeta]) -> Option<Vec<SegmentId>> {
        let counts = segments.iter().map(SegmentMeta::num_docs);
        let (total, largest) = (counts.clone().sum::<u32>(), counts.max()?);
        let is_due = total >= FEWEST_IN_ONE_SEGMENT
            && total - largest >= total / 5
            && self.directory.has_room_to_double(LARGEST_IN_ONE_SEGMENT);
        is_due.then(|| segments.iter().map(SegmentMeta::id).collect())
    }

    fn explain(&self, error: tantivy::TantivyError) -> Error {
        if self.directory.is_full() {
            Error::Full
        } else {
            error.into()
        }
    }
}

impl Drop for Writer {
    /// Removes the files of work that failed, which may have filled the disk.
    fn drop(&mut self) {
        if self.directory.is_full() && self.writer.rollback().is_ok() {
            self.writer.garbage_collect_files().wait().ok();
        }
    }
}
