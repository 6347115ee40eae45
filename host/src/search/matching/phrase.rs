//! Finds a phrase from the positions of its terms.

use super::Candidates;
use crate::search::{
    Corpus, Result,
    analysis::{Class, Gap, Kind, LONGEST_WORD, tokens},
    corpus::Placed,
    doc_set::{Doc, DocSet},
    index::schema::{FIELDS, Origin},
};
use std::cell::RefCell;
use tantivy::{
    DocSet as _, Term,
    postings::{Postings, SegmentPostings},
    schema::IndexRecordOption,
};

/// Each is held open at once. The rest of a longer phrase is checked in the text.
const MOST_TERMS: usize = 32;

/// A term that the phrase needs.
struct Needed {
    term: String,
    /// From the start of the phrase.
    offset: u32,
    /// The text may have a space inside it.
    may_bridge: bool,
    /// The phrase has a space inside it.
    is_spaced: bool,
}

struct Phrase {
    needed: Vec<Needed>,
    /// Its first syllable, if it starts in Korean.
    korean_start: Option<String>,
    /// Its terms spell it out in full, so a match of them is a match of the phrase.
    is_exact: bool,
}

impl Phrase {
    fn new(typed: &str) -> Self {
        let (mut needed, mut korean_start) = (Vec::<Needed>::new(), None);
        // The positions that each run takes up, and its class.
        let runs = RefCell::new(vec![]);
        let (mut is_exact, mut end) = (true, 0);
        let on_run = |run: &crate::search::analysis::Run, gap, position: u32| {
            is_exact &=
                gap != Gap::Break && (run.class != Class::Letter || run.text.len() < LONGEST_WORD);
            end = run.end;
            runs.borrow_mut()
                .push((position..position + run.text.len() as u32, run.class));
        };
        tokens(typed, on_run, |token| {
            let runs = runs.borrow();
            let (start, class) = (runs[0].0.start, runs[runs.len() - 1].1);
            let is_spaced = matches!(token.kind, Kind::Bridge | Kind::Pair);
            let is_single = token.kind == Kind::Single;
            if is_single && class == Class::Hangul && runs.len() == 1 {
                korean_start = Some(token.term.to_owned());
            }
            let is_han = is_single
                && class == Class::Cjk
                && !token.term.starts_with(crate::search::analysis::is_kana);
            if is_spaced || is_han || matches!(token.kind, Kind::Word | Kind::Gram) {
                needed.push(Needed {
                    term: token.term.into(),
                    offset: token.position.saturating_sub(start),
                    may_bridge: matches!(class, Class::Hangul | Class::Cjk) && !is_single,
                    is_spaced,
                });
            }
        });
        let runs = runs.into_inner();
        let start = runs.first().map_or(0, |(range, _)| range.start);
        let is_spelled = |position: u32| {
            let covers = |one: &Needed| {
                (one.offset..one.offset + one.term.len() as u32).contains(&(position - start))
            };
            needed.iter().take(MOST_TERMS).any(covers)
        };
        is_exact &= Gap::of(&typed[end..]) != Gap::Break
            && needed.len() <= MOST_TERMS
            && runs
                .iter()
                .flat_map(|(range, _)| range.clone())
                .all(is_spelled);
        needed.truncate(MOST_TERMS);
        Self {
            needed,
            korean_start,
            is_exact,
        }
    }
}

/// Reads one term's positions in a segment, document by document.
struct Cursor {
    postings: Option<SegmentPostings>,
    positions: Vec<u32>,
}

impl Cursor {
    fn open(placed: &Placed<'_>, term: &str, origin: Option<Origin>) -> Result<Self> {
        let mut postings = None;
        if let Some(origin) = origin {
            let term = Term::from_field_text(FIELDS.words, &[term, origin.suffix()].concat());
            postings = placed
                .segment
                .words
                .read_postings(&term, IndexRecordOption::WithFreqsAndPositions)?;
        }
        Ok(Self {
            postings,
            positions: vec![],
        })
    }

    fn load(&mut self, row: Doc) {
        self.positions.clear();
        if let Some(postings) = &mut self.postings
            && postings.doc() <= row
            && postings.seek(row) == row
        {
            postings.positions(&mut self.positions);
        }
    }

    fn has(&self, position: u32) -> bool {
        self.positions.binary_search(&position).is_ok()
    }
}

/// Which of `among` have the phrase in their text, and which may.
pub fn find(corpus: &Corpus<'_>, typed: &str, among: &DocSet) -> Result<Candidates> {
    let phrase = Phrase::new(typed);
    if phrase.needed.is_empty() {
        return Ok(Candidates::unsure(among.clone()));
    }
    let (mut found, mut docs) = (corpus.no_docs(), among.iter().peekable());
    while let Some(&first) = docs.peek() {
        let (placed, _) = corpus.locate(first);
        let open = |one: &Needed| {
            let bridge = one.may_bridge.then_some(Origin::Bridge);
            Ok((
                Cursor::open(placed, &one.term, Some(Origin::Text))?,
                Cursor::open(placed, &one.term, bridge)?,
            ))
        };
        let mut cursors = phrase.needed.iter().map(open).collect::<Result<Vec<_>>>()?;
        let syllable = phrase.korean_start.as_deref();
        let mut word_starts = Cursor::open(
            placed,
            syllable.unwrap_or_default(),
            syllable.map(|_| Origin::Text),
        )?;
        let end = placed.base + placed.segment.rows.len() as Doc;
        while let Some(doc) = docs.next_if(|&doc| doc < end) {
            corpus.stop.check()?;
            let row = doc - placed.base;
            for (joined, bridged) in &mut cursors {
                joined.load(row);
                bridged.load(row);
            }
            word_starts.load(row);
            let is_at = |start: u32| {
                // Korean spacing is free from the start of a word on: 사회 의견 does not hold 회의.
                let is_free = syllable.is_none() || word_starts.has(start);
                phrase
                    .needed
                    .iter()
                    .zip(&cursors)
                    .all(|(one, (joined, bridged))| {
                        joined.has(start + one.offset)
                            || (is_free || one.is_spaced || !phrase.is_exact)
                                && bridged.has(start + one.offset)
                    })
            };
            let (joined, bridged) = &cursors[0];
            let starts = joined.positions.iter().chain(&bridged.positions);
            let mut starts = starts.filter_map(|at| at.checked_sub(phrase.needed[0].offset));
            found.extend(starts.any(is_at).then_some(doc));
        }
    }
    Ok(if phrase.is_exact {
        Candidates::sure(found)
    } else {
        Candidates::unsure(found)
    })
}
