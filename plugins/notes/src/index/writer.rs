//! Adds and removes notes in batches, each of which leaves a whole index to resume from.

use std::collections::hash_map::Entry as Slot;

use notedock_sdk::files::{Entry, Folder};
use notedock_sdk::sqlite::{Batch, Database, Param, params};
use notedock_sdk::{ErrorKind, Result, client};
use rustc_hash::FxHashMap;

use super::document::Document;
use super::postings::{Block, Doc};
use super::segment::Segment;
use super::{CHUNK, State, merge};
use crate::ids::path_key;

const MOST_NOTES_A_BATCH: usize = 5000;
const NOTES_A_REPORT: usize = 100;
const BYTES_A_REPORT: u64 = 1 << 20;
const JOURNALS_KEPT: i64 = 32;

/// What the index holds for a path.
#[derive(Clone, Copy)]
pub struct Known {
    pub doc: Doc,
    pub revision: u64,
    pub length: i64,
}

/// A hash of one state of one note.
pub fn fingerprint(path: &str, revision: u64) -> u64 {
    let mix = |hash: u64| (hash ^ hash >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mix(mix(path.bytes().fold(mix(revision), |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })))
}

pub fn insert_blocks(batch: &mut Batch<'static>, segment: i64, blocks: Vec<Block>) {
    let runs = blocks
        .into_iter()
        .map(|block| params![segment, block.last, block.first, block.data]);
    batch.add_many(
        "INSERT INTO blocks (segment, last, first, data) VALUES (?, ?, ?, ?)",
        runs,
    );
}

pub struct Writer<'a> {
    cache: &'a Database,
    folder: &'a Folder,
    state: State,
    /// The first number that this writer gave out.
    first_doc: usize,
    segment: Segment,
    batch: Batch<'static>,
    removed: Vec<Doc>,
    added: Vec<Vec<Param<'static>>>,
    /// The chunks of profiles that were touched, and whether since the last batch.
    profiles: FxHashMap<usize, (Vec<u8>, bool)>,
    batches: usize,
    doubts: bool,
    seen: usize,
    expected: usize,
}

impl<'a> Writer<'a> {
    pub fn new(cache: &'a Database, folder: &'a Folder, state: State) -> Self {
        Self {
            cache,
            folder,
            state,
            first_doc: state.next_doc as usize,
            segment: Segment::default(),
            batch: Batch::new(),
            removed: Vec::new(),
            added: Vec::new(),
            profiles: FxHashMap::default(),
            batches: 0,
            doubts: false,
            seen: 0,
            expected: 0,
        }
    }

    /// Sets the total that progress is reported against.
    pub fn expect(&mut self, notes: usize) {
        self.expected = notes;
    }

    /// Counts a note that has not changed.
    pub fn keep(&mut self) {
        self.seen += 1;
    }

    /// Indexes `entry` in place of `known`.
    pub fn put(&mut self, entry: &Entry, known: Option<Known>) -> Result<()> {
        self.seen += 1;
        if self.seen.is_multiple_of(NOTES_A_REPORT) || entry.size > BYTES_A_REPORT {
            client::progress(
                self.seen as f64,
                Some(self.expected.max(self.seen) as f64),
                Some("Indexing the vault"),
            );
        }
        self.remove(&entry.path, known)?;
        let bytes = match self.folder.read(&entry.path) {
            Ok(bytes) => bytes,
            Err(error) => {
                if error.kind() != ErrorKind::NotFound {
                    self.skip(&entry.path, error.message());
                }
                return Ok(());
            }
        };
        let doc = self.state.next_doc;
        let Document {
            title,
            outline,
            profile,
            length,
            is_cut,
        } = Document::index(doc, &entry.path, &bytes, &mut self.segment);
        if is_cut {
            self.skip(
                &entry.path,
                "it has too many different words, so only its start is searched",
            );
        }
        self.set_profile(doc, profile.0)?;
        let path = entry.path.clone();
        let key = path_key(&path);
        self.added.push(
            params![
                doc,
                path,
                key,
                entry.modified_ns,
                entry.revision,
                length,
                title,
                outline
            ]
            .into(),
        );
        self.state.next_doc += 1;
        self.state.notes += 1;
        self.state.length += length as i64;
        self.state.digest = self
            .state
            .digest
            .wrapping_add(fingerprint(&entry.path, entry.revision));
        if self.segment.is_full() || self.added.len() >= MOST_NOTES_A_BATCH {
            let batch = self.take_batch();
            self.cache.submit(&batch)?;
        }
        Ok(())
    }

    pub fn remove(&mut self, path: &str, known: Option<Known>) -> Result<()> {
        let Some(known) = known else { return Ok(()) };
        self.removed.push(known.doc);
        self.batch.add(
            "DELETE FROM skipped WHERE path = ?",
            params![path.to_owned()],
        );
        self.state.notes -= 1;
        self.state.length -= known.length;
        self.state.digest = self
            .state
            .digest
            .wrapping_sub(fingerprint(path, known.revision));
        self.set_profile(known.doc, 0)
    }

    pub fn skip(&mut self, path: &str, reason: &str) {
        client::log(
            client::Level::Warning,
            &format!("cannot index {path}: {reason}"),
        );
        self.batch.add(
            "INSERT OR REPLACE INTO skipped VALUES (?, ?)",
            params![path.to_owned(), reason.to_owned()],
        );
    }

    /// Forgets that `path`, or a folder above it, was skipped.
    pub fn forget_skipped(&mut self, path: &str) {
        const SQL: &str =
            "DELETE FROM skipped WHERE substr(?1 || '/', 1, length(path) + 1) = path || '/'";
        self.batch.add(SQL, params![path.to_owned()]);
    }

    /// Forgets the files that are not indexed at all, which a walk will try again.
    pub fn forget_all_skipped(&mut self) {
        self.batch.add(
            "DELETE FROM skipped WHERE path NOT IN (SELECT path FROM notes)",
            [],
        );
    }

    /// Makes the other servers compare the whole vault. This one's view may lag behind theirs, and
    /// their journals would not bring back a note that it removed in error.
    pub fn doubt_other_journals(&mut self) {
        self.doubts = true;
    }

    /// Stores the last batch with the position that the index has then reached.
    pub fn finish(mut self, journal: &str, position: u64) -> Result<()> {
        let mut batch = self.take_batch();
        batch.add(
            "INSERT OR REPLACE INTO journals (name, position) VALUES (?, ?)",
            params![journal.to_owned(), position],
        );
        batch.add(
            "DELETE FROM journals WHERE id <= (SELECT id FROM journals ORDER BY id DESC LIMIT 1 OFFSET ?)",
            params![JOURNALS_KEPT],
        );
        self.cache.execute(&batch)?;
        let Self {
            cache,
            state,
            batches,
            seen,
            ..
        } = self;
        drop((batch, self.segment));
        // The index is whole without the merge, which takes room for a second copy.
        if batches > 0
            && let Err(error) = merge::tidy(cache, state, batches > 1, seen)
        {
            client::log(
                client::Level::Warning,
                &format!("cannot compact the index: {error}"),
            );
        }
        Ok(())
    }

    fn set_profile(&mut self, doc: Doc, profile: u8) -> Result<()> {
        let (chunk, at) = (doc as usize / CHUNK, doc as usize % CHUNK);
        let (data, is_changed) = match self.profiles.entry(chunk) {
            Slot::Occupied(slot) => slot.into_mut(),
            Slot::Vacant(slot) if chunk * CHUNK >= self.first_doc => {
                slot.insert((vec![0; CHUNK], true))
            }
            Slot::Vacant(slot) => {
                let data = self
                    .cache
                    .row("SELECT data FROM profiles WHERE chunk = ?", params![chunk])?;
                slot.insert((data.unwrap_or_else(|| vec![0; CHUNK]), true))
            }
        };
        (data[at], *is_changed) = (profile, true);
        Ok(())
    }

    fn take_batch(&mut self) -> Batch<'static> {
        let mut batch = std::mem::take(&mut self.batch);
        if self.doubts {
            batch.add("DELETE FROM journals", []);
        }
        batch.add_many(
            "DELETE FROM notes WHERE doc = ?",
            self.removed.drain(..).map(|doc| params![doc]),
        );
        batch.add_many(
            "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            self.added.drain(..),
        );
        for (&chunk, (data, is_changed)) in &mut self.profiles {
            if std::mem::take(is_changed) {
                batch.add(
                    "INSERT OR REPLACE INTO profiles VALUES (?, ?)",
                    params![chunk, data.clone()],
                );
            }
        }
        if self.segment.postings() > 0 {
            let id = self.state.next_segment;
            // A merge that was cut off leaves blocks under the next id.
            batch.add("DELETE FROM blocks WHERE segment = ?", params![id]);
            batch.add(
                "INSERT INTO segments VALUES (?, ?)",
                params![id, self.segment.postings()],
            );
            insert_blocks(&mut batch, id, self.segment.take_blocks());
            self.state.next_segment += 1;
            self.batches += 1;
        }
        let State {
            next_doc,
            next_segment,
            notes,
            length,
            digest,
        } = self.state;
        batch.add(
            "UPDATE state SET next_doc = ?, next_segment = ?, notes = ?, length = ?, digest = ?",
            params![next_doc, next_segment, notes, length, digest],
        );
        batch
    }
}
