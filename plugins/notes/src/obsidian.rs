//! What the settings files in `.obsidian` say. One that is missing or broken says nothing.

use serde_json::{Number, Value};

use crate::ids::key;
use crate::text::composed;

pub const APP: &str = ".obsidian/app.json";
pub const DAILY_NOTES: &str = ".obsidian/daily-notes.json";
pub const PERIODIC_NOTES: &str = ".obsidian/plugins/periodic-notes/data.json";
pub const TEMPLATES: &str = ".obsidian/templates.json";
pub const TYPES: &str = ".obsidian/types.json";

const DATE_FORMAT: &str = "YYYY-MM-DD";
const TIME_FORMAT: &str = "HH:mm";

pub fn text(settings: &Value, name: &str) -> Option<String> {
    let text = settings[name].as_str()?.trim();
    (!text.is_empty()).then(|| composed(text).into_owned())
}

/// The folder `name`, with a slash after it unless it is the top of the vault.
pub fn folder_prefix(settings: &Value, name: &str) -> String {
    match text(settings, name)
        .as_deref()
        .map(|folder| folder.trim_matches('/'))
    {
        None | Some("" | ".") => String::new(),
        Some(folder) => format!("{folder}/"),
    }
}

pub struct Templates {
    pub prefix: String,
    pub date_format: String,
    pub time_format: String,
}

impl Templates {
    pub fn new(settings: &Value) -> Self {
        Self {
            prefix: folder_prefix(settings, "folder"),
            date_format: text(settings, "dateFormat").unwrap_or_else(|| DATE_FORMAT.into()),
            time_format: text(settings, "timeFormat").unwrap_or_else(|| TIME_FORMAT.into()),
        }
    }
}

/// The type that `types.json` gives a property.
pub fn property_type<'a>(types: &'a Value, name: &str) -> Option<&'a str> {
    let wanted = key(name);
    let (_, found) = types["types"]
        .as_object()?
        .iter()
        .find(|(known, _)| key(known) == wanted)?;
    Some(match found.as_str()? {
        "multitext" | "tags" | "aliases" => "list",
        other => other,
    })
}

/// What a caller's `value` stands for in a property of this type, if that is something else.
pub fn as_type(value: &Value, property_type: &str) -> Option<Value> {
    match (property_type, value) {
        ("number", Value::String(text)) => text
            .parse::<Number>()
            .ok()
            .filter(|number| number.to_string() == *text)
            .map(Value::Number),
        ("checkbox", Value::String(text)) => text.parse().ok().map(Value::Bool),
        ("list", Value::String(text)) if text.is_empty() => Some(Value::Array(Vec::new())),
        ("list", Value::String(text)) if !text.starts_with('[') || text.starts_with("[[") => {
            Some([value.clone()].into())
        }
        ("list", Value::Number(_) | Value::Bool(_)) => Some([value.clone()].into()),
        _ => None,
    }
}
