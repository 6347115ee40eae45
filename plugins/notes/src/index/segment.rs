//! Inverts a batch of notes in memory.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::postings::{Block, BlockWriter, Doc, Posting};

/// Keeps an indexer's memory the same whatever the size of the vault.
const MOST_POSTINGS: usize = 500_000;
const MOST_TERMS: usize = 110_000;

#[derive(Default)]
pub struct Segment {
    terms: HashTable<Term>,
    spellings: Vec<u8>,
    /// Each with the place of its term's posting before it. A term's first points to itself.
    postings: Vec<(Posting, u32)>,
}

#[derive(Clone, Copy)]
struct Term {
    /// The first eight bytes, which settle most comparisons without a look at `spellings`.
    head: u64,
    start: u32,
    length: u32,
    doc: Doc,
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
        let code = hash(head, bytes);
        match self.terms.find_mut(code, is_same) {
            Some(known) if known.doc == posting.doc => {
                let (earlier, _) = &mut self.postings[known.newest as usize];
                earlier.count = Posting::sum(earlier.count, posting.count);
                earlier.zones |= posting.zones;
            }
            Some(known) => {
                self.postings.push((posting, known.newest));
                (known.doc, known.newest) = (posting.doc, place);
            }
            None => {
                let (start, length) = (spellings.len() as u32, bytes.len() as u32);
                let new = Term {
                    head,
                    start,
                    length,
                    doc: posting.doc,
                    newest: place,
                };
                self.terms.insert_unique(code, new, |known| {
                    hash(known.head, known.spelling(spellings))
                });
                self.spellings.extend_from_slice(bytes);
                self.postings.push((posting, place));
            }
        }
    }

    pub fn postings(&self) -> usize {
        self.postings.len()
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
        let (mut writer, mut list) = (BlockWriter::default(), Vec::new());
        for term in &terms {
            let mut place = term.newest;
            loop {
                let (posting, earlier) = self.postings[place as usize];
                list.push(posting.pack());
                if std::mem::replace(&mut place, earlier) == earlier {
                    break;
                }
            }
            list.reverse();
            writer.add(term.spelling(spellings), &list);
            list.clear();
        }
        self.spellings.clear();
        self.postings.clear();
        writer.close();
        writer.full
    }
}
