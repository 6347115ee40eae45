//! Makes a Notion workspace searchable, through Notion's API.
//!
//! A refresh asks for the pages in the order of their last edit, and stops at the first that the last
//! refresh has seen. The API does not report deletions, so now and then the host lists all pages too.

use notedock_sdk::http::Request;
use notedock_sdk::serde_json::{self, Map, Value};
use notedock_sdk::source::{Contents, Details, Document, Item, Items, Source};
use notedock_sdk::syncing::{Change, ChangeFeed, Step};
use notedock_sdk::{Error, ErrorKind, Need, Result, clock, json, plugin, settings, state, uri};
use serde::{Deserialize, Serialize};

const PREFIX: &str = "notion://";
const API_VERSION: &str = "2025-09-03";
const PAGES_A_STEP: u32 = 25;
/// Notion rounds the time of an edit down to the minute, and its search lags behind.
const MARGIN_MS: i64 = 5 * 60_000;

#[derive(Default, Deserialize, Serialize)]
struct Cursor {
    /// Every edit before this time has been read.
    read_until_ms: i64,
    /// When all pages were last listed.
    listed_ms: i64,
    /// When the pass under way began, and Notion's cursor in it.
    pass: Option<(i64, String)>,
}

struct Notion;

fn call(path: &str, body: Option<Value>) -> Result<Value> {
    let origin = settings::origins("api")
        .pop()
        .ok_or_else(|| Error::denied("no origin is granted"))?;
    let url = format!("{origin}/v1/{path}");
    let request = match body {
        Some(body) => Request::post(url).json(&body)?,
        None => Request::get(url),
    };
    request
        .header("notion-version", API_VERSION)
        .send()?
        .error_for_status()?
        .json()
}

/// The pages that were edited last come first. It also gives the cursor of those after them.
fn search(cursor: Option<&str>, count: u32) -> Result<(Vec<Value>, Option<String>)> {
    let mut query = json!({
        "filter": {"property": "object", "value": "page"},
        "sort": {"timestamp": "last_edited_time", "direction": "descending"},
        "page_size": count,
    });
    if let Some(cursor) = cursor {
        query["start_cursor"] = cursor.into();
    }
    let mut found = call("search", Some(query))?;
    Ok((
        serde_json::from_value(found["results"].take())?,
        found["next_cursor"].as_str().map(String::from),
    ))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn instant(value: &Value) -> i64 {
    text(value)
        .parse()
        .map_or(0, jiff::Timestamp::as_millisecond)
}

fn seconds(setting: &str, default: u32) -> u32 {
    settings::get(setting)
        .and_then(|value| value.parse().ok())
        .unwrap_or(default)
}

fn is_trashed(page: &Value) -> bool {
    page["in_trash"] == true || page["archived"] == true
}

/// A page has only the id of its author. The name is asked for once, and kept.
fn author(page: &Value) -> Result<String> {
    let path = format!("users/{}", uri::encode(text(&page["created_by"]["id"])));
    if let Some(name) = state::get(&path)? {
        return Ok(name);
    }
    // The integration may lack the right to read users, and the page is worth having anyway.
    let name = call(&path, None)
        .map(|user| text(&user["name"]).to_owned())
        .unwrap_or_default();
    state::set(&path, &name).ok();
    Ok(name)
}

/// A property as a plain value, or a list of those.
fn plain(property: &Value) -> Value {
    let kind = text(&property["type"]);
    match (kind, &property[kind]) {
        ("title" | "rich_text", Value::Array(runs)) => {
            String::from_iter(runs.iter().map(|run| text(&run["plain_text"]))).into()
        }
        ("formula" | "rollup", inner) => plain(inner),
        ("date", date) => date["start"].clone(),
        (_, Value::Array(items)) => items
            .iter()
            .filter_map(|item| item.get("name").cloned())
            .collect(),
        (_, choice @ Value::Object(_)) => choice["name"].clone(),
        (_, value) => value.clone(),
    }
}

/// None if the page is gone.
fn documents(page: &Value) -> Result<Vec<Document>> {
    if is_trashed(page) {
        return Ok(Vec::new());
    }
    let id = uri::encode(text(&page["id"]));
    let content = match call(&format!("pages/{id}/markdown"), None) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        content => content?,
    };
    let (mut title, mut fields) = (String::new(), Map::new());
    for (name, property) in page["properties"].as_object().into_iter().flatten() {
        match plain(property) {
            value if property["type"] == "title" => title = text(&value).into(),
            value => drop(fields.insert(name.clone(), value)),
        }
    }
    let lines = fields.iter().filter(|(_, value)| !value.is_null());
    let properties = String::from_iter(lines.map(|(name, value)| {
        format!(
            "{name}: {}\n",
            value.as_str().map_or(value.to_string(), Into::into)
        )
    }));
    fields.entry("author").or_insert(author(page)?.into());
    let details = Details {
        created_ms: Some(instant(&page["created_time"])),
        warning: (content["truncated"] == true)
            .then(|| "it is so long that Notion gives only its start".into()),
        ..Details::default()
    };
    let document = Document::new(format!("{PREFIX}{id}"), &title)
        .text(format!(
            "# {title}\n\n{properties}\n{}",
            text(&content["markdown"])
        ))
        .modified_ms(instant(&page["last_edited_time"]))
        .fields(fields.into())
        .details(details)
        .url(page["url"].as_str().map(String::from));
    Ok(vec![document])
}

impl ChangeFeed for Notion {
    fn changes(cursor: Option<&str>) -> Result<Step> {
        let now = clock::now_ms();
        let mut cursor = cursor.map_or(
            Ok(Cursor {
                listed_ms: now,
                ..Cursor::default()
            }),
            serde_json::from_str,
        )?;
        let (began, at) = cursor
            .pass
            .take()
            .map_or((now, None), |(began, at)| (began, Some(at)));
        let (mut pages, next) = search(at.as_deref(), PAGES_A_STEP)?;
        let count = pages.len();
        pages.retain(|page| instant(&page["last_edited_time"]) >= cursor.read_until_ms);
        cursor.pass = next
            .filter(|_| pages.len() == count)
            .map(|next| (began, next));

        let has_ended = cursor.pass.is_none();
        let lists_all = has_ended
            && now - cursor.listed_ms >= 1000 * i64::from(seconds("listing_seconds", 3600));
        // An unchanged cursor spares the host a write.
        if has_ended && (!pages.is_empty() || at.is_some()) {
            cursor.read_until_ms = began - MARGIN_MS;
        }
        if lists_all {
            cursor.listed_ms = now;
        }
        let change = |page: &Value| {
            Ok(Change {
                id: text(&page["id"]).into(),
                revision: text(&page["last_edited_time"]).into(),
                documents: documents(page)?,
            })
        };
        Ok(Step {
            changes: pages.iter().map(change).collect::<Result<_>>()?,
            cursor: serde_json::to_string(&cursor)?,
            refresh_seconds: has_ended.then(|| seconds("refresh_seconds", 60)),
            lists_all,
        })
    }
}

impl Source for Notion {
    fn contents(cursor: Option<&str>) -> Result<Contents> {
        let (pages, next) = search(cursor, 100)?;
        let pages = pages.iter().filter(|page| !is_trashed(page));
        Ok(
            Items::new(pages.map(|page| (text(&page["id"]), text(&page["last_edited_time"]))))
                .next(next)
                .into(),
        )
    }

    /// For a page that a listing finds and the feed did not, such as an old one that has just been shared.
    fn parse(item: &Item) -> Result<Vec<Document>> {
        documents(&call(&format!("pages/{}", uri::encode(&item.id)), None)?)
    }
}

plugin! {
    name: "notion",
    description: "Makes the pages of a Notion workspace searchable.",
    uri_prefixes: [PREFIX],
    needs: [
        Need::http("api", "Reads your pages from Notion.").suggest("https://api.notion.com"),
        Need::query("search", "https://api.notion.com/v1/search", "Notion lists pages only for a POST."),
        Need::credential("token", "The secret of an integration that your pages are shared with."),
        Need::limit("http_rate", "3", "Notion allows three requests a second."),
        Need::setting("refresh_seconds", "How often it asks for edits. The default is 60.").optional(),
        Need::setting("listing_seconds", "How often it looks for deletions. The default is 3600.").optional(),
    ],
    document_source: Notion,
    change_feed: Notion,
}
