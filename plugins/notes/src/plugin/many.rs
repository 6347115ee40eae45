//! One edit of many notes.

use notedock_sdk::index::Filter;
use notedock_sdk::{Error, Result, history, json, settings, tool};
use serde_json::Value;

use super::bulk::{Batch, Progress};
use super::change::edited;
use super::operation::{Arguments, typed_value, value_schema};
use super::{LIST_BYTES, breakage, fitting, given, with_change, with_notices};
use crate::ids::{self, Kind};
use crate::vault::{NEED, Vault};

const OPERATIONS: [&str; 7] = [
    "set_property",
    "remove_property",
    "add_to_list",
    "remove_from_list",
    "add_tag",
    "remove_tag",
    "replace",
];
/// A change to more notes needs the count from a dry run. The tool's description has this number too.
const MOST_UNCONFIRMED: usize = 50;
const SAMPLES: usize = 3;
const MOST_NOTICES: usize = 10;

/// Apply one of edit_note's operations to many notes, all or none, as one change. Notes that lack `old`, or what is to be removed, stay as they are.
#[tool(title = "Edit many notes", destructive, when = settings::writable(NEED))]
#[expect(
    clippy::too_many_arguments,
    reason = "one flat schema, which every client accepts"
)]
pub fn edit_notes(
    /// As for list_notes, such as tag:book [status:null]. All of it must match.
    query: Option<String>,
    /// In place of `query`.
    ids: Option<Vec<String>>,
    #[arg(extra = json!({"enum": OPERATIONS}))] operation: String,
    text: Option<String>,
    old: Option<String>,
    #[arg(default = false)] all: bool,
    tag: Option<String>,
    key: Option<String>,
    #[arg(extra = value_schema())] value: Option<Value>,
    /// From a dry run. Needed to change more than 50 notes.
    count: Option<usize>,
    /// Only give the count, and a sample of the diff.
    #[arg(default = false)]
    dry_run: bool,
) -> Result<Value> {
    history::all_or_nothing();
    if !OPERATIONS.contains(&&*operation) {
        return Err(Error::invalid_argument(format!(
            "`operation` must be one of: {}",
            OPERATIONS.join(", ")
        )));
    }
    let vault = Vault::open()?;
    let value = typed_value(&vault, &key, value);
    let edit = Arguments {
        operation: &operation,
        all,
        tag: &tag,
        text: &text,
        section: &None,
        old: &old,
        key: &key,
        value: &value,
    }
    .edit()?;
    let paths = chosen(&vault, given(&query), &ids.unwrap_or_default())?;

    let (mut batch, mut progress) = (Batch::new(&vault), Progress::of(paths.len()));
    let (mut changed, mut diff, mut notices) = (Vec::new(), String::new(), Vec::new());
    for path in &paths {
        progress.step("Reading notes");
        let failed = |error: Error| {
            error.context(format!(
                "nothing was written, since {path} cannot be changed"
            ))
        };
        let bytes = vault.folder.read(path).map_err(failed)?;
        if !edit.finds_its_target(&bytes) {
            continue;
        }
        let edited = edited(path, &bytes, &edit)
            .map_err(Error::invalid_argument)
            .map_err(failed)?;
        if edited.bytes == bytes {
            continue;
        }
        if changed.len() < SAMPLES {
            diff += &format!("--- {}\n{}", vault.id(path), edited.diff);
        }
        if notices.len() < MOST_NOTICES {
            let own = edited
                .notices
                .iter()
                .cloned()
                .chain(breakage::of_edit(&vault, path, &edited)?);
            notices.extend(own.map(|notice| format!("{}: {notice}", vault.id(path))));
        }
        batch.add(path, Some(&bytes), edited.bytes)?;
        changed.push(path);
    }
    if !dry_run {
        check_count(count, changed.len())?;
    }
    notices.extend(batch.finish(dry_run)?);
    if paths.is_empty() {
        notices.push("No note matches all of the query.".into());
    }
    if given(&query).is_some() {
        notices.extend(vault.notices()?);
    }
    let reply = json!({
        "count": changed.len(), "matched": paths.len(), "written": !dry_run && !changed.is_empty(), "diff": diff,
        "ids": fitting(changed.iter().map(|path| vault.id(path).into()), LIST_BYTES / 4),
    });
    Ok(with_notices(with_change(reply), &notices))
}

fn chosen(vault: &Vault, query: Option<&str>, ids: &[String]) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    match (query, ids) {
        (Some(_), []) => vault.scan_matching(Filter::default(), query, |note| {
            paths.extend(Some(note.id).filter(|path| ids::kind(path) == Kind::Markdown))
        })?,
        (None, [_, ..]) => {
            paths = ids
                .iter()
                .map(|id| vault.find(id))
                .collect::<Result<_>>()
                .map_err(|error| error.context("nothing was written"))?
        }
        _ => {
            return Err(Error::invalid_argument(
                "give `query` or `ids`, and not both",
            ));
        }
    }
    paths.sort_unstable();
    paths.dedup();
    Ok(paths)
}

fn check_count(given: Option<usize>, count: usize) -> Result<()> {
    match given {
        Some(given) if given != count => Err(Error::conflict(format!(
            "`count` is {given}, but another number of notes would change now, so nothing was written. Do a dry run again"
        ))),
        None if count > MOST_UNCONFIRMED => Err(Error::invalid_argument(format!(
            "this would change more than {MOST_UNCONFIRMED} notes, so nothing was written. Check it with `dry_run`, and pass the `count` that it gives"
        ))),
        _ => Ok(()),
    }
}
