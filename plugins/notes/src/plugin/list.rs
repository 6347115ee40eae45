//! Lists of notes and of tags, for tools and resources alike.

use notedock_sdk::index::{Entry, Facet, Filter, Selection};
use notedock_sdk::{ErrorKind, Result, json, tool};
use serde_json::Value;

use super::{LIST_BYTES, MARKDOWN, days_ago, fitting, given, timestamp, with_notices};

use crate::text::shortened;
use crate::vault::Vault;
use crate::vault::lookup::in_folder;

/// List notes, newest first. Pass `next` as `cursor` for more.
#[tool(read_only)]
pub fn list_notes(
    /// With its subfolders.
    folder: Option<String>,
    /// With its nested tags.
    tag: Option<String>,
    /// Only notes changed in the last N days.
    #[arg(min = 1)]
    days: Option<u32>,
    #[arg(default = 50, min = 1, max = 1000)] limit: usize,
    cursor: Option<String>,
) -> Result<Value> {
    let vault = Vault::open()?;
    let folder = given(&folder)
        .map(|folder| folder.trim_start_matches("./").trim_matches('/'))
        .filter(|folder| !matches!(*folder, "" | "."));
    let tagged = || Filter {
        tag: given(&tag).map(String::from),
        ..Filter::default()
    };
    let filter = Filter {
        conditions: folder.map(in_folder).unwrap_or_default().conditions,
        modified_from_ms: days.map(days_ago),
        ..tagged()
    };
    let mut reply = notes(
        &vault,
        filter,
        given(&cursor),
        limit,
        LIST_BYTES.max(limit * 320),
        str::to_owned,
    )?;
    // A folder out of reach must not look like an empty one.
    if let Some(folder) = folder.filter(|_| reply["total"] == 0)
        && let Err(error) = vault.folder.walk_page(folder, None)
        && error.kind() == ErrorKind::Denied
    {
        return Err(error);
    }
    if reply["total"] == 0 {
        let mut notices = Vec::new();
        if let Some(folder) = folder
            && vault.first(in_folder(folder), 1)?.is_empty()
        {
            notices.push(format!(
                "The folder {:?} does not exist or has no notes. Give its whole path in the vault, or leave out `folder`.",
                shortened(folder, 200)
            ));
        }
        if let Some(tag) = given(&tag)
            && vault.first(tagged(), 1)?.is_empty()
        {
            notices.push(format!("No note has the tag {:?}.", shortened(tag, 200)));
        }
        notices.extend(vault.notices()?);
        reply = with_notices(reply, &notices);
    }
    Ok(reply)
}

/// One page of notes. `next` makes what the caller passes to get the page after it.
pub fn notes(
    vault: &Vault,
    filter: Filter,
    cursor: Option<&str>,
    limit: usize,
    bytes: usize,
    next: impl Fn(&str) -> String,
) -> Result<Value> {
    let selection = Selection {
        filter,
        after: cursor,
        limit: limit as u32 + 1,
        ..Selection::default()
    };
    let listing = vault.index()?.select(&selection)?;
    let found = &listing.entries;
    let entry = |note: &Entry| {
        json!({
            "id": vault.id(&note.id),
            "title": note.title,
            "uri": vault.uri(&note.id),
            "mimeType": MARKDOWN,
            "lastModified": timestamp(note.modified_ms),
        })
    };
    let entries = fitting(found.iter().take(limit).map(entry), bytes);
    let shown = entries.len();
    let mut reply = json!({"total": listing.total});
    reply["notes"] = entries.into();
    if shown < found.len() {
        reply["next"] = next(&found[shown - 1].cursor).into();
    }
    Ok(with_notices(reply, &vault.notices()?))
}

/// List tags with the number of notes for each, most used first.
#[tool(read_only)]
pub fn list_tags(
    /// Tags to skip, for the next page.
    #[arg(default = 0)]
    offset: usize,
) -> Result<Value> {
    tags(&Vault::open()?, offset, |next| ("nextOffset", next.into()))
}

/// One page of tags. `next` makes the field that leads to the page after it.
pub fn tags(
    vault: &Vault,
    offset: usize,
    next: impl Fn(usize) -> (&'static str, Value),
) -> Result<Value> {
    let tags = vault
        .index()?
        .count_values(&Facet::Tag, &Filter::default())?;
    let entries = fitting(
        tags.iter()
            .skip(offset)
            .map(|tag| json!({"tag": tag.value, "count": tag.documents})),
        LIST_BYTES,
    );
    let end = offset.saturating_add(entries.len());
    let mut reply = json!({"total": tags.len()});
    reply["tags"] = entries.into();
    if end < tags.len() {
        let (field, value) = next(end);
        reply[field] = value;
    }
    Ok(with_notices(reply, &vault.notices()?))
}
