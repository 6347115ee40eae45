//! `plugin new`. `.ci/tutorial` builds what it writes.

use super::words;
use crate::support::*;

#[test]
fn each_language_gets_a_project_that_needs_no_checkout() {
    for (language, source, contract, build) in [
        (
            "rust",
            "src/lib.rs",
            "wit/exports.wit",
            "release/my_tool.wasm my-tool.wasm",
        ),
        (
            "python",
            "app.py",
            "wit/deps/notedock/exports.wit",
            "--output my-tool.wasm",
        ),
        (
            "js",
            "plugin.js",
            "wit/deps/notedock/exports.wit",
            "npm run build",
        ),
    ] {
        let world = World::new();
        let said = world.ok(&["plugin", "new", "my-tool", "--language", language]);
        assert_has(&said, build);
        let read = |path: &str| world.read(&format!("my-tool/{path}"));
        assert_has(&read(source), "\"my-tool\"");
        assert_eq!(read(contract), include_str!("../../../wit/exports.wit"));
        assert_has(&read("cases.toml"), "[[case]]");
        assert_lacks(&(read("README.md") + &read(".gitignore")), "plugin-name");
        assert_eq!(
            world
                .path("my-tool/vendor/notedock-sdk/src/lib.rs")
                .exists(),
            language == "rust"
        );
    }
}

#[test]
fn a_kind_has_its_own_source() {
    let world = World::new();
    for (kind, export) in [("source", "document-source"), ("tables", "table-source")] {
        world.ok(&[
            "plugin",
            "new",
            kind,
            "--language",
            "python",
            "--kind",
            kind,
        ]);
        assert_has(&world.read(&format!("{kind}/wit/world.wit")), export);
    }
}

#[test]
fn it_never_writes_into_what_exists() {
    let world = World::new();
    world.write("mine/notes.txt", "keep").write("file", "keep");
    assert_has(&world.fails(&words("plugin new mine")), "already exists");
    assert_has(&world.fails(&words("plugin new file")), "already exists");
    assert_eq!(world.path("mine").read_dir().unwrap().count(), 1);
}

#[test]
fn a_name_that_would_not_build_is_refused() {
    for name in ["9lives", "a b", "a\"b", "..", "노트"] {
        assert_has(
            &World::new().fails(&["plugin", "new", name]),
            "cannot name a plugin",
        );
    }
}
