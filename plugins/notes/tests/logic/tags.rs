//! Adding, removing and renaming tags.

use notedock_notes::edit::{Edit, tags};
use notedock_notes::ids::Kind;
use notedock_notes::markdown::Structure;

use crate::edits::edited;

pub fn renamed(kind: Kind, note: &str, from: &str, to: &str) -> String {
    let renamed = tags::rename(kind, note.as_bytes(), from, to).unwrap();
    renamed.map_or(note.to_owned(), |renamed| {
        String::from_utf8(renamed.bytes).unwrap()
    })
}

#[test]
fn emoji_make_tags() {
    assert_eq!(
        Structure::parse("#⭐ #todo⏰ #a，b").tags,
        ["⭐", "todo⏰", "a，b"]
    );
}

#[test]
fn a_tag_is_added_once_and_must_be_one() {
    let add = |note, tag| edited(note, Edit::AddTag { tag });
    assert_eq!(add("x", "#a").unwrap(), "---\ntags:\n  - a\n---\nx");
    assert_eq!(
        add("---\nTags: a, b\n---\n", "c").unwrap(),
        "---\nTags:\n  - a\n  - b\n  - c\n---\n"
    );
    assert_eq!(add("#A", "a").unwrap(), "#A");
    for tag in ["a b", "123", "", "a//b"] {
        assert!(add("x", tag).unwrap_err().contains("not a tag"), "{tag}");
    }
}

#[test]
fn a_tag_is_removed_everywhere_but_nested_ones_stay() {
    let remove = |note| edited(note, Edit::RemoveTag { tag: "a" });
    assert_eq!(
        remove("---\ntags: [a, b]\n---\nx #a y #a/b #A\n#a\n`#a`").unwrap(),
        "---\ntags: [b]\n---\nx y #a/b\n`#a`"
    );
    assert_eq!(remove("tags:: [[a]], b\n").unwrap(), "tags:: b\n");
    assert!(remove("#ab").unwrap_err().contains("no tag"));
}

#[test]
fn a_rename_merges_and_reaches_fields_and_cards() {
    let rename = |kind, note| renamed(kind, note, "a", "z");
    assert_eq!(
        rename(
            Kind::Markdown,
            "---\ntags: [a, z, A/b] # why\n---\n#ab #x/a"
        ),
        "---\ntags: [z, z/b] # why\n---\n#ab #x/a"
    );
    assert_eq!(
        rename(Kind::Markdown, "tags:: a, [[a/b]], #a\n"),
        "tags:: z, [[z/b]], #z\n"
    );
    assert_eq!(
        rename(
            Kind::Canvas,
            r##"{"nodes": [{"text": "x\n#a", "color": "#a"}]}"##
        ),
        r##"{"nodes": [{"text": "x\n#z", "color": "#a"}]}"##
    );
}
