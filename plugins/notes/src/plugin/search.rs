//! The search tool, on the host's index.

use jiff::civil::Date;
use notedock_sdk::index::{self, Filter, Request};
use notedock_sdk::{Error, Json, Result, tool};
use serde::Serialize;

use super::{DAY_MS, days_ago, given, timestamp};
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
}

/// Search the notes by keywords or a whole question, in any language. Best hits first.
/// Operators: "a phrase", -word, OR, tag:x, path:x, file:x, content:x, match-case:X, line:(a b), block:(a b), section:(a b),
/// task-todo:x, [property:value], [rating:>6], [due:<2030-01-31], [key:null], /regex/.
#[tool(read_only)]
pub fn search_notes(
    query: String,
    #[arg(default = 10, min = 1, max = 1000)] limit: usize,
    /// Hits to skip, for the next page.
    #[arg(default = 0)]
    offset: usize,
    /// Only notes changed in the last N days.
    #[arg(min = 1)]
    days: Option<u32>,
    /// Only notes last changed on or after this day (YYYY-MM-DD, UTC).
    since: Option<String>,
    /// Only notes last changed on or before this day.
    until: Option<String>,
) -> Result<Json<Reply>> {
    let vault = Vault::open()?;
    let starts = [days.map(days_ago), day("since", &since)?];
    let filter = Filter {
        modified_from_ms: starts.into_iter().flatten().max(),
        modified_before_ms: day("until", &until)?.map(|day| day + DAY_MS),
        ..Filter::default()
    };
    let request = Request {
        filter,
        offset: offset.try_into().unwrap_or(u32::MAX),
        ..Request::new(query, limit as u32)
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
    };
    let total = results.total as usize;
    Ok(Json(Reply {
        total,
        next_offset: Some(offset.saturating_add(limit)).filter(|&next| next < total),
        hits: results.hits.into_iter().map(hit).collect(),
        partial: results.partial,
        notice: [results.notices, vault.notices()?].concat().join(" "),
    }))
}

/// When the day in the argument `name` starts.
fn day(name: &str, text: &Option<String>) -> Result<Option<i64>> {
    let start = |text: &str| {
        let days = text
            .trim()
            .parse::<Date>()
            .ok()?
            .duration_since(Date::constant(1970, 1, 1));
        Some(days.as_secs() * 1000)
    };
    let wrong = || Error::invalid_argument(format!("`{name}` must be a day such as 2030-01-31"));
    given(text)
        .map(|text| start(text).ok_or_else(wrong))
        .transpose()
}
