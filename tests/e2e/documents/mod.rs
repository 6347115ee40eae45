//! The bundled documents plugin. `files/` has what LibreOffice made, and the rest is built here.

mod built;
mod citing;
mod exports;
mod formats;
mod hwp;
mod marks;
mod pdf;
mod pictures;
mod serving;
mod unreadable;

use crate::support::*;
use serde_json::{Value, json};

pub const FLAGS: [&str; 2] = ["--documents", "docs"];

fn file(name: &str) -> Vec<u8> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/documents/files");
    std::fs::read(format!("{folder}/{name}")).unwrap()
}

/// A world with these of the committed files in `docs`.
pub fn world_with(names: &[&str]) -> World {
    // Compiling the plugin takes long, so the tests wait for one of them to do it.
    static COMPILED: std::sync::Once = std::sync::Once::new();
    COMPILED.call_once(|| {
        World::new()
            .write("docs/a.txt", "a")
            .ok(&["index", "--documents", "docs"]);
    });
    let world = World::new();
    std::fs::create_dir(world.path("docs")).unwrap();
    world.config("limits.source_time = '2m'\n");
    for name in names {
        world.write(&format!("docs/{name}"), file(name));
    }
    world
}

#[track_caller]
fn fetch(client: &mut Client, arguments: Value) -> String {
    client.ok("fetch", arguments)["text"]
        .as_str()
        .unwrap()
        .into()
}

/// The text of one file, as the only one in a folder.
#[track_caller]
fn text_of(name: &str, bytes: impl AsRef<[u8]>) -> String {
    let world = world_with(&[]);
    world.write(&format!("docs/{name}"), bytes);
    fetch(
        &mut world.serve(&FLAGS),
        json!({"id": format!("doc://{name}")}),
    )
}

/// The id and the place of the only hit.
#[track_caller]
fn only_hit(client: &mut Client, query: &str) -> (String, String) {
    let found = client.ok("search", json!({"query": query}));
    let [hit] = found["hits"].as_array().unwrap().as_slice() else {
        panic!("not one hit for {query}: {found}");
    };
    let text = |key: &str| hit[key].as_str().unwrap_or_default().into();
    (text("id"), text("place"))
}

#[track_caller]
fn assert_in_order(mut text: &str, parts: &[&str]) {
    for part in parts {
        assert_has(text, part);
        text = text.split_once(part).unwrap().1;
    }
}
