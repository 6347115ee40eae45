//! Tests that read a document's stored text.

use super::filter::file_name;
use crate::search::{
    Body, Corpus, Result,
    analysis::terms,
    doc_set::{Doc, DocSet},
    query::{Pattern, Unit},
    rank::Spelling,
    text::line_offset,
};
use rustc_hash::FxHashMap;
use std::{cell::OnceCell, ops::Range};

pub enum TextTest {
    /// A word, by the numbers of the terms that it needs.
    Word(Range<usize>),
    Pattern(Pattern),
    /// In the text, or else in the title or the file's name.
    PatternOrName(Pattern),
    /// A filter, which holds for all of a document or none of it.
    Among(DocSet),
    Within(Unit, Box<TextTest>),
    Not(Box<TextTest>),
    All(Vec<TextTest>),
    Any(Vec<TextTest>),
}

/// The terms that a query's `TextTest::Word`s need, by their spellings.
#[derive(Default)]
pub struct Vocabulary {
    /// For each spelling, its terms, and whether it counts across a space.
    spellings: FxHashMap<String, Vec<(usize, bool)>>,
    terms: usize,
}

impl Vocabulary {
    pub fn add(&mut self, terms: Vec<Vec<Spelling>>) -> TextTest {
        let first = self.terms;
        for spellings in terms {
            for Spelling { text, may_bridge } in spellings {
                self.spellings
                    .entry(text)
                    .or_default()
                    .push((self.terms, may_bridge));
            }
            self.terms += 1;
        }
        TextTest::Word(first..self.terms)
    }

    /// Where each term first is in `text`.
    fn locate(&self, text: &str) -> Vec<Option<usize>> {
        let mut found = vec![None; self.terms];
        terms(text, |spelling, kind, at| {
            for &(term, may_bridge) in self.spellings.get(spelling).into_iter().flatten() {
                if may_bridge || !kind.is_indirect() {
                    found[term].get_or_insert(text.floor_char_boundary(at));
                }
            }
        });
        found
    }
}

/// One document being read.
pub struct Reading<'a> {
    pub corpus: &'a Corpus<'a>,
    pub vocabulary: &'a Vocabulary,
    pub doc: Doc,
    pub body: &'a Body,
}

/// A part of the text, or a task.
struct Piece<'a> {
    text: &'a str,
    start: usize,
    terms: OnceCell<Vec<Option<usize>>>,
}

impl<'a> Piece<'a> {
    fn new(text: &'a str, start: usize) -> Self {
        Self {
            text,
            start,
            terms: OnceCell::new(),
        }
    }
}

impl Reading<'_> {
    /// Where the document passes the test, if it does.
    pub fn find(&self, test: &TextTest) -> Result<Option<usize>> {
        self.find_in(test, &Piece::new(&self.body.text, 0))
    }

    fn find_in(&self, test: &TextTest, piece: &Piece<'_>) -> Result<Option<usize>> {
        let stop = self.corpus.stop;
        let here = |holds: bool| holds.then_some(piece.start);
        Ok(match test {
            TextTest::Word(terms) => {
                let found = piece
                    .terms
                    .get_or_init(|| self.vocabulary.locate(piece.text));
                // None is less than any offset.
                found[terms.clone()]
                    .iter()
                    .min()
                    .copied()
                    .flatten()
                    .map(|at| piece.start + at)
            }
            TextTest::Pattern(pattern) => {
                pattern.find(piece.text, stop)?.map(|at| piece.start + at)
            }
            TextTest::PatternOrName(pattern) => match pattern.find(piece.text, stop)? {
                None => {
                    let name = file_name(self.corpus.id(self.doc));
                    here(pattern.matches(name, stop)? || pattern.matches(&self.body.title, stop)?)
                }
                found => found,
            },
            TextTest::Among(docs) => here(docs.contains(self.doc)),
            TextTest::Within(unit, test) => self.find_within(*unit, test, piece)?,
            TextTest::Not(test) => here(self.find_in(test, piece)?.is_none()),
            TextTest::All(tests) => {
                let mut last = piece.start;
                for test in tests {
                    let Some(at) = self.find_in(test, piece)? else {
                        return Ok(None);
                    };
                    last = last.max(at);
                }
                Some(last)
            }
            TextTest::Any(tests) => first(tests.iter().map(|test| self.find_in(test, piece)))?,
        })
    }

    fn find_within(&self, unit: Unit, test: &TextTest, outer: &Piece<'_>) -> Result<Option<usize>> {
        let (text, within) = (&self.body.text, outer.start..outer.start + outer.text.len());
        let try_part = |part: Range<usize>| {
            self.corpus.stop.check()?;
            let (start, end) = (part.start.max(within.start), part.end.min(within.end));
            match text.get(start..end).filter(|part| !part.trim().is_empty()) {
                Some(part) => self.find_in(test, &Piece::new(part, start)),
                None => Ok(None),
            }
        };
        match unit {
            Unit::Line => first(lines(outer).map(|(range, _)| try_part(range))),
            Unit::Block => first(blocks(outer).into_iter().map(try_part)),
            Unit::Section => first(self.body.section_ranges().map(|(_, range)| try_part(range))),
            Unit::Task | Unit::OpenTask | Unit::DoneTask => {
                for task in self
                    .body
                    .tasks
                    .iter()
                    .filter(|task| unit.takes_task(task.done))
                {
                    self.corpus.stop.check()?;
                    if self.find_in(test, &Piece::new(&task.text, 0))?.is_some() {
                        let start = line_offset(text, task.line as usize);
                        if outer.text.len() == text.len() || within.contains(&start) {
                            return Ok(Some(start));
                        }
                    }
                }
                Ok(None)
            }
        }
    }
}

fn first(mut tries: impl Iterator<Item = Result<Option<usize>>>) -> Result<Option<usize>> {
    tries.find_map(Result::transpose).transpose()
}

fn lines<'a>(piece: &Piece<'a>) -> impl Iterator<Item = (Range<usize>, &'a str)> + use<'a> {
    let mut end = piece.start;
    piece.text.split_inclusive('\n').map(move |line| {
        end += line.len();
        (end - line.len()..end, line)
    })
}

/// Blank lines part blocks, and a heading, an item of a list or a fence starts one.
fn blocks(piece: &Piece<'_>) -> Vec<Range<usize>> {
    let (mut blocks, mut fence, mut is_open) = (Vec::<Range<usize>>::new(), None, false);
    for (range, line) in lines(piece) {
        let line = line.trim_start_matches([' ', '\t', '>']);
        let mark = line.split([' ', '\t']).next().unwrap_or_default();
        let number = mark
            .strip_suffix(['.', ')'])
            .filter(|number| number.parse::<u32>().is_ok());
        let is_item = matches!(mark, "-" | "*" | "+") || number.is_some();
        let is_heading = !mark.is_empty() && mark.bytes().all(|byte| byte == b'#');
        let is_rule = matches!(line.trim(), "" | "---");
        let its_fence = ["```", "~~~"]
            .into_iter()
            .find(|fence| line.starts_with(fence));
        match blocks.last_mut() {
            Some(block)
                if fence.is_some()
                    || is_open && !(is_item || is_heading || is_rule || its_fence.is_some()) =>
            {
                block.end = range.end;
            }
            _ => blocks.push(range),
        }
        is_open = !(is_heading || is_rule || its_fence.is_some());
        fence = match fence {
            Some(open) => Some(open).filter(|_| its_fence != fence),
            None => its_fence,
        };
    }
    blocks
}
