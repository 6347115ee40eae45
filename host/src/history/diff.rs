//! Shows what a change did to the text of its files.

use super::{Action, Change, History, step::Splice};
use crate::{text, wit::Error};
use similar::{DiffOp, TextDiff, udiff::UnifiedHunkHeader};
use std::{fmt::Write, time::Duration};

/// Past this, the rest of a file's diff shows as whole lines removed and added.
const TIME_A_FILE: Duration = Duration::from_millis(200);
const CONTEXT_LINES: usize = 3;

/// A unified diff of about `limit` bytes at most. With `backwards`, of the change's undo.
pub fn diff(
    history: &History,
    change: &Change,
    backwards: bool,
    limit: usize,
) -> Result<String, Error> {
    let mut out = String::new();
    let mut steps: Vec<_> = change.steps.iter().filter(|step| step.has_splice).collect();
    if backwards {
        steps.reverse();
    }
    for step in steps {
        if out.len() > limit {
            break;
        }
        let name = text::one_line(&step.path);
        let mut names = [
            if step.action == Action::Created {
                "/dev/null"
            } else {
                &name
            },
            if matches!(step.action, Action::Removed | Action::Trashed) {
                "/dev/null"
            } else {
                &name
            },
        ];
        if backwards {
            names.reverse();
        }
        let _ = writeln!(out, "--- {}\n+++ {}", names[0], names[1]);
        hunks(
            &mut out,
            &history.with_store(|store| store.splice(step))?,
            backwards,
        );
    }
    Ok(text::clip(&out, limit).into())
}

fn hunks(out: &mut String, splice: &Splice, backwards: bool) {
    let is_cut = splice.inserted.len() < splice.inserted_size;
    let inserted = match str::from_utf8(&splice.inserted) {
        Err(error) if is_cut && error.error_len().is_none() => {
            str::from_utf8(&splice.inserted[..error.valid_up_to()])
        }
        text => text,
    };
    let is_text = |text: &&str| !text.contains('\0');
    let (Some(old), Some(new)) = (
        str::from_utf8(&splice.removed).ok().filter(is_text),
        inserted.ok().filter(is_text),
    ) else {
        return *out += "(not UTF-8 text)\n";
    };
    // Or all that follows the cut would show as removed.
    let old = if is_cut {
        &old[..old.floor_char_boundary(new.len())]
    } else {
        old
    };
    let (old, new) = if backwards { (new, old) } else { (old, new) };
    let diff = TextDiff::configure()
        .timeout(TIME_A_FILE)
        .diff_lines(old, new);
    let mut unified = diff.unified_diff();
    unified
        .context_radius(CONTEXT_LINES)
        .missing_newline_hint(false);
    for hunk in unified.iter_hunks() {
        // The library counts lines from the start of the splice, and the user from that of the file.
        let in_file = hunk.ops().iter().map(|op| DiffOp::Replace {
            old_index: op.old_range().start + splice.line - 1,
            old_len: op.old_range().len(),
            new_index: op.new_range().start + splice.line - 1,
            new_len: op.new_range().len(),
        });
        let _ = writeln!(out, "{}", UnifiedHunkHeader::new(&Vec::from_iter(in_file)));
        for line in hunk.to_string().lines().skip(1) {
            let _ = writeln!(out, "{line}");
        }
    }
    if is_cut {
        *out += "(the rest is not shown)\n";
    }
}
