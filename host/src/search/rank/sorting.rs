//! Orders the hits of a search by date, and leaves out the logs that match only on other days than were asked for.

use super::{
    Hit, Ranker,
    boosts::local_day,
    matches::{Candidate, Match},
};
use crate::search::{
    Result,
    doc_set::{Doc, DocSet},
    select::keep_first,
    weights::LEAST_SORTED,
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Later passages of a log may revise earlier ones, so a sorted hit shows a few.
const PASSAGES_SHOWN: usize = 3;
/// Bounds the logs whose passages are scored at once.
const LOGS_AT_ONCE: usize = 64;

#[derive(Clone, Copy)]
pub struct Sort {
    pub newest_first: bool,
    /// None for a document's own date, or else the day on which it was changed.
    pub by: Option<DateBy>,
}

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DateBy {
    Modified,
    Note,
}

impl Sort {
    /// Passages without dates are taken to have been written from the top down.
    pub(super) fn order(self, matches: &mut [Match]) {
        matches.sort_by_key(|one| {
            (
                one.day.is_some() == self.newest_first,
                one.day,
                one.range.start,
            )
        });
        if self.newest_first {
            matches.reverse();
        }
    }
}

impl Ranker<'_> {
    /// The documents that are really about the query. In an order by date, one that merely has a word of
    /// a question would otherwise come first.
    pub fn relevant(&self, docs: &DocSet) -> Result<DocSet> {
        let mut full = self.matcher.full.clone();
        full.intersect(docs);
        if !self.has_scores() || !self.matcher.is_question() && !full.is_empty() {
            return Ok(if self.has_scores() {
                full
            } else {
                docs.clone()
            });
        }
        let near = self.near(docs)?;
        let best = near.first().map_or(0.0, Candidate::score);
        let good = near
            .iter()
            .filter(|one| one.score() >= best - (1.0 - LEAST_SORTED) * best.abs());
        full.extend(good.map(|one| one.doc));
        Ok(full)
    }

    pub fn matching_on_other_days(&self, docs: &DocSet) -> Result<DocSet> {
        let logs = self.in_part.iter().flat_map(|logs| logs.docs.iter());
        let mut left_out = self.corpus.no_docs();
        for logs in Vec::from_iter(logs.filter(|&doc| docs.contains(doc))).chunks(LOGS_AT_ONCE) {
            for mut log in self.candidates(logs)? {
                if self.matcher.has_pointers() {
                    self.read(&mut log)?;
                }
                left_out.extend(log.is_of_other_days.then_some(log.doc));
            }
        }
        Ok(left_out)
    }

    pub fn sorted(&self, docs: &DocSet, page: Range<usize>, sort: Sort) -> Result<Vec<Hit>> {
        let corpus = self.corpus;
        let is_log = |&doc: &Doc| {
            let (placed, row) = corpus.locate(doc);
            sort.by != Some(DateBy::Modified) && placed.segment.passage_days(row).next().is_some()
        };
        // A log is as new as its newest entry that matches.
        let mut entry_days = FxHashMap::default();
        for logs in Vec::from_iter(docs.iter().filter(is_log)).chunks(LOGS_AT_ONCE) {
            for mut log in self.candidates(logs)? {
                sort.order(&mut log.matches);
                entry_days.extend(log.matches[0].day.map(|day| (log.doc, day)));
            }
        }
        let dated = |doc: Doc| {
            let row = corpus.row(doc);
            let own = entry_days.get(&doc).copied().or(row.day);
            let day = match sort.by {
                Some(DateBy::Modified) => None,
                Some(DateBy::Note) => own,
                None => own.or_else(|| Some(local_day(row.modified))),
            };
            ((day, row.modified), doc)
        };
        let mut order = Vec::from_iter(docs.iter().map(dated));
        keep_first(&mut order, page.end, |(a, a_doc), (b, b_doc)| {
            let by_date = if sort.newest_first {
                b.cmp(a)
            } else {
                a.cmp(b)
            };
            let undated_last = a.0.is_none().cmp(&b.0.is_none());
            undated_last
                .then(by_date)
                .then_with(|| corpus.by_id(*a_doc, *b_doc))
        });
        let shown = Vec::from_iter(order.iter().skip(page.start).map(|(_, doc)| *doc));
        let mut candidates = self.candidates(&shown)?;
        candidates
            .iter_mut()
            .for_each(|one| one.shown = PASSAGES_SHOWN);
        self.show(candidates, None, Some(sort))
    }
}
