//! Guests that use too much time or memory, or crash.

use super::rig::*;
use crate::support::*;
use serde_json::json;

#[test]
fn an_endless_loop_or_a_long_sleep_meets_the_time_limit() {
    let world = world("limits.time = '2s'");
    let mut client = world.serve(&[]);
    let ids = ["spin", "sleep"].map(|tool| client.start_endless(tool, json!({})));
    for id in ids {
        let result = client.wait(&id).unwrap();
        assert_eq!(result["isError"], true);
        assert_has(&result.to_string(), "time limit of 2s (limits.time)");
    }
    assert_eq!(client.ok("ping", json!({})), "pong");
}

#[test]
fn other_plugins_are_answered_while_guests_loop_sleep_and_flood() {
    let world = world(UNHURRIED);
    let mut client = world.serve(&[]);
    let flood = |via: &str| ("flood", json!({"via": via, "count": u32::MAX}));
    let calls = [("spin", json!({})), ("sleep", json!({}))].into_iter();
    for (tool, arguments) in calls.chain(["log", "progress", "list_changed", "stdout"].map(flood)) {
        let id = client.start_endless(tool, arguments);
        client.cancel(&id);
    }
    assert_eq!(client.ok("ping", json!({})), "pong");
}

#[test]
fn progress_extends_the_time_limit_up_to_the_hard_cap() {
    let world = world("limits = { time = '2s', max_time = '4s' }");
    let mut client = world.serve(&[]);
    let endless = client.start_endless("spin", json!({"progress": true}));
    let steps = json!({"values": [1, 2, 3, 4, 5], "pause_ms": 450});
    assert_eq!(client.ok("progress", steps), "done");
    assert_has(
        &client.wait(&endless).unwrap().to_string(),
        "4s (limits.max_time)",
    );
}

#[test]
fn cancelling_stops_guest_code_sleep_and_sql() {
    // With one turn, the probe answers again only once the cancelled guest is gone.
    let world = world(&format!("{DATABASE}{UNHURRIED}limits.concurrent_calls = 1"));
    for version in ERAS {
        let mut client = world.serve_to(Profile::of(version), &[]);
        let calls = [
            ("spin", json!({})),
            ("sleep", json!({})),
            ("query", json!({"sql": super::sql::ENDLESS})),
            (
                "execute",
                json!({"statements": [super::sql::ENDLESS], "submit": true}),
            ),
        ];
        for (tool, arguments) in calls {
            let id = client.start_endless(tool, arguments);
            client.cancel(&id);
            assert_eq!(client.ok("ping", json!({})), "pong");
        }
    }
}

#[test]
fn growth_meets_the_memory_limit() {
    let world = world("limits.memory = '32MiB'");
    let mut client = world.serve(&[]);
    let greedy = client.start_endless("grow", json!({"mebibytes": 64}));
    assert_has(
        &client.wait(&greedy).unwrap().to_string(),
        "32 MiB (limits.memory)",
    );
    assert_eq!(client.ok("grow", json!({"mebibytes": 16})), "held 16 MiB");
}

#[test]
fn deep_recursion_ends_only_its_own_call() {
    let world = world("");
    let mut client = world.serve(&[]);
    client.refuses("recurse", json!({}), "overflowed the stack");
    client.refuses("recurse", json!({"in_memory": true}), "the plugin crashed");
    assert_eq!(client.ok("ping", json!({})), "pong");
}

#[test]
fn a_panic_shows_its_message() {
    let world = world("");
    let mut client = world.serve(&[]);
    let error = client.refuses("panic", json!({"message": "index 7 of 3"}), "index 7 of 3");
    assert!(error.starts_with("probe: the plugin crashed"), "{error}");
}

#[test]
fn floods_of_stdout_and_stderr_reach_no_output() {
    let world = world("");
    let mut client = world.serve(&[]);
    for via in ["stdout", "stderr"] {
        let flood = json!({"via": via, "count": 2000, "bytes": 4000});
        assert_eq!(client.ok("flood", flood), "done");
    }
    client.echoes();
    assert_lacks(&client.server().log(), "xxxx");
}

#[test]
fn wasi_gives_nothing_away() {
    let world = world(WRITE);
    let mut client = world.serve(&[]);
    let seen = client.ok("wasi", json!({}));
    for key in ["env", "args", "preopens", "stdin"] {
        assert_eq!(seen[key], json!([]), "{key}");
    }
    assert_eq!(
        json!([seen["cwd"], seen["tcp"], seen["udp"]]),
        json!([null, false, false])
    );
    client.refuses(
        "wasi",
        json!({"random_bytes": 32 << 20}),
        "the plugin crashed",
    );
}
