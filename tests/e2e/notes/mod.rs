//! The notes plugin, through the real binary.

mod asking;
mod bases;
mod conventions;
mod dated_search;
mod dates;
mod durability;
mod encodings;
mod first_searches;
mod guarded;
mod images;
mod jobs;
mod live;
mod lookalikes;
mod meaning;
mod moving;
mod odd;
mod operators;
mod passages;
mod properties;
mod reading;
mod reorganising;
mod roots;
mod search;
mod spellings;
mod task_edits;
mod tasks;
mod undo;
mod vectors;
mod writing;

use crate::support::{Client, Profile, World, column};
use serde_json::{Value, json};
use std::{
    fs,
    time::{Duration, SystemTime},
};

const WRITABLE: [&str; 3] = ["--notes", "vault", "--write"];

/// A world with these files in `vault/`.
fn vault(files: &[(&str, &str)]) -> World {
    let world = World::new();
    fs::create_dir(world.path("vault")).unwrap();
    for (path, text) in files {
        world.write(&format!("vault/{path}"), text);
    }
    world
}

/// That world, and a client that may write in it.
fn serving(files: &[(&str, &str)]) -> (World, Client) {
    let world = vault(files);
    let client = world.serve_to(Profile::default(), &WRITABLE);
    (world, client)
}

#[track_caller]
fn search(client: &mut Client, query: &str) -> Value {
    client.ok("search_notes", json!({"query": query}))
}

/// The ids of the hits, best first.
#[track_caller]
fn found(client: &mut Client, query: &str) -> Vec<String> {
    column(&search(client, query)["hits"], "id")
}

/// The ids of the hits, in the order of the alphabet.
#[track_caller]
fn matching(client: &mut Client, query: &str) -> Vec<String> {
    let mut ids = found(client, query);
    ids.sort();
    ids
}

#[track_caller]
fn read_json(client: &mut Client, uri: &str) -> Value {
    serde_json::from_str(&client.read(uri).unwrap()).unwrap()
}

#[track_caller]
fn notice(reply: &Value) -> &str {
    reply["notice"]
        .as_str()
        .unwrap_or_else(|| panic!("no notice in {reply}"))
}

fn set_age(world: &World, path: &str, days: u64) {
    let file = fs::File::options()
        .write(true)
        .open(world.path(path))
        .unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400 + 60))
        .unwrap();
}

/// The names in a folder, as they are stored.
fn names(world: &World, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(world.path(folder)).unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}
