//! One query language for `list_tasks` and the task operators.

use super::*;

const CHORES: &str = "---\ntags: [family]\nstatus: open\n---\n\
    - [ ] Café milk #home\n- [ ] call Ann #homework\n- [x] call Bo\n- [ ] renew passport\n- [ ] 환불을 요청하기\n";

#[test]
fn a_query_chooses_tasks_and_not_whole_notes() {
    let (_world, mut client) = serving(&[
        ("Days/Chores.md", CHORES),
        ("other.md", "milk\n- [ ] sweep\n"),
    ]);
    for (query, lines) in [
        ("(milk OR passport)", &[5, 8][..]),
        ("/mil+k/", &[5]),
        ("환불은", &[9]),
        ("cafe", &[5]),
        ("renewing", &[8]),
        ("call -ann", &[7]),
        ("call -(ann OR milk)", &[7]),
        ("\"call ann\" OR milk", &[5, 6]),
        ("match-case:Call", &[]),
        ("#home", &[5]),
        ("path:Days -tag:home -call", &[8, 9]),
        ("tag:family [status:open]", &[5, 6, 7, 8, 9]),
        ("task-done:call", &[7]),
        ("days bo", &[7]),
        ("line:(renew passport) call", &[6, 7]),
    ] {
        let reply = client.ok("list_tasks", json!({"status": "all", "query": query}));
        let found = reply["tasks"].as_array().unwrap().iter();
        let found: Vec<_> = found.map(|task| task["line"].as_u64().unwrap()).collect();
        assert_eq!(found, lines, "{query}");
    }
}

#[test]
fn a_task_operator_finds_a_word_in_its_other_forms() {
    let (_world, mut client) = serving(&[("a.md", CHORES), ("b.md", "환불은\n- [ ] sweep\n")]);
    for query in [
        "task-todo:환불은",
        "task:(renewing passports)",
        "task-todo:passp",
    ] {
        assert_eq!(found(&mut client, query), ["a"], "{query}");
    }
    for query in ["task-done:환불은", "task-todo:\"환불은\""] {
        assert_eq!(search(&mut client, query)["total"], 0, "{query}");
    }
}
