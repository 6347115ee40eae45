//! Looks closer at the notes that score best, and makes hits of them.

use std::ops::Range;

use notedock_sdk::Result;
use notedock_sdk::files::Folder;
use rustc_hash::FxHashMap;

use super::Hit;
use super::passage::{self, Passage, Wanted};
use super::score::Scored;
use crate::index::document::heading_at;
use crate::index::postings::{Doc, Packed, Posting, zone_width};
use crate::index::{Index, Note};
use crate::text::{Decoded, line_at};

/// What the best two zones, and the best sentence, add for each term in them.
const ZONE_WEIGHT: f32 = 0.5;
const SENTENCE_WEIGHT: f32 = 1.0;
/// The notes in the second and the third pass. They are fixed, so that pages agree on one order.
const NEAR: usize = 48;
const READ: usize = 10;
/// A note this short is searched whole for its best sentence.
const SHORT_NOTE: usize = 2400;

struct Candidate {
    doc: Doc,
    score: f32,
    /// The first of the two zones that hold the most of the query.
    zone: usize,
    /// For each term, what it earns by being in the note's name.
    named: Vec<f32>,
}

fn by_score(a: &(Doc, f32), b: &(Doc, f32)) -> std::cmp::Ordering {
    b.1.total_cmp(&a.1).then(a.0.cmp(&b.0))
}

/// The `count` highest, in order.
fn best(all: impl Iterator<Item = (Doc, f32)>, count: usize) -> Vec<(Doc, f32)> {
    let (mut kept, mut floor) = (Vec::new(), f32::MIN);
    for one in all {
        if one.1 > floor {
            kept.push(one);
        }
        if kept.len() >= 4 * count {
            kept.sort_unstable_by(by_score);
            kept.truncate(count);
            floor = kept[count - 1].1;
        }
    }
    kept.sort_unstable_by(by_score);
    kept.truncate(count);
    kept
}

/// Finds the zones of a note that hold the most of the query, and gives that much as a bonus.
fn locate(doc: Doc, score: f32, terms: &[Vec<(&[Packed], f32)>]) -> (Candidate, f32) {
    let (mut pairs, mut named) = ([0.0_f32; 16], vec![0.0; terms.len()]);
    let (mut single, mut unnamed) = ([0.0_f32; 16], [0.0_f32; 16]);
    for (place, variants) in terms.iter().enumerate() {
        let (mut zones, mut most) = (0_u16, 0.0_f32);
        for &(postings, worth) in variants {
            let Ok(at) = postings.binary_search_by_key(&doc, |packed| Posting::unpack(packed).doc)
            else {
                continue;
            };
            let posting = Posting::unpack(&postings[at]);
            if worth > 2.0 * most {
                zones = 0;
            }
            if 2.0 * worth >= most {
                (zones, most) = (zones | posting.zones, most.max(worth));
            }
            if posting.count & Posting::NAME != 0 {
                named[place] = worth.max(named[place]);
            }
        }
        for zone in (0..16).filter(|_| most > 0.0) {
            let here = if zones >> zone & 3 != 0 { most } else { 0.0 };
            pairs[zone] += here.max(named[place]);
            unnamed[zone] += here;
            single[zone] += if zones >> zone & 1 != 0 { most } else { 0.0 };
        }
    }
    let appeal = |zone: usize| pairs[zone] + 0.1 * unnamed[zone] + 0.01 * single[zone];
    let zone = (0..16).fold(0, |best, zone| {
        if appeal(zone) > appeal(best) {
            zone
        } else {
            best
        }
    });
    (
        Candidate {
            doc,
            score,
            zone,
            named,
        },
        ZONE_WEIGHT * pairs[zone],
    )
}

/// Turns candidates into hits by reading their notes.
pub struct Reader<'a> {
    index: &'a Index,
    terms: &'a [Scored],
    folder: &'a Folder,
    wanted: Wanted<'a>,
    spots: FxHashMap<Doc, usize>,
}

impl<'a> Reader<'a> {
    /// `spots` are the places where a pattern matched, which hits then point at.
    pub fn new(
        index: &'a Index,
        folder: &'a Folder,
        terms: &'a [Scored],
        spots: FxHashMap<Doc, usize>,
    ) -> Self {
        let mut wanted = Wanted::default();
        for (place, term) in terms.iter().enumerate() {
            for (text, _, share) in term.variants() {
                let known = wanted.entry(text).or_insert((place, 0.0));
                if term.worth * share > known.1 {
                    *known = (place, term.worth * share);
                }
            }
        }
        Self {
            index,
            terms,
            folder,
            wanted,
            spots,
        }
    }

    /// One page of the notes in `scores`, best first.
    pub fn ranked(
        &self,
        scores: impl Iterator<Item = (Doc, f32)>,
        page: Range<usize>,
    ) -> Result<Vec<Hit>> {
        let best = best(scores, page.end.max(NEAR));
        let lists: Vec<Vec<_>> = self
            .terms
            .iter()
            .map(|term| {
                term.variants()
                    .map(|(_, list, share)| (list, share * term.worth))
                    .collect()
            })
            .collect();
        let mut candidates = Vec::new();
        for (rank, (doc, score)) in best
            .into_iter()
            .enumerate()
            .filter(|(rank, _)| *rank < NEAR || page.contains(rank))
        {
            let (mut candidate, bonus) = locate(doc, score, &lists);
            candidate.score += if rank < NEAR { bonus } else { 0.0 };
            candidates.push(candidate);
        }
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        let skipped = page.start.saturating_sub(NEAR);
        let first = if page.start < READ {
            0
        } else {
            page.start - skipped
        };
        let last = (page.end - skipped).max(READ).min(candidates.len());
        let mut hits = Vec::new();
        for (rank, (mut hit, passage)) in (first..).zip(self.read(&candidates[first..last])?) {
            hit.score += if rank < READ {
                SENTENCE_WEIGHT * passage
            } else {
                0.0
            };
            hits.push(hit);
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(hits
            .into_iter()
            .skip(page.start - skipped - first)
            .take(page.len())
            .collect())
    }

    pub fn in_order(&self, docs: &[Doc]) -> Result<Vec<Hit>> {
        let candidate = |&doc| Candidate {
            doc,
            score: 0.0,
            zone: 0,
            named: Vec::new(),
        };
        let hits = self.read(&docs.iter().map(candidate).collect::<Vec<_>>())?;
        Ok(hits.into_iter().map(|(hit, _)| hit).collect())
    }

    /// Each hit, with the score of its best sentence.
    fn read(&self, candidates: &[Candidate]) -> Result<Vec<(Hit, f32)>> {
        let notes = self.index.get(
            &candidates
                .iter()
                .map(|candidate| candidate.doc)
                .collect::<Vec<_>>(),
        )?;
        let hit = |(note, candidate): (Note, &Candidate)| {
            // A note that has just gone is still a hit of this index, with nothing to show.
            let bytes = self.folder.read(&note.path).unwrap_or_default();
            let text = Decoded::new(&bytes).into_lines();
            let width = zone_width(text.len());
            let region = if text.len() <= SHORT_NOTE {
                0..text.len()
            } else {
                candidate.zone * width..(candidate.zone + 2) * width
            };
            let found = (!self.wanted.is_empty())
                .then(|| passage::best(&text, region, &self.wanted, &candidate.named))
                .flatten();
            let Passage { spot, score } = found.unwrap_or_else(|| Passage {
                spot: passage::opening(&text),
                score: candidate.named.iter().sum(),
            });
            let spot = self
                .spots
                .get(&note.doc)
                .map_or(spot, |&spot| text.floor_char_boundary(spot));
            let heading = heading_at(&note.outline, spot).map(str::to_owned);
            (
                Hit {
                    score: candidate.score,
                    snippet: passage::snippet(&text, spot),
                    heading,
                    line: line_at(&text, spot),
                    note,
                },
                score,
            )
        };
        Ok(notes.into_iter().zip(candidates).map(hit).collect())
    }
}
