//! `plugin inspect`.

use super::{ECHO_ABOUT, in_checkout, reworded, words, world};
use crate::support::*;
use serde_json::Value;
use sha2::{Digest, Sha256};

#[test]
fn it_shows_the_hash_the_needs_and_tools_that_only_a_grant_brings() {
    let (world, file) = (World::new(), in_checkout("plugins/dist/notes.wasm"));
    let hash = hex::encode(Sha256::digest(std::fs::read(&file).unwrap()));
    let shown = world.ok(&["plugin", "inspect", &file]);
    for part in [
        &hash,
        "vault: a folder to read and write (required)",
        "delete_note(",
        "note://",
    ] {
        assert_has(&shown, part);
    }
    assert_lacks(&shown, "Warning");

    let json: Value =
        serde_json::from_str(&world.ok(&["plugin", "inspect", &file, "--json"])).unwrap();
    assert_eq!(json["sha256"], hash);
    assert!(column(&json["needs"], "name").contains(&"vault".into()));
}

#[test]
fn files_with_the_network_are_warned_of() {
    let shown = world().ok(&words("plugin inspect probe.wasm"));
    assert_has(&shown, "Warning: it wants both files and the network");
}

#[test]
fn a_plugins_text_can_neither_steer_the_terminal_nor_fake_a_line() {
    let world = world();
    world.ok(&words("plugin add echo.wasm"));
    world.write(
        "echo.wasm",
        reworded("echo", ECHO_ABOUT, "a\x1b[2J\rb\nFAKE line"),
    );
    for line in [
        "plugin inspect echo.wasm",
        "plugin add echo.wasm --yes",
        "list",
    ] {
        let shown = world.ok(&words(line));
        assert_has(&shown, "a\\u{1b}[2J\\u{d}b FAKE line");
        assert!(!shown.contains(['\x1b', '\r']) && !shown.contains("\nFAKE"));
    }
}

#[test]
fn what_is_no_plugin_is_named_as_such() {
    let world = world();
    for (file, why) in [
        ("data/a.txt", "not a WebAssembly component"),
        ("data", "not a regular file"),
        ("gone", "cannot read"),
    ] {
        assert_has(&world.fails(&["plugin", "inspect", file]), why);
    }
}
