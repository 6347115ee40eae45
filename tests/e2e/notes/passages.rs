//! A search ranks passages, and shows those that compete.

use super::{meaning::WITH_MODEL, *};
use crate::support::{assert_has, assert_lacks};
use proptest::prelude::*;

const LOG: &str = "# 정책 기록\n\n## 1차 결정\n환불 기한은 7일로 한다.\n\n## 배송\n환불 문의는 전화로 받는다.\n\n\
    ## 2차 결정\n환불 기한을 14일로 늘린다.\n\n## 3차 결정\n환불 기한을 30일로 늘린다.\n";

/// Paragraphs that are each a passage, and have none of the tests' words.
fn filler(count: usize) -> String {
    let paragraph = |number| format!("{}item{number}.\n\n", "plain filler words here ".repeat(12));
    (0..count).map(paragraph).collect()
}

fn lines(hit: &Value) -> Vec<u64> {
    let passages = hit["passages"].as_array().unwrap().iter();
    passages.map(|one| one["line"].as_u64().unwrap()).collect()
}

#[test]
fn a_log_is_one_hit_with_every_passage_that_has_the_words() {
    let (world, mut client) = serving(&[("log.md", LOG), ("other.md", "기한이 지난 우유")]);
    world.config("search_and_fetch = true");
    for tool in ["search_notes", "search"] {
        let reply = client.ok(tool, json!({"query": "환불 기한"}));
        let [hit] = &reply["hits"].as_array().unwrap()[..] else {
            panic!("{reply}")
        };
        let mut headings = column(&hit["passages"], "heading");
        headings.sort();
        assert_eq!(headings, ["1차 결정", "2차 결정", "3차 결정"]);
        assert_eq!(
            (&hit["matches"], &hit["line"]),
            (&json!(3), &hit["passages"][0]["line"])
        );
        let latest = client.ok(tool, json!({"query": "환불 기한", "sort": "-date"}));
        assert_has(latest["hits"][0]["snippet"].as_str().unwrap(), "30일");
    }
}

#[test]
fn a_passage_deep_in_a_long_note_beats_many_short_notes_with_fewer_of_the_words() {
    let long = format!(
        "{}The heron nests by the quarry in spring.\n\n{}",
        filler(150),
        filler(150)
    );
    let (world, mut client) = serving(&[]);
    world.write("vault/long.md", long);
    for number in 0..80 {
        let text = [
            "heron quarry",
            "heron nests",
            "quarry spring",
            "nests spring",
        ][number % 4];
        world.write(&format!("vault/{number}.md"), text);
    }
    crate::support::eventually("all are indexed", || {
        search(&mut client, "heron OR spring")["total"] == 81
    });
    let hit = &search(&mut client, "where heron nests quarry spring")["hits"][0];
    assert_eq!((&hit["id"], &hit["line"]), (&json!("long"), &json!(301)));
}

#[test]
fn passages_that_do_not_compete_are_counted_and_within_gives_them_in_pages() {
    let many: String = (0..30)
        .map(|number| format!("An otter{}.\n\n{}", " swam".repeat(50 + number), filler(1)))
        .collect();
    let (world, mut client) = serving(&[("a/many.md", &many), ("otter.md", "otter")]);
    world.config("search_and_fetch = true");
    let hits = &search(&mut client, "otter")["hits"];
    assert_eq!(
        (&hits[1]["id"], &hits[1]["matches"]),
        (&json!("a/many"), &json!(30))
    );
    assert_eq!(lines(&hits[1]).len(), 1);
    for tool in ["search_notes", "search"] {
        let (mut seen, mut offset) = (vec![], json!(0));
        while offset.is_number() {
            let page = client.ok(
                tool,
                json!({"query": "otter", "within": "a/many", "limit": 12, "offset": offset}),
            );
            seen.extend(lines(&page["hits"][0]));
            offset = page["nextOffset"].clone();
        }
        seen.sort();
        assert_eq!(seen, Vec::from_iter((1..120).step_by(4)));
        let whole = client.ok(tool, json!({"within": "[[many]]", "limit": 3}));
        assert_eq!(lines(&whole["hits"][0]), [1, 3, 5]);
        assert_has(
            &client.fails(tool, json!({"query": "otter", "within": "nowhere"})),
            "not found",
        );
    }
}

#[test]
fn an_operator_points_at_each_passage_where_it_holds() {
    let text = "# A\nsea otter\n# B\notter by the sea\n# C\na sea otter again\n- [ ] feed otter\n# D\n- [ ] wash otter\n";
    let (_world, mut client) = serving(&[("n.md", text)]);
    for (query, expected) in [
        ("\"sea otter\"", &[2, 6][..]),
        ("/ott.r (by|again)/", &[4, 6]),
        ("task-todo:otter", &[7, 9]),
        ("line:(sea by)", &[4]),
    ] {
        let mut found =
            lines(&client.ok("search_notes", json!({"query": query, "within": "n"}))["hits"][0]);
        found.sort();
        assert_eq!(found, expected, "{query}");
    }
}

#[test]
fn with_a_model_a_rare_word_outweighs_a_related_topic_in_the_same_note() {
    let text = format!(
        "# Eight\nThe zorblat was replaced last spring.\n\n{}# Twelve\nAn automobile is an automobile.\n",
        filler(6)
    );
    let world = vault(&[
        ("report.md", &text),
        ("pets.md", "the dog barked"),
        ("pay.md", "cash"),
    ]);
    world
        .model("model")
        .ok(&[&["index"], &WITH_MODEL[..]].concat());
    let reply = search(
        &mut world.serve(&WITH_MODEL),
        "when was the zorblat of the car replaced?",
    );
    assert_eq!(reply["hits"][0]["heading"], "Eight", "{reply}");
}

#[test]
fn a_note_whose_whole_name_is_in_the_query_is_favoured() {
    let (_world, mut client) = serving(&[
        ("Backups.md", "Copy the laptop each week."),
        ("Backups at work.md", "Copy the laptop each week. Backups!"),
        ("백업.md", "매주 디스크를 복사한다."),
        ("백업 일지.md", "매주 디스크를 복사한다. 백업"),
    ]);
    assert_eq!(
        found(&mut client, "how to set up backups for my laptop")[0],
        "Backups"
    );
    assert_eq!(found(&mut client, "백업은 매주")[0], "백업");
}

#[test]
fn a_long_note_that_dwells_on_a_word_does_not_bury_the_note_of_that_name() {
    let part = "## More\n\nBackups matter here, as do the budget and the garden in spring.\n\n";
    let (_world, mut client) = serving(&[
        (
            "Backups.md",
            "Run restic every night, to the external drive.",
        ),
        ("Overview.md", &(part.repeat(20) + "My laptop is old.")),
        ("Words.md", "Look up the word."),
    ]);
    assert_eq!(
        found(&mut client, "how to set up backups for my laptop")[0],
        "Backups"
    );
}

#[test]
fn like_goes_by_prose_and_not_by_a_shared_view_or_drawing() {
    let view = "\n```dataview\nTABLE status, owner, priority, deadline FROM projects WHERE status SORT deadline DESC LIMIT twenty\n```\n";
    let drawing = "\n%%\n## Drawing\n```json\n{\"type\":\"rectangle\",\"strokeColor\":\"black\",\"fillStyle\":\"hachure\",\"roughness\":1}\n```\n%%\n";
    for shared in [view, drawing] {
        let (_world, mut client) = serving(&[
            ("a.md", &format!("Tomatoes want compost.{shared}")),
            ("b.md", "Compost helps beans and tomatoes."),
            ("loans.md", &format!("The mortgage rate rose.{shared}")),
        ]);
        assert_eq!(
            column(
                &client.ok("search_notes", json!({"like": "a"}))["hits"],
                "id"
            ),
            ["b"]
        );
    }
}

#[test]
fn skipped_files_are_named_once_to_each_client_and_again_when_they_change() {
    let world = vault(&[("a.md", "#old otter"), ("big.md", &"x".repeat(3000))]);
    world.config("search_and_fetch = true\nlimits.file_size = '2KiB'");
    let notice = |client: &mut Client, tool| {
        client.ok(tool, json!({"query": "otter"}))["notice"].to_string()
    };
    for (first, second) in [("search", "search_notes"), ("search_notes", "search")] {
        let mut client = world.serve(&WRITABLE);
        assert_has(&notice(&mut client, first), "big.md");
        assert_lacks(&notice(&mut client, first), "big.md");
        assert_lacks(&notice(&mut client, second), "big.md");
        let renamed = client.ok(
            "rename_tag",
            json!({"tag": "old", "to": "new", "dry_run": true}),
        );
        assert_has(&renamed.to_string(), "big.md");
        world.write(&format!("vault/{first}.md"), "x".repeat(3000));
        crate::support::eventually("it is told again", || {
            notice(&mut client, first).contains(&format!("{first}.md"))
        });
    }
}

#[test]
fn each_passage_names_a_line_with_the_word_and_pages_keep_one_order() {
    let (world, _) = serving(&[]);
    let config = ProptestConfig {
        cases: 4,
        rng_seed: prop::test_runner::RngSeed::Fixed(22),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    };
    let note =
        "((otter |수달이 |lorem ipsum |강가 )\\. |(plain words ){9}|\n|\n\n|\n# head\n|\n- ){5,90}";
    proptest!(config, |(notes in prop::collection::vec(note, 60))| {
        for (number, text) in notes.iter().enumerate() {
            world.write(&format!("vault/{number}.md"), text);
        }
        let mut client = world.serve(&WRITABLE);
        for word in ["otter", "수달"] {
            let mut page = |offset: usize, limit: usize| {
                let reply = client.ok("search_notes", json!({"query": word, "offset": offset, "limit": limit}));
                reply["hits"].as_array().unwrap().clone()
            };
            let all = page(0, 100);
            prop_assert_eq!(all.len(), notes.iter().filter(|text| text.contains(word)).count());
            prop_assert_eq!(&all, &Vec::from_iter((0..60).step_by(7).flat_map(|offset| page(offset, 7))));
            prop_assert!(all.is_sorted_by(|a, b| a["score"].as_f64() >= b["score"].as_f64()));
            for hit in &all {
                let text = &notes[hit["id"].as_str().unwrap().parse::<usize>().unwrap()];
                for line in lines(hit) {
                    prop_assert!(text.lines().nth(line as usize - 1).unwrap().contains(word), "{}", hit);
                }
            }
        }
    });
}
