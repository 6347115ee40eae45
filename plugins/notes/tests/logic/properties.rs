//! Setting and removing properties.

use notedock_notes::edit::Edit;
use serde_json::{Value, json};

use crate::edits::edited;

fn set(yaml: &str, key: &str, value: Value) -> Result<String, String> {
    let note = edited(
        &format!("---\n{yaml}---\nbody"),
        Edit::SetProperty { key, value: &value },
    )?;
    Ok(note
        .strip_prefix("---\n")
        .unwrap()
        .strip_suffix("---\nbody")
        .unwrap()
        .to_owned())
}

#[test]
fn a_note_without_front_matter_gets_some() {
    let note = edited(
        "\u{feff}# A\r\n",
        Edit::SetProperty {
            key: "done",
            value: &json!(true),
        },
    );
    assert_eq!(note.unwrap(), "\u{feff}---\r\ndone: true\r\n---\r\n# A\r\n");
}

#[test]
fn text_that_yaml_would_take_for_something_else_is_quoted() {
    for text in [
        "007", "no", "1e3", "a: b", "x # y", "[[Link]]", "", " x", "~", "*a", "12:30",
    ] {
        assert_eq!(
            set("", "k", json!(text)).unwrap(),
            format!("k: \"{text}\"\n")
        );
    }
    assert_eq!(
        set("", "k", json!("a\n---\nb: c")).unwrap(),
        "k: \"a\\n---\\nb: c\"\n"
    );
    assert_eq!(set("", "k", json!("진행 중")).unwrap(), "k: 진행 중\n");
    assert_eq!(
        set("", "k", json!("2031-04-05")).unwrap(),
        "k: 2031-04-05\n"
    );
    assert_eq!(set("", "k", json!(7)).unwrap(), "k: 7\n");
}

#[test]
fn a_changed_property_keeps_its_place_comment_and_style() {
    assert_eq!(
        set("a: 'x # y'  # why\n# next\nb: 2\n", "a", json!("z")).unwrap(),
        "a: z  # why\n# next\nb: 2\n"
    );
    assert_eq!(
        set("t: [a]\n", "t", json!(["a", "b, c"])).unwrap(),
        "t: [a, \"b, c\"]\n"
    );
    assert_eq!(
        set("t:\n- a\n\nu: 1\n", "t", json!(["b", "c"])).unwrap(),
        "t:\n- b\n- c\n\nu: 1\n"
    );
    assert_eq!(
        set("\"a:b\": |\n  x\n  # y\nc: 1\n", "a:b", json!(1)).unwrap(),
        "\"a:b\": 1\nc: 1\n"
    );
    assert_eq!(
        set("n:\n  k: 1\n", "k", json!(2)).unwrap(),
        "n:\n  k: 1\nk: 2\n"
    );
    assert_eq!(
        set("on: {{date}}\n", "k", json!(2)).unwrap(),
        "on: {{date}}\nk: 2\n"
    );
}

#[test]
fn a_json_array_of_scalars_sent_as_a_string_is_a_list() {
    assert_eq!(set("", "tags", json!("[\"a\"]")).unwrap(), "tags:\n  - a\n");
    assert_eq!(
        set("", "k", json!("[1, \"b\"]")).unwrap(),
        "k:\n  - 1\n  - b\n"
    );
    for text in ["[[Plan]]", "[[2031]]", "[draft]", "[null]"] {
        assert_eq!(
            set("", "k", json!(text)).unwrap(),
            format!("k: \"{text}\"\n")
        );
    }
}

#[test]
fn removing_a_property_takes_only_its_lines() {
    let note = "---\na:\n  - 1\n  - 2\n# about b\nb: 01\n---\n";
    assert_eq!(
        edited(note, Edit::RemoveProperty { key: "a" }).unwrap(),
        "---\n# about b\nb: 01\n---\n"
    );
    assert!(
        edited(note, Edit::RemoveProperty { key: "c" })
            .unwrap_err()
            .contains("a, b")
    );
}

#[test]
fn front_matter_that_cannot_change_safely_is_refused() {
    assert!(
        set("a: [b\n", "k", json!(1))
            .unwrap_err()
            .contains("not valid YAML")
    );
    assert!(
        set("a: 1\na: 2\n", "a", json!(1))
            .unwrap_err()
            .contains("twice")
    );
    assert!(
        set("{a: 1, b: 2}\n", "a", json!(3))
            .unwrap_err()
            .contains("cannot change alone")
    );
    assert!(
        set("a: &x 1\nb: *x\n", "a", json!(3))
            .unwrap_err()
            .contains("cannot change alone")
    );
}

#[test]
fn a_removal_that_would_take_another_property_along_is_refused() {
    let cause = edited(
        "---\n{a: 1, b: 2}\n---\n",
        Edit::RemoveProperty { key: "b" },
    );
    assert!(cause.unwrap_err().contains("cannot change alone"));
}

#[test]
fn a_boolean_or_number_sent_as_a_string_stays_bare_in_the_place_of_one() {
    for (old, text, new) in [
        ("false", "true", "true"),
        ("3", "5", "5"),
        ("1.50", "-2.5", "-2.5"),
        ("3", "01234", "\"01234\""),
        ("3", "1.10", "\"1.10\""),
        ("3", "true", "\"true\""),
        ("true", "5", "\"5\""),
        ("\"3\"", "5", "\"5\""),
        ("0042", "5", "\"5\""),
    ] {
        assert_eq!(
            set(&format!("k: {old}\n"), "k", json!(text)).unwrap(),
            format!("k: {new}\n")
        );
    }
}

#[test]
fn a_date_with_a_time_stays_bare() {
    for text in [
        "2031-04-05T10:30",
        "2031-04-05T10:30:00Z",
        "2031-04-05T10:30:00.5+09:00",
    ] {
        assert_eq!(set("", "k", json!(text)).unwrap(), format!("k: {text}\n"));
    }
    assert_eq!(
        set("", "k", json!("2031-04-05T99:30")).unwrap(),
        "k: \"2031-04-05T99:30\"\n"
    );
}

#[test]
fn comments_in_a_list_stay_with_their_items() {
    let old = "t: # all\n  # on a\n  - a\n  # on b\n  - b\n  # on c\n  - 'c # d' # beside\nu: 1\n";
    assert_eq!(
        set(old, "t", json!(["c # d", "new", "a"])).unwrap(),
        "t: # all\n  # on c\n  - \"c # d\" # beside\n  - new\n  # on a\n  - a\nu: 1\n"
    );
}

#[test]
fn toml_front_matter_is_refused() {
    let edit = Edit::SetProperty {
        key: "k",
        value: &json!(1),
    };
    assert!(
        edited("+++\nk = 2\n+++\n", edit)
            .unwrap_err()
            .contains("TOML")
    );
}

#[test]
fn the_properties_that_obsidian_reads_only_as_lists_become_lists() {
    for (key, text, list) in [
        ("tags", "a, #b c", "  - a\n  - b\n  - c\n"),
        ("tags", "a", "  - a\n"),
        ("aliases", "Big Plan, b", "  - Big Plan\n  - b\n"),
        ("cssclasses", "wide", "  - wide\n"),
    ] {
        assert_eq!(
            set("", key, json!(text)).unwrap(),
            format!("{key}:\n{list}")
        );
    }
}

#[test]
fn front_matter_below_blank_lines_is_edited_but_prose_between_rules_is_not() {
    let set = |note| {
        edited(
            note,
            Edit::SetProperty {
                key: "k",
                value: &json!(1),
            },
        )
        .unwrap()
    };
    assert_eq!(
        set("\n---\ntags: verse\n---\nx"),
        "\n---\ntags: verse\nk: 1\n---\nx"
    );
    assert_eq!(
        set("\n---\nA poem\n---\n"),
        "---\nk: 1\n---\n\n---\nA poem\n---\n"
    );
}
