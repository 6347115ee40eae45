//! Compares texts: to change no more than differs, and to show what changed.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, group_diff_ops};

use crate::text::{Splice, shortened};

/// The work of a comparison grows with the square of the lines that differ.
const MOST_DIFFERING_LINES: usize = 6000;
const SHOWN_BYTES: usize = 3000;
const SHOWN_CHARS_A_LINE: usize = 240;

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn compare(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut balance: FxHashMap<&str, isize> = FxHashMap::default();
    old.iter()
        .for_each(|line| *balance.entry(line).or_default() += 1);
    new.iter()
        .for_each(|line| *balance.entry(line).or_default() -= 1);
    if balance
        .values()
        .map(|count| count.unsigned_abs())
        .sum::<usize>()
        <= MOST_DIFFERING_LINES
    {
        return capture_diff_slices(Algorithm::Myers, old, new);
    }
    let same = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    vec![
        DiffOp::Equal {
            old_index: 0,
            new_index: 0,
            len: same,
        },
        DiffOp::Replace {
            old_index: same,
            old_len: old.len() - same,
            new_index: same,
            new_len: new.len() - same,
        },
    ]
}

/// Smaller splices with the effect of `splice`. What they leave alone keeps its stored form.
pub fn narrowed(note: &str, splice: &Splice) -> Vec<Splice> {
    let (old, new) = (lines(&note[splice.range.clone()]), lines(&splice.text));
    let mut splices = Vec::new();
    let (mut at, mut old_line, mut new_line) = (splice.range.start, 0, 0);
    for op in compare(&old, &new) {
        let removed = &old[old_line..old_line + op.old_range().len()];
        let added = &new[new_line..new_line + op.new_range().len()];
        (old_line, new_line) = (old_line + removed.len(), new_line + added.len());
        if op.tag() != DiffTag::Equal && removed.len() != added.len() {
            let removed = removed.concat();
            splices.push(trimmed(at, &removed, &added.concat()));
            at += removed.len();
            continue;
        }
        for (before, after) in removed.iter().zip(added) {
            if before != after {
                splices.push(trimmed(at, before, after));
            }
            at += before.len();
        }
    }
    splices
}

/// The splice from `old`, which lies at `at`, to `new`, without what they start and end with alike.
fn trimmed(at: usize, old: &str, new: &str) -> Splice {
    let shared = |(a, b): (char, char)| (a == b).then_some(a.len_utf8());
    let head: usize = old.chars().zip(new.chars()).map_while(shared).sum();
    let tail: usize = old[head..]
        .chars()
        .rev()
        .zip(new[head..].chars().rev())
        .map_while(shared)
        .sum();
    Splice {
        range: at + head..at + old.len() - tail,
        text: new[head..new.len() - tail].to_owned(),
    }
}

/// A unified diff with one line of context, cut short if it is long.
pub fn unified(old: &str, new: &str) -> String {
    let (old, new) = (lines(old), lines(new));
    let mut shown = String::new();
    let mut left_out = 0;
    let mut show = |mark: &str, line: &str| {
        if shown.len() < SHOWN_BYTES {
            let _ = writeln!(
                shown,
                "{mark}{}",
                shortened(line.trim_end_matches('\n'), SHOWN_CHARS_A_LINE)
            );
        } else {
            left_out += 1;
        }
    };
    for group in group_diff_ops(compare(&old, &new), 1) {
        let Some(first) = group.first() else { continue };
        let (removed, added) = group.iter().fold((0, 0), |(a, b), op| {
            (a + op.old_range().len(), b + op.new_range().len())
        });
        show(
            "",
            &format!(
                "@@ -{},{removed} +{},{added} @@",
                first.old_range().start + 1,
                first.new_range().start + 1
            ),
        );
        for op in &group {
            if op.tag() == DiffTag::Equal {
                old[op.old_range()].iter().for_each(|line| show(" ", line));
            } else if let ([before], [after]) = (&old[op.old_range()], &new[op.new_range()]) {
                // In a long paragraph, the change may lie past what is shown of a line.
                let change = trimmed(0, before, after).range.start;
                let from = if change > SHOWN_CHARS_A_LINE / 2 {
                    before.floor_char_boundary(change - 60)
                } else {
                    0
                };
                show(if from > 0 { "-…" } else { "-" }, &before[from..]);
                show(if from > 0 { "+…" } else { "+" }, &after[from..]);
            } else {
                old[op.old_range()].iter().for_each(|line| show("-", line));
                new[op.new_range()].iter().for_each(|line| show("+", line));
            }
        }
    }
    if left_out > 0 {
        let _ = writeln!(shown, "… {left_out} more lines");
    }
    shown
}
