//! The places where a vault's Markdown is not CommonMark: Logseq's outlines, and git's conflict marks.

use std::borrow::Cow;
use std::cell::Cell;

thread_local! {
    static IS_LOGSEQ: Cell<bool> = const { Cell::new(false) };
}

/// Every call has an instance of its own and serves one vault, so this holds for all that it parses.
pub fn use_logseq(is_logseq: bool) {
    IS_LOGSEQ.set(is_logseq);
}

pub fn is_logseq() -> bool {
    IS_LOGSEQ.get()
}

/// The text for the parser, which has the same offsets, and where the first conflict starts.
pub fn masked(text: &str) -> (Cow<'_, str>, Option<usize>) {
    let (mut masked, mut first_conflict) = (Cow::Borrowed(text), None);
    let has_outline = is_logseq() && text.contains("\n\t- ");
    if !has_outline && memchr::memmem::find(text.as_bytes(), b"<<<<<<<").is_none() {
        return (masked, None);
    }
    let (mut start, mut conflict, mut is_under_item) = (0, None, false);
    for line in text.split_inclusive('\n') {
        match line.trim_end() {
            mark if mark.starts_with("<<<<<<<") => conflict = Some(start),
            // It would make a heading of the line above.
            "=======" if conflict.is_some() => {
                masked.to_mut().replace_range(start..=start, "x");
                first_conflict = first_conflict.or(conflict.take());
            }
            // Logseq indents the children of a heading, which has no bullet, and CommonMark reads that as code.
            _ if has_outline && line.starts_with('\t') && !is_under_item => {
                masked.to_mut().replace_range(start..=start, "\n");
            }
            "" => {}
            _ if !line.starts_with([' ', '\t']) => is_under_item = line.starts_with('-'),
            _ => {}
        }
        start += line.len();
    }
    (masked, first_conflict)
}
