//! Large files, live services, credentials and durable state.

mod notion;
mod parts;
mod requests;
mod service;
mod state;

use crate::support::*;
use serde_json::{Value, json};

/// The entry of the fixture that uses all of WIT 1.2.0, with these further keys.
fn entry(keys: &str) -> String {
    format!(
        "limits.source_time = '2m'\n[plugins.latest]\nfile = {}\n{keys}\n",
        json!(fixture("latest"))
    )
}

#[track_caller]
fn said(client: &mut Client, tool: &str, arguments: Value) -> String {
    client.call(tool, arguments)["content"][0]["text"]
        .as_str()
        .unwrap()
        .into()
}

#[track_caller]
fn found(client: &mut Client, query: &str) -> Vec<String> {
    column(
        &client.ok("search", json!({"query": format!("\"{query}\"")}))["hits"],
        "id",
    )
}
