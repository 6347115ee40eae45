//! What `#[tool]`, `#[prompt]` and `plugin!` make, called as the host would call it.

use std::collections::BTreeMap;

use notedock_sdk::__private::prompts::Guest as _;
use notedock_sdk::__private::tools::Guest as _;
use notedock_sdk::serde_json::Value;
use notedock_sdk::{Json, Result, json, plugin, prompt, tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Order {
    /// Latest first.
    Newest,
    Oldest,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[expect(dead_code, reason = "only its schema and its `Debug` are used")]
struct Tree {
    title: Option<String>,
    format: Vec<Tree>,
}

/// Finds notes,
/// quickly.
///
/// - Not in the trash.
#[tool(read_only, title = "Find")]
fn find(
    /// What to look for.
    query: String,
    #[arg(default = 10, min = 1, max = 50)] limit: u32,
    /// The order.
    order: Option<Order>,
    r#type: Option<f32>,
    tree: Option<Tree>,
) -> String {
    format!("{query} {limit} {order:?} {type:?} {tree:?}")
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "operation", rename_all = "snake_case")]
#[expect(dead_code, reason = "only its schema and its `Debug` are used")]
enum Operation {
    Append { text: String },
    Replace { old: String, text: String },
}

/// Edits.
#[tool(destructive)]
fn edit(id: String, #[arg(flatten)] operation: Operation) -> String {
    format!("{id} {operation:?}")
}

#[derive(Serialize, JsonSchema)]
struct Counts {
    total: i64,
    sometimes_null: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sometimes_absent: Option<String>,
    by_name: BTreeMap<String, Value>,
}

/// Counts.
#[tool(output_schema)]
fn count(text: String) -> Result<Json<Counts>> {
    Ok(Json(Counts {
        total: text.parse()?,
        sometimes_null: None,
        sometimes_absent: None,
        by_name: BTreeMap::new(),
    }))
}

#[tool(when = 1 > 2)]
fn hidden() -> &'static str {
    "ran"
}

#[tool(input_schema = unreachable_schema(), when = std::thread::current().name() == Some("lazy"))]
fn lazy() -> &'static str {
    "ran"
}

fn unreachable_schema() -> Value {
    panic!("a call built a schema")
}

/// Greets.
#[prompt]
fn greet(name: String, #[arg(default = 1)] times: usize, mark: Option<char>) -> String {
    format!("{}{}", name.repeat(times), mark.unwrap_or('.'))
}

plugin! {
    name: "test",
    description: "",
    tools: [find, edit, count, hidden, lazy],
    prompts: [greet],
}

fn listed(name: &str) -> notedock_sdk::__private::tools::Tool {
    let mut tools = NotedockPlugin::list_tools().into_iter();
    tools.find(|tool| tool.label.name == name).unwrap()
}

/// The result or the error, as the bindings print it.
fn call(name: &str, arguments: Value) -> String {
    let result = NotedockPlugin::call_tool(name.into(), arguments.to_string());
    format!("{result:?}").replace("\\\"", "'")
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {text}");
}

#[test]
fn a_schema_comes_from_the_parameters_and_is_portable() {
    let tool = listed("find");
    let description = tool.label.description.unwrap();
    assert_eq!(description, "Finds notes, quickly.\n- Not in the trash.");
    assert!(tool.read_only && !tool.destructive && tool.output_schema.is_none());
    let schema: Value = tool.input_schema.parse().unwrap();
    assert_eq!(schema["required"], json!(["query"]));
    let fields = &schema["properties"];
    assert_eq!(
        fields["query"],
        json!({"type": "string", "description": "What to look for."})
    );
    assert_eq!(
        fields["limit"],
        json!({"type": "integer", "minimum": 1, "maximum": 50, "default": 10})
    );
    let order = "The order.\n- newest: Latest first.";
    assert_eq!(
        fields["order"],
        json!({"type": "string", "enum": ["oldest", "newest"], "description": order})
    );
    assert_eq!(fields["type"], json!({"type": "number"}));
    assert_eq!(
        fields["tree"]["properties"]["title"],
        json!({"type": "string"})
    );
    assert_eq!(fields["tree"]["properties"]["format"]["type"], "array");
    for banned in ["$", "null", "anyOf", "oneOf"] {
        assert!(!tool.input_schema.contains(banned), "{banned} in {schema}");
    }
}

#[test]
fn a_flattened_enum_makes_one_flat_schema() {
    let expected = json!({
        "type": "object",
        "properties": {
            "id": {"type": "string"},
            "operation": {"type": "string", "enum": ["append", "replace"]},
            "text": {"type": "string"},
            "old": {"type": "string"},
        },
        "required": ["id", "operation", "text"],
    });
    assert_eq!(
        listed("edit").input_schema.parse::<Value>().unwrap(),
        expected
    );
    let append = json!({"id": "a", "operation": "append", "text": "t"});
    assert_has(&call("edit", append), "a Append { text: 't' }");
    let replace = json!({"id": "a", "operation": "replace", "text": "t"});
    assert_has(&call("edit", replace), "missing field `old`");
}

#[test]
fn an_output_schema_admits_the_nulls_that_are_written() {
    let schema: Value = listed("count").output_schema.unwrap().parse().unwrap();
    let expected = json!({
        "total": {"type": "integer"},
        "sometimes_null": {},
        "sometimes_absent": {"type": "string"},
        "by_name": {"type": "object", "additionalProperties": true},
    });
    assert_eq!(schema["properties"], expected);
    let output = call("count", json!({"text": "3"}));
    assert_has(&output, "{'total':3,'sometimes_null':null,'by_name':{}}");
}

#[test]
fn omitted_and_null_arguments_take_their_defaults() {
    for arguments in [
        json!({"query": "q"}),
        json!({"query": "q", "limit": null, "order": null}),
    ] {
        assert_has(&call("find", arguments), "q 10 None None None");
    }
    let given = json!({"query": "1.0", "limit": 5.0, "order": "newest", "type": 2.0});
    assert_has(&call("find", given), "1.0 5 Some(Newest) Some(2.0)");
}

#[test]
fn a_wrong_argument_is_named() {
    for (arguments, message) in [
        (json!({}), "`query` is required"),
        (json!({"query": "q", "limit": -1}), "the argument `limit`"),
        (
            json!({"query": "q", "order": "best"}),
            "the argument `order`",
        ),
        (json!({"query": "q", "limt": 1}), "no argument `limt`"),
        (json!([]), "expected an object"),
    ] {
        let error = call("find", arguments);
        assert_has(&error, "InvalidArgument");
        assert_has(&error, message);
    }
}

#[test]
fn any_error_passes_through_the_question_mark() {
    assert_has(
        &call("count", json!({"text": "x"})),
        "Other(\"invalid digit",
    );
}

#[test]
fn a_tool_that_is_not_offered_is_neither_listed_nor_run() {
    assert_eq!(NotedockPlugin::list_tools().len(), 3);
    assert_has(&call("hidden", json!({})), "NotFound");
}

#[test]
fn a_call_builds_no_schema() {
    let thread = std::thread::Builder::new().name("lazy".into());
    let output = thread.spawn(|| call("lazy", json!({}))).unwrap().join();
    assert_has(&output.unwrap(), "ran");
}

#[test]
fn a_prompts_arguments_are_parsed_and_blank_means_absent() {
    let get = |pairs: &[(&str, &str)]| {
        let pairs = pairs
            .iter()
            .map(|&(name, value)| (name.into(), value.into()));
        format!(
            "{:?}",
            NotedockPlugin::get_prompt("greet".into(), pairs.collect())
        )
    };
    assert_has(
        &get(&[("name", "a"), ("times", " 2 "), ("mark", "!")]),
        "\"aa!\"",
    );
    assert_has(
        &get(&[("name", "a"), ("times", ""), ("mark", " ")]),
        "\"a.\"",
    );
    assert_has(&get(&[("name", "")]), "`name` is required");
    assert_has(
        &get(&[("name", "a"), ("times", "x")]),
        "the argument `times`",
    );
    let arguments = &NotedockPlugin::list_prompts()[0].arguments;
    let required: Vec<bool> = arguments.iter().map(|argument| argument.required).collect();
    assert_eq!(required, [true, false, false]);
}
