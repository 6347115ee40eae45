//! Cuts a schema down to what every MCP client accepts.

use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// For a model. The host drops nulls, so a null union is just its other half.
    Input,
    /// For a person, who needs titles and formats.
    Form,
    /// For a validator, so it must admit every null that can be written.
    Output,
}

pub fn into_object(schema: Value) -> Object {
    match schema {
        Value::Object(schema) => schema,
        _ => Object::new(),
    }
}

pub fn take_array(schema: &mut Object, key: &str) -> Vec<Value> {
    match schema.shift_remove(key) {
        Some(Value::Array(items)) => items,
        _ => Vec::new(),
    }
}

/// Makes a schema fit for the top level, where unions are rejected: their fields become optional
/// fields of one object, and deserializing checks the rest.
pub fn object(mut schema: Object) -> Object {
    let mut properties = into_object(schema.shift_remove("properties").unwrap_or_default());
    let mut required = take_array(&mut schema, "required");
    for keyword in ["allOf", "anyOf", "oneOf"] {
        let mut in_all: Option<Vec<Value>> = None;
        for branch in take_array(&mut schema, keyword) {
            let mut branch = object(into_object(branch));
            let names = take_array(&mut branch, "required");
            match &mut in_all {
                Some(all) if keyword == "allOf" => all.extend(names),
                Some(all) => all.retain(|name| names.contains(name)),
                None => in_all = Some(names),
            }
            for (name, field) in into_object(branch.shift_remove("properties").unwrap_or_default())
            {
                match properties.get_mut(&name) {
                    Some(earlier) => widen(earlier, field),
                    None => drop(properties.insert(name, field)),
                }
            }
        }
        required.extend(in_all.unwrap_or_default());
    }
    schema.shift_remove("description");
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties.into());
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    schema
}

/// Makes `earlier` admit what `later` does too.
fn widen(earlier: &mut Value, later: Value) {
    let Value::Object(earlier) = earlier else {
        return;
    };
    let mut later = into_object(later);
    let (mut values, more) = (take_array(earlier, "enum"), take_array(&mut later, "enum"));
    earlier.retain(|key, value| key == "description" || later.get(key) == Some(value));
    if !values.is_empty() && !more.is_empty() {
        values.extend(more);
        earlier.insert("enum".into(), values.into());
    }
}

/// `skippable` says that the value is an object's field that is left out rather than written as null.
pub fn simplify(schema: &mut Value, purpose: Purpose, skippable: bool) {
    if *schema == true {
        *schema = Object::new().into();
    }
    let Value::Object(schema) = schema else {
        return;
    };

    let nullable = remove_null(schema);
    if nullable && purpose == Purpose::Output && !skippable {
        schema.retain(|key, _| key == "description");
    }
    // Only recursive types still have a `$ref`; without it they admit anything at that depth.
    schema.retain(|key, value| match key.as_str() {
        "$ref" | "$defs" | "$schema" => false,
        "default" => !value.is_null(),
        "title" => purpose == Purpose::Form,
        "format" => {
            let known = matches!(value.as_str(), Some("email" | "uri" | "date" | "date-time"));
            known && purpose == Purpose::Form
        }
        _ => true,
    });
    if let Some(value) = schema.shift_remove("const") {
        schema.insert("enum".into(), vec![value].into());
    }

    let required = schema.get("required").and_then(Value::as_array).cloned();
    let required = required.unwrap_or_default();
    for (key, value) in schema.iter_mut() {
        match (key.as_str(), value) {
            ("properties" | "patternProperties", Value::Object(fields)) => {
                for (name, field) in fields {
                    let skippable = key == "properties" && !required.iter().any(|one| one == name);
                    simplify(field, purpose, skippable);
                }
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(items)) => {
                items
                    .iter_mut()
                    .for_each(|item| simplify(item, purpose, false));
            }
            ("items", item) | ("additionalProperties", item @ Value::Object(_)) => {
                simplify(item, purpose, false);
            }
            _ => {}
        }
    }
    join_choices(schema);
}

/// Takes null out of a union, and says whether it was there.
fn remove_null(schema: &mut Object) -> bool {
    let mut found = false;
    for keyword in ["type", "enum", "anyOf", "oneOf"] {
        let Some(Value::Array(items)) = schema.get_mut(keyword) else {
            continue;
        };
        let before = items.len();
        items.retain(|item| match keyword {
            "type" => item != "null",
            "enum" => !item.is_null(),
            _ => item["type"] != "null",
        });
        found |= items.len() < before;
        if items.len() != 1 || keyword == "enum" {
            continue;
        }
        let only = items.remove(0);
        if keyword == "type" {
            schema.insert("type".into(), only);
        } else {
            schema.shift_remove(keyword);
            for (key, value) in into_object(only) {
                schema.entry(key).or_insert(value);
            }
        }
    }
    found
}

/// Starts the line that describes one choice of an enum.
pub const CHOICE: &str = "\n- ";

/// Turns the `oneOf` of an enum with documented variants into a plain `enum`.
fn join_choices(schema: &mut Object) {
    let Some(Value::Array(branches)) = schema.get("oneOf") else {
        return;
    };
    let mut values = Vec::new();
    let description = schema.get("description").and_then(Value::as_str);
    let mut description = description.unwrap_or_default().to_owned();
    for branch in branches {
        let Some(choices) = branch["enum"]
            .as_array()
            .filter(|_| branch["type"] == "string")
        else {
            return;
        };
        if let ([Value::String(choice)], Some(text)) =
            (&choices[..], branch["description"].as_str())
        {
            description += &format!("{CHOICE}{choice}: {text}");
        }
        values.extend_from_slice(choices);
    }
    schema.shift_remove("oneOf");
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), values.into());
    if !description.is_empty() {
        schema.insert("description".into(), description.into());
    }
}
