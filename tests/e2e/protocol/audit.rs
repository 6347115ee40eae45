//! The audit log.

use super::*;
use crate::support::{STATELESS, assert_has, assert_lacks, eventually};
use std::fs;

fn audited(config: &str) -> World {
    world(&format!("audit_log = \"audit.jsonl\"\n{config}"))
}

/// The lines that have all these fields.
fn lines(world: &World, fields: Value) -> Vec<Value> {
    let log = world.read("audit.jsonl");
    let all = log.lines().map(|line| serde_json::from_str(line).unwrap());
    let fields = fields.as_object().unwrap();
    all.filter(|line: &Value| fields.iter().all(|(key, value)| line[key] == *value))
        .collect()
}

#[test]
fn each_call_is_logged_with_no_text_of_its_own() {
    let world = audited(&(probe_with_data() + &token("ana", "*", true)));
    let site = Site::start(&world);
    let profile = Profile::of(STATELESS).declaring("elicitation");
    let mut client = site.user("ana").client(profile);
    client.ok("write", json!({"path": "a.txt", "text": "confidential"}));
    assert_eq!(client.read("probe://file/a.txt").unwrap(), "confidential");
    client.fails(
        "fail",
        json!({"kind": "conflict", "message": "confidential"}),
    );
    client.answers = [accept(json!({"name": "confidential"}))].into();
    client.ok("ask", asking("elicitation"));

    let calls = lines(&world, json!({"event": "call", "who": "ana"}));
    let brief = |line: &Value| json!([line["plugin"], line["call"], line["name"], line["outcome"]]);
    assert_eq!(
        calls.iter().map(brief).collect::<Value>(),
        json!([
            ["probe", "tools/call", "write", "ok"],
            ["probe", "resources/read", "probe://file/a.txt", "ok"],
            ["probe", "tools/call", "fail", "conflict"],
            ["probe", "tools/call", "ask", "asked"],
            ["probe", "tools/call", "ask", "ok"],
        ])
    );
    assert_eq!(
        json!([calls[0]["changed"], calls[0]["change"], calls[1]["read"]]),
        json!([["a.txt"], "1", ["a.txt"]])
    );
    assert!(calls[0]["ms"].as_f64().unwrap() > 0.0);
    let time = calls[0]["time"].as_str().unwrap();
    time.parse::<jiff::Timestamp>().unwrap();
    assert_lacks(&world.read("audit.jsonl"), "confidential");
    assert_lacks(&world.read("audit.jsonl"), "ana-secret");
    #[cfg(unix)]
    assert_eq!(crate::support::mode(&world.path("audit.jsonl")), 0o600);
}

#[test]
fn each_denied_access_is_logged() {
    let tokens = token("ana", "*", false) + &token("bo", "other", true);
    let world = audited(&(probe_with_data() + &tokens));
    let site = Site::start(&world);
    let [mut ana, mut bo] =
        ["ana", "bo"].map(|name| site.user(name).client(Profile::of(STATELESS)));
    ana.fails("read", json!({"path": "../config.toml"}));
    ana.fails("write", json!({"path": "a.txt", "text": "confidential"}));
    round(&mut ana, &json!({"name": "ping", "requestState": "forged"})).unwrap_err();
    round(&mut bo, &call("ping", json!({}))).unwrap_err();
    let session = site.user("ana").session();
    let intruder = site.user("bo").with("mcp-session-id", &session);
    intruder.fetch("DELETE", "/mcp", "");
    site.user("mallory").status();
    site.user("ana")
        .with("origin", "https://evil.example")
        .status();

    let denials = lines(&world, json!({"event": "denied"}));
    let expected = [
        (json!("ana"), "../config.toml"),
        (json!("ana"), "may only read"),
        (json!("ana"), "requestState"),
        (json!("bo"), "may not use the plugin `probe`"),
        (json!("bo"), "another token's"),
        (json!(null), "not known"),
        (json!(null), "evil.example"),
    ];
    assert_eq!(denials.len(), expected.len(), "{denials:?}");
    for (line, (who, part)) in denials.iter().zip(expected) {
        assert_eq!(line["who"], who);
        assert_eq!(line["address"], "127.0.0.1", "{line}");
        assert_has(line["reason"].as_str().unwrap(), part);
    }
    assert_eq!(
        lines(&world, json!({"name": "write", "denied": 1})).len(),
        1
    );
    assert_lacks(&world.read("audit.jsonl"), "confidential");
    assert_lacks(&world.read("audit.jsonl"), "mallory");
}

#[test]
fn a_cancelled_call_is_logged_and_a_moved_log_starts_anew() {
    let world = audited(&probe());
    let mut client = world.serve(&[]);
    let id = spin(&mut client, None);
    client.notify("notifications/cancelled", json!({"requestId": id}));
    let cancelled = json!({"who": "(local)", "name": "spin", "outcome": "cancelled"});
    eventually("it is logged", || {
        lines(&world, cancelled.clone()).len() == 1
    });
    fs::rename(world.path("audit.jsonl"), world.path("audit.1")).unwrap();
    client.ok("ping", json!({}));
    assert_eq!(lines(&world, json!({})).len(), 1);
}

#[test]
fn a_call_with_wrong_arguments_is_logged_without_them() {
    let world = audited(&probe_with_data());
    world
        .serve(&[])
        .fails("sleep", json!({"ms": "confidential"}));
    let refused = json!({"name": "sleep", "outcome": "invalid-argument"});
    assert_eq!(lines(&world, refused).len(), 1);
    assert_lacks(&world.read("audit.jsonl"), "confidential");
}

#[test]
fn the_log_names_a_bounded_number_of_files_and_those_read_from_an_index() {
    let world = audited(
        "search_and_fetch = true\nplugins.notes.folders.vault = { path = 'vault', write = true }",
    );
    world.write("vault/hub.md", "otter");
    for number in 0..110 {
        world.write(&format!("vault/{number}.md"), "[[hub]]");
    }
    let mut client = world.serve(&[]);
    client.ok("search_notes", json!({"query": "otter"}));
    client.ok("search", json!({"query": "otter"}));
    client.ok("move_note", json!({"id": "hub", "to": "nave"}));
    client.ok("undo_change", json!({}));

    for fields in [json!({"name": "search_notes"}), json!({"event": "read"})] {
        assert!(
            lines(&world, fields)[0]["read"]
                .as_array()
                .unwrap()
                .contains(&json!("hub.md"))
        );
    }
    for (name, change) in [("move_note", "1"), ("undo_change", "2")] {
        let line = lines(&world, json!({"name": name, "change": change})).remove(0);
        assert_eq!(line["changed"].as_array().unwrap().len(), 100);
        assert_eq!(
            json!([line["changed"][0], line["changed"][1], line["more_changed"]]),
            json!(["hub.md", "nave.md", 12])
        );
    }
}

#[test]
fn the_reading_of_tables_is_the_hosts_and_the_query_is_the_callers() {
    let config = "plugins.documents.folders.documents = 'docs'\n";
    let world = audited(&(config.to_owned() + &token("ana", "*", false)));
    world.write("docs/a.csv", "name,count\notter,2\n");
    let site = Site::start(&world);
    let mut client = site.user("ana").client(Profile::default());
    client.ok("describe_tables", json!({}));
    for (name, who) in [("read-tables", "(host)"), ("describe_tables", "ana")] {
        assert_eq!(lines(&world, json!({"name": name}))[0]["who"], who);
    }
}
