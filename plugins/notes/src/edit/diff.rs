//! Compares texts: to change no more than differs, and to show what changed.

use std::fmt::Write;

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, DiffTag, group_diff_ops};

use crate::text::{Splice, shortened};

const SHOWN_BYTES: usize = 3000;
const SHOWN_CHARS_A_LINE: usize = 240;

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// `TextDiff` would bring in every algorithm, which makes the plugin a fifth slower to compile.
fn compared(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut ops = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut ops, old, 0..old.len(), new, 0..new.len());
    ops.into_inner().into_inner().into_ops()
}

/// Smaller splices with the effect of `splice`. What they leave alone keeps its stored form.
pub fn narrowed(note: &str, splice: &Splice) -> Vec<Splice> {
    let (old, new) = (lines(&note[splice.range.clone()]), lines(&splice.text));
    let mut splices = Vec::new();
    let mut at = splice.range.start;
    for op in compared(&old, &new) {
        let (removed, added) = (&old[op.old_range()], &new[op.new_range()]);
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
    let marked =
        |mark: char| move |line: &&str| format!("{mark}{}", line.trim_end_matches(['\r', '\n']));
    let (mut lines, mut shown) = (Vec::new(), String::new());
    for hunk in group_diff_ops(compared(&old, &new), 1) {
        lines.push(UnifiedHunkHeader::new(&hunk).to_string());
        for op in hunk {
            let is_same = op.tag() == DiffTag::Equal;
            lines.extend(
                old[op.old_range()]
                    .iter()
                    .map(marked(if is_same { ' ' } else { '-' })),
            );
            lines.extend(
                new[op.new_range()]
                    .iter()
                    .filter(|_| !is_same)
                    .map(marked('+')),
            );
        }
    }
    for (number, line) in lines.iter().enumerate() {
        if shown.len() >= SHOWN_BYTES {
            let _ = writeln!(shown, "… {} more lines", lines.len() - number);
            break;
        }
        let counterpart = match line.get(..1) {
            Some("-") => lines
                .get(number + 1)
                .and_then(|next| next.strip_prefix('+')),
            Some("+") => lines[number - 1].strip_prefix('-'),
            _ => None,
        };
        // In a long paragraph, the change may lie past what is shown of a line.
        let line = match counterpart.map(|other| trimmed(1, &line[1..], other).range.start) {
            Some(change) if change > SHOWN_CHARS_A_LINE / 2 => {
                format!(
                    "{}…{}",
                    &line[..1],
                    &line[line.floor_char_boundary(change - 60)..]
                )
            }
            _ => line.to_string(),
        };
        let _ = writeln!(shown, "{}", shortened(&line, SHOWN_CHARS_A_LINE));
    }
    shown
}
