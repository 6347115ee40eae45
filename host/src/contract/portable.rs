//! Finds what is valid JSON Schema, but rejected by some MCP clients.

use serde_json::Value;

/// Each fault completes "the schema ...".
pub fn faults(schema: &Value) -> Vec<String> {
    let unions = ["anyOf", "oneOf", "allOf"].into_iter();
    let mut faults = unions
        .filter(|key| schema.get(key).is_some())
        .map(|key| format!("has `{key}` at its top. Make it one object with optional properties"))
        .collect();
    walk(schema, "#", &mut faults);
    faults
}

fn walk(schema: &Value, at: &str, faults: &mut Vec<String>) {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    if schema.get("$ref").is_some() {
        faults.push(format!("has a `$ref` at {at}. Write it out in place"));
    }
    let mut branches = list("anyOf").chain(list("oneOf"));
    if list("type").any(|kind| kind == "null") || branches.any(|one| one["type"] == "null") {
        faults.push(format!(
            "has a union with null at {at}. Leave the property out of `required` instead"
        ));
    }
    for (key, value) in schema.as_object().into_iter().flatten() {
        match (key.as_str(), value) {
            ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(all)) => {
                for (name, inner) in all {
                    walk(inner, &format!("{at}/{key}/{name}"), faults);
                }
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems" | "items", Value::Array(all)) => {
                for (index, inner) in all.iter().enumerate() {
                    walk(inner, &format!("{at}/{key}/{index}"), faults);
                }
            }
            ("items" | "additionalProperties" | "contains" | "not" | "if" | "then" | "else", _) => {
                walk(value, &format!("{at}/{key}"), faults);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn references_and_null_unions_are_found_at_any_depth() {
        let found = faults(&json!({"anyOf": [{}], "properties": {
            "a": {"items": {"$ref": "#"}},
            "b": {"type": ["string", "null"]},
            "c": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        }}));
        assert_eq!(found.len(), 4, "{found:?}");
        assert!(found[1].contains("#/properties/a/items"));
    }

    #[test]
    fn data_that_looks_like_a_keyword_is_no_fault() {
        let schema = json!({"properties": {"$ref": {"default": {"$ref": "#"}}, "anyOf": {}}});
        assert_eq!(faults(&schema), [""; 0]);
    }
}
