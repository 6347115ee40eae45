//! The search tool, on the host's index.

use notedock_sdk::index::{self, Filter, Request};
use notedock_sdk::{Error, Json, Result, json, tool};
use serde::Serialize;
use serde_json::{Map, Value};

use super::period::Period;
use super::timestamp;
use crate::vault::Vault;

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
    #[serde(flatten)]
    extra: Map<String, Value>,
}

/// Search the notes by keywords or a whole question, in any language. Best hits first.
/// Operators: "a phrase", -word, OR, tag:x, path:x, file:x, content:x, match-case:X, line:(a b), block:(a b), section:(a b),
/// task-todo:x, [property:value], [rating:>6], [due:<2030-01-31], [key:null], /regex/.
#[tool(read_only)]
pub fn search_notes(
    query: Option<String>,
    /// auto, the default, goes by both words and meaning.
    #[arg(extra = json!({"enum": ["auto", "words", "meaning"]}))]
    mode: Option<String>,
    /// A note's id, to find the notes related to it. Then `query` only filters.
    like: Option<String>,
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
    let like = like.filter(|id| !id.trim().is_empty());
    if query.is_none() && like.is_none() {
        return Err(Error::invalid_argument(
            "The argument `query` is missing. Give it, or `like`.",
        ));
    }
    let like = like
        .map(|id| vault.find(&id).map(|path| vault.own_uri(&path)))
        .transpose()?;
    let request = Request {
        filter,
        extra: Some(json!({"mode": mode, "like": like}).to_string()),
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
    let total = results.total as usize;
    Ok(Json(Reply {
        total,
        next_offset: Some(offset.saturating_add(limit)).filter(|&next| next < total),
        hits: results.hits.into_iter().map(hit).collect(),
        partial: results.partial,
        extra: fields(results.extra),
        notice: [
            results.notices,
            Vec::from_iter(period.notice(&vault)?),
            vault.notices()?,
        ]
        .concat()
        .join(" "),
    }))
}

fn fields(extra: Option<String>) -> Map<String, Value> {
    extra
        .and_then(|extra| serde_json::from_str(&extra).ok())
        .unwrap_or_default()
}
