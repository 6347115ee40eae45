//! The history of changes, undoing them, and changes that are cut off.

use crate::support::*;
use proptest::prelude::*;
use serde_json::{Value, json};
use std::{fs, time::Duration};

/// A world with these files in `desk/`, which the source fixture may change.
pub fn desk(files: &[(&str, &str)], lines: &str) -> World {
    let world = World::new();
    fs::create_dir(world.path("desk")).unwrap();
    for (path, text) in files {
        world.write(&format!("desk/{path}"), text);
    }
    world.config(&format!("{NO_BUNDLED}[plugins.source]\nfile = '{}'\nfolders.desk = {{ path = 'desk', write = true }}\n{lines}", fixture("source")));
    world
}

#[track_caller]
pub fn take(client: &mut Client, steps: &[&str]) -> Value {
    client.ok("take_steps", json!({"steps": steps}))
}

#[track_caller]
fn change(client: &mut Client, steps: &[&str]) -> String {
    take(client, steps)["change"].as_str().unwrap().into()
}

#[test]
fn any_changes_undone_in_reverse_give_the_first_bytes() {
    const PATH: &str = "(x/|x/y/|)(a|b|한)";
    let step = prop::string::string_regex(&format!(
        r"write\|{PATH}\|[a\n\r한]{{0,12}}|move\|{PATH}\|{PATH}|trash\|{PATH}|prune\|x(/y)?|whole"
    ))
    .unwrap();
    let world = desk(&[("a", "one\r\n"), ("x/b", "two"), ("x/한", "")], "");
    world.write("desk/b", b"\xff\xfe\0\x80");
    let (client, undone) = (
        std::cell::RefCell::new(world.serve(&[])),
        std::cell::Cell::new(0),
    );
    let config = ProptestConfig {
        cases: 40,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    };
    proptest!(config, |(calls in prop::collection::vec(prop::collection::vec(step, 1..5), 1..6))| {
        let (mut client, mut states) = (client.borrow_mut(), vec![]);
        let latest = || world.ok(&["history", "--limit", "1"]).split(' ').next().unwrap().to_owned();
        for steps in calls {
            let (before, last) = (tree(&world.path("desk")), latest());
            client.call("take_steps", json!({"steps": steps}));
            match latest() {
                id if id == last => prop_assert_eq!(tree(&world.path("desk")), before),
                id => states.push((id, before)),
            }
        }
        for (id, before) in states.into_iter().rev() {
            world.ok(&["undo", &id]);
            prop_assert_eq!(tree(&world.path("desk")), before);
            undone.set(undone.get() + 1);
        }
    });
    assert!(undone.get() > 30, "only {} changes were made", undone.get());
}

#[test]
fn the_commands_list_show_undo_redo_and_clear() {
    let world = desk(&[("plan.md", "keep\nthis\n"), ("other.md", "")], "");
    let mut client = world.serve(&[]);
    let id = change(&mut client, &["write|plan.md|oops\x1b[2J\n"]);
    take(&mut client, &["write|other.md|more"]);
    drop(client);
    let shown = world.ok(&["history", "plan.md"]);
    for part in ["source  take_steps", "-this", "+oops"] {
        assert_has(&shown, part);
    }
    assert_lacks(&shown, "other.md");
    assert_has(&world.ok(&["undo", &id, "--dry-run"]), "+this");
    assert_has(&world.read("desk/plan.md"), "oops");
    assert_has(&world.ok(&["undo", &id]), "notedock undo 3");
    assert_eq!(world.read("desk/plan.md"), "keep\nthis\n");
    assert_has(&world.fails(&["undo", &id]), "undone already");
    world.ok(&["undo", "3"]);
    assert_has(&world.read("desk/plan.md"), "oops");

    world.ok(&["undo", "--plugin", "source", "--since", "1h"]);
    assert_eq!(
        [world.read("desk/plan.md"), world.read("desk/other.md")],
        ["keep\nthis\n", ""]
    );
    world.ok(&["history", "clear", "--yes"]);
    assert_has(&world.fails(&["undo"]), "nothing to undo");
    #[cfg(unix)]
    assert_eq!(mode(&world.path("state/history")), 0o700);
}

#[test]
fn an_undo_that_meets_a_later_edit_changes_nothing_and_names_the_file() {
    let world = desk(&[("a", "1"), ("b", "1")], "");
    take(&mut world.serve(&[]), &["write|a|2", "write|b|2"]);
    world.write("desk/a", "mine");
    assert_has(&world.fails(&["undo"]), "`a`");
    assert_eq!([world.read("desk/a"), world.read("desk/b")], ["mine", "2"]);
}

#[test]
fn a_deleted_file_comes_back_after_the_trash_was_emptied() {
    let world = desk(&[("x/a", "precious")], "");
    assert_eq!(
        take(&mut world.serve(&[]), &["trash|x/a", "prune|x"])["said"],
        json!([".trash/x/a", "true"])
    );
    fs::remove_dir_all(world.path("desk/.trash")).unwrap();
    world.ok(&["undo"]);
    assert_eq!(world.read("desk/x/a"), "precious");
}

#[test]
fn an_atomic_change_is_rolled_back_however_its_call_ends() {
    let world = desk(&[("a", "1"), ("b", "1")], "limits.time = '3s'");
    let first = tree(&world.path("desk"));
    let steps = |last| json!({"steps": ["whole", "write|a|2", "move|b|x/c", "write|x/c|2", "write|new|2", last]});
    let is_back = |client: &mut Client| {
        assert_eq!(take(client, &["read|a"])["said"][0], "1");
        assert_eq!(tree(&world.path("desk")), first);
    };
    let begin = |client: &mut Client| {
        let id = client.send_call("take_steps", steps("sleep"));
        eventually("the last step is taken", || world.path("desk/new").exists());
        id
    };
    let mut client = world.serve(&[]);
    for last in ["fail", "panic", "sleep"] {
        client.fails("take_steps", steps(last));
        is_back(&mut client);
    }
    let id = begin(&mut client);
    client.notify("notifications/cancelled", json!({"requestId": id}));
    is_back(&mut client);

    for is_warned in [cfg!(unix), false] {
        let mut doomed = world.serve(&[]);
        begin(&mut doomed);
        let child = &mut doomed.server().child;
        match is_warned {
            true => drop(
                world
                    .program("kill")
                    .arg(child.id().to_string())
                    .status()
                    .unwrap(),
            ),
            false => child.kill().unwrap(),
        }
        child.wait().unwrap();
        assert_eq!(tree(&world.path("desk")) == first, is_warned);
        is_back(&mut client);
    }
    begin(&mut client);
    client.wire.send = Box::new(|_| {});
    client.server().child.wait().unwrap();
    assert_eq!(tree(&world.path("desk")), first);
}

#[test]
fn the_steps_of_a_plugin_that_did_not_ask_for_that_stay_and_can_be_undone() {
    let world = desk(&[("a", "1")], "");
    world
        .serve(&[])
        .fails("take_steps", json!({"steps": ["write|a|2", "panic"]}));
    assert_eq!(world.read("desk/a"), "2");
    assert_has(&world.ok(&["undo"]), "cut off");
    assert_eq!(world.read("desk/a"), "1");
}

#[test]
fn a_move_that_is_killed_at_any_moment_is_whole_or_not_begun() {
    let world = World::new();
    world.write("vault/target.md", "here");
    for number in 0..60 {
        world.write(&format!("vault/{number}.md"), "see [[target]]");
    }
    let (flags, first) = (["--notes", "vault", "--write"], tree(&world.path("vault")));
    let mut cut_off = 0;
    for round in 0..12 {
        let mut client = world.serve(&flags);
        client.send_call("move_note", json!({"id": "target", "to": "x/moved"}));
        let is_untouched = || {
            world.path("vault/target.md").exists() && world.read("vault/0.md") == "see [[target]]"
        };
        while is_untouched() {
            std::thread::sleep(Duration::from_micros(200));
        }
        std::thread::sleep(Duration::from_micros(round * round * 1370));
        drop(client);

        let total = world
            .serve(&flags)
            .ok("search_notes", json!({"query": "moved"}))["total"]
            .take();
        if world.path("vault/x").exists() {
            assert_eq!(total, 61);
            world.ok(&["undo"]);
        } else {
            assert_eq!(total, 0);
            cut_off += 1;
        }
        assert_eq!(tree(&world.path("vault")), first, "round {round}");
    }
    assert!(cut_off > 0);
}

#[test]
fn another_programs_saves_are_never_lost() {
    let world = World::new();
    world.write("vault/a.md", "start\n");
    let (mut client, path) = (
        world.serve(&["--notes", "vault", "--write"]),
        world.path("vault/a.md"),
    );
    let mut edits = 0;
    client.ok("read_note", json!({"id": "a"}));
    std::thread::scope(|scope| {
        let saver = scope.spawn(|| {
            for save in 0..600 {
                let mut file = patiently(|| fs::File::options().append(true).open(&path));
                std::io::Write::write_all(&mut file, format!("save {save}\n").as_bytes()).unwrap();
                drop(file);
                std::thread::sleep(Duration::from_micros(3000 + save % 10 * 1500));
            }
        });
        while !saver.is_finished() {
            let reply = client.call(
                "edit_note",
                json!({"id": "a", "operation": "append", "text": "edit"}),
            );
            edits += usize::from(reply["isError"] != true);
        }
    });
    let all: Vec<u8> = tree(&world.path("vault"))
        .into_values()
        .flatten()
        .flatten()
        .collect();
    let all = String::from_utf8(all).unwrap();
    let lost: Vec<_> = (0..600)
        .filter(|save| !all.contains(&format!("save {save}\n")))
        .collect();
    assert!(
        lost.is_empty() && edits > 0,
        "{lost:?} were lost among {edits} edits"
    );
}

#[test]
fn a_plugin_meets_its_quota_and_flushes_nothing() {
    let world = desk(&[("a", "first")], "limits.history_size = '200 KiB'");
    let mut client = world.serve(&[]);
    let oldest = change(&mut client, &["write|a|second"]);
    let fill = json!({"steps": ["fill|big|50000", "write|big|small"]});
    assert!((0..9).any(|_| client.call("take_steps", fill.clone())["isError"] == true));
    assert_has(&client.fails("take_steps", fill), "limits.history_size");
    client.ok("undo_on_desk", json!({"change": oldest}));
    assert_eq!(world.read("desk/a"), "first");
}

#[test]
fn changes_are_forgotten_with_age_and_a_later_format_is_left_alone() {
    let world = desk(&[("a", "1")], "limits.history_days = 2");
    let old = change(&mut world.serve(&[]), &["write|a|2"]);
    let sql = |sql: &str| world.database("state/history/history.sqlite", sql);
    sql("UPDATE changes SET time = time - 3 * 86400000, expires = expires - 3 * 86400000");
    take(&mut world.serve(&[]), &["write|b|2"]);
    assert_has(&world.fails(&["undo", &old]), "there is no change");

    sql("PRAGMA user_version = 3");
    let refusal = world
        .serve(&[])
        .fails("take_steps", json!({"steps": ["write|a|3"]}));
    assert_has(&refusal, "could not be undone");
    assert_eq!(world.read("desk/a"), "2");
}

#[test]
fn changes_outside_the_roots_are_neither_listed_nor_undone() {
    let world = desk(&[("in/a", "1"), ("out/b", "1")], "");
    let mut wide = world.serve(&[]);
    let ids = [
        &["write|in/a|2"][..],
        &["write|out/b|2"],
        &["write|in/c|2", "write|out/d|2"],
        &["move|out/b|in/b"],
    ]
    .map(|steps| change(&mut wide, steps));
    let mut narrow = world.serve_to(Profile::default().with_roots(&[world.uri("desk/in")]), &[]);
    assert_eq!(
        column(&narrow.ok("desk_changes", json!({}))["changes"], "id"),
        ids[..1]
    );
    for id in &ids[1..] {
        assert_has(
            &narrow.fails("undo_on_desk", json!({"change": id})),
            "no change",
        );
    }
    let candidates = narrow.fails("undo_on_desk", json!({}));
    assert!(
        candidates.ends_with("number: 1 (take_steps by (local): `in/a`)"),
        "{candidates}"
    );
    assert_has(
        narrow.ok("undo_on_desk", json!({"change": ids[0]}))["diff"]
            .as_str()
            .unwrap(),
        "+1",
    );

    world.config(
        &world
            .read("config.toml")
            .replace("write = true", "write = false"),
    );
    assert_has(
        &wide.fails("undo_on_desk", json!({"change": ids[3]})),
        "cannot change",
    );
}

#[test]
fn a_hidden_file_that_is_granted_by_its_path_can_only_be_read() {
    let world = desk(
        &[
            (".app/open.json", "{}"),
            (".app/keys.json", "secret"),
            ("x/.app/open.json", ""),
        ],
        "",
    );
    world.config(
        &world
            .read("config.toml")
            .replace("write = true", "write = true, hidden = ['.app/open.json']"),
    );
    let mut client = world.serve(&[]);
    assert_eq!(take(&mut client, &["read|.app/open.json"])["said"][0], "{}");
    for (step, why) in [
        ("read|.app/keys.json", "hidden"),
        ("read|x/.app/open.json", "hidden"),
        ("write|.app/new|", "hidden"),
        ("write|./.app//open.json|", "read-only"),
        ("trash|.app/open.json", "read-only"),
        ("prune|.app", "read-only"),
    ] {
        assert_has(&client.fails("take_steps", json!({"steps": [step]})), why);
    }
}

#[cfg(unix)]
#[test]
fn a_plugin_is_told_the_users_offset_and_locale() {
    let world = desk(&[], "");
    let mut serve = world.command(&["serve"]);
    serve.env("TZ", "KST-9").env("LANG", "zh_CN.UTF-8");
    let mut client = Client::new(Wire::stdio(serve), Profile::default());
    let said = &take(&mut client, &["setting|utc_offset", "setting|locale"])["said"];
    assert_eq!(said[0], "32400");
    assert!(said[1] == "zh-CN" || cfg!(target_os = "macos"), "{said}");
}
