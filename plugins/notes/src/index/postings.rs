//! The bytes of the index: postings, and the blocks of terms that hold them.

use std::ops::Range;

/// A note's number in the index. Numbers only grow; a changed note gets a new one.
pub type Doc = u32;

/// Postings have one width, so that a note's can be found by bisection.
pub type Packed = [u8; 6];

/// Small enough for two blocks to share a page of the database.
const BLOCK_BYTES: usize = 1900;
const ZONES: usize = 16;
const NARROWEST_ZONE: usize = 384;

/// How one term occurs in one note.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Posting {
    pub doc: Doc,
    /// The number of occurrences, with the flags `HEADING` and `NAME`. Zero if the term occurs only
    /// across a space.
    pub count: u8,
    /// A bit for each sixteenth of the note that has the term.
    pub zones: u16,
}

impl Posting {
    pub const COUNT: u8 = 0x3f;
    pub const HEADING: u8 = 0x40;
    /// In the title, an alias or the file's name.
    pub const NAME: u8 = 0x80;

    #[inline]
    pub fn unpack(bytes: &Packed) -> Self {
        let head = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        Self {
            doc: head & 0xff_ffff,
            count: bytes[3],
            zones: u16::from_le_bytes([bytes[4], bytes[5]]),
        }
    }

    pub fn pack(self) -> Packed {
        let (doc, zones) = (self.doc.to_le_bytes(), self.zones.to_le_bytes());
        [doc[0], doc[1], doc[2], self.count, zones[0], zones[1]]
    }

    /// The `count` of two sets of occurrences together.
    #[inline]
    pub fn sum(a: u8, b: u8) -> u8 {
        ((a & Self::COUNT) + (b & Self::COUNT)).min(Self::COUNT) | (a | b) & !Self::COUNT
    }
}

/// The width of the zones of a text of `length` bytes.
pub fn zone_width(length: usize) -> usize {
    length.div_ceil(ZONES).max(NARROWEST_ZONE)
}

/// A note's length on a logarithmic scale, and whether it is English. Zero for a note that is gone.
#[derive(Clone, Copy)]
pub struct Profile(pub u8);

impl Profile {
    pub fn new(length: usize, is_english: bool) -> Self {
        let step = (((length + 1) as f32).log2() * 6.0)
            .round()
            .clamp(1.0, 127.0) as u8;
        Self(step | u8::from(is_english) << 7)
    }

    pub fn length(self) -> f32 {
        (f32::from(self.0 & 0x7f) / 6.0).exp2()
    }

    pub fn is_english(self) -> bool {
        self.0 >= 0x80
    }
}

/// Terms in order, each with its postings in order.
pub struct Block {
    pub first: Vec<u8>,
    pub last: Vec<u8>,
    pub data: Vec<u8>,
}

/// Packs terms, given in order, into blocks.
#[derive(Default)]
pub struct BlockWriter {
    pub full: Vec<Block>,
    data: Vec<u8>,
    first: Range<usize>,
    last: Range<usize>,
}

impl BlockWriter {
    pub fn add(&mut self, term: &[u8], postings: &[Packed]) {
        if postings.is_empty() {
            return;
        }
        if self.data.len() + term.len() + size_of_val(postings) > BLOCK_BYTES {
            self.close();
        }
        let is_first = self.data.is_empty();
        write_number(&mut self.data, term.len());
        write_number(&mut self.data, postings.len());
        self.last = self.data.len()..self.data.len() + term.len();
        if is_first {
            self.first = self.last.clone();
        }
        self.data.extend_from_slice(term);
        self.data.extend_from_slice(postings.as_flattened());
    }

    pub fn close(&mut self) {
        if !self.data.is_empty() {
            let (first, last) = (
                self.data[self.first.clone()].to_vec(),
                self.data[self.last.clone()].to_vec(),
            );
            self.full.push(Block {
                first,
                last,
                data: self.data.clone(),
            });
            self.data.clear();
        }
    }
}

/// Where a term and its postings lie in a block.
#[derive(Clone, Default)]
pub struct Entry {
    pub term: Range<usize>,
    pub postings: Range<usize>,
}

impl Entry {
    /// The entry that starts at `at`. The next one starts where its postings end.
    #[inline]
    pub fn read(data: &[u8], mut at: usize) -> Option<Self> {
        let (length, count) = (read_number(data, &mut at)?, read_number(data, &mut at)?);
        let middle = at.checked_add(length)?;
        let end = middle.checked_add(count.checked_mul(size_of::<Packed>())?)?;
        (end <= data.len()).then_some(Self {
            term: at..middle,
            postings: middle..end,
        })
    }
}

fn write_number(data: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        data.push(number as u8 | 0x80);
        number >>= 7;
    }
    data.push(number as u8);
}

#[inline]
fn read_number(data: &[u8], at: &mut usize) -> Option<usize> {
    let mut number = 0;
    for shift in [0, 7, 14, 21] {
        let byte = *data.get(*at)?;
        *at += 1;
        number |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}
