//! Reading and listing.

use super::*;
use crate::support::{assert_has, assert_lacks};

#[test]
fn a_note_answers_to_each_of_its_names() {
    let (_world, mut client) =
        serving(&[("깊은/곳/Q3 Plan.md", "---\naliases: [Roadmap]\n---\nhere")]);
    for id in [
        "깊은/곳/Q3 Plan",
        "깊은/곳/Q3 Plan.md",
        "q3 plan",
        "roadmap",
        "[[Q3 Plan#H|shown]]",
        "[[곳/Q3 Plan]]",
        "note://깊은%2F곳%2FQ3%20Plan",
    ] {
        assert_eq!(
            client.ok("read_note", json!({"id": id}))["id"],
            "깊은/곳/Q3 Plan",
            "{id}"
        );
    }
}

#[test]
fn a_bad_id_says_what_is_wrong_with_it() {
    let (world, mut client) = serving(&[
        ("a/list.md", ""),
        ("b/list.md", ""),
        ("budget.md", ""),
        ("a/key.txt", "secret"),
    ]);
    world.write("outside.md", "secret");
    assert_has(
        &client.fails("read_note", json!({"id": "list"})),
        "a/list, b/list",
    );
    let attachment = client.ok("read_note", json!({"id": "a/key.txt"}));
    assert_eq!(attachment["mimeType"], "text/plain");
    assert_lacks(&attachment.to_string(), "secret");
    let missing = client.read("note://budgte").unwrap_err();
    assert_eq!(missing["code"], -32002);
    assert_has(&missing.to_string(), "Near matches: budget");
    for uri in [
        "note://../outside",
        "note://a%2F..%2F..%2Foutside",
        &format!("note://{}", world.path("outside").display()),
    ] {
        assert_eq!(client.read(uri).unwrap_err()["code"], -32602, "{uri}");
    }
}

#[test]
fn a_long_note_comes_in_pages_with_its_outline_but_whole_as_a_resource() {
    let note: String = (0..40)
        .map(|part| format!("## Part {part}\n{}\n", "긴 문장입니다. ".repeat(60)))
        .collect();
    let (_world, mut client) = serving(&[("long.md", &note)]);
    let (mut text, mut page) = (String::new(), json!(1));
    while !page.is_null() {
        let mut reply = client.ok("read_note", json!({"id": "long", "page": page}));
        assert!(reply.to_string().len() < 20_000);
        assert_eq!(
            reply["outline"][39],
            json!({"heading": "Part 39", "level": 2, "line": 79, "page": reply["pages"]})
        );
        text += reply["text"].as_str().unwrap();
        page = reply["nextPage"].take();
    }
    assert_eq!(text, note);
    assert_eq!(client.read("note://long").unwrap(), note);
    assert_has(
        &client.fails("read_note", json!({"id": "long", "page": 99})),
        "the last is",
    );
}

#[test]
fn the_index_and_the_resource_list_page_through_every_note_newest_first() {
    let world = vault(&[]);
    let ids: Vec<String> = (0..450).map(|number| format!("n{number}")).collect();
    for (age, id) in (0..).zip(&ids) {
        set_age(
            world.write(&format!("vault/{id}.md"), "text"),
            &format!("vault/{id}.md"),
            age,
        );
    }
    let mut client = world.serve(&WRITABLE);
    let (mut listed, mut next) = (Vec::new(), json!("note://index"));
    while let Some(uri) = next.as_str() {
        let mut page = read_json(&mut client, uri);
        assert!(page["total"] == 450 && page.to_string().len() < 20_000);
        listed.extend(column(&page["notes"], "id"));
        next = page["next"].take();
    }
    assert_eq!(listed, ids);
    let (mut names, mut params) = (Vec::new(), json!({}));
    while params.get("cursor") != Some(&Value::Null) {
        let mut page = client.request("resources/list", params).unwrap();
        names.extend(
            column(&page["resources"], "uri")
                .iter()
                .filter_map(|uri| uri.strip_prefix("note://").map(String::from)),
        );
        params = json!({"cursor": page["nextCursor"].take()});
    }
    assert_eq!(names[..3], ["index", "recent", "tags"]);
    assert_eq!(names[3..], ids);
    assert_eq!(read_json(&mut client, "note://recent")["total"], 7);
    let recent = read_json(&mut client, "note://recent?days=2");
    assert_eq!(column(&recent["notes"], "id"), ["n0", "n1"]);
    assert!(
        recent["notes"][0]["lastModified"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .is_ok()
    );
    assert_eq!(
        client.read("note://recent?days=soon").unwrap_err()["code"],
        -32602
    );
}

#[test]
fn lists_filter_by_folder_tag_and_days() {
    let world = vault(&[
        ("a/one.md", "#x/y"),
        ("a/b/two.md", "#X #x"),
        ("ab/three.md", "#x #z"),
    ]);
    set_age(&world, "vault/a/one.md", 10);
    set_age(&world, "vault/ab/three.md", 1);
    let mut client = world.serve(&WRITABLE);
    let mut list = |filter| column(&client.ok("list_notes", filter)["notes"], "id");
    assert_eq!(list(json!({"folder": "a/"})), ["a/b/two", "a/one"]);
    assert_eq!(list(json!({"tag": "#x"})), ["a/b/two", "ab/three", "a/one"]);
    assert_eq!(
        list(json!({"tag": "x", "folder": "a", "days": 3})),
        ["a/b/two"]
    );
    let first = client.ok("list_notes", json!({"limit": 2}));
    assert_eq!(
        column(
            &client.ok("list_notes", json!({"cursor": first["next"]}))["notes"],
            "id"
        ),
        ["a/one"]
    );
    let tags =
        json!([{"tag": "x", "count": 2}, {"tag": "x/y", "count": 1}, {"tag": "z", "count": 1}]);
    assert_eq!(client.ok("list_tags", json!({}))["tags"], tags);
}

#[test]
fn links_are_sorted_into_backlinks_outgoing_and_broken() {
    let (_world, mut client) = serving(&[
        (
            "hub.md",
            "---\naliases: [Centre]\n---\n[[spoke]] ![[pic.png]]\n[[nowhere]] [w](https://example.com) `[[code]]`\n",
        ),
        ("x/spoke.md", "intro\n[back](../hub.md)\n"),
        ("x/pic.png", ""),
        ("fan.md", "[[Centre]]"),
        ("y/hub.md", ""),
        ("y/near.md", "[n](hub.md)"),
    ]);
    let links = client.ok("note_links", json!({"id": "hub"}));
    assert_eq!(column(&links["backlinks"], "id"), ["fan", "x/spoke"]);
    assert_eq!(links["backlinks"][1]["line"], 2);
    assert_eq!(
        links["outgoing"],
        json!([{"id": "x/spoke", "uri": "note://x/spoke", "line": 4}, {"path": "x/pic.png", "line": 4}])
    );
    assert_eq!(links["broken"], json!([{"target": "nowhere", "line": 5}]));
}

#[test]
fn ids_and_tags_are_completed() {
    let (_world, mut client) = serving(&[
        ("work/plan.md", "#planning"),
        ("plants.md", "#garden"),
        ("other.md", ""),
    ]);
    let mut complete = |reference, name, value| {
        let params = json!({"ref": reference, "argument": {"name": name, "value": value}});
        client.request("completion/complete", params).unwrap()["completion"]["values"].take()
    };
    assert_eq!(
        complete(
            json!({"type": "ref/resource", "uri": "note://{id}"}),
            "id",
            "pla"
        ),
        json!(["plants", "work/plan"])
    );
    assert_eq!(
        complete(
            json!({"type": "ref/prompt", "name": "weekly_notes_summary"}),
            "focus",
            "pl"
        ),
        json!(["planning"])
    );
}

#[test]
fn without_a_write_grant_no_writing_tool_is_offered_and_the_vault_stays_as_it_is() {
    let world = vault(&[("a.md", "text")]);
    let mut client = world.serve(&["--notes", "vault"]);
    let offered = client.tool_names().join(" ");
    [
        "create_note",
        "edit_note",
        "move_note",
        "delete_note",
        "undo_change",
    ]
    .iter()
    .for_each(|tool| assert_lacks(&offered, tool));
    assert_eq!(found(&mut client, "text"), ["a"]);
    assert_eq!(names(&world, "vault"), ["a.md"]);

    let tools = world
        .serve(&WRITABLE)
        .request("tools/list", json!({}))
        .unwrap()["tools"]
        .take();
    assert!(tools.to_string().len() < 15_500);
    let with = |hint: &str| {
        column(
            &tools
                .as_array()
                .unwrap()
                .iter()
                .filter(|tool| tool["annotations"][hint] == true)
                .cloned()
                .collect(),
            "name",
        )
    };
    assert_eq!(with("readOnlyHint").len(), 12);
    assert_eq!(
        with("destructiveHint"),
        [
            "edit_note",
            "edit_notes",
            "edit_task",
            "move_note",
            "move_section",
            "rename_tag",
            "delete_note",
            "undo_change"
        ]
    );
}
