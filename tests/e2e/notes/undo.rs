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
