//! Search, as a tool and as a note source.

use notedock_sdk::{Json, Result, Search, tool};
use serde::Serialize;

use super::{days_ago, timestamp};
use crate::search::{Request, search};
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
    #[arg(default = 10, min = 1, max = 100)] limit: usize,
    /// Hits to skip, for the next page.
    #[arg(default = 0)]
    offset: usize,
    /// Only notes changed in the last N days.
    #[arg(min = 1)]
    days: Option<u32>,
) -> Result<Json<Reply>> {
    let vault = Vault::open()?;
    let request = Request {
        query: &query,
        after: days.map(days_ago),
        offset,
        limit,
    };
    let results = search(vault.index()?, &vault.folder, &request)?;
    let mut notices = vault.notices()?;
    if results.is_partial {
        let missing: Vec<String> = results
            .missing
            .iter()
            .take(10)
            .map(|word| shortened(word, 40))
            .collect();
        notices.insert(
            0,
            match &missing[..] {
                [] => "Partial match: no note has all of the words.".to_owned(),
                words => format!("Partial match: no note has {}.", words.join(", ")),
            },
        );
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
        partial: results.is_partial,
        notice: notices.join(" "),
    }))
}

pub fn as_source(wanted: &Search) -> Result<Vec<notedock_sdk::Hit>> {
    let vault = Vault::open()?;
    let after = wanted
        .modified_after_ms
        .map(|time| time.saturating_mul(1_000_000).saturating_add(999_999));
    let request = Request {
        query: &wanted.query,
        after,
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
