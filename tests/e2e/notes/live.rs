//! Changes that other programs make.

use super::*;
use crate::support::{ERAS, eventually};

#[test]
fn edits_saves_by_rename_moved_folders_and_removals_reach_search() {
    let (world, mut client) = serving(&[("box/a.md", "amber"), ("b.md", "basalt")]);
    assert_eq!(found(&mut client, "amber"), ["box/a"]);
    world.write("vault/box/a.md", "coral");
    eventually("an edit shows", || found(&mut client, "coral") == ["box/a"]);
    assert_eq!(search(&mut client, "amber")["total"], 0);
    world.write("vault/b.md.tmp", "dolomite");
    fs::rename(world.path("vault/b.md.tmp"), world.path("vault/b.md")).unwrap();
    eventually("a save by rename shows", || {
        found(&mut client, "dolomite") == ["b"]
    });
    fs::rename(world.path("vault/box"), world.path("vault/crate")).unwrap();
    eventually("a moved folder shows", || {
        found(&mut client, "coral") == ["crate/a"]
    });
    fs::remove_file(world.path("vault/b.md")).unwrap();
    eventually("a removal shows", || {
        client.ok("list_notes", json!({}))["total"] == 1
    });
}

#[test]
fn changes_made_while_the_server_was_off_show_in_its_first_answer() {
    let (world, mut client) = serving(&[
        ("same.md", "ebony"),
        ("edited.md", "flint"),
        ("gone.md", "ebony"),
    ]);
    assert_eq!(search(&mut client, "ebony")["total"], 2);
    drop(client);
    let time = fs::metadata(world.path("vault/edited.md"))
        .unwrap()
        .modified()
        .unwrap();
    world
        .write("vault/edited.md", "ebony")
        .write("vault/new.md", "ebony");
    // Windows lists only a file's size and times.
    if cfg!(unix) {
        fs::File::open(world.path("vault/edited.md"))
            .unwrap()
            .set_modified(time)
            .unwrap();
    }
    fs::remove_file(world.path("vault/gone.md")).unwrap();
    assert_eq!(
        matching(&mut world.serve(&WRITABLE), "ebony"),
        ["edited", "new", "same"]
    );
}

#[test]
fn thousands_of_changes_at_once_all_arrive() {
    let (world, mut client) = serving(&[]);
    for word in ["garnet", "hematite"] {
        assert_eq!(search(&mut client, word)["total"], 0);
        for number in 0..3000 {
            world.write(&format!("vault/{}/{number}.md", number % 30), word);
        }
        eventually("all are indexed", || {
            search(&mut client, word)["total"] == 3000
        });
    }
    assert_eq!(search(&mut client, "garnet")["total"], 0);
}

#[test]
fn many_edits_leave_the_same_answers_as_a_fresh_index() {
    let (world, mut client) = serving(&[]);
    for number in 0..6 {
        client.ok(
            "create_note",
            json!({"id": format!("n{number}"), "text": "#t0 jade w0"}),
        );
    }
    for round in 1..40 {
        let id = format!("n{}", round * round % 6);
        let version = client.ok("read_note", json!({"id": id}))["version"].take();
        let text = format!("#t{} {}w{round}", round % 3, "jade ".repeat(round));
        client.ok(
            "edit_note",
            json!({"id": id, "operation": "rewrite", "text": text, "version": version}),
        );
        assert_eq!(found(&mut client, &format!("w{round}")), [id]);
    }
    let answers = |client: &mut Client| {
        [
            search(client, "jade"),
            search(client, "w7 OR w39"),
            client.ok("list_tags", json!({})),
        ]
    };
    let fresh = World::new();
    let vault = world.path("vault");
    assert_eq!(
        answers(&mut client),
        answers(&mut fresh.serve(&["--notes", vault.to_str().unwrap()]))
    );
}

#[test]
fn subscribers_hear_of_changed_new_and_removed_notes() {
    for era in ERAS {
        let world = vault(&[("메모/a b.md", "one")]);
        let mut client = world.serve_to(Profile::of(era), &WRITABLE);
        let uri = search(&mut client, "one")["hits"][0]["uri"].take();
        client.subscribe(&[uri.as_str().unwrap()]);
        world.write("vault/메모/a b.md", "two");
        assert_eq!(
            client.notification("notifications/resources/updated")["uri"],
            uri
        );
        world.write("vault/new.md", "");
        client.notification("notifications/resources/list_changed");
        fs::remove_file(world.path("vault/new.md")).unwrap();
        client.notification("notifications/resources/list_changed");
    }
}

#[test]
fn a_subscriber_to_a_file_name_hears_of_its_note() {
    let (world, mut client) = serving(&[("a/one.md", "first")]);
    assert_eq!(found(&mut client, "first"), ["a/one"]);
    client.subscribe(&["note://one"]);
    world.write("vault/a/one.md", "second");
    assert_eq!(
        client.notification("notifications/resources/updated")["uri"],
        "note://one"
    );
}

#[test]
fn two_servers_share_a_vault_and_its_index() {
    let (world, first) = serving(&[("a.md", "kelp")]);
    let mut clients = [first, world.serve(&WRITABLE)];
    for number in 0..8 {
        clients[number % 2].ok(
            "create_note",
            json!({"id": format!("n{number}"), "text": "kelp"}),
        );
        assert_eq!(
            search(&mut clients[number % 2], "kelp")["total"],
            number + 2
        );
        eventually("the other sees it", || {
            search(&mut clients[1 - number % 2], "kelp")["total"] == number + 2
        });
    }
    clients[0].ok("delete_note", json!({"id": "a"}));
    eventually("the other sees it go", || {
        search(&mut clients[1], "kelp")["total"] == 8
    });
}
