//! Moving and deleting.

use super::*;
use crate::support::assert_has;

const LINKING: &str = "[[idea]] [[Idea#Why|because]] ![[idea]] [i](idea.md) `[[idea]]`\r\n";

#[test]
fn a_move_fixes_links_both_ways_and_a_dry_run_only_counts_them() {
    let (world, mut client) = serving(&[
        ("in/idea.md", "## Why\n![](art.png) [s](source.md)\n"),
        ("in/source.md", LINKING),
        ("in/art.png", ""),
    ]);
    let dry = client.ok(
        "move_note",
        json!({"id": "idea", "to": "done/plan", "dry_run": true}),
    );
    assert_eq!(
        json!([dry["moved"], dry["links"], dry["notes"]]),
        json!([false, 6, 2])
    );
    assert_eq!(
        (names(&world, "vault"), world.read("vault/in/source.md")),
        (vec!["in".into()], LINKING.into())
    );

    assert_eq!(
        client.ok("move_note", json!({"id": "idea", "to": "done/plan"}))["links"],
        6
    );
    assert_eq!(
        world.read("vault/in/source.md"),
        "[[plan]] [[plan#Why|because]] ![[plan]] [i](../done/plan.md) `[[idea]]`\r\n"
    );
    assert_eq!(
        world.read("vault/done/plan.md"),
        "## Why\n![](../in/art.png) [s](../in/source.md)\n"
    );
    let links = client.ok("note_links", json!({"id": "plan"}));
    assert_eq!(
        (column(&links["backlinks"], "id"), &links["broken"]),
        (vec!["in/source".into()], &json!([]))
    );
}

#[test]
fn a_move_never_overwrites_but_may_change_case_or_only_the_folder() {
    let (world, mut client) = serving(&[("a.md", "A"), ("b.md", "[[a]]")]);
    for to in ["b", "B"] {
        assert_has(
            &client.fails("move_note", json!({"id": "a", "to": to})),
            "already exists",
        );
    }
    client.ok("move_note", json!({"id": "a", "to": "A"}));
    assert_eq!(
        client.ok("move_note", json!({"id": "A", "to": "box/"}))["id"],
        "box/A"
    );
    assert_eq!(
        [world.read("vault/box/A.md"), world.read("vault/b.md")],
        ["A", "[[A]]"]
    );
}

#[test]
fn nothing_moves_if_a_link_cannot_follow() {
    let world = vault(&[("a.md", "")]);
    world.write(
        "vault/old.md",
        encoding_rs::EUC_KR.encode("옛날 문서 [[a]]").0,
    );
    assert_has(
        &world
            .serve(&WRITABLE)
            .fails("move_note", json!({"id": "a", "to": "🎈"})),
        "old.md",
    );
    assert_eq!(names(&world, "vault"), ["a.md", "old.md"]);
}

#[test]
fn deleted_notes_go_to_the_trash_and_replace_nothing_there() {
    let (world, mut client) = serving(&[("a.md", "first plum")]);
    let first = client.ok("delete_note", json!({"id": "a"}))["trash"].take();
    assert_eq!(search(&mut client, "plum")["total"], 0);
    client.ok("create_note", json!({"id": "a", "text": "second"}));
    let second = client.ok("delete_note", json!({"id": "a"}))["trash"].take();
    let text = |path: Value| world.read(&format!("vault/{}", path.as_str().unwrap()));
    assert_eq!([text(first), text(second)], ["first plum", "second"]);
    assert_eq!(names(&world, "vault"), [".trash"]);
}
