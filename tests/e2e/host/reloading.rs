//! Changes to the plugins folder and the config, in a running server.

use super::install;
use crate::support::*;
use serde_json::json;
use sha2::{Digest, Sha256};
use std::fs;

const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

#[test]
fn a_file_that_is_dropped_replaced_and_removed_takes_effect_with_notifications() {
    for era in ERAS {
        let world = World::new();
        world.write("plugins/.keep", "").config(NO_BUNDLED);
        let mut client = world.serve_to(Profile::of(era), &["--plugins", "plugins"]);
        client.subscribe(&[]);

        install(&world, "echo", "plugins/one.wasm");
        client.notification(TOOLS_CHANGED);
        assert_eq!(client.tool_names(), ["echo"]);

        install(&world, "probe", "plugins/one.wasm");
        for list in ["tools", "prompts", "resources"] {
            client.notification(&format!("notifications/{list}/list_changed"));
        }
        assert_eq!(client.ok("ping", json!({})), "pong");
        assert!(!client.tool_names().contains(&"echo".into()));

        fs::remove_file(world.path("plugins/one.wasm")).unwrap();
        client.notification(TOOLS_CHANGED);
        assert!(client.tool_names().is_empty());
    }
}

#[test]
fn a_call_under_way_finishes_after_its_plugin_is_removed() {
    let world = World::new();
    install(&world, "probe", "plugins/probe.wasm");
    let mut client = world.serve(&["--plugins", "plugins"]);
    client.subscribe(&[]);
    let slow = json!({"name": "progress", "arguments": {"values": [1, 2], "pause_ms": 1500}, "_meta": {"progressToken": 1}});
    let id = client.send("tools/call", slow);
    client.notification("notifications/progress");
    fs::remove_file(world.path("plugins/probe.wasm")).unwrap();
    client.notification(TOOLS_CHANGED);
    assert_eq!(client.wait(&id).unwrap()["content"][0]["text"], "done");
}

#[test]
fn a_half_copied_file_leaves_the_running_version_serving() {
    let world = World::new();
    install(&world, "echo", "plugins/one.wasm");
    let mut client = world.serve(&["--plugins", "plugins"]);
    client.subscribe(&[]);
    world.write(
        "plugins/one.wasm",
        &fs::read(fixture("probe")).unwrap()[..50_000],
    );
    eventually("the server reports it", || {
        client
            .server()
            .log()
            .contains("one keeps its running version")
    });
    assert_eq!(client.ok("echo", json!({"text": "still"})), "still");
    assert_has(
        &world.ok(&["list", "--plugins", "plugins"]),
        "not a whole, valid WebAssembly component",
    );

    install(&world, "probe", "plugins/one.wasm");
    client.notification(TOOLS_CHANGED);
    assert_eq!(client.ok("ping", json!({})), "pong");
}

#[test]
fn a_file_that_no_longer_matches_its_pin_gets_no_grants_and_the_running_version_serves() {
    let world = World::new();
    install(&world, "echo", "one.wasm");
    let config = |name| {
        let pin = hex::encode(Sha256::digest(fs::read(fixture(name)).unwrap()));
        format!("[plugins.one]\nfile = 'one.wasm'\nsha256 = '{pin}'\nfolders.data = 'data'")
    };
    world.write("data/a.txt", "private").config(&config("echo"));
    let mut client = world.serve(&[]);
    client.subscribe(&[]);

    install(&world, "probe", "one.wasm");
    eventually("the server reports it", || {
        client
            .server()
            .log()
            .contains("no longer matches its pinned SHA-256")
    });
    assert_eq!(client.ok("echo", json!({"text": "still"})), "still");
    assert!(!client.tool_names().contains(&"read".into()));
    assert_has(&world.ok(&["list"]), "no longer matches its pinned SHA-256");

    world.config(&config("probe"));
    assert_eq!(client.ok("read", json!({"path": "a.txt"})), "private");
}

#[test]
fn a_revoked_grant_holds_from_the_very_next_call() {
    let world = World::new();
    let entry = format!("[plugins.probe]\nfile = '{}'\n", fixture("probe"));
    world.write("data/a.txt", "private");
    let mut client = world.serve(&[]);
    for _ in 0..5 {
        world.config(&format!(
            "{entry}folders.data = {{ path = 'data', write = true }}"
        ));
        client.ok("write", json!({"path": "a.txt", "text": "mine"}));
        world.config(&format!("{entry}folders.data = 'data'"));
        assert_has(
            &client.fails("write", json!({"path": "a.txt", "text": "again"})),
            "read-only",
        );
        world.config(&entry);
        assert_has(
            &client.fails("read", json!({"path": "a.txt"})),
            "not granted",
        );
    }
}

#[test]
fn a_grant_revoked_while_the_file_is_broken_is_revoked_for_the_running_version() {
    let world = World::new();
    install(&world, "probe", "one.wasm");
    world
        .write("data/a.txt", "private")
        .config("[plugins.one]\nfile = 'one.wasm'\nfolders.data = 'data'");
    let mut client = world.serve(&[]);
    assert_eq!(client.ok("read", json!({"path": "a.txt"})), "private");
    world
        .write("one.wasm", "broken")
        .config("[plugins.one]\nfile = 'one.wasm'");
    assert_has(
        &client.fails("read", json!({"path": "a.txt"})),
        "not granted",
    );
}

#[test]
fn a_broken_config_leaves_the_last_good_one_in_force() {
    let world = World::new();
    world.config(&format!("[plugins.echo]\nfile = '{}'", fixture("echo")));
    let mut client = world.serve(&[]);
    client.subscribe(&[]);
    world.config("[plugins.echo]\nfiel = 'x'");
    assert_eq!(client.ok("echo", json!({"text": "still"})), "still");
    assert_has(&client.server().log(), "config.toml:2: `plugins.echo.fiel`");
    world.config("# No plugins.");
    client.notification(TOOLS_CHANGED);
    assert!(!client.tool_names().contains(&"echo".into()));
}

#[test]
fn a_changed_report_template_is_served_with_no_restart() {
    let world = World::new();
    world.write("report.md", "\u{feff}first");
    let mut client = world.serve(&["--report-template", "report.md"]);
    assert_eq!(
        client.read("resource://config/report-template").unwrap(),
        "first"
    );
    world.write("report.md", "second");
    eventually("the new text is served", || {
        client.read("resource://config/report-template").unwrap() == "second"
    });
}
