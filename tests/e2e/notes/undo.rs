//! Listing and undoing changes through the notes plugin.

use super::*;
use crate::support::assert_has;

#[test]
fn each_writing_tool_names_its_change_and_undoing_them_gives_the_first_bytes() {
    let (world, mut client) = serving(&[("a.md", "one\r\n"), ("x/b.md", "[[a]]")]);
    let calls = [
        ("create_note", json!({"id": "c", "text": "new"})),
        (
            "edit_note",
            json!({"id": "a", "operation": "append", "text": "two"}),
        ),
        ("move_note", json!({"id": "a", "to": "z"})),
        ("delete_note", json!({"id": "b"})),
    ];
    let changes = calls.map(|(tool, arguments)| client.ok(tool, arguments)["change"].take());
    let listed = client.ok("list_changes", json!({}));
    assert_eq!(
        column(&listed["changes"], "tool"),
        ["delete_note", "move_note", "edit_note", "create_note"]
    );
    for change in changes.iter().rev() {
        let reply = client.ok("undo_change", json!({}));
        assert_eq!(&reply["undone"]["change"], change);
        assert!(reply["change"].is_string() && reply["change"] != *change);
    }
    assert_eq!(
        [world.read("vault/a.md"), world.read("vault/x/b.md")],
        ["one\r\n", "[[a]]"]
    );
    assert_eq!(client.ok("list_notes", json!({}))["total"], 2);
}

#[test]
fn the_changes_of_a_note_that_is_gone_are_listed_in_pages() {
    let (_world, mut client) = serving(&[("x/a.md", "one\n"), ("b.md", "")]);
    for id in ["a", "b"] {
        client.ok(
            "edit_note",
            json!({"id": id, "operation": "append", "text": "two"}),
        );
    }
    client.ok("delete_note", json!({"id": "a"}));
    for id in ["x/a", "a", "x/"] {
        let first = client.ok("list_changes", json!({"id": id, "limit": 1}));
        let rest = client.ok("list_changes", json!({"id": id, "cursor": first["next"]}));
        assert_eq!(column(&first["changes"], "tool"), ["delete_note"]);
        assert_eq!(column(&rest["changes"], "tool"), ["edit_note"]);
    }
}

#[test]
fn a_dry_run_and_an_undo_of_a_note_edited_since_change_nothing() {
    let (world, mut client) = serving(&[("a.md", "one\n")]);
    client.ok(
        "edit_note",
        json!({"id": "a", "operation": "append", "text": "two"}),
    );
    let dry = client.ok("undo_change", json!({"dry_run": true}));
    assert_has(dry["diff"].as_str().unwrap(), "-two");
    assert_eq!(
        (dry.get("change"), world.read("vault/a.md")),
        (None, "one\ntwo\n".into())
    );
    world.write("vault/a.md", "mine\n");
    assert_has(&client.fails("undo_change", json!({})), "a.md");
    assert_eq!(world.read("vault/a.md"), "mine\n");
}

#[test]
fn moves_and_edits_that_come_at_once_all_succeed_and_can_each_be_undone() {
    let (names, links) = (["a", "b", "c", "d"], "[[a]] [[b]] [[c]] [[d]]\n");
    let world = vault(&[]);
    let paths: Vec<_> = (0..30)
        .map(|number| number.to_string())
        .chain(names.map(String::from))
        .collect();
    for path in &paths {
        world.write(&format!("vault/{path}.md"), links);
    }
    let mut client = world.serve(&WRITABLE);
    let mut calls = vec![];
    for (number, id) in names.iter().enumerate() {
        calls.push(client.send_call("move_note", json!({"id": id, "to": format!("{id}2")})));
        calls.push(client.send_call(
            "edit_note",
            json!({"id": (number * 7).to_string(), "operation": "append", "text": "more"}),
        ));
    }
    for call in &calls {
        let result = client.wait(call).unwrap();
        assert_ne!(result["isError"], true, "{result}");
    }
    assert_eq!(world.read("vault/a2.md"), "[[a2]] [[b2]] [[c2]] [[d2]]\n");
    for _ in &calls {
        client.ok("undo_change", json!({}));
    }
    for path in &paths {
        assert_eq!(world.read(&format!("vault/{path}.md")), links);
    }
}

#[test]
fn a_section_of_a_drawings_data_is_not_replaced() {
    let note = "---\nexcalidraw-plugin: parsed\n---\n# Excalidraw Data\n## Text Elements\nhi ^a\n\n# Drawing\n```json\n{}\n```\n";
    let (world, mut client) = serving(&[("a.md", note)]);
    for section in ["Drawing", "Excalidraw Data"] {
        let edit =
            json!({"id": "a", "operation": "replace_section", "section": section, "text": "x"});
        assert_has(&client.fails("edit_note", edit), "Excalidraw");
    }
    assert_eq!(world.read("vault/a.md"), note);
}

fn append(id: &str) -> Value {
    json!({"id": id, "operation": "append", "text": "more"})
}

#[test]
fn an_undo_after_a_call_that_wrote_nothing_takes_back_no_earlier_change() {
    let (world, mut client) = serving(&[("a.md", "one\n"), ("b.md", "same\n")]);
    for idle in [
        json!({"id": "b", "operation": "replace", "old": "same", "text": "same"}),
        json!({"id": "b", "operation": "append", "text": "more", "dry_run": true}),
        append("missing"),
        json!({"id": "b", "operation": 7}),
    ] {
        let change = client.ok("edit_note", append("a"))["change"].take();
        client.call("edit_note", idle);
        client.ok("read_note", json!({"id": "a"}));
        for _ in 0..2 {
            assert_has(&client.fails("undo_change", json!({})), "nothing to undo");
        }
        assert_eq!(world.read("vault/a.md"), "one\nmore\n");
        client.ok("undo_change", json!({"change": change}));
    }
    client.ok("edit_note", append("a"));
    client.ok("read_note", json!({"id": "a"}));
    client.ok("undo_change", json!({}));
    assert_eq!(world.read("vault/a.md"), "one\n");
}

#[test]
fn calls_from_the_command_line_are_one_clients() {
    let world = vault(&[]);
    world.ok(&[&["call", "create_note", "id=a", "text=new"][..], &WRITABLE].concat());
    world.ok(&[&["call", "undo_change"][..], &WRITABLE].concat());
    assert!(!world.path("vault/a.md").exists());
}

#[test]
fn undoing_a_move_names_the_links_that_were_made_since() {
    let (world, mut client) = serving(&[("trip.md", ""), ("early.md", "[[trip]]")]);
    client.ok("move_note", json!({"id": "trip", "to": "journey"}));
    std::thread::sleep(Duration::from_millis(20));
    client.ok("create_note", json!({"id": "late", "text": "[[journey]]"}));
    client.ok(
        "create_note",
        json!({"id": "unrelated", "text": "[[early]]"}),
    );
    let printed = world.ok(&["undo", "1", "--dry-run"]);
    assert!(
        printed.contains("late.md") && !printed.contains("unrelated"),
        "{printed}"
    );
    for dry_run in [true, false] {
        let reply = client.ok("undo_change", json!({"change": "1", "dry_run": dry_run}));
        assert_has(reply["notice"].as_str().unwrap(), r#"(1): ["late"]"#);
    }

    client.ok("move_note", json!({"id": "trip", "to": "x/trip"}));
    world.write("vault/bare.md", "[[trip]]");
    assert_eq!(client.ok("undo_change", json!({})).get("notice"), None);
}
