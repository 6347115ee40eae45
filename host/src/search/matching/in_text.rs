//! Tests that read a document's stored text.

use super::filter::file_name;
use crate::search::{
    Body, Corpus, Result, Task,
    analysis::{folded, terms},
    blocks,
    doc_set::{Doc, DocSet},
    query::{Pattern, Unit},
    rank::Spelling,
    text::line_offset,
};
use rustc_hash::FxHashMap;
use std::{
    cell::{OnceCell, RefCell},
    ops::Range,
};

pub enum TextTest {
    /// A word, by the numbers of the terms that it needs.
    Word(Range<usize>),
    Pattern(Pattern),
    /// In the text, or else in the title or the file's name.
    PatternOrName(Pattern),
    /// In the document's path or id.
    InPath(Pattern),
    /// A tag, folded and with its `#`, or one nested under it.
    Tag(String),
    /// A `Tag` and the documents that have it. Where no task has it, it counts for all of them.
    TaskTag(String, DocSet),
    /// A filter, which holds for all of a document or none of it.
    Among(DocSet),
    Within(Unit, Box<TextTest>),
    Not(Box<TextTest>),
    All(Vec<TextTest>),
    Any(Vec<TextTest>),
}

/// A tag as `TextTest::Tag` takes it.
pub fn tag_mark(tag: &str) -> String {
    format!(
        "#{}",
        folded(tag.trim_start_matches('#').trim_end_matches('/'))
    )
}

fn has_tag(text: &str, mark: &str) -> bool {
    let goes_on = |c: char| c.is_alphanumeric() || "-_".contains(c);
    text.contains('#')
        && folded(text)
            .split(mark)
            .skip(1)
            .any(|rest| !rest.starts_with(goes_on))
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
    corpus: &'a Corpus<'a>,
    vocabulary: &'a Vocabulary,
    doc: Doc,
    body: &'a Body,
    /// For each tag that was asked for, whether some task has it.
    task_tags: RefCell<FxHashMap<String, bool>>,
}

/// A part of the text, or a task.
struct Piece<'a> {
    text: &'a str,
    start: usize,
    task: Option<&'a Task>,
    terms: OnceCell<Vec<Option<usize>>>,
}

impl<'a> Piece<'a> {
    fn new(text: &'a str, start: usize) -> Self {
        Self {
            text,
            start,
            task: None,
            terms: OnceCell::new(),
        }
    }
}

impl<'a> Reading<'a> {
    pub fn new(
        corpus: &'a Corpus<'a>,
        vocabulary: &'a Vocabulary,
        doc: Doc,
        body: &'a Body,
    ) -> Self {
        Self {
            corpus,
            vocabulary,
            doc,
            body,
            task_tags: RefCell::default(),
        }
    }

    pub fn task_passes(&self, task: &Task, test: &TextTest) -> Result<bool> {
        self.corpus.stop.check()?;
        let piece = Piece {
            task: Some(task),
            ..Piece::new(&task.text, 0)
        };
        Ok(self.find_in(test, &piece)?.is_some())
    }

    fn is_on_a_task(&self, tag: &str) -> bool {
        let look = || self.body.tasks.iter().any(|task| has_tag(&task.text, tag));
        *self
            .task_tags
            .borrow_mut()
            .entry(tag.into())
            .or_insert_with(look)
    }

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
            TextTest::InPath(pattern) => here(pattern.matches(self.corpus.id(self.doc), stop)?),
            TextTest::Tag(tag) => here(has_tag(piece.text, tag)),
            TextTest::TaskTag(tag, docs) => here(
                docs.contains(self.doc) && (has_tag(piece.text, tag) || !self.is_on_a_task(tag)),
            ),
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
            Unit::Line => first(lines(outer).map(try_part)),
            Unit::Block => first(blocks(text, within.clone()).map(|block| try_part(block.range))),
            Unit::Section => first(self.body.section_ranges().map(|(_, range)| try_part(range))),
            Unit::Task | Unit::OpenTask | Unit::DoneTask => {
                if let Some(task) = outer.task {
                    let passes = unit.takes_task(task.done) && self.task_passes(task, test)?;
                    return Ok(passes.then_some(0));
                }
                for task in &self.body.tasks {
                    if unit.takes_task(task.done) && self.task_passes(task, test)? {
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

fn lines<'a>(piece: &Piece<'a>) -> impl Iterator<Item = Range<usize>> + use<'a> {
    let mut end = piece.start;
    piece.text.split_inclusive('\n').map(move |line| {
        end += line.len();
        end - line.len()..end
    })
}
