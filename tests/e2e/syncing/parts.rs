//! A large file is parsed in parts, and only those that changed are parsed again.

use super::*;

const PART: usize = 1 << 18;

fn log(words: &[&str]) -> String {
    words
        .iter()
        .map(|word| word.to_string() + &" ".repeat(PART - word.len()))
        .collect()
}

fn logs() -> World {
    let world = World::new();
    world
        .write("logs/a.log", log(&["ant", "bee", "cat", "dog", "eel"]))
        .config(&entry("folders.logs = 'logs'"));
    world
}

/// How often each of the first parts was parsed.
fn parses(client: &mut Client) -> [usize; 6] {
    std::array::from_fn(|part| {
        said(
            client,
            "remember",
            json!({"key": (part * PART).to_string()}),
        )
        .len()
    })
}

#[test]
fn only_new_and_changed_parts_are_parsed_and_what_is_gone_leaves() {
    let world = logs();
    let mut client = world.serve(&[]);
    assert_eq!(
        found(&mut client, "cat"),
        [format!("log://a.log/{}", 2 * PART)]
    );
    world.write(
        "logs/a.log",
        log(&["ant", "bee", "cow", "dog", "eel", "fox"]),
    );
    eventually("the new part is found", || {
        !found(&mut client, "fox").is_empty()
    });
    assert_eq!(parses(&mut client), [1, 1, 2, 1, 1, 1]);
    assert!(found(&mut client, "cat").is_empty());

    world.write("logs/a.log", "gnu");
    eventually("the small file is found", || {
        !found(&mut client, "gnu").is_empty()
    });
    assert!(found(&mut client, "dog").is_empty());
    world.write("logs/a.log", log(&["ant", "bee", "cat", "dog", "eel"]));
    eventually("it is large again", || {
        !found(&mut client, "dog").is_empty()
    });
    assert!(found(&mut client, "gnu").is_empty());
    std::fs::remove_file(world.path("logs/a.log")).unwrap();
    eventually("its parts are gone", || {
        found(&mut client, "dog").is_empty()
    });
}

#[test]
fn a_part_that_fails_is_named_and_costs_no_other_part() {
    let world = logs();
    world.write("logs/a.log", log(&["ant", "broken", "cat", "dog", "eel"]));
    assert_has(&world.ok(&["index"]), "a.log: a part is broken");
    assert_has(&world.ok(&["index"]), "4 documents; 0 parsed now");
    world.write("logs/a.log", log(&["ant", "bee", "cat", "dog", "eel"]));
    assert_lacks(&world.ok(&["index"]), "broken");
    assert_eq!(parses(&mut world.serve(&[])), [1, 2, 1, 1, 1, 0]);
}

#[test]
fn a_plugin_that_was_built_for_1_2_0_keeps_working() {
    let world = logs();
    let frozen = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/released/latest-1.2.0.wasm"
    );
    world.config(&entry("folders.logs = 'logs'").replace(
        &json!(fixture("latest")).to_string(),
        &json!(frozen).to_string(),
    ));
    let mut client = world.serve(&[]);
    assert_eq!(
        said(&mut client, "imports", json!({"path": "a.log"})),
        "2030-01-31 5 true"
    );
    assert_eq!(
        client.ok("query_tables", json!({"sql": "SELECT file FROM logs"}))["rows"],
        json!([["a.log"]])
    );
}

#[test]
fn a_very_large_file_that_grew_shows_its_new_part_first_and_then_what_changed_in_place() {
    let (world, mut words) = (logs(), vec!["ant"; 260]);
    words[1] = "bee";
    world.write("logs/a.log", log(&words)).ok(&["index"]);
    let mut client = world.serve(&[]);
    assert_eq!(found(&mut client, "bee").len(), 1);
    words[1] = "cow";
    words.push("fox");
    let save_and_find = |client: &mut Client, words: &[&str]| {
        world.write("logs/a.tmp", log(words));
        std::fs::rename(world.path("logs/a.tmp"), world.path("logs/a.log")).unwrap();
        eventually("the new part is found", || {
            !found(client, words[words.len() - 1]).is_empty()
        });
    };
    save_and_find(&mut client, &words);
    eventually("the changed part is found", || {
        !found(&mut client, "cow").is_empty()
    });
    assert!(found(&mut client, "bee").is_empty());
    assert_eq!(parses(&mut client), [1, 2, 1, 1, 1, 1]);

    // A server that ends before its check leaves that to the next.
    words[2] = "dog";
    words.push("gnu");
    save_and_find(&mut client, &words);
    drop(client);
    assert_eq!(found(&mut world.serve(&[]), "dog").len(), 1);
}
