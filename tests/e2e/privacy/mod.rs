//! What is excluded, deleted or someone else's shows nowhere.

mod caches;
mod config;
mod excludes;
mod marked;
mod team;

use crate::support::*;
use serde_json::json;

/// Long enough that no source is left out of a search on a busy machine.
const UNHURRIED: &str = "limits.source_time = '2m'\n";

/// The URIs that `search` finds, sorted.
#[track_caller]
fn found(client: &mut Client, query: &str) -> Vec<String> {
    let reply = client.ok("search", json!({"query": query, "limit": 50}));
    assert_eq!(reply["failed"], json!([]));
    let mut ids = column(&reply["hits"], "id");
    ids.sort();
    ids
}
