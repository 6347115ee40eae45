//! A regular expression whose work is bounded, and can be stopped.

use crate::search::{Result, Stop};
use regex_automata::{Anchored, Input, meta::Regex};
use regex_syntax::{
    ParserBuilder,
    hir::{Hir, HirKind, LookSet, Repetition},
};

/// One step of a search costs at most the size of the expression times two of these.
const LONGEST_MATCH: usize = 64 << 10;
/// Characters and classes, with counted repetitions written out.
const LARGEST: usize = 5000;
const DEEPEST: u32 = 50;
/// After this many false starts in a window, the exact search is the quicker one.
const MOST_TRIES: usize = 64;

#[derive(Debug)]
pub struct BoundedRegex {
    exact: Regex,
    /// Without its word boundaries. Beside any character but ASCII's they take the slowest engine,
    /// so this finds the places where the exact one is worth trying.
    relaxed: Option<Regex>,
}

impl BoundedRegex {
    pub fn new(source: &str, match_case: bool) -> Option<Self> {
        let mut parser = ParserBuilder::new();
        parser
            .case_insensitive(!match_case)
            .multi_line(true)
            .crlf(true)
            .nest_limit(DEEPEST);
        let syntax = parser
            .build()
            .parse(source)
            .ok()
            .filter(|syntax| size(syntax) <= LARGEST)?;
        let build = |syntax: &Hir| Regex::builder().build_from_hir(syntax).ok();
        let has_boundary = syntax.properties().look_set().contains_word_unicode();
        Some(Self {
            exact: build(&syntax)?,
            relaxed: has_boundary
                .then(|| build(&without_word_boundaries(&syntax)))
                .flatten(),
        })
    }

    /// Where the first match starts.
    pub fn find(&self, text: &str, stop: Stop<'_>) -> Result<Option<usize>> {
        let mut start = 0;
        loop {
            let end = text.ceil_char_boundary(start + 2 * LONGEST_MATCH);
            let found = self.find_in(Input::new(text).span(start..end), stop)?;
            if found.is_some() || end == text.len() {
                return Ok(found);
            }
            start = text.floor_char_boundary(start + LONGEST_MATCH);
        }
    }

    fn find_in(&self, mut input: Input<'_>, stop: Stop<'_>) -> Result<Option<usize>> {
        stop.check()?;
        for relaxed in std::iter::repeat_n(&self.relaxed, MOST_TRIES).flatten() {
            let Some(candidate) = relaxed.find(input.clone()) else {
                return Ok(None);
            };
            input.set_start(candidate.start());
            if self.exact.is_match(input.clone().anchored(Anchored::Yes)) {
                return Ok(Some(candidate.start()));
            }
            stop.check()?;
            input.set_start(candidate.start() + 1);
        }
        Ok(self.exact.find(input).map(|found| found.start()))
    }
}

fn size(syntax: &Hir) -> usize {
    let inner = syntax
        .kind()
        .subs()
        .iter()
        .map(size)
        .fold(0, usize::saturating_add);
    match syntax.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(times) => {
            inner.saturating_mul(times.max.unwrap_or(times.min).max(1) as usize)
        }
        _ => inner.max(1),
    }
}

fn without_word_boundaries(syntax: &Hir) -> Hir {
    match syntax.kind() {
        HirKind::Look(look) if LookSet::singleton(*look).contains_word_unicode() => Hir::empty(),
        HirKind::Repetition(times) => Hir::repetition(Repetition {
            sub: without_word_boundaries(&times.sub).into(),
            ..*times
        }),
        HirKind::Capture(group) => without_word_boundaries(&group.sub),
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(without_word_boundaries).collect()),
        HirKind::Alternation(parts) => {
            Hir::alternation(parts.iter().map(without_word_boundaries).collect())
        }
        _ => syntax.clone(),
    }
}
