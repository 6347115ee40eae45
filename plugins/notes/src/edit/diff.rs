//! Compares texts: to change no more than differs, and to show what changed.

use std::fmt::Write;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::text::{Splice, shortened};

const SHOWN_BYTES: usize = 3000;
const SHOWN_CHARS_A_LINE: usize = 240;

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// Lines that are replaced by others.
struct Hunk {
    old: Range<usize>,
    new: Range<usize>,
}

/// This Myers gives up on the shortest diff where that would take quadratic time.
fn compare(old: &[&str], new: &[&str]) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let wide = |range: Range<u32>| range.start as usize..range.end as usize;
    let hunk = |hunk: imara_diff::Hunk| Hunk {
        old: wide(hunk.before),
        new: wide(hunk.after),
    };
    Diff::compute(Algorithm::Myers, &input)
        .hunks()
        .map(hunk)
        .collect()
}

/// Smaller splices with the effect of `splice`. What they leave alone keeps its stored form.
pub fn narrowed(note: &str, splice: &Splice) -> Vec<Splice> {
    let (old, new) = (lines(&note[splice.range.clone()]), lines(&splice.text));
    let mut splices = Vec::new();
    let (mut at, mut done) = (splice.range.start, 0);
    for hunk in compare(&old, &new) {
        at += old[done..hunk.old.start]
            .iter()
            .map(|line| line.len())
            .sum::<usize>();
        done = hunk.old.end;
        let (removed, added) = (&old[hunk.old], &new[hunk.new]);
        if removed.len() != added.len() {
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
    let hunks = compare(&old, &new);
    for group in hunks.chunk_by(|hunk, next| next.old.start - hunk.old.end <= 2) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let (lead, trail) = (first.old.start.min(1), (old.len() - last.old.end).min(1));
        let span = |start: usize, end: usize| {
            format!("{},{}", start - lead + 1, end - start + lead + trail)
        };
        show(
            "",
            &format!(
                "@@ -{} +{} @@",
                span(first.old.start, last.old.end),
                span(first.new.start, last.new.end)
            ),
        );
        let mut done = first.old.start - lead;
        for hunk in group {
            old[done..hunk.old.start]
                .iter()
                .for_each(|line| show(" ", line));
            done = hunk.old.end;
            let (removed, added) = (&old[hunk.old.clone()], &new[hunk.new.clone()]);
            if let ([before], [after]) = (removed, added) {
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
                removed.iter().for_each(|line| show("-", line));
                added.iter().for_each(|line| show("+", line));
            }
        }
        old[done..done + trail]
            .iter()
            .for_each(|line| show(" ", line));
    }
    if left_out > 0 {
        let _ = writeln!(shown, "… {left_out} more lines");
    }
    shown
}
