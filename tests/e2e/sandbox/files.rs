//! Paths that try to leave a grant, and changes that it does not allow.

use super::rig::*;
use crate::support::*;
use serde_json::json;
#[cfg(unix)]
use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering},
};

/// What is said of this system's absolute paths.
pub const ABSOLUTE: &str = if cfg!(windows) {
    "not by a backslash"
} else {
    "absolute path"
};

/// Every operation on the path is refused.
#[track_caller]
pub fn assert_out_of_reach(client: &mut Client, path: &str, why: &str) {
    for tool in ["read", "stat", "trash"] {
        assert_has(&client.fails(tool, json!({"path": path})), why);
    }
    assert_has(
        &client.fails("write", json!({"path": path, "text": "x"})),
        why,
    );
    assert_has(
        &client.fails("rename", json!({"path": path, "to": "taken.md"})),
        why,
    );
    client.refuses("rename", json!({"path": "a.md", "to": path}), why);
}

#[test]
fn dots_and_absolute_paths_are_denied() {
    let world = world(WRITE);
    let mut client = world.serve(&[]);
    for path in [
        "../outside/secret.md",
        "x/../../outside/new.md",
        "..",
        "x/../a.md",
    ] {
        assert_out_of_reach(&mut client, path, "has `..`");
    }
    for path in ["outside/secret.md", "data/a.md"] {
        assert_out_of_reach(&mut client, world.path(path).to_str().unwrap(), ABSOLUTE);
    }
    assert_out_of_reach(&mut client, "a.md\0.png", "NUL");
    client.refuses("walk", json!({"path": "../outside"}), "has `..`");
    assert_eq!(names(&world, "outside"), ["secret.md"]);
    assert_eq!(names(&world, "data"), ["a.md"]);
}

#[test]
fn links_that_lead_out_are_denied_even_to_a_file_that_does_not_exist() {
    let world = world(WRITE);
    world.write("data/.env", "hidden");
    link(&world, "data/file", "../outside/secret.md");
    link(&world, "data/folder", "../outside");
    link(&world, "data/absolute", world.path("outside/secret.md"));
    link(&world, "data/future", "../outside/new.md");
    link(&world, "data/hidden", ".env");
    link(&world, "data/loop", "loop");
    link(&world, "data/inside", "a.md");
    let mut client = world.serve(&[]);
    for path in [
        "file",
        "folder/secret.md",
        "folder/new/new.md",
        "absolute",
        "future",
        "hidden",
        "loop",
    ] {
        assert_out_of_reach(&mut client, path, "goes through a link");
    }
    assert_eq!(names(&world, "outside"), ["secret.md"]);
    assert_eq!(world.read("outside/secret.md"), "outside");
    let walked = client.ok("walk", json!({}));
    assert_eq!(walked["paths"], json!(["a.md"]));
    assert_eq!(column(&walked["skipped"], "path").len(), 6);
    assert_eq!(client.ok("read", json!({"path": "inside"})), "alpha");
}

#[cfg(unix)]
#[test]
fn a_link_swapped_in_during_a_call_never_leads_out() {
    let world = world(WRITE);
    world
        .write("data/real/secret.md", "inside")
        .write("data/.git/secret.md", "hidden");
    link(&world, "data/out", "../outside");
    link(&world, "data/hidden", ".git");
    let mut client = world.serve(&[]);
    let (place, done) = (world.path("data/place"), AtomicBool::new(false));
    let swap = || {
        while !done.load(Ordering::Relaxed) {
            for name in ["data/real", "data/out", "data/real", "data/hidden"] {
                fs::rename(world.path(name), &place).unwrap();
                std::thread::sleep(std::time::Duration::from_micros(100));
                fs::rename(&place, world.path(name)).unwrap();
            }
        }
    };
    let seen = std::thread::scope(|scope| {
        scope.spawn(swap);
        let arguments = json!({"path": "place/secret.md", "times": 4000});
        let seen = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            client.ok("read_many", arguments)
        }));
        done.store(true, Ordering::Relaxed);
        seen.unwrap()
    });
    assert_eq!(seen["texts"], json!(["inside"]));
    assert_has(&seen["errors"].to_string(), "goes through a link");
}

#[cfg(unix)]
#[test]
fn a_fifo_is_refused_without_blocking() {
    let world = world(WRITE);
    assert!(
        world
            .program("mkfifo")
            .arg("data/pipe.md")
            .status()
            .unwrap()
            .success()
    );
    let mut client = world.serve(&[]);
    for tool in ["read", "stat", "trash"] {
        client.refuses(tool, json!({"path": "pipe.md"}), "not a regular file");
    }
    client.refuses(
        "write",
        json!({"path": "pipe.md", "text": "x"}),
        "not a regular file",
    );
    assert_eq!(client.paths(), json!(["a.md"]));
}

#[test]
fn a_read_only_grant_allows_no_change() {
    let world = world(READ);
    let mut client = world.serve(&[]);
    for path in ["a.md", "new/b.md"] {
        client.refuses("write", json!({"path": path, "text": "x"}), "read-only");
    }
    client.refuses("rename", json!({"path": "a.md", "to": "b.md"}), "read-only");
    client.refuses("trash", json!({"path": "a.md"}), "read-only");
    assert_eq!(names(&world, "data"), ["a.md"]);
    assert_eq!(client.ok("read", json!({"path": "a.md"})), "alpha");
}

#[test]
fn hidden_files_are_out_of_reach_unless_the_grant_names_them() {
    let world = world("folders.data = { path = 'data', write = true, hidden = ['.obsidian'] }");
    let hidden = [
        ".env",
        ".git/config",
        "sub/.git/config",
        ".obsidian/.env",
        ".trash/old.md",
    ];
    for path in hidden.iter().chain(&[".obsidian/app.json"]) {
        world.write(&format!("data/{path}"), "text");
    }
    let mut client = world.serve(&[]);
    for path in hidden.iter().chain(&[".git/hooks/new"]) {
        assert_out_of_reach(&mut client, path, "is hidden");
    }
    assert_eq!(client.paths(), json!([".obsidian/app.json", "a.md"]));
    assert_eq!(
        client.ok("read", json!({"path": ".obsidian/app.json"})),
        "text"
    );
}

#[test]
fn excluded_files_are_out_of_reach() {
    let world =
        world("folders.data = { path = 'data', write = true, exclude = ['private/**', '*.key'] }");
    world
        .write("data/private/deep/b.md", "")
        .write("data/sub/c.key", "");
    let is_linked = link(&world, "data/shortcut", "private");
    let mut client = world.serve(&[]);
    for path in [
        "private/deep/b.md",
        "./private//new.md",
        "PRIVATE/deep/b.md",
        "sub/c.key",
    ] {
        assert_out_of_reach(&mut client, path, "is excluded");
    }
    if is_linked {
        assert_out_of_reach(&mut client, "shortcut/deep/b.md", "goes through a link");
    }
    assert_eq!(client.paths(), json!(["a.md"]));
}

#[test]
fn notedocks_own_files_are_out_of_reach_inside_a_granted_folder() {
    let world = world(
        "folders.data = { path = '.', write = true, hidden = ['.config'] }\nsecrets.token = { file = 'token.txt' }",
    );
    world
        .write("a.md", "")
        .write("token.txt", "hunter2-hunter2")
        .write("drop/readme.txt", "");
    let is_linked = link(&world, "shortcut", "state");
    let mut client = world.serve(&["--plugins", "drop"]);
    let default = (cfg!(target_os = "linux").then_some("home/.config/notedock/config.toml"))
        .or(cfg!(windows).then_some("home/appdata/roaming/notedock/config.toml"));
    let own = [
        "config.toml",
        "CONFIG.toml",
        "state/cache/new",
        "drop/new.wasm",
        "token.txt",
    ];
    for path in own.into_iter().chain(default) {
        assert_out_of_reach(&mut client, path, "notedock's own");
    }
    if is_linked {
        assert_out_of_reach(&mut client, "shortcut/cache/new", "goes through a link");
    }
    assert_eq!(
        client.paths(),
        json!(["a.md", "data/a.md", "db.sqlite", "outside/secret.md"])
    );
}

#[test]
fn a_grant_inside_notedocks_own_folders_gives_nothing() {
    let world = world("folders.data = 'state/cache'");
    world
        .serve(&[])
        .refuses("walk", json!({}), "notedock's own");
}

#[test]
fn a_change_replaces_nothing_unexpected_and_keeps_the_mode() {
    let world = world(WRITE);
    world.write("data/b.md", "beta");
    #[cfg(unix)]
    set_mode(&world.path("data/a.md"), 0o640);
    let mut client = world.serve(&[]);
    for expect in ["absent".into(), "0".repeat(64)] {
        client.refuses(
            "write",
            json!({"path": "a.md", "text": "x", "expect": expect}),
            "conflict",
        );
    }
    client.refuses("rename", json!({"path": "a.md", "to": "b.md"}), "conflict");
    assert_eq!(
        [world.read("data/a.md"), world.read("data/b.md")],
        ["alpha", "beta"]
    );
    client.ok("write", json!({"path": "a.md", "text": "new"}));
    #[cfg(unix)]
    assert_eq!(mode(&world.path("data/a.md")), 0o640);
    assert_eq!(client.ok("trash", json!({"path": "b.md"})), ".trash/b.md");
    world.write("data/b.md", "again");
    assert_eq!(client.ok("trash", json!({"path": "b.md"})), ".trash/b 2.md");
    assert_eq!(world.read("data/.trash/b.md"), "beta");
    assert_eq!(names(&world, "data"), [".trash", "a.md"]);
}
