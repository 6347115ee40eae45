//! Turning the plugin on, and finding and reading its documents.

use super::*;

#[test]
fn a_hit_names_its_place_and_fetch_starts_there() {
    let world = world_with(&["report.pdf", "talk.pptx", "budget.xlsx"]);
    world
        .write("docs/a.epub", built::epub())
        .write("docs/a.hwpx", built::hwpx());
    let mut client = world.serve(&FLAGS);
    for (query, id, place, start) in [
        ("quartermaster", "doc://report.pdf", "page 2", "# Costs"),
        ("catamarans", "doc://talk.pptx", "slide 2", "# Moorings"),
        (
            "windlass",
            "doc://budget.xlsx",
            "sheet Repairs",
            "# Repairs",
        ),
        ("albatross", "doc://a.epub", "section 2", "# Landfall"),
        ("방파제", "doc://a.hwpx", "항만 조사", "# 항만 조사"),
    ] {
        assert_eq!(only_hit(&mut client, query), (id.into(), place.into()));
        let text = fetch(&mut client, json!({"id": id, "place": place}));
        let unmarked = text.trim_start_matches(&format!("[{place}]\n"));
        assert!(unmarked.starts_with(start), "{text}");
    }
}

#[test]
fn the_template_reads_a_path_however_it_is_encoded() {
    let world = world_with(&[]);
    world.write("docs/2026 봄/보고.pdf", file("report.pdf"));
    let mut client = world.serve(&FLAGS);
    let templates = client
        .request("resources/templates/list", json!({}))
        .unwrap();
    assert_eq!(
        column(&templates["resourceTemplates"], "uriTemplate"),
        ["doc://{path}"]
    );
    let listed = column(
        &client.request("resources/list", json!({})).unwrap()["resources"],
        "uri",
    );
    for uri in [
        &listed[0],
        &listed[0].replace("%84/", "%84%2F"),
        "doc://2026 봄/보고.pdf",
    ] {
        assert_has(&client.read(uri).unwrap(), "# Harbour survey");
    }
    assert_has(
        &client.read("doc://../config.toml").unwrap_err().to_string(),
        "not found",
    );
}

#[test]
fn fetch_gives_the_same_however_the_id_is_spelled() {
    let world = world_with(&[]);
    world
        .write(
            "docs/보고서\u{a0}1.html",
            "<title>Report</title><h1>One</h1>a<h1>Two</h1>b",
        )
        .write("docs/a%20b.txt", "escaped");
    let mut client = world.serve(&FLAGS);
    let (encoded, _) = only_hit(&mut client, "two");
    let decomposed = "doc://\u{1107}\u{1169}고서 1.html";
    for id in [
        &encoded,
        "doc://보고서\u{a0}1.html",
        "doc://보고서 1.html",
        decomposed,
    ] {
        let reply = client.ok("fetch", json!({"id": id, "place": "Two"}));
        assert_eq!(
            [&reply["title"], &reply["uri"], &reply["text"]],
            ["Report", &encoded, "# Two\n\nb\n\n"]
        );
        assert_eq!(client.ok("fetch", json!({"id": id}))["title"], "Report");
    }
    assert_eq!(
        fetch(&mut client, json!({"id": "doc://a%20b.txt"})),
        "escaped\n"
    );
}

#[test]
fn a_vault_can_be_the_folder_too_and_no_note_shows_twice() {
    let world = world_with(&["report.pdf"]);
    world.write("docs/pier.md", "# Pier\nThe breakwater needs work.\n");
    let mut client = world.serve(&["--notes", "docs", "--documents", "docs"]);
    for arguments in [json!({"query": "breakwater"}), json!({"days": 7})] {
        let mut ids = column(&client.ok("search", arguments)["hits"], "id");
        ids.sort();
        assert_eq!(ids, ["doc://report.pdf", "note://pier"]);
    }
    let prompt = client.request("prompts/get", json!({"name": "weekly_notes_summary"}));
    let prompt = prompt.unwrap().to_string();
    assert_has(&prompt, "search(days=7)");
    assert_has(&prompt, "doc://");
}

#[test]
fn a_config_entry_turns_it_on_and_its_excludes_hold_under_the_flag() {
    let world = world_with(&["report.pdf", "report.docx"]);
    world
        .write("other/b.txt", "b")
        .write("other/b.docx", file("report.docx"));
    world.config(
        "[plugins.documents]\nfolders.documents = { path = 'docs', exclude = ['*.docx'] }\n",
    );
    for flags in [&[][..], &["--documents", "other"]] {
        assert_eq!(
            world.ok(&[&["index"], flags].concat()).trim(),
            "documents: 1 document; 1 parsed now, 0 skipped"
        );
    }
    assert_has(
        &world.ok(&["connect", "cursor", "--documents", "other"]),
        "\"--documents\"",
    );
    assert_has(
        &world.fails(&["index", "--documents", "missing"]),
        "--documents: ",
    );
}

#[test]
fn while_it_is_off_another_plugin_may_have_its_name() {
    let world = World::new();
    assert_lacks(&world.ok(&["doctor"]), "documents");
    world.write(
        "drop/documents.wasm",
        std::fs::read(fixture("echo")).unwrap(),
    );
    assert_has(
        &world.ok(&["doctor", "--plugins", "drop"]),
        "documents loads",
    );
    world.config(&format!(
        "[plugins.documents]\nfile = '{}'\n",
        fixture("echo")
    ));
    assert_has(&world.ok(&["doctor"]), "documents loads");
    assert_has(
        &world.fails(&["index", "--documents", "drop"]),
        "is for the bundled plugin",
    );
}

#[test]
fn files_of_100_mb_are_read_with_the_defaults() {
    const SIZE: usize = 100 << 20;
    let world = world_with(&[]);
    let mut parts = built::unzip(&file("talk.pptx"));
    parts.push(("ppt/media/film.mp4".into(), vec![0; SIZE]));
    world.write("docs/a.pptx", built::zip(&parts));
    world.write(
        "docs/a.pdf",
        built::pdf(built::HELVETICA, &built::line(100, 700, "Leviathan"), SIZE),
    );
    let mut client = world.serve(&FLAGS);
    assert_eq!(only_hit(&mut client, "leviathan").0, "doc://a.pdf");
    assert_eq!(only_hit(&mut client, "catamarans").0, "doc://a.pptx");
}
