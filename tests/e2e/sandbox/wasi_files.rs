//! The cases of `files` and `roots`, through `wasi:filesystem`.

use super::{
    plain::world,
    rig::{link, names},
};
use crate::support::*;
use serde_json::{Value, json};
#[cfg(unix)]
use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering},
};

const GRANT: &str = "folders.files = 'data'\n";

#[track_caller]
fn assert_out_of_reach(client: &mut Client, path: &str, why: &str) {
    for tool in ["read", "size"] {
        assert_has(&client.fails(tool, json!({"path": path})), why);
    }
}

#[track_caller]
fn paths(client: &mut Client) -> Value {
    client.ok("walk", json!({}))["result"].take()
}

#[test]
fn dots_absolute_paths_links_and_fifos_lead_nowhere() {
    let world = world(GRANT);
    world
        .write("data/.env", "hidden")
        .write("data/sub/b.md", "beta");
    for (path, target) in [
        ("file", "../outside/secret.md"),
        ("folder", "../outside"),
        ("future", "../new"),
        ("hidden", ".env"),
        ("loop", "loop"),
        ("inside", "sub"),
    ] {
        link(&world, &format!("data/{path}"), target);
    }
    link(&world, "data/absolute", world.path("outside/secret.md"));
    #[cfg(unix)]
    assert!(
        world
            .program("mkfifo")
            .arg("data/pipe")
            .status()
            .unwrap()
            .success()
    );
    let mut client = world.serve(&[]);
    for path in ["../outside/secret.md", "..", "sub/../../outside"] {
        assert_out_of_reach(&mut client, path, "has `..`");
    }
    assert_out_of_reach(
        &mut client,
        world.path("outside/secret.md").to_str().unwrap(),
        super::files::ABSOLUTE,
    );
    assert_out_of_reach(&mut client, "a.md\0.png", "NUL");
    for path in [
        "file",
        "folder",
        "folder/secret.md",
        "absolute",
        "future",
        "hidden",
        "loop",
    ] {
        assert_out_of_reach(&mut client, path, "goes through a link");
    }
    #[cfg(unix)]
    assert_out_of_reach(&mut client, "pipe", "not a regular file");
    assert_out_of_reach(&mut client, "gone.md", "no-entry");
    assert_eq!(paths(&mut client), json!(["a.md", "sub/b.md"]));
    assert_eq!(client.ok("read", json!({"path": "inside/b.md"})), "beta");
}

#[cfg(unix)]
#[test]
fn a_link_swapped_in_between_wasi_calls_never_leads_out() {
    let world = world(GRANT);
    world
        .write("data/real/secret.md", "inside")
        .write("data/.git/secret.md", "hidden");
    link(&world, "data/out", "../outside");
    link(&world, "data/hidden", ".git");
    let (mut client, place, done) = (
        world.serve(&[]),
        world.path("data/place"),
        AtomicBool::new(false),
    );
    let swap = || {
        for name in ["data/real", "data/out", "data/real", "data/hidden"]
            .iter()
            .cycle()
            .take_while(|_| !done.load(Ordering::Relaxed))
        {
            fs::rename(world.path(name), &place).unwrap();
            std::thread::sleep(std::time::Duration::from_micros(100));
            fs::rename(&place, world.path(name)).unwrap();
        }
    };
    let seen = std::thread::scope(|scope| {
        scope.spawn(swap);
        let call = || {
            client.call(
                "read-many",
                json!({"path": "place/secret.md", "times": 4000}),
            )
        };
        let seen = std::panic::catch_unwind(std::panic::AssertUnwindSafe(call));
        done.store(true, Ordering::Relaxed);
        seen.unwrap()
    });
    assert_eq!(
        seen["structuredContent"]["result"],
        json!(["inside", "refused"])
    );
}

#[test]
fn hidden_excluded_and_notedocks_own_files_are_neither_read_nor_listed() {
    let world = world(
        "folders.files = { path = '.', hidden = ['.shown', '.obsidian/app.json'], exclude = ['outside/', '*.key'] }",
    );
    let hidden = [
        ".env",
        "data/.git/config",
        ".shown/.env",
        ".obsidian/keys.json",
    ];
    for path in hidden
        .iter()
        .chain(&[".shown/b.md", ".obsidian/app.json", "data/c.key"])
    {
        world.write(path, "text");
    }
    let is_linked = link(&world, "shortcut", "state");
    let mut client = world.serve(&[]);
    for (refused, why) in [
        (&hidden[..], "is hidden"),
        (
            &["outside", "OUTSIDE/secret.md", "data/c.key"],
            "is excluded",
        ),
        (&["config.toml", "state", "state/cache"], "notedock's own"),
    ] {
        refused
            .iter()
            .for_each(|path| assert_out_of_reach(&mut client, path, why));
    }
    if is_linked {
        assert_out_of_reach(&mut client, "shortcut/cache", "goes through a link");
    }
    assert_eq!(
        paths(&mut client),
        json!([".obsidian/app.json", ".shown/b.md", "data/a.md"])
    );
}

#[test]
fn nothing_is_changed_even_under_a_write_grant() {
    let world = world("folders.files = { path = 'data', write = true }");
    let refused = world.serve(&[]).fails("change", json!({"path": "a.md"}));
    assert_has(&refused, &json!(vec!["read-only"; 15]).to_string());
    assert_has(&refused, "cannot change `a.md`");
    assert_eq!(
        (names(&world, "data"), world.read("data/a.md")),
        (vec!["a.md".into()], "alpha".into())
    );
}

#[test]
fn sizes_and_open_files_are_limited() {
    let world = world(&format!("{GRANT}limits.file_size = '1KiB'"));
    world.write("data/large.md", "x".repeat(1025));
    let mut client = world.serve(&[]);
    assert_has(
        &client.fails("read", json!({"path": "large.md"})),
        "limits.file_size",
    );
    client.ok("hold", json!({"path": "a.md", "count": 64}));
    assert_has(
        &client.fails("hold", json!({"path": "a.md", "count": 65})),
        "64 files are open",
    );
    assert_has(
        &client.fails("hold", json!({"path": ".", "count": 5000})),
        "limits.handles",
    );
}

#[test]
fn roots_narrow_what_is_preopened() {
    let world = world(GRANT);
    let all = ["a.md", "sub-old/d.md", "sub/deep/b.md", "sub/e.md"];
    for path in all {
        world.write(&format!("data/{path}"), "text");
    }
    let is_linked = link(&world, "data/sub/deep/across", "../../sub-old");
    for version in ERAS {
        let mut client = world.serve_to(Profile::of(version).with_roots(&[]), &[]);
        let cases: [(&[&str], &[&str]); 4] = [
            (&[""], &all),
            (&["data/sub/deep"], &["sub/deep/b.md"]),
            (&["data/a.md"], &["a.md"]),
            (&["outside", "data/sub"], &all[2..]),
        ];
        for (roots, reached) in cases {
            client.set_roots(&roots.iter().map(|root| world.uri(root)).collect::<Vec<_>>());
            assert_eq!(paths(&mut client), json!(reached));
            for path in all.iter().filter(|path| !reached.contains(path)) {
                assert_out_of_reach(&mut client, path, "outside the client's roots");
            }
        }
        if is_linked {
            assert_out_of_reach(&mut client, "sub/deep/across/d.md", "goes through a link");
        }
        for roots in [vec![], vec![world.uri("outside")]] {
            client.set_roots(&roots);
            assert_out_of_reach(&mut client, "a.md", "Add it as a root");
            assert_has(&client.fails("walk", json!({})), "Add it as a root");
        }
    }
}

#[test]
fn the_audit_log_names_the_files_that_were_opened() {
    let world = world(GRANT);
    world.config(&format!(
        "audit_log = 'audit.jsonl'\n{}",
        world.read("config.toml")
    ));
    world.serve(&[]).ok("read", json!({"path": "a.md"}));
    assert_has(&world.read("audit.jsonl"), r#""read":["a.md"]"#);
}
