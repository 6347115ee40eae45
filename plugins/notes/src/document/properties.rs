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
                in_field(written)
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

/// As in Dataview, a list is numbers, links and quoted texts with commas between them.
fn in_field(written: &str) -> Value {
    let item = |text: &str| match typed(text) {
        Value::String(_) if text.starts_with("[[") && text.ends_with("]]") => Some(text.into()),
        Value::String(_) => serde_json::from_str::<String>(text).ok().map(Value::from),
        other => Some(other),
    };
    let items = written
        .contains(", ")
        .then(|| written.split(", ").map(|text| item(text.trim())).collect());
    items.flatten().unwrap_or_else(|| typed(written))
}

/// Those of the front matter alone, which are all that Obsidian itself reads.
pub fn in_front_matter(note: &Structure) -> Map<String, Value> {
    note.properties
        .iter()
        .map(|property| (property.key.clone(), as_in_obsidian(property)))
        .collect()
}

/// There `4.50` is a number, and `True` a boolean.
fn as_in_obsidian(property: &Property) -> Value {
    let read = |value: &mut Value| {
        let Some(text) = value.as_str().filter(|_| property.is_bare) else {
            return;
        };
        let is_number = text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b"+-.".contains(&byte));
        if let Some(number) = text.parse::<f64>().ok().filter(|_| is_number) {
            *value = number.into();
        } else if ["True", "TRUE", "False", "FALSE"].contains(&text) {
            *value = text.starts_with('T').into();
        }
    };
    let mut value = value(property);
    match &mut value {
        Value::Array(items) => items.iter_mut().for_each(read),
        one => read(one),
    }
    value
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

pub fn day(value: &Value) -> Option<Date> {
    let starts_like_one = |text: &str| {
        text.trim_start_matches(['[', ' '])
            .starts_with(|c: char| c.is_ascii_digit())
    };
    match value {
        Value::String(text) if starts_like_one(text) => dates::in_property(text),
        Value::Number(number) => dates::in_property(&number.to_string()),
        Value::Array(items) => day(items.first()?),
        _ => None,
    }
}
