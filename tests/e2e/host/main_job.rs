//! What a newcomer does first, on the built-in samples.

use crate::support::*;
use serde_json::{Value, json};

#[test]
fn a_client_of_any_era_gets_the_prompt_then_lists_searches_and_reads() {
    let world = World::new();
    for version in [OLDEST, SESSIONS, STATELESS] {
        let mut client = world.serve_to(Profile::of(version), &["--lang", "ko"]);
        let prompt = client
            .request("prompts/get", json!({"name": "weekly_notes_summary"}))
            .unwrap();
        assert_has(
            prompt["messages"][0]["content"]["text"].as_str().unwrap(),
            "이번 주 한 일",
        );

        let index: Value = serde_json::from_str(&client.read("note://index").unwrap()).unwrap();
        assert!(column(&index["notes"], "title").contains(&"MCP 개요".into()));

        let found = client.call("search_notes", json!({"query": "토큰을 갱신하려면?"}));
        let as_text: Value =
            serde_json::from_str(found["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(as_text, found["structuredContent"]);
        assert_eq!(as_text["hits"][0]["uri"], "note://oauth-refresh-token");
        assert_eq!(
            client.read("note://oauth-refresh-token").unwrap(),
            include_str!("../../../notes/oauth-refresh-token.md")
        );
    }
}

#[test]
fn naming_a_source_turns_the_samples_off_and_list_says_what_is_missing() {
    let world = World::new();
    world.write("vault/mine.md", "# Mine\n");
    let listed = world.ok(&["list", "--notes", "vault"]);
    assert_has(&listed, "note://mine");
    assert_lacks(&listed, "mcp-overview");
    assert_has(
        &listed,
        "sales (bundled) is not offered: it needs the database `sales`",
    );
    assert_has(
        &world.fails(&["list", "--notes", "valut"]),
        "valut does not exist",
    );
}

#[test]
fn call_exits_with_an_error_on_a_tool_error() {
    let world = World::new();
    assert_has(
        &world.fails(&["call", "read_note", "id=mcp-overveiw"]),
        "mcp-overview",
    );
    let result: Value =
        serde_json::from_str(&world.fails(&["call", "read_note", "id=nothing", "--json"])).unwrap();
    assert_eq!(result["isError"], true);
    assert_has(
        &world.fails(&["call", "serach_notes"]),
        "Did you mean `search_notes`?",
    );
}

#[test]
fn a_writing_tool_without_a_write_grant_says_how_to_get_one() {
    let refusal = World::new().fails(&["call", "create_note", "id=a", "text=b"]);
    assert_has(&refusal, "add --write");
}

#[test]
fn a_call_to_search_with_one_vault_says_how_to_get_it() {
    let world = World::new();
    world.write("vault/a.md", "");
    let said = world.fails(&["call", "search", "--notes", "vault"]);
    assert_has(&said, "search_and_fetch = true");
}

#[test]
fn a_bundles_empty_folder_and_false_grant_nothing() {
    let world = World::new();
    let listed = world.ok(&["list", "--documents=", "--write=false"]);
    assert_has(&listed, "the sample notes (read-only)");
    assert_lacks(&listed, "edit_note");
    for flags in [["--write", "list"], ["list", "--write=true"]] {
        assert_has(&world.ok(&flags), "edit_note");
    }
}

#[test]
fn a_config_in_the_working_directory_is_never_read() {
    let world = World::new();
    for name in [
        "config.toml",
        "notedock.toml",
        ".notedock.toml",
        "notedock/config.toml",
    ] {
        world.write(name, "this is not TOML");
    }
    let list = || {
        world
            .program(env!("CARGO_BIN_EXE_notedock"))
            .args(["list", "--state-dir", "state"])
            .output()
            .unwrap()
    };
    assert!(list().status.success());
    if cfg!(target_os = "linux") {
        world.write("home/.config/notedock/config.toml", "this is not TOML");
        assert!(!list().status.success());
    }
}

#[test]
fn all_bundled_tools_fit_in_22_kilobytes() {
    let world = World::new();
    world
        .write("vault/a.md", "")
        .database("sales.db", "CREATE TABLE orders (id)");
    let tools = world
        .serve(&[
            "--notes",
            "vault",
            "--documents",
            "vault",
            "--sales",
            "sales.db",
            "--write",
        ])
        .request("tools/list", json!({}))
        .unwrap();
    assert!(column(&tools["tools"], "name").contains(&"edit_note".into()));
    assert!(
        tools.to_string().len() < 22_000,
        "{}",
        tools.to_string().len()
    );
}
