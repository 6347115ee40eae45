//! Sets of notes.

use super::postings::Doc;

/// A bit for each note's number. Sets that meet have the same size.
#[derive(Clone, Debug)]
pub struct Docs(Vec<u64>);

impl Docs {
    pub fn none(size: usize) -> Self {
        Self(vec![0; size.div_ceil(64)])
    }

    /// The numbers whose byte is not zero.
    pub fn marked(bytes: &[u8]) -> Self {
        let word = |chunk: &[u8]| {
            chunk
                .iter()
                .rev()
                .fold(0, |word, &byte| word << 1 | u64::from(byte != 0))
        };
        Self(bytes.chunks(64).map(word).collect())
    }

    #[inline]
    pub fn insert(&mut self, doc: Doc) {
        if let Some(word) = self.0.get_mut(doc as usize / 64) {
            *word |= 1 << (doc % 64);
        }
    }

    pub fn keep(&mut self, other: &Self) {
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(word, other)| *word &= other);
    }

    pub fn add(&mut self, other: &Self) {
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(word, other)| *word |= other);
    }

    pub fn remove(&mut self, other: &Self) {
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(word, other)| *word &= !other);
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    pub fn iter(&self) -> impl Iterator<Item = Doc> {
        self.0
            .iter()
            .zip((0..).step_by(64))
            .flat_map(|(&word, base): (&u64, Doc)| {
                let rest =
                    std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
                rest.take_while(|&word| word != 0)
                    .map(move |word| base + word.trailing_zeros())
            })
    }

    /// A byte for each number, which SQL can test with `substr`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.0.len() * 64];
        self.iter().for_each(|doc| bytes[doc as usize] = 1);
        bytes
    }
}
