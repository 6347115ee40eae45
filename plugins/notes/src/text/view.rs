//! A note as edits see it: composed, with `\n` line ends, and mapped back to the stored text.

use notedock_text::joined;
use unicode_normalization::UnicodeNormalization;

use super::{Decoded, Splice, composed};

pub struct View<'a> {
    pub text: String,
    file: Decoded<'a>,
    /// Pairs of offsets, in the view and in the stored text, after each place where they drift.
    anchors: Vec<(usize, usize)>,
    line_end: &'static str,
    /// More of its accented letters and syllables are stored in parts than whole.
    pub(super) is_decomposed: bool,
}

/// A file after its links or its tags were changed.
pub struct Rewritten {
    pub bytes: Vec<u8>,
    /// How many were.
    pub count: usize,
}

impl Rewritten {
    /// None if there is nothing to change.
    pub fn new(view: &View, splices: &[Splice], count: usize) -> Result<Option<Self>, String> {
        if splices.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            bytes: view.splice(splices)?,
            count,
        }))
    }
}

impl<'a> View<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let file = Decoded::new(bytes);
        let stored: &str = &file.text;
        let classic_mac = !stored.contains('\n') && stored.contains('\r');
        let mut text = String::with_capacity(stored.len());
        let mut anchors = vec![(0, 0)];
        let (mut lf, mut crlf, mut joins, mut whole) = (0, 0, 0, 0);
        let mut chars = stored.char_indices().peekable();
        while let Some((start, mut c)) = chars.next() {
            let first = c;
            if c == '\r' && chars.next_if(|&(_, next)| next == '\n').is_some() {
                (c, crlf) = ('\n', crlf + 1);
            } else if c == '\n' || (c == '\r' && classic_mac) {
                (c, lf) = ('\n', lf + 1);
            } else if !c.is_ascii() || chars.peek().is_some_and(|(_, next)| !next.is_ascii()) {
                while let Some(both) = chars.peek().and_then(|&(_, next)| joined(c, next)) {
                    c = both;
                    chars.next();
                }
                joins += usize::from(c != first);
                whole += usize::from(c == first && std::iter::once(c).nfd().nth(1).is_some());
            }
            text.push(c);
            let end = chars.peek().map_or(stored.len(), |&(at, _)| at);
            if end - start != c.len_utf8() {
                anchors.push((text.len(), end));
            }
        }
        let line_end = match (classic_mac, crlf > lf) {
            (true, _) => "\r",
            (_, true) => "\r\n",
            _ => "\n",
        };
        Self {
            text,
            file,
            anchors,
            line_end,
            is_decomposed: joins > whole,
        }
    }

    /// A caller's text in the form of the view.
    pub fn adopt(&self, text: &str) -> String {
        let text = composed(text).replace("\r\n", "\n");
        if self.line_end == "\r" {
            text.replace('\r', "\n")
        } else {
            text
        }
    }

    /// The file after `splices` to the view, with new text in the note's own line ends and form.
    pub fn splice(&self, splices: &[Splice]) -> Result<Vec<u8>, String> {
        let stored = |splice: &Splice| {
            let text = splice.text.replace('\n', self.line_end);
            Splice {
                range: self.stored_offset(splice.range.start)..self.stored_offset(splice.range.end),
                text: if self.is_decomposed {
                    decomposed(&text)
                } else {
                    text
                },
            }
        };
        self.file
            .splice(&splices.iter().map(stored).collect::<Vec<_>>())
    }

    fn stored_offset(&self, offset: usize) -> usize {
        let (view, stored) =
            self.anchors[self.anchors.partition_point(|&(at, _)| at <= offset) - 1];
        stored + offset - view
    }
}

/// Takes apart only the characters that `composed` puts together again.
fn decomposed(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    for c in text.chars() {
        let parts: String = std::iter::once(c).nfd().collect();
        if composed(&parts).chars().eq([c]) {
            result.push_str(&parts);
        } else {
            result.push(c);
        }
    }
    result
}
