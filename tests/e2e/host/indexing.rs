//! The host's indexing of a plugin that exports `document-source`.

use crate::support::*;
use serde_json::{Value, json};
use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
};

/// A world with these files in `texts/`, and the source fixture on them.
fn texts(files: &[(&str, &str)], lines: &str) -> World {
    let world = World::new();
    fs::create_dir(world.path("texts")).unwrap();
    for (path, text) in files {
        world.write(&format!("texts/{path}"), text);
    }
    configure(&world, &format!("folders.texts = 'texts'\n{lines}"));
    world
}

fn configure(world: &World, lines: &str) {
    let file = fixture("source");
    world.config(&format!(
        "audit_log = 'audit.log'\nlimits.source_time = '2m'\n{NO_BUNDLED}[plugins.source]\nfile = '{file}'\n{lines}"
    ));
}

#[track_caller]
fn found(client: &mut Client, query: &str) -> Vec<String> {
    let mut ids = column(&client.ok("search", json!({"query": query}))["hits"], "id");
    ids.sort();
    ids
}

/// How many calls to `parse` have ended.
fn parses(world: &World) -> usize {
    world.read("audit.log").matches(r#""name":"parse""#).count()
}

#[test]
fn a_lone_parser_is_searched_fetched_listed_and_read() {
    let world = texts(
        &[
            ("a b.TXT", "환불은 refund draft"),
            ("c.txt", "refunds"),
            ("d.md", "refund"),
        ],
        "",
    );
    let mut client = world.serve(&[]);
    assert_eq!(found(&mut client, "환불을"), ["text://a%20b.TXT"]);
    assert_eq!(found(&mut client, "refund -draft"), ["text://c.txt"]);
    assert_eq!(
        client.ok("fetch", json!({"id": "text://c.txt"}))["text"],
        "refunds"
    );
    assert_eq!(client.read("text://c.txt").unwrap(), "refunds");
    assert_has(
        &client.fails("fetch", json!({"id": "text://d.md"})),
        "its format (.md) is not read",
    );
    let listed = client.request("resources/list", json!({})).unwrap();
    assert_eq!(column(&listed["resources"], "name").len(), 2);
}

#[test]
fn a_file_may_hold_many_documents_and_they_are_listed_in_pages() {
    let lines: String = (0..450).map(|number| format!("heron {number}\n")).collect();
    let world = texts(&[("all.txt", &format!("!lines\n{lines}"))], "");
    let mut client = world.serve(&[]);
    assert_eq!(found(&mut client, "heron 77"), ["text://all.txt#77"]);
    let (mut uris, mut params) = (vec![], json!({}));
    while !params.is_null() {
        let page = client.request("resources/list", params).unwrap();
        uris.extend(column(&page["resources"], "uri"));
        params = page
            .get("nextCursor")
            .map_or(Value::Null, |next| json!({"cursor": next}));
    }
    assert!(uris.len() == 450 && uris.is_sorted_by(|a, b| a < b));
    world.write("texts/all.txt", "!lines\nheron 1");
    eventually("the others go", || {
        found(&mut client, "heron") == ["text://all.txt#0"]
    });
}

#[test]
fn a_hit_names_its_place_and_fetch_starts_there() {
    let world = texts(&[("a.txt", "!pages\none\x0ctwo otters\x0cthree")], "");
    let mut client = world.serve(&[]);
    let hit = client.ok("search", json!({"query": "otter"}))["hits"][0].take();
    assert_eq!([&hit["place"], &hit["snippet"]], ["page 2", "two otters"]);
    let fetch = |place| json!({"id": "text://a.txt", "place": place});
    assert_eq!(
        client.ok("fetch", fetch("page 2"))["text"],
        "[page 2]\ntwo otters\n[page 3]\nthree"
    );
    assert_has(
        &client.fails("fetch", fetch("page 9")),
        "from `page 1` to `page 3`",
    );
}

#[test]
fn each_bad_file_is_named_and_costs_only_itself_until_it_changes() {
    let bad = [
        ("fail", "on request"),
        ("panic", "crashed"),
        ("memory", "limits.memory"),
        ("sleep", "limits.time"),
        ("foreign", "prefixes"),
        ("index", "not while it lists or parses"),
    ];
    let world = texts(
        &[("a.txt", "otter"), ("z.txt", "otter")],
        "limits.time = '3s'",
    );
    for (name, _) in bad {
        world.write(&format!("texts/{name}.txt"), format!("!{name}\notter"));
    }
    let report = world.ok(&["index"]);
    assert_has(&report, "source: 2 documents; 8 parsed now, 6 skipped");
    for (name, why) in bad {
        let line = report
            .lines()
            .find(|line| line.contains(&format!("skipped {name}.txt")));
        assert_has(line.unwrap_or_default(), why);
    }
    assert_has(&world.ok(&["index"]), "0 parsed now, 6 skipped");

    let mut client = world.serve(&[]);
    let reply = client.ok("search", json!({"query": "otter"}));
    assert_eq!(
        column(&reply["hits"], "id"),
        ["text://a.txt", "text://z.txt"]
    );
    assert_has(
        reply["notice"].as_str().unwrap(),
        "fail.txt (it failed on request)",
    );
    world.write("texts/sleep.txt", "otter");
    eventually("the mended file is in", || {
        found(&mut client, "otter").len() == 3
    });
    drop(client);
    assert_has(&world.ok(&["index", "--retry"]), "5 parsed now, 5 skipped");
}

#[test]
fn a_file_that_met_a_limit_is_tried_again_when_the_limit_is_raised() {
    let world = texts(
        &[("a.txt", &"otter ".repeat(1000)), ("b.txt", "b")],
        "limits.file_size = '1KiB'",
    );
    assert_has(&world.ok(&["index"]), "limits.file_size");
    configure(&world, "folders.texts = 'texts'");
    assert_has(
        &world.ok(&["index"]),
        "2 documents; 1 parsed now, 0 skipped",
    );
}

#[test]
fn a_search_that_times_out_leaves_the_indexing_running() {
    let world = texts(&[("a.txt", "!wait\notter")], "limits.source_time = '200ms'");
    // A stateless client over HTTP has no subscription to keep the indexing going.
    let site = crate::protocol::web::Site::start(&world);
    let mut client = site.client(Profile::of(STATELESS));
    assert_has(
        &client.fails("search", json!({"query": "otter"})),
        "still being indexed",
    );
    world.write("texts/go", "");
    eventually("it is committed with no request waiting", || {
        let is_commit = |file: &std::path::PathBuf| {
            file.ends_with("meta.json")
                && fs::read_to_string(file).is_ok_and(|meta| meta.contains("payload"))
        };
        index_files(&world).iter().any(is_commit)
    });
    assert_has(&world.ok(&["index"]), "1 document; 0 parsed now");
}

#[test]
fn calls_that_wait_for_the_index_do_not_hold_the_indexers_turn() {
    let world = texts(&[("a.txt", "otter")], "limits.concurrent_calls = 1");
    assert_eq!(world.ok(&["call", "count_documents"]), "1\n");
}

#[test]
fn no_file_outside_the_roots_is_parsed_or_shown() {
    let world = texts(
        &[
            ("open/a.txt", "otter"),
            ("closed/b.txt", "otter"),
            ("closed/c.txt", "!fail"),
        ],
        "",
    );
    world.ok(&["index"]);
    for era in ERAS {
        let mut client =
            world.serve_to(Profile::of(era).with_roots(&[world.uri("texts/open")]), &[]);
        let reply = client.ok("search", json!({"query": "otter"}));
        assert_eq!(column(&reply["hits"], "id"), ["text://open/a.txt"]);
        assert_eq!(
            reply["notice"],
            "source: The client's roots leave out a part of it."
        );
        assert_has(
            &client.fails("fetch", json!({"id": "text://closed/b.txt"})),
            "roots",
        );
        client.set_roots(&[world.uri("state")]);
        assert_has(&client.fails("search", json!({"query": "otter"})), "roots");
        client.set_roots(&[world.uri("texts")]);
        assert_eq!(found(&mut client, "otter").len(), 2);
    }
}

#[test]
fn subscribers_hear_of_the_documents_that_changed() {
    let world = texts(&[("a.txt", "one"), ("b.txt", "one")], "");
    let mut client = world.serve(&[]);
    client.subscribe(&["text://a.txt", "text://b.txt"]);
    world.write("texts/b.txt", "two");
    assert_eq!(
        client.notification("notifications/resources/updated")["uri"],
        "text://b.txt"
    );
    world.write("texts/c.txt", "");
    client.notification("notifications/resources/list_changed");
    assert!(
        client
            .notifications
            .iter()
            .all(|one| one["params"]["uri"] != "text://a.txt")
    );
}

#[test]
fn a_changed_settings_file_has_every_file_parsed_again() {
    let world = texts(&[("a.txt", "otter")], "");
    let mut client = world.serve(&[]);
    let mut title = || client.ok("search", json!({}))["hits"][0]["title"].take();
    assert_eq!(title(), "a.txt");
    world.write("texts/title.ini", "new ");
    eventually("the title follows", || title() == "new a.txt");
}

#[test]
fn an_unsearchable_document_is_only_fetched_and_a_secret_is_never_indexed() {
    let files = [
        ("a.txt", "!hidden\notter"),
        ("b.txt", "!secret\nkey SECRET"),
    ];
    let world = texts(&files, "secrets.token = { file = 'token' }");
    let mut client = world.write("token", "hunter2000").serve(&[]);
    assert_eq!(
        found(&mut client, "otter OR hunter2000 OR /hunter/"),
        [""; 0]
    );
    assert_eq!(
        client.ok("fetch", json!({"id": "text://a.txt"}))["text"],
        "otter"
    );
    assert_eq!(
        client.ok("fetch", json!({"id": "text://b.txt"}))["text"],
        "key [secret]"
    );
}

fn index_files(world: &World) -> Vec<std::path::PathBuf> {
    let scopes = fs::read_dir(world.path("state/cache/data/source"))
        .into_iter()
        .flatten();
    let files = scopes
        .flat_map(|scope| fs::read_dir(scope.unwrap().path().join("index")))
        .flatten();
    files.map(|file| file.unwrap().path()).collect()
}

#[test]
fn a_damaged_index_is_reported_and_rebuilt() {
    for extension in ["json", "idx", "store"] {
        let world = texts(&[("a.txt", "otter")], "");
        world.ok(&["index"]);
        let is_target =
            |file: &&std::path::PathBuf| file.extension().is_some_and(|end| end == extension);
        for file in index_files(&world).iter().filter(is_target) {
            let mut bytes = fs::read(file).unwrap();
            bytes[0] ^= 0x55;
            fs::write(file, bytes).unwrap();
        }
        assert_has(&world.ok(&["doctor"]), "is damaged");
        assert_lacks(&world.ok(&["doctor"]), "is damaged");
        assert_has(&world.ok(&["call", "search", "query=otter"]), "a.txt");
    }
}

#[test]
fn a_large_index_file_that_passed_its_check_is_checked_again_once_it_is_written() {
    // Digests do not compress.
    let digest =
        |number: u32| hex::encode(<sha2::Sha256 as sha2::Digest>::digest(number.to_le_bytes()));
    let text: String = (0..80_000).map(|number| digest(number) + "\n").collect();
    let world = texts(&[("a.txt", &format!("otter\n{text}"))], "");
    for _ in 0..2 {
        assert_has(&world.ok(&["index"]), "1 document");
    }
    let files = index_files(&world);
    assert!(files.iter().any(|file| file.ends_with("checked")));
    let store = files
        .iter()
        .find(|file| file.extension().is_some_and(|end| end == "store"))
        .unwrap();
    let mut bytes = fs::read(store).unwrap();
    bytes[1 << 20] ^= 0x55;
    fs::write(store, bytes).unwrap();
    assert_has(&world.ok(&["index"]), "1 parsed now");
}

#[cfg(unix)]
#[test]
fn an_index_that_is_deleted_under_a_server_is_rebuilt() {
    let world = texts(&[("a.txt", "otter")], "");
    let mut client = world.serve(&[]);
    assert_eq!(found(&mut client, "otter").len(), 1);
    fs::remove_dir_all(world.path("state/cache/data")).unwrap();
    world.write("texts/b.txt", "otter");
    eventually("both are found", || {
        client.call("search", json!({"query": "otter"}))["structuredContent"]["hits"][1].is_object()
    });
}

#[test]
fn the_index_stops_growing_at_its_limit() {
    let words: String = (0..100_000)
        .map(|number| format!("w{} ", number * 7919))
        .collect();
    let world = texts(&[("a.txt", &words)], "limits.cache_size = '256KiB'");
    assert_has(&world.fails(&["index"]), "limits.cache_size");
    let size: u64 = index_files(&world)
        .iter()
        .map(|file| file.metadata().unwrap().len())
        .sum();
    assert!(size <= 256 << 10, "{size}");
    world.write("texts/a.txt", "otter");
    assert_has(&world.ok(&["index"]), "1 document");
}

#[test]
fn a_missing_folder_is_an_error_and_keeps_the_index() {
    let world = texts(&[("a.txt", "otter")], "");
    let mut client = world.serve(&[]);
    assert_eq!(found(&mut client, "otter").len(), 1);
    fs::rename(world.path("texts"), world.path("away")).unwrap();
    assert_has(
        &client.fails("search", json!({"query": "otter"})),
        "cannot read the granted folder",
    );
}

#[test]
fn a_source_over_the_network_is_listed_again_and_keeps_what_it_has_when_that_fails() {
    let pages = [("list", "a 1\nb 1\nc 1"), ("a", "otter"), ("b", "otter")];
    let pages = Arc::new(Mutex::new(HashMap::from(pages)));
    let (listener, served) = (TcpListener::bind("127.0.0.1:0").unwrap(), pages.clone());
    let world = World::new();
    configure(
        &world,
        &format!("http.web = ['http://{}']", listener.local_addr().unwrap()),
    );
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let page = served
                .lock()
                .unwrap()
                .get(&head[0].split(' ').nth(1).unwrap()[1..])
                .copied();
            let (status, body) = page.map_or(("503 Down", ""), |page| ("200 OK", page));
            write!(
                stream,
                "HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            )
            .ok();
        }
    });
    let mut client = world.serve(&[]);
    assert_eq!(found(&mut client, "otter"), ["text://a", "text://b"]);

    // `b` changes with no new revision, and so is not fetched again. `c` had failed, and is.
    pages
        .lock()
        .unwrap()
        .extend([("list", "b 1\nc 1"), ("b", "badger"), ("c", "otter")]);
    assert_eq!(found(&mut client, "otter"), ["text://b", "text://c"]);
    let before = parses(&world);
    pages.lock().unwrap().remove("list");
    let reply = client.ok("search", json!({"query": "otter"}));
    assert_eq!(
        (column(&reply["hits"], "id").len(), parses(&world)),
        (2, before)
    );
    assert_has(reply["notice"].as_str().unwrap(), "out of date");
}

#[test]
fn the_database_example_passes_its_cases_and_follows_its_database() {
    let example = format!("{}/plugins/examples", env!("CARGO_MANIFEST_DIR"));
    let (file, cases) = (
        format!("{example}/dist/joplin.wasm"),
        format!("{example}/joplin/cases.toml"),
    );
    let world = World::new();
    assert_has(
        &world.ok(&["plugin", "test", &file, &cases]),
        "ok    the source parses what it lists (2)",
    );

    let cases = fs::read_to_string(cases).unwrap();
    world.database("joplin.sqlite", cases.split("\"\"\"").nth(1).unwrap());
    world.config(&format!(
        "[plugins.joplin]\nfile = '{file}'\ndatabases.joplin = 'joplin.sqlite'"
    ));
    let mut client = world.serve(&[]);
    assert_eq!(found(&mut client, "tag:support"), ["joplin://a1"]);
    client.subscribe(&["joplin://b2"]);
    world.database("joplin.sqlite", "UPDATE note_tags SET note_id = 'b2'");
    assert_eq!(found(&mut client, "tag:support"), ["joplin://b2"]);
    client.notification("notifications/resources/updated");
}

#[test]
fn plugin_test_fails_a_source_that_crashes_and_says_so_once() {
    let world = World::new();
    let files: String = (0..9)
        .map(|number| format!("'texts/{number}.txt' = '!panic'\n"))
        .collect();
    world.write(
        "cases.toml",
        format!("[grants]\nfolders.texts = 'texts'\nhide = ['use_index']\n[files]\n{files}"),
    );
    let report = world.fails(&["plugin", "test", &fixture("source"), "cases.toml"]);
    assert_has(&report, "FAIL  the source parses what it lists");
    assert_has(&report, "and 8 more like it");
    assert_eq!(report.matches("panicked on request").count(), 1, "{report}");
}

#[test]
fn another_language_has_only_what_depends_on_it_parsed_again() {
    let world = texts(&[("a.txt", "otter")], "");
    assert_has(&world.ok(&["index", "--lang", "en"]), "1 parsed now");
    world.write("texts/b.txt", "!lang");
    assert_has(&world.ok(&["index", "--lang", "ko"]), "1 parsed now");
    assert_has(&world.ok(&["index", "--lang", "ko"]), "0 parsed now");
    assert_has(
        &world.ok(&["call", "fetch", "id=text://b.txt", "--lang", "en"]),
        r#""text": "en""#,
    );
}

#[test]
fn any_source_reads_legacy_text_and_only_a_guess_depends_on_the_language() {
    let world = texts(&[], "");
    let parsed = |lang| world.ok(&["index", "--lang", lang]);
    let fetched = || world.ok(&["call", "fetch", "id=text://a.txt", "--lang", "ko"]);
    world.write("texts/b.txt", b"\xff\xfea\0");
    assert_has(&parsed("en"), "1 parsed now");
    assert_has(&parsed("ko"), "0 parsed now");

    world.write("texts/a.txt", encoding_rs::EUC_KR.encode("환불").0);
    assert_has(&parsed("en"), "1 parsed now");
    assert_has(&parsed("ko"), "1 parsed now");
    assert_has(&fetched(), "환불");
    assert_has(&fetched(), "guessed to be CP949");

    configure(
        &world,
        "folders.texts = 'texts'\nsettings.encoding = 'cp949'",
    );
    assert_has(&fetched(), "환불");
    assert_lacks(&fetched(), "guessed");
    assert_has(&parsed("en"), "0 parsed now");
}
