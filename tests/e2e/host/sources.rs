//! `search` and `fetch` across note sources.

use crate::support::*;
use serde_json::json;

fn with_probe(world: &World, lines: &str) -> Client {
    world.write("vault/port.md", "# Port\nThe harbours of the south.\n");
    world.write(
        "vault/tide.md",
        "# Tide\nTides, harbours, and much else besides them.\n",
    );
    world.config(&format!(
        "[plugins.probe]\nfile = '{}'\n{lines}",
        fixture("probe")
    ));
    world.serve(&["--notes", "vault"])
}

#[test]
fn one_source_is_not_enough_for_search() {
    assert!(
        !World::new()
            .serve(&[])
            .tool_names()
            .contains(&"search".into())
    );
}

#[test]
fn hits_are_merged_by_rank_and_name_their_source() {
    let world = World::new();
    let mut client = with_probe(&world, "");
    let found = client.ok("search", json!({"query": "harbours"}));
    assert_eq!(
        column(&found["hits"], "source"),
        ["notes", "probe", "notes", "probe"]
    );
    assert_eq!(found["failed"], json!([]));
    let fetched = client.ok("fetch", json!({"id": found["hits"][0]["id"]}));
    assert_has(fetched["text"].as_str().unwrap(), "harbours");

    let recent = client.ok("search", json!({"days": 7}));
    assert_eq!(column(&recent["hits"], "uri")[2..], ["probe://new"]);
    let few = client.ok("search", json!({"query": "harbours", "limit": 2}));
    assert_eq!(
        (column(&few["hits"], "source"), &few["more"]),
        (vec!["notes".into(), "probe".into()], &json!(true))
    );
}

#[test]
fn a_slow_or_failing_source_is_named_and_the_rest_answer() {
    for (greeting, why) in [
        ("slow", "no answer within"),
        ("fail", "probe: "),
        ("panic", "crashed"),
    ] {
        let world = World::new();
        let mut client = with_probe(
            &world,
            &format!("settings.greeting = '{greeting}'\nlimits.source_time = '2s'"),
        );
        client.ok("search_notes", json!({"query": "harbours"}));
        let found = client.ok("search", json!({"query": "harbours"}));
        assert_eq!(column(&found["hits"], "source"), ["notes", "notes"]);
        assert_eq!(column(&found["failed"], "source"), ["probe"]);
        assert_has(&column(&found["failed"], "error")[0], why);
    }
}

#[test]
fn a_source_cannot_pass_off_a_hit_as_another_s() {
    let world = World::new();
    let found = with_probe(&world, "settings.greeting = 'foreign'")
        .ok("search", json!({"query": "harbours"}));
    assert_lacks(&found.to_string(), "forged");
}

#[test]
fn a_long_note_is_fetched_in_pages_that_add_up_to_it() {
    let world = World::new();
    let note = "가나다라 마바사\n".repeat(1500) + &"끝".repeat(9000);
    world.write("vault/long.md", &note);
    let mut client = with_probe(&world, "");
    let pages = client.ok("fetch", json!({"id": "note://long"}))["pages"]
        .as_u64()
        .unwrap();
    let page = |page| {
        client.ok("fetch", json!({"id": "note://long", "page": page}))["text"]
            .as_str()
            .unwrap()
            .to_string()
    };
    assert_eq!((1..=pages).map(page).collect::<String>(), note);
    assert_has(
        &client.fails("fetch", json!({"id": "note://long", "page": pages + 1})),
        "`page` is wrong",
    );
}

#[test]
fn the_weekly_summary_covers_all_sources() {
    let world = World::new();
    let prompt = with_probe(&world, "")
        .request("prompts/get", json!({"name": "weekly_notes_summary"}))
        .unwrap();
    for part in ["search(", "fetch(", "probe"] {
        assert_has(&prompt["messages"].to_string(), part);
    }
}

#[test]
#[ignore = "needs the examples, which .ci/examples builds"]
fn rust_python_and_javascript_answer_one_search_and_lose_the_same_files_to_roots() {
    let world = World::new();
    for folder in ["open", "closed"] {
        let words = format!("환불을 요청한 {folder} 고객");
        let cell = json!({"cell_type": "markdown", "metadata": {}, "source": [words]});
        let notebook = json!({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]});
        let keep = json!({"title": folder, "textContent": words, "isTrashed": false, "userEditedTimestampUsec": 1_700_000_000_000_000_u64});
        world.write(&format!("data/{folder}/a.md"), &words);
        world.write(&format!("data/{folder}/a.ipynb"), notebook.to_string());
        world.write(&format!("data/{folder}/a.json"), keep.to_string());
    }
    let entry = |name, need| {
        let file = format!(
            "{}/plugins/examples/{name}/{name}.wasm",
            env!("CARGO_MANIFEST_DIR")
        );
        format!("[plugins.{name}]\nfile = '{file}'\nfolders.{need} = 'data'\n")
    };
    let limits = "[limits]\ncompile_time = '20m'\nsource_time = '1m'\n";
    world.config(&format!(
        "{limits}{}{}",
        entry("jupyter", "notebooks"),
        entry("keep", "takeout")
    ));
    world.ok(&["list"]);
    for era in ERAS {
        let mut client = world.serve_to(
            Profile::of(era).with_roots(&[world.uri("data")]),
            &["--notes", "data"],
        );
        let search = |client: &mut Client| {
            let mut uris = column(
                &client.ok("search", json!({"query": "환불은"}))["hits"],
                "uri",
            );
            uris.sort();
            uris
        };
        let all = search(&mut client);
        assert_eq!(all.len(), 6, "{all:?}");
        client.set_roots(&[world.uri("data/open")]);
        assert_eq!(
            search(&mut client),
            [
                "keep://open/a.json",
                "note://open/a",
                "notebook://open/a.ipynb"
            ]
        );
        for uri in all.iter().filter(|uri| uri.contains("closed")) {
            assert_has(&client.fails("fetch", json!({"id": uri})), "roots");
        }
    }
}
