//! From a file's bytes to text, and back without disturbing the bytes that an edit leaves alone.

mod data_uris;
mod encoding;
mod pages;
mod view;

use std::borrow::Cow;
use std::ops::Range;

use sha2::{Digest, Sha256};

pub use data_uris::Placeholders;
pub use encoding::Decoded;
pub use notedock_text::{composed, first_chars, line_at, line_start, shortened};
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

/// Where the line after the one that holds `offset` starts.
pub fn line_end(text: &str, offset: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[offset..]).map_or(text.len(), |at| offset + at + 1)
}

/// `text` on one line, and composed.
pub fn composed_line(text: &str) -> String {
    composed(&notedock_text::one_line(text)).into_owned()
}
