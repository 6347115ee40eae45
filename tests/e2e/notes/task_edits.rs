//! Tasks are changed in their note's style, and found by all their days.

use super::*;
use crate::support::assert_has;

fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}

#[test]
fn each_style_is_kept_and_a_recurring_task_comes_again() {
    let (world, mut client) = serving(&[]);
    for (note, action, expected) in [
        ("- [ ] pay\n", "complete", "- [x] pay\n"),
        (
            "- [ ] pay 📅 2030-01-07 ^id\r\n",
            "complete",
            "- [x] pay 📅 2030-01-07 ✅ TODAY ^id\r\n",
        ),
        ("- [x] pay ✅ 2030-01-07\n", "reopen", "- [ ] pay\n"),
        (
            "- [ ] pay [due:: 2030-01-07]\n",
            "cancel",
            "- [-] pay [due:: 2030-01-07] [cancelled:: TODAY]\n",
        ),
        (
            "- [ ] pay [due:: 2030-01-07]\n",
            "reschedule",
            "- [ ] pay [due:: 2030-02-01]\n",
        ),
        ("- TODO pay\n", "complete", "- DONE pay\n"),
        (
            "- TODO pay\n  SCHEDULED: <2030-01-07 Mon>\n",
            "reschedule",
            "- TODO pay\n  SCHEDULED: <2030-02-01 Fri>\n",
        ),
        (
            "- TODO pay\n  SCHEDULED: <2030-01-07 Mon +1w>\n",
            "complete",
            "- TODO pay\n  SCHEDULED: <2030-01-14 Mon +1w>\n",
        ),
        (
            "- [ ] pay 🔁 every week ⏳ 2030-01-05 📅 2030-01-07\n",
            "complete",
            "- [ ] pay 🔁 every week ⏳ 2030-01-12 📅 2030-01-14\n- [x] pay 🔁 every week ⏳ 2030-01-05 📅 2030-01-07 ✅ TODAY\n",
        ),
    ] {
        world.write("vault/t.md", note);
        let due = (action == "reschedule").then_some("2030-02-01");
        client.ok(
            "edit_task",
            json!({"id": "t", "line": 1, "text": "pay", "action": action, "due": due}),
        );
        assert_eq!(
            world.read("vault/t.md"),
            expected.replace("TODAY", &today())
        );
    }
}

#[test]
fn a_line_that_has_moved_is_refused_and_a_series_does_not_end_in_silence() {
    let (world, mut client) = serving(&[("t.md", "- [ ] new\n- [ ] pay 🔁 every day\n")]);
    assert_has(
        &client.fails(
            "edit_task",
            json!({"id": "t", "line": 1, "text": "pay", "action": "complete"}),
        ),
        "line 2",
    );
    assert_eq!(
        world.read("vault/t.md"),
        "- [ ] new\n- [ ] pay 🔁 every day\n"
    );
    world.write(
        "vault/h.md",
        "- TODO drink\n  SCHEDULED: <2030-01-31 Thu 10:00 .+3h>\n",
    );
    assert_has(
        &client.fails(
            "edit_task",
            json!({"id": "h", "line": 1, "text": "drink", "action": "complete"}),
        ),
        ".+3h",
    );
    let ticked = client.ok(
        "edit_note",
        json!({"id": "t", "operation": "replace", "old": "[ ] pay", "text": "[x] pay"}),
    );
    assert_has(notice(&ticked), "edit_task");
}

#[test]
fn tasks_are_found_by_the_day_they_are_scheduled_or_were_done() {
    let tasks = "- [ ] a ⏫ 🛫 2030-01-01 ⏳ 2030-01-05 📅 2030-01-20\n- [x] b ✅ 2030-01-05\n- [x] c [completion:: 2030-01-09]\n\
        - [ ] d 📅 call mum 📅 2030-01-05\n\n%%\n- [ ] hidden 📅 2030-01-05\n%%\n";
    let (_world, mut client) = serving(&[
        ("t.md", tasks),
        ("Tpl/x.md", "- [ ] e 📅 2030-01-05"),
        (".obsidian/templates.json", r#"{"folder": "Tpl"}"#),
    ]);
    let mut list = |arguments| client.ok("list_tasks", arguments);
    let day = list(json!({"due_from": "2030-01-05", "due_until": "2030-01-05"}));
    assert_eq!(
        (&day["total"], &day["tasks"][0]["line"]),
        (&json!(2), &json!(4))
    );
    let first = &day["tasks"][1];
    assert_eq!(
        [&first["start"], &first["scheduled"], &first["priority"]],
        ["2030-01-01", "2030-01-05", "high"]
    );
    assert_eq!(
        column(&list(json!({"done_from": "2030-01-06"}))["tasks"], "done"),
        ["2030-01-09"]
    );
    assert_eq!(
        list(json!({"done_until": "2030-01-31", "limit": 1}))["total"],
        2
    );
    assert_eq!(list(json!({"status": "all", "limit": 1}))["total"], 4);
}
