//! Edits beside tables, lists, rules, definitions and other programs' data.

use notedock_notes::edit::Edit;

use crate::edits::edited;

pub const KANBAN: &str = "%% kanban:settings\n```\n{\"kanban-plugin\":\"board\"}\n```\n%%";
const DRAWING: &str = "%%\n## Drawing\n```compressed-json\nN4Ig\n\nLg\n```\n%%";

fn append(note: &str, section: Option<&str>, text: &str) -> String {
    edited(note, Edit::Append { text, section }).unwrap()
}

fn replace(note: &str, section: &str, text: &str) -> String {
    edited(note, Edit::ReplaceSection { section, text }).unwrap()
}

#[test]
fn a_boards_settings_stay_whole_and_last() {
    let board = |cards: &str| format!("## Done\n\n{cards}\n\n{KANBAN}");
    for section in [None, Some("Done")] {
        assert_eq!(
            append(&board("- [x] a"), section, "- [x] b"),
            board("- [x] a\n- [x] b")
        );
    }
    assert_eq!(
        replace(&board("- [x] a"), "Done", "- [x] b"),
        board("- [x] b")
    );
    assert_eq!(
        replace(&board("- [x] a"), "Done", &board("- [x] b")),
        board("- [x] b")
    );
    let changed = board("- [x] b").replace("board", "list");
    assert_eq!(replace(&board("- [x] a"), "Done", &changed), changed);
}

#[test]
fn a_drawing_outlives_edits_of_the_text_above_it() {
    let drawing = |back: &str, labels: &str| {
        format!(
            "---\nexcalidraw-plugin: parsed\n---\n# Back\n{back}\n\n# Excalidraw Data\n## Text Elements\n{labels}\n\n{DRAWING}\n"
        )
    };
    let note = drawing("old", "box ^a1");
    assert_eq!(append(&note, None, "new"), drawing("old\nnew", "box ^a1"));
    assert_eq!(
        replace(&note, "Text Elements", "cup ^a1"),
        drawing("old", "cup ^a1")
    );
}

#[test]
fn a_definition_stays_while_something_cites_it() {
    let note = "# A\nx[^1] [y][Ref]\n# B\nold[^2]\n\n[^1]: one [z]\n[^2]: two\n\nmore\n\n[ref]: a.md\n[z]: b.md\n";
    assert_eq!(
        replace(note, "B", "new"),
        "# A\nx[^1] [y][Ref]\n# B\nnew\n\n[^1]: one [z]\n\n[ref]: a.md\n[z]: b.md\n"
    );
    assert_eq!(
        replace("x[^1]\n# B\nold\n\n[^1]: one\n", "B", "new\n\n[^1]: uno"),
        "x[^1]\n# B\nnew\n\n[^1]: uno\n"
    );
    assert_eq!(
        append("x[^1]\n\n[^1]: one\n", None, "y"),
        "x[^1]\ny\n\n[^1]: one\n"
    );
    assert_eq!(
        append("x[^1]\n\n[^1]: one\n", None, "[^2]: two"),
        "x[^1]\n\n[^1]: one\n[^2]: two\n"
    );
}

#[test]
fn appended_text_joins_only_a_block_of_its_own_kind() {
    let table = "| a |\n|---|\n| 1 |";
    for (old, text, gap) in [
        (table, "New thought.", true),
        (table, "See [[a|b]].", true),
        (table, "| 2 |", false),
        ("> quote", "New thought.", true),
        ("> quote", "> more", false),
        ("> quote", "> [!tip] Own", true),
        ("- item", "New thought.", true),
        ("- item ^id", "- next", false),
        ("1. item", "2. next", false),
        ("- item", "  - inner", false),
        ("claim. ^id", "New thought.", true),
        ("<div>x</div>", "New thought.", true),
        ("plain", "line", false),
        ("plain", "---\nsig", true),
        ("plain", "===", true),
        ("plain", "Title\n===", true),
        ("plain", table, true),
    ] {
        let gap = if gap { "\n\n" } else { "\n" };
        assert_eq!(
            append(&format!("{old}\n"), None, text),
            format!("{old}{gap}{text}\n")
        );
        assert_eq!(append(old, None, text), format!("{old}{gap}{text}"));
    }
}

#[test]
fn a_rule_between_sections_stays_between_them() {
    let note = |tasks: &str| format!("# Todo\n\n{tasks}\n\n---\n\n# Out");
    assert_eq!(
        append(&note("- [ ] a"), Some("Todo"), "- [ ] b"),
        note("- [ ] a\n- [ ] b")
    );
    assert_eq!(
        replace(&note("- [ ] a"), "Todo", "- [ ] b"),
        note("- [ ] b")
    );
    assert_eq!(replace(&note("- [ ] a"), "Todo", "b\n\n---"), note("b"));
    assert_eq!(
        append("# A\n- a\n---\n# B", Some("A"), "b"),
        "# A\n- a\n\nb\n\n---\n# B"
    );
}
