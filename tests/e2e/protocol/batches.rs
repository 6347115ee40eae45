//! What differs between versions in JSON-RPC itself: batches, and errors that have no id.

use super::{
    web::{answer, header},
    *,
};
use crate::support::{OLDEST, PATIENCE, SESSIONS, assert_has};

const BATCHES: &str = "2025-03-26";

fn batch() -> Value {
    json!([
        {"jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": call("ping", json!({}))},
        {"jsonrpc": "2.0", "method": "notifications/roots/list_changed"},
        {"jsonrpc": "2.0", "id": "b", "method": "ping"},
        7,
    ])
}

#[track_caller]
fn assert_answered(mut answers: Vec<Value>) {
    answers.sort_by_key(|answer| answer["id"].to_string());
    assert_eq!(
        Value::from_iter(answers.iter().map(|answer| answer["id"].clone())),
        json!(["a", "b", null])
    );
    assert_eq!(answers[0]["result"]["content"][0]["text"], "pong");
    assert_eq!(answers[2]["error"]["code"], -32600);
}

fn reply_to(client: &mut Client, line: &str) -> Value {
    (client.wire.send)(line);
    serde_json::from_str(&client.wire.incoming.recv_timeout(PATIENCE).unwrap()).unwrap()
}

#[test]
fn a_batch_on_stdio_gets_one_array_even_if_a_part_is_cancelled() {
    let world = world(&format!("{}limits.time = '20m'", probe()));
    let mut client = world.serve_to(Profile::of(BATCHES), &[]);
    assert_answered(serde_json::from_value(reply_to(&mut client, &batch().to_string())).unwrap());

    let mut slow = batch();
    slow[0]["params"] = call("sleep", json!({}));
    (client.wire.send)(&slow.to_string());
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "a"}});
    assert_eq!(
        reply_to(&mut client, &cancel.to_string())
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_has(&reply_to(&mut client, "[]").to_string(), "1 to 100");
}

#[test]
fn a_batch_over_http_is_answered_on_one_stream() {
    let world = world(&probe());
    let site = Site::start(&world);
    let params = json!({"protocolVersion": BATCHES, "capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}});
    let hello = site
        .anonymous
        .post(&json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}));
    let session = site
        .anonymous
        .with("mcp-session-id", &header(&hello, "mcp-session-id"));
    assert_eq!(
        session
            .post(&json!([{"jsonrpc": "2.0", "method": "notifications/initialized"}]))
            .status(),
        202
    );
    let events = session.post(&batch()).into_body().read_to_string().unwrap();
    assert_answered(
        events
            .lines()
            .filter_map(|line| line.strip_prefix("data:")?.trim().parse().ok())
            .collect(),
    );
    assert_eq!(
        site.anonymous
            .with("mcp-session-id", &site.anonymous.session())
            .post(&batch())
            .status(),
        400
    );
}

#[test]
fn an_unknown_id_is_null_only_before_2025_11_25() {
    let world = world(&probe());
    let site = Site::start(&world);
    for (version, id) in [(OLDEST, Some(&Value::Null)), (SESSIONS, None)] {
        assert_eq!(
            reply_to(&mut world.serve_to(Profile::of(version), &[]), "{oops").get("id"),
            id
        );
        let refused = site
            .anonymous
            .with("mcp-protocol-version", version)
            .fetch("POST", "/mcp", "{oops");
        assert_eq!(answer(refused).get("id"), id);
    }
}
