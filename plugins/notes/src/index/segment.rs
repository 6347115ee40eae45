//! Inverts a batch of notes in memory.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::postings::{Block, BlockWriter, Doc, Packed, Posting};

/// Keeps an indexer's memory the same whatever the size of the vault.
const MOST_POSTINGS: usize = 300_000;
const MOST_TERMS: usize = 100_000;
/// One note cannot be split between batches, so it may go this far past the limit.
const MOST_TERMS_EVER: usize = 800_000;

#[derive(Default)]
pub struct Segment {
    terms: HashTable<Term>,
    spellings: Vec<u8>,
    /// Each with its term's number.
    postings: Vec<(Posting, u32)>,
    /// The note at hand, and where its postings start.
    current: (Doc, u32),
}

#[derive(Clone, Copy)]
struct Term {
    /// The first eight bytes, which settle most comparisons without a look at `spellings`.
    head: u64,
    start: u32,
    length: u32,
    number: u32,
    /// The place of its last posting.
    newest: u32,
}

impl Term {
    fn spelling<'a>(&self, spellings: &'a [u8]) -> &'a [u8] {
        &spellings[self.start as usize..][..self.length as usize]
    }
}

fn hash(head: u64, spelling: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    if let Some(tail) = spelling.get(8..) {
        hasher.write(tail);
    }
    let mixed = (head ^ head >> 29 ^ hasher.finish()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ mixed >> 32
}

impl Segment {
    /// Notes must come in the order of their numbers.
    pub fn add(&mut self, term: &str, posting: Posting) {
        let bytes = term.as_bytes();
        let head = match bytes.first_chunk() {
            Some(head) => u64::from_be_bytes(*head),
            None => bytes.iter().enumerate().fold(0, |head, (at, &byte)| {
                head | u64::from(byte) << (56 - 8 * at)
            }),
        };
        let spellings = &self.spellings;
        let is_same = |known: &Term| {
            known.head == head
                && known.length as usize == bytes.len()
                && (bytes.len() <= 8 || known.spelling(spellings) == bytes)
        };
        let place = self.postings.len() as u32;
        if posting.doc != self.current.0 {
            self.current = (posting.doc, place);
        }
        let code = hash(head, bytes);
        match self.terms.find_mut(code, is_same) {
            Some(known) if known.newest >= self.current.1 => {
                let (earlier, _) = &mut self.postings[known.newest as usize];
                earlier.count = Posting::sum(earlier.count, posting.count);
                earlier.zones |= posting.zones;
            }
            Some(known) => {
                self.postings.push((posting, known.number));
                known.newest = place;
            }
            None => {
                let (start, length) = (spellings.len() as u32, bytes.len() as u32);
                let new = Term {
                    head,
                    start,
                    length,
                    number: self.terms.len() as u32,
                    newest: place,
                };
                self.terms.insert_unique(code, new, |known| {
                    hash(known.head, known.spelling(spellings))
                });
                self.spellings.extend_from_slice(bytes);
                self.postings.push((posting, new.number));
            }
        }
    }

    pub fn postings(&self) -> usize {
        self.postings.len()
    }

    pub fn is_bursting(&self) -> bool {
        self.terms.len() >= MOST_TERMS_EVER
    }

    pub fn is_full(&self) -> bool {
        self.postings.len() >= MOST_POSTINGS || self.terms.len() >= MOST_TERMS
    }

    /// Gives the blocks, and leaves the segment empty.
    pub fn take_blocks(&mut self) -> Vec<Block> {
        let mut terms: Vec<Term> = self.terms.drain().collect();
        let spellings = &self.spellings;
        terms.sort_unstable_by(|a, b| {
            a.head
                .cmp(&b.head)
                .then_with(|| a.spelling(spellings).cmp(b.spelling(spellings)))
        });
        // A counting sort puts each term's postings together, in the order of the terms.
        let mut ends = vec![0_u32; terms.len()];
        self.postings
            .iter()
            .for_each(|&(_, number)| ends[number as usize] += 1);
        let mut total = 0;
        for term in &terms {
            total += std::mem::replace(&mut ends[term.number as usize], total);
        }
        let mut sorted = vec![Packed::default(); self.postings.len()];
        for &(posting, number) in &self.postings {
            sorted[ends[number as usize] as usize] = posting.pack();
            ends[number as usize] += 1;
        }
        let (mut writer, mut start) = (BlockWriter::default(), 0);
        for term in &terms {
            let end = ends[term.number as usize] as usize;
            writer.add(term.spelling(spellings), &sorted[start..end]);
            start = end;
        }
        self.current.1 = 0;
        self.spellings.clear();
        self.postings.clear();
        writer.close();
        writer.full
    }
}
