//! Fixing links when a note moves.

use notedock_notes::links::{Files, Move};

/// `text`, the note at `source`, after `from` has moved to `to`.
fn after(from: &str, to: &str, source: &str, text: &str) -> Result<String, String> {
    let mut files = Files::default();
    for path in [
        "a/old.md",
        "a/src.md",
        "a/pic.png",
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
