//! What people have from earlier releases. Nothing in `tests/fixtures/released` is ever rebuilt or
//! edited: a change that fails one of these tests breaks them.

use crate::support::*;
use serde_json::json;
use sha2::{Digest, Sha256};
use std::fs;

const NOTES_SHA256: &str = "54cbc486bfb9390eb97b2fe6e5aa0c40419536b5334f6ee5cd44249af0d49152";
const SOURCE_SHA256: &str = "b8796beeb3f2f94e6e12ed4cf26acdd2aff28b8ddb0dab6fa40d175c4c4baa82";
const SDK_CODE_SHA256: &str = "e93b5097b732281fc69625ea5cad8ade91b5b31c6a084764d7dfc5fccbceb473";

fn released(name: &str) -> String {
    format!(
        "{}/tests/fixtures/released/{name}",
        env!("CARGO_MANIFEST_DIR")
    )
}

#[test]
fn the_first_notes_plugin_works_as_a_strangers() {
    let world = World::new();
    world
        .write("old/a.md", "# 환불\nlantern [[b]]\n")
        .write("old/b.md", "wick\n")
        .write("new/c.md", "lantern");
    world.config(&format!(
        "[plugins.old]\nfile = '{}'\nsha256 = '{NOTES_SHA256}'\nprefix = 'old_'\nscheme = 'old'\n\
         folders.vault = {{ path = 'old', write = true }}\nlimits.source_time = '2m'",
        released("notes-1.0.0.wasm")
    ));
    let mut alone = world.serve(&[]);
    assert_eq!(
        column(
            &alone.ok("search", json!({"query": "환불은"}))["hits"],
            "id"
        ),
        ["old://a"]
    );

    let mut client = world.serve(&["--notes", "new"]);
    client.ok("old_move_note", json!({"id": "b", "to": "wick"}));
    assert_eq!(
        client.ok("fetch", json!({"id": "old://a"}))["text"],
        "# 환불\nlantern [[wick]]\n"
    );
    let search = json!({"query": "lantern"});
    let (old, new) = (
        client.ok("old_search_notes", search.clone()),
        client.ok("search_notes", search.clone()),
    );
    let fields = |reply: &serde_json::Value| {
        reply
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    for (old, new) in [(&old, &new), (&old["hits"][0], &new["hits"][0])] {
        assert!(fields(new).starts_with(&fields(old)), "{old} {new}");
    }
    assert_eq!(
        column(&client.ok("search", search)["hits"], "id"),
        ["note://c", "old://a"]
    );
}

#[test]
fn a_config_with_every_key_of_the_first_release_is_in_force() {
    let world = World::new();
    world
        .write("vault/a.md", "otter")
        .write("vault/private/b.md", "otter")
        .write("vault/.drafts/c.md", "otter");
    world
        .write("data/.keep", "")
        .write("dropped/.keep", "")
        .write("secret", "x".repeat(32));
    world
        .write("report.md", "The report")
        .database("sales.db", "CREATE TABLE t (a)");
    let frozen = format!(
        "{}/tests/fixtures/frozen/plugin.wasm",
        env!("CARGO_MANIFEST_DIR")
    );
    world.write("frozen.wasm", fs::read(frozen).unwrap());
    world.config(&fs::read_to_string(released("config.toml")).unwrap());

    assert_has(&world.ok(&["doctor"]), "Faults: 0.");
    let mut client = world.serve(&[]);
    assert_eq!(
        client.ok("my_search_notes", json!({"query": "otter"}))["total"],
        2
    );
    assert_eq!(
        client.read("resource://config/report-template").unwrap(),
        "The report"
    );
    let tools = client.tool_names();
    assert!(tools.contains(&"my_edit_note".into()) && !tools.contains(&"my_delete_note".into()));
    assert_has(
        client.ok("use_settings", json!({})).as_str().unwrap(),
        "hello 32 1 true",
    );
    assert_has(&world.read("audit.jsonl"), "my_search_notes");
}

#[test]
fn a_plugin_record_of_the_first_release_is_compared_with_the_next_version() {
    let world = World::new();
    for file in fs::read_dir(released("added")).unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        world.write(
            &format!("state/added/{name}"),
            fs::read(file.path()).unwrap(),
        );
    }
    world.write("vault/a.md", "").config(&format!(
        "[plugins.old]\nfile = 'old.wasm'\nsha256 = '{NOTES_SHA256}'\nfolders.vault = 'vault'\n"
    ));
    let next = format!("{}/plugins/dist/notes.wasm", env!("CARGO_MANIFEST_DIR"));
    world.write("old.wasm", fs::read(next).unwrap());
    let ran = world.run(&["plugin", "add", "old.wasm"]);
    assert_has(&ran.stdout, "- tool search_notes: Search the notes");
    assert_lacks(&ran.stdout, "- tool list_tags");
    assert_lacks(&ran.stdout, "- note source");
}

/// Where the fixtures' made-up user kept her files.
const HOME: &str = "/tmp/ana";

fn copy(world: &World, from: &str, to: &str) {
    for (path, bytes) in tree(released(from).as_ref()) {
        if let Some(bytes) = bytes {
            world.write(&format!("{to}/{path}"), bytes);
        }
    }
}

/// An edit, a move and a delete, and then a move that was killed between its two links. The
/// recorded path is moved into the world, so that no test looks outside it.
fn with_a_history_in_format_1(recorded_in: &str) -> World {
    let world = World::new();
    // The notes were last written before the kill.
    copy(&world, "format-1/notes", "notes");
    for (path, _) in tree(&world.path("notes"))
        .iter()
        .filter(|(_, bytes)| bytes.is_some())
    {
        let file = fs::File::options()
            .write(true)
            .open(world.path("notes").join(path));
        file.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    copy(&world, "format-1/history", "state/history");
    let top = hex::encode(world.path(recorded_in).as_os_str().as_encoded_bytes());
    world.database(
        "state/history/history.sqlite",
        &format!("UPDATE steps SET top = x'{top}'"),
    );
    world
}

#[track_caller]
fn assert_all_of_it_can_be_undone(world: &World) {
    let mut client = world.serve(&["--notes", "notes", "--write"]);
    let listed = client.ok("list_changes", json!({}));
    assert_eq!(
        column(&listed["changes"], "tool"),
        ["delete_note", "move_note", "edit_note"]
    );
    assert_eq!(world.read("notes/work/a.md"), "Before the [[trip]].\n");
    assert_eq!(world.read("notes/trip.md"), "# Trip\n");
    assert_has(&world.ok(&["history", "show", "1"]), "+And a wick.");

    client.ok("undo_change", json!({"change": "3"}));
    world.ok(&["undo"]);
    world.ok(&["undo"]);
    assert_eq!(world.read("notes/old.md"), "Keep this thought.\n");
    assert_eq!(world.read("notes/recipe.md"), "# 김치찌개\nSee [[plan]].\n");
    assert_eq!(world.read("notes/plan.md"), "# Plan\r\nBuy lamp oil.\r\n");
    assert_has(&world.ok(&["doctor"]), "the history is intact");
}

#[test]
fn a_history_in_format_1_is_migrated_and_its_killed_move_is_rolled_back() {
    let world = with_a_history_in_format_1("notes");
    assert_all_of_it_can_be_undone(&world);
}

#[test]
fn a_history_in_format_1_follows_its_vault_to_another_computer() {
    let world = with_a_history_in_format_1("gone");
    assert_has(&world.ok(&["history"]), "old.md -> .trash/old.md");
    assert_has(&world.ok(&["history", "--notes", "notes"]), "delete_note");
    assert_has(
        &world.ok(&["doctor"]),
        "is a copy of the folder of change 4",
    );
    world.ok(&["history", "relocate", "notes", "notes"]);
    assert_all_of_it_can_be_undone(&world);
}

#[test]
fn a_plugin_that_was_pulled_from_a_registry_runs_without_it() {
    let world = World::new();
    copy(&world, "pulled/state", "state");
    let config = fs::read_to_string(released("pulled/config.toml")).unwrap();
    world.config(&config.replace(HOME, "."));
    assert_eq!(
        world.serve(&[]).ok("echo", json!({"text": "hello"})),
        "hello"
    );
    let listed = world.ok(&["plugin", "list"]);
    assert_has(&listed, "/ana/echo:1");
    assert_has(&listed, "signed by the key sha256:609c7e22");
    world.ok(&["plugin", "remove", "echo"]);
    assert_eq!(world.path("state/installed").read_dir().unwrap().count(), 0);
}

#[test]
fn a_config_with_the_keys_that_came_later_is_in_force() {
    let world = World::new();
    world
        .write("vault/a.md", "otter")
        .write("papers/b.txt", "otter");
    world.model("model");
    world.config(&fs::read_to_string(released("config-68f6281.toml")).unwrap());
    world.ok(&["index"]);
    let found = world
        .serve(&[])
        .ok("search", json!({"query": "otter", "mode": "words"}));
    let mut ids = column(&found["results"], "id");
    ids.sort();
    assert_eq!(ids, ["doc://b.txt", "note://a"]);
    assert_has(&world.ok(&["index"]), "ready for search by meaning");
}

/// The workspace compiles it against today's SDK.
#[test]
fn the_sdk_code_of_the_first_release_is_as_it_was() {
    let code = fs::read(released("../frozen/src/lib.rs")).unwrap();
    assert_eq!(hex::encode(Sha256::digest(code)), SDK_CODE_SHA256);
}

#[test]
fn a_plugin_that_uses_all_of_wit_1_1_still_works() {
    for (file, pin) in [
        (
            released("source-1.1.0.wasm"),
            format!("sha256 = '{SOURCE_SHA256}'"),
        ),
        (fixture("source"), String::new()),
    ] {
        let world = World::new();
        for rating in [2, 3, 10] {
            world.write(&format!("texts/{rating}.txt"), format!("!whole\n{rating}"));
        }
        world.config(&format!(
            "[plugins.source]\nfile = '{file}'\n{pin}\nfolders.texts = 'texts'\n\
             folders.desk = {{ path = 'desk', write = true }}"
        ));
        world.write("desk/x/a", "kept");
        let mut client = world.serve(&[]);
        let newest = ["10.txt", "3.txt", "2.txt"];
        assert_eq!(
            client.ok("use_index", json!({})),
            json!({
                "search": {
                    "total": 1, "partial": true, "notices": ["Partial match: no note has unicorn."],
                    "hits": [["3.txt", 3000, "- [ ] mend the net", 3, "Nets", "page 2"]],
                },
                "descending": newest, "after the first": ["3.txt", "10.txt"], "linked": newest, "tagged": newest,
                "days": ["3.txt"], "tags": [["Sea/north", 3]], "names": [["Rating", 3]],
                "got": ["# Nets\n- [ ] mend the net", "{\"Rating\":2}", true],
                "unknown option": "Unsupported",
                "notice": "Skipped, wholly or in part: 10.txt (its end is missing).",
            })
        );
        let query = json!({"query": "walrus task-todo:mend [rating:>3]"});
        assert_eq!(
            column(&client.ok("search", query)["hits"], "id"),
            ["text://10.txt"]
        );

        let steps = json!({"steps": ["whole", "move|x/a|b", "prune|x"]});
        assert_eq!(
            client.ok("take_steps", steps),
            json!({"change": "1", "said": ["true"]})
        );
        let change = json!({"id": "1", "plugin": "source", "tool": "take_steps", "undoes": [], "undone": false, "files": [["Action::Moved", "x/a", "b"]]});
        assert_eq!(
            client.ok("desk_changes", json!({}))["changes"],
            json!([change])
        );
        assert_eq!(client.ok("undo_on_desk", json!({}))["undone"], change);
        assert_eq!(world.read("desk/x/a"), "kept");
    }
}
