//! What the plugin offers to clients: a file for each tool, and here what their replies share.

mod analyze;
mod attachment;
mod backlinks;
mod breakage;
mod bulk;
mod change;
mod create;
mod delete;
mod describe;
mod events;
mod expand;
mod list;
mod many;
mod mentions;
mod operation;
mod period;
mod read;
mod relocate;
mod resources;
mod retag;
mod search;
mod source;
mod split;
mod tables;
mod tasks;
mod undo;
mod views;

use notedock_sdk::{Error, Need, Result, clock, history, plugin};
use serde_json::Value;

use crate::ids::{self, Kind};
use crate::obsidian;
use crate::text::Decoded;
use crate::vault::NEED;

const MARKDOWN: &str = "text/markdown";
/// The most that the list in a reply takes as JSON.
const LIST_BYTES: usize = 16_000;
const DAY_MS: i64 = 86_400_000;

plugin! {
    name: "notes",
    description: "Searches, reads and edits a vault of Markdown notes.",
    uri_prefixes: ["note://"],
    needs: [
        Need::folder(NEED, "Reads your notes, and changes them if you allow writing.").writes(),
        Need::setting(source::DATE_SETTING, "Names properties that give a note its date, with commas between them.").optional(),
        Need::hidden("obsidian_app", obsidian::APP, "Tells that the folder is an Obsidian vault, and where its attachments go."),
        Need::hidden("obsidian_daily_notes", obsidian::DAILY_NOTES, "Finds your daily notes."),
        Need::hidden("obsidian_periodic_notes", obsidian::PERIODIC_NOTES, "Finds your daily, weekly and monthly notes."),
        Need::hidden("obsidian_templates", obsidian::TEMPLATES, "Finds your templates."),
        Need::hidden("obsidian_types", obsidian::TYPES, "Gives properties the types that you chose."),
        Need::elicitation("Asks which note to analyse, and before deleting one.").optional(),
        Need::sampling("Has the client's model analyse a note.").optional(),
    ],
    tools: [
        search::search_notes,
        read::read_note,
        list::list_notes,
        list::list_tags,
        tasks::list_tasks,
        views::query_base,
        describe::describe_vault,
        backlinks::note_links,
        analyze::analyze_note,
        undo::list_changes,
        create::create_note,
        change::edit_note,
        many::edit_notes,
        tasks::edit_task,
        relocate::move_note,
        split::move_section,
        retag::rename_tag,
        delete::delete_note,
        undo::undo_change,
    ],
    resources: resources::Notes,
    completions: events::complete,
    watcher: events::changed,
    document_source: source::Notes,
    table_source: tables::VaultTables,
}

/// The media type of a file that is read as text.
fn media_type(path: &str) -> &'static str {
    match ids::kind(path) {
        Kind::Canvas => "application/json",
        Kind::Base => "application/yaml",
        _ => MARKDOWN,
    }
}

/// The time `days` ago, in milliseconds since the Unix epoch.
fn days_ago(days: u32) -> i64 {
    clock::now_ms() - i64::from(days) * DAY_MS
}

/// ISO 8601 in UTC, to the second.
fn timestamp(milliseconds: i64) -> String {
    let time = jiff::Timestamp::from_second(milliseconds.div_euclid(1000)).unwrap_or_default();
    time.to_string()
}

/// Some clients send a blank for an argument that was left out.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}

/// Adds what the caller should know about a reply, if there is anything.
fn with_notices(mut reply: Value, notices: &[String]) -> Value {
    if !notices.is_empty() {
        let earlier = reply["notice"].as_str().map(String::from);
        reply["notice"] = [notices, earlier.as_slice()].concat().join(" ").into();
    }
    reply
}

/// Names the encoding of the note that a reply is about, unless it is UTF-8, and says if it was guessed.
fn with_encoding(mut reply: Value, bytes: &[u8]) -> Value {
    let decoded = Decoded::new(bytes);
    if let Some(name) = decoded.unusual_encoding() {
        reply["encoding"] = name.into();
    }
    with_notices(reply, decoded.notice.as_slice())
}

/// Adds the id by which this call's change is undone, if it changed anything.
fn with_change(mut reply: Value) -> Value {
    if let Some(change) = history::current() {
        reply["change"] = change.into();
    }
    reply
}

/// The first of `items` that fit in `bytes` of JSON, and at least one.
fn fitting(items: impl IntoIterator<Item = Value>, bytes: usize) -> Vec<Value> {
    let mut used = 0;
    let fits = |item: &Value| {
        let is_first = used == 0;
        used += item.to_string().len() + 1;
        is_first || used <= bytes
    };
    items.into_iter().take_while(fits).collect()
}

/// The error of an edit that cannot be made.
fn refused(cause: String) -> Error {
    Error::invalid_argument(format!("{cause}. Nothing was written"))
}

/// Refuses a `version` that is not the note's own.
fn check_version(given: &str, current: &str) -> Result<()> {
    if given.split('-').next() == Some(current) {
        return Ok(());
    }
    Err(Error::conflict(
        "conflict: the note has changed since that `version` was read, so nothing was written. Read it again and redo the edit",
    ))
}
