//! Fixing links when a note moves.

use notedock_notes::links::{Files, Move, link_keys, name_key};
use notedock_notes::markdown::Structure;

/// `text`, the note at `source`, after `from` has moved to `to`.
fn after(from: &str, to: &str, source: &str, text: &str) -> Result<String, String> {
    let mut files = Files::default();
    for path in [
        "a/old.md",
        "a/src.md",
        "a/pic.png",
        "a/why?.md",
        "b/other.md",
        "b/deep/twin.md",
        "c/twin.md",
    ] {
        files.add(path.to_owned());
    }
    let relinked = Move::new(&files, from, to, false).relink(source, text.as_bytes())?;
    Ok(relinked.map_or(text.to_owned(), |relinked| {
        String::from_utf8(relinked.bytes).unwrap()
    }))
}

#[test]
fn each_kind_of_link_follows_in_its_own_style() {
    for (old, new) in [
        (
            "[[old]] ![[OLD#H|t]] [[a/old.md#^b]]",
            "[[new one]] ![[new one#H|t]] [[z/new one.md#^b]]",
        ),
        (
            "[[old|Plan [draft]]] [[old#A [x]]] [[old|a [b]]",
            "[[new one|Plan [draft]]] [[new one#A [x]]] [[new one|a [b]]",
        ),
        ("[x](../a/old.md?raw=1#h)", "[x](../z/new%20one.md?raw=1#h)"),
        (
            "---\nup:\n\n    - \"[x](old.md)\"\n---\n",
            "---\nup:\n\n    - \"[x](../z/new%20one.md)\"\n---\n",
        ),
        (
            "---\nSee [x](old.md), `[[old]]`\n\n---\n",
            "---\nSee [x](../z/new%20one.md), `[[old]]`\n\n---\n",
        ),
        ("| [[old\\|t]] |\n|-|", "| [[new one\\|t]] |\n|-|"),
        (
            "[t](old.md#h \"x\") [t](<./old.md>) [t](/a/old.md)",
            "[t](../z/new%20one.md#h \"x\") [t](<../z/new one.md>) [t](/z/new%20one.md)",
        ),
        (
            "[![i](pic.png)](old) [r]\n\n[r]: old.md",
            "[![i](pic.png)](../z/new%20one) [r]\n\n[r]: ../z/new%20one.md",
        ),
        (
            "---\nup: \"[[old]]\"\n---\n",
            "---\nup: \"[[new one]]\"\n---\n",
        ),
    ] {
        assert_eq!(
            after("a/old.md", "z/new one.md", "a/src.md", old).unwrap(),
            new
        );
    }
}

#[test]
fn code_other_notes_and_the_web_are_left_alone() {
    let text = "`[[old]]` \\[[old]] [[older]] [[b/old]] [t](https://x.org/old.md)\n```\n[t](old.md)\n```\n";
    assert_eq!(
        after("a/old.md", "z/new.md", "a/src.md", text).unwrap(),
        text
    );
}

#[test]
fn the_moved_notes_own_links_are_rebased() {
    let text = "![](pic.png) [o](../b/other.md) [[src]] [[old#H]] [h](#h) [g](../gone.md)";
    let expected =
        "![](../../a/pic.png) [o](../../b/other.md) [[src]] [[new#H]] [h](#h) [g](../../gone.md)";
    assert_eq!(
        after("a/old.md", "y/z/new.md", "a/old.md", text).unwrap(),
        expected
    );
}

#[test]
fn a_name_that_stops_being_unique_gets_its_path() {
    assert_eq!(
        after("a/old.md", "a/other.md", "a/src.md", "[[old]] [[other]]").unwrap(),
        "[[a/other]] [[b/other]]"
    );
    assert_eq!(
        after("b/other.md", "c/other.md", "b/other.md", "[[twin]]").unwrap(),
        "[[b/deep/twin]]"
    );
}

#[test]
fn a_name_that_a_link_cannot_hold_is_refused() {
    assert!(
        after("a/old.md", "c#.md", "a/src.md", "[[old]]")
            .unwrap_err()
            .contains("'#'")
    );
    assert!(
        after(
            "a/old.md",
            "a\"b.md",
            "a/src.md",
            "---\nup: \"[[old]]\"\n---\n"
        )
        .unwrap_err()
        .contains("YAML")
    );
    assert_eq!(
        after("a/old.md", "a/c#.md", "a/src.md", "[t](old.md)").unwrap(),
        "[t](c%23.md)"
    );
    assert_eq!(
        after(
            "a/old.md",
            "it's.md",
            "a/src.md",
            "---\nup: '[[old]]'\n---\n"
        )
        .unwrap(),
        "---\nup: '[[it''s]]'\n---\n"
    );
}

#[test]
fn links_to_what_is_not_listed_are_rebased_too() {
    let moved = |text| after("a/old.md", "z/new.md", "a/old.md", text).unwrap();
    assert_eq!(
        moved("![](.files/i.png) [d](assets/) [d](assets) [u](../) ![a](pic.png?raw=a/b)"),
        "![](../a/.files/i.png) [d](../a/assets/) [d](../a/assets) [u](../) ![a](../a/pic.png?raw=a/b)"
    );
    let others = "[p](?page=2) [t]({{url}}) [w](www.example.com) [[Film]](1999)\n\n[Ann]: hello.\n";
    assert_eq!(moved(others), others);
}

#[test]
fn a_question_mark_may_be_part_of_a_name() {
    let text = "[q](why?.md) [q](why%3F.md?raw=1)";
    assert_eq!(
        after("a/why?.md", "a/so.md", "a/src.md", text).unwrap(),
        "[q](so.md) [q](so.md?raw=1)"
    );
    for link in Structure::parse(text).links {
        assert!(link_keys("a/why?.md").any(|key| key == name_key(&link.path)));
    }
}

#[test]
fn only_a_link_to_what_would_be_listed_is_known_to_be_broken() {
    let mut files = Files::default();
    files.add("a/art/i.png".into());
    let links = Structure::parse(
        "[a](.files/i.png) [b](art) [c](empty/) [d](../../x) [e](gone.md) [[art]]",
    )
    .links;
    let places: Vec<_> = links
        .iter()
        .filter_map(|link| files.unlisted("a/n.md", link))
        .collect();
    assert_eq!(places, ["a/.files/i.png", "a/art", "a/empty", "../x"]);
}

#[test]
fn an_id_is_refused_in_any_scheme_but_the_operators() {
    assert!(notedock_notes::ids::readings("note://todo", "work").is_err());
    assert!(notedock_notes::ids::new_path("note://todo", "work").is_err());
    assert_eq!(
        notedock_notes::ids::readings("work://todo", "work").unwrap(),
        ["todo"]
    );
}

#[test]
fn links_into_out_of_and_to_a_moved_folder_follow() {
    assert_eq!(
        after(
            "a",
            "y/z",
            "b/other.md",
            "[[old]] [[a/old]] ![](../a/pic.png) [d](../a/)"
        )
        .unwrap(),
        "[[old]] [[y/z/old]] ![](../y/z/pic.png) [d](../y/z/)"
    );
    assert_eq!(
        after(
            "a",
            "y/z",
            "a/src.md",
            "![](pic.png) [g](gone.md) [o](../b/other.md) ![](.hid/i.png)"
        )
        .unwrap(),
        "![](pic.png) [g](gone.md) [o](../../b/other.md) ![](../../a/.hid/i.png)"
    );
}

#[test]
fn obsidian_reads_a_markdown_link_from_the_top_first() {
    for (in_obsidian, fixed) in [(true, Some("[g](Done/Goal.md)")), (false, None)] {
        let mut files = Files::new(in_obsidian);
        for path in ["Projects/Goal.md", "n/Projects/Goal.md", "n/a.md"] {
            files.add(path.into());
        }
        let moving = Move::new(&files, "Projects/Goal.md", "Done/Goal.md", false);
        let relinked = moving.relink("n/a.md", b"[g](Projects/Goal.md)").unwrap();
        assert_eq!(
            relinked.map(|note| note.bytes),
            fixed.map(|text| text.into())
        );
    }
}

#[test]
fn a_path_is_taken_as_the_disk_spells_it() {
    let mut files = Files::default();
    files.add("Cafe\u{301}/Idea.md".into());
    assert_eq!(files.stored("café/idea.md"), Some("Cafe\u{301}/Idea.md"));
    assert_eq!(
        files.in_stored_folders("CAFÉ/new/b.md"),
        "Cafe\u{301}/new/b.md"
    );
}
