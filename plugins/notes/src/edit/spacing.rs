//! Keeps new text from running into the blocks beside it.

use std::ops::Range;

use crate::markdown::{Block, BlockKind, Structure, block_id, is_item};
use crate::text::{Splice, line_end};

/// `lines` without the blank lines at either end.
pub fn written_part(note: &str, lines: Range<usize>) -> Range<usize> {
    let text = &note[lines.clone()];
    if text.trim().is_empty() {
        return lines.start..lines.start;
    }
    let blank = &text[..text.len() - text.trim_start().len()];
    lines.start + blank.rfind('\n').map_or(0, |at| at + 1)
        ..line_end(note, lines.start + text.trim_end().len())
}

/// Puts `text` at `range` so that it runs into neither the line before nor the one after.
pub fn whole_lines(note: &str, parsed: &Structure, range: Range<usize>, text: &str) -> Splice {
    let ends_line = |text: &str| text.is_empty() || text.ends_with('\n');
    let (before, after) = (&note[..range.start], &note[range.end..]);
    let mut text = text.to_owned();
    if text.is_empty() {
        return Splice { range, text };
    }
    if !ends_line(before) && !text.starts_with('\n') {
        text.insert(0, '\n');
    }
    let own_lines = if ends_line(before) { &text } else { &text[1..] };
    if runs_into(before, &parsed.blocks, own_lines) {
        text.insert(0, '\n');
    }
    if !ends_line(&text) && (ends_line(&note[..range.end]) || !after.is_empty()) {
        text.push('\n');
    }
    // The line end in front keeps a rule from reading as front matter.
    let alone = format!("\n{text}");
    if !after.is_empty() && runs_into(&alone, &Structure::parse(&alone).blocks, after) {
        text.push('\n');
    }
    Splice { range, text }
}

/// Whether `next` needs a blank line between it and `before`, whose blocks are among `blocks`.
fn runs_into(before: &str, blocks: &[Block], next: &str) -> bool {
    let mut lines = next.lines();
    let (first, second) = (
        lines.next().unwrap_or_default(),
        lines.next().unwrap_or_default(),
    );
    let started = &blocks[..blocks.partition_point(|block| block.range.start < before.len())];
    let Some(block) = started
        .last()
        .filter(|block| block.range.end >= before.len())
    else {
        return false;
    };
    let last = before.lines().next_back().unwrap_or_default();
    if first.trim().is_empty() || last.trim().is_empty() {
        return false;
    }
    let is_indented = first.starts_with([' ', '\t']);
    match block.kind {
        BlockKind::Heading | BlockKind::Code | BlockKind::Rule => false,
        BlockKind::Html => true,
        _ if is_heading(first) => false,
        BlockKind::Table => {
            let is_rule = second.contains('-') && second.chars().all(|c| "|-: ".contains(c));
            !is_row(first, last) || is_rule || last.starts_with('^')
        }
        BlockKind::Quote => {
            !first.starts_with('>') || first.trim_start_matches(['>', ' ']).starts_with("[!")
        }
        BlockKind::List => {
            !is_item(first) && (!is_indented || is_underline(first) || block_id(last).is_some())
        }
        BlockKind::Definition(_) => !is_definition(first) && !is_indented,
        BlockKind::Paragraph => {
            block_id(last).is_some()
                || is_underline(first)
                || is_underline(second) && !is_item(first)
                || is_definition(first)
                || first.starts_with("%%") && !second.is_empty()
                || first.starts_with('|') && !last.starts_with('|')
        }
    }
}

pub fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

/// Whether `line` would make a heading of a paragraph above it.
fn is_underline(line: &str) -> bool {
    let line = line.trim();
    !line.is_empty()
        && ['-', '=']
            .iter()
            .any(|&mark| line.chars().all(|c| c == mark))
}

/// Whether `line` is a row of the table that ends with the row `above`.
pub fn is_row(line: &str, above: &str) -> bool {
    line.trim_start().starts_with('|') || !above.trim_start().starts_with('|') && line.contains('|')
}

pub fn is_definition(line: &str) -> bool {
    let label = line
        .strip_prefix('[')
        .and_then(|rest| rest.split_once("]:"));
    label.is_some_and(|(label, rest)| {
        !label.contains(['[', ']']) && (label.starts_with('^') || rest.contains(['/', '.']))
    })
}
