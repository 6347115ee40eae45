//! One word in its other spellings, and mistyped. None of it needs a model.

use super::*;
use crate::support::assert_has;

#[test]
fn a_word_is_found_however_the_note_spells_it() {
    let cases: &[(&str, &[&str])] = &[
        (
            "# Code\ncall refreshWidgetCache",
            &["widget", "WidgetCache", "refreshwidgetcache"],
        ),
        ("parseHTMLPage", &["html"]),
        ("어제 김밥을 먹었다", &["먹다", "먹는다", "먹어요"]),
        ("커피를 마셨어", &["마시다", "마셔요"]),
        ("하늘이 파랬다", &["파랗다"]),
        ("ｺｰﾋｰ", &["こーひー"]),
        ("영화를 봤다", &["보다"]),
        ("날씨가 추워서", &["춥다"]),
        ("답을 몰랐다", &["모르다"]),
        ("這是會議記錄", &["会议记录"]),
        ("网络设备", &["網絡設備"]),
        ("庭でネコを見た", &["ねこ"]),
        ("りんごを買う", &["リンゴ"]),
        ("המחשב נשבר", &["מחשב"]),
        ("ספרים ישנים", &["הספרים"]),
        ("call ⏳ tomorrow", &["⏳"]),
        ("press ▶️", &["▶"]),
        ("Rei&shy;se&shy;kosten", &["Reisekosten", "\"Reisekosten\""]),
        ("r&eacute;sum&#233;", &["résumé"]),
        ("**un**believable", &["unbelievable"]),
        ("mis*under*stood", &["misunderstood"]),
        ("[plan](Quarterly%20Roadmap.pdf)", &["roadmap"]),
        ("[x](%EA%B3%84%EC%95%BD%EC%84%9C.pdf)", &["계약서"]),
        ("1,250,000원", &["1250000", "1,250,000"]),
        ("paid 7300400", &["7,300,400"]),
        ("سال ۱۴۰۳", &["1403"]),
        ("वर्ष २०८१", &["2081"]),
        ("in<b>flamm</b>able", &["inflammable", "\"inflammable\""]),
        (
            "<span class=\"a\">harb</span><span class=\"b\">our</span>",
            &["harbour"],
        ),
        ("환<mark>불을</mark> 요청", &["환불", "\"환불을 요청\""]),
    ];
    let world = vault(&[]);
    let name = |number: usize| {
        format!(
            "{}{}",
            ["n", "q"][number / 26],
            char::from(b'a' + (number % 26) as u8)
        )
    };
    for (number, (text, _)) in cases.iter().enumerate() {
        world.write(&format!("vault/{}.md", name(number)), text);
    }
    let mut client = world.serve(&WRITABLE);
    for (number, (_, queries)) in cases.iter().enumerate() {
        for query in *queries {
            let reply = search(&mut client, query);
            assert_eq!(column(&reply["hits"], "id"), [name(number)], "{query}");
            assert_eq!(reply.get("corrected"), None, "{query}");
        }
    }
    for query in ["\"widget\"", "1250", "바다"] {
        assert_eq!(search(&mut client, query)["total"], 0, "{query}");
    }
    assert_eq!(found(&mut client, "refreshWidgetCache -widget"), ["na"]);
}

#[test]
fn initial_consonants_find_names_and_not_text() {
    let (_world, mut client) = serving(&[
        ("회의록.md", "내용"),
        ("b.md", "# 주간 회의록\n"),
        ("c.md", "# 메모\n회의록을 쓴다"),
    ]);
    assert_eq!(found(&mut client, "ㅎㅇㄹ"), ["회의록", "b"]);
}

#[test]
fn a_word_that_no_note_has_is_corrected_and_the_reply_says_so() {
    let (_world, mut client) = serving(&[
        ("a.md", "the dataview plugin"),
        ("b.md", "메시지 큐"),
        ("Kubernetes.md", "# Pods\nticket4711"),
        ("d.md", "form"),
    ]);
    for (typed, corrected, id) in [
        ("dataveiw", "dataview", "a"),
        ("fataview plugn -draft", "dataview plugin -draft", "a"),
        ("what is datavew?", "what is dataview?", "a"),
        ("kuberntees", "kubernetes", "Kubernetes"),
        ("kubarnetis", "kubernetes", "Kubernetes"),
        ("메세지", "메시지", "b"),
        ("메세지를", "메시지를", "b"),
    ] {
        let reply = search(&mut client, typed);
        assert_eq!(
            (&reply["corrected"], &reply["hits"][0]["id"]),
            (&json!(corrected), &json!(id)),
            "{typed}"
        );
        assert_has(reply["notice"].as_str().unwrap(), "as typed");
    }
    for exact in [
        "\"dataveiw\"",
        "ticket4712",
        "dorm",
        "line:dataveiw",
        "fork unicorn",
    ] {
        let reply = search(&mut client, exact);
        assert_eq!(
            (&reply["total"], reply.get("corrected")),
            (&json!(0), None),
            "{exact}"
        );
    }
}

#[test]
fn no_correction_comes_from_a_deleted_note_or_from_outside_the_roots() {
    let world = vault(&[
        ("open/a.md", "walrus"),
        ("open/b.md", "b"),
        ("open/c.md", "c"),
        ("open/d.md", "d"),
        ("shut/e.md", "narwhal"),
    ]);
    assert_eq!(
        search(&mut world.serve(&WRITABLE), "narhwal")["corrected"],
        "narwhal"
    );
    let mut client = world.serve_to(
        Profile::default().with_roots(&[world.uri("vault/open")]),
        &WRITABLE,
    );
    assert_eq!(search(&mut client, "narhwal").get("corrected"), None);
    assert_eq!(search(&mut client, "walrsu")["corrected"], "walrus");
    client.ok(
        "edit_note",
        json!({"id": "open/a", "operation": "replace", "old": "walrus", "text": "seal"}),
    );
    assert_eq!(search(&mut client, "walrsu").get("corrected"), None);
}

#[test]
fn like_finds_the_notes_that_share_telling_words() {
    let (_world, mut client) = serving(&[
        ("a.md", "The sourdough starter needs rye flour and the oven"),
        ("b.md", "Feed the sourdough starter with rye #bread"),
        ("c.md", "Clean the oven and buy flour"),
        ("d.md", "The tax return and the receipts"),
    ]);
    let mut like = |arguments| column(&client.ok("search_notes", arguments)["hits"], "id");
    assert_eq!(like(json!({"like": "a"})), ["b", "c"]);
    assert_eq!(like(json!({"like": "a", "query": "-tag:bread"})), ["c"]);
    assert_has(
        &client.fails("search_notes", json!({"like": "z"})),
        "not found",
    );
    assert_has(&client.fails("search_notes", json!({})), "`query`");
}
