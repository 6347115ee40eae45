//! The vectors of queries and chunks, in 8 bits a number.

use parking_lot::RwLock;
use rten_simd::{Isa, SimdOp};
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};
use std::{ops::Range, sync::Arc};

/// What a search by meaning needs of a model.
pub trait Embed: Send + Sync {
    fn query(&self, text: &str) -> Result<Vector, String>;
    /// The mean of unrelated queries. A text that is near it is near every query.
    fn generic(&self) -> &Vector;
    /// Whether this is a common word, and so no typo.
    fn knows(&self, word: &str) -> bool;
}

/// One source's embedded documents, by the digest of their content.
pub type Vectors = Arc<RwLock<FxHashMap<u64, Embedded>>>;

/// A model, with the vectors that it has made so far for each source of a corpus.
#[derive(Clone)]
pub struct Meaning {
    pub model: Arc<dyn Embed>,
    pub vectors: Vec<Vectors>,
}

impl Meaning {
    /// Those of single sources, in order, as one.
    pub fn pooled(sources: Vec<Option<Self>>) -> Option<Self> {
        let model = sources.iter().flatten().next()?.model.clone();
        let vectors = |source: Option<Self>| {
            source
                .filter(|one| Arc::ptr_eq(&one.model, &model))
                .and_then(|mut one| one.vectors.pop())
                .unwrap_or_default()
        };
        Some(Self {
            vectors: sources.into_iter().map(vectors).collect(),
            model,
        })
    }
}

/// Its values times its scale have a length of one, unless it is a mean.
#[derive(Clone, Default)]
pub struct Vector {
    scale: f32,
    values: Vec<i8>,
}

/// The vectors of one document's chunks.
#[derive(Default)]
pub struct Embedded {
    pub(super) chunks: Box<[Chunk]>,
    values: Box<[i8]>,
}

pub(super) struct Chunk {
    /// In the document's text.
    pub range: Range<u32>,
    scale: f32,
    /// Its cosine with the model's generic query.
    pub generic: f32,
}

impl Vector {
    pub fn new(values: &[f32]) -> Self {
        let largest = values
            .iter()
            .fold(f32::MIN_POSITIVE, |most, value| value.abs().max(most));
        Self::of(
            values
                .iter()
                .map(|value| (value / largest * 127.0).round() as i8)
                .collect(),
        )
    }

    fn of(values: Vec<i8>) -> Self {
        let scale = (vectorized(
            #[inline(always)]
            || dot(&values, &values),
        )
        .max(1) as f32)
            .sqrt()
            .recip();
        Self { scale, values }
    }

    pub fn mean(all: &[Self]) -> Self {
        let mut sum = vec![0.0; all.first().map_or(0, |first| first.values.len())];
        for one in all {
            sum.iter_mut()
                .zip(one.to_floats())
                .for_each(|(sum, value)| *sum += value);
        }
        let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt() / all.len() as f32;
        let Self { scale, values } = Self::new(&sum);
        Self {
            scale: scale * length,
            values,
        }
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::of(bytes.iter().map(|byte| byte.cast_signed()).collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.values
            .iter()
            .map(|value| value.cast_unsigned())
            .collect()
    }

    pub fn to_floats(&self) -> Vec<f32> {
        self.values
            .iter()
            .map(|&value| f32::from(value) * self.scale)
            .collect()
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        vectorized(
            #[inline(always)]
            || dot(&self.values, &other.values),
        ) as f32
            * self.scale
            * other.scale
    }
}

impl Embedded {
    pub fn new(chunks: &[(Range<u32>, Vector)], generic: &Vector) -> Self {
        let values: Vec<_> = chunks
            .iter()
            .map(|(_, vector)| &vector.values[..])
            .collect();
        Self {
            chunks: chunks
                .iter()
                .map(|(range, vector)| Chunk {
                    range: range.clone(),
                    scale: vector.scale,
                    generic: vector.cosine(generic),
                })
                .collect(),
            values: values.concat().into(),
        }
    }

    pub fn chunks(&self) -> usize {
        self.chunks.len()
    }

    fn each(&self) -> impl Iterator<Item = (&Chunk, &[i8])> {
        let width = self.values.len() / self.chunks.len().max(1);
        self.chunks
            .iter()
            .zip(self.values.chunks_exact(width.max(1)))
    }

    /// Calls `each` with every chunk and its cosine, less what the chunk is more generic than `usual`.
    pub(super) fn nearness<'a>(
        &'a self,
        query: &Vector,
        usual: f32,
        mut each: impl FnMut(f32, &'a Chunk),
    ) {
        vectorized(
            #[inline(always)]
            || {
                for (chunk, values) in self.each() {
                    let cosine = dot(values, &query.values) as f32 * chunk.scale * query.scale;
                    each(cosine - (chunk.generic - usual).max(0.0), chunk);
                }
            },
        )
    }

    /// What these parts of the document's text are about.
    pub(super) fn mean(&self, parts: &[Range<usize>]) -> Option<Vector> {
        let mut sum = vec![0.0; self.each().next()?.1.len()];
        for (Chunk { range, scale, .. }, values) in self.each() {
            let (start, end) = (range.start as usize, range.end as usize);
            let shared = parts
                .iter()
                .map(|part| part.end.min(end).saturating_sub(part.start.max(start)));
            let shared = shared.sum::<usize>() as f32;
            // A chunk that is mostly something else says little of them.
            let weight = scale * (0.01 + shared * (shared / (1 + range.len()) as f32).powi(2));
            sum.iter_mut()
                .zip(values)
                .for_each(|(sum, &value)| *sum += weight * f32::from(value));
        }
        Some(Vector::new(&sum))
    }
}

#[inline(always)]
fn dot(ours: &[i8], theirs: &[i8]) -> i32 {
    let mut sum = 0_i32;
    for (&ours, &theirs) in ours.iter().zip(theirs) {
        sum = sum.wrapping_add(i32::from(ours) * i32::from(theirs));
    }
    sum
}

/// Runs `work` as compiled for the widest vector instructions that this CPU has, if it is inlined.
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    struct Op<F>(F);
    impl<T, F: FnOnce() -> T> SimdOp for Op<F> {
        type Output = T;
        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> T {
            self.0()
        }
    }
    Op(work).dispatch()
}

/// A hash that a source cannot choose, as it must not give its own text another's vectors.
pub fn digest<const N: usize>(parts: [&[u8]; N]) -> u64 {
    let hash = parts
        .into_iter()
        .fold(Sha256::new(), Digest::chain_update)
        .finalize();
    hash[..8]
        .iter()
        .fold(0, |number, &byte| number << 8 | u64::from(byte))
}
