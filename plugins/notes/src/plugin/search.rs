//! The search tool, on the host's index.

use notedock_sdk::index::{self, Filter, Request};
use notedock_sdk::{Error, Json, Result, json, tool};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::collections::BTreeMap;

use super::period::Period;
use super::{given, timestamp};
use crate::ids::file_name;
use crate::vault::{NEED, Vault};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    total: usize,
    hits: Vec<Hit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
    #[serde(flatten)]
    extra: Map<String, Value>,
    #[serde(skip_serializing_if = "String::is_empty")]
    notice: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Hit {
    id: String,
    title: String,
    path: String,
    snippet: String,
    score: f64,
    uri: String,
    heading: Option<String>,
    line: usize,
    last_modified: String,
    /// The host's fields, as it wrote them.
    #[serde(flatten)]
    extra: BTreeMap<String, Box<RawValue>>,
}

/// Search the notes by keywords or a whole question, in any language. Best hits first, each with its best passages.
/// A date in the query, such as "March 4" or "last week", favours the notes of that date.
/// Operators: "a phrase", -word, OR, tag:x, path:x, file:x, content:x, match-case:X, line:(a b), block:(a b), section:(a b),
/// task-todo:x, [property:value], [rating:>6], [due:<2030-01-31], [key:null], /regex/.
#[tool(title = "Search notes", read_only)]
pub fn search_notes(
    query: Option<String>,
    /// auto, the default, goes by both words and meaning.
    #[arg(extra = json!({"enum": ["auto", "words", "meaning"]}))]
    mode: Option<String>,
    /// A note's id, to find the notes related to it. Then `query` only filters.
    like: Option<String>,
    /// A note's id, to get all its matching passages. `offset` and `limit` then count those.
    within: Option<String>,
    /// -date gives the latest of the good hits first.
    #[arg(extra = json!({"enum": ["date", "-date"]}))]
    sort: Option<String>,
    #[arg(default = 10, min = 1, max = 1000)] limit: usize,
    /// Hits to skip, for the next page.
    #[arg(default = 0)]
    offset: usize,
    /// Only notes of the last N days.
    #[arg(min = 1)]
    days: Option<u32>,
    /// Only notes of this day (YYYY-MM-DD) or later.
    since: Option<String>,
    /// Only notes of this day or earlier.
    until: Option<String>,
    /// Go by when the file changed (the default), or by the note's own date.
    #[arg(extra = json!({"enum": ["modified", "note"]}))]
    date_by: Option<String>,
) -> Result<Json<Reply>> {
    let vault = Vault::open()?;
    let period = Period::new(days, &since, &until, &date_by)?;
    let filter = period.narrow(Filter::default());
    let uri = |id| {
        given(id)
            .map(|id| vault.find(id).map(|path| vault.own_uri(&path)))
            .transpose()
    };
    let (like, within) = (uri(&like)?, uri(&within)?);
    if query.is_none() && like.is_none() && within.is_none() {
        return Err(Error::invalid_argument(
            "The argument `query` is missing. Give it, or `like`.",
        ));
    }
    let options = json!({"mode": mode, "like": like, "within": within, "sort": sort, "date_by": given(&date_by), "files": NEED});
    let request = Request {
        filter,
        extra: Some(options.to_string()),
        offset: offset.try_into().unwrap_or(u32::MAX),
        ..Request::new(query.unwrap_or_default(), limit as u32)
    };
    let results = vault.index()?.search(&request)?;
    let hit = |hit: index::Hit| Hit {
        id: vault.id(&hit.id),
        uri: vault.uri(&hit.id),
        title: hit.title,
        path: hit.id,
        snippet: hit.snippet,
        score: (f64::from(hit.score) * 1000.0).round() / 1000.0,
        heading: hit.heading,
        line: hit.line as usize,
        last_modified: timestamp(hit.modified_ms),
        extra: fields(hit.extra),
    };
    let (mut hits, mut extra) = (
        Vec::from_iter(results.hits.into_iter().map(hit)),
        fields::<Map<String, Value>>(results.extra),
    );
    let files = extra.remove("files").unwrap_or_default();
    let paths = files["paths"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    hits.extend(paths.filter_map(|path| attachment(&vault, path)));
    let total = results.total as usize + files["total"].as_u64().unwrap_or(0) as usize;
    let paged = match (&within, hits.first()) {
        (Some(_), Some(hit)) => hit.extra["matches"].get().parse().unwrap_or(0),
        _ => total,
    };
    Ok(Json(Reply {
        total,
        next_offset: Some(offset.saturating_add(limit)).filter(|&next| next < paged),
        hits,
        partial: results.partial,
        extra,
        notice: [
            results.notices,
            Vec::from_iter(period.notice(&vault)?),
            vault.notices()?,
        ]
        .concat()
        .join(" "),
    }))
}

/// The hit for a file that only its name can match.
fn attachment(vault: &Vault, path: &str) -> Option<Hit> {
    let mut extra = json!({"matched": "words", "matches": 0, "passages": [], "attachment": true});
    if let Some(link) = vault.folder.link(path) {
        extra["link"] = link.into();
    }
    Some(Hit {
        id: vault.id(path),
        uri: vault.uri(path),
        title: file_name(path).into(),
        path: path.into(),
        snippet: String::new(),
        score: 0.0,
        heading: None,
        line: 1,
        last_modified: timestamp(vault.folder.stat(path).ok()?.modified_ns / 1_000_000),
        extra: fields(Some(extra.to_string())),
    })
}

fn fields<T: DeserializeOwned + Default>(extra: Option<String>) -> T {
    extra
        .and_then(|extra| serde_json::from_str(&extra).ok())
        .unwrap_or_default()
}
