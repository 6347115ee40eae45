//! Search by meaning, with a tiny model.

use super::*;
use crate::support::{assert_has, assert_lacks};

pub const WITH_MODEL: [&str; 5] = ["--notes", "vault", "--write", "--model", "model"];

/// A world whose notes all have their vectors.
fn embedded(files: &[(&str, &str)]) -> World {
    let world = vault(files);
    world
        .model("model")
        .ok(&[&["index"], &WITH_MODEL[..]].concat());
    world
}

fn hits(client: &mut Client, arguments: Value) -> Vec<String> {
    let reply = client.ok("search_notes", arguments);
    let ids = column(&reply["hits"], "id").into_iter();
    ids.zip(column(&reply["hits"], "matched"))
        .map(|(id, by)| format!("{id} {by}"))
        .collect()
}

#[test]
fn a_note_is_found_in_other_words_and_says_how() {
    let world = embedded(&[
        ("a.md", "my car broke"),
        ("b.md", "새 자동차 계약"),
        ("c.md", "the dog barked"),
        ("d.md", "a case for the doctor"),
    ]);
    let mut client = world.serve(&WITH_MODEL);
    assert_eq!(
        hits(&mut client, json!({"query": "automobile"})),
        ["a meaning", "b meaning"]
    );
    assert_eq!(
        hits(&mut client, json!({"query": "car"})),
        ["a both", "b meaning"]
    );
    assert_eq!(
        hits(&mut client, json!({"query": "car", "mode": "words"})),
        ["a words"]
    );
    assert_eq!(
        hits(
            &mut client,
            json!({"query": "barked 의사", "mode": "meaning"})
        ),
        ["d meaning"]
    );
    assert_eq!(hits(&mut client, json!({"like": "a"})), ["b meaning"]);
    assert_eq!(search(&mut client, "automobile").get("weak"), None);
    // The model knows it, so it is not a typo for `case`.
    assert_eq!(search(&mut client, "cash").get("corrected"), None);
}

#[test]
fn a_hit_by_meaning_shows_its_passage() {
    let text = "# Diary\n\n## Monday\n\nWalked the dog.\n\n## Tuesday\n\nSaw the doctor at noon.\n";
    let world = embedded(&[("diary.md", text)]);
    let hit = &search(&mut world.serve(&WITH_MODEL), "physician")["hits"][0];
    assert_eq!(
        (&hit["heading"], &hit["line"]),
        (&json!("Tuesday"), &json!(7))
    );
    assert_has(hit["snippet"].as_str().unwrap(), "Saw the doctor");
}

#[test]
fn operators_filter_in_every_mode() {
    let world = embedded(&[
        ("a.md", "car draft #old"),
        ("b.md", "red car #new"),
        ("c.md", "car, red"),
    ]);
    let mut client = world.serve(&WITH_MODEL);
    for mode in ["auto", "meaning"] {
        for (operator, left) in [
            ("-draft", &["b", "c"][..]),
            ("tag:old", &["a"]),
            ("\"red car\"", &["b"]),
            ("content:red", &["b", "c"]),
            ("/dra.t/", &["a"]),
            ("path:none", &[]),
        ] {
            let reply = client.ok(
                "search_notes",
                json!({"query": format!("automobile {operator}"), "mode": mode}),
            );
            let mut ids = column(&reply["hits"], "id");
            ids.sort();
            assert_eq!(ids, left, "{mode} {operator}");
        }
    }
}

#[test]
fn an_exact_file_name_or_identifier_comes_first() {
    let world = embedded(&[
        ("Car.md", "# Pets\nthe dog and the puppy"),
        ("b.md", "car automobile"),
        ("c.md", "dog dog dog dog car CAR-17"),
    ]);
    let mut client = world.serve(&WITH_MODEL);
    for mode in ["auto", "meaning"] {
        for (query, first) in [("car", "Car"), ("CAR-17", "c")] {
            assert_eq!(
                client.ok("search_notes", json!({"query": query, "mode": mode}))["hits"][0]["id"],
                first,
                "{mode}"
            );
        }
    }
}

#[test]
fn a_query_about_nothing_in_the_vault_has_few_hits_and_is_marked() {
    let notes =
        ["car", "dog", "sea", "cash", "doctor", "puppy"].map(|word| (format!("{word}.md"), word));
    let world = embedded(&notes.each_ref().map(|(name, text)| (name.as_str(), *text)));
    let reply = search(&mut world.serve(&WITH_MODEL), "volcano");
    assert_eq!(reply["weak"], true);
    assert!(reply["total"].as_u64().unwrap() <= 3, "{reply}");
}

#[test]
fn roots_bind_hits_by_meaning_after_a_wider_scope_was_embedded() {
    let world = embedded(&[
        ("open/a.md", "the sea and some cash"),
        ("shut/b.md", "my salary"),
    ]);
    assert_eq!(found(&mut world.serve(&WITH_MODEL), "money")[0], "shut/b");
    let mut client = world.serve_to(
        Profile::default().with_roots(&[world.uri("vault/open")]),
        &WITH_MODEL,
    );
    for arguments in [
        json!({"query": "money"}),
        json!({"query": "money", "mode": "meaning"}),
        json!({"like": "open/a"}),
    ] {
        assert_lacks(&client.ok("search_notes", arguments).to_string(), "shut");
    }
    assert_eq!(found(&mut client, "money"), ["open/a"]);
    client.fails("search_notes", json!({"like": "shut/b"}));
}

#[test]
fn search_goes_by_meaning_across_sources() {
    let world = vault(&[("a.md", "my dog"), ("b.md", "the sea")]);
    world.model("model").write("other/b.md", "a puppy").config(
        "model = 'model'\n[plugins.notes]\nfolders.vault = 'vault'\n\
         [plugins.other]\nbundled = 'notes'\nprefix = 'o_'\nscheme = 'other'\nfolders.vault = 'other'",
    );
    world.ok(&["index"]);
    let mut client = world.serve(&[]);
    let reply = client.ok("search", json!({"query": "puppy"}));
    assert_eq!(column(&reply["hits"], "id"), ["other://b", "note://a"]);
    assert_eq!(column(&reply["hits"], "matched"), ["both", "meaning"]);
    assert_eq!(
        column(
            &client.ok("search", json!({"like": "other://b"}))["hits"],
            "id"
        ),
        ["note://a"]
    );
    assert_eq!(
        client.ok("search", json!({"query": "pupyp", "mode": "words"}))["corrected"],
        "puppy"
    );
}

#[test]
fn a_server_takes_up_a_model_and_an_edit_as_they_come() {
    let world = vault(&[("a.md", "my car")]);
    let mut client = world.model("model").serve(&WRITABLE);
    let reply = client.ok("search_notes", json!({"query": "car", "mode": "meaning"}));
    assert_eq!(reply["hits"][0]["matched"], "words");
    assert_has(reply["notice"].as_str().unwrap(), "notedock model add");

    world.config("model = 'model'");
    crate::support::eventually("a hit by meaning", || {
        found(&mut client, "automobile") == ["a"]
    });
    world.write("vault/b.md", "the sea");
    crate::support::eventually("the new note", || {
        hits(&mut client, json!({"query": "ocean"})) == ["b meaning"]
    });

    world.config("model = 'gone'");
    let reply = search(&mut client, "car");
    assert_eq!(reply["hits"][0]["matched"], "words");
    assert_has(reply["notice"].as_str().unwrap(), "cannot use the model");
}

#[test]
fn a_file_name_counts_by_its_meaning_and_comes_first_with_its_extension() {
    let world = embedded(&[
        ("home/car insurance.md", "Due in May."),
        ("Kyoto.md", "By the sea."),
        ("a.md", "See Kyoto.md, and Kyoto.md again. md"),
        ("b.md", "the dog barked"),
    ]);
    let mut client = world.serve(&WITH_MODEL);
    assert_eq!(
        hits(&mut client, json!({"query": "자동차"})),
        ["home/car insurance meaning"]
    );
    for (query, id) in [
        ("Kyoto.md", "Kyoto"),
        ("home/car insurance.md", "home/car insurance"),
    ] {
        for mode in ["auto", "words", "meaning"] {
            let reply = client.ok("search_notes", json!({"query": query, "mode": mode}));
            assert_eq!(
                (&reply["hits"][0]["id"], reply.get("weak")),
                (&json!(id), None),
                "{mode} {reply}"
            );
        }
    }
}

#[test]
fn meaning_goes_by_words_under_or_and_by_a_corrected_word() {
    let world = embedded(&[
        ("a.md", "my car #x"),
        ("b.md", "a dog #x"),
        ("c.md", "an automobile"),
        ("d.md", "the sea #x"),
    ]);
    let mut client = world.serve(&WITH_MODEL);
    let mut either = hits(&mut client, json!({"query": "(자동차 OR puppy) tag:x"}));
    either.sort();
    assert_eq!(either, ["a meaning", "b meaning"]);
    assert_eq!(
        hits(&mut client, json!({"query": "automobiel"})),
        ["c both", "a meaning"]
    );
}
