//! Folders that move away and come back, and changes that were killed while people went on working.

use super::history::{desk, take};
use crate::support::*;
use serde_json::json;
use std::fs;

const FILES: [(&str, &str); 4] = [
    ("trip.md", "here"),
    ("in/a.md", "[[trip]]"),
    ("in/b.md", "[[trip]]"),
    ("c.md", "other"),
];

/// A move that was killed after it had fixed the link in `a.md`, and before the one in `b.md`.
fn killed_move() -> World {
    let world = desk(&FILES, "");
    let mut client = world.serve(&[]);
    let steps = [
        "whole",
        "move|trip.md|long journey.md",
        "write|in/a.md|[[long journey]]",
        "sleep",
    ];
    client.send_call("take_steps", json!({"steps": steps}));
    eventually("the link is fixed", || {
        world.read("desk/in/a.md") != "[[trip]]"
    });
    drop(client);
    // A file's time is coarser than the history's.
    std::thread::sleep(std::time::Duration::from_millis(20));
    world
}

fn rename(world: &World, from: &str, to: &str) {
    patiently(|| fs::rename(world.path(from), world.path(to)));
}

fn copy(world: &World, from: &str, to: &str) {
    for (path, bytes) in tree(&world.path(from)) {
        bytes.map(|bytes| world.write(&format!("{to}/{path}"), bytes));
    }
}

fn grant(world: &World, from: &str, to: &str) {
    world.config(
        &world
            .read("config.toml")
            .replace(&format!("'{from}'"), &format!("'{to}'")),
    );
}

/// The whole reply to a call that writes nothing.
fn look(client: &mut Client) -> String {
    client.call("desk_changes", json!({})).to_string()
}

fn is_rolled_back(world: &World, folder: &str) -> bool {
    world.path(&format!("{folder}/trip.md")).exists()
        && world.read(&format!("{folder}/in/a.md")) == "[[trip]]"
}

#[test]
fn a_killed_move_waits_for_its_folder_whatever_takes_its_place() {
    let stand_ins: [&dyn Fn(&World); 3] = [
        &|_| {},
        &|world| fs::create_dir(world.path("desk")).unwrap(),
        &|world| {
            world
                .write("desk/long journey.md", "a stranger's")
                .write("desk/in/a.md", "[[trip]]");
        },
    ];
    for stand_in in stand_ins {
        let world = killed_move();
        rename(&world, "desk", "away");
        stand_in(&world);
        let contents = || {
            world
                .path("desk")
                .exists()
                .then(|| tree(&world.path("desk")))
        };
        let before = contents();
        let said = world.run(&["call", "desk_changes"]).stdout;
        assert_lacks(&said, "journey");
        world.ok(&["history", "clear", "--notes", "desk", "--yes"]);
        assert_has(
            &world.run(&["doctor"]).stdout,
            "change 1 (take_steps) was cut off",
        );
        assert_eq!(contents(), before);

        fs::remove_dir_all(world.path("desk")).ok();
        rename(&world, "away", "desk");
        assert_lacks(&look(&mut world.serve(&[])), "half done");
        assert!(is_rolled_back(&world, "desk"));
        assert_lacks(&world.ok(&["doctor"]), "cut off");
    }
}

#[test]
fn a_killed_move_is_rolled_back_in_its_renamed_folder_but_not_in_a_copy() {
    let world = killed_move();
    copy(&world, "desk", "backup");
    rename(&world, "desk", "renamed");
    grant(&world, "desk", "backup");
    assert_has(&look(&mut world.serve(&[])), "half done");
    assert!(!is_rolled_back(&world, "backup"));

    grant(&world, "backup", "renamed");
    look(&mut world.serve(&[]));
    assert!(is_rolled_back(&world, "renamed"));
}

#[test]
fn a_killed_move_whose_folder_is_gone_for_good_can_be_given_up() {
    let world = killed_move();
    rename(&world, "desk", "away");
    world.ok(&["history", "clear", "--change", "1", "--yes"]);
    assert_lacks(&world.run(&["doctor"]).stdout, "cut off");
}

#[test]
fn a_killed_move_that_someone_built_on_stands_and_the_next_reply_says_so() {
    for (path, text) in [
        ("in/b.md", "[[long journey]]"),
        ("in/b.md", "[it](Long%20Journey.md)"),
        ("new.md", "[[long journey]]"),
        ("in/a.md", "[[long journey]] and more"),
        ("long journey.md", "edited"),
    ] {
        let world = killed_move();
        let mut before = tree(&world.write(&format!("desk/{path}"), text).path("desk"));
        // The kill may have come before the last write had removed its scratch file.
        before.retain(|name, _| !name.contains(".notedock-"));
        assert_has(&world.ok(&["doctor"]), "stays half done");
        let narrow = Profile::default().with_roots(&[world.uri("desk/in")]);
        let outside = look(&mut world.serve_to(narrow, &[]));
        assert!(
            !outside.contains("half done") && !outside.contains("journey"),
            "{outside}"
        );

        let mut client = world.serve(&[]);
        let reply = client.ok("desk_changes", json!({}));
        assert_has(
            reply["notice"].as_str().unwrap(),
            "moved `trip.md` to `long journey.md`, modified `in/a.md`",
        );
        assert_lacks(&look(&mut client), "half done");
        assert_eq!(tree(&world.path("desk")), before, "{path}");
    }
}

#[test]
fn an_unrelated_edit_does_not_keep_a_killed_move_from_being_rolled_back() {
    let world = killed_move();
    world
        .write("desk/c.md", "a long day")
        .write("desk/.obsidian/workspace.json", "long journey.md");
    assert_lacks(&look(&mut world.serve(&[])), "half done");
    assert!(is_rolled_back(&world, "desk"));
}

/// Change 1 edits `c.md`, and change 2 deletes `trip.md`.
fn edited() -> World {
    let world = desk(&FILES, "");
    let mut client = world.serve(&[]);
    take(&mut client, &["write|c.md|edited"]);
    take(&mut client, &["trash|trip.md"]);
    world
}

fn listed(world: &World) -> Vec<String> {
    column(
        &world.serve(&[]).ok("desk_changes", json!({}))["changes"],
        "id",
    )
}

#[test]
fn the_history_follows_a_folder_that_is_renamed_or_restored() {
    for (is_copy, to) in [(false, "new"), (true, "new"), (true, "desk")] {
        let world = edited();
        rename(&world, "desk", "old");
        if is_copy {
            copy(&world, "old", to);
            fs::remove_dir_all(world.path("old")).unwrap();
        } else {
            rename(&world, "old", to);
        }
        grant(&world, "desk", to);
        assert_eq!(listed(&world), ["2", "1"]);
        world.serve(&[]).ok("undo_on_desk", json!({"change": "2"}));
        world.ok(&["undo"]);
        for (path, text) in FILES {
            assert_eq!(world.read(&format!("{to}/{path}")), text);
        }
    }
}

#[test]
fn another_folder_with_the_same_names_gets_none_of_the_history() {
    for at in ["desk", "other"] {
        let world = edited();
        rename(&world, "desk", "away");
        world
            .write(&format!("{at}/c.md"), "other")
            .write(&format!("{at}/.trash/trip.md"), "a stranger's");
        grant(&world, "desk", at);
        let before = tree(&world.path(at));
        assert_eq!(listed(&world), [""; 0]);
        assert_has(&world.fails(&["undo"]), "history relocate");
        assert_has(&world.run(&["doctor"]).stdout, "history relocate");
        world.fails(&["undo", "2"]);
        assert_eq!(tree(&world.path(at)), before);

        grant(&world, at, "away");
        assert_lacks(&world.run(&["doctor"]).stdout, "history relocate");
        assert_eq!(listed(&world), ["2", "1"]);
    }
}

#[test]
fn a_copy_has_the_history_only_while_the_folder_itself_is_away() {
    let world = edited();
    copy(&world, "desk", "backup");
    grant(&world, "desk", "backup");
    assert_eq!(listed(&world), [""; 0]);
    rename(&world, "desk", "away");
    assert_eq!(listed(&world), ["2", "1"]);
    rename(&world, "away", "desk");
    assert_eq!(listed(&world), [""; 0]);
    grant(&world, "backup", "desk");
    assert_eq!(listed(&world), ["2", "1"]);
}

#[test]
fn the_user_can_say_where_a_folder_went_that_cannot_be_recognised() {
    let world = edited();
    world.write("restored/c.md", "edited again").config("");
    fs::remove_dir_all(world.path("desk")).unwrap();
    assert_has(&world.fails(&["undo"]), "notedock history relocate");
    world.ok(&["history", "relocate", "desk", "restored"]);
    world.ok(&["undo"]);
    assert_eq!(world.read("restored/trip.md"), "here");
}
