//! Answers a search, in three passes that each look closer at fewer notes: BM25 over all that
//! match, then how near each other the terms are, then the best sentence of the real text.

mod matching;
pub mod passage;
mod score;

use std::ops::Range;

use notedock_sdk::files::Folder;
use notedock_sdk::{Error, Result};

use crate::index::document::{Fact, heading_at};
use crate::index::postings::{Doc, Posting, zone_width};
use crate::index::{Index, Note, Selection};
use crate::query::{Node, parse};
use crate::terms::squeezed;
use crate::text::{Decoded, line_at};
use crate::tune::t;
use matching::Matcher;
use passage::{Passage, Wanted};
use score::Scored;

const LONGEST_QUERY: usize = 4096;
/// The notes in the second and the third pass. They are fixed, so that pages agree on one order.
const NEAR: usize = 48;
const READ: usize = 10;
/// A note this short is searched whole for its best sentence.
const SHORT_NOTE: usize = 2400;

pub struct Request<'a> {
    pub query: &'a str,
    /// Only notes changed after this, in nanoseconds since the Unix epoch.
    pub after: Option<i64>,
    pub offset: usize,
    pub limit: usize,
}

#[derive(Default)]
pub struct Results {
    pub total: usize,
    pub hits: Vec<Hit>,
    /// No note has all of the query.
    pub is_partial: bool,
    /// The words that no note has.
    pub missing: Vec<String>,
}

pub struct Hit {
    pub note: Note,
    pub score: f32,
    pub snippet: String,
    pub heading: Option<String>,
    pub line: usize,
}

struct Candidate {
    doc: Doc,
    score: f32,
    /// The first of the two zones that hold the most of the query.
    zone: usize,
    /// For each term, what it earns by being in the note's name.
    named: Vec<f32>,
}

pub fn search(index: &Index, folder: &Folder, request: &Request) -> Result<Results> {
    let text = crate::tune::take(request.query);
    if text.len() > LONGEST_QUERY {
        return Err(Error::invalid_argument(format!(
            "`query` is longer than {LONGEST_QUERY} bytes. Keep its main words"
        )));
    }
    let query = parse(text);
    if matches!(&query, Node::All(nodes) if nodes.is_empty()) && !matches!(text.trim(), "" | "*") {
        return Ok(Results::default());
    }
    let scope = request
        .after
        .map_or_else(|| index.all_docs(), |time| index.changed_after(time))?;
    let mut matcher = Matcher::new(index, folder)?;
    let (docs, is_partial) = matcher.run(&query, &scope)?;
    let Matcher {
        scorer,
        spots,
        missing,
        words,
        ..
    } = matcher;
    let (mut scores, terms) = (scorer.scores, scorer.terms);
    let total = docs.count();
    let page = request.offset.min(total)..request.offset.saturating_add(request.limit).min(total);

    let mut wanted = Wanted::default();
    for (place, term) in terms.iter().enumerate() {
        for (text, _, share) in term.variants() {
            let known = wanted.entry(text).or_insert((place, 0.0));
            if term.worth * share > known.1 {
                *known = (place, term.worth * share);
            }
        }
    }
    let reader = Reader {
        index,
        folder,
        wanted,
        spots,
    };
    let hits = if page.is_empty() {
        Vec::new()
    } else if terms.is_empty() {
        let newest = index.list(
            &Selection {
                among: Some(&docs),
                ..Selection::default()
            },
            None,
            page.start,
            page.len(),
        )?;
        reader.hits(
            &newest
                .into_iter()
                .map(|doc| Candidate {
                    doc,
                    score: 0.0,
                    zone: 0,
                    named: Vec::new(),
                })
                .collect::<Vec<_>>(),
        )?
    } else {
        let worth: f32 = terms.iter().map(|term| term.worth).sum();
        for doc in index
            .docs_with(Fact::WholeName, &squeezed(&words.concat()))?
            .iter()
        {
            scores[doc as usize] += worth;
        }
        reader.ranked(
            best(
                docs.iter().map(|doc| (doc, scores[doc as usize])),
                page.end.max(NEAR),
            ),
            &terms,
            page,
        )?
    };
    Ok(Results {
        total,
        hits,
        is_partial,
        missing,
    })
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
fn locate(
    doc: Doc,
    score: f32,
    terms: &[Vec<(&[crate::index::postings::Packed], f32)>],
) -> (Candidate, f32) {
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
        t(31, 0.5) * pairs[zone],
    )
}

/// Turns candidates into hits by reading their notes.
struct Reader<'a> {
    index: &'a Index,
    folder: &'a Folder,
    wanted: Wanted<'a>,
    spots: rustc_hash::FxHashMap<Doc, usize>,
}

impl Reader<'_> {
    fn ranked(
        &self,
        best: Vec<(Doc, f32)>,
        terms: &[Scored],
        page: Range<usize>,
    ) -> Result<Vec<Hit>> {
        let lists: Vec<Vec<_>> = terms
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
                t(32, 1.0) * passage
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

    fn hits(&self, candidates: &[Candidate]) -> Result<Vec<Hit>> {
        Ok(self
            .read(candidates)?
            .into_iter()
            .map(|(hit, _)| hit)
            .collect())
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
