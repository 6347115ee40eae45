//! The limits on sizes and counts.

use super::rig::*;
use crate::support::*;
use serde_json::json;

#[test]
fn a_huge_result_is_refused() {
    let world = world("limits.result_size = '64KiB'");
    let mut client = world.serve(&[]);
    for (via, bytes) in [
        ("text", 64 << 20),
        ("text", 70_000),
        ("structured", 70_000),
        ("parts", 9000),
    ] {
        client.refuses(
            "huge",
            json!({"via": via, "bytes": bytes}),
            "limits.result_size",
        );
    }
    assert!(
        client
            .fails("huge", json!({"via": "error", "bytes": 1 << 20}))
            .len()
            < 20_000
    );
    assert_eq!(
        client.ok("huge", json!({"bytes": 60_000})),
        "x".repeat(60_000)
    );
}

#[test]
fn deep_json_is_refused_both_ways() {
    let world = world("limits.json_depth = 10");
    let mut client = world.serve(&[]);
    for bytes in [40, 200_000] {
        client.refuses(
            "huge",
            json!({"via": "nested", "bytes": bytes}),
            "limits.json_depth",
        );
    }
    let deep = (0..12).fold(json!(1), |inner, _| json!([inner]));
    let arguments = json!({"sql": "SELECT 1", "on": "cache", "params": deep});
    client.refuses("query", arguments, "limits.json_depth");
}

#[test]
fn arguments_meet_the_plugins_own_message_size() {
    let world = world("limits.message_size = '1KiB'");
    let mut client = world.serve(&[]);
    let long = "x".repeat(2000);
    client.refuses("log", json!({"message": long}), "limits.message_size");
    assert_eq!(client.ok("echo", json!({"text": long})), long);
}

#[test]
fn a_large_file_is_neither_read_nor_written() {
    let world = world(&format!("{WRITE}limits.file_size = '1KiB'"));
    world
        .write("data/fits", "x".repeat(1024))
        .write("data/large", "x".repeat(1025));
    let mut client = world.serve(&[]);
    assert_eq!(client.ok("read", json!({"path": "fits"})), "x".repeat(1024));
    client.refuses("read", json!({"path": "large"}), "limits.file_size");
    let write = json!({"path": "a.md", "text": "x", "repeat": 1025});
    client.refuses("write", write, "limits.file_size");
    assert_eq!(world.read("data/a.md"), "alpha");
}

#[test]
fn bytes_written_are_counted_for_each_call() {
    let world = world(&format!("{WRITE}limits.bytes_written = '40KiB'"));
    let mut client = world.serve(&[]);
    for (bytes, done) in [(10 << 10, "after 4 files"), (0, "after 10 files")] {
        let arguments = json!({"count": 50, "bytes": bytes});
        assert_has(
            &client.refuses("write_many", arguments, "limits.bytes_written"),
            done,
        );
    }
}

#[test]
fn new_folders_count_as_written() {
    let world = world(&format!("{WRITE}limits.bytes_written = '40KiB'"));
    let mut client = world.serve(&[]);
    client.ok("write", json!({"path": "a/b/c.md", "text": ""}));
    let deep = json!({"path": "deep/".repeat(20) + "c.md", "text": ""});
    client.refuses("write", deep, "limits.bytes_written");
}

#[test]
fn handles_are_counted() {
    let world = world(&format!("{READ}{DATABASE}limits.handles = 50"));
    let mut client = world.serve(&[]);
    for kind in ["folder", "wasi"] {
        client.ok("open_handles", json!({"kind": kind, "count": 40}));
        client.refuses(
            "open_handles",
            json!({"kind": kind, "count": 60}),
            "limits.handles",
        );
    }
    for kind in ["db", "cache"] {
        client.refuses(
            "open_handles",
            json!({"kind": kind, "count": 20}),
            "8 database handles",
        );
    }
}

#[test]
fn the_cache_stops_growing_at_its_limit() {
    let world = world("limits.cache_size = '6MiB'");
    let mut client = world.serve(&[]);
    client.ok("fill_cache", json!({"mebibytes": 2}));
    client.refuses("fill_cache", json!({"mebibytes": 20}), "limits.cache_size");
    // A full cache can be emptied, and then filled again.
    client.ok("execute", json!({"statements": ["DROP TABLE filler"]}));
    client.ok("fill_cache", json!({"mebibytes": 4}));
}

#[test]
fn a_cache_smaller_than_its_limit_can_be_rewritten_without_end() {
    let world = world("limits.cache_size = '3MiB'");
    let mut client = world.serve(&[]);
    for _ in 0..8 {
        client.ok("fill_cache", json!({"mebibytes": 1}));
        client.ok("execute", json!({"statements": ["DELETE FROM filler"]}));
    }
    let left = json!({"sql": "SELECT count(*) FROM filler", "on": "cache"});
    assert_eq!(client.ok("query", left)["rows"], json!([[0]]));
}

#[test]
fn a_flood_of_logs_is_thinned_with_a_warning() {
    let world = world("limits.log_rate = 2");
    let mut client = world.serve(&[]);
    client.ok("flood", json!({"count": 200, "bytes": 20_000}));
    let logs = client
        .notifications
        .iter()
        .filter(|one| one["method"] == "notifications/message");
    let logs: Vec<_> = logs
        .map(|log| log["params"]["data"].as_str().unwrap())
        .collect();
    assert!((3..100).contains(&logs.len()), "{}", logs.len());
    assert!(logs.iter().all(|log| log.len() < 10_000));
    assert!(logs.iter().any(|log| log.contains("limits.log_rate")));
}

#[test]
fn calls_past_the_limit_wait_their_turn() {
    // A call that ran beside another would find the cache's lock taken.
    let world = world("limits.concurrent_calls = 1");
    let mut client = world.serve(&[]);
    let ids = [(); 4].map(|()| client.send_call("lock", json!({"hold_ms": 100})));
    for id in ids {
        assert_eq!(
            client.wait(&id).unwrap()["structuredContent"]["locked"],
            true
        );
    }
}
