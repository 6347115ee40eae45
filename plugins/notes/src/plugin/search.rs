//! Search, as a tool and as a note source.

use jiff::civil::Date;
use notedock_sdk::{Error, Json, Result, Search, tool};
use serde::Serialize;

use super::{DAY_NS, days_ago, given, timestamp};
use crate::query::{Node, Pattern, Place};
use crate::search::{EVER, Request, Results, search};
use crate::text::shortened;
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
/// Operators: "a phrase", -word, OR, tag:x, path:x, file:x, [property:value], task-todo:x, /regex/.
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
    let start = starts.into_iter().flatten().max().unwrap_or(EVER.start);
    let end = day("until", &until)?.map_or(EVER.end, |day| day.saturating_add(DAY_NS));
    let request = Request {
        query: &query,
        changed: start..end,
        offset,
        limit,
    };
    let results = search(vault.index()?, &vault.folder, &request)?;
    let mut notices = explain(&results);
    notices.extend(vault.notices()?);
    let slashed = query
        .split_whitespace()
        .filter_map(|word| word.strip_prefix('/')?.strip_suffix('/'));
    for source in slashed
        .filter(|source| Pattern::regex(source).is_none())
        .take(1)
    {
        let source = shortened(source, 40);
        notices.push(format!(
            "/{source}/ is not a regular expression that can be run, so it was searched as words."
        ));
    }
    let hit = |hit: crate::search::Hit| Hit {
        id: vault.id(&hit.note.path),
        uri: vault.uri(&hit.note.path),
        title: hit.note.title,
        path: hit.note.path,
        snippet: hit.snippet,
        score: (f64::from(hit.score) * 1000.0).round() / 1000.0,
        heading: hit.heading,
        line: hit.line,
        last_modified: timestamp(hit.note.modified),
    };
    Ok(Json(Reply {
        total: results.total,
        next_offset: Some(offset.saturating_add(limit)).filter(|&next| next < results.total),
        hits: results.hits.into_iter().map(hit).collect(),
        partial: results.is_partial || !results.reread.is_empty(),
        notice: notices.join(" "),
    }))
}

/// Where the hits are not simply what the query asked for, why.
fn explain(results: &Results) -> Vec<String> {
    let listed = |parts: &[String]| {
        let parts: Vec<String> = parts
            .iter()
            .take(10)
            .map(|part| shortened(part, 40))
            .collect();
        parts.join(", ")
    };
    let mut notices = Vec::new();
    if results.is_partial {
        notices.push(match &results.missing[..] {
            [] => "Partial match: no note has all of the words.".to_owned(),
            words => format!("Partial match: no note has {}.", listed(words)),
        });
    }
    if !results.reread.is_empty() {
        notices.push(format!(
            "Searched as plain words, not as an operator: {}.",
            listed(&results.reread)
        ));
    }
    if !results.doubted.is_empty() {
        notices.push(format!(
            "Read as an exclusion: {}. To search for it as text, put it in double quotes.",
            listed(&results.doubted)
        ));
    }
    if let Some(operator) = &results.culprit {
        let advice = match operator {
            Node::Text(Place::Anywhere, Pattern::Literal { .. }) => {
                "To search for its words in any order, leave out the quotes"
            }
            Node::Any(_) => "To search for it as text, leave out OR",
            _ => "To search for it as text, put it in double quotes",
        };
        let operator = shortened(&operator.to_string(), 80);
        notices.push(format!("The operator {operator} left no hits. {advice}."));
    }
    notices
}

/// When the day in the argument `name` starts.
fn day(name: &str, text: &Option<String>) -> Result<Option<i64>> {
    let start = |text: &str| {
        let days = text
            .trim()
            .parse::<Date>()
            .ok()?
            .duration_since(Date::constant(1970, 1, 1));
        Some(days.as_secs().saturating_mul(1_000_000_000))
    };
    let wrong = || Error::invalid_argument(format!("`{name}` must be a day such as 2030-01-31"));
    given(text)
        .map(|text| start(text).ok_or_else(wrong))
        .transpose()
}

pub fn as_source(wanted: &Search) -> Result<Vec<notedock_sdk::Hit>> {
    let vault = Vault::open()?;
    let start = wanted.modified_after_ms.map_or(EVER.start, |time| {
        time.saturating_add(1).saturating_mul(1_000_000)
    });
    let request = Request {
        query: &wanted.query,
        changed: start..EVER.end,
        offset: 0,
        limit: wanted.limit as usize,
    };
    let hits = search(vault.index()?, &vault.folder, &request)?
        .hits
        .into_iter();
    let modified_ms = |hit: &crate::search::Hit| hit.note.modified.div_euclid(1_000_000);
    Ok(hits
        .map(|hit| {
            notedock_sdk::Hit::new(
                vault.own_uri(&hit.note.path),
                &hit.note.title,
                &hit.snippet,
                modified_ms(&hit),
            )
        })
        .collect())
}
