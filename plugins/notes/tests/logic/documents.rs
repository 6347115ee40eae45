//! What the index is told of a note.

use notedock_notes::document::{Options, key_values, keys, parse};
use notedock_notes::markdown::Structure;
use notedock_sdk::source::Document;
use serde_json::{Value, json};

fn document(path: &str, text: &str) -> Document {
    let options = Options {
        in_obsidian: true,
        date_properties: vec!["date".into()],
        ..Options::default()
    };
    parse(path, "note://a".into(), text.as_bytes(), &options)
}

#[test]
fn in_obsidian_only_a_leading_first_level_heading_is_a_title() {
    for (text, title) in [
        ("# Top\n", "Top"),
        ("## Log\n", "file"),
        ("words\n# Later\n", "file"),
        ("kind:: x\n\n# Top\n", "Top"),
        ("title:: Named\n", "Named"),
        (
            "---\ntitle: Budget: second draft\n---\n# Top",
            "Budget: second draft",
        ),
    ] {
        assert_eq!(document("x/file.md", text).title, title, "{text}");
    }
}

#[test]
fn fields_in_the_text_are_typed_properties_but_code_is_not() {
    let text = "---\nn: [1, 2]\npin: 007\nday: {{date}}\n---\n**Rating**:: 8\n- who:: [[Ann]]\nSo [mood:: good] and (done:: true), std::vector (std::move(x))\n`no:: 1`\n```\nno:: 2\n```\n";
    let fields: Value = serde_json::from_str(&document("a.md", text).fields.unwrap()).unwrap();
    assert_eq!(
        fields,
        json!({"n": [1, 2], "pin": "007", "day": null, "Rating": 8, "who": "[[Ann]]", "mood": "good", "done": true})
    );
}

#[test]
fn a_property_dates_a_note_before_its_name_does() {
    let date = |text| key_values(&document("2030-01-02.md", text), keys::DATE).collect::<String>();
    assert_eq!(date("---\nDate: 2029-03-04T10:00\n---\n"), "2029-03-04");
    assert_eq!(date("date:: [[2029-03-05]]"), "2029-03-05");
    assert_eq!(date("---\ndate: soon\n---\n"), "2030-01-02");
}

#[test]
fn tasks_are_due_as_each_plugin_writes_it() {
    let text = "- [ ] a ⏳ 2029-01-01 📅 2030-01-01\n- [x] b [due:: 2030-01-02]\n- TODO c\n  DEADLINE: <2030-01-03 Thu>\n- DONE d\n- TODOS no\n";
    let tasks = document("a.md", text).details.unwrap().tasks;
    let found: Vec<_> = tasks
        .iter()
        .map(|task| (task.line, task.done, task.due.as_deref()))
        .collect();
    assert_eq!(
        found,
        [
            (1, false, Some("2030-01-01")),
            (2, true, Some("2030-01-02")),
            (3, false, Some("2030-01-03")),
            (5, true, None)
        ]
    );
}

#[test]
fn a_link_names_a_section_or_a_block() {
    let note = "# A\n## Step 1: install\nx\n\nwanted\nhere ^q1\n\n- a\n- b ^q2\n  - c\n- d\n\n| t |\n|---|\n\n^q3\n# B\n";
    let follow = |fragment| {
        Structure::parse(note)
            .follow(note, fragment)
            .map(|range| &note[range])
    };
    for fragment in ["Step 1 install", "A#Step 1 install", "step-1-install"] {
        assert!(
            follow(fragment)
                .unwrap()
                .starts_with("## Step 1: install\nx")
        );
    }
    assert_eq!(follow("^q1").unwrap(), "wanted\nhere ^q1\n");
    assert_eq!(follow("^Q2").unwrap(), "- b ^q2\n  - c\n");
    assert_eq!(follow("^q3").unwrap(), "| t |\n|---|\n\n^q3\n");
    assert!(
        follow("^q4").unwrap_err().contains("no block")
            && follow("C").unwrap_err().contains("no section")
    );
}

#[test]
fn a_broken_canvas_is_listed_with_a_warning() {
    let canvas = document("x/Map.canvas", "{\"nodes\": 1}");
    assert_eq!(canvas.title, "Map");
    assert!(
        canvas
            .details
            .unwrap()
            .warning
            .unwrap()
            .contains("JSON Canvas")
    );
}

#[test]
fn a_note_with_countless_tasks_has_few_keys_and_says_so() {
    let details = document("a.md", &"- [ ] a\n".repeat(20_000))
        .details
        .unwrap();
    assert!(details.tasks.len() == 20_000 && details.keys.len() < 31_000);
    assert!(details.warning.unwrap().contains("of its tasks"));
}
