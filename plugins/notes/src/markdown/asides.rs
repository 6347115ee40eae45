//! Finds `$$` math and `%%` comments, whose lines CommonMark may take for headings.

use std::ops::Range;

use super::Heading;
use crate::text::line_start;

/// The math and comments from `body` on, in order. `code` is in order too.
///
/// A false pair would hide real headings and so widen a section, so a doubtful mark opens nothing.
pub fn find(text: &str, body: usize, code: &[Range<usize>]) -> Vec<Range<usize>> {
    let is_mark = |&(at, _): &(usize, &str)| {
        let next_code = code.get(code.partition_point(|range| range.end <= at));
        at >= body && next_code.is_none_or(|range| range.start > at) && !text[..at].ends_with('\\')
    };
    let mut marks: Vec<(usize, &str)> = ["$$", "%%"]
        .into_iter()
        .flat_map(|mark| memchr::memmem::find_iter(text.as_bytes(), mark).map(move |at| (at, mark)))
        .filter(is_mark)
        .collect();
    marks.sort_unstable();
    let mut asides: Vec<Range<usize>> = Vec::new();
    for (index, &(open, mark)) in marks.iter().enumerate() {
        if asides.last().is_some_and(|last| open < last.end) {
            continue;
        }
        let close = marks[index + 1..].iter().find(|next| next.1 == mark);
        let Some(&(close, _)) = close else { continue };
        let (inside, after) = (&text[open + 2..close], &text[close + 2..]);
        let opens_own_pair =
            inside.ends_with('\n') && after.lines().next().is_some_and(|line| line.contains(mark));
        if !opens_own_pair && is_pair(mark, &text[..open], inside) {
            asides.push(open..close + 2);
        }
    }
    asides
}

fn is_pair(mark: &str, before: &str, inside: &str) -> bool {
    let Some((first, rest)) = inside.split_once('\n') else {
        return true;
    };
    let margin = before.trim_end_matches([' ', '\t', '>']);
    let starts_line = margin.is_empty() || margin.ends_with('\n');
    let has_gap = inside.contains("\n\n") || inside.contains("\n\r\n");
    if mark == "%%" {
        return starts_line || (!has_gap && before.ends_with(' '));
    }
    let has_heading = rest.lines().any(|line| line.starts_with('#'));
    (starts_line && first.trim().is_empty()) || (!has_heading && (starts_line || !has_gap))
}

/// Whether `heading` is only a line of math or comment, or a rule under one.
pub fn hide(asides: &[Range<usize>], text: &str, heading: &Heading) -> bool {
    let last = line_start(text, heading.lines.end - 1);
    let words = &text[heading.lines.start..last.max(heading.lines.start)];
    let next = asides.get(asides.partition_point(|aside| aside.end <= heading.lines.start));
    let around = asides.get(asides.partition_point(|aside| aside.end <= last));
    let is_all_words = |aside: &Range<usize>| {
        !words.is_empty()
            && aside.start <= heading.lines.end - text[heading.lines.clone()].trim_start().len()
            && aside.end >= heading.lines.start + words.trim_end().len()
    };
    around.is_some_and(|aside| aside.start < last) || next.is_some_and(is_all_words)
}
