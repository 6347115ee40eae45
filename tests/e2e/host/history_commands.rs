//! A command that clears or undoes obeys every word that narrows it, or refuses. And the history's upkeep.

use super::history::{desk, take};
use crate::support::*;
use proptest::prelude::*;
use serde_json::json;
use std::fs;

/// Changes 1 and 2 are to `a.md` and `b.md` in `work`, and 3 is to `a.md` in `home`.
fn two_vaults() -> World {
    let world = World::new();
    for (vault, ids) in [("work", &["a", "b"][..]), ("home", &["a"])] {
        world
            .write(&format!("{vault}/a.md"), "first\n")
            .write(&format!("{vault}/b.md"), "first\n");
        let mut client = world.serve(&["--notes", vault, "--write"]);
        for id in ids {
            client.ok(
                "edit_note",
                json!({"id": id, "operation": "append", "text": vault}),
            );
        }
    }
    world
}

/// The numbers of the changes, newest first.
fn numbers(world: &World) -> String {
    let listed = world.ok(&["history"]);
    listed
        .lines()
        .filter_map(|line| line.chars().next().filter(char::is_ascii_digit))
        .collect()
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[test]
fn clearing_obeys_each_filter_in_each_position_or_refuses() {
    let world = two_vaults();
    world.ok(&words("history backup all.sqlite"));
    for (line, succeeds, left) in [
        ("history clear", false, "321"),
        ("history --plugin other clear --yes", true, "321"),
        ("history clear --plugin other --yes", true, "321"),
        ("history --who ana clear --yes", true, "321"),
        ("history --since 2999-01-01 clear --yes", true, "321"),
        ("history b.md clear --yes", true, "31"),
        ("history clear work/a.md --yes", true, "32"),
        ("history a.md clear --yes", false, "321"),
        ("history a.md clear --notes home --yes", true, "21"),
        ("history a.md clear b.md --yes", false, "321"),
        ("history clear --notes home --yes", true, "21"),
        ("--notes work history clear --yes", true, "3"),
        ("history --notes wrok clear --yes", true, "321"),
        ("history clear --documents work --yes", true, "3"),
        ("history clear --sales sales.db --yes", true, "321"),
        ("history clear --change 2 --yes", true, "31"),
        ("history --limit 1 clear --yes", false, "321"),
        ("history clear --plugins other --yes", false, "321"),
        (
            "history --plugin other clear --plugin=notes --yes",
            false,
            "321",
        ),
        (
            "--notes work history clear --notes home --yes",
            false,
            "321",
        ),
        ("history clear --yes", true, ""),
    ] {
        fs::remove_dir_all(world.path("state/history")).unwrap();
        world.write(
            "state/history/history.sqlite",
            fs::read(world.path("all.sqlite")).unwrap(),
        );
        let ran = world.run(&words(line));
        assert_eq!(
            (ran.ok, &*numbers(&world)),
            (succeeds, left),
            "{line}: {}",
            ran.stderr
        );
    }
}

#[test]
fn an_undo_keeps_to_the_vault_that_a_flag_or_the_config_names() {
    let world = two_vaults();
    let texts =
        || ["work/a.md", "work/b.md", "home/a.md"].map(|path| world.read(path) == "first\n");
    for refused in [
        "undo 3 --notes work",
        "undo 3 --plugin other",
        "undo --notes wrok",
        "undo --who ana",
    ] {
        world.fails(&words(refused));
    }
    world.config("plugins.notes.folders.vault = 'unmounted'");
    assert_has(&world.fails(&["undo"]), "which folders are meant");
    assert_eq!(texts(), [false, false, false]);

    world.ok(&words("undo --notes work"));
    assert_eq!(texts(), [false, true, false]);
    world.config("plugins.notes.folders.vault = 'work'");
    world.ok(&words("undo --since 1h"));
    assert_eq!(texts(), [true, true, false]);
}

#[test]
fn a_backup_has_the_latest_changes_of_a_running_server_and_replaces_no_file() {
    let world = desk(&[("a", "1")], "");
    let mut client = world.serve(&[]);
    take(&mut client, &["write|a|2"]);
    world.ok(&words("history backup copy.sqlite"));
    assert_has(
        &world.fails(&words("history backup desk/a")),
        "already exists",
    );
    assert_has(
        &world.fails(&words("history backup part.sqlite --who ana")),
        "no filter",
    );
    #[cfg(unix)]
    assert_eq!(mode(&world.path("copy.sqlite")), 0o600);

    drop(client);
    fs::remove_dir_all(world.path("state/history")).unwrap();
    world.write(
        "state/history/history.sqlite",
        fs::read(world.path("copy.sqlite")).unwrap(),
    );
    world.ok(&["undo"]);
    assert_eq!(world.read("desk/a"), "1");
}

#[test]
fn a_damaged_history_is_named_and_one_command_sets_it_aside() {
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.fill(7),
        |bytes| bytes[8192..].fill(7),
        |bytes| bytes.truncate(10_000),
    ];
    for damage in damages {
        let world = desk(&[("a", "1")], "");
        take(&mut world.serve(&[]), &["write|a|2"]);
        assert_has(&world.fails(&words("history set-aside")), "not damaged");
        let mut bytes = fs::read(world.path("state/history/history.sqlite")).unwrap();
        damage(&mut bytes);
        world.write("state/history/history.sqlite", &bytes);

        let mut client = world.serve(&[]);
        let refusal = client.fails("take_steps", json!({"steps": ["write|a|3"]}));
        assert_has(&refusal, "notedock history set-aside");
        assert_has(&world.fails(&["doctor"]), "fix: notedock history set-aside");
        // Windows moves no file that is open.
        let running = Some(client).filter(|_| cfg!(unix));
        world.ok(&words("history set-aside"));
        let mut client = running.unwrap_or_else(|| world.serve(&[]));
        take(&mut client, &["write|a|3"]);
        drop(client);
        world.ok(&["undo"]);
        assert_eq!(world.read("desk/a"), "2");
        assert!(
            tree(&world.path("state/history"))
                .into_values()
                .any(|kept| kept.as_ref() == Some(&bytes))
        );
    }
}

#[test]
fn in_any_order_of_calls_an_undo_takes_back_only_the_clients_own_last_write() {
    let world = desk(&[], "");
    let config = ProptestConfig {
        cases: 5,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    };
    let next_file = std::cell::Cell::new(0);
    proptest!(config, |(calls in prop::collection::vec((0..2_usize, 0..5), 30))| {
        let mut clients = [(); 2].map(|()| (world.serve(&[]), vec![], false));
        let mut expected = tree(&world.path("desk"));
        for (who, call) in calls {
            let (client, written, wrote_nothing) = &mut clients[who];
            match call {
                0 | 1 => {
                    let file = next_file.replace(next_file.get() + 1).to_string();
                    take(client, &[&format!("write|{file}|")]);
                    expected.insert(file.clone(), Some(vec![]));
                    written.push(file);
                    *wrote_nothing = false;
                }
                2 => {
                    client.fails("take_steps", json!({"steps": ["whole", "write|lost|", "fail"]}));
                    *wrote_nothing = true;
                }
                _ => {
                    client.call("undo_on_desk", json!({}));
                    if !*wrote_nothing && let Some(file) = written.pop() {
                        expected.remove(&file);
                    }
                }
            }
            prop_assert_eq!(&tree(&world.path("desk")), &expected);
        }
    });
}
