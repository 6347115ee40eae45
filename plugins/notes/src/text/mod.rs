//! From a file's bytes to text, and back without disturbing the bytes that an edit leaves alone.

mod data_uris;
mod detect;
mod encoding;
mod pages;
mod view;

use std::borrow::Cow;
use std::ops::Range;

use sha2::{Digest, Sha256};
use unicode_normalization::char::{canonical_combining_class, compose};

pub use data_uris::StandIns;
pub use detect::{Hint, encoding_called, take_hint_from};
pub use encoding::Decoded;
pub use pages::pages;
pub use view::{Rewritten, View};

/// Puts `text` in the place of `range`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

/// `text` with `splices` made. They are in order and do not overlap.
pub fn spliced(text: &str, splices: &[Splice]) -> String {
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for splice in splices {
        result.push_str(&text[done..splice.range.start]);
        result.push_str(&splice.text);
        done = splice.range.end;
    }
    result + &text[done..]
}

/// The character that `base` and `next` make together, if any.
fn joined(base: char, next: char) -> Option<char> {
    if !('\u{300}'..'\u{309b}').contains(&next) {
        return None;
    }
    compose(base, next)
}

/// `text` with accents and Hangul letters joined to their base, as keyboards type them.
///
/// Unlike NFC, this never swaps one character for another, such as a compatibility ideograph.
pub fn composed(text: &str) -> Cow<'_, str> {
    let may_join = |c: char| {
        ('\u{300}'..'\u{309b}').contains(&c)
            && (('\u{900}'..'\u{1200}').contains(&c) || canonical_combining_class(c) != 0)
    };
    if text.is_ascii() || !text.chars().any(may_join) {
        return Cow::Borrowed(text);
    }
    let mut result = String::with_capacity(text.len());
    for c in text.chars() {
        match result.chars().next_back().and_then(|base| joined(base, c)) {
            Some(whole) => {
                result.pop();
                result.push(whole);
            }
            None => result.push(c),
        }
    }
    Cow::Owned(result)
}

/// A note as callers get it: as it is stored, but composed if it is stored decomposed.
pub fn readable(bytes: &[u8]) -> String {
    let text = Decoded::new(bytes).into_lines();
    match composed(&text) {
        Cow::Owned(whole) if View::new(bytes).is_decomposed => whole,
        _ => text.into_owned(),
    }
}

/// The SHA-256 of a file, which the host checks before a write.
pub fn digest(bytes: &[u8]) -> Vec<u8> {
    Sha256::digest(bytes).to_vec()
}

/// The short name of a file's contents that callers pass back.
pub fn version(bytes: &[u8]) -> String {
    digest(bytes)[..8]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// The number, from 1, of the line that holds `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count()
}

/// Numbers the lines of many offsets in one text. Ascending offsets take one pass in all.
pub struct LineCounter<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            offset: 0,
            line: 1,
        }
    }

    pub fn line_at(&mut self, offset: usize) -> usize {
        let ends =
            |range: Range<usize>| memchr::memchr_iter(b'\n', &self.text.as_bytes()[range]).count();
        self.line = if offset < self.offset {
            self.line - ends(offset..self.offset)
        } else {
            self.line + ends(self.offset..offset)
        };
        self.offset = offset;
        self.line
    }
}

/// Where the line that holds `offset` starts.
pub fn line_start(text: &str, offset: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..offset]).map_or(0, |at| at + 1)
}

/// Where the line after the one that holds `offset` starts.
pub fn line_end(text: &str, offset: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[offset..]).map_or(text.len(), |at| offset + at + 1)
}

/// The first `count` characters of `text`.
pub fn first_chars(text: &str, count: usize) -> &str {
    text.char_indices()
        .nth(count)
        .map_or(text, |(at, _)| &text[..at])
}

/// `text` cut to `count` characters, with a mark if it was cut.
pub fn shortened(text: &str, count: usize) -> String {
    let kept = first_chars(text, count);
    if kept.len() < text.len() {
        format!("{kept}…")
    } else {
        kept.to_owned()
    }
}

/// `text` on one line, composed, with single spaces.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    composed(
        &words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" "),
    )
    .into_owned()
}
