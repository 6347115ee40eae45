//! Tests that read a document's stored text.

use super::filter::file_name;
use crate::search::{
    Body, Corpus, Result, Task,
    analysis::{folded, terms},
    blocks,
    doc_set::{Doc, DocSet},
    query::{Pattern, Unit},
    rank::Spelling,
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
    line_starts: OnceCell<Vec<usize>>,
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
            line_starts: OnceCell::new(),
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

    /// Adds the places where the test is passed: one for each line, block, section or task that it is
    /// about, or else one for each of `passages`.
    pub fn find_all(
        &self,
        test: &TextTest,
        passages: &[Range<usize>],
        spots: &mut Vec<usize>,
    ) -> Result<()> {
        let (text, known) = (&self.body.text, spots.len());
        let pattern = match test {
            TextTest::Within(unit, inner) => {
                let whole = Piece::new(text, 0);
                for spot in self.find_within(*unit, inner, &whole) {
                    spots.extend(spot?);
                }
                return Ok(());
            }
            TextTest::Pattern(pattern) | TextTest::PatternOrName(pattern) => pattern,
            _ => return Ok(()),
        };
        for range in passages {
            let found = pattern.find(&text[range.clone()], self.corpus.stop)?;
            spots.extend(found.map(|at| range.start + at));
        }
        // The only match may cross from one passage into the next.
        if spots.len() == known && passages.len() > 1 {
            spots.extend(pattern.find(text, self.corpus.stop)?);
        }
        Ok(())
    }

    fn line_start(&self, line: u32) -> usize {
        let starts = self.line_starts.get_or_init(|| {
            let ends = memchr::memchr_iter(b'\n', self.body.text.as_bytes());
            [0].into_iter().chain(ends.map(|at| at + 1)).collect()
        });
        let start = starts.get((line as usize).saturating_sub(1));
        start.copied().unwrap_or(self.body.text.len())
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
            TextTest::Within(unit, test) => first(self.find_within(*unit, test, piece))?,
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

    /// For each line, block, section or task of `outer`, where it passes the test.
    fn find_within<'b>(
        &'b self,
        unit: Unit,
        test: &'b TextTest,
        outer: &'b Piece<'b>,
    ) -> Box<dyn Iterator<Item = Result<Option<usize>>> + 'b> {
        let (text, start, end) = (&self.body.text, outer.start, outer.start + outer.text.len());
        let try_part = move |part: Range<usize>| {
            self.corpus.stop.check()?;
            let (start, end) = (part.start.max(start), part.end.min(end));
            match text.get(start..end).filter(|part| !part.trim().is_empty()) {
                Some(part) => self.find_in(test, &Piece::new(part, start)),
                None => Ok(None),
            }
        };
        let try_task = move |task: &Task| {
            if !(unit.takes_task(task.done) && self.task_passes(task, test)?) {
                return Ok(None);
            }
            let is_anywhere = outer.task.is_some() || outer.text.len() == text.len();
            Ok(Some(self.line_start(task.line))
                .filter(|at| is_anywhere || (start..end).contains(at)))
        };
        match (unit, outer.task) {
            (Unit::Line, _) => Box::new(lines(outer).map(try_part)),
            (Unit::Block, _) => {
                Box::new(blocks(text, start..end).map(move |block| try_part(block.range)))
            }
            (Unit::Section, _) => Box::new(
                self.body
                    .section_ranges()
                    .map(move |(_, range)| try_part(range)),
            ),
            (_, Some(task)) => Box::new([task].into_iter().map(try_task)),
            (_, None) => Box::new(self.body.tasks.iter().map(try_task)),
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
