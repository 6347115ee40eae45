//! Changes that span notes: bulk edits, renamed headings, moved sections and merges.

use super::*;
use crate::support::{assert_has, assert_lacks};

#[test]
fn a_bulk_edit_is_one_change_and_a_large_one_needs_its_count() {
    let (world, mut client) = serving(&[
        ("other.md", "no tag\n"),
        ("done.md", "---\nstate: read\n---\n#book\n"),
    ]);
    for number in 0..60 {
        world.write(&format!("vault/{number}.md"), "#book\n");
    }
    let mut edit =
        json!({"query": "tag:book", "operation": "set_property", "key": "state", "value": "read"});
    assert_has(&client.fails("edit_notes", edit.clone()), "dry_run");
    edit["dry_run"] = true.into();
    let plan = client.ok("edit_notes", edit.clone());
    assert_eq!((&plan["count"], &plan["matched"]), (&json!(60), &json!(61)));
    assert_has(plan["diff"].as_str().unwrap(), "+state: read");
    (edit["dry_run"], edit["count"]) = (false.into(), 59.into());
    assert_has(&client.fails("edit_notes", edit.clone()), "`count`");
    assert_eq!(world.read("vault/7.md"), "#book\n");

    edit["count"] = 60.into();
    client.ok("edit_notes", edit);
    assert_eq!(world.read("vault/7.md"), "---\nstate: read\n---\n#book\n");
    assert_eq!(world.read("vault/other.md"), "no tag\n");
    client.ok("undo_change", json!({}));
    assert!((0..60).all(|number| world.read(&format!("vault/{number}.md")) == "#book\n"));
}

#[test]
fn a_bulk_edit_changes_no_note_if_one_cannot_be_changed() {
    let (world, mut client) = serving(&[("a.md", "x\n"), ("b.md", "x x\n"), ("c.md", "none\n")]);
    let mut edit = json!({"ids": ["a", "b", "c"], "operation": "replace", "old": "x", "text": "y"});
    assert_has(&client.fails("edit_notes", edit.clone()), "b.md");
    assert_eq!(world.read("vault/a.md"), "x\n");
    edit["all"] = true.into();
    assert_eq!(client.ok("edit_notes", edit)["ids"], json!(["a", "b"]));
}

#[test]
fn a_list_gains_and_loses_items() {
    let (world, mut client) = serving(&[("a.md", "---\ntopics: A\n---\nwho:: Ann, Bo\n")]);
    for (operation, key, value) in [
        ("add_to_list", "topics", "[[B]]"),
        ("add_to_list", "topics", "a"),
        ("remove_from_list", "who", "Ann"),
    ] {
        client.ok(
            "edit_note",
            json!({"id": "a", "operation": operation, "key": key, "value": value}),
        );
    }
    assert_eq!(
        world.read("vault/a.md"),
        "---\ntopics:\n  - A\n  - \"[[B]]\"\n---\nwho:: Bo\n"
    );
}

#[test]
fn links_follow_a_renamed_heading() {
    let (world, mut client) = serving(&[
        ("a.md", "# Old plan\nSee [[#Old plan]].\n## Step\n# Other\n"),
        (
            "b.md",
            "![[a#Old plan]] [[a#Old plan#Step|s]] [x](a.md#old-plan) [y](a.md#Old%20plan) [[c#Old plan]]\n",
        ),
        ("c.md", "# Old plan\n"),
    ]);
    let rename = |section, text| json!({"id": "a", "operation": "rename_heading", "section": section, "text": text});
    assert_eq!(
        client.ok("edit_note", rename("Old plan", "새 Plan"))["links"],
        5
    );
    assert_eq!(
        world.read("vault/a.md"),
        "# 새 Plan\nSee [[#새 Plan]].\n## Step\n# Other\n"
    );
    assert_eq!(
        world.read("vault/b.md"),
        "![[a#새 Plan]] [[a#새 Plan#Step|s]] [x](a.md#새-plan) [y](a.md#새%20Plan) [[c#Old plan]]\n"
    );
    client.ok("undo_change", json!({}));
    assert_has(&world.read("vault/b.md"), "![[a#Old plan]]");
    world.write("vault/d.md", "[[a#Other]]");
    assert_has(
        &client.fails("edit_note", rename("Other", "Step")),
        "another heading",
    );
}

#[test]
fn links_by_an_alias_or_a_numbered_anchor_follow_too() {
    let (world, mut client) = serving(&[
        (
            "a.md",
            "---\naliases: [Jeju]\n---\n# A\n## Log\n# B\n## Log\n# Plan\none\n",
        ),
        ("b.md", "[[Jeju#A]] [x](a.md#log-1) [[Jeju#Plan]]\n"),
        ("old/Plan.md", ""),
    ]);
    for (section, text) in [("A > Log", "Past"), ("A", "First")] {
        client.ok(
            "edit_note",
            json!({"id": "a", "operation": "rename_heading", "section": section, "text": text}),
        );
    }
    client.ok(
        "move_section",
        json!({"id": "a", "section": "Plan", "to": "Plan.md"}),
    );
    assert_eq!(
        world.read("vault/b.md"),
        "[[Jeju#First]] [x](a.md#log) [[Plan#Plan]]\n"
    );
    assert_eq!(world.read("vault/Plan.md"), "# Plan\none\n");
}

const TRIP: &str = "# Trip\nIntro[^a] and [[#Food]].\n\n## Food\nEat[^b] ![](img/x.png) [[#Trip]]\n\nclaim ^c\n\n## End\nbye\n\n[^a]: one\n[^b]: two\n";

#[test]
fn a_section_takes_its_links_blocks_and_footnotes_to_a_new_note() {
    let (world, mut client) = serving(&[
        ("trip.md", TRIP),
        ("img/x.png", ""),
        (
            "b.md",
            "![[trip#^c]] [[trip#Trip#Food]] [[trip#End]] [[trip]]\n",
        ),
    ]);
    let mut arguments =
        json!({"id": "trip", "section": "Food", "to": "Topics/food", "dry_run": true});
    client.ok("move_section", arguments.clone());
    assert_eq!(world.read("vault/trip.md"), TRIP);
    arguments["dry_run"] = false.into();
    client.ok("move_section", arguments);
    assert_eq!(
        world.read("vault/Topics/food.md"),
        "## Food\nEat[^b] ![](../img/x.png) [[trip#Trip]]\n\nclaim ^c\n\n[^b]: two\n"
    );
    assert_eq!(
        world.read("vault/trip.md"),
        "# Trip\nIntro[^a] and [[food#Food]].\n\n## End\nbye\n\n[^a]: one\n"
    );
    assert_eq!(
        world.read("vault/b.md"),
        "![[food#^c]] [[food#Food]] [[trip#End]] [[trip]]\n"
    );
    assert_eq!(
        client.ok("describe_vault", json!({"view": "broken_links"}))["total"],
        0
    );
    client.ok("undo_change", json!({}));
    assert_eq!(world.read("vault/trip.md"), TRIP);
    assert!(!world.path("vault/Topics/food.md").exists());
}

#[test]
fn a_merge_joins_the_properties_and_keeps_footnotes_apart() {
    let (world, mut client) = serving(&[
        (
            "a.md",
            "---\ntags: [x]\nstate: new\n---\nFrom a[^1].\n\n[^1]: of a\n",
        ),
        (
            "b.md",
            "---\ntags: [z]\nstate: old\n---\nFrom b[^1].\n\n[^1]: of b\n",
        ),
        ("c.md", "[[a|it]] [t](a.md)\n"),
    ]);
    let reply = client.ok("move_section", json!({"id": "a", "to": "b"}));
    assert_has(notice(&reply), "state: new");
    for part in [
        "tags: [z, x]\nstate: old",
        "From b[^1].\n\nFrom",
        "From a[^1-2].",
        "[^1]: of b",
        "[^1-2]: of a",
    ] {
        assert_has(&world.read("vault/b.md"), part);
    }
    assert_eq!(world.read("vault/c.md"), "[[b|it]] [t](b.md)\n");
    assert!(world.path("vault/.trash/a.md").exists() && !world.path("vault/a.md").exists());
}

#[test]
fn a_section_does_not_move_where_its_links_would_find_a_namesake() {
    let (world, mut client) = serving(&[
        ("a.md", "# Log\nours\n"),
        ("b.md", "# Log\ntheirs\n"),
        ("c.md", "[[a#Log]]"),
    ]);
    assert_has(
        &client.fails(
            "move_section",
            json!({"id": "a", "section": "Log", "to": "b"}),
        ),
        "rename_heading",
    );
    assert_eq!(world.read("vault/a.md"), "# Log\nours\n");
}

#[test]
fn links_follow_a_move_in_bases_html_and_yaml() {
    let (world, mut client) = serving(&[
        ("Clients/Big Book.md", "#book"),
        ("art/dusk.jpg", ""),
        (
            "v.base",
            "filters:\n  and:\n    - file.hasTag(\"book\")\n    - file.inFolder(\"Clients\")\n    - up == link(\"Big Book\")\n",
        ),
        (
            "a.md",
            "---\nup: \"[[Big\n  Book]]\"\nto: \"[[\\u0042ig Book]]\"\ncover: art/dusk.jpg\n---\n<img src=\"art/dusk.jpg\">\n",
        ),
        (
            "t.md",
            "---\ncreated: {{date}} {{time}}\ntags: [book]\n---\n",
        ),
    ]);
    assert_eq!(
        column(
            &client.ok("note_links", json!({"id": "art/dusk.jpg"}))["backlinks"],
            "id"
        ),
        ["a"]
    );
    client.ok("move_note", json!({"id": "Big Book", "to": "Clients/Tome"}));
    client.ok("move_note", json!({"id": "Clients/", "to": "Customers"}));
    client.ok("move_note", json!({"id": "art/dusk.jpg", "to": "img/dawn"}));
    client.ok("rename_tag", json!({"tag": "book", "to": "read"}));
    assert_eq!(
        world.read("vault/v.base"),
        "filters:\n  and:\n    - file.hasTag(\"read\")\n    - file.inFolder(\"Customers\")\n    - up == link(\"Tome\")\n"
    );
    assert_eq!(
        world.read("vault/a.md"),
        "---\nup: \"[[Tome]]\"\nto: \"[[Tome]]\"\ncover: img/dawn.jpg\n---\n<img src=\"img/dawn.jpg\">\n"
    );
    assert_eq!(
        world.read("vault/t.md"),
        "---\ncreated: {{date}} {{time}}\ntags: [read]\n---\n"
    );
}

#[test]
fn a_reply_names_the_links_that_it_breaks_but_none_that_are_out_of_reach() {
    let world = vault(&[
        ("a.md", "# Top\n## Plan\ntext\n"),
        ("b.md", "\n[[a#Plan]] [[a#Top]]"),
        ("private/diary.md", "[[a#Plan]]"),
    ]);
    world.config("[plugins.notes]\nfolders.vault = { path = \"vault\", exclude = [\"private\"] }");
    let mut client = world.serve_to(Profile::default(), &WRITABLE);
    let edited = client.ok(
        "edit_note",
        json!({"id": "a", "operation": "replace", "old": "## Plan", "text": "## Aim"}),
    );
    assert_has(notice(&edited), "\"a#Plan\" in b (line 2).");
    let deleted = client.ok("delete_note", json!({"id": "a"}));
    assert_has(notice(&deleted), "\"a#Top\" in b");
    for reply in [edited, deleted] {
        assert_has(notice(&reply), "there may be links");
        assert_lacks(&reply.to_string(), "diary");
    }
    let missing = client.ok("note_links", json!({"id": "a"}));
    assert_eq!(
        (column(&missing["backlinks"], "id"), &missing["exists"]),
        (vec!["b".into()], &json!(false))
    );
}

#[test]
fn each_of_several_vaults_has_its_own_tools_which_name_it() {
    let world = vault(&[("a.md", "first")]);
    world
        .write("Work Notes/a.md", "second")
        .write("일기/a.md", "third");
    let mut client = world.serve_to(
        Profile::default(),
        &[
            "--notes",
            "vault",
            "--notes",
            "Work Notes",
            "--notes",
            "일기",
            "--write",
        ],
    );
    let tools = client.request("tools/list", json!({})).unwrap();
    for (prefix, vault, text) in [
        ("", "vault", "first"),
        ("worknotes_", "Work Notes", "second"),
        ("vault3_", "일기", "third"),
    ] {
        let name = format!("{prefix}read_note");
        assert_eq!(client.ok(&name, json!({"id": "a"}))["text"], text);
        let tool = tools["tools"]
            .as_array()
            .unwrap()
            .iter()
            .find(|tool| tool["name"] == name)
            .unwrap();
        assert_has(tool["description"].as_str().unwrap(), &format!("{vault:?}"));
    }
    client.ok(
        "worknotes_create_note",
        json!({"id": "b", "text": "third too"}),
    );
    assert_eq!(
        client.ok("search", json!({"query": "third"}))["hits"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}
