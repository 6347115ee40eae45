//! Infers a table's columns from where its text stands.

use std::ops::Range;

use super::super::paragraphs::is_list_marker;
use super::super::spans::{Span, TYPEWRITER_SPACE};
use super::is_value;

/// A narrower gap is a space, in ems.
const NARROWEST_GUTTER: f32 = 0.7;
const CURRENCIES: [&str; 6] = ["$", "€", "£", "¥", "₩", "\\"];

/// The text of one cell on one line.
#[derive(Clone)]
pub struct Piece<'s> {
    pub spans: Vec<&'s Span>,
    pub left: f32,
    pub right: f32,
    /// The columns that it stands in, once they are known.
    pub columns: Range<usize>,
}

impl<'s> Piece<'s> {
    pub fn new(spans: Vec<&'s Span>, columns: Range<usize>) -> Self {
        let (left, right) = (
            spans[0].left,
            spans.iter().map(|span| span.right).fold(f32::MIN, f32::max),
        );
        Self {
            spans,
            left,
            right,
            columns,
        }
    }

    pub fn is_value(&self) -> bool {
        self.spans.iter().all(|span| is_value(&span.text))
    }

    pub fn text(&self) -> &str {
        &self.spans[0].text
    }

    pub fn middle(&self) -> f32 {
        (self.left + self.right) / 2.0
    }
}

/// Splits a line, whose spans go from left to right. A bullet or a currency sign belongs to what follows it.
pub fn pieces<'s>(line: &[&'s Span]) -> Vec<Piece<'s>> {
    let is_joined = |last: &&Span, next: &&Span| {
        let gap = (next.left - last.right) / last.size.max(next.size);
        let is_marker = is_list_marker(&last.text)
            && gap < 3.0
            && !is_value(&next.text)
            && (!is_value(&last.text) || std::ptr::eq(*last, line[0]) || last.text.contains('•'));
        next.rule.is_none_or(|x| x < last.right)
            && (gap
                < if is_value(&last.text) && is_value(&next.text) {
                    TYPEWRITER_SPACE
                } else {
                    NARROWEST_GUTTER
                }
                || is_marker
                || CURRENCIES.contains(&last.text.as_str())
                || next.text == "%" && gap < 1.5)
    };
    line.chunk_by(is_joined)
        .map(|spans| Piece::new(spans.into(), 0..0))
        .collect()
}

/// The columns that `piece` reaches into. If there is none, the range is empty and lies where it would be.
pub fn overlapped(columns: &[Range<f32>], piece: &Piece<'_>) -> Range<usize> {
    let start = columns.partition_point(|column| column.end <= piece.left);
    start
        ..columns
            .partition_point(|column| column.start < piece.right)
            .max(start)
}

/// Gives the columns, and places each piece in them.
///
/// The lines with the most cells are taken first. A piece of a later line that reaches into several of
/// their columns is then a merged cell, and does not join them.
pub fn assign(lines: &mut [Vec<Piece<'_>>]) -> Vec<Range<f32>> {
    let mut order = Vec::from_iter(0..lines.len());
    order.sort_by_key(|index| {
        std::cmp::Reverse((
            lines[*index].len(),
            lines[*index]
                .iter()
                .filter(|piece| piece.is_value())
                .count(),
        ))
    });
    let mut columns = Vec::<Range<f32>>::new();
    for line in order.iter().map(|index| &lines[*index]) {
        for piece in line.iter().filter(|_| line.len() > 1) {
            match overlapped(&columns, piece) {
                own if own.is_empty() => columns.insert(own.start, piece.left..piece.right),
                own if own.len() == 1 => {
                    let column = &mut columns[own.start];
                    *column = column.start.min(piece.left)..column.end.max(piece.right);
                }
                _ => {}
            }
        }
    }
    while let Some(left) = misaligned(lines, &columns) {
        columns[left].end = columns.remove(left + 1).end;
    }
    for piece in lines.iter_mut().flatten().filter(|_| !columns.is_empty()) {
        piece.columns = overlapped(&columns, piece);
        if piece.columns.is_empty() {
            let distance = |index: &usize| {
                (columns[*index].start - piece.right).max(piece.left - columns[*index].end)
            };
            let nearest = (0..columns.len())
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                .unwrap_or(0);
            piece.columns = nearest..nearest + 1;
        }
    }
    columns
}

/// The left one of two columns that are really one, as when a header stands left of its figures. One of
/// them has text on very few lines, and on none of those has the other any.
fn misaligned(lines: &[Vec<Piece<'_>>], columns: &[Range<f32>]) -> Option<usize> {
    let mut used = vec![Vec::new(); columns.len()];
    for (number, line) in lines.iter().enumerate() {
        let own = line.iter().map(|piece| (overlapped(columns, piece), piece));
        for (own, piece) in own.filter(|(own, _)| own.len() == 1) {
            used[own.start].push((number, piece.spans[0].rule));
        }
    }
    let is_pair = |left: &usize| {
        let (a, b) = (&used[*left], &used[left + 1]);
        let is_above = |upper: &[(usize, _)], lower: &[(usize, _)]| {
            upper.last().map(|one| one.0) < lower.first().map(|one| one.0)
                && upper.last().is_none_or(|last| last.0 < 4)
        };
        let is_ruled = b
            .iter()
            .any(|(_, rule)| rule.is_some_and(|x| x > columns[*left].end));
        let are_apart = a
            .iter()
            .all(|one| b.binary_search_by_key(&one.0, |other| other.0).is_err());
        // The labels of a table are often indented to different depths.
        !is_ruled
            && are_apart
            && (*left == 0
                || is_above(a, b)
                || is_above(b, a)
                || columns[left + 1].start - columns[*left].end < 6.0)
    };
    let gap = |left: &usize| columns[left + 1].start - columns[*left].end;
    (0..columns.len().saturating_sub(1))
        .filter(is_pair)
        .min_by(|a, b| gap(a).total_cmp(&gap(b)))
}
