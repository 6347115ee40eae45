//! Adds values to a property that is a list, and removes them.

use serde_json::Value;

use super::yaml::{as_list, value_in_string};
use super::{field, property};
use crate::ids::key as folded;
use crate::markdown::Structure;
use crate::markdown::nested::typed;
use crate::text::{Splice, composed};

/// The values that the property has now. A single value is a list of one.
fn items(note: &str, key: &str) -> Result<Vec<Value>, String> {
    let parsed = Structure::parse(note);
    let Some(property) = parsed
        .properties
        .iter()
        .find(|property| property.key == key)
    else {
        let fields = field::called(&parsed, key).into_iter();
        let parts = fields
            .flat_map(|field| note[field.value.clone()].split(", "))
            .filter(|part| !part.is_empty());
        return Ok(parts.map(typed).collect());
    };
    if property.nested.is_some() {
        return Err(format!(
            "the property {key:?} has a map in it. Change it with replace"
        ));
    }
    let item = |text: &String| {
        if property.is_bare {
            typed(text)
        } else {
            text.as_str().into()
        }
    };
    let values = Vec::from_iter(property.values.iter().map(item));
    Ok(match &values[..] {
        [only] if property.shape == crate::markdown::front_matter::Shape::Scalar => {
            given(key, only)
        }
        _ => values,
    })
}

fn given(key: &str, value: &Value) -> Vec<Value> {
    let list = value
        .as_str()
        .and_then(|text| value_in_string(text, None))
        .or_else(|| as_list(key, value));
    match list.unwrap_or_else(|| value.clone()) {
        Value::Array(items) => items,
        one => vec![one],
    }
}

fn is_same(one: &Value, other: &Value) -> bool {
    let text = |value: &Value| {
        folded(&composed(
            &value
                .as_str()
                .map_or_else(|| value.to_string(), String::from),
        ))
    };
    text(one) == text(other)
}

/// With `adds`, the list gets those of `value` that it lacks. Otherwise it loses them.
pub fn changed(note: &str, key: &str, value: &Value, adds: bool) -> Result<Vec<Splice>, String> {
    let (before, given) = (items(note, key)?, given(key, value));
    let mut after = before.clone();
    for value in given {
        match adds {
            true if after.iter().any(|item| is_same(item, &value)) => {}
            true => after.push(value),
            false => after.retain(|item| !is_same(item, &value)),
        }
    }
    if after == before {
        return Ok(Vec::new());
    }
    let list = after.into();
    Ok(vec![field::set(note, key, &list)?.map_or_else(
        || property::set_exactly(note, key, &list),
        Ok,
    )?])
}
