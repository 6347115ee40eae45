//! A client that sends too much, or no JSON.

use super::rig::*;
use crate::support::*;
use serde_json::{Value, json};

#[test]
fn a_line_that_is_not_json_gets_a_parse_error() {
    let world = world("");
    let mut client = world.serve(&[]);
    (client.wire.send)("{not json");
    assert_eq!(client.wait(&Value::Null).unwrap_err()["code"], -32700);
    client.echoes();
}

#[cfg(target_os = "linux")]
#[test]
fn a_50_mb_line_is_refused_without_being_held() {
    let peak_kib = |client: &mut Client| -> u64 {
        let status = format!("/proc/{}/status", client.server().child.id());
        let status = std::fs::read_to_string(status).unwrap();
        let (_, peak) = status.split_once("VmHWM:").unwrap();
        peak.split_whitespace().next().unwrap().parse().unwrap()
    };
    let world = world("");
    let mut client = world.serve(&[]);
    client.tool_names();
    client.echoes();
    let (before, text) = (peak_kib(&mut client), "x".repeat(50_000_000));
    (client.wire.send)(&format!(
        r#"{{"jsonrpc":"2.0","id":"big","method":"tools/call","params":{{"name":"echo","arguments":{{"text":"{text}"}}}}}}"#
    ));
    assert_has(
        &client.wait(&json!("big")).unwrap_err().to_string(),
        "limits.message_size",
    );
    assert!(peak_kib(&mut client) < before + 30_000);
    client.echoes();
}

#[test]
fn five_hundred_requests_at_once_are_all_answered() {
    let world = world(READ);
    for version in ERAS {
        let mut client = world.serve_to(Profile::of(version), &[]);
        let send = |n: usize| match n % 2 {
            0 => (
                client.send_call("echo", json!({"text": n.to_string()})),
                n.to_string(),
            ),
            _ => (
                client.send_call("read", json!({"path": "a.md"})),
                "alpha".into(),
            ),
        };
        for (id, expected) in (0..500).map(send).collect::<Vec<_>>() {
            assert_eq!(client.wait(&id).unwrap()["content"][0]["text"], expected);
        }
    }
}
