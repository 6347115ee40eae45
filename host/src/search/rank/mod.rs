//! Orders the documents that match, in three passes that each look closer at fewer of them.
//!
//! `bm25` scores all of them. For the best, `proximity` adds how near each other the terms stand,
//! and for the very best, `passage` adds the best sentence of the stored text. The weights are all
//! in `weights.rs`, and `NOTEDOCK_LOG=notedock::search=debug` logs each hit's three scores.

mod bm25;
mod diversity;
pub(super) mod passage;
mod proximity;

pub use bm25::{Matches, Scorer, Spelling, Use};

use super::{
    Corpus, Entry, Result,
    analysis::squeezed,
    doc_set::{Doc, DocSet},
    index::schema::Fact,
    matching::Matcher,
    select::keep_first,
    text::{line_at, shortened},
    weights::{EXACT_FILE_NAME, EXACT_NAME, IN_SENTENCE, IN_ZONES},
};
use passage::{Passage, Wanted};
use std::ops::Range;

/// The documents in the second and the third pass. They are fixed, so that pages agree on one order.
const NEAR: usize = 48;
const READ: usize = 10;
/// A text this short is searched whole for its best sentence.
const SHORT_TEXT: usize = 2400;
const LONGEST_LABEL: usize = 120;

pub struct Hit {
    pub entry: Entry,
    pub score: f32,
    pub snippet: String,
    pub line: usize,
    pub heading: Option<String>,
    pub place: Option<String>,
}

#[derive(Default)]
struct Candidate {
    doc: Doc,
    score: f32,
    /// For each term, the weight that it has in the document's name.
    named: Vec<f32>,
    /// The first of the two zones that hold the most of the query, and the weight in them.
    zone: usize,
    nearness: f32,
    /// Once it has been read.
    hit: Option<Hit>,
}

struct Ranker<'a> {
    corpus: &'a Corpus<'a>,
    matcher: &'a Matcher<'a>,
    wanted: Wanted<'a>,
}

/// One page of `docs`, best first. With no words to rank by, newest first.
pub fn hits(
    corpus: &Corpus<'_>,
    mut matcher: Matcher<'_>,
    docs: &DocSet,
    page: Range<usize>,
) -> Result<Vec<Hit>> {
    let (name, weight) = (squeezed(&matcher.words.concat()), matcher.scorer.weight());
    for (fact, bonus) in [
        (Fact::WholeName, EXACT_NAME),
        (Fact::FileName, EXACT_FILE_NAME),
    ] {
        for doc in corpus.docs_with(fact, &name)?.iter() {
            matcher.scorer.scores[doc as usize] += bonus * weight;
        }
    }
    let ranker = Ranker::new(corpus, &matcher);
    let candidates = match matcher.scorer.terms.is_empty() {
        true => corpus
            .newest(docs, page.end)
            .into_iter()
            .map(|doc| Candidate {
                doc,
                ..Candidate::default()
            })
            .collect(),
        false => ranker.ranked(docs, &page)?,
    };
    let hit = |mut candidate: Candidate| match candidate.hit.take() {
        Some(hit) => Ok(hit),
        None => Ok(ranker.read(&candidate)?.0),
    };
    candidates
        .into_iter()
        .take(page.end)
        .skip(page.start)
        .map(hit)
        .collect()
}

impl<'a> Ranker<'a> {
    fn new(corpus: &'a Corpus<'a>, matcher: &'a Matcher<'a>) -> Self {
        let mut wanted = Wanted::default();
        for (index, term) in matcher.scorer.terms.iter().enumerate() {
            for variant in &term.variants {
                let known = wanted.entry(&variant.text).or_insert((index, 0.0));
                if term.weight * variant.share > known.1 {
                    *known = (index, term.weight * variant.share);
                }
            }
        }
        Self {
            corpus,
            matcher,
            wanted,
        }
    }

    /// The documents up to the end of `page`, at least.
    fn ranked(&self, docs: &DocSet, page: &Range<usize>) -> Result<Vec<Candidate>> {
        let Self {
            corpus, matcher, ..
        } = *self;
        let terms = &matcher.scorer.terms;
        let mut best = self.best(docs, page.end.max(NEAR));
        if corpus.sources() > 1 {
            best.extend(self.other_answers(docs, &best, page.end));
        }
        let candidate = |(score, doc): (f32, Doc)| {
            let named = terms.iter().map(|term| {
                let found = term.named.binary_search_by_key(&doc, |(doc, _)| *doc);
                found.map_or(0.0, |at| term.named[at].1 * term.weight)
            });
            Candidate {
                doc,
                score,
                named: named.collect(),
                ..Candidate::default()
            }
        };
        let mut candidates: Vec<_> = best.into_iter().map(candidate).collect();
        let near = candidates.len().min(NEAR);
        let (first, rest) = candidates.split_at_mut(near);
        proximity::locate(corpus, terms, first)?;
        // These need only the place of their snippets.
        proximity::locate(
            corpus,
            terms,
            rest.get_mut(page.start.saturating_sub(NEAR)..)
                .unwrap_or_default(),
        )?;

        let by_score = |a: &Candidate, b: &Candidate| b.score.total_cmp(&a.score);
        first
            .iter_mut()
            .for_each(|one| one.score += IN_ZONES * one.nearness);
        first.sort_by(by_score);
        if page.start < READ {
            let first = &mut first[..near.min(READ)];
            for candidate in first.iter_mut() {
                let (mut hit, sentence) = self.read(candidate)?;
                tracing::debug!(
                    "{}: BM25 {:.2}, nearness {:.2}, sentence {sentence:.2}",
                    hit.entry.uri.escape_debug(),
                    matcher.scorer.scores[candidate.doc as usize],
                    candidate.nearness,
                );
                candidate.score += IN_SENTENCE * sentence;
                hit.score = candidate.score;
                candidate.hit = Some(hit);
            }
            first.sort_by(by_score);
        }
        if corpus.sources() == 1 {
            return Ok(candidates);
        }
        let source = |one: &Candidate| corpus.locate(one.doc).0.source;
        Ok(diversity::spread(candidates, page.end, source, |one| {
            self.is_answer(one.doc)
        }))
    }

    /// The `count` of `docs` that score highest, in order.
    fn best(&self, docs: &DocSet, count: usize) -> Vec<(f32, Doc)> {
        let order = |a: &(f32, Doc), b: &(f32, Doc)| {
            b.0.total_cmp(&a.0)
                .then_with(|| self.corpus.by_id(a.1, b.1))
        };
        let (mut kept, mut floor) = (vec![], f32::MIN);
        for doc in docs.iter() {
            let score = self.matcher.scorer.scores[doc as usize];
            kept.extend((score >= floor).then_some((score, doc)));
            if kept.len() > count.saturating_mul(4) {
                keep_first(&mut kept, count, order);
                floor = kept.last().map_or(floor, |last| last.0);
            }
        }
        keep_first(&mut kept, count, order);
        kept
    }

    /// Each source's best answers from beyond `chosen`, best first.
    fn other_answers(&self, docs: &DocSet, chosen: &[(f32, Doc)], count: usize) -> Vec<(f32, Doc)> {
        let source = |doc| self.corpus.locate(doc).0.source;
        let mut taken = self.corpus.no_docs();
        taken.extend(chosen.iter().map(|(_, doc)| *doc));
        let answers = docs.filtered(|doc| !taken.contains(doc) && self.is_answer(doc));
        let of = |wanted| self.best(&answers.filtered(|doc| source(doc) == wanted), count);
        let mut others: Vec<_> = (0..self.corpus.sources()).flat_map(of).collect();
        others.sort_by(|a, b| b.0.total_cmp(&a.0));
        others
    }

    fn is_answer(&self, doc: Doc) -> bool {
        let scorer = &self.matcher.scorer;
        self.matcher.full.contains(doc)
            || scorer.coverage[doc as usize] >= diversity::LEAST_COVERAGE * scorer.weight()
    }

    /// The hit, and the weight in its best sentence.
    fn read(&self, candidate: &Candidate) -> Result<(Hit, f32)> {
        let body = self.corpus.body(candidate.doc)?;
        let offset = |zone: usize| {
            body.zones
                .get(zone)
                .map_or(body.text.len(), |&at| at as usize)
        };
        let region = match body.text.len() {
            length @ ..=SHORT_TEXT => 0..length,
            _ => offset(candidate.zone)..offset(candidate.zone + 2),
        };
        let found = (!self.wanted.is_empty())
            .then(|| passage::best(&body, region, &self.wanted, &candidate.named));
        let Passage { spot, score } = found.flatten().unwrap_or_else(|| Passage {
            spot: passage::opening(&body),
            score: candidate.named.iter().sum(),
        });
        let spot = body
            .text
            .floor_char_boundary(self.matcher.spot(candidate.doc, &body)?.unwrap_or(spot));
        let (section, _) = body.section_at(spot);
        let label = |text: &Option<String>| {
            text.as_deref()
                .filter(|text| !text.is_empty())
                .map(|text| shortened(text, LONGEST_LABEL))
        };
        let hit = Hit {
            entry: self.corpus.entry_of(candidate.doc, &body),
            score: candidate.score,
            snippet: passage::snippet(&body, spot),
            line: line_at(&body.text, spot),
            heading: section.and_then(|section| label(&section.heading)),
            place: section.and_then(|section| label(&section.place)),
        };
        Ok((hit, score))
    }
}
