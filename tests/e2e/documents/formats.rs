//! What each format but PDF and Hangul gives.

use super::*;

#[test]
fn word_gives_headings_tables_boxes_and_footnotes() {
    assert_in_order(
        &text_of("a.docx", file("report.docx")),
        &[
            "# Harbour survey\n",
            "# Costs\n",
            "estimates[^",
            "| Work | Weeks | Crew |\n| --- | --- | --- |\n",
            "| Masonry | 5 | Our own |\n",
            "The lighthouse stays lit throughout.",
            "]: The quartermaster supplied the prices.",
        ],
    );
}

/// The same archive, with a word replaced in its names and its parts.
fn renamed(name: &str, from: &str, to: &str) -> Vec<u8> {
    let rename = |(name, bytes): (String, Vec<u8>)| {
        (
            name.replace(from, to),
            String::from_utf8_lossy(&bytes).replace(from, to),
        )
    };
    built::zip(
        &built::unzip(&file(name))
            .into_iter()
            .map(rename)
            .collect::<Vec<_>>(),
    )
}

#[test]
fn office_parts_are_found_by_their_relationships_and_not_their_names() {
    let word = text_of(
        "a.docx",
        renamed("report.docx", "document.xml", "document2.xml"),
    );
    assert_has(&word, "Harbour survey");
    let slides = text_of(
        "a.pptx",
        renamed("talk.pptx", "notesSlide2.xml", "notesSlide1.xml"),
    );
    assert_in_order(
        &slides,
        &[
            "# Welcome aboard\n",
            "# Moorings\n",
            "Forty berths",
            "Notes: Mention the waiting list.",
        ],
    );
    assert_eq!(slides.matches("waiting list").count(), 1, "{slides}");
}

#[test]
fn word_neither_joins_words_nor_splits_them() {
    let body = "<w:body><w:p><w:r><w:t>Port</w:t><w:ptab w:alignment='right'/><w:t>Starboard</w:t></w:r></w:p>\
        <w:p><w:r><w:t>北の</w:t></w:r><w:moveFrom w:id='9'><w:r><w:t>古い</w:t></w:r></w:moveFrom>\
        <w:r><w:ruby><w:rt><w:r><w:t>みなと</w:t></w:r></w:rt><w:rubyBase><w:r><w:t>港</w:t></w:r></w:rubyBase></w:ruby></w:r></w:p>";
    assert_in_order(
        &text_of("a.docx", renamed("report.docx", "<w:body>", body)),
        &["Port\tStarboard", "北の港\n"],
    );
    let split = "supplied</w:t></w:r></w:p><w:p><w:r><w:t>";
    assert_has(
        &text_of("a.docx", renamed("report.docx", "supplied ", split)),
        "supplied the prices",
    );
}

#[test]
fn excel_gives_a_table_for_each_sheet_with_dates_and_comments() {
    assert_in_order(
        &text_of("a.xlsx", file("budget.xlsx")),
        &[
            "# Income\n\n| Source | Payer |\n| --- | --- |\n| Dues | Skippers |\n",
            "# Repairs\n",
            "| Windlass | 2026-03-14 | 1250.5 |\n",
            "Comment: Ask the chandler first.",
        ],
    );
}

#[test]
fn a_book_is_read_in_the_order_of_its_spine() {
    assert_in_order(
        &text_of("a.epub", built::epub()),
        &[
            "# Departure\n",
            "We left at dawn.",
            "# Landfall\n",
            "albatross",
        ],
    );
}

#[test]
fn html_gives_what_a_reader_sees_in_its_declared_encoding() {
    let html = "<meta charset=euc-kr><title>Tides</title><style>p { color: red }</style><script>track()</script>\
        <h2>물때</h2><p>A <b>spring</b> tide costs $5 in tide_table.\
        <table><tr><td>High<td>06:10<tr><td colspan=2>None</table>";
    let text = text_of("a.html", encoding_rs::EUC_KR.encode(html).0);
    assert_eq!(
        text.trim(),
        "## 물때\n\nA spring tide costs $5 in tide_table.\n\n| High | 06:10 |\n| --- | --- |\n| None |"
    );
}

#[test]
fn html_that_nests_deeply_is_still_read() {
    for depth in [190, 3000] {
        assert_has(
            &text_of("a.html", "<div>".repeat(depth) + "The bottom"),
            "The bottom",
        );
    }
}

#[test]
fn the_encoding_of_plain_text_is_told_from_its_bytes() {
    let words = "오늘은 항구에서 배를 타고 섬으로 갔다. 바람이 많이 불었다.";
    let wide = "\u{feff}".encode_utf16().chain(words.encode_utf16());
    for bytes in [
        words.as_bytes().to_vec(),
        encoding_rs::EUC_KR.encode(words).0.into(),
        wide.flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(text_of("a.txt", bytes).trim(), words);
    }
}

#[test]
fn a_short_text_is_guessed_with_the_users_language_and_replies_say_so() {
    let world = world_with(&[]);
    world.write("docs/a.txt", encoding_rs::EUC_KR.encode("환불").0);
    let mut client = world.serve(&["--documents", "docs", "--lang", "ko"]);
    let fetched = client.ok("fetch", json!({"id": "doc://a.txt"}));
    assert_eq!(fetched["text"], "환불\n");
    for reply in [fetched, client.ok("search", json!({"query": "환불"}))] {
        assert_has(reply["notice"].as_str().unwrap(), "guessed to be CP949");
    }
}

#[test]
fn the_setting_overrides_a_guess_and_a_wrong_declaration_but_not_a_right_one() {
    let world = world_with(&[]);
    let korean = |text| encoding_rs::EUC_KR.encode(text).0;
    world
        .write("docs/a.txt", korean("환불"))
        .write("docs/b.html", korean("<meta charset=utf-8>환불"))
        .write(
            "docs/c.html",
            encoding_rs::SHIFT_JIS
                .encode("<meta charset=shift_jis>返金")
                .0,
        );
    let unset = world
        .serve(&FLAGS)
        .ok("fetch", json!({"id": "doc://b.html"}));
    assert_has(unset["notice"].as_str().unwrap(), "not valid UTF-8");
    world.config("[plugins.documents]\nfolders.documents = 'docs'\nsettings.encoding = 'cp949'\n");
    assert_lacks(&world.ok(&["doctor"]), "unused");
    let mut client = world.serve(&FLAGS);
    for (name, text) in [("a.txt", "환불"), ("b.html", "환불"), ("c.html", "返金")] {
        let reply = client.ok("fetch", json!({"id": format!("doc://{name}")}));
        assert_eq!(
            (reply["text"].as_str().unwrap().trim(), reply.get("notice")),
            (text, None)
        );
    }
}

#[test]
fn html_keeps_its_code_and_its_words_whole() {
    let html = "<pre><code>```\n# no heading\na\\_b</code><button>copy</button></pre><p>a<br>\n~~~~<h2>snake_case</h2>\
        <p>&lt;Tag> C:\\dir, <code>x\\_y</code> un<b>believ</b>able <span>har</span><font>bo</font><wbr>ur \
        in<s>fl</s><small>amm</small><code>able</code>";
    let world = world_with(&[]);
    world.write("docs/a.html", html);
    let mut client = world.serve(&FLAGS);
    let text = fetch(&mut client, json!({"id": "doc://a.html"}));
    assert_in_order(
        &text,
        &[
            "# no heading\na\\_b",
            "## snake_case",
            "<Tag> C:\\dir, `x\\_y`",
        ],
    );
    for word in ["unbelievable", "harbour", "inflammable"] {
        assert_eq!(
            only_hit(&mut client, &format!("\"{word}\"")).1,
            "snake_case"
        );
    }
}

#[test]
fn the_tasks_of_evernote_org_and_html_are_found_as_tasks() {
    let world = world_with(&[]);
    world
        .write("docs/a.enex", built::ENEX)
        .write("docs/a.org", "* Hull\ntext\n* TODO Keel\n* Deck\n- [X] scrub\n")
        .write("docs/a.html", "<h1>Rig</h1><ul><li><input type=checkbox>splice</ul><pre><code>- [ ] code</code></pre>");
    let mut client = world.serve(&FLAGS);
    for (query, id, place) in [
        ("task-todo:sextant", "doc://a.enex/1", "Packing & stowing"),
        ("task-done:oilskins", "doc://a.enex/1", "Packing & stowing"),
        ("task-todo:keel", "doc://a.org", "TODO Keel"),
        ("task-done:scrub", "doc://a.org", "Deck"),
        ("task-todo:splice", "doc://a.html", "Rig"),
    ] {
        assert_eq!(only_hit(&mut client, query), (id.into(), place.into()));
    }
    for query in ["task-todo:oilskins", "task-done:sextant", "task:code"] {
        assert_eq!(
            client.ok("search", json!({"query": query}))["hits"],
            json!([]),
            "{query}"
        );
    }
}

#[test]
fn a_mistyped_end_tag_does_not_cost_an_export_its_notes() {
    let world = world_with(&[]);
    world.write("docs/a.enex", built::ENEX.replace("</tag>", "</tga>"));
    assert_eq!(
        only_hit(&mut world.serve(&FLAGS), "bowline").0,
        "doc://a.enex/2"
    );
}

#[test]
fn org_gives_its_title_tags_and_outline() {
    let world = world_with(&[]);
    let org = "#+TITLE: Refit\n* Hull :boat:\nSee [[file:paint.org][the paint]].\n** TODO Keel\n\
               #+begin_src sh\nls *\n#+end_src\n";
    world.write("docs/a.org", org);
    let mut client = world.serve(&FLAGS);
    assert_eq!(
        client.ok("search", json!({"query": "tag:boat"}))["hits"][0]["title"],
        "Refit"
    );
    assert_eq!(
        fetch(&mut client, json!({"id": "doc://a.org"})),
        "# Hull\n\nSee [the paint](file:paint.org).\n## TODO Keel\n\n```sh\nls *\n```\n"
    );
}

#[test]
fn each_evernote_note_is_a_document_with_its_title_tags_and_dates() {
    let world = world_with(&[]);
    world.write("docs/a.enex", built::ENEX);
    let mut client = world.serve(&FLAGS);
    let hit = &client.ok("search", json!({"query": "tag:sailing"}))["hits"][0];
    assert_eq!(
        (&hit["id"], &hit["title"]),
        (&json!("doc://a.enex/1"), &json!("Packing & stowing"))
    );
    assert_has(&hit.to_string(), "2021-03-04T05:06:07Z");
    let text = fetch(&mut client, json!({"id": hit["id"]}));
    assert_in_order(&text, &["[x] Oilskins", "[ ] Sextant"]);
    assert_lacks(&text, "aGlkZGVu");
    assert_eq!(
        only_hit(&mut client, "[created:<2020-01-01]").0,
        "doc://a.enex/2"
    );
}
