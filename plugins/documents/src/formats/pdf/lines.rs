//! Joins the spans of one column into lines.

use unicode_bidi::{Level, ParagraphBidiInfo};

use super::spans::{SAME_LINE, Span, is_space, position};
use crate::inline::{self, Position};
use crate::script::is_right_to_left;

/// The spans of each line, from the top and from the left.
pub fn rows<'s>(spans: &[&'s Span]) -> Vec<Vec<&'s Span>> {
    let mut spans = spans.to_vec();
    spans.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut rows: Vec<(&Span, Vec<&Span>)> = Vec::new();
    for span in spans {
        match rows.last_mut() {
            Some((longest, row)) if is_level(longest, span) => {
                if span.text.len() > longest.text.len() {
                    *longest = span;
                }
                row.push(span);
            }
            _ => rows.push((span, vec![span])),
        }
    }
    let sorted = |(_, mut row): (_, Vec<&'s Span>)| {
        row.sort_by(|a, b| a.left.total_cmp(&b.left));
        row
    };
    rows.into_iter().map(sorted).collect()
}

fn is_level(a: &Span, b: &Span) -> bool {
    let size = a.size.max(b.size).min(1.5 * a.size.min(b.size));
    (a.baseline - b.baseline).abs() < SAME_LINE * size
}

/// Each line as one span, with its text in the order of reading.
pub fn lines(spans: &[&Span]) -> Vec<Span> {
    rows(spans).iter().map(|row| join(row)).collect()
}

fn join(row: &[&Span]) -> Span {
    let (mut text, mut right, mut ends_in_space) = (String::new(), f32::MIN, false);
    let mut longest = row[0];
    for span in row {
        let gap = (span.left - right) / span.size;
        let overlaps = gap < -0.5;
        if !text.is_empty()
            && (ends_in_space && gap > 0.02 || overlaps || is_space(gap, &text, &span.text))
        {
            text.push(' ');
        }
        match position((span.size, span.baseline), (longest.size, longest.baseline)) {
            Position::Superscript if !text.is_empty() && gap < 0.3 => {
                text += &inline::superscript(&span.text, text.chars().next_back(), None)
            }
            _ => text += &span.text,
        }
        (right, ends_in_space) = (right.max(span.right), span.ends_in_space);
        if span.text.len() > longest.text.len() {
            longest = span;
        }
    }
    Span {
        text: logical(text),
        left: row[0].left,
        right,
        is_bold: row.iter().all(|span| span.is_bold),
        ends_in_space,
        ..*longest
    }
}

/// Reordering a line as if for display undoes the reordering that it was drawn with.
fn logical(visual: String) -> String {
    let backwards = visual.chars().filter(|c| is_right_to_left(*c)).count();
    if backwards == 0 {
        return visual;
    }
    let letters = visual.chars().filter(|c| c.is_alphabetic()).count();
    let level = if backwards * 2 >= letters {
        Level::rtl()
    } else {
        Level::ltr()
    };
    ParagraphBidiInfo::new(&visual, Some(level))
        .reorder_line(0..visual.len())
        .into_owned()
}
