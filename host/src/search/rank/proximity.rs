//! Finds the part of each document where the most of the query stands together.

use super::{Candidate, bm25::Scored};
use crate::search::{
    Corpus, Result,
    index::ZONE,
    weights::{IN_FIRST_ZONE, OWN_WORDS},
};
use tantivy::{DocSet as _, postings::Postings, schema::IndexRecordOption};

/// Terms with less of the query's weight are not worth reading the positions of.
const LEAST_WEIGHT: f32 = 0.02;

/// The weight of the terms in one zone and the next.
#[derive(Clone, Copy, Default)]
struct Window {
    /// Beyond what the terms have earned by being in the document's name.
    gain: f32,
    /// Between windows that gain alike, the larger wins.
    preference: f32,
    /// The last term that was counted, from 1.
    term: usize,
}

/// Sets each candidate's `zone` and `nearness`.
pub fn locate(corpus: &Corpus<'_>, terms: &[Scored], candidates: &mut [Candidate]) -> Result<()> {
    let mut by_doc: Vec<_> = candidates
        .iter_mut()
        .map(|one| (one, vec![Window::default()], (0, 0.0)))
        .collect();
    by_doc.sort_unstable_by_key(|(one, ..)| one.doc);
    let least = LEAST_WEIGHT * terms.iter().map(|term| term.weight).sum::<f32>();
    let mut positions = vec![];
    for (index, term) in terms.iter().enumerate() {
        // The variants come with the largest share first.
        for variant in term
            .variants
            .iter()
            .take_while(|variant| variant.share * term.weight >= least)
        {
            let placed = &corpus.segments[variant.postings.segment];
            let start = by_doc.partition_point(|(one, ..)| one.doc < placed.base);
            let end = by_doc.partition_point(|(one, ..)| {
                ((one.doc) as usize) < placed.base as usize + placed.segment.rows.len()
            });
            if start == end {
                continue;
            }
            corpus.stop.check()?;
            let with_positions = IndexRecordOption::WithFreqsAndPositions;
            let mut postings = placed
                .segment
                .words
                .read_postings_from_terminfo(&variant.postings.info, with_positions)?;
            for (candidate, windows, best) in &mut by_doc[start..end] {
                let row = candidate.doc - placed.base;
                if postings.doc() > row || postings.seek(row) != row {
                    continue;
                }
                // What only resembles a term says nothing of a document that has the term itself.
                if best.0 != index + 1 {
                    *best = (index + 1, variant.share);
                } else if 2.0 * variant.share < best.1 {
                    continue;
                }
                let weight = best.1 * term.weight;
                let gain = (weight - candidate.named[index]).max(0.0);
                postings.positions(&mut positions);
                for zone in positions.iter().map(|position| (position / ZONE) as usize) {
                    windows.resize(windows.len().max(zone + 1), Window::default());
                    for (first, window) in
                        (zone.saturating_sub(1)..).zip(&mut windows[zone.saturating_sub(1)..=zone])
                    {
                        if std::mem::replace(&mut window.term, index + 1) != index + 1 {
                            window.gain += gain;
                            window.preference += weight
                                * (OWN_WORDS + if first == zone { IN_FIRST_ZONE } else { 0.0 });
                        }
                    }
                }
            }
        }
    }
    for (candidate, windows, _) in by_doc {
        let rank = |window: &Window| window.gain + window.preference;
        // Of equals, this takes the last that it meets.
        let best = windows
            .iter()
            .enumerate()
            .rev()
            .max_by(|a, b| rank(a.1).total_cmp(&rank(b.1)));
        if let Some((zone, window)) = best {
            candidate.zone = zone;
            candidate.nearness = window.gain + candidate.named.iter().sum::<f32>();
        }
    }
    Ok(())
}
