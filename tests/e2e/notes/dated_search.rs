//! Dates in a query, and searches that are bounded or sorted by date.

use super::*;
use crate::support::assert_has;
use jiff::{Span, ZonedDateTime};

#[test]
fn a_named_day_comes_first_and_filters_nothing() {
    let (_world, mut client) = serving(&[
        ("2026-03-04.md", "예산 회의 meeting 会議 会议"),
        ("2026-03-05.md", "예산 회의 meeting 会議 会议"),
        (
            "2026-01-10.md",
            "3월 4일 회의 준비. March 4 meeting. 3月4日の会議 会议",
        ),
        ("undated.md", "회의 meeting 会議 会议"),
    ]);
    for query in [
        "3월 4일 회의",
        "3월 4일에 회의",
        "March 4 meeting",
        "meeting on 4 Mar 2026",
        "3月4日の会議",
        "三月四号的会议",
        "3/4 meeting",
    ] {
        let reply = search(&mut client, query);
        let ids = column(&reply["hits"], "id");
        assert_eq!((&*ids[0], ids.len()), ("2026-03-04", 4), "{query}");
        assert_has(reply["dates"][0]["since"].as_str().unwrap(), "-03-04");
    }
    for query in ["2026.3.4", "3월 4일", "what did I do on March 4?"] {
        assert_eq!(found(&mut client, query)[0], "2026-03-04", "{query}");
    }
    assert_eq!(found(&mut client, "2026년 1월 회의")[0], "2026-01-10");
    assert_eq!(found(&mut client, "예산 2026-03-06")[0], "2026-03-05");
    let quoted = search(&mut client, "\"3월 4일\"");
    assert_eq!(
        (column(&quoted["hits"], "id"), quoted.get("dates")),
        (vec!["2026-01-10".into()], None)
    );
}

#[test]
fn yesterday_and_last_week_count_from_today() {
    let ago = |days: i64| (ZonedDateTime::now().date() - Span::new().days(days)).to_string();
    let world = vault(&[("lyrics.md", "yesterday 어제 last week lunch")]);
    for days in [1, 7, 40] {
        world.write(
            &format!("vault/{days}.md"),
            format!("---\ndate: {}\n---\nlunch", ago(days)),
        );
    }
    set_age(&world, "vault/lyrics.md", 100);
    let mut client = world.serve(&WRITABLE);
    for query in ["yesterday", "lunch yesterday", "어제 lunch", "昨日 lunch"] {
        assert_eq!(found(&mut client, query)[0], "1", "{query}");
    }
    let place = |ids: &[String], id: &str| ids.iter().position(|own| own == id).unwrap();
    let ids = found(&mut client, "lunch 지난주");
    assert!(place(&ids, "7") < place(&ids, "40") && place(&ids, "7") < place(&ids, "lyrics"));
}

#[test]
fn a_passage_of_a_log_has_the_date_of_its_entry() {
    let chat = "--------------- 2026년 3월 4일 수요일 ---------------\n[민지] 예산 확정\n[준] 네\n\
        --------------- 2026년 5월 6일 수요일 ---------------\n[준] 안녕\n[민지] 예산 변경\n";
    let log = "## 2026-04-01\n### Money\nbudget is 7\n## Later ideas\nbudget undated\n## June 2, 2026\nbudget is 14\n";
    let (_world, mut client) = serving(&[
        ("chat.md", chat),
        ("log.md", log),
        ("due.md", "Due: 2026-01-01\n\nnothing"),
    ]);
    let mut first = |query| search(&mut client, query)["hits"][0]["passages"][0].clone();
    for (query, date) in [
        ("예산 변경", json!("2026-05-06")),
        ("3월 예산", json!("2026-03-04")),
        ("budget in June", json!("2026-06-02")),
        ("budget April 1", json!("2026-04-01")),
        ("budget undated", Value::Null),
        ("nothing", Value::Null),
    ] {
        assert_eq!(first(query)["date"], date, "{query}");
    }
}

#[test]
fn both_tools_sort_bound_and_page_by_date() {
    let world = vault(&[
        ("2026-01-05.md", "We decided on the supplier Acme."),
        (
            "b.md",
            "---\ndate: 2026-06-01\n---\nWe decided on the supplier Birch.",
        ),
        (
            "log.md",
            "## 2026-03-01\nWe decided on the supplier Cedar.\n## 2026-09-01\nA picnic.",
        ),
        ("2026-08-01.md", "What did the cat do about the mouse?"),
    ]);
    world.config("search_and_fetch = true");
    for (path, days) in [("2026-01-05", 1), ("b", 30), ("log", 10)] {
        set_age(&world, &format!("vault/{path}.md"), days);
    }
    let mut client = world.serve(&WRITABLE);
    for tool in ["search_notes", "search"] {
        let mut ids = |mut arguments: Value| {
            arguments["query"] = "What did we decide about the supplier?".into();
            column(&client.ok(tool, arguments)["hits"], "id")
                .join(" ")
                .replace("note://", "")
        };
        assert_eq!(ids(json!({"sort": "-date"})), "b log 2026-01-05");
        assert_eq!(ids(json!({"sort": "date", "offset": 1, "limit": 1})), "log");
        assert_eq!(
            ids(json!({"sort": "-date", "date_by": "modified"})),
            "2026-01-05 log b"
        );
        assert_eq!(
            ids(json!({"since": "2026-02", "until": "2026-06", "date_by": "note"})),
            "b log"
        );
        assert_eq!(
            ids(json!({"since": "20 days ago", "until": "5 days ago"})),
            "log"
        );
        assert_has(
            &client.fails(tool, json!({"query": "a", "since": "soon"})),
            "`since` must be a day",
        );
    }
}

#[test]
fn a_bound_on_the_own_date_keeps_the_entries_of_a_log_that_lie_within_it() {
    let log = "## 2026년 3월 2일\nbudget is 7\n- 2026-09-30 the budget is due\n\
        ## 2026. 3. 9.\nbudget is 14\n## 3월 16일\nbudget is 30\n## 3월 23일\nlunch\n";
    let (_world, mut client) = serving(&[("log.md", log), ("undated.md", "budget")]);
    let mut dates = |query: &str, since: &str, until: &str| {
        let bounded = json!({"query": query, "since": since, "until": until, "date_by": "note", "sort": "-date"});
        let reply = client.ok("search_notes", bounded);
        let hits = reply["hits"].as_array().unwrap();
        assert_eq!(reply["total"], hits.len());
        Vec::from_iter(hits.iter().flat_map(|hit| column(&hit["passages"], "date")))
    };
    assert_eq!(
        dates("budget", "2026-01", "2026-12"),
        ["2026-03-16", "2026-03-09", "2026-03-02"]
    );
    for query in ["budget", "\"budget is\"", r"/is \d+/"] {
        assert_eq!(dates(query, "2026-03-09", "2026-03-10"), ["2026-03-09"]);
        assert_eq!(dates(query, "2026-03-20", "2026-12"), [""; 0], "{query}");
    }
}
