//! `doctor`.

use super::{changed_probe, words, world};
use crate::support::*;

#[test]
fn a_fresh_install_has_no_faults() {
    assert_has(&World::new().ok(&["doctor"]), "Faults: 0.");
}

#[test]
fn every_mistake_in_the_config_is_listed_with_its_line() {
    let said = World::new()
        .config("langg = 'en'\nroots = 1\n")
        .fails(&["doctor"]);
    assert_has(
        &said,
        "config.toml:1: `langg` is not a known key. Did you mean `lang`?",
    );
    assert_has(&said, "config.toml:2: `roots`");
}

#[test]
fn a_client_that_starts_a_missing_binary_is_told_apart_from_one_that_works() {
    let world = World::new();
    world.ok(&words("connect codex --install --lang ko"));
    let entry = serde_json::json!({"command": world.path("gone"), "args": ["serve", "--write"]});
    let config = format!("// Mine\n{{\"mcpServers\": {{\"notedock\": {entry}}}}}");
    let said = world.write("home/.cursor/mcp.json", config).ok(&["doctor"]);
    assert_has(&said, "fix: notedock connect cursor --install --write\n");
    let line = said.lines().find(|line| line.contains("codex")).unwrap();
    assert!(
        line.starts_with("ok") && line.ends_with("--lang ko"),
        "{line}"
    );
}

#[test]
fn each_fault_comes_with_a_fix() {
    let world = world();
    world.ok(&words("plugin add probe.wasm --grant data=data"));
    let more = "[plugins.notes]\nfolders.vault = 'state'\n[plugins.sales]\ndatabases.sales = 'data/a.txt'\n\
                [plugins.work]\nbundled = 'notes'\nfolders.vault = 'unmounted'\n";
    world.config(&(world.read("config.toml") + more));
    world
        .write("probe.wasm", changed_probe())
        .write("drop/half.wasm", "\0asm");

    let said = world.fails(&words("doctor --plugins drop"));
    let lines: Vec<_> = said.lines().collect();
    for fault in [
        "pinned SHA-256",
        "notedock's own",
        "not a database",
        "unmounted does not exist",
        "half.wasm",
    ] {
        let at = lines
            .iter()
            .position(|line| line.starts_with("fault") && line.contains(fault));
        assert_has(
            lines[at.unwrap_or_else(|| panic!("no {fault} in {said}")) + 1],
            "fix: ",
        );
    }
    assert_has(&said, "Faults: 5.");
}

#[test]
fn an_unpinned_plugin_is_a_warning_that_its_fix_clears() {
    let world = world();
    world.config("[plugins.mine]\nfile = 'echo.wasm'\n");
    let said = world.ok(&["doctor"]);
    assert_has(&said, "mine is not pinned");
    let fix = said
        .lines()
        .find_map(|line| line.strip_prefix("    fix: notedock "));
    world.ok(&words(fix.unwrap()));
    assert_lacks(&world.ok(&["doctor"]), "not pinned");
}

#[test]
fn a_damaged_index_is_found() {
    let world = World::new();
    world.ok(&words("call search_notes query=MCP"));
    assert_lacks(&world.ok(&["doctor"]), "damaged");
    for cache in world.path("state/cache/data/notes").read_dir().unwrap() {
        std::fs::write(cache.unwrap().path().join("cache.sqlite"), [7; 8192]).unwrap();
    }
    assert_has(&world.ok(&["doctor"]), "is damaged");
}

#[test]
#[cfg(target_os = "linux")]
fn watches_are_counted_for_the_folders_in_reach() {
    let world = World::new();
    for path in ["v/a/b/n.md", "v/.git/objects/x", "v/private/deep/n.md"] {
        world.write(path, "");
    }
    world.config("[plugins.notes]\nfolders.vault = { path = 'v', exclude = ['private'] }\n");
    assert_has(&world.ok(&["doctor"]), "watching takes 3 of");
}
