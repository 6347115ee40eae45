//! Folders that go away, fail for a moment, or are shared with other servers.

mod absent;
mod servers;

use crate::support::*;
use serde_json::{Value, json};

/// The source fixture on `texts/`, which has these files. `lines` go into its entry.
fn texts(files: &[(&str, &str)], lines: &str) -> World {
    let world = World::new();
    for (path, text) in files {
        world.write(&format!("texts/{path}"), text);
    }
    world.config(&format!(
        "audit_log = 'audit.log'\nlimits.source_time = '2m'\n{NO_BUNDLED}\
         [plugins.source]\nfile = '{}'\nfolders.texts.path = 'texts'\n{lines}",
        fixture("source")
    ));
    world
}

#[track_caller]
fn search(client: &mut Client, query: &str) -> Value {
    client.ok("search", json!({"query": query}))
}

#[track_caller]
fn hits(client: &mut Client, query: &str) -> usize {
    column(&search(client, query)["hits"], "id").len()
}

/// How many calls to `parse` have ended, in all servers.
fn parses(world: &World) -> usize {
    world.read("audit.log").matches(r#""name":"parse""#).count()
}
