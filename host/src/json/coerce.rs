//! Forgives the ways in which clients mangle arguments.

use serde_json::Value;

/// JSON in a string in JSON can nest far deeper than the message that holds it.
const MAX_DEPTH: usize = 100;

/// Parses numbers, booleans, arrays and objects sent as strings, and drops a null or an empty string
/// that stands for an omitted property, wherever the schema does not take the value as it is.
pub fn coerce(value: &mut Value, schema: &Value) {
    fit(value, schema, schema, 0);
}

fn fit(value: &mut Value, schema: &Value, root: &Value, depth: usize) {
    if depth > MAX_DEPTH {
        return;
    }
    let shapes = shapes(schema, root);
    let takes = |kind: &str| has_type(&shapes, kind);
    let fits = |value: &Value| match value {
        Value::Number(number) => takes("number") || takes("integer") && !number.is_f64(),
        Value::Bool(_) => takes("boolean"),
        Value::String(_) => takes("string"),
        Value::Array(_) => takes("array"),
        Value::Object(_) => takes("object"),
        Value::Null => false,
    };
    if !fits(value) {
        let parsed = match &*value {
            Value::String(text) => serde_json::from_str(text).ok(),
            Value::Number(number) => Some(Value::Number(number.clone())),
            _ => None,
        };
        let as_text = (value.is_i64() || value.is_u64()).then(|| value.to_string().into());
        if let Some(better) = parsed.map(whole).into_iter().chain(as_text).find(fits) {
            *value = better;
        }
    }
    match value {
        Value::Array(items) => {
            if let Some(schema) = shapes.iter().find_map(|shape| shape.get("items")) {
                items
                    .iter_mut()
                    .for_each(|item| fit(item, schema, root, depth + 1));
            }
        }
        Value::Object(fields) => fields.retain(|name, field| {
            let Some(schema) = shapes
                .iter()
                .find_map(|shape| shape["properties"].get(name))
            else {
                return !field.is_null()
                    || shapes
                        .iter()
                        .all(|shape| shape["additionalProperties"] != false);
            };
            if field.is_null() || *field == "" {
                let shapes = self::shapes(schema, root);
                let typed = shapes
                    .iter()
                    .any(|shape| shape.get("type").or(shape.get("enum")).is_some());
                return match field {
                    Value::Null => !typed || has_type(&shapes, "null"),
                    _ => {
                        has_type(&shapes, "string")
                            || shapes.iter().all(|shape| shape["type"].is_null())
                    }
                };
            }
            fit(field, schema, root, depth + 1);
            true
        }),
        _ => {}
    }
}

/// 7.0 as 7.
fn whole(value: Value) -> Value {
    match value.as_f64() {
        Some(float) if value.is_f64() && float.fract() == 0.0 && float.abs() < 9e15 => {
            (float as i64).into()
        }
        _ => value,
    }
}

/// The schema, with those that it refers to or offers as choices.
fn shapes<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let mut shapes = vec![schema];
    for next in 0..32 {
        let Some(&shape) = shapes.get(next) else {
            break;
        };
        shapes.extend(
            shape["$ref"]
                .as_str()
                .and_then(|to| root.pointer(to.strip_prefix('#')?)),
        );
        shapes.extend(
            ["anyOf", "oneOf", "allOf"]
                .iter()
                .filter_map(|key| shape[key].as_array())
                .flatten(),
        );
    }
    shapes
}

fn has_type(shapes: &[&Value], kind: &str) -> bool {
    shapes.iter().any(|shape| match &shape["type"] {
        Value::Array(kinds) => kinds.iter().any(|one| one == kind),
        one => one == kind,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn mangled_arguments_are_restored_and_text_stays_text() {
        let schema = json!({"type": "object", "$defs": {"n": {"type": "integer"}}, "properties": {
            "limit": {"type": "integer"}, "days": {"type": "integer"}, "page": {"type": "integer"},
            "ids": {"type": "array", "items": {"$ref": "#/$defs/n"}}, "dry": {"type": "boolean"},
            "text": {"type": "string"}, "empty": {"type": "string"}, "gone": {"type": "string"},
            "id": {"type": "string"}, "any": {}, "bad": {"type": "integer"},
        }});
        let mut arguments = json!({
            "limit": "5", "days": 7.0, "page": "", "ids": "[1, \"2\"]", "dry": "true",
            "text": "[1]", "empty": "", "gone": null, "id": 42, "any": null, "bad": "1.5",
        });
        coerce(&mut arguments, &schema);
        let expected = json!({
            "limit": 5, "days": 7, "ids": [1, 2], "dry": true,
            "text": "[1]", "empty": "", "id": "42", "any": null, "bad": "1.5",
        });
        assert_eq!(arguments, expected);
    }
}
