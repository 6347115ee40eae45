//! What a caller's value means, and how YAML spells it.

use serde_json::{Number, Value};
use unicode_normalization::char::is_combining_mark;

use crate::markdown::front_matter::{Property, Shape};
use crate::text::composed;

/// The list, boolean or number that `text` stands for, since many clients send only strings.
/// It is a boolean or a number only in the place of an `old` one.
pub fn value_in_string(text: &str, old: Option<&Property>) -> Option<Value> {
    let value: Value = serde_json::from_str(text).ok()?;
    let bare = old
        .filter(|old| old.shape == Shape::Scalar && old.is_bare)
        .and_then(|old| old.values.first());
    let fits = match &value {
        Value::Array(items) => items.iter().all(|value| item(value).is_ok()),
        Value::Bool(new) => new.to_string() == text && bare?.to_lowercase().parse::<bool>().is_ok(),
        Value::Number(new) => new.to_string() == text && bare?.parse::<Number>().is_ok(),
        _ => false,
    };
    fits.then_some(value)
}

/// `value` as a list, if `key` is one whose other values Obsidian ignores.
pub fn as_list(key: &str, value: &Value) -> Option<Value> {
    let (separators, marks): (&[char], &[char]) = match key.to_ascii_lowercase().as_str() {
        "tags" => (&[',', ' '], &['#']),
        "cssclasses" => (&[',', ' '], &[]),
        "aliases" => (&[','], &[]),
        _ => return None,
    };
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => return None,
    };
    let items = text
        .split(separators)
        .map(|item| item.trim().trim_start_matches(marks));
    Some(items.filter(|item| !item.is_empty()).collect())
}

/// One value that is not a list, as YAML.
pub fn item(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(scalar(&composed(text))),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err("`value` must be text, a number, true or false, or a list of those".to_owned()),
    }
}

fn is_date_time(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', ..]
    ) && text
        .chars()
        .all(|c| c.is_ascii_digit() || "-:.+TZ".contains(c))
        && (text.parse::<jiff::civil::DateTime>().is_ok()
            || text.parse::<jiff::Timestamp>().is_ok())
}

/// `text` as YAML that every reader takes for that text. A date, with or without a time,
/// stays bare, as note apps write it.
pub fn scalar(text: &str) -> String {
    const WORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(char::is_alphabetic)
        && !text.ends_with(' ')
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || " -_./()+".contains(c))
        && !WORDS.iter().any(|word| text.eq_ignore_ascii_case(word));
    let is_date =
        text.len() == 10 && text.as_bytes()[4] == b'-' && text.parse::<jiff::civil::Date>().is_ok();
    if is_plain || is_date || is_date_time(text) {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    let mut is_escaped = false;
    for c in text.chars() {
        let is_unprintable =
            c.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c);
        // An accent would join the last letter of the escape before it.
        is_escaped = is_unprintable || (is_escaped && c <= '\u{ffff}' && is_combining_mark(c));
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted += "\\n",
            _ if is_escaped => quoted += &format!("\\u{:04x}", c as u32),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
