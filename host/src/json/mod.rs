//! Bounds and checks on JSON from clients and plugins.
//!
//! `cost` measures a text before it is parsed. `schema` checks a value against a tool's schema, once
//! `coerce` has converted the arguments that a client sent with the wrong type.

mod coerce;
mod cost;
mod schema;

pub use coerce::coerce;
pub use schema::Schema;

use serde_json::Value;

/// Whether arrays and objects nest deeper than `limit`. It needs no parse, and so no stack.
pub fn too_deep(text: &[u8], limit: usize) -> bool {
    let (mut depth, mut rest) = (0_usize, text);
    while let Some((byte, after)) = rest.split_first() {
        rest = after;
        match byte {
            b'"' => rest = after_string(rest),
            b'[' | b'{' if depth == limit => return true,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

/// What follows the string whose opening quote came just before `rest`.
fn after_string(mut rest: &[u8]) -> &[u8] {
    while let Some(at) = memchr::memchr2(b'"', b'\\', rest) {
        if rest[at] == b'"' {
            return &rest[at + 1..];
        }
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    &[]
}

/// Parses JSON from a plugin. The error completes a sentence about the text.
pub fn parse(text: &str, depth: usize) -> Result<Value, String> {
    if too_deep(text.as_bytes(), depth) {
        return Err(format!(
            "nests deeper than {depth} levels (limits.json_depth)"
        ));
    }
    serde_json::from_str(text).map_err(|error| format!("is not JSON: {error}"))
}

/// About how many bytes the value takes as text.
pub fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 2,
        Value::Array(items) => items.iter().map(|item| size(item) + 1).sum::<usize>() + 2,
        Value::Object(fields) => {
            fields
                .iter()
                .map(|(key, item)| key.len() + size(item) + 4)
                .sum::<usize>()
                + 2
        }
        _ => 4,
    }
}

/// Changes every string in the value, keys included.
pub fn each_text(value: &mut Value, change: &impl Fn(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, change)),
        Value::Object(fields) => {
            for (mut key, mut item) in std::mem::take(fields) {
                change(&mut key);
                each_text(&mut item, change);
                fields.insert(key, item);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_strings_do_not_count_as_depth() {
        assert!(!too_deep(br#"{"a":"[[[\"[[[\\","b":[1]}"#, 2));
        assert!(too_deep(br#"{"a":"\\","b":[[1]]}"#, 2));
    }
}
