//! What the client's roots hide.

use super::*;
use crate::support::{ERAS, STATELESS, assert_has, assert_lacks};

fn two_halves() -> World {
    vault(&[
        ("open/page.md", "comet #shared"),
        ("open/link.md", "[[page]]"),
        ("closed/pages.md", "comet [[page]] #secret"),
    ])
}

#[test]
fn narrowed_roots_hide_hits_tags_backlinks_and_near_matches_until_widened() {
    let world = two_halves();
    for era in ERAS {
        let mut client = world.serve_to(
            Profile::of(era).with_roots(&[world.uri("vault")]),
            &WRITABLE,
        );
        assert_eq!(search(&mut client, "comet")["total"], 2);
        client.set_roots(&[world.uri("vault/open")]);
        for (tool, arguments) in [
            ("search_notes", json!({"query": "comet"})),
            ("list_notes", json!({})),
            ("list_tags", json!({})),
            ("note_links", json!({"id": "page"})),
        ] {
            let reply = client.ok(tool, arguments).to_string();
            assert_has(&reply, "roots narrow the vault");
            assert_lacks(&reply, "closed");
            assert_lacks(&reply, "secret");
        }
        assert_eq!(search(&mut client, "comet")["total"], 1);
        let missing = client.fails("read_note", json!({"id": "open/pagez"}));
        assert_has(&missing, "open/page");
        assert_lacks(&missing, "closed");
        assert_has(
            &client.fails("read_note", json!({"id": "closed/pages"})),
            "roots",
        );
        assert_has(
            &client.fails("list_notes", json!({"folder": "closed"})),
            "roots",
        );
        assert_has(
            &client.fails("create_note", json!({"id": "closed/new", "text": ""})),
            "roots",
        );
        client.set_roots(&[world.uri("")]);
        assert_eq!(search(&mut client, "comet")["total"], 2);
    }
}

#[test]
fn roots_elsewhere_are_a_refusal_and_never_an_empty_vault() {
    let world = two_halves();
    world.write("code/main.rs", "");
    let mut client = world.serve_to(
        Profile::of(STATELESS).with_roots(&[world.uri("code")]),
        &WRITABLE,
    );
    assert_has(
        &client.fails("search_notes", json!({"query": "comet"})),
        "roots",
    );
    assert_has(&client.fails("list_notes", json!({})), "roots");
    assert_has(
        &client.read("note://index").unwrap_err().to_string(),
        "roots",
    );
    let listed = client.request("resources/list", json!({})).unwrap();
    assert_eq!(
        column(&listed["resources"], "uri"),
        [
            "note://index",
            "note://recent",
            "note://tags",
            "notedock://browsing"
        ]
    );
}

#[test]
fn a_move_under_narrowed_roots_says_that_it_fixed_only_the_links_in_scope() {
    let world = two_halves();
    let mut client = world.serve_to(
        Profile::default().with_roots(&[world.uri("vault/open")]),
        &WRITABLE,
    );
    let reply = client.ok("move_note", json!({"id": "page", "to": "open/leaf"}));
    assert_has(reply["notice"].as_str().unwrap(), "there may be links");
    assert_eq!(world.read("vault/open/link.md"), "[[open/leaf]]");
    assert_has(&world.read("vault/closed/pages.md"), "[[page]]");
}

#[test]
fn a_list_that_cannot_ask_for_roots_says_how_to_browse() {
    let world = World::new();
    world.write("vault/a.md", "a");
    let listed = |profile| {
        let mut client = world.serve_to(profile, &["--notes", "vault", "--roots", "narrow"]);
        let uris = column(
            &client.request("resources/list", json!({})).unwrap()["resources"],
            "uri",
        );
        (client.read("notedock://browsing").unwrap(), uris)
    };
    let (text, uris) = listed(Profile::of(STATELESS).with_roots(&[world.uri("vault")]));
    assert_eq!(uris[3..], ["notedock://browsing"]);
    assert_has(&text, "Find them with the tools");
    assert!(!listed(Profile::of(STATELESS)).1.contains(&uris[3]));
}
