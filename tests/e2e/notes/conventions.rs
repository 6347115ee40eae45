//! Periodic notes, templates and fields, as Obsidian's plugins and Logseq have them.

use super::*;
use crate::support::assert_has;

/// The id of the note that an append to `id` went to.
fn appended(client: &mut Client, id: &str) -> Value {
    client.ok(
        "edit_note",
        json!({"id": id, "operation": "append", "text": "x"}),
    )["id"]
        .take()
}

#[test]
fn a_daily_note_has_the_language_of_its_neighbours() {
    let settings = (
        ".obsidian/daily-notes.json",
        r#"{"folder": "일기", "format": "YYYY-MM-DD (ddd)"}"#,
    );
    for (monday, tuesday) in [
        ("월", "화"),
        ("周一", "周二"),
        ("Mo.", "Di."),
        ("Mon", "Tue"),
    ] {
        let (_world, mut client) =
            serving(&[settings, (&format!("일기/2030-01-07 ({monday}).md"), "a\n")]);
        assert_eq!(
            appended(&mut client, "daily:2030-01-07"),
            format!("일기/2030-01-07 ({monday})")
        );
        assert_eq!(
            appended(&mut client, "daily:2030-01-08"),
            format!("일기/2030-01-08 ({tuesday})")
        );
    }
}

#[test]
fn weeks_and_months_go_by_the_settings_of_periodic_notes() {
    let settings = r#"{"daily": {"enabled": true, "folder": "D"}, "monthly": {"enabled": true, "folder": "M", "format": "YYYY/MMMM"},
        "weekly": {"enabled": true, "folder": "W", "format": "GGGG-[W]WW", "template": "week"}}"#;
    let (world, mut client) = serving(&[
        (".obsidian/plugins/periodic-notes/data.json", settings),
        (".obsidian/plugins/other/data.json", "{}"),
        ("week.md", "{{monday:MM-DD}} to {{sunday:MM-DD}}\n"),
    ]);
    for (id, path) in [
        ("daily:2030-01-13", "D/2030-01-13"),
        ("weekly:2030-01-13", "W/2030-W02"),
        ("weekly:2030-W02", "W/2030-W02"),
        ("weekly:2027-01-01", "W/2026-W53"),
        ("monthly:2030-02", "M/2030/February"),
    ] {
        assert_eq!(appended(&mut client, id), path);
    }
    let fetched = world
        .config("search_and_fetch = true")
        .serve(&WRITABLE)
        .ok("fetch", json!({"id": "daily:2030-01-13"}));
    assert_eq!(fetched["uri"], "note://D/2030-01-13");
    assert_eq!(world.read("vault/W/2030-W02.md"), "01-07 to 01-13\nx\nx\n");
    assert_eq!(
        appended(&mut client, "weekly:this"),
        appended(&mut client, "weekly:today")
    );
    assert_has(
        &client.fails("read_note", json!({"id": "weekly:2030-01"})),
        "no week",
    );
    client.fails(
        "read_note",
        json!({"id": ".obsidian/plugins/other/data.json"}),
    );
}

#[test]
fn a_template_gets_its_dates_and_other_code_is_named() {
    let template = "{{yesterday}} {{date+1d:l}} <% tp.file.title %> <% tp.date.now(\"M/D\", 7, tp.file.title, \"YYYY-MM-DD\") %> <%* run() %>";
    let (world, mut client) = serving(&[("t.md", template)]);
    let reply = client.ok(
        "create_note",
        json!({"id": "daily:2030-01-01", "template": "t"}),
    );
    assert_eq!(
        world.read("vault/2030-01-01.md"),
        "2029-12-31 1/2/2030 2030-01-01 1/8 <%* run() %>"
    );
    assert_has(notice(&reply), "run()");
}

#[test]
fn a_logseq_graph_is_read_as_logseq_reads_it() {
    const BLOCK: &str = "6650a1b2-0000-4000-8000-000000000001";
    let (world, mut client) = serving(&[
        (
            "logseq/config.edn",
            "{;; :journals-directory \"old\"\n :journal/file-name-format \"yyyy_MM_dd\"}",
        ),
        ("logseq/bak/pages/garden/old.md", "- backup"),
        (
            "journals/2030_01_07.md",
            "## Packing\n\t- [[Lisbon]]\n\t- TODO socks #garden\n- #[[wood]] and [[garden]]\n",
        ),
        (
            "pages/garden.md",
            &format!("- first\n- the claim\n  id:: {BLOCK}\n"),
        ),
        ("pages/wood.md", "- oak\n"),
    ]);
    assert_eq!(client.ok("list_notes", json!({}))["total"], 3);
    assert_eq!(client.ok("list_tasks", json!({}))["total"], 1);
    assert_eq!(
        column(
            &client.ok("note_links", json!({"id": "Lisbon"}))["backlinks"],
            "id"
        ),
        ["journals/2030_01_07"]
    );
    assert_eq!(
        client.ok("read_note", json!({"id": format!("(({BLOCK}))")}))["text"],
        format!("- the claim\n  id:: {BLOCK}\n")
    );
    assert_eq!(
        appended(&mut client, "daily:2030-01-08"),
        "journals/2030_01_08"
    );

    client.ok("move_note", json!({"id": "wood", "to": "pages/timber"}));
    client.ok("rename_tag", json!({"tag": "garden", "to": "yard"}));
    client.ok("move_note", json!({"id": "yard", "to": "pages/back yard"}));
    assert_eq!(
        world.read("vault/journals/2030_01_07.md"),
        "## Packing\n\t- [[Lisbon]]\n\t- TODO socks #[[back yard]]\n- #[[timber]] and [[back yard]]\n"
    );
}

#[test]
fn fields_are_read_as_dataview_reads_them() {
    let (_world, mut client) = serving(&[(
        "a.md",
        "a::7\nup::[[b]]\n\ntext [c :: 7]\n\n1. d:: 10\n\nnums:: 1, 2, 30\n",
    )]);
    let reply = client.ok(
        "list_notes",
        json!({"fields": ["a", "up", "c", "d", "nums"]}),
    );
    assert_eq!(
        reply["notes"][0]["properties"],
        json!({"a": 7, "up": "[[b]]", "c": 7, "d": 10, "nums": [1, 2, 30]})
    );
}

#[test]
fn a_date_filter_names_the_property_that_has_the_dates() {
    let (_world, mut client) = serving(&[
        ("a.md", "---\n작성일: 2030-01-07\n---\n"),
        ("b.md", "---\n작성일: 2030. 1. 8.\n---\n"),
    ]);
    let reply = client.ok(
        "list_notes",
        json!({"since": "2030-01-01", "date_by": "note"}),
    );
    assert_has(notice(&reply), "\"작성일\"");
    assert_has(notice(&reply), "date_properties");
}
