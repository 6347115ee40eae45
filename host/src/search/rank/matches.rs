//! Gives each passage of a candidate its whole score, and decides which passages match.

use super::{
    Evidence, READ, Ranker,
    passages::{self, Scores},
};
use crate::search::{
    Body, Result,
    doc_set::Doc,
    weights::{OWN_WORDS, date::IN_ANOTHER_YEAR, passage::*},
};
use jiff::civil::Date;
use std::ops::Range;

/// A document with its passages.
pub struct Candidate {
    pub doc: Doc,
    /// For each term, the weight that it has in the document's name.
    pub named: Vec<f32>,
    /// Those that match, best first. There is always one.
    pub matches: Vec<Match>,
    /// The others, while an operator may still turn out to match in them.
    pub others: Vec<Match>,
    /// How many of the matches its hit shows.
    pub shown: usize,
    /// It is a log whose matches all lie outside the days that are searched.
    pub is_of_other_days: bool,
    /// Once it has been read.
    pub body: Option<Body>,
}

#[derive(Clone, Default)]
pub struct Match {
    pub range: Range<usize>,
    pub day: Option<Date>,
    pub evidence: Evidence,
    /// What it loses for a better passage beside it, or for having few of the words.
    pub penalty: f32,
    pub score: f32,
    /// Where its nearest chunk starts.
    pub nearest: Option<usize>,
    /// Where its snippet points, once that is known.
    pub spot: Option<usize>,
}

/// The score with which a document's further passages compete with the other hits.
#[derive(Clone, Copy)]
pub struct Bar {
    /// That of the last passage on a first page of passages.
    page: f32,
    best: f32,
}

impl Bar {
    pub fn of(candidates: &[Candidate]) -> Self {
        let passages = candidates
            .iter()
            .flat_map(|one| one.matches.iter().take(MOST_SHOWN));
        let mut scores = Vec::from_iter(passages.map(|one| one.score));
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
        Self {
            page: scores.get(READ - 1).copied().unwrap_or(f32::MIN),
            best: scores.first().copied().unwrap_or_default(),
        }
    }

    /// How many passages the candidate shows. One that is nearly as good as the very best always counts,
    /// because it may say something newer.
    pub fn shown(self, candidate: &Candidate) -> usize {
        let share = |share: f32| self.best - (1.0 - share) * self.best.abs();
        let is_leader = candidate.score() >= share(LEADER);
        let least = self
            .page
            .min(if is_leader {
                share(NEARLY_BEST)
            } else {
                f32::MAX
            })
            .max(share(LEAST_SHOWN));
        let further = candidate.matches.iter().take(MOST_SHOWN).skip(1);
        1 + further.take_while(|one| one.score >= least).count()
    }
}

impl Candidate {
    pub fn score(&self) -> f32 {
        self.matches[0].score
    }

    pub fn lower_to(&mut self, score: f32) {
        let excess = self.score() - score;
        self.matches
            .iter_mut()
            .chain(&mut self.others)
            .for_each(|one| one.score -= excess);
    }
}

pub fn best_first(matches: &mut [Match]) {
    matches.sort_by(|a, b| {
        b.score
            .total_cmp(&a.score)
            .then(a.range.start.cmp(&b.range.start))
    });
}

impl Ranker<'_> {
    pub(super) fn candidates(&self, docs: &[Doc]) -> Result<Vec<Candidate>> {
        let scores = passages::score(self.corpus, &self.matcher.scorer.terms, docs)?;
        Ok(scores.into_iter().map(|one| self.candidate(one)).collect())
    }

    fn candidate(&self, scores: Scores) -> Candidate {
        let (doc, whole) = (scores.doc, self.evidence(scores.doc));
        let own_closeness = self
            .dates
            .map_or(0.0, |dates| dates.of_document(self.corpus, doc));
        let opening = scores
            .passages
            .iter()
            .position(|one| !one.span.is_secondary);
        let passage = |(index, words): (usize, &passages::Words)| {
            // Front matter comes before the text, and what a reply quotes comes after it.
            let is_quoted = words.span.is_secondary && opening.is_some_and(|first| first < index);
            let weight = if is_quoted { QUOTED } else { 1.0 };
            let own = if words.span.is_secondary {
                0.0
            } else {
                OWN_WORDS * OWN_WORDS * words.own
            };
            let of_day = self
                .dates
                .zip(words.span.day)
                .map_or(0.0, |(dates, day)| dates.of_day(day));
            Match {
                range: words.span.bytes.start as usize..words.span.bytes.end as usize,
                day: words.span.day,
                evidence: Evidence {
                    words: weight
                        * (OF_DOCUMENT * whole.words
                            + (1.0 - OF_DOCUMENT) * words.bm25
                            + COVERED * words.covered
                            + own),
                    covered: COVERED_BY_DOCUMENT * whole.covered
                        + (1.0 - COVERED_BY_DOCUMENT) * words.covered,
                    standing: None,
                    closeness: own_closeness.max(of_day),
                },
                ..Match::default()
            }
        };
        let mut all = Vec::from_iter(scores.passages.iter().enumerate().map(passage));
        let is_near = self.add_meaning(doc, &mut all);

        let most = (scores.passages.iter().filter(|one| one.own > 0.0))
            .fold(0.0, |most, one| one.keywords.max(most));
        let least = match self.matcher.has_alternatives {
            true => 0.0,
            // Sums of the same weights differ in their last digits.
            false if !self.matcher.is_question() && most >= 0.999 * scores.keywords => 0.999 * most,
            false => LEAST_MATCH * most,
        };
        let by_words = self.fusion.is_none_or(|fusion| !fusion.ignores_words);
        let most_words = all
            .iter()
            .fold(f32::MIN_POSITIVE, |most, one| one.evidence.words.max(most));
        let (mut matches, mut others) = (vec![], vec![]);
        for (index, (mut one, words)) in all.into_iter().zip(&scores.passages).enumerate() {
            if self.fusion.is_some() && by_words && most > 0.0 {
                one.penalty = FEW_WORDS
                    * (1.0 - one.evidence.words / most_words)
                    * (most / self.matcher.scorer.typed_weight).min(1.0).sqrt();
            }
            one.score = self.score(doc, one.evidence) - one.penalty;
            let is_dated = one.day.is_some() && one.evidence.closeness >= IN_ANOTHER_YEAR;
            let is_match = by_words && words.own > 0.0 && (words.keywords >= least || is_dated)
                || is_near.get(index) == Some(&true)
                || is_dated && (most == 0.0 || !self.matcher.full.contains(doc));
            if is_match { &mut matches } else { &mut others }.push(one);
        }
        let (days, had_matches) = (self.days_of(doc), !matches.is_empty());
        others.extend(matches.extract_if(.., |one| days.is_some_and(|days| !days.has(one.day))));
        let is_of_other_days = had_matches && matches.is_empty();
        if matches.is_empty() {
            let first_day = days.and_then(|days| others.iter().position(|one| days.has(one.day)));
            let opening = first_day.or(opening);
            // Only its name, a tag or a filter matches, so the hit shows how the document starts.
            let mut only = others.get(opening.unwrap_or(0)).cloned().unwrap_or(Match {
                evidence: whole,
                ..Match::default()
            });
            only.score = others
                .iter()
                .fold(self.score(doc, only.evidence), |most, one| {
                    one.score.max(most)
                });
            matches.push(only);
        }
        discount_neighbours(&mut matches);
        best_first(&mut matches);
        if !self.matcher.has_pointers() {
            others = vec![];
        }
        Candidate {
            doc,
            named: scores.named,
            matches,
            others,
            shown: 1,
            is_of_other_days,
            body: None,
        }
    }

    /// Gives each passage the standing of its nearest chunk, and says which match by meaning.
    fn add_meaning(&self, doc: Doc, passages: &mut [Match]) -> Vec<bool> {
        let Some((fusion, whole)) = self
            .fusion
            .and_then(|fusion| Some((fusion, fusion.standing(doc)?)))
        else {
            return vec![];
        };
        let chunks = fusion.chunks(self.corpus, doc);
        let mean =
            chunks.iter().map(|(_, standing)| standing).sum::<f32>() / chunks.len().max(1) as f32;
        let mut own = vec![None::<f32>; passages.len()];
        for (start, standing) in chunks {
            let index = passages.partition_point(|one| one.range.end <= start);
            if own
                .get(index)
                .is_some_and(|known| known.is_none_or(|known| standing > known))
            {
                (own[index], passages[index].nearest) = (Some(standing), Some(start));
            }
        }
        let decay = Vec::from_iter(
            passages
                .iter()
                .map(|one| (-(one.range.len() as f32) / REACH).exp()),
        );
        for (index, passage) in passages.iter_mut().enumerate() {
            let (mut sum, mut count) = (own[index].unwrap_or(mean), 1.0);
            let sides: [&mut dyn Iterator<Item = usize>; 2] =
                [&mut (0..index).rev(), &mut (index + 1..own.len())];
            for side in sides {
                let mut weight = MEANING_AROUND * decay[index];
                for other in side.take(MOST_AROUND) {
                    weight *= decay[other];
                    (sum, count) = (sum + weight * own[other].unwrap_or(mean), count + weight);
                }
            }
            passage.evidence.standing =
                Some(MEANING_OF_DOCUMENT * whole + (1.0 - MEANING_OF_DOCUMENT) * sum / count);
        }
        let standings = || {
            passages
                .iter()
                .zip(&own)
                .map(|(one, own)| own.and(one.evidence.standing))
        };
        let least = standings().flatten().fold(f32::MIN, f32::max) - MOST_BEHIND;
        // A keyword search shows the words where a document has them all.
        let counts =
            fusion.ignores_words || self.matcher.is_question() || !self.matcher.full.contains(doc);
        standings()
            .map(|standing| counts && standing.is_some_and(|own| own >= least))
            .collect()
    }
}

/// Passages that touch share their context and say much the same, so the lesser one counts less.
fn discount_neighbours(in_order: &mut [Match]) {
    for next in 1..in_order.len() {
        let (before, after) = in_order.split_at_mut(next);
        let (a, b) = (&mut before[next - 1], &mut after[0]);
        if a.range.end == b.range.start {
            let lesser = if a.score >= b.score { b } else { a };
            let loss = BESIDE_A_BETTER * lesser.score.abs();
            (lesser.score, lesser.penalty) = (lesser.score - loss, lesser.penalty + loss);
        }
    }
}
