//! Reads the best documents, to score their best sentences and to make the hits.

use super::{
    READ, Ranker, Sort,
    matches::{Candidate, Match, best_first},
    sentence::{self, Sentence},
};
use crate::search::{
    Body, Entry, Result,
    doc_set::Doc,
    text::{line_at, shortened},
    weights::{IN_SENTENCE, passage::LEAST_SHOWN},
};
use jiff::civil::Date;
use std::ops::Range;

const LONGEST_LABEL: usize = 120;

pub struct Hit {
    pub entry: Entry,
    /// The document's own day.
    pub day: Option<Date>,
    pub url: Option<String>,
    /// The best first, unless the hits are sorted by date. There is always one.
    pub passages: Vec<Excerpt>,
    /// How many passages match.
    pub matches: usize,
    pub matched: Matched,
    pub notice: Option<String>,
}

/// A passage as a hit shows it.
pub struct Excerpt {
    pub snippet: String,
    pub line: usize,
    pub heading: Option<String>,
    pub place: Option<String>,
    pub day: Option<Date>,
    /// It compares with those of other hits.
    pub score: f32,
}

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Matched {
    Words,
    Meaning,
    Both,
}

impl Ranker<'_> {
    /// One document's hit, with a page of all its passages that match. None after the last page.
    pub fn within(&self, doc: Doc, page: Range<usize>, sort: Option<Sort>) -> Result<Option<Hit>> {
        let mut candidate = self.candidates(&[doc])?.remove(0);
        if !self.has_scores() && !self.matcher.has_pointers() {
            candidate.matches = self.all_passages(doc);
        }
        self.look_closer(&mut candidate, READ)?;
        sort.inspect(|sort| sort.order(&mut candidate.matches));
        let shown = page.start..page.end.min(candidate.matches.len());
        (!shown.is_empty())
            .then(|| self.hit(candidate, shown, false))
            .transpose()
    }

    /// Every passage of a document, or an empty one if it has no text.
    fn all_passages(&self, doc: Doc) -> Vec<Match> {
        let (placed, row) = self.corpus.locate(doc);
        let passages = placed.segment.spans(row).into_iter().map(|span| Match {
            range: span.bytes.start as usize..span.bytes.end as usize,
            day: span.day,
            ..Match::default()
        });
        let is_wanted = |one: &Match| self.days_of(doc).is_none_or(|days| days.has(one.day));
        let mut passages = Vec::from_iter(passages.filter(is_wanted));
        passages.resize_with(passages.len().max(1), Match::default);
        passages
    }

    /// A hit that is far behind the `best` score gets a brief snippet, which keeps the reply small.
    pub(super) fn show(
        &self,
        candidates: Vec<Candidate>,
        best: Option<f32>,
        sort: Option<Sort>,
    ) -> Result<Vec<Hit>> {
        let show = |mut candidate: Candidate| {
            self.read(&mut candidate)?;
            let is_brief = best.is_some_and(|best| candidate.score() < LEAST_SHOWN * best);
            sort.inspect(|sort| sort.order(&mut candidate.matches));
            let shown = 0..candidate.shown.min(candidate.matches.len());
            self.hit(candidate, shown, is_brief)
        };
        candidates.into_iter().map(show).collect()
    }

    /// Reads the text, and keeps only the passages where the query's operators match, if they match in any.
    pub(super) fn read(&self, candidate: &mut Candidate) -> Result<()> {
        if candidate.body.is_some() {
            return Ok(());
        }
        let body = candidate.body.insert(self.corpus.body(candidate.doc)?);
        if !self.matcher.has_pointers() {
            return Ok(());
        }
        let mut all = [
            std::mem::take(&mut candidate.others),
            candidate.matches.clone(),
        ]
        .concat();
        all.sort_by_key(|one| one.range.start);
        all.dedup_by_key(|one| one.range.start);
        let ranges = Vec::from_iter(all.iter().map(|one| one.range.clone()));
        for spot in self.matcher.spots(candidate.doc, body, &ranges)? {
            let index = ranges.partition_point(|range| range.end <= spot);
            all[index.min(ranges.len() - 1)].spot.get_or_insert(spot);
        }
        all.retain(|one| one.spot.is_some());
        if let Some(days) = self.days_of(candidate.doc).filter(|_| !all.is_empty()) {
            all.retain(|one| days.has(one.day));
            candidate.is_of_other_days = all.is_empty();
        }
        if !all.is_empty() {
            // The document keeps its place, and so its score.
            let score = candidate.score();
            best_first(&mut all);
            candidate.matches = all;
            candidate.lower_to(score);
        }
        Ok(())
    }

    /// Adds the best sentence to the scores of the first `count` passages.
    pub(super) fn look_closer(&self, candidate: &mut Candidate, count: usize) -> Result<()> {
        self.read(candidate)?;
        let (doc, count) = (candidate.doc, count.min(candidate.matches.len()));
        let Candidate {
            body: Some(body),
            named,
            matches,
            ..
        } = candidate
        else {
            return Ok(());
        };
        for one in &mut matches[..count] {
            let sentence = self.best_sentence(body, one, named);
            let before = self.score(doc, one.evidence);
            one.evidence.words += IN_SENTENCE * sentence.score;
            one.score += self.score(doc, one.evidence) - before;
            one.spot.get_or_insert(sentence.spot);
            tracing::debug!(
                "{} at {:?}: {:.2} from {:.2?} with a sentence of {:.2}",
                body.uri.escape_debug(),
                one.range,
                one.score,
                one.evidence,
                sentence.score
            );
        }
        best_first(&mut matches[..count]);
        Ok(())
    }

    /// Without one of the query's words, it is where the passage or its nearest chunk starts.
    fn best_sentence(&self, body: &Body, passage: &Match, named: &[f32]) -> Sentence {
        let found = (!self.wanted.is_empty())
            .then(|| sentence::best(body, passage.range.clone(), &self.wanted, named));
        found.flatten().unwrap_or_else(|| Sentence {
            spot: sentence::opening(
                body,
                passage.nearest.unwrap_or(passage.range.start)..passage.range.end,
            ),
            score: named.iter().sum(),
        })
    }

    fn hit(&self, candidate: Candidate, shown: Range<usize>, is_brief: bool) -> Result<Hit> {
        let Candidate {
            doc,
            named,
            matches,
            body,
            ..
        } = candidate;
        let body = body.map_or_else(|| self.corpus.body(doc), Ok)?;
        let shown = &matches[shown];
        let label = |text: &Option<String>| {
            let text = text.as_deref().filter(|text| !text.is_empty());
            text.map(|text| shortened(text, LONGEST_LABEL))
        };
        let excerpt = |passage: &Match| {
            let spot = passage
                .spot
                .unwrap_or_else(|| self.best_sentence(&body, passage, &named).spot);
            let spot = body.text.floor_char_boundary(spot);
            let (section, _) = body.section_at(spot);
            // A snippet runs on into the next passage, unless that is shown too or is of another day.
            let starts = shown.iter().map(|other| other.range.start);
            let limit = starts
                .chain(passage.day.map(|_| passage.range.end))
                .filter(|&start| start > spot)
                .min();
            Excerpt {
                snippet: sentence::snippet(&body, spot, limit.unwrap_or(usize::MAX), is_brief),
                line: line_at(&body.text, spot),
                heading: section.and_then(|section| label(&section.heading)),
                place: section.and_then(|section| label(&section.place)),
                day: passage.day,
                score: passage.score,
            }
        };
        let is_near = self.fusion.is_some_and(|fusion| fusion.near.contains(doc));
        Ok(Hit {
            entry: self.corpus.entry_of(doc, &body),
            day: self.corpus.row(doc).day,
            passages: shown.iter().map(excerpt).collect(),
            matches: matches.len(),
            matched: match (is_near, self.by_words.contains(doc)) {
                (false, _) => Matched::Words,
                (true, true) => Matched::Both,
                (true, false) => Matched::Meaning,
            },
            url: body.url,
            notice: body.notice,
        })
    }
}
