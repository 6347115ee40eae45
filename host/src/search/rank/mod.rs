//! Orders the documents that match by their best passages, in three passes that each look closer at fewer.
//!
//! 1. `bm25` scores whole documents, to choose the candidates.
//! 2. `passages` scores each passage of those from the index, and `matches` keeps the ones that match.
//! 3. `hit` reads the very best, adds their best `sentence`, and makes the snippets.
//!
//! In every pass, `fusion` adds meaning and `boosts` adds names and dates. The weights are all in
//! `weights.rs`, and `NOTEDOCK_LOG=notedock::search=debug` logs the parts of each passage's score.

mod bm25;
mod boosts;
mod diversity;
mod fusion;
mod hit;
mod matches;
mod passages;
pub(super) mod sentence;
mod sorting;

pub use bm25::{Matches, Scorer, Spelling, Usage, idf};
pub use boosts::Dates;
pub use fusion::Fusion;
pub use hit::{Excerpt, Hit};
pub use sorting::{DateBy, Sort};

use super::{
    Corpus, Result,
    analysis::letters_only,
    doc_set::{Doc, DocSet},
    facets::InPart,
    index::schema::Fact,
    matching::Matcher,
    select::keep_first,
    weights::{IN_SENTENCE, date, fusion::EXACT, passage::OF_DOCUMENT},
};
use boosts::Names;
use matches::{Candidate, Match};
use sentence::Wanted;
use std::ops::Range;

/// The documents in the second and the third pass. They are fixed, so that pages agree on one order.
const NEAR: usize = 48;
const READ: usize = 10;
/// This many of the second pass are chosen for having the most of the query, however long they are.
const BY_COVERAGE: usize = 16;

/// The hits of a search, before they are in order.
pub struct Found<'a> {
    pub matcher: Matcher<'a>,
    pub by_words: DocSet,
    pub fusion: Option<Fusion<'a>>,
    pub dates: Option<Dates>,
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

pub struct Ranker<'a> {
    corpus: &'a Corpus<'a>,
    matcher: &'a Matcher<'a>,
    by_words: &'a DocSet,
    fusion: Option<&'a Fusion<'a>>,
    dates: Option<&'a Dates>,
    in_part: Option<&'a InPart<'a>>,
    names: Names,
    /// With a `fusion`, those that come first whatever it says.
    exact: DocSet,
    wanted: Wanted<'a>,
}

/// What speaks for a document, or for one of its passages.
#[derive(Clone, Copy, Debug, Default)]
struct Evidence {
    words: f32,
    /// The weight of the terms that it has.
    covered: f32,
    /// Its nearness in meaning, if it has vectors.
    standing: Option<f32>,
    /// To a date in the query.
    closeness: f32,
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

impl<'a> Ranker<'a> {
    pub(super) fn new(
        corpus: &'a Corpus<'a>,
        found: &'a Found<'a>,
        in_part: Option<&'a InPart<'a>>,
    ) -> Result<Self> {
        let Found {
            matcher,
            by_words,
            fusion,
            dates,
        } = found;
        let mut wanted = Wanted::default();
        for (index, term) in matcher.scorer.terms.iter().enumerate() {
            for variant in &term.variants {
                let known = wanted.entry(&variant.text).or_insert((index, 0.0));
                if term.weight * variant.share > known.1 {
                    *known = (index, term.weight * variant.share);
                }
            }
        }
        let exact = fusion.as_ref().map(|_| exact(corpus, matcher));
        Ok(Self {
            corpus,
            matcher,
            by_words,
            fusion: fusion.as_ref(),
            dates: dates.as_ref(),
            in_part,
            names: Names::new(corpus, matcher)?,
            exact: exact.transpose()?.unwrap_or_default(),
            wanted,
        })
    }

    /// The test of a passage's day, for a log of which only some days are searched.
    fn days_of(&self, doc: Doc) -> Option<&InPart<'_>> {
        self.in_part.filter(|logs| logs.docs.contains(doc))
    }

    fn has_scores(&self) -> bool {
        !self.matcher.scorer.terms.is_empty() || self.fusion.is_some() || self.dates.is_some()
    }

    /// One page of the hits, best first. With nothing to rank by, the newest come first.
    pub fn hits(&self, docs: &DocSet, page: Range<usize>) -> Result<Vec<Hit>> {
        if !self.has_scores() {
            let newest = self.corpus.newest(docs, page.end);
            let candidates = self.candidates(&newest[page.start.min(newest.len())..])?;
            return self.show(candidates, None, None);
        }
        let mut near = self.near(docs)?;
        let bar = matches::Bar::of(&near);
        let read = near.len().min(READ);
        for candidate in &mut near[..read] {
            candidate.shown = bar.shown(candidate);
            self.look_closer(candidate, candidate.shown)?;
        }
        near[..read].sort_by(|a, b| b.score().total_cmp(&a.score()));
        let (best, mut floor) = (near.first().map(Candidate::score), f32::MAX);
        for candidate in &mut near {
            floor = floor.min(candidate.score());
            candidate.lower_to(floor);
        }

        let mut rest = docs.clone();
        rest.subtract(&self.set_of(near.iter().map(|one| one.doc)));
        let mut order = Vec::from_iter(near.iter().map(|one| one.doc));
        order.extend(self.later(&rest, page.end));
        if self.corpus.sources() > 1 {
            let source = |&doc: &Doc| self.corpus.locate(doc).0.source;
            order = diversity::spread(order, page.end, source, |&doc| self.is_answer(doc));
        }
        let shown = &order[page.start.min(order.len())..page.end.min(order.len())];
        let later = Vec::from_iter(shown.iter().copied().filter(|&doc| rest.contains(doc)));
        for mut candidate in self.candidates(&later)? {
            // Its place comes from the first pass, so its score must not suggest an earlier one.
            candidate.lower_to(floor.min(OF_DOCUMENT * self.first_score(candidate.doc)));
            near.push(candidate);
        }
        let take = |&doc: &Doc| Some(near.swap_remove(near.iter().position(|one| one.doc == doc)?));
        self.show(shown.iter().filter_map(take).collect(), best, None)
    }

    /// The second pass: those that are worth reading, and then the others, best first.
    fn near(&self, docs: &DocSet) -> Result<Vec<Candidate>> {
        let mut chosen = self.best(docs, NEAR - BY_COVERAGE, |doc| self.first_score(doc));
        let mut rest = docs.clone();
        rest.subtract(&self.set_of(chosen.iter().copied()));
        // BM25 gives a long document little for a word that is in one passage, though that may be the answer.
        let scorer = &self.matcher.scorer;
        chosen.extend(self.best(&rest, BY_COVERAGE, |doc| {
            let words = scorer.coverage[doc as usize] + OF_DOCUMENT * scorer.scores[doc as usize];
            self.score(
                doc,
                Evidence {
                    words,
                    ..self.evidence(doc)
                },
            )
        }));
        let mut candidates = self.candidates(&chosen)?;
        // The third pass adds most for a passage that has most of the query, so that one must be read.
        let promise = |candidate: &Candidate| {
            let Match {
                evidence, penalty, ..
            } = candidate.matches[0];
            let words = evidence.words + IN_SENTENCE * evidence.covered;
            self.score(candidate.doc, Evidence { words, ..evidence }) - penalty
        };
        let by_id = |a: &Candidate, b: &Candidate| self.corpus.by_id(a.doc, b.doc);
        candidates.sort_by(|a, b| promise(b).total_cmp(&promise(a)).then_with(|| by_id(a, b)));
        let read = candidates.len().min(READ);
        candidates[read..]
            .sort_by(|a, b| b.score().total_cmp(&a.score()).then_with(|| by_id(a, b)));
        Ok(candidates)
    }

    /// The documents that follow the second pass, up to the place `end`, and each source's best answers.
    fn later(&self, rest: &DocSet, end: usize) -> Vec<Doc> {
        let score = |doc| self.first_score(doc);
        let mut later = self.best(rest, end.saturating_sub(NEAR), score);
        if self.corpus.sources() > 1 {
            let (taken, source) = (self.set_of(later.iter().copied()), |doc| {
                self.corpus.locate(doc).0.source
            });
            let answers = rest.filtered(|doc| !taken.contains(doc) && self.is_answer(doc));
            let of = |wanted| self.best(&answers.filtered(|doc| source(doc) == wanted), end, score);
            let mut others: Vec<_> = (0..self.corpus.sources()).flat_map(of).collect();
            others.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
            later.extend(others);
        }
        later
    }

    fn set_of(&self, docs: impl Iterator<Item = Doc>) -> DocSet {
        let mut set = self.corpus.no_docs();
        set.extend(docs);
        set
    }

    fn evidence(&self, doc: Doc) -> Evidence {
        Evidence {
            words: self.matcher.scorer.scores[doc as usize],
            covered: self.matcher.scorer.coverage[doc as usize],
            standing: self.fusion.and_then(|fusion| fusion.standing(doc)),
            closeness: self.dates.map_or(0.0, |dates| dates.closest(doc)),
        }
    }

    fn first_score(&self, doc: Doc) -> f32 {
        self.score(doc, self.evidence(doc))
    }

    fn score(&self, doc: Doc, evidence: Evidence) -> f32 {
        let Evidence {
            words,
            covered,
            standing,
            closeness,
        } = evidence;
        let words = self.names.raise(doc, words);
        let words = self
            .dates
            .map_or(words, |dates| dates.raise(words, closeness));
        self.fusion.map_or(words, |fusion| {
            let bonus = if self.exact.contains(doc) { EXACT } else { 0.0 };
            fusion.score(standing, words, covered, self.matcher.scorer.typed_weight)
                + bonus
                + date::IN_MEANING * closeness
        })
    }

    /// The `count` of `docs` that score highest, in order.
    fn best(&self, docs: &DocSet, count: usize, score: impl Fn(Doc) -> f32) -> Vec<Doc> {
        let order = |a: &(f32, Doc), b: &(f32, Doc)| {
            b.0.total_cmp(&a.0)
                .then_with(|| self.corpus.by_id(a.1, b.1))
        };
        let (mut kept, mut floor) = (vec![], f32::MIN);
        for doc in docs.iter().take_while(|_| count > 0) {
            let score = score(doc);
            kept.extend((score >= floor).then_some((score, doc)));
            if kept.len() > count.saturating_mul(4) {
                keep_first(&mut kept, count, order);
                floor = kept.last().map_or(floor, |last| last.0);
            }
        }
        keep_first(&mut kept, count, order);
        kept.into_iter().map(|(_, doc)| doc).collect()
    }

    fn is_answer(&self, doc: Doc) -> bool {
        let scorer = &self.matcher.scorer;
        self.matcher.full.contains(doc)
            || scorer.coverage[doc as usize] > diversity::LEAST_COVERAGE * scorer.weight()
            || self
                .fusion
                .is_some_and(|fusion| !fusion.is_weak && fusion.near.contains(doc))
    }
}
