//! Adds values to a property that is a list, and removes them.

use serde_json::Value;

use super::yaml::{as_list, scalar, value_in_string};
use super::{field, property};
use crate::ids::key as folded;
use crate::markdown::Structure;
use crate::markdown::front_matter::Shape;
use crate::markdown::nested::typed;
use crate::text::{Splice, composed};

#[derive(Clone, PartialEq)]
pub struct Item {
    value: Value,
    /// It is written with no quotes, as `1.10` is, and must stay so to keep its type.
    is_bare: bool,
}

impl From<Value> for Item {
    fn from(value: Value) -> Self {
        Self {
            value,
            is_bare: false,
        }
    }
}

/// The values that the property has now. A single value is a list of one.
pub fn items(note: &str, key: &str) -> Result<Vec<Item>, String> {
    let Some((property, entry)) = property::entry(note, key)? else {
        let parsed = Structure::parse(note);
        let parts = field::called(&parsed, key)
            .into_iter()
            .flat_map(|field| note[field.value.clone()].split(", "));
        return Ok(parts
            .filter(|part| !part.is_empty())
            .map(|part| typed(part).into())
            .collect());
    };
    let item = |text: &String| {
        let is_between = |open: &str, close: &str| entry.contains(&format!("{open}{text}{close}"));
        // YAML reads a wikilink with no quotes as a list in a list.
        if is_between("[[", "]]") && !is_between("\"[[", "]]") && !is_between("'[[", "]]") {
            return Value::from(format!("[[{text}]]")).into();
        }
        let is_bare = property.is_bare
            || entry.contains(text)
                && !is_between("\"", "\"")
                && !is_between("'", "'")
                && !entry.contains(['|', '>']);
        Item {
            value: if is_bare {
                typed(text)
            } else {
                text.as_str().into()
            },
            is_bare,
        }
    };
    let items = Vec::from_iter(property.values.iter().map(item));
    let links: usize = items
        .iter()
        .filter_map(|item| item.value.as_str())
        .map(|text| text.matches("[[").count())
        .sum();
    if property.nested.is_some() || entry.matches("[[").count() > links || entry.contains("- -") {
        return Err(format!(
            "the property {key:?} has a map or a list inside it. Change it with replace"
        ));
    }
    Ok(match &items[..] {
        [only] if property.shape == Shape::Scalar && as_list(key, &only.value).is_some() => {
            given(key, &only.value)
        }
        _ => items,
    })
}

pub fn given(key: &str, value: &Value) -> Vec<Item> {
    let list = value
        .as_str()
        .and_then(|text| value_in_string(text, None))
        .or_else(|| as_list(key, value));
    match list.unwrap_or_else(|| value.clone()) {
        Value::Array(items) => items.into_iter().map(Item::from).collect(),
        one => vec![one.into()],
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

/// With `adds`, the list gets those of `given` that it lacks. Otherwise it loses them.
pub fn changed(note: &str, key: &str, given: Vec<Item>, adds: bool) -> Result<Vec<Splice>, String> {
    let before = items(note, key)?;
    let mut after = before.clone();
    for one in given {
        match adds {
            true if after.iter().any(|item| is_same(&item.value, &one.value)) => {}
            true => after.push(one),
            false => after.retain(|item| !is_same(&item.value, &one.value)),
        }
    }
    if after == before {
        return Ok(Vec::new());
    }
    let list = after.iter().map(|item| item.value.clone()).collect();
    if let Some(in_text) = field::set(note, key, &list)? {
        return Ok(vec![in_text]);
    }
    let mut splice = property::set_exactly(note, key, &list)?;
    let bare = after
        .iter()
        .filter(|item| item.is_bare)
        .filter_map(|item| item.value.as_str());
    // In a list on one line, these marks would end the item.
    for text in bare.filter(|text| !text.contains([',', '[', ']', '{', '}', '\n'])) {
        let value = splice.text.find(':').unwrap_or(0);
        splice.text = splice.text[..value].to_owned()
            + &splice.text[value..].replacen(&scalar(text), text, 1);
    }
    Ok(vec![splice])
}
