//! Text that looks like an operator, or like another word.

use super::*;
use crate::support::assert_has;

const NOTES: [(&str, &str); 5] = [
    ("paths.md", "A path is relative or absolute."),
    ("errors.md", "Error: file: not found"),
    (
        "shell.md",
        "Use rm -rf with care. The grep -v flag inverts.",
    ),
    ("daily.md", "The daily notes template. #work"),
    ("other.md", "We use a kettle. #home"),
];

#[test]
fn prose_that_looks_like_an_operator_is_searched_as_words() {
    let (_world, mut client) = serving(&NOTES);
    for (query, id) in [
        ("which path: relative or absolute?", "paths"),
        ("Error: file: not found", "errors"),
        ("how do I use rm -rf?", "shell"),
        ("grep -v flag", "shell"),
        ("\"daily notez\" template", "daily"),
    ] {
        let reply = search(&mut client, query);
        assert_eq!(reply["hits"][0]["id"], id, "{query}");
        assert_eq!(reply["partial"], true, "{query}");
        assert_has(reply["notice"].as_str().unwrap(), "as plain words");
    }
}

#[test]
fn an_operator_that_leaves_no_hits_is_obeyed_and_named() {
    let (_world, mut client) = serving(&NOTES);
    for (query, operator) in [
        ("template -daily", "-daily"),
        ("\"notes daily\" template", "\"notes daily\""),
        ("\"daily notez\"", "\"daily notez\""),
        ("tag:nope", "tag:nope"),
        ("template tag: home", "tag: home"),
        ("template path:nope tag:work", "path:nope"),
        ("which template? -daily", "-daily"),
    ] {
        let reply = search(&mut client, query);
        assert_eq!(reply["total"], 0, "{query}");
        assert_has(
            reply["notice"].as_str().unwrap(),
            &format!("operator {operator} left no hits"),
        );
    }
}

#[test]
fn syllables_of_two_korean_words_do_not_make_a_third() {
    let (_world, mut client) = serving(&[("a.md", "예산 사회 의견"), ("b.md", "예산 그래프 뷰")]);
    assert_eq!(search(&mut client, "\"회의\"")["total"], 0);
    assert_eq!(matching(&mut client, "예산 -회의"), ["a", "b"]);
    assert_eq!(found(&mut client, "\"그래프뷰\""), ["b"]);
    assert_eq!(found(&mut client, "예산 -그래프뷰"), ["a"]);
}

#[test]
fn accents_make_no_difference_in_tags_and_property_names() {
    let (_world, mut client) = serving(&[("a.md", "---\nétat: fini\n---\n#Réunion")]);
    for query in ["tag:reunion", "tag:RÉUNION", "[etat:fini]"] {
        assert_eq!(found(&mut client, query), ["a"], "{query}");
    }
    assert_eq!(
        client.ok("list_notes", json!({"tag": "reunion"}))["total"],
        1
    );
}

#[test]
fn a_leading_dot_is_part_of_a_name() {
    let (_world, mut client) = serving(&[
        ("net.md", "net net"),
        ("a.md", "We build on .NET now."),
        ("b.md", "The site runs ASP.NET too."),
    ]);
    assert_eq!(matching(&mut client, ".NET"), ["a", "b"]);
}

#[test]
fn a_list_of_an_unknown_folder_or_tag_says_so() {
    let (_world, mut client) = serving(&NOTES);
    for arguments in [json!({"folder": "nope"}), json!({"tag": "nope"})] {
        let reply = client.ok("list_notes", arguments);
        assert_has(reply["notice"].as_str().unwrap(), "\"nope\"");
    }
}

#[test]
fn a_name_is_found_with_plain_characters_for_their_look_alikes() {
    let (_world, mut client) = serving(&[
        ("Q1\u{a0}plan.md", "a"),
        ("2029–2030/Ann’s\u{200b} list….md", "b"),
        ("x y.md", "c"),
        ("x\u{a0}y.md", "d"),
        ("files/Shot 9.00\u{202f}AM.bin", "e"),
    ]);
    for (id, text) in [
        ("Q1 plan", "a"),
        ("Q1 plan.md", "a"),
        ("2029-2030/Ann's list...", "b"),
        ("[[ann's list...]]", "b"),
        ("x y", "c"),
        ("x\u{a0}y", "d"),
    ] {
        assert_eq!(
            client.ok("read_note", json!({"id": id}))["text"],
            text,
            "{id}"
        );
    }
    assert_eq!(
        client.ok("read_note", json!({"id": "Shot 9.00 AM.bin"}))["size"],
        1
    );
    assert_eq!(
        client.ok("list_notes", json!({"folder": "2029-2030"}))["total"],
        1
    );
    assert_eq!(search(&mut client, "path:2029-2030")["total"], 1);
}
