//! An edit changes what it was asked to and nothing else, or says so.

use super::*;
use crate::support::assert_has;

/// The note after an edit, and the reply.
fn edit(note: &str, mut arguments: Value) -> (String, Value) {
    let (world, mut client) = serving(&[
        ("n.md", note),
        (
            ".obsidian/types.json",
            r#"{"types": {"people": "multitext"}}"#,
        ),
    ]);
    arguments["id"] = "n".into();
    let reply = client.call("edit_note", arguments);
    (world.read("vault/n.md"), reply)
}

#[test]
fn an_edit_that_would_swallow_other_parts_is_refused() {
    for (note, arguments, cause) in [
        (
            "# A\n```\ncode\n# B\ntext\n",
            json!({"operation": "replace_section", "section": "A", "text": "x"}),
            "line 2",
        ),
        (
            "# A\n<!-- open\n# B\ntext\n",
            json!({"operation": "replace_section", "section": "A", "text": "x"}),
            "line 2",
        ),
        (
            "# A\none\n# B\n[[link]]\n",
            json!({"operation": "append", "section": "A", "text": "```js"}),
            "the heading \\\"# B",
        ),
        (
            "one\n\n- [ ] task #tag\n",
            json!({"operation": "prepend", "text": "~~~"}),
            "not asked to touch",
        ),
        (
            "---\ntitle: Spring\n---\n",
            json!({"operation": "replace", "old": "Spring", "text": "Spring: review"}),
            "valid YAML",
        ),
        (
            "# A\n<!-- open\n# B\nkeep <!-- x -->\n# C\n",
            json!({"operation": "replace_section", "section": "A", "text": "x"}),
            "line 2",
        ),
        (
            "# A\n```\nx\n# B\n```py\ny\n```\n# C\n",
            json!({"operation": "replace_section", "section": "A", "text": "x"}),
            "line 2",
        ),
        (
            "# A\n```\nx\n# B\n```\ny\n```\n",
            json!({"operation": "replace_section", "section": "A", "text": "x"}),
            "line 2",
        ),
        (
            "---\nday:\n  mood: 4\n---\n",
            json!({"operation": "set_property", "key": "day.mood", "value": 5}),
            "a part of the map",
        ),
    ] {
        let (after, reply) = edit(note, arguments);
        assert_eq!((&*after, &reply["isError"]), (note, &json!(true)));
        assert_has(&reply.to_string(), cause);
    }
}

#[test]
fn tags_and_properties_are_changed_where_they_stand() {
    let property = |key, value| json!({"operation": "set_property", "key": key, "value": value});
    for (note, arguments, expected) in [
        (
            "#연구·개발 #연구\n",
            json!({"operation": "remove_tag", "tag": "연구"}),
            "#연구·개발\n",
        ),
        (
            "$n = #A + 1$ #A\n",
            json!({"operation": "remove_tag", "tag": "A"}),
            "$n = #A + 1$\n",
        ),
        (
            "status:: reading\n",
            property("status", "done"),
            "status:: done\n",
        ),
        (
            "a\nstatus:: reading\n",
            json!({"operation": "remove_property", "key": "status"}),
            "a\n",
        ),
        (
            "---\ntopics:\n  - A\n---\n",
            property("topics", "B"),
            "---\ntopics:\n  - B\n---\n",
        ),
        (
            "x\n",
            property("people", "Ann"),
            "---\npeople:\n  - Ann\n---\nx\n",
        ),
        (
            "---\na: 1\n---\nx\n",
            json!({"operation": "append", "text": "---\nb: 2\n---\ny"}),
            "---\na: 1\nb: 2\n---\nx\ny\n",
        ),
        (
            "---\nStatus: a\n---\n",
            property("status", "b"),
            "---\nStatus: b\n---\n",
        ),
        (
            "**Status**:: a\n",
            property("status", "b"),
            "**Status**:: b\n",
        ),
        (
            "| a |\n|---|\n| [s:: x] |\n",
            property("s", "[[a|b]]"),
            "| a |\n|---|\n| [s:: [[a\\|b]]] |\n",
        ),
        (
            "---\nn: [1.10, \"2.0\", y]\n---\n",
            json!({"operation": "add_to_list", "key": "n", "value": 4}),
            "---\nn: [1.10, \"2.0\", y, 4]\n---\n",
        ),
        (
            "---\nup:\n  - [[Kim]]\n  - [[Lee]]\n---\n",
            json!({"operation": "remove_from_list", "key": "up", "value": "[[Kim]]"}),
            "---\nup:\n  - \"[[Lee]]\"\n---\n",
        ),
        (
            "Title\n=====\nx\n",
            json!({"operation": "rename_heading", "section": "Title", "text": "1. Intro"}),
            "# 1. Intro\nx\n",
        ),
        (
            "| a |\n|---|\n",
            json!({"operation": "append", "text": "| b |\n|---|"}),
            "| a |\n|---|\n\n| b |\n|---|\n",
        ),
    ] {
        assert_eq!(edit(note, arguments).0, expected);
    }
    let (after, _) = edit(
        "---\ntags:\n  - #recipe\n  - #winter\n---\n",
        json!({"operation": "add_tag", "tag": "soup"}),
    );
    ["  - #recipe\n", "  - #winter\n", "soup"]
        .into_iter()
        .for_each(|part| assert_has(&after, part));
}

#[test]
fn a_doubtful_result_has_a_notice() {
    let (world, mut client) = serving(&[
        ("a.md", "# Log\none\n"),
        (
            "git.md",
            "# A\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n",
        ),
    ]);
    let append = |text| json!({"id": "a", "operation": "append", "text": text});
    assert_has(
        notice(&client.ok("edit_note", append("# Log"))),
        "already had a heading",
    );
    assert!(client.ok("edit_note", append("two"))["notice"].is_null());
    fs::hard_link(world.path("vault/a.md"), world.path("twin.md")).unwrap();
    assert_has(
        notice(&client.ok("edit_note", append("three"))),
        "hard link",
    );

    let conflicted = client.ok("read_note", json!({"id": "git", "section": "A"}));
    assert_has(conflicted["text"].as_str().unwrap(), "theirs");
    assert_has(notice(&conflicted), "conflict marks");
    assert_has(
        notice(&client.ok(
            "create_note",
            json!({"id": "y", "text": "---\ntitle: a: b\n---\n"}),
        )),
        "valid YAML",
    );
    assert_eq!(
        client.ok("create_note", json!({"id": "r.csv", "text": "a,b"}))["path"],
        "r.csv.md"
    );
    if cfg!(unix) {
        assert_has(
            notice(&client.ok("create_note", json!({"id": "Why sleep?", "text": "z"}))),
            "Windows and Android",
        );
    }
}
