//! Creating and editing.

use super::*;
use crate::support::assert_has;

#[test]
fn a_created_note_shows_in_the_next_call_and_is_never_overwritten() {
    let (world, mut client) = serving(&[]);
    assert_eq!(search(&mut client, "quince")["total"], 0);
    let made = client.ok("create_note", json!({"id": "new/Jam", "text": "quince"}));
    assert_eq!(found(&mut client, "quince"), ["new/Jam"]);
    assert_eq!(
        client.ok("read_note", json!({"id": "Jam"}))["version"],
        made["version"]
    );
    for id in ["new/Jam", "new/Jam.md", "NEW/jam"] {
        assert_has(
            &client.fails("create_note", json!({"id": id, "text": "other"})),
            "already exists",
        );
    }
    for id in [
        "../out",
        "/tmp/out",
        "",
        "a/",
        ".hidden/a",
        ".trash/a",
        "a\nb",
    ] {
        client.fails("create_note", json!({"id": id, "text": "other"}));
    }
    assert_eq!(
        (names(&world, "vault"), world.read("vault/new/Jam.md")),
        (vec!["new".into()], "quince".into())
    );
}

#[test]
fn a_property_adds_one_line_and_keeps_the_rest_and_the_mode() {
    let (world, mut client) = serving(&[(
        "a.md",
        "---\r\npin: 0042 # door\r\nday: 2030-01-02\r\n---\r\nend",
    )]);
    #[cfg(unix)]
    crate::support::set_mode(&world.path("vault/a.md"), 0o640);
    let reply = client.ok(
        "edit_note",
        json!({"id": "a", "operation": "set_property", "key": "state", "value": "open"}),
    );
    assert_has(reply["diff"].as_str().unwrap(), "+state: open\n");
    assert_eq!(
        world.read("vault/a.md"),
        "---\r\npin: 0042 # door\r\nday: 2030-01-02\r\nstate: open\r\n---\r\nend"
    );
    for (value, line) in [
        (json!("123"), "pin: \"123\" # door"),
        (json!(123), "pin: 123 # door"),
        (json!("true"), "pin: \"true\" # door"),
    ] {
        client.ok(
            "edit_note",
            json!({"id": "a", "operation": "set_property", "key": "pin", "value": value}),
        );
        assert_has(&world.read("vault/a.md"), line);
    }
    client.ok(
        "edit_note",
        json!({"id": "a", "operation": "remove_property", "key": "pin"}),
    );
    assert_eq!(
        world.read("vault/a.md"),
        "---\r\nday: 2030-01-02\r\nstate: open\r\n---\r\nend"
    );
    #[cfg(unix)]
    assert_eq!(crate::support::mode(&world.path("vault/a.md")), 0o640);
}

#[test]
fn sections_are_edited_in_place_and_an_ambiguous_one_lists_the_choices() {
    let (world, mut client) = serving(&[(
        "a.md",
        "# 일정\n## 준비물\n가방\n## Next\nx\n# Trip\n## Next\ny\n",
    )]);
    client.ok(
        "edit_note",
        json!({"id": "a", "operation": "append", "section": "준비물", "text": "모자"}),
    );
    let edit = |section| json!({"id": "a", "operation": "replace_section", "section": section, "text": "z"});
    assert_has(
        &client.fails("edit_note", edit("Next")),
        "일정 > Next; Trip > Next",
    );
    client.ok("edit_note", edit("Trip > Next"));
    assert_eq!(
        world.read("vault/a.md"),
        "# 일정\n## 준비물\n가방\n모자\n## Next\nx\n# Trip\n## Next\nz\n"
    );
}

#[test]
fn a_stale_version_a_dry_run_and_a_stray_argument_write_nothing() {
    let (world, mut client) = serving(&[("a.md", "one\n")]);
    let version = client.ok("read_note", json!({"id": "a"}))["version"].take();
    let dry = client.ok(
        "edit_note",
        json!({"id": "a", "operation": "replace", "old": "one", "text": "two", "dry_run": true}),
    );
    assert_eq!(
        json!([dry["diff"], dry["version"]]),
        json!(["@@ -1 +1 @@\n-one\n+two\n", version])
    );
    let rewrite =
        json!({"id": "a", "operation": "rewrite", "text": "x", "section": "S", "version": version});
    assert_has(
        &client.fails("edit_note", rewrite),
        "does not take `section`",
    );
    assert_has(
        &client.fails(
            "edit_note",
            json!({"id": "a", "operation": "rewrite", "text": "x"}),
        ),
        "`version`",
    );
    assert_has(
        &client.fails(
            "edit_note",
            json!({"id": "a", "operation": "replace", "old": "one"}),
        ),
        "`text`",
    );
    assert_eq!(world.read("vault/a.md"), "one\n");
    world.write("vault/a.md", "uno\n");
    assert_has(
        &client.fails(
            "edit_note",
            json!({"id": "a", "operation": "append", "text": "x", "version": version}),
        ),
        "conflict",
    );
    assert_eq!(world.read("vault/a.md"), "uno\n");
}

#[test]
fn a_writing_tool_never_acts_on_a_near_match() {
    let (world, mut client) = serving(&[("old/work/budget.md", "# Costs\n")]);
    for id in [
        "budgte",
        "work/budget",
        "new/budget",
        "Costs",
        "budget.markdown",
    ] {
        assert_has(
            &client.fails(
                "edit_note",
                json!({"id": id, "operation": "append", "text": "x"}),
            ),
            "not found",
        );
        assert_has(&client.fails("delete_note", json!({"id": id})), "not found");
        assert_has(
            &client.fails("move_note", json!({"id": id, "to": "b"})),
            "not found",
        );
    }
    assert_eq!(world.read("vault/old/work/budget.md"), "# Costs\n");
}

#[test]
fn a_page_or_a_section_cannot_be_written_back_as_the_whole_note() {
    let long: String = (0..3000)
        .map(|number| format!("entry {number}\n"))
        .collect();
    let (world, mut client) = serving(&[("long.md", &long), ("short.md", "# A\na\n# B\nb\n")]);
    let rewrite = |id, text: &Value, version: &Value| json!({"id": id, "operation": "rewrite", "text": text, "version": version});
    let section = client.ok("read_note", json!({"id": "short", "section": "B"}));
    assert_has(
        &client.fails(
            "edit_note",
            rewrite("short", &section["text"], &section["version"]),
        ),
        "one section",
    );
    client.ok("edit_note", json!({"id": "short", "operation": "replace_section", "section": "B", "text": "c", "version": section["version"]}));
    assert_eq!(world.read("vault/short.md"), "# A\na\n# B\nc\n");

    let page = client.ok("read_note", json!({"id": "long"}));
    assert_has(
        &client.fails(
            "edit_note",
            rewrite("long", &page["text"], &page["version"]),
        ),
        "page 2",
    );
    assert_eq!(world.read("vault/long.md"), long);
    let changed = json!(long.replace("entry 7\n", "seven\n"));
    let version =
        client.ok("edit_note", rewrite("long", &changed, &page["version"]))["version"].take();
    client.ok(
        "edit_note",
        rewrite(
            "long",
            &json!("short"),
            &json!(format!("{}-whole", version.as_str().unwrap())),
        ),
    );
    assert_eq!(world.read("vault/long.md"), "short");
}

#[test]
fn appends_at_once_through_two_servers_all_land() {
    let (world, first) = serving(&[("log.md", "start\n")]);
    let mut clients = [first, world.serve(&WRITABLE)];
    let append = |number: usize| json!({"id": "log", "operation": "append", "text": format!("line {number:02}")});
    let calls: Vec<Value> = (0..40)
        .map(|number| clients[number % 2].send_call("edit_note", append(number)))
        .collect();
    for (number, call) in calls.iter().enumerate() {
        assert_ne!(clients[number % 2].wait(call).unwrap()["isError"], true);
    }
    let text = world.read("vault/log.md");
    let mut lines: Vec<&str> = text.lines().skip(1).collect();
    lines.sort();
    assert_eq!(
        lines,
        (0..40)
            .map(|number| format!("line {number:02}"))
            .collect::<Vec<_>>()
    );
}
