//! The first searches of a large vault do not wait for its whole index.

use super::*;

const NOTES: usize = 4000;

fn large_vault() -> World {
    let world = vault(&[
        ("z/forms.md", "Two OTTERS swam."),
        ("z/markup.md", "An **ot**ter slept."),
        ("z/otter.md", "Only its name has the word."),
        ("z/escaped.md", "---\ntitle: \"\\u006Ftter\"\n---\n"),
        ("z/heron.md", "A kingfisher."),
    ]);
    let wide = "An otter.".encode_utf16().flat_map(u16::to_le_bytes);
    world.write(
        "vault/z/wide.md",
        Vec::from_iter([0xff, 0xfe].into_iter().chain(wide)),
    );
    for number in 0..NOTES {
        world.write(&format!("vault/{number}.md"), "Plain words and no animal.");
    }
    world
}

#[test]
fn a_first_search_has_every_hit_and_says_that_indexing_goes_on() {
    let world = large_vault();
    let mut client = world.serve(&["--notes", "vault"]);
    let early = search(&mut client, "otter");
    assert!(notice(&early).contains("indexed first"), "{early}");
    let mut ids = column(&early["hits"], "id");
    ids.sort();
    assert_eq!(
        ids,
        ["z/escaped", "z/forms", "z/markup", "z/otter", "z/wide"]
    );

    // The right spelling is in a file that has none of the mistyped word's letters in a row.
    assert_eq!(found(&mut client, "kinfgisher"), ["z/heron"]);
    let listed = client.ok("list_notes", json!({"limit": 1}));
    assert_eq!(listed["total"], NOTES + 6);
    assert_eq!(search(&mut client, "otter")["notice"], Value::Null);
}

#[test]
fn an_early_answer_misses_no_new_note_and_keeps_its_notice_when_the_tool_asks_more() {
    let world = large_vault();
    let mut client = world.serve(&["--notes", "vault"]);
    // With `days`, the tool goes on to count the notes.
    let bounded = client.ok("search_notes", json!({"query": "otter", "days": 3}));
    assert!(notice(&bounded).contains("indexed first"), "{bounded}");

    let world = large_vault();
    let mut client = world.serve(&["--notes", "vault"]);
    search(&mut client, "kingfisher");
    world.write("vault/late.md", "An otter.");
    std::thread::sleep(Duration::from_millis(200));
    assert!(found(&mut client, "otter").contains(&"late".into()));
}

#[test]
fn a_first_index_is_left_in_one_segment() {
    let world = large_vault();
    world.ok(&["index", "--notes", "vault"]);
    let files = walkdir::WalkDir::new(world.path("state/cache/data")).into_iter();
    let is_dictionary = |file: &walkdir::DirEntry| file.path().extension() == Some("term".as_ref());
    assert_eq!(files.flatten().filter(is_dictionary).count(), 1);
}
