//! Merges segments, so that a term is looked up in few places.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use notedock_sdk::sqlite::{Batch, Database, params};
use notedock_sdk::{Result, client};

use super::postings::{BlockWriter, Entry, Packed, Posting};
use super::writer::insert_blocks;
use super::{State, read_profiles};

/// Blocks held in memory at a time, on the way in and on the way out.
const BLOCKS_IN_MEMORY: usize = 1024;
const FEWEST_TO_MERGE: usize = 4;

/// Merges the newest segments once they outweigh the one before them. So a posting is rewritten
/// only when its segment has doubled, and an edit costs the same in a vault of any size.
pub fn tidy(cache: &Database, state: State, is_bulk: bool, progress: usize) -> Result<()> {
    let segments: Vec<(i64, i64)> =
        cache.rows("SELECT id, postings FROM segments ORDER BY id", [])?;
    let mut newer: i64 = segments.iter().map(|(_, postings)| postings).sum();
    let outweighed = segments.iter().position(|(_, postings)| {
        newer -= postings;
        *postings <= newer * if is_bulk { 8 } else { 1 }
    });
    match outweighed.map(|first| &segments[first..]) {
        Some(run) if is_bulk || run.len() >= FEWEST_TO_MERGE => merge(cache, state, run, progress),
        _ => Ok(()),
    }
}

/// Readers go on using the old segments until the last transaction swaps them for the new one.
fn merge(cache: &Database, state: State, segments: &[(i64, i64)], progress: usize) -> Result<()> {
    let id = state.next_segment;
    let profiles = read_profiles(cache, state)?;
    let is_live = |packed: &&Packed| {
        profiles
            .get(Posting::unpack(packed).doc as usize)
            .is_some_and(|&profile| profile != 0)
    };
    let window = (BLOCKS_IN_MEMORY / segments.len()).clamp(4, 128);
    let mut readers: Vec<Reader> = segments
        .iter()
        .map(|&(segment, _)| Reader {
            segment,
            ..Reader::default()
        })
        .collect();
    // Ties go to the older segment, which keeps postings in the order of their notes.
    let mut heap = BinaryHeap::new();
    for (index, reader) in readers.iter_mut().enumerate() {
        if reader.advance(cache, window)? {
            heap.push(Reverse((
                head(reader.term()),
                reader.term().to_vec(),
                index,
            )));
        }
    }
    let mut batch = Batch::new();
    batch.add("DELETE FROM blocks WHERE segment = ?", params![id]);
    let (mut writer, mut term, mut list, mut postings) =
        (BlockWriter::default(), Vec::new(), Vec::new(), 0);
    let mut reported = 0;
    while let Some(mut least) = heap.peek_mut() {
        let Reverse((start, next, index)) = &mut *least;
        if *next != term {
            writer.add(&term, &list);
            postings += list.len();
            list.clear();
            term.clone_from(next);
        }
        let reader = &mut readers[*index];
        list.extend(reader.postings().iter().filter(is_live));
        if reader.advance(cache, window)? {
            *start = head(reader.term());
            reader.term().clone_into(next);
        } else {
            PeekMut::pop(least);
        }
        if writer.full.len() >= BLOCKS_IN_MEMORY || postings > reported + 400_000 {
            insert_blocks(&mut batch, id, std::mem::take(&mut writer.full));
            cache.submit(&std::mem::take(&mut batch))?;
            client::progress(progress as f64, None, Some("Compacting the index"));
            reported = postings;
        }
    }
    writer.add(&term, &list);
    writer.close();
    insert_blocks(&mut batch, id, writer.full);
    let first = segments[0].0;
    batch.add(
        "DELETE FROM blocks WHERE segment >= ? AND segment < ?",
        params![first, id],
    );
    batch.add("DELETE FROM segments WHERE id >= ?", params![first]);
    batch.add(
        "INSERT INTO segments VALUES (?, ?)",
        params![id, postings + list.len()],
    );
    batch.add("UPDATE state SET next_segment = ?", params![id + 1]);
    cache.execute(&batch)
}

/// The first bytes of a term, which order as the term does and compare faster.
fn head(term: &[u8]) -> u64 {
    term.iter()
        .take(8)
        .enumerate()
        .fold(0, |head, (at, &byte)| {
            head | u64::from(byte) << (56 - 8 * at)
        })
}

/// Goes through one segment's terms.
#[derive(Default)]
struct Reader {
    segment: i64,
    waiting: std::vec::IntoIter<Vec<u8>>,
    data: Vec<u8>,
    entry: Entry,
}

impl Reader {
    fn term(&self) -> &[u8] {
        &self.data[self.entry.term.clone()]
    }

    fn postings(&self) -> &[Packed] {
        self.data[self.entry.postings.clone()].as_chunks().0
    }

    /// Moves to the next term, if there is one.
    fn advance(&mut self, cache: &Database, window: usize) -> Result<bool> {
        const SQL: &str = "SELECT data FROM blocks WHERE segment = ? AND last > ? ORDER BY last";
        loop {
            if let Some(entry) = Entry::read(&self.data, self.entry.postings.end) {
                self.entry = entry;
                return Ok(true);
            }
            if self.waiting.len() == 0 {
                let rows = cache
                    .query(SQL, params![self.segment, self.term()], window as u32)?
                    .rows;
                self.waiting = rows
                    .into_iter()
                    .map(notedock_sdk::sqlite::FromRow::from_row)
                    .collect::<Result<Vec<_>>>()?
                    .into_iter();
            }
            let Some(data) = self.waiting.next() else {
                return Ok(false);
            };
            (self.data, self.entry) = (data, Entry::default());
        }
    }
}
