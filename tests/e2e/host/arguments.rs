//! Arguments are checked against the tool's schema, after what clients mangle is mended.

use crate::support::*;
use serde_json::json;

fn probe() -> (World, Client) {
    let world = World::new();
    world.config(&format!("[plugins.probe]\nfile = '{}'", fixture("probe")));
    let client = world.serve(&[]);
    (world, client)
}

#[test]
fn a_wrong_argument_is_a_tool_error_that_names_it() {
    let (_world, mut client) = probe();
    assert_has(
        &client.fails("search_notes", json!({})),
        "`query` is missing",
    );
    assert_has(
        &client.fails("search_notes", json!({"query": "a", "limit": "many"})),
        "`limit` is wrong",
    );
    assert_has(
        &client.fails("search_notes", json!({"query": "a", "limit": -1})),
        "`limit` is wrong",
    );
    assert_has(
        &client.fails("search_notes", json!({"query": "a", "limt": 1})),
        "no argument `limt`",
    );
    assert_has(
        &client.fails("ask", json!({"questions": [{"key": "a"}]})),
        "`questions.0.kind` is missing",
    );
}

#[test]
fn numbers_arrays_and_objects_may_come_as_strings_and_null_is_omitted() {
    let (_world, mut client) = probe();
    let found = client.ok(
        "search_notes",
        json!({"query": "토큰", "limit": "1", "days": null, "offset": ""}),
    );
    assert_eq!(found["hits"].as_array().unwrap().len(), 1);
    let table = client.ok(
        "query",
        json!({"on": "cache", "sql": "SELECT ?, ?", "params": "[7, \"7\"]"}),
    );
    assert_eq!(table["rows"], json!([[7, "7"]]));
    for arguments in [json!(null), json!("{}")] {
        assert_eq!(client.ok("ping", arguments), "pong");
    }
}

#[test]
fn a_prompt_s_arguments_are_checked_too() {
    let (_world, mut client) = probe();
    let mut error = |name, arguments| {
        client
            .request("prompts/get", json!({"name": name, "arguments": arguments}))
            .unwrap_err()
    };
    for (error, part) in [
        (
            error("error_report_prompt", json!({})),
            "`error_type` is missing",
        ),
        (
            error("weekly_notes_summary", json!({"day": "3"})),
            "Did you mean `days`?",
        ),
        (
            error("weekly_summary", json!({})),
            "no prompt `weekly_summary`",
        ),
    ] {
        assert_eq!(error["code"], -32602);
        assert_has(error["message"].as_str().unwrap(), part);
    }
}
