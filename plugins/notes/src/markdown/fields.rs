//! Properties in a note's text: Dataview's `key:: value` and `[key:: value]`, and Logseq's.

use std::ops::Range;

use super::is_item;
use crate::text::{line_end, line_start};

const LONGEST_KEY: usize = 100;
const LONGEST_BRACKETED_VALUE: usize = 1000;

#[derive(Clone, Debug)]
pub struct Field {
    pub key: String,
    pub value: Range<usize>,
    /// With its brackets, or else from its key to the end of its value.
    pub whole: Range<usize>,
    /// It is in the run of such lines that the note starts with, where Logseq describes the page.
    pub is_leading: bool,
}

impl Field {
    /// The parts of the value between commas, without the marks of a link or a tag.
    pub fn items(&self, text: &str) -> Vec<Range<usize>> {
        let mut items = Vec::new();
        let mut start = self.value.start;
        for part in text[self.value.clone()].split(',') {
            let rest = part.trim_start_matches([' ', '#', '[']);
            let (at, length) = (
                start + part.len() - rest.len(),
                rest.trim_end_matches([' ', ']']).len(),
            );
            // Several tags may stand side by side, and are found as tags.
            if length > 0 && !rest.contains('#') {
                items.push(at..at + length);
            }
            start += part.len() + 1;
        }
        items
    }
}

/// The fields from `body` on and outside `code`, which is in order, and where the leading ones end.
pub fn find(text: &str, body: usize, code: &[Range<usize>]) -> (Vec<Field>, usize) {
    let (mut fields, mut leading_end, mut line) = (Vec::new(), body, 0..0);
    for at in memchr::memmem::find_iter(&text.as_bytes()[body..], "::").map(|at| body + at) {
        let next_code = code.get(code.partition_point(|range| range.end <= at));
        if next_code.is_some_and(|range| range.start <= at) {
            continue;
        }
        if at >= line.end {
            line = line_start(text, at)..line_end(text, at);
        }
        let near = text
            .ceil_char_boundary(at.saturating_sub(LONGEST_KEY))
            .max(line.start);
        let (before, after) = (&text[near..at], &text[at + 2..line.end]);
        let is_spaced = after.is_empty() || after.starts_with(char::is_whitespace);
        let bracketed = before.rfind(['[', '(']).and_then(|open| {
            let is_square = before[open..].starts_with('[');
            let length = closed_length(after, if is_square { ('[', ']') } else { ('(', ')') })?;
            let is_link = before[..open].ends_with('[') || after[length + 1..].starts_with('(');
            (is_spaced || is_square && !is_link).then_some((
                key(&before[open + 1..])?,
                length,
                near + open..at + 3 + length,
            ))
        });
        let whole_line = || {
            let written = without_margin(before);
            let key = key(written)
                .filter(|key| near == line.start && (is_spaced || !is_code(key, after)))?;
            Some((
                key,
                after.len(),
                at - written.len()..at + 2 + after.trim_end().len(),
            ))
        };
        let is_leading = bracketed.is_none() && line.start == leading_end;
        let Some((key, length, whole)) = bracketed.or_else(whole_line) else {
            continue;
        };
        let value = after[..length].trim_start();
        let start = at + 2 + length - value.len();
        if is_leading {
            leading_end = line.end;
        }
        fields.push(Field {
            key: key.to_owned(),
            value: start..start + value.trim_end().len(),
            whole,
            is_leading,
        });
    }
    (fields, leading_end)
}

/// How much of `text` comes before the bracket that closes one already open.
fn closed_length(text: &str, (open, close): (char, char)) -> Option<usize> {
    let mut depth = 1;
    let closes = |&(_, c): &(usize, char)| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    };
    text.char_indices()
        .take(LONGEST_BRACKETED_VALUE)
        .find(closes)
        .map(|(at, _)| at)
}

/// A line's start without the marks of a quote or a list item.
fn without_margin(line: &str) -> &str {
    let line = line.trim_start_matches([' ', '\t', '>']);
    match line.split_once(' ') {
        Some((_, rest)) if is_item(line) => rest,
        _ => line,
    }
}

/// Whether a line is more likely `std::vector<int> is…` than a field such as `status::done`.
fn is_code(key: &str, value: &str) -> bool {
    let value = value.trim_end();
    let is_name = key.is_ascii()
        && value.starts_with(|c: char| c.is_ascii_alphabetic() || "_~:*{".contains(c));
    is_name && (key == "std" || key.contains(' ') || value.contains([' ', '(', '<', ';', ':', '_']))
}

fn key(written: &str) -> Option<&str> {
    let key = written.trim().trim_matches(['*', '_']);
    let is_name =
        (key.chars()).all(|c| !c.is_ascii() || c.is_ascii_alphanumeric() || " -_/.".contains(c));
    (is_name && !key.is_empty()).then_some(key)
}
