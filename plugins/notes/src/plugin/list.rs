//! Lists of notes and of tags, for tools and resources alike.

use notedock_sdk::{ErrorKind, Result, json, tool};
use serde_json::Value;

use super::{LIST_BYTES, MARKDOWN, days_ago, fitting, given, timestamp, with_notices};
use crate::index::{Cursor, Docs, Note, Selection};
use crate::text::shortened;
use crate::vault::Vault;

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
    let tagged = given(&tag)
        .map(|tag| vault.index()?.tagged(tag))
        .transpose()?;
    let selection = Selection {
        after: days.map(days_ago),
        folder,
        among: tagged.as_ref(),
    };
    let mut reply = notes(
        &vault,
        &selection,
        given(&cursor),
        limit,
        LIST_BYTES.max(limit * 320),
        |cursor| cursor.to_string(),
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
            && vault.index()?.under(folder)?.is_empty()
        {
            notices.push(format!(
                "The folder {:?} does not exist or has no notes. Give its whole path in the vault, or leave out `folder`.",
                shortened(folder, 200)
            ));
        }
        if let Some(tag) = given(&tag).filter(|_| tagged.as_ref().is_some_and(Docs::is_empty)) {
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
    selection: &Selection,
    cursor: Option<&str>,
    limit: usize,
    bytes: usize,
    next: impl Fn(Cursor) -> String,
) -> Result<Value> {
    let index = vault.index()?;
    let found =
        index.get(&index.list(selection, cursor.map(str::parse).transpose()?, 0, limit + 1)?)?;
    let entry = |note: &Note| {
        json!({
            "id": vault.id(&note.path),
            "title": note.title,
            "uri": vault.uri(&note.path),
            "mimeType": MARKDOWN,
            "lastModified": timestamp(note.modified),
        })
    };
    let entries = fitting(found.iter().take(limit).map(entry), bytes);
    let shown = entries.len();
    let mut reply = json!({"total": index.count(selection)?});
    reply["notes"] = entries.into();
    if shown < found.len() {
        reply["next"] = next(Cursor::from(&found[shown - 1])).into();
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
    let tags = vault.index()?.tags()?;
    let entries = fitting(
        tags.iter()
            .skip(offset)
            .map(|(tag, count)| json!({"tag": tag, "count": count})),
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
