//! Kills and full disks.

use super::*;
#[cfg(unix)]
use crate::support::{Wire, assert_has};

/// Each note has words of its own.
fn large_vault(notes: usize, words: usize) -> World {
    let world = vault(&[]);
    for number in 0..notes {
        let words: String = (0..words)
            .map(|word| format!("w{number}x{word} "))
            .collect();
        world.write(&format!("vault/{number:04}.md"), format!("lichen {words}"));
    }
    world
}

#[test]
fn searches_during_the_first_indexing_wait_for_all_of_it() {
    let world = large_vault(1500, 250);
    let mut clients = [world.serve(&WRITABLE), world.serve(&WRITABLE)];
    let calls = [0, 1, 0, 1].map(|one| {
        (
            one,
            clients[one].send_call("search_notes", json!({"query": "lichen"})),
        )
    });
    for (one, call) in calls {
        assert_eq!(
            clients[one].wait(&call).unwrap()["structuredContent"]["total"],
            1500
        );
    }
}

#[test]
fn an_index_that_was_killed_midway_resumes() {
    const NOTES: usize = 9000;
    let world = large_vault(NOTES, 20);
    let params = json!({"name": "search_notes", "arguments": {"query": "lichen"}, "_meta": {"progressToken": 1}});
    let mut client = world.serve(&WRITABLE);
    client.send("tools/call", params);
    // The first commit is made before the count passes 3,100.
    while client.notification("notifications/progress")["progress"]
        .as_f64()
        .unwrap()
        < 3200.0
    {}
    drop(client);

    let report = world.ok(&["index", "--notes", "vault"]);
    let parsed: usize = report
        .split([';', ' '])
        .nth(4)
        .unwrap()
        .parse()
        .expect(&report);
    assert!(0 < parsed && parsed < NOTES, "{report}");
    let mut client = world.serve(&WRITABLE);
    assert_eq!(search(&mut client, "lichen")["total"], NOTES);
    for number in [0, 700, 2999, NOTES - 1] {
        assert_eq!(
            found(&mut client, &format!("w{number}x19")),
            [format!("{number:04}")]
        );
    }
}

#[test]
fn a_kill_during_writes_leaves_the_note_wholly_old_or_wholly_new() {
    let body = "a line that must not be torn\n".repeat(20_000);
    let world = vault(&[("a.md", &body)]);
    for round in 0..5 {
        let before = world.read("vault/a.md").len();
        let mut client = world.serve(&WRITABLE);
        let append = json!({"id": "a", "operation": "append", "text": "added\n"});
        let calls: Vec<Value> = (0..12)
            .map(|_| client.send_call("edit_note", append.clone()))
            .collect();
        assert_ne!(client.wait(&calls[0]).unwrap()["isError"], true);
        std::thread::sleep(Duration::from_millis(round * 7));
        drop(client);
        let text = world.read("vault/a.md");
        assert!(
            text.len() > before
                && text
                    .strip_prefix(&body)
                    .unwrap()
                    .replace("added\n", "")
                    .is_empty()
        );
    }
    assert_eq!(
        column(
            &world.serve(&WRITABLE).ok("list_notes", json!({}))["notes"],
            "id"
        ),
        ["a"]
    );
}

/// A server whose vault is a small tmpfs, in a mount namespace of its own. Where that is not
/// allowed, one with a limit on the size of files.
#[cfg(unix)]
fn serve_with_little_room(world: &World) -> Client {
    const MOUNT: &str = "cp -R vault seed && mount -t tmpfs -o size=1m none vault && cp -R seed/. vault && rm -r seed";
    let can_mount = world
        .program("unshare")
        .args(["-rm", "sh", "-c", MOUNT])
        .output()
        .is_ok_and(|ran| ran.status.success());
    let mut command = world.program(if can_mount { "unshare" } else { "sh" });
    if can_mount {
        command.args(["-rm", "sh", "-c", &format!("{MOUNT} && exec \"$0\" \"$@\"")]);
    } else {
        // The compiled plugin is larger than the limit, so it has to be there already.
        search(&mut world.serve(&WRITABLE), "");
        command.args(["-c", "trap '' XFSZ; ulimit -f 1024; exec \"$0\" \"$@\""]);
    }
    command
        .args([
            env!("CARGO_BIN_EXE_notedock"),
            "--config",
            "config.toml",
            "--state-dir",
            "state",
            "serve",
        ])
        .args(WRITABLE);
    Client::new(Wire::stdio(command), Profile::default())
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_an_error_that_leaves_the_note_as_it_was() {
    let world = vault(&[("a.md", "kept\n")]);
    let mut client = serve_with_little_room(&world);
    let text = "too much\n".repeat(200_000);
    assert_has(
        &client.fails(
            "edit_note",
            json!({"id": "a", "operation": "append", "text": text}),
        ),
        "a.md",
    );
    client.fails("create_note", json!({"id": "b", "text": text}));
    assert_eq!(client.read("note://a").unwrap(), "kept\n");
    client.ok(
        "edit_note",
        json!({"id": "a", "operation": "append", "text": "a little\n".repeat(1000)}),
    );
    assert_eq!(
        column(&client.ok("list_notes", json!({}))["notes"], "id"),
        ["a"]
    );
}
