//! Lists of notes and of tags, for tools and resources alike.

use notedock_sdk::index::{Entry, Facet, Filter, Order, Selection, Values};
use notedock_sdk::{Error, ErrorKind, Result, json, tool};
use serde_json::{Map, Value};

use super::period::Period;
use super::{LIST_BYTES, fitting, given, media_type, timestamp, with_notices};
use crate::document::{key_values, keys};
use crate::ids::key;
use crate::text::shortened;
use crate::vault::Vault;

const MOST_FIELDS: usize = 50;
/// The fields that a note has even without such a property.
const BUILT_IN: [&str; 6] = ["id", "title", "date", "tags", "uri", "lastModified"];

/// List notes, newest first, or as a table of their properties. Pass `next` as `cursor` for more.
#[tool(title = "List notes", read_only)]
#[expect(
    clippy::too_many_arguments,
    reason = "one flat schema, which every client accepts"
)]
pub fn list_notes(
    /// With its subfolders.
    folder: Option<String>,
    /// With its nested tags.
    tag: Option<String>,
    /// As for search_notes, such as [rating:>6]. All of it must match.
    query: Option<String>,
    /// Give only the id and these properties. Also: title, date, tags, uri, lastModified.
    fields: Option<Vec<String>>,
    /// A property, date, title or id. -rating is descending.
    sort: Option<String>,
    /// Only notes of the last N days.
    #[arg(min = 1)]
    days: Option<u32>,
    /// Only notes of this day (YYYY-MM-DD) or later.
    since: Option<String>,
    /// Only notes of this day or earlier.
    until: Option<String>,
    /// Go by when the file changed (the default), or by the note's own date, from a property or its name.
    #[arg(extra = json!({"enum": ["modified", "note"]}))]
    date_by: Option<String>,
    #[arg(default = 50, min = 1, max = 1000)] limit: usize,
    cursor: Option<String>,
) -> Result<Value> {
    let vault = Vault::open()?;
    let period = Period::new(days, &since, &until, &date_by)?;
    let fields = fields.unwrap_or_default();
    let fields: Vec<&str> = fields
        .iter()
        .map(|field| field.trim())
        .filter(|field| !field.is_empty())
        .collect();
    if fields.len() > MOST_FIELDS {
        return Err(Error::invalid_argument(format!(
            "`fields` takes at most {MOST_FIELDS} names"
        )));
    }
    let folder = given(&folder)
        .map(|folder| folder.trim_start_matches("./").trim_matches('/'))
        .filter(|folder| !matches!(*folder, "" | "."));
    let sort = given(&sort)
        .map(str::trim)
        .or(period.by_own_date.then_some("-date"));
    let filter = Filter {
        tag: given(&tag).map(String::from),
        ..folder
            .map(|folder| vault.in_folder_as_typed(folder))
            .transpose()?
            .unwrap_or_default()
    };
    let selection = Selection {
        filter: period.narrow(filter),
        query: given(&query),
        order: sort.map(order).transpose()?.flatten(),
        after: given(&cursor),
        limit: limit as u32,
    };
    let shows_date =
        period.by_own_date || sort.is_some_and(|sort| sort.trim_start_matches('-') == "date");
    let entry = |note: &Entry| described(&vault, note, &fields, shows_date);
    let reply = notes(
        &vault,
        selection,
        LIST_BYTES.max(limit * 320),
        entry,
        str::to_owned,
    )?;

    let mut notices = Vec::new();
    if reply["total"] == 0 {
        notices = why_empty(&vault, folder, given(&tag))?;
    }
    for name in fields
        .iter()
        .copied()
        .chain(sort.map(|sort| sort.trim_start_matches('-')))
    {
        let having =
            Filter::default().having(Facet::FieldName, Values::OneOf(vec![name.to_owned()]));
        if !BUILT_IN.contains(&name) && vault.count(&having)? == 0 {
            notices.push(format!(
                "No note has the property {:?}.",
                shortened(name, 100)
            ));
        }
    }
    notices.dedup();
    notices.extend(period.notice(&vault)?);
    notices.extend(vault.notices()?);
    Ok(with_notices(reply, &notices))
}

/// None for the newest first.
fn order(sort: &str) -> Result<Option<Order>> {
    let (name, descending) = sort
        .strip_prefix('-')
        .map_or((sort, false), |name| (name, true));
    let facet = match name {
        "lastModified" if descending => return Ok(None),
        "lastModified" => {
            return Err(Error::invalid_argument(
                "`sort` takes only -lastModified, the newest first. Use `until` for old notes",
            ));
        }
        "date" => Facet::Key(keys::DATE.into()),
        "title" => Facet::Key(keys::TITLE.into()),
        "id" => Facet::Key(keys::PATH.into()),
        "tags" => Facet::Tag,
        property => Facet::Field(property.to_owned()),
    };
    Ok(Some(Order { facet, descending }))
}

fn why_empty(vault: &Vault, folder: Option<&str>, tag: Option<&str>) -> Result<Vec<String>> {
    let mut notices = Vec::new();
    if let Some(folder) = folder {
        // A folder out of reach must not look like an empty one.
        if let Err(error) = vault.folder.walk_page(folder, None)
            && error.kind() == ErrorKind::Denied
        {
            return Err(error);
        }
        if vault.count(&vault.in_folder_as_typed(folder)?)? == 0 {
            notices.push(format!(
                "The folder {:?} does not exist or has no notes. Give its whole path in the vault, or leave out `folder`.",
                shortened(folder, 200)
            ));
        }
    }
    if let Some(tag) = tag
        && vault.count(&Filter {
            tag: Some(tag.into()),
            ..Filter::default()
        })? == 0
    {
        notices.push(format!("No note has the tag {:?}.", shortened(tag, 200)));
    }
    Ok(notices)
}

/// A note in a list that asks for no fields.
pub fn summary(vault: &Vault, note: &Entry) -> Value {
    json!({
        "id": vault.id(&note.id),
        "title": note.title,
        "uri": vault.uri(&note.id),
        "mimeType": media_type(&note.id),
        "lastModified": timestamp(note.modified_ms),
    })
}

fn described(vault: &Vault, note: &Entry, fields: &[&str], shows_date: bool) -> Result<Value> {
    let mut entry = summary(vault, note);
    if fields.is_empty() && !shows_date {
        return Ok(entry);
    }
    let document = vault.index()?.get(&note.uri)?;
    let date = key_values(&document, keys::DATE).next();
    if !fields.is_empty() {
        let all: Map<String, Value> =
            serde_json::from_str(document.fields.as_deref().unwrap_or("{}"))?;
        let value = |&field: &&str| {
            let built_in = || match field {
                "date" => date.map(Value::from),
                "tags" => Some(json!(document.tags)),
                _ => entry.get(field).cloned(),
            };
            Some((
                field.to_owned(),
                property(&all, field).cloned().or_else(built_in)?,
            ))
        };
        let properties: Map<String, Value> = fields.iter().filter_map(value).collect();
        entry = json!({"id": entry["id"], "properties": properties});
    }
    if let Some(date) = date.filter(|_| shows_date) {
        entry["date"] = date.into();
    }
    Ok(entry)
}

/// The property with this name in any case, or the part of one that a name such as `wellbeing.mood` gives.
fn property<'a>(all: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    let alike = || all.iter().find(|(own, _)| key(own) == key(name));
    all.get(name).or_else(|| Some(alike()?.1)).or_else(|| {
        let (outer, inner) = name.split_once('.')?;
        property(property(all, outer)?.as_object()?, inner)
    })
}

/// One page of notes. `next` makes what the caller passes to get the page after it.
pub fn notes(
    vault: &Vault,
    selection: Selection,
    bytes: usize,
    entry: impl Fn(&Entry) -> Result<Value>,
    next: impl Fn(&str) -> String,
) -> Result<Value> {
    let limit = selection.limit;
    let listing = vault.index()?.select(&Selection {
        limit: limit + 1,
        ..selection
    })?;
    let found = &listing.entries;
    let entries = found
        .iter()
        .take(limit as usize)
        .map(entry)
        .collect::<Result<Vec<_>>>()?;
    let entries = fitting(entries, bytes);
    let shown = entries.len();
    let mut reply = json!({"total": listing.total});
    reply["notes"] = entries.into();
    if shown < found.len() {
        reply["next"] = next(&found[shown - 1].cursor).into();
    }
    Ok(reply)
}

/// List tags with the number of notes for each, most used first.
#[tool(title = "List tags", read_only)]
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
