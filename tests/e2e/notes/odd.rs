//! Notes as people and their programs really save them.

use super::*;
use crate::support::assert_has;
use unicode_normalization::UnicodeNormalization;

const RECIPE: &str = "# 김치 담그기\n\n배추를 소금에 절이고 양념을 준비한다.\n";

fn stored(name: &str, text: &str) -> Vec<u8> {
    match name {
        "bom-crlf" => format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        "utf16" => format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
        "cp949" => encoding_rs::EUC_KR.encode(text).0.into(),
        "nfd" => text.nfd().collect::<String>().into(),
        _ => text.into(),
    }
}

#[test]
fn every_encoding_is_titled_found_read_and_appended_to_in_its_own_form() {
    let all = ["bom-crlf", "cp949", "nfd", "utf16", "utf8"];
    let world = vault(&[]);
    for name in all {
        world.write(&format!("vault/{name}.md"), stored(name, RECIPE));
    }
    let mut client = world.serve(&WRITABLE);
    assert_eq!(matching(&mut client, "양념"), all);
    assert_eq!(
        column(&client.ok("list_notes", json!({}))["notes"], "title"),
        ["김치 담그기"; 5]
    );
    for name in all {
        let bytes = || fs::read(world.path(&format!("vault/{name}.md"))).unwrap();
        let note = client.ok("read_note", json!({"id": name}));
        assert_eq!(note["text"].as_str().unwrap().replace('\r', ""), RECIPE);
        let same = json!({"id": name, "operation": "rewrite", "text": note["text"], "version": note["version"]});
        client.ok("edit_note", same);
        assert_eq!(bytes(), stored(name, RECIPE), "{name}");
        client.ok(
            "edit_note",
            json!({"id": name, "operation": "append", "text": "하루 익힌다.\n"}),
        );
        assert_eq!(
            bytes(),
            stored(name, &format!("{RECIPE}하루 익힌다.\n")),
            "{name}"
        );
    }
    let before = fs::read(world.path("vault/cp949.md")).unwrap();
    assert_has(
        &client.fails(
            "edit_note",
            json!({"id": "cp949", "operation": "append", "text": "🌶"}),
        ),
        "CP949",
    );
    assert_eq!(fs::read(world.path("vault/cp949.md")).unwrap(), before);
}

#[test]
fn composed_ids_reach_decomposed_files_and_folders_and_make_no_look_alikes() {
    let nfd = |text: &str| text.nfd().collect::<String>();
    let world = vault(&[(&nfd("요리/국수.md"), "면\n")]);
    fs::create_dir(world.path(&nfd("vault/빈방"))).unwrap();
    let mut client = world.serve(&WRITABLE);
    assert_eq!(
        column(
            &client.ok("list_notes", json!({"folder": "요리"}))["notes"],
            "id"
        ),
        ["요리/국수"]
    );
    client.ok(
        "edit_note",
        json!({"id": "요리/국수", "operation": "append", "text": "육수"}),
    );
    assert_eq!(client.read("note://요리/국수").unwrap(), "면\n육수\n");
    assert_has(
        &client.fails("create_note", json!({"id": "요리/국수", "text": ""})),
        "already exists",
    );
    client.ok("create_note", json!({"id": "요리/밥", "text": ""}));
    client.ok("move_note", json!({"id": "밥", "to": "빈방/밥"}));
    assert_eq!(names(&world, "vault"), [nfd("빈방"), nfd("요리")]);
    assert_eq!(names(&world, &nfd("vault/요리")), [nfd("국수.md")]);
}

#[test]
fn every_listed_uri_and_id_reads_its_own_note() {
    let paths = [
        if cfg!(windows) {
            "10% of #1.md"
        } else {
            "10% of #1?.md"
        },
        "a%20b.md",
        "a b.md",
        "SHOUT.MD",
        "v2.0 plan.markdown",
        "twin.md",
        "twin.markdown",
        "twin.md.md",
        "index.md",
        "tags.md",
        "é.md",
        "e\u{301}.md",
        "[[x]].md",
        " lead.md",
    ];
    let (_world, mut client) = serving(&paths.map(|path| (path, path)));
    let index = read_json(&mut client, "note://index");
    let mut texts = Vec::new();
    for note in index["notes"].as_array().unwrap() {
        let text = client.read(note["uri"].as_str().unwrap()).unwrap();
        let by_id = client.ok("read_note", json!({"id": note["id"]}));
        assert_eq!(
            (&by_id["text"], &by_id["uri"]),
            (&json!(text), &note["uri"])
        );
        texts.push(by_id["version"].to_string());
    }
    texts.sort();
    texts.dedup();
    assert_eq!(texts.len(), paths.len());
    assert_eq!(client.read("note://index.md").unwrap(), "index.md");
}

#[test]
fn titles_tags_and_lines_survive_odd_markdown() {
    let (_world, mut client) = serving(&[
        ("a.md", "---\ntitle: Named\n---\n# Heading\n"),
        ("b.md", "Ruled\n=====\n\nInner\n-----\nwords\n"),
        ("c.md", "```\n# comment\n#nope\n```\n# Real\n"),
        ("d.md", "#errand fetch the parcel\n"),
        ("e.md", "---\ntitle: x: {y\n---\n# Intact\nnarwhal\n"),
        ("f.md", ""),
        (".obsidian/x.md", "narwhal"),
        (".trash/x.md", "narwhal"),
    ]);
    let mut titles = column(&client.ok("list_notes", json!({}))["notes"], "title");
    titles.sort();
    assert_eq!(
        titles,
        [
            "#errand fetch the parcel",
            "Intact",
            "Named",
            "Real",
            "Ruled",
            "f"
        ]
    );
    assert_eq!(
        read_json(&mut client, "note://tags")["tags"],
        json!([{"tag": "errand", "count": 1}])
    );
    assert_eq!(
        client.ok("read_note", json!({"id": "b", "section": "Inner"}))["text"],
        "Inner\n-----\nwords\n"
    );
    let reply = search(&mut client, "narwhal");
    let hit = &reply["hits"][0];
    assert_eq!(
        json!([reply["total"], hit["path"], hit["line"], hit["snippet"]]),
        json!([1, "e.md", 5, "narwhal"])
    );
}

#[test]
fn an_oversized_note_is_reported_and_stops_nothing() {
    let world = vault(&[("big.md", &"heron ".repeat(2000)), ("small.md", "heron")]);
    world.config("[plugins.notes]\nbundled = 'notes'\nfolders.vault = { path = 'vault' }\nlimits = { file_size = '4KiB' }\n");
    let mut client = world.serve(&[]);
    let reply = search(&mut client, "heron");
    assert_eq!(column(&reply["hits"], "id"), ["small"]);
    assert_has(reply["notice"].as_str().unwrap(), "big.md");
    assert_has(&client.fails("read_note", json!({"id": "big"})), "limit");
    world.write("vault/big.md", "heron");
    crate::support::eventually("the note is taken in", || {
        let reply = search(&mut client, "heron");
        reply["total"] == 2 && reply["notice"].is_null()
    });
}

#[test]
fn huge_notes_stay_within_the_memory_limit() {
    let numbers: String = (0..1_800_000).map(|number| format!("{number}\n")).collect();
    let list = "- *a*\n".repeat(2_000_000) + "\nosprey [[small]]\n";
    let (_world, mut client) = serving(&[
        ("numbers.md", &numbers),
        ("list.md", &list),
        ("small.md", "osprey"),
    ]);
    let reply = search(&mut client, "osprey");
    assert_eq!(reply["total"], 2);
    assert_has(reply["notice"].as_str().unwrap(), "numbers.md");
    assert_eq!(
        column(
            &client.ok("note_links", json!({"id": "small"}))["backlinks"],
            "id"
        ),
        ["list"]
    );
}

#[test]
fn a_huge_note_of_links_is_searched_and_named() {
    let links = "[[a]] ".repeat(1_600_000) + "osprey";
    let (_world, mut client) = serving(&[("links.md", &links), ("a.md", "osprey")]);
    let reply = search(&mut client, "osprey");
    assert_eq!(reply["total"], 2);
    assert_has(reply["notice"].as_str().unwrap(), "links.md (it is so long");
}
