//! Appending and replacing.

use notedock_notes::edit::{Edit, apply};

pub fn edited(note: &str, edit: Edit) -> Result<String, String> {
    apply(note.as_bytes(), &edit).map(|edited| String::from_utf8(edited.bytes).unwrap())
}

fn append_to(note: &str, section: &str) -> Result<String, String> {
    edited(
        note,
        Edit::Append {
            text: "new",
            section: Some(section),
        },
    )
}

#[test]
fn an_append_starts_its_own_line() {
    let append = |note| {
        edited(
            note,
            Edit::Append {
                text: "new",
                section: None,
            },
        )
        .unwrap()
    };
    assert_eq!(
        [append(""), append("old"), append("old\n")],
        ["new\n", "old\nnew", "old\nnew\n"]
    );
}

#[test]
fn an_append_to_a_section_lands_after_its_last_text() {
    assert_eq!(
        append_to("# A\none\n\n\n# B\n", "A").unwrap(),
        "# A\none\nnew\n\n\n# B\n"
    );
    assert_eq!(
        append_to("# A\n## Sub\none\n# B\n", "# a").unwrap(),
        "# A\n## Sub\none\nnew\n# B\n"
    );
    assert_eq!(
        append_to("# A\n```\n# B\n```\n# B", "B").unwrap(),
        "# A\n```\n# B\n```\n# B\nnew"
    );
    assert_eq!(
        append_to("# A\nB\n===\n", "A").unwrap(),
        "# A\nnew\n\nB\n===\n"
    );
}

#[test]
fn a_section_is_named_with_or_without_its_markup() {
    for name in [
        "Use read_note now",
        "Use `read_note` **now**",
        "## Use `read_note` **now**",
    ] {
        assert!(
            append_to("## Use `read_note` **now**\n", name).is_ok(),
            "{name}"
        );
    }
    assert!(append_to("# a > b\n", "a > b").is_ok());
}

#[test]
fn every_choice_for_an_ambiguous_section_works() {
    let note = "# A\n## Log\n# B\n## Log\n## Log\n";
    let cause = append_to(note, "Log").unwrap_err();
    let choices: Vec<&str> = cause
        .split_once("one of: ")
        .unwrap()
        .1
        .split("; ")
        .collect();
    assert_eq!(choices, ["A > Log", "B > Log @4", "B > Log @5"]);
    assert_eq!(
        append_to(note, choices[1]).unwrap(),
        "# A\n## Log\n# B\n## Log\nnew\n## Log\n"
    );
    assert!(append_to(note, "Gone").unwrap_err().contains("A > Log"));
}

#[test]
fn a_replaced_section_keeps_one_heading_and_its_spacing() {
    let note = "# A\n\nold\n## Sub\nold\n\n# B\nkept\n";
    for text in ["new", "new\n", "# A\n\nnew", "# A\n\nnew\n\n"] {
        assert_eq!(
            edited(note, Edit::ReplaceSection { section: "A", text }).unwrap(),
            "# A\n\nnew\n\n# B\nkept\n",
            "{text:?}"
        );
    }
}

#[test]
fn old_text_must_occur_once() {
    let replace = |note, old| edited(note, Edit::Replace { old, text: "x" });
    assert!(
        replace("a\nb\na\n", "a")
            .unwrap_err()
            .contains("lines 1, 3")
    );
    assert!(replace("aaa", "aa").unwrap_err().contains("2 times"));
    assert!(replace("a", "b").unwrap_err().contains("not found"));
    assert_eq!(replace("a\r\nb\r\nc", "a\nb").unwrap(), "x\r\nc");
}

#[test]
fn the_diff_is_short_and_shows_the_change() {
    let note = format!("{} old end\n", "word ".repeat(500));
    let diff = apply(
        note.as_bytes(),
        &Edit::Replace {
            old: "old",
            text: "new",
        },
    )
    .unwrap()
    .diff;
    assert!(
        diff.contains("old end") && diff.contains("new end") && diff.len() < 300,
        "{diff}"
    );
    let many: String = (0..20_000).map(|number| format!("{number}\n")).collect();
    let diff = apply(b"a\n", &Edit::Rewrite { text: &many }).unwrap().diff;
    assert!(diff.len() < 4000 && diff.ends_with("more lines\n"));
}

#[test]
fn a_rewrite_tells_which_page_it_would_lose() {
    let note: String = (0..4000).map(|number| format!("line {number}\n")).collect();
    let lost = |text: &str| {
        apply(note.as_bytes(), &Edit::Rewrite { text })
            .unwrap()
            .lost_page
    };
    assert_eq!(lost(&note[..15_000]), Some(2));
    assert_eq!(lost(&note[15_000..]), Some(1));
    assert_eq!(lost(&note.replace("line 7\n", "")), None);
}

#[test]
fn a_prepend_lands_below_properties_or_the_heading() {
    let prepend = |note, section, text| edited(note, Edit::Prepend { text, section }).unwrap();
    assert_eq!(
        prepend("---\na: 1\n---\nold", None, "new"),
        "---\na: 1\n---\nnew\nold"
    );
    assert_eq!(
        prepend("alias:: x\n\n- old", None, "- new"),
        "alias:: x\n\n- new\n- old"
    );
    assert_eq!(
        prepend("# A\n\nold\n", Some("A"), "- new"),
        "# A\n\n- new\n\nold\n"
    );
}

#[test]
fn replacing_all_leaves_what_lies_between_as_it_is() {
    let replace = |old| edited("a\r\nb\na\r\n", Edit::ReplaceAll { old, text: "aa" });
    assert_eq!(replace("a").unwrap(), "aa\r\nb\naa\r\n");
    assert!(replace("c").unwrap_err().contains("not found"));
}

#[test]
fn an_embedded_image_goes_only_when_it_is_named() {
    let note = format!(
        "# A\n![](data:image/png;base64,{}) old\n",
        "old+".repeat(23_000)
    );
    let shown = notedock_notes::text::Placeholders::default()
        .shorten(&note)
        .into_owned();
    assert!(shown.len() < 100, "{shown}");
    let expected = note.replace(") old", ") new");
    for edit in [
        Edit::Rewrite {
            text: &shown.replace("old", "new"),
        },
        Edit::Rewrite { text: &expected },
        Edit::ReplaceAll {
            old: "old",
            text: "new",
        },
    ] {
        let result = apply(note.as_bytes(), &edit).unwrap();
        assert!(result.bytes == expected.as_bytes() && result.lost_page.is_none());
    }
    for edit in [
        Edit::Rewrite { text: "x" },
        Edit::ReplaceSection {
            section: "A",
            text: "x",
        },
        Edit::Replace {
            old: "KB",
            text: "",
        },
    ] {
        assert!(edited(&note, edit).unwrap_err().contains("would lose"));
    }
    assert_eq!(
        edited(
            &note,
            Edit::Replace {
                old: &shown[4..],
                text: ""
            }
        )
        .unwrap(),
        "# A\n"
    );
    assert!(
        edited(
            "other",
            Edit::Append {
                text: &shown,
                section: None
            }
        )
        .unwrap_err()
        .contains("another note")
    );
}
