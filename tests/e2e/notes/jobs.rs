//! Everyday jobs that take several calls to check.

use super::*;

#[test]
fn a_folders_move_and_a_tags_rename_are_each_one_change() {
    let files = [
        ("p/a.md", "#old ![](i.png)"),
        ("p/i.png", "x"),
        ("b.md", "#old [[p/a]]"),
    ];
    let (world, mut client) = serving(&files);
    client.ok("move_note", json!({"id": "p/", "to": "q/"}));
    client.ok("rename_tag", json!({"tag": "old", "to": "new"}));
    assert_eq!(names(&world, "vault"), ["b.md", "q"]);
    assert_eq!(world.read("vault/b.md"), "#new [[q/a]]");
    client.ok("undo_change", json!({}));
    client.ok("undo_change", json!({}));
    for (path, text) in files {
        assert_eq!(world.read(&format!("vault/{path}")), text);
    }
}

#[test]
fn pages_of_tasks_hold_each_task_once() {
    let (_world, mut client) = serving(&[
        (
            "a.md",
            "- [ ] 1\n- [ ] 2 📅 2030-01-02\n- [x] no\n- [ ] 3\n",
        ),
        ("b.md", "- [ ] 4 📅 2030-01-01\n- [ ] 5\n"),
    ]);
    let (mut texts, mut cursor) = (Vec::new(), json!(""));
    while !cursor.is_null() {
        let mut page = client.ok("list_tasks", json!({"limit": 2, "cursor": cursor}));
        assert_eq!(page["total"], 5);
        texts.extend(
            column(&page["tasks"], "text")
                .iter()
                .map(|text| text[..1].to_owned()),
        );
        cursor = page["next"].take();
    }
    texts.sort();
    assert_eq!(texts, ["1", "2", "3", "4", "5"]);
}

#[test]
fn appends_at_once_to_a_missing_daily_note_all_land() {
    let (world, mut client) = serving(&[]);
    let append = json!({"id": "daily:2030-01-02", "operation": "append", "text": "- x"});
    let calls: Vec<Value> = (0..8)
        .map(|_| client.send_call("edit_note", append.clone()))
        .collect();
    for call in &calls {
        assert_ne!(client.wait(call).unwrap()["isError"], true);
    }
    assert_eq!(world.read("vault/2030-01-02.md"), "- x\n".repeat(8));
}

#[test]
fn notes_that_do_not_fit_one_reply_are_named() {
    let text = "word ".repeat(2000);
    let (_world, mut client) = serving(&[("a.md", &text), ("b.md", &text)]);
    let reply = client.ok("read_note", json!({"ids": ["a", "b"]}));
    assert_eq!(column(&reply["notes"], "id"), ["a"]);
    assert_eq!(reply["remaining"], json!(["b"]));
}

#[test]
fn tasks_that_are_indented_with_tabs_are_listed() {
    let note = "- [ ] top\n\t- [ ] child 📅 2030-12-05\n\t- TODO next\n\t\t- [ ] deep\n\n> - [ ] quoted\n>\t- [ ] inner\n";
    let (_world, mut client) = serving(&[("a.md", note)]);
    let mut tasks = column(&client.ok("list_tasks", json!({}))["tasks"], "text");
    tasks.sort();
    assert_eq!(
        tasks,
        [
            "child 📅 2030-12-05",
            "deep",
            "inner",
            "next",
            "quoted",
            "top"
        ]
    );
}

#[test]
fn a_day_finds_a_property_with_a_time() {
    let (_world, mut client) = serving(&[
        ("a.md", "---\ndate: 2030-01-05T10:00\n---\n"),
        ("b.md", "---\ndate: 2030-01-06\n---\n"),
    ]);
    assert_eq!(found(&mut client, "[date:2030-01-05]"), ["a"]);
}

#[test]
fn links_follow_a_logseq_page() {
    let (world, mut client) = serving(&[
        ("pages/proj___alpha.md", ""),
        ("a.md", "[[proj/alpha]] [[other/alpha]]"),
    ]);
    for (id, to, link) in [
        ("proj___alpha", "proj___beta", "proj/beta"),
        ("proj___beta", "gamma", "gamma"),
    ] {
        client.ok(
            "move_note",
            json!({"id": format!("pages/{id}"), "to": format!("pages/{to}")}),
        );
        assert_eq!(
            world.read("vault/a.md"),
            format!("[[{link}]] [[other/alpha]]")
        );
    }
}

#[test]
fn an_absolute_link_into_the_vault_reads_and_one_to_a_hidden_folder_does_not() {
    let (world, mut client) = serving(&[("real/goal.md", "win"), (".private/key.md", "secret")]);
    for (link, target) in [("open", "real"), ("shut", ".private")] {
        crate::support::symlink(
            &world.path(&format!("vault/{target}")),
            &world.path(&format!("vault/{link}")),
        );
    }
    assert_eq!(
        client.ok("read_note", json!({"id": "open/goal"}))["text"],
        "win"
    );
    crate::support::assert_has(
        &client.fails("read_note", json!({"id": "shut/key"})),
        "link",
    );
}

#[test]
fn a_short_korean_note_in_cp949_is_not_taken_for_utf8() {
    let world = vault(&[]);
    world.write("vault/a.md", b"# Meeting\n\xc8\xab\xb1\xe6\xb5\xbf\n");
    let read = world
        .serve(&["--notes", "vault", "--lang", "ko"])
        .ok("read_note", json!({"id": "a"}));
    assert_eq!(read["text"], "# Meeting\n홍길동\n");
}

#[test]
fn orphans_are_found_among_more_than_100_000_link_targets() {
    let world = vault(&[("zebra.md", "linked"), ("alone.md", "not linked")]);
    for note in 0..11 {
        let links: String = (0..9500)
            .map(|link| format!("[[t{note}x{link}]]\n"))
            .collect();
        world.write(
            &format!("vault/n{note}.md"),
            format!("{links}[[zebra]] [[n{}]]", (note + 1) % 11),
        );
    }
    world.config("limits.time = '5m'\n");
    let reply = world
        .serve(&WRITABLE)
        .ok("describe_vault", json!({"view": "orphans"}));
    assert_eq!(column(&reply["orphans"], "id"), ["alone"]);
}
