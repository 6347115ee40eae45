//! Titles, tags, aliases and tasks.

use notedock_notes::markdown::{Structure, sections};

#[test]
fn the_title_is_the_property_else_the_first_text_else_the_file_name() {
    let long = "가".repeat(70);
    for (note, title) in [
        ("---\ntitle: 007\n---\n# H", "007"),
        (
            "---\ntitle:\n---\n# **Bold** `code` [[a|link]] ##",
            "Bold code link",
        ),
        ("---\ntitle: x: [y\n---\n\nTwo\nlines\n===", "Two lines"),
        ("~~~\n# no\n~~~\n\n    # no\n\n## Yes", "Yes"),
        (
            "<!-- hidden -->\n![logo](a.png)\n\n![[b.png]]\n\nWords",
            "Words",
        ),
        ("#todo buy milk\n# Later", "#todo buy milk"),
        ("%% hidden %%\n# Shown", "Shown"),
        ("%%\n# hidden\n\nmore\n%%\n\n%% b %% Words", "Words"),
        ("> # Quoted %% c %%", "Quoted"),
        ("+++\n# why\ndraft = true\n+++\nWords", "Words"),
        ("+++\ntitle = \"Named\" # why\n+++\nWords", "Named"),
        (&long, &long[..180]),
        ("---\na: 1\n---\n", "file"),
    ] {
        assert_eq!(
            Structure::parse(note).title(note, "file", false).text,
            title
        );
    }
}

#[test]
fn tags_come_from_properties_and_prose_but_not_code_links_or_numbers() {
    let note = "---\ntags: [a, '#b']\nbad: [\n# comment\n---\n# H #c\n#d/e, #한글 #12 x#no `#no` [[n #no]] [t](#no)\n```\n#no\n```\n<p style=\"color: #fff\">\n";
    assert_eq!(Structure::parse(note).tags, ["a", "b", "c", "d/e", "한글"]);
    assert_eq!(
        Structure::parse("---\ntags: a, b c\n---\n").tags,
        ["a", "b", "c"]
    );
}

#[test]
fn a_comma_splits_aliases_only_outside_a_list() {
    let aliases = |note| Structure::parse(note).aliases(note);
    assert_eq!(aliases("---\naliases: a, b\n---\n"), ["a", "b"]);
    assert_eq!(aliases("---\naliases:\n - Doe, J\n---\n"), ["Doe, J"]);
}

#[test]
fn tasks_are_list_items_with_a_box() {
    let note = "- [ ] a\n  * [x] b\n1. [/] c\n- [l](u)\n\n> - [ ] d\n\n```\n- [ ] no\n```\n";
    let tasks: Vec<_> = Structure::parse(note)
        .tasks
        .into_iter()
        .map(|task| (task.done, note[task.text].trim()))
        .collect();
    assert_eq!(
        tasks,
        [(false, "a"), (true, "b"), (false, "c"), (false, "d")]
    );
}

#[test]
fn code_stays_code_however_long_the_note() {
    let (prose, code) = ("words\n\n".repeat(30_000), "# no [[no]]\n\n".repeat(70_000));
    let note = Structure::parse(&format!(
        "# A\n{prose}```\n{code}```\n{prose}# B\n[[yes]]\n"
    ));
    assert_eq!(
        note.headings
            .iter()
            .map(|heading| &heading.text)
            .collect::<Vec<_>>(),
        ["A", "B"]
    );
    assert_eq!(
        note.links.iter().map(|link| &link.path).collect::<Vec<_>>(),
        ["yes"]
    );
}

fn headings(note: &str) -> Vec<String> {
    Structure::parse(note)
        .headings
        .into_iter()
        .map(|heading| heading.text)
        .collect()
}

#[test]
fn only_top_level_headings_start_sections() {
    for inner in [
        "> [!note]\n> ## Q\n> q",
        "- item\n  ## Q",
        "[^1]: note\n\n    ## Q",
        "$$\nx\n=\ny\n$$",
        "so $$x\n=\ny$$",
        "$$\nx\n$$\n---",
        "%%\n\n## Q\n\n%%",
        "%% old\n## Q\n%%",
    ] {
        assert_eq!(
            headings(&format!("# A\n{inner}\n\nafter\n# C")),
            ["A", "C"],
            "{inner}"
        );
    }
}

#[test]
fn stray_marks_hide_no_heading() {
    for line in [
        "Price: $$",
        "$$ cheap",
        "100%%",
        "%% c %%\n%%",
        "`%%`",
        "```\n$$\n```",
        "$$x$$",
        "%% c %%",
    ] {
        assert_eq!(
            headings(&format!("# A\n{line}\n# B\n{line}\n# C")),
            ["A", "B", "C"],
            "{line}"
        );
    }
}

#[test]
fn marks_choose_between_headings_of_one_name() {
    let note = "## Log\na\n### Log\nb\n";
    let body = |name| {
        sections::find(note, &Structure::parse(note).headings, name).map(|found| &note[found.body])
    };
    assert_eq!(body("### Log").unwrap(), "b\n");
    assert_eq!(body("## Log").unwrap(), "a\n### Log\nb\n");
    assert!(body("Log").unwrap_err().contains("2 sections"));
}
