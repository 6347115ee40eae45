//! Bases and embeds are seen as Obsidian shows them.

use super::*;
use crate::support::{assert_has, assert_lacks};

const BOOKS: &str = r#"filters:
  and:
    - file.hasTag("book")
    - not:
        - file.inFolder("Templates")
formulas:
  per page: (price / pages).toFixed(2)
  age: today().year - read.year > 0
properties:
  note.rating:
    displayName: 평점
summaries:
  best: values.filter(value > 7).length
views:
  - type: table
    name: All
    order: [file.name, rating, formula.per page]
    sort:
      - property: rating
        direction: DESC
    summaries:
      rating: Average
  - type: table
    name: By author
    groupBy:
      property: author
      direction: ASC
    order: [file.name]
    summaries:
      rating: best
  - type: cards
    name: Theirs
    filters: author == this
    limit: 1
    sort:
      - property: read
        direction: DESC
"#;

fn library() -> (World, Client) {
    serving(&[
        ("Books.base", BOOKS),
        ("Templates/Book.md", "#book"),
        (
            "책/Vol 10.md",
            "---\ntags: [book/novel]\nrating: 9\nprice: 4.50\npages: 3\nauthor: \"[[Han]]\"\nread: 2020-03-01\n---\n",
        ),
        (
            "책/Vol 9.md",
            "---\nrating: 9\nauthor: \"[[People/Han|한강]]\"\nread: 2020-01-01\n---\n#Book",
        ),
        ("책/Unread.md", "#book"),
        (
            "책/Dull.md",
            "---\nrating: 3\nauthor: \"[[Ann]]\"\n---\n#book",
        ),
        ("People/Han.md", "Wrote:\n\n![[Books.base#Theirs]]\n"),
    ])
}

#[test]
fn a_view_filters_computes_sorts_and_sums_up() {
    let (_world, mut client) = library();
    let reply = client.ok("query_base", json!({"id": "Books.base"}));
    assert_eq!(reply["columns"], json!(["file.name", "평점", "per page"]));
    let rows = json!([
        ["Vol 9", 9, null],
        ["Vol 10", 9, "1.50"],
        ["Dull", 3, null],
        ["Unread", null, null]
    ]);
    assert_eq!(
        (&reply["rows"], &reply["ids"][0]),
        (&rows, &json!("책/Vol 9"))
    );
    assert_eq!(reply["summaries"], json!({"평점": {"Average": 7}}));

    let grouped = client.ok("query_base", json!({"id": "[[Books.base#By author]]"}));
    assert_eq!(grouped["rows"][0], json!(["Dull", "[[Ann]]"]));
    assert_eq!(
        grouped["groups"][1]["count"], 2,
        "both links lead to one note: {grouped}"
    );
    assert_eq!(
        grouped["groups"][1]["summaries"],
        json!({"평점": {"best": 2}})
    );
    assert_has(
        &client.fails("query_base", json!({"id": "Books", "view": "None"})),
        "All, By author, Theirs",
    );
}

#[test]
fn this_is_the_note_that_shows_the_base() {
    let (_world, mut client) = library();
    for arguments in [
        json!({"id": "Books.base", "view": "Theirs", "this": "Han"}),
        json!({"id": "Han"}),
    ] {
        let reply = client.ok("query_base", arguments);
        assert_eq!(reply["rows"], json!([["Vol 10"]]));
        assert_has(notice(&reply), "1 of 2");
    }
    assert_has(
        notice(&client.ok("query_base", json!({"id": "Books.base", "view": "Theirs"}))),
        "`this`",
    );
}

#[test]
fn a_base_sees_only_what_the_roots_allow_and_comes_in_pages() {
    let world = vault(&[
        (
            "in/All.base",
            "filters: file.ext == \"md\"\nviews:\n  - order: [file.name, text]\n",
        ),
        ("out/secret.md", ""),
    ]);
    for number in 0..60 {
        world.write(
            &format!("vault/in/{number}.md"),
            format!("---\ntext: {}\n---\n", "word ".repeat(100)),
        );
    }
    let mut client = world.serve_to(
        Profile::default().with_roots(&[world.uri("vault/in")]),
        &WRITABLE,
    );
    let (mut names, mut offset) = (vec![], json!(0));
    while !offset.is_null() {
        let page = client.ok("query_base", json!({"id": "in/All.base", "offset": offset}));
        assert!(page.to_string().len() < 20_000);
        names.extend(
            page["rows"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row[0].clone()),
        );
        offset = page["nextOffset"].clone();
    }
    assert_eq!(
        names,
        Vec::from_iter((0..60).map(|number| json!(number.to_string())))
    );
}

#[test]
fn an_expression_that_cannot_be_run_is_named() {
    let (world, mut client) =
        serving(&[("a.md", "---\nn: 2\n---\n"), ("b.md", "---\nn: two\n---\n")]);
    for expression in [
        "n.frobnicate()",
        "n >",
        "formula.missing",
        "file.colour",
        "file.name.floor()",
    ] {
        world.write("vault/v.base", format!("filters: {expression}\n"));
        assert_has(
            &client.fails("query_base", json!({"id": "v.base"})),
            &format!("`{expression}`"),
        );
    }
    world.write("vault/v.base", "filters: n.abs() > 1\n");
    let reply = client.ok("query_base", json!({"id": "v.base"}));
    assert_eq!(reply["ids"], json!(["a"]));
    assert_has(notice(&reply), "b.md");
}

#[test]
fn expand_puts_embeds_in_place_and_cannot_be_written_back() {
    let (world, mut client) = library();
    let hub = "![[Han]]\n\n![[part#Two]]\n\n![[part#^c]]\n\n![[hub]] `![[Han]]`\n\n```dataview\nLIST\n```\n\n```base\nfilters: rating == 3\n```\n";
    world.write("vault/hub.md", hub).write(
        "vault/part.md",
        "---\nk: v\n---\n# One\nfirst\n\nclaim ^c\n# Two\nsecond\n",
    );
    let reply = client.ok("read_note", json!({"id": "hub", "expand": true}));
    let text = reply["text"].as_str().unwrap();
    for part in [
        "embedded from People/Han",
        "| Vol 10 |",
        "embedded from part#Two",
        "second",
        "claim ^c",
        "![[hub]] `![[Han]]`",
        "| Dull |",
    ] {
        assert_has(text, part);
    }
    assert_lacks(text, "first");
    assert_has(notice(&reply), "cycle");
    assert_has(notice(&reply), "Dataview");
    let plain = client.ok("read_note", json!({"id": "hub"}));
    for version in [&reply["version"], &plain["version"]] {
        assert_has(
            &client.fails(
                "edit_note",
                json!({"id": "hub", "operation": "rewrite", "text": text, "version": version}),
            ),
            "`expand`",
        );
    }
    assert_eq!(world.read("vault/hub.md"), hub);
}

#[test]
fn expansion_stops_at_the_size_of_a_reply() {
    let (_world, mut client) = serving(&[
        ("hub.md", &"![[long]]\n".repeat(50)),
        ("long.md", &"a line of text\n".repeat(5000)),
    ]);
    let reply = client.ok("read_note", json!({"id": "hub", "expand": true}));
    assert!(reply["text"].as_str().unwrap().len() < 18_000);
    assert_has(notice(&reply), "Only the start of long");
    assert_has(notice(&reply), "the reply is full");
}

#[test]
fn mentions_are_the_places_that_name_a_note_without_a_link() {
    let (_world, mut client) = serving(&[
        ("Rust.md", "---\naliases: [러스트]\n---\nRust is here."),
        (
            "a.md",
            "[[Rust]] is linked.\nWe trust it. `Rust` #rust\nI like RUST.\n[the Rust book](https://example.com/Rust)\n",
        ),
        ("b.md", "어제 러스트를 배웠다.\n트러스트는 다르다.\n"),
    ]);
    let reply = client.ok("note_links", json!({"id": "Rust", "mentions": true}));
    let places = reply["mentions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| json!([one["id"], one["line"]]));
    assert_eq!(Value::from_iter(places), json!([["a", 3], ["b", 1]]));
}
