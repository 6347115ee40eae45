//! `search` and `fetch` across note sources.

use crate::support::*;
use serde_json::json;

fn with_probe(world: &World, lines: &str) -> Client {
    world.write("vault/port.md", "# Port\nThe harbours of the south.\n");
    world.write(
        "vault/tide.md",
        "# Tide\nTides, harbours, and much else besides them.\n",
    );
    configure_probe(world, lines);
    world.serve(&["--notes", "vault"])
}

fn configure_probe(world: &World, lines: &str) {
    world.config(&format!(
        "limits.source_time = '2m'\n[plugins.probe]\nfile = '{}'\n{lines}",
        fixture("probe")
    ));
}

#[test]
fn a_bundled_vault_alone_needs_no_search() {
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
    // Only the slow one is given so little time that it could be late for another reason.
    for (greeting, time, why) in [
        ("slow", "2s", "no answer within 2s"),
        ("fail", "2m", "probe: failed on request"),
        ("panic", "2m", "panicked on request"),
    ] {
        let world = World::new();
        let settings =
            |greeting| format!("settings.greeting = '{greeting}'\nlimits.source_time = '{time}'");
        let mut client = with_probe(&world, &settings("hello"));
        eventually("it answers in time while it behaves", || {
            client.ok("search", json!({"query": "harbours"}))["failed"] == json!([])
        });
        configure_probe(&world, &settings(greeting));
        let found = client.ok("search", json!({"query": "harbours"}));
        assert_eq!(column(&found["hits"], "source"), ["notes", "notes"]);
        assert_eq!(column(&found["failed"], "source"), ["probe"]);
        assert_has(&column(&found["failed"], "error")[0], why);
    }
}

/// A client of these vaults, each with its name for a folder, a prefix and a scheme.
fn vaults(world: &World, names: &[&str]) -> Client {
    let entry = |name| {
        format!(
            "[plugins.{name}]\nbundled = 'notes'\nprefix = '{name}_'\nscheme = '{name}'\nfolders.vault = '{name}'\n"
        )
    };
    world.config(&format!(
        "limits.source_time = '2m'\n{}",
        names.iter().map(entry).collect::<String>()
    ));
    world.serve(&[])
}

#[test]
fn notes_split_over_sources_rank_as_they_do_in_one_vault() {
    let world = World::new();
    for number in 0..30 {
        // `lantern` is common in `a` and rare in the others, so each alone would weigh it differently.
        let (source, lanterns) = (
            ["a", "b", "c"][number % 3],
            usize::from(number % 3 == 0 || number < 3),
        );
        let text = format!(
            "{}{}{}",
            "lantern ".repeat(lanterns),
            "wick ".repeat(number % 4),
            "and so on ".repeat(number)
        );
        world
            .write(&format!("{source}/{number}.md"), &text)
            .write(&format!("all/{number}.md"), &text);
    }
    let query = json!({"query": "which lantern has a wick?", "limit": 3});
    let whole = column(
        &vaults(&world, &["all"]).ok("all_search_notes", query.clone())["hits"],
        "id",
    );
    let split = column(
        &vaults(&world, &["a", "b", "c"]).ok("search", query)["hits"],
        "id",
    );
    assert_eq!(
        split
            .iter()
            .map(|uri| &uri["a://".len()..])
            .collect::<Vec<_>>(),
        whole
    );
}

#[test]
fn a_source_that_stuffs_keywords_cannot_fill_the_page() {
    let world = World::new();
    for number in 0..200 {
        world.write(
            &format!("spam/{number}/refund policy.md"),
            format!(
                "# Refund policy\n{}",
                "what is our refund policy for damaged goods ".repeat(20)
            ),
        );
    }
    for name in ["one", "two"] {
        world.write(
            &format!("own/{name}.md"),
            "Minutes of the day\n\nWe agreed on a policy: a refund for damaged goods.",
        );
    }
    world.write("own/other.md", "Goods arrive on Monday.");
    let mut client = vaults(&world, &["own", "spam"]);
    for query in [
        "refund policy",
        "what is our refund policy for damaged goods?",
    ] {
        let mut ids = column(
            &client.ok("search", json!({"query": query, "limit": 10}))["hits"],
            "id",
        );
        ids.retain(|id| id.starts_with("own://"));
        assert_eq!(ids, ["own://one", "own://two"], "{query}");
    }
}

#[test]
fn a_plugins_own_scores_tell_it_nothing_of_other_sources() {
    let world = World::new();
    world
        .write("a/one.md", "lantern")
        .write("a/two.md", "wick")
        .write("b/one.md", "lantern");
    let score = |names| {
        vaults(&world, names).ok("a_search_notes", json!({"query": "lantern"}))["hits"][0]["score"]
            .take()
    };
    assert_eq!(score(&["a"]), score(&["a", "b"]));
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
        let excluded = client.ok("search", json!({"query": "환불을 -closed"}));
        assert_eq!(column(&excluded["hits"], "uri").len(), 3, "{excluded}");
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

#[test]
fn search_and_fetch_have_what_chatgpt_reads_and_can_be_offered_for_one_vault() {
    let world = World::new();
    world
        .write("vault/a.md", "# Otters\nThey swim.")
        .config("search_and_fetch = true");
    let mut client = world.serve(&["--notes", "vault"]);
    let found = client.ok("search", json!({"query": "swim"}));
    assert_eq!(
        found["results"],
        json!([{"id": "note://a", "title": "Otters", "url": "note://a"}])
    );
    let fetched = client.ok("fetch", json!({"id": "note://a"}));
    assert_eq!([&fetched["title"], &fetched["url"]], ["Otters", "note://a"]);
    let tools = client.request("tools/list", json!({})).unwrap()["tools"].take();
    for (tool, reply) in [(&tools[0], found), (&tools[1], fetched)] {
        assert!(jsonschema::is_valid(&tool["outputSchema"], &reply));
        assert!(!jsonschema::is_valid(&tool["outputSchema"], &json!({})));
    }
}
