//! Cuts a long text into pages that fit a tool's reply.

use std::ops::Range;

/// The most that a page takes as a JSON string.
const PAGE_BYTES: usize = 16_000;

/// At least one page. Pages end at a line's end where they can, and together are the whole text.
pub fn pages(text: &str) -> Vec<Range<usize>> {
    let mut pages = Vec::new();
    let (mut start, mut size, mut line, mut size_at_line) = (0, 0, 0, 0);
    for (at, c) in text.char_indices() {
        let cost = match c {
            // Free, so that a note has the same pages whichever line ends it has.
            '\r' if text[at + 1..].starts_with('\n') => 0,
            '\n' | '\r' | '\t' | '"' | '\\' => 2,
            '\0'..' ' => 6,
            _ => c.len_utf8(),
        };
        if size + cost > PAGE_BYTES {
            let (end, used) = if size_at_line > PAGE_BYTES / 2 {
                (line, size_at_line)
            } else {
                (at, size)
            };
            pages.push(start..end);
            (start, size, size_at_line) = (end, size - used, 0);
        }
        size += cost;
        if c == '\n' {
            (line, size_at_line) = (at + 1, size);
        }
    }
    pages.push(start..text.len());
    pages
}
