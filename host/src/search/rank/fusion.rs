//! Adds nearness in meaning to the scores of words.
//!
//! A document is as near as its best chunk, and that counts by how far it stands out from the other
//! documents. Its words count by how much of the query it has: with nearly all of it they decide, and
//! with a few they are mostly noise.
//!
//! A short, vague chunk such as "Notes" is near every query. So one that is nearer to the model's
//! generic query than is usual among these documents loses the difference.

use crate::search::{
    Corpus, Embedded, Meaning, Result, Vector,
    doc_set::{Doc, DocSet},
    select::keep_first,
    weights::fusion::*,
};

pub struct Fusion<'a> {
    meaning: &'a Meaning,
    query: Vector,
    usual_generic: f32,
    /// Each document's nearness in standard deviations. Not a number for one with no vectors.
    standings: Vec<f32>,
    best_standing: f32,
    /// The mean and the standard deviation of nearness.
    scale: (f32, f32),
    pub ignores_words: bool,
    /// The hits by meaning.
    pub near: DocSet,
    /// Nothing is really near, so those are only the least far.
    pub is_weak: bool,
}

impl<'a> Fusion<'a> {
    /// None while no document of `among` has vectors.
    pub fn new(
        corpus: &Corpus<'_>,
        (meaning, query): (&'a Meaning, Vector),
        among: &DocSet,
    ) -> Result<Option<Self>> {
        let generic = meaning.model.generic();
        let unit = (1.0 - generic.cosine(generic)).max(LEAST_UNIT);
        let mut generics = Moments::default();
        each_embedded(corpus, meaning, |_, embedded| {
            embedded
                .chunks
                .iter()
                .for_each(|one| generics.add(one.generic, 1.0))
        })?;
        let usual_generic = generics.mean() + USUAL_GENERIC * generics.deviation();

        // A few made-up unrelated documents steady the figures of a small vault.
        let mut all = Moments::default();
        for side in [-1.0, 1.0] {
            all.add(
                query.cosine(generic) + side * PRIOR_DEVIATION * unit,
                PRIOR_DOCUMENTS / 2.0,
            );
        }
        let (mut standings, mut nearest) = (vec![f32::NAN; corpus.documents.capacity()], vec![]);
        each_embedded(corpus, meaning, |doc, embedded| {
            let mut nearest_chunk = None;
            embedded.nearness(&query, usual_generic, |nearness, chunk| {
                all.add(nearness, 1.0);
                if nearest_chunk.is_none_or(|(most, _)| nearness > most) {
                    nearest_chunk = Some((nearness, chunk));
                }
            });
            if let Some((nearness, chunk)) = nearest_chunk {
                let similarity = (nearness - chunk.generic.min(usual_generic)) / unit;
                let nearness = nearness - PER_CHUNKS * (embedded.chunks() as f32).ln();
                standings[doc as usize] = nearness;
                nearest.extend(among.contains(doc).then_some((nearness, similarity, doc)));
            }
        })?;
        let (mean, deviation) = (all.mean(), all.deviation());
        standings
            .iter_mut()
            .for_each(|nearness| *nearness = (*nearness - mean) / deviation);

        keep_first(&mut nearest, MOST_HITS, |a, b| {
            b.0.total_cmp(&a.0).then_with(|| corpus.by_id(a.2, b.2))
        });
        let Some(&(best, _, best_doc)) = nearest.first() else {
            return Ok(None);
        };
        let is_weak = nearest
            .iter()
            .all(|&(_, similarity, _)| similarity < LEAST_SIMILARITY);
        let is_hit = |&(nearness, similarity, _): &(f32, f32, Doc)| {
            best - nearness <= MOST_BEHIND * unit && (is_weak || similarity >= LEAST_HIT_SIMILARITY)
        };
        let mut near = corpus.no_docs();
        let count = if is_weak { MOST_WEAK_HITS } else { MOST_HITS };
        near.extend(
            nearest
                .into_iter()
                .filter(is_hit)
                .take(count)
                .map(|(.., doc)| doc),
        );
        let best_standing = standings[best_doc as usize];
        Ok(Some(Self {
            meaning,
            query,
            usual_generic,
            standings,
            best_standing,
            scale: (mean, deviation),
            ignores_words: false,
            near,
            is_weak,
        }))
    }

    /// That of the document's nearest chunk. None while it has no vectors.
    pub fn standing(&self, doc: Doc) -> Option<f32> {
        Some(self.standings[doc as usize]).filter(|standing| !standing.is_nan())
    }

    /// Where each of a document's chunks starts, and its standing.
    pub fn chunks(&self, corpus: &Corpus<'_>, doc: Doc) -> Vec<(usize, f32)> {
        let vectors = self.meaning.vectors[corpus.locate(doc).0.source].read();
        let (mut chunks, (mean, deviation)) = (vec![], self.scale);
        if let Some(embedded) = vectors.get(&corpus.row(doc).digest) {
            let by_chance = PER_CHUNKS * (embedded.chunks() as f32).ln();
            embedded.nearness(&self.query, self.usual_generic, |nearness, chunk| {
                chunks.push((
                    chunk.range.start as usize,
                    (nearness - by_chance - mean) / deviation,
                ));
            });
        }
        chunks
    }

    /// `words` is a score by words, `weight` that of the whole query, and `covered` how much of that
    /// weight was found.
    pub fn score(&self, standing: Option<f32>, words: f32, covered: f32, weight: f32) -> f32 {
        let weight = weight.max(f32::MIN_POSITIVE);
        let share = (covered / weight).min(1.0);
        // What has no vectors yet is taken to be as near as its words suggest.
        let standing = standing.unwrap_or(self.best_standing * share);
        match self.ignores_words {
            true => standing,
            false => standing + WORDS * words / weight.sqrt() * share.powf(SHARE_POWER),
        }
    }
}

/// Calls `each` with every searchable document that has vectors.
fn each_embedded(
    corpus: &Corpus<'_>,
    meaning: &Meaning,
    mut each: impl FnMut(Doc, &Embedded),
) -> Result<()> {
    for placed in &corpus.segments {
        corpus.stop.check()?;
        let vectors = meaning.vectors[placed.source].read();
        for (doc, row) in (placed.base..).zip(&placed.segment.rows) {
            if corpus.searchable.contains(doc)
                && let Some(embedded) = vectors.get(&row.digest)
            {
                each(doc, embedded);
            }
        }
    }
    Ok(())
}

#[derive(Default)]
struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f32, times: f64) {
        let value = f64::from(value);
        self.count += times;
        self.sum += times * value;
        self.squares += times * value * value;
    }

    fn mean(&self) -> f32 {
        (self.sum / self.count) as f32
    }

    fn deviation(&self) -> f32 {
        (self.squares / self.count - (self.sum / self.count).powi(2))
            .max(0.0)
            .sqrt() as f32
    }
}
