//! A note's properties as typed values, and its own date.

use jiff::civil::Date;
use serde_json::{Map, Value};

use crate::dates;
use crate::markdown::Structure;
use crate::markdown::front_matter::{Property, Shape};
use crate::markdown::nested::typed;

/// Those of the front matter and those in the text. A key that comes again makes a list.
pub fn all(text: &str, note: &Structure) -> Map<String, Value> {
    let in_front = note
        .properties
        .iter()
        .map(|property| (&property.key, value(property)));
    let in_text = note.fields.iter().map(|field| {
        let written = &text[field.value.clone()];
        (
            &field.key,
            if written.is_empty() {
                Value::Null
            } else {
                typed(written)
            },
        )
    });
    let mut all = Map::new();
    for (key, value) in in_front.chain(in_text) {
        let merged = match all.get_mut(key).map(Value::take) {
            Some(Value::Array(mut earlier)) => {
                earlier.push(value);
                earlier.into()
            }
            Some(Value::Null) | None => value,
            Some(earlier) => vec![earlier, value].into(),
        };
        all.insert(key.clone(), merged);
    }
    all
}

fn value(property: &Property) -> Value {
    if let Some(nested) = &property.nested {
        return nested.clone();
    }
    let item = |text: &String| {
        if property.is_bare {
            typed(text)
        } else {
            text.as_str().into()
        }
    };
    match (property.shape, &property.values[..]) {
        (Shape::Scalar, []) => Value::Null,
        (Shape::Scalar, [text]) => item(text),
        (_, values) => values.iter().map(item).collect(),
    }
}

/// The name that Obsidian has for the type of `value`.
pub fn type_name(value: &Value) -> Option<&'static str> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(_) => "checkbox",
        Value::Number(_) => "number",
        Value::String(text) if text.get(4..5) == Some("-") && text.parse::<Date>().is_ok() => {
            if text.len() == 10 {
                "date"
            } else {
                "datetime"
            }
        }
        Value::String(_) => "text",
        Value::Object(_) => "object",
        Value::Array(_) => "list",
    })
}

/// The day in the first of the properties `names` that has one.
pub fn date(properties: &Map<String, Value>, names: &[String]) -> Option<Date> {
    fn day(value: &Value) -> Option<Date> {
        match value {
            Value::String(text) => dates::in_property(text),
            Value::Number(number) => dates::in_property(&number.to_string()),
            Value::Array(items) => day(items.first()?),
            _ => None,
        }
    }
    let called = |name: &String| {
        properties
            .iter()
            .find(|(key, _)| key.to_lowercase() == name.to_lowercase())
    };
    names
        .iter()
        .filter_map(called)
        .find_map(|(_, value)| day(value))
}
