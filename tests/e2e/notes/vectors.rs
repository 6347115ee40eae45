//! What is embedded, when, and what stays on disk.

use super::{meaning::WITH_MODEL, *};
use crate::support::{assert_has, eventually};
use std::{fs::File, path::PathBuf};

/// A note with a passage in each of its sections.
fn sections(name: &str, count: usize) -> String {
    (0..count)
        .map(|number| format!("## Part {number}\n\nThe {name} car, number {number}.\n\n"))
        .collect()
}

/// How many passages `notedock index` had to embed.
fn index(world: &World, flags: &[&str]) -> usize {
    let report = world.ok(&[&["index"], flags].concat());
    let last = report.lines().last().unwrap();
    last.split_once("; ")
        .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok())
        .expect(&report)
}

fn store(world: &World) -> PathBuf {
    let mut stores = fs::read_dir(world.path("state/cache/vectors/models")).unwrap();
    stores.next().unwrap().unwrap().path()
}

fn vectors(world: &World) -> usize {
    let store = rusqlite::Connection::open(store(world).join("cache.sqlite")).unwrap();
    store
        .query_one("SELECT count(*) FROM vectors", [], |row| {
            row.get::<_, i64>(0)
        })
        .unwrap() as usize
}

#[test]
fn only_changed_passages_are_embedded_and_deleted_ones_are_evicted() {
    let world = vault(&[
        ("x/a.md", &sections("red", 10)),
        ("x/b.md", &sections("blue", 5)),
    ]);
    world.model("model");
    assert_eq!(
        [index(&world, &WITH_MODEL), index(&world, &WITH_MODEL)],
        [15, 0]
    );

    world.write(
        "vault/x/a.md",
        sections("red", 10).replace("number 4", "number four"),
    );
    assert_eq!((index(&world, &WITH_MODEL), vectors(&world)), (1, 15));
    fs::rename(world.path("vault/x"), world.path("vault/y")).unwrap();
    assert_eq!(index(&world, &WITH_MODEL), 0);
    fs::remove_file(world.path("vault/y/b.md")).unwrap();
    assert_eq!((index(&world, &WITH_MODEL), vectors(&world)), (0, 10));

    assert_eq!(
        index(&world, &["--notes", "vault/y", "--model", "model"]),
        0
    );
    let plugin = format!("{}/plugins/dist/notes.wasm", env!("CARGO_MANIFEST_DIR"));
    // An empty custom section makes it another version.
    world.write(
        "next.wasm",
        [fs::read(plugin).unwrap(), vec![0, 2, 1, b'x']].concat(),
    );
    world.config("model = 'model'\n[plugins.notes]\nfile = 'next.wasm'\nfolders.vault = 'vault'");
    assert_eq!(index(&world, &[]), 0);
}

#[test]
fn two_processes_embed_each_passage_once() {
    let world = vault(&[]);
    world.model("model");
    for number in 0..40 {
        world.write(
            &format!("vault/{number}.md"),
            sections(&format!("c{number}"), 20),
        );
    }
    world.ok(&["index", "--notes", "vault"]);
    let counts = std::thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| index(&world, &WITH_MODEL)))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(
        (counts[0] + counts[1], vectors(&world)),
        (800, 800),
        "{counts:?}"
    );
}

#[test]
fn words_answer_while_vectors_are_missing_and_a_killed_server_resumes() {
    let world = vault(&[("a.md", "the sea")]);
    index(world.model("model"), &WITH_MODEL);
    // As another server would that is stuck on half of the passages.
    let hold = |number: usize| {
        let lock = File::create(store(&world).join(format!("locks/{number}"))).unwrap();
        lock.lock().unwrap();
        lock
    };
    let locks: Vec<File> = (0..32).map(hold).collect();
    world.write("vault/b.md", sections("red", 100));
    let mut client = world.serve(&WITH_MODEL);
    let reply = search(&mut client, "car");
    assert_eq!(
        (&reply["hits"][0]["id"], &reply["hits"][0]["matched"]),
        (&json!("b"), &json!("words"))
    );
    assert_has(
        reply["notice"].as_str().unwrap(),
        "covers 1 of 2 documents so far",
    );
    eventually("some vectors", || vectors(&world) > 20);
    drop((client, locks));

    let kept = vectors(&world);
    assert!(kept < 101);
    assert_eq!(index(&world, &WITH_MODEL), 101 - kept);
    assert_eq!(
        search(&mut world.serve(&WITH_MODEL), "automobile").get("notice"),
        None
    );
}

#[test]
fn a_damaged_store_is_made_anew() {
    let world = vault(&[("a.md", &sections("red", 200))]);
    index(world.model("model"), &WITH_MODEL);
    let file = store(&world).join("cache.sqlite");
    rusqlite::Connection::open(&file)
        .unwrap()
        .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        .unwrap();
    for start in [0, 16384] {
        let mut bytes = fs::read(&file).unwrap();
        bytes[start..].fill(b'x');
        fs::write(&file, bytes).unwrap();
        assert_eq!(index(&world, &WITH_MODEL), 200);
        assert_eq!(vectors(&world), 200);
    }
}
