//! Prints a change.

use super::failed;
use crate::{
    cli::output,
    history::{self, Change, History, LOCAL},
    text::{self, one_line},
};
use anyhow::Result;
use jiff::{Timestamp, tz::TimeZone};

const FILES_LISTED: usize = 10;
const DIFF_BYTES: usize = 1 << 20;

/// With `diff`, all its files and their diff, which is of its undo if that is true.
pub fn show(history: &History, change: &Change, diff: Option<bool>) -> Result<()> {
    let time = Timestamp::from_millisecond(change.time)?.to_zoned_datetime(TimeZone::system());
    let undoes: Vec<_> = change.undoes.iter().map(i64::to_string).collect();
    let remarks = [
        (change.who != LOCAL).then(|| format!("by {}", one_line(&change.who))),
        (!undoes.is_empty()).then(|| format!("undoes {}", undoes.join(", "))),
        change
            .interrupted
            .then(|| "its call failed or was cut off".into()),
        change.undone.then(|| "undone".into()),
    ];
    let remarks: String = remarks
        .into_iter()
        .flatten()
        .map(|remark| format!("  ({remark})"))
        .collect();
    let (plugin, tool) = (&change.plugin, one_line(&text::clip(&change.tool, 100)));
    output::say(&format!(
        "{}  {}  {plugin}  {tool}{remarks}",
        change.id,
        time.strftime("%F %T")
    ));

    let steps: Vec<_> = change.shown_steps().collect();
    let shown = if diff.is_some() {
        steps.len()
    } else {
        FILES_LISTED
    };
    for step in steps.iter().take(shown) {
        let to = step
            .to
            .as_ref()
            .map(|to| format!(" -> {to}"))
            .unwrap_or_default();
        let path = text::path(&step.top.join(&step.path));
        output::say(&format!(
            "    {:<8}  {}",
            step.action.name(),
            one_line(&format!("{path}{to}"))
        ));
    }
    if steps.len() > shown {
        output::say(&format!(
            "    and {} more, which `notedock history show {}` lists",
            steps.len() - shown,
            change.id
        ));
    }
    if let Some(backwards) = diff {
        // A bar keeps a note's lines from posing as changes.
        let diff = history::diff(history, change, backwards, DIFF_BYTES).map_err(failed)?;
        diff.lines()
            .for_each(|line| output::say(&format!("    | {line}")));
    }
    Ok(())
}
