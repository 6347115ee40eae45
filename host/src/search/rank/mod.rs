//! Orders the documents that match, in three passes that each look closer at fewer of them.
//!
//! `bm25` scores all of them, and `fusion` adds their meaning. For the best, `proximity` adds how near each other the terms stand,
//! and for the very best, `passage` adds the best sentence of the stored text. The weights are all
//! in `weights.rs`, and `NOTEDOCK_LOG=notedock::search=debug` logs each hit's three scores.

mod bm25;
mod diversity;
mod fusion;
pub(super) mod passage;
mod proximity;

pub use bm25::{Matches, Scorer, Spelling, Usage, idf};
pub use fusion::Fusion;

use super::{
    Corpus, Entry, Result,
    analysis::letters_only,
    doc_set::{Doc, DocSet},
    index::schema::Fact,
    matching::Matcher,
    select::keep_first,
    text::{line_at, shortened},
    weights::{EXACT_FILE_NAME, EXACT_NAME, IN_SENTENCE, IN_ZONES, fusion::EXACT},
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
    pub matched: Matched,
    pub notice: Option<String>,
}

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Matched {
    Words,
    Meaning,
    Both,
}

/// The hits of a search, before they are in order.
pub struct Found<'a> {
    pub matcher: Matcher<'a>,
    pub by_words: DocSet,
    pub fusion: Option<Fusion<'a>>,
}

impl Found<'_> {
    pub fn all(&self) -> DocSet {
        let mut docs = self.by_words.clone();
        if let Some(fusion) = &self.fusion {
            docs.union(&fusion.near);
        }
        docs
    }
}

#[derive(Default)]
struct Candidate {
    doc: Doc,
    score: f32,
    /// The part of that which is by words.
    words: f32,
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
    by_words: &'a DocSet,
    fusion: Option<&'a Fusion<'a>>,
    /// With a `fusion`, those that come first whatever it says.
    exact: DocSet,
    wanted: Wanted<'a>,
}

/// The documents whose file name is the query, or that have all of a query with an identifier.
pub fn exact(corpus: &Corpus<'_>, matcher: &Matcher<'_>) -> Result<DocSet> {
    let mut docs = corpus.docs_with(Fact::FileName, &letters_only(&matcher.words.concat()))?;
    if matcher.words.iter().any(|word| is_identifier(word)) {
        docs.union(&matcher.full);
    }
    Ok(docs)
}

/// As in `OPS-42`, `max_size`, `getUser`, `ENOENT` or `C++`.
fn is_identifier(word: &str) -> bool {
    let has_hump = word
        .as_bytes()
        .windows(2)
        .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let has_sign = word
        .trim_start_matches('#')
        .contains(|c: char| c.is_ascii_digit() || "_+#".contains(c));
    has_hump
        || word.len() >= 5 && word.bytes().all(|byte| byte.is_ascii_uppercase())
        || has_sign
            && (word.len() >= 6 && word.is_ascii()
                || word.contains(|c: char| c.is_ascii_alphabetic()))
}

/// One page of the hits, best first. With nothing to rank by, newest first.
pub fn hits(corpus: &Corpus<'_>, mut found: Found<'_>, page: Range<usize>) -> Result<Vec<Hit>> {
    let (docs, matcher) = (&found.all(), &mut found.matcher);
    let (name, weight) = (
        letters_only(&matcher.words.concat()),
        matcher.scorer.weight(),
    );
    for (fact, bonus) in [
        (Fact::WholeName, EXACT_NAME),
        (Fact::FileName, EXACT_FILE_NAME),
    ] {
        for doc in corpus.docs_with(fact, &name)?.iter() {
            matcher.scorer.scores[doc as usize] += bonus * weight;
        }
    }
    let exact = found
        .fusion
        .as_ref()
        .map(|_| exact(corpus, matcher))
        .transpose()?;
    let ranker = Ranker::new(corpus, &found, exact.unwrap_or_default());
    let candidates = match found.matcher.scorer.terms.is_empty() && found.fusion.is_none() {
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
    fn new(
        corpus: &'a Corpus<'a>,
        Found {
            matcher,
            by_words,
            fusion,
        }: &'a Found<'a>,
        exact: DocSet,
    ) -> Self {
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
            by_words,
            fusion: fusion.as_ref(),
            exact,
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
                words: matcher.scorer.scores[doc as usize],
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
            .for_each(|one| self.add(one, IN_ZONES * one.nearness));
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
                self.add(candidate, IN_SENTENCE * sentence);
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

    fn fused(&self, doc: Doc, words: f32, covered: f32) -> f32 {
        self.fusion.map_or(words, |fusion| {
            let bonus = if self.exact.contains(doc) { EXACT } else { 0.0 };
            fusion.score(doc, words, covered, self.matcher.scorer.typed_weight) + bonus
        })
    }

    /// A long document has many of a query's words by chance, so those that stand together count more.
    fn add(&self, candidate: &mut Candidate, words: f32) {
        let covered =
            self.matcher.scorer.coverage[candidate.doc as usize].midpoint(candidate.nearness);
        candidate.words += words;
        candidate.score = self.fused(candidate.doc, candidate.words, covered);
    }

    /// The `count` of `docs` that score highest, in order.
    fn best(&self, docs: &DocSet, count: usize) -> Vec<(f32, Doc)> {
        let order = |a: &(f32, Doc), b: &(f32, Doc)| {
            b.0.total_cmp(&a.0)
                .then_with(|| self.corpus.by_id(a.1, b.1))
        };
        let (scorer, mut kept, mut floor) = (&self.matcher.scorer, vec![], f32::MIN);
        for doc in docs.iter() {
            let score = self.fused(
                doc,
                scorer.scores[doc as usize],
                scorer.coverage[doc as usize],
            );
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
            || scorer.coverage[doc as usize] > diversity::LEAST_COVERAGE * scorer.weight()
            || self
                .fusion
                .is_some_and(|fusion| !fusion.is_weak && fusion.near.contains(doc))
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
        let doc = candidate.doc;
        let near = self.fusion.filter(|fusion| fusion.near.contains(doc));
        let matched = match (near, self.by_words.contains(doc)) {
            (None, _) => Matched::Words,
            (Some(_), true) => Matched::Both,
            (Some(_), false) => Matched::Meaning,
        };
        let has_all = matched == Matched::Both && self.matcher.full.contains(doc);
        let spot = match near
            .filter(|_| !has_all)
            .and_then(|fusion| fusion.passage(self.corpus, doc))
        {
            Some(range) => passage::within(&body, range, &self.wanted, &candidate.named),
            None => self.matcher.spot(doc, &body)?.unwrap_or(spot),
        };
        let spot = body.text.floor_char_boundary(spot);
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
            matched,
            notice: body.notice.clone(),
        };
        Ok((hit, score))
    }
}
