//! The protocol, in both directions and both eras, over stdio and HTTP.

mod audit;
mod batches;
mod changes;
mod content;
mod http;
mod instructions;
mod notices;
mod oauth;
mod questions;
mod state;
mod stdio;
mod tokens;
mod undo;
pub mod web;

use crate::support::{Client, ERAS, NO_BUNDLED, Profile, World, fixture};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use web::Site;

const ASKS: &str = r#"allow = ["elicitation", "sampling", "roots"]"#;

/// Config for the conformance fixture alone.
fn conformance() -> String {
    let file = fixture("conformance");
    format!("{NO_BUNDLED}[plugins.conformance]\nfile = {file:?}\n{ASKS}\n")
}

/// Config for the probe alone. More of its keys may follow.
fn probe() -> String {
    let file = fixture("probe");
    format!("{NO_BUNDLED}[plugins.probe]\nfile = {file:?}\n{ASKS}\n")
}

/// The same, with the folder `data` to write in.
fn probe_with_data() -> String {
    probe() + "folders.data = { path = \"data\", write = true }\n"
}

/// Config for a token whose text is `NAME-secret`.
fn token(name: &str, plugin: &str, write: bool) -> String {
    let hash = hex::encode(Sha256::digest(format!("{name}-secret")));
    format!("[tokens.{name}]\nsha256 = {hash:?}\nplugins = [{plugin:?}]\nwrite = {write}\n")
}

fn world(config: &str) -> World {
    let world = World::new();
    world.write("data/a.txt", "first").config(config);
    world
}

/// Runs a test with a client that declares these capabilities, in each era and on each transport.
fn everywhere(world: &World, capabilities: &[&str], test: impl Fn(&mut Client)) {
    let site = Site::start(world);
    for version in ERAS {
        let profile = capabilities
            .iter()
            .fold(Profile::of(version), |profile, one| profile.declaring(one));
        println!("{version} over stdio");
        test(&mut world.serve_to(profile.clone(), &[]));
        println!("{version} over HTTP");
        test(&mut site.client(profile));
    }
}

fn call(tool: &str, arguments: Value) -> Value {
    json!({"name": tool, "arguments": arguments})
}

/// Arguments for the probe's `ask`.
fn asking(kind: &str) -> Value {
    json!({"questions": [{"kind": kind}]})
}

fn accept(content: Value) -> Value {
    json!({"action": "accept", "content": content})
}

/// Takes the params of the notifications of one kind that have come so far.
fn heard(client: &mut Client, method: &str) -> Vec<Value> {
    let all = client
        .notifications
        .extract_if(.., |one| one["method"] == method);
    all.map(|mut one| one["params"].take()).collect()
}

/// Starts a call that spins until it is stopped, or for `ms`, and waits until it is running.
fn spin(client: &mut Client, ms: Option<u64>) -> Value {
    let mut params = call("spin", json!({"progress": true, "ms": ms}));
    params["_meta"] = json!({"progressToken": "spin"});
    let id = client.send("tools/call", params);
    client.notification("notifications/progress");
    id
}

/// The request that answers the one question of a 2026-07-28 round.
fn next_round(request: &Value, round: &Value, answer: Value) -> Value {
    let key = round["inputRequests"].as_object().unwrap().keys().next();
    let mut request = request.clone();
    request["inputResponses"] = json!({key.unwrap(): answer});
    request["requestState"] = round["requestState"].clone();
    request
}

/// One round of a call.
fn round(client: &mut Client, request: &Value) -> Result<Value, Value> {
    let id = client.send("tools/call", request.clone());
    client.wait(&id)
}
