//! Sets of documents.

/// A row's number in a segment, or in a corpus.
pub type Doc = u32;

/// A bit for each number. Sets that are combined have the same size.
#[derive(Clone, Debug, Default)]
pub struct DocSet(Vec<u64>);

impl DocSet {
    pub fn none(size: usize) -> Self {
        Self(vec![0; size.div_ceil(64)])
    }

    /// How many numbers it has room for.
    pub fn capacity(&self) -> usize {
        self.0.len() * 64
    }

    /// Adds `other`, with its numbers raised by this set's capacity.
    pub fn append(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    #[inline]
    pub fn insert(&mut self, doc: Doc) {
        self.0[doc as usize / 64] |= 1 << (doc % 64);
    }

    #[inline]
    pub fn contains(&self, doc: Doc) -> bool {
        self.0[doc as usize / 64] >> (doc % 64) & 1 != 0
    }

    pub fn intersect(&mut self, other: &Self) {
        (self.0.iter_mut().zip(&other.0)).for_each(|(word, other)| *word &= other);
    }

    pub fn union(&mut self, other: &Self) {
        (self.0.iter_mut().zip(&other.0)).for_each(|(word, other)| *word |= other);
    }

    pub fn subtract(&mut self, other: &Self) {
        (self.0.iter_mut().zip(&other.0)).for_each(|(word, other)| *word &= !other);
    }

    pub fn filtered(&self, mut keep: impl FnMut(Doc) -> bool) -> Self {
        let mut kept = Self::none(self.capacity());
        kept.extend(self.iter().filter(|&doc| keep(doc)));
        kept
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    pub fn iter(&self) -> impl Iterator<Item = Doc> {
        let words = self.0.iter().zip((0..).step_by(64));
        words.flat_map(|(&word, base): (&u64, Doc)| {
            std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)))
                .take_while(|&word| word != 0)
                .map(move |word| base + word.trailing_zeros())
        })
    }
}

impl Extend<Doc> for DocSet {
    fn extend<T: IntoIterator<Item = Doc>>(&mut self, docs: T) {
        docs.into_iter().for_each(|doc| self.insert(doc));
    }
}
