//! `fetch` gives a part with its places, and every hit has a link.

use super::*;
use crate::protocol::web::Site;

const BOTH: &str =
    "limits.source_time = '2m'\n[plugins.notes]\nfolders.vault = 'docs'\n[plugins.documents]\n";

#[test]
fn pages_are_marked_and_any_form_of_the_id_names_one() {
    let world = world_with(&["report.pdf"]);
    let mut client = world.serve(&FLAGS);
    let whole = fetch(&mut client, json!({"id": "doc://report.pdf"}));
    let (first, second) = whole.split_at(whole.find("[page 2]\n").unwrap());
    assert!(first.starts_with("[page 1]\n# Harbour survey"), "{first}");
    assert_eq!(
        fetch(&mut client, json!({"id": "report.pdf", "until": "page 1"})),
        first
    );
    for arguments in [
        json!({"id": "[[report.pdf#page=2]]"}),
        json!({"id": "![[Report.pdf#page=2|see here]]"}),
        json!({"id": "doc://report.pdf#page=2"}),
        json!({"id": "report.pdf", "place": "2"}),
    ] {
        let reply = client.ok("fetch", arguments);
        assert_eq!(
            (reply["text"].as_str().unwrap(), &reply["place"]),
            (second, &json!("page 2"))
        );
        assert_eq!(
            reply["link"],
            format!("{}#page=2", world.uri("docs/report.pdf"))
        );
    }
    assert!(
        fetch(&mut client, json!({"id": "report.pdf", "line": 3}))
            .starts_with("[page 1, continued]\n")
    );
    for (arguments, fault) in [
        (
            json!({"id": "report.pdf", "place": "page 2", "until": "page 1"}),
            "before the start",
        ),
        (
            json!({"id": "report.pdf", "line": 9999}),
            "the last line is",
        ),
        (json!({"id": "[[report.pdf#page=99]]"}), "from `page 1`"),
    ] {
        assert_has(&client.fails("fetch", arguments), fault);
    }
    let outline = client.ok("fetch", json!({"id": "report.pdf", "outline": true}));
    assert_eq!(
        outline["outline"][0],
        json!({"heading": "Harbour survey", "line": 1, "level": 1, "place": "page 1"})
    );
}

#[test]
fn fetch_takes_a_notes_id_and_starts_at_a_hits_line() {
    let world = world_with(&[]);
    world
        .config(&format!("{BOTH}folders.documents = 'docs'"))
        .write(
            "docs/업무/계획.md",
            "---\naliases: [Roadmap]\n---\n# One\nfirst ^b1\n# Two\nan otter\n",
        )
        .write("docs/a/same.md", "a")
        .write("docs/b/same.md", "b");
    let mut client = world.serve(&[]);
    let hit = client.ok("search", json!({"query": "otter"}))["hits"][0].clone();
    for (arguments, start) in [
        (json!({"id": "업무/계획", "line": hit["line"]}), "an otter"),
        (json!({"id": "업무/계획.md", "place": "Two"}), "# Two"),
        (json!({"id": "[[계획#Two]]"}), "# Two"),
        (json!({"id": "[[Roadmap#^b1]]"}), "first"),
    ] {
        assert!(
            fetch(&mut client, arguments.clone()).starts_with(start),
            "{arguments}"
        );
    }
    assert_has(
        &client.fails("fetch", json!({"id": "same"})),
        "note://a/same, note://b/same",
    );
    assert_has(
        &client.fails("fetch", json!({"id": "missing"})),
        "not found",
    );
}

#[test]
fn a_table_repeats_its_header_on_every_page() {
    let rows: String = (0..2000)
        .map(|row| format!("<tr><td>row{row}<td>some words"))
        .collect();
    let world = world_with(&[]);
    world.write(
        "docs/t.html",
        format!("<table><tr><th>Name<th>Note{rows}</table>"),
    );
    let mut client = world.serve(&FLAGS);
    let pages = client.ok("fetch", json!({"id": "t.html"}))["pages"]
        .as_u64()
        .unwrap();
    let texts = Vec::from_iter(
        (1..=pages).map(|page| fetch(&mut client, json!({"id": "t.html", "page": page}))),
    );
    assert!(pages > 2);
    texts
        .iter()
        .for_each(|text| assert_in_order(text, &["| Name", "---", "| row"]));
    assert_eq!(texts.concat().matches("| row").count(), 2000);
}

#[test]
fn a_link_opens_the_file_here_and_shows_no_path_over_http() {
    let world = world_with(&["report.pdf"]);
    let clip = "<en-export><note><title>Clip</title><content>walrus</content><note-attributes>\
        <source-url>URL</source-url></note-attributes></note></en-export>";
    world
        .config(&format!("{BOTH}folders.documents = 'docs'"))
        .write("docs/회의/R&D 1.md", "otter")
        .write(
            "docs/web.enex",
            clip.replace("URL", "https://example.com/a"),
        )
        .write(
            "docs/script.enex",
            clip.replace("URL", "javascript:alert(1)")
                .replace("walrus", "seal"),
        );
    let link = |client: &mut Client, tool, query| {
        client.ok(tool, json!({"query": query}))["hits"][0]["link"].clone()
    };
    let mut client = world.serve(&[]);
    assert_eq!(
        link(&mut client, "search_notes", "otter"),
        format!("{}/회의/R%26D%201.md", world.uri("docs"))
    );
    assert_eq!(
        link(&mut client, "search", "seal"),
        world.uri("docs/script.enex")
    );
    assert_eq!(
        client.ok("search", json!({"query": "walrus"}))["results"][0]["url"],
        "https://example.com/a"
    );
    world.write("docs/.obsidian/app.json", "{}");
    let in_obsidian = "obsidian://open?vault=docs&file=회의%2FR%26D%201";
    assert_eq!(link(&mut client, "search", "otter"), in_obsidian);
    for tool in ["read_note", "fetch"] {
        assert_eq!(
            client.ok(tool, json!({"id": "회의/R&D 1"}))["link"],
            in_obsidian
        );
    }

    world.config(&format!(
        "{BOTH}folders.documents = {{ path = 'docs', link_base = 'https://files.example.com/d' }}"
    ));
    let site = Site::start(&world);
    let mut client = site.client(Profile::default());
    assert_eq!(
        link(&mut client, "search", "Harbour survey"),
        "https://files.example.com/d/report.pdf#page=1"
    );
    for tool in ["search", "search_notes"] {
        assert_eq!(link(&mut client, tool, "otter"), Value::Null);
    }
    for tool in ["read_note", "fetch"] {
        assert_eq!(
            client.ok(tool, json!({"id": "회의/R&D 1"})).get("link"),
            None
        );
    }
}

#[test]
fn a_heading_takes_in_its_subsections_and_an_attachment_is_named_as_one() {
    let world = world_with(&[]);
    let note = "# 1장\none\n# 2장\ntwo\n## 2.1\nmore\n# 3장\nthree\n";
    world
        .write("vault/book.md", note)
        .write("vault/photo.jpg", "x");
    let mut client = world
        .config("search_and_fetch = true")
        .serve(&["--notes", "vault"]);
    assert_eq!(
        fetch(
            &mut client,
            json!({"id": "book", "place": "2장", "until": "2장"})
        ),
        "# 2장\ntwo\n## 2.1\nmore\n"
    );
    assert_has(
        &client.fails("fetch", json!({"id": "photo.jpg"})),
        "is there, but",
    );
}
