//! Scores the passages of some documents by words, from the positions of the query's terms.
//!
//! A passage is scored by BM25 as if it were a small document. It has its document's name and its
//! section's heading, and the words of the passages around it count a little.

use super::bm25::{Scored, saturated};
use crate::search::{
    Corpus, Result,
    doc_set::Doc,
    index::{layout::Span, schema::Origin},
    weights::{ACROSS_A_SPACE, IN_HEADING, IN_NAME, passage::*},
};
use tantivy::{DocSet as _, postings::Postings, schema::IndexRecordOption};

/// Terms with less of the query's weight are not worth reading the positions of.
const LEAST_WEIGHT: f32 = 0.02;

/// A document's passages, and what each has of the query.
pub struct Scores {
    pub doc: Doc,
    pub passages: Vec<Words>,
    /// For each term, the weight that it has in the document's name.
    pub named: Vec<f32>,
    /// The weight of the keywords that the document has anywhere.
    pub keywords: f32,
    /// The share of the term at hand in this document, and whether a tag has it.
    share: f32,
    is_tagged: bool,
}

pub struct Words {
    pub span: Span,
    pub bm25: f32,
    /// The weight of the terms that it has, with those of its heading and its document's name.
    pub covered: f32,
    /// The same for keywords alone, in whatever form.
    pub keywords: f32,
    /// The weight of the keywords in its own text.
    pub own: f32,
    /// How much of its neighbours' context passes through it.
    decay: f32,
    length_norm: f32,
    /// Of the term at hand.
    count: f32,
    is_bridged: bool,
    is_in_heading: bool,
    context: f32,
}

/// The scores of each of `docs`, in their order.
pub fn score(corpus: &Corpus<'_>, terms: &[Scored], docs: &[Doc]) -> Result<Vec<Scores>> {
    let (_, mean_length) = corpus.passages();
    let mut all = Vec::from_iter(
        docs.iter()
            .map(|&doc| Scores::new(corpus, terms, doc, mean_length)),
    );
    let mut by_doc = Vec::from_iter(&mut all);
    by_doc.sort_unstable_by_key(|one| one.doc);
    let least = LEAST_WEIGHT * terms.iter().map(|term| term.weight).sum::<f32>();
    let mut positions = vec![];
    for (index, term) in terms.iter().enumerate() {
        // The variants come with the largest share first.
        for variant in (term.variants.iter()).take_while(|one| one.share * term.weight >= least) {
            let placed = &corpus.segments[variant.postings.segment];
            let start = by_doc.partition_point(|one| one.doc < placed.base);
            let end = by_doc.partition_point(|one| {
                (one.doc as usize) < placed.base as usize + placed.segment.rows.len()
            });
            if start == end {
                continue;
            }
            corpus.stop.check()?;
            let mut postings = (placed.segment.words).read_postings_from_terminfo(
                &variant.postings.info,
                IndexRecordOption::WithFreqsAndPositions,
            )?;
            for scores in &mut by_doc[start..end] {
                let row = scores.doc - placed.base;
                // What only resembles a term says nothing of a document that has the term itself.
                if 2.0 * variant.share >= scores.share
                    && postings.doc() <= row
                    && postings.seek(row) == row
                {
                    scores.share = scores.share.max(variant.share);
                    postings.positions(&mut positions);
                    scores.count(variant.postings.origin, &positions);
                }
            }
        }
        by_doc.iter_mut().for_each(|scores| scores.add(term, index));
    }
    Ok(all)
}

impl Scores {
    fn new(corpus: &Corpus<'_>, terms: &[Scored], doc: Doc, mean_length: f32) -> Self {
        let named = terms.iter().map(|term| {
            let found = term.named.binary_search_by_key(&doc, |(doc, _)| *doc);
            found.map_or(0.0, |at| term.named[at].1 * term.weight)
        });
        let words = |span: Span| {
            let length = span.bytes.len() as f32;
            Words {
                span,
                decay: (-length / REACH).exp(),
                length_norm: 1.0 - B + B * length / mean_length,
                bm25: 0.0,
                covered: 0.0,
                keywords: 0.0,
                own: 0.0,
                count: 0.0,
                is_bridged: false,
                is_in_heading: false,
                context: 0.0,
            }
        };
        let (placed, row) = corpus.locate(doc);
        Self {
            doc,
            passages: placed.segment.spans(row).into_iter().map(words).collect(),
            named: named.collect(),
            keywords: 0.0,
            share: 0.0,
            is_tagged: false,
        }
    }

    fn count(&mut self, origin: Origin, positions: &[u32]) {
        for &position in positions {
            let Some(position) = position.checked_sub(u32::from(origin == Origin::Heading)) else {
                self.is_tagged = true;
                continue;
            };
            let after = self
                .passages
                .partition_point(|one| one.span.position <= position);
            let Some(passage) = self.passages[..after].last_mut() else {
                continue;
            };
            match origin {
                Origin::Text => passage.count += 1.0,
                Origin::Bridge => passage.is_bridged = true,
                Origin::Heading | Origin::Name => passage.is_in_heading = true,
            }
        }
    }

    /// Adds the term that has been counted, and forgets its counts.
    fn add(&mut self, term: &Scored, index: usize) {
        let weight = self.named[index].max(std::mem::take(&mut self.share) * term.weight);
        if weight == 0.0 {
            return;
        }
        let (is_named, is_tagged) = (self.named[index] > 0.0, std::mem::take(&mut self.is_tagged));
        let keyword = if term.is_core { term.weight } else { 0.0 };
        self.keywords += keyword;
        let mut carried = 0.0;
        for one in self.passages.iter_mut().rev() {
            one.context = carried;
            carried = (carried + one.count.min(1.0)) * one.decay;
            carried *= if one.span.starts_heading {
                ACROSS_A_HEADING
            } else {
                1.0
            };
        }
        let (mut carried, mut is_under_heading) = (0.0, false);
        for one in &mut self.passages {
            if one.span.starts_heading {
                (carried, is_under_heading) = (carried * ACROSS_A_HEADING, false);
            }
            let is_in_heading = std::mem::take(&mut one.is_in_heading);
            is_under_heading |= is_in_heading;
            let (mut count, context) = (std::mem::take(&mut one.count), one.context + carried);
            carried = (carried + count.min(1.0)) * one.decay;
            if std::mem::take(&mut one.is_bridged) && count == 0.0 {
                count = ACROSS_A_SPACE;
            }
            let (extra, bonus) = match (is_named, is_tagged || is_under_heading) {
                (true, _) => IN_NAME,
                (_, true) => IN_HEADING,
                _ => (0.0, 0.0),
            };
            let frequency = count / one.length_norm + extra;
            one.bm25 += weight * (saturated(frequency + CONTEXT * context * one.decay) + bonus);
            if frequency > 0.0 {
                one.covered += weight;
                one.keywords += keyword;
            }
            if count > 0.0 || is_in_heading {
                one.own += keyword;
            }
        }
    }
}
