//! Arguments that a model could send and an author may not have thought of.

use serde_json::{Map, Value, json};

/// The host turns away what does not fit the schema, so most of these fit it. Each varies one
/// argument, and keeps the other required ones plain.
pub fn arguments(schema: &Value) -> Vec<Value> {
    let plain = plain(schema);
    let mut all = vec![json!({}), plain.clone()];
    for (name, property) in properties(schema) {
        for value in values(property) {
            let mut arguments = plain.clone();
            arguments[name] = value;
            all.push(arguments);
        }
    }
    all.dedup();
    all
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

fn kind(schema: &Value) -> &str {
    let kind = schema["type"].as_str().or(schema["type"][0].as_str());
    kind.unwrap_or_default()
}

/// The dullest value that fits.
fn plain(schema: &Value) -> Value {
    let mut given = [&schema["const"], &schema["enum"][0], &schema["default"]].into_iter();
    let given = given.find(|value| !value.is_null());
    let least = |key: &str, floor| schema[key].as_u64().unwrap_or(0).clamp(floor, 64) as usize;
    match (kind(schema), given) {
        ("object", _) => {
            let required = schema["required"].as_array().into_iter().flatten();
            let fields = required.filter_map(Value::as_str);
            let fields = fields.map(|name| (name.into(), plain(&schema["properties"][name])));
            fields.collect::<Map<_, _>>().into()
        }
        (_, Some(value)) => value.clone(),
        ("integer" | "number", _) => schema.get("minimum").cloned().unwrap_or(json!(1)),
        ("boolean", _) => false.into(),
        ("array", _) => vec![plain(&schema["items"]); least("minItems", 0).min(2)].into(),
        _ => "a".repeat(least("minLength", 1)).into(),
    }
}

fn values(schema: &Value) -> Vec<Value> {
    if let Some(choices) = schema["enum"].as_array() {
        return choices.iter().take(16).cloned().collect();
    }
    let bound = |key: &str, far: i64| schema.get(key).cloned().unwrap_or(far.into());
    match kind(schema) {
        "string" => {
            let longest = schema["maxLength"].as_u64().unwrap_or(u64::MAX).min(2000);
            let long = "가".repeat(longest as usize);
            let texts = ["", " ", "../é한😀%'\"\\(\n\0", &long];
            texts.map(Value::from).into()
        }
        "integer" | "number" => vec![
            json!(0),
            bound("minimum", -1),
            bound("maximum", (1 << 53) - 1),
        ],
        "boolean" => vec![json!(true), json!(false)],
        "array" => {
            let single = values(&schema["items"]).into_iter().map(|one| json!([one]));
            [json!([])].into_iter().chain(single).collect()
        }
        "object" => arguments(schema),
        _ => vec![json!(null), json!(""), json!(-1), json!([]), json!({})],
    }
}
