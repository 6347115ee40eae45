//! What the four settings files in `.obsidian` say. One that is missing or broken says nothing.

use jiff::civil::Date;
use serde_json::{Number, Value};

use crate::dates::moment;
use crate::ids::{key, stem};
use crate::text::composed;

pub const APP: &str = ".obsidian/app.json";
pub const DAILY_NOTES: &str = ".obsidian/daily-notes.json";
pub const TEMPLATES: &str = ".obsidian/templates.json";
pub const TYPES: &str = ".obsidian/types.json";

const DATE_FORMAT: &str = "YYYY-MM-DD";
const TIME_FORMAT: &str = "HH:mm";

fn text(settings: &Value, name: &str) -> Option<String> {
    let text = settings[name].as_str()?.trim();
    (!text.is_empty()).then(|| composed(text).into_owned())
}

/// The folder `name`, with a slash after it unless it is the top of the vault.
fn folder_prefix(settings: &Value, name: &str) -> String {
    match text(settings, name)
        .as_deref()
        .map(|folder| folder.trim_matches('/'))
    {
        None | Some("" | ".") => String::new(),
        Some(folder) => format!("{folder}/"),
    }
}

pub struct DailyNotes {
    prefix: String,
    format: String,
    pub template: Option<String>,
}

impl DailyNotes {
    pub fn new(settings: &Value) -> Self {
        Self {
            prefix: folder_prefix(settings, "folder"),
            format: text(settings, "format").unwrap_or_else(|| DATE_FORMAT.into()),
            template: text(settings, "template")
                .map(|path| path.trim_start_matches('/').to_owned()),
        }
    }

    pub fn path(&self, day: Date) -> String {
        format!(
            "{}{}.md",
            self.prefix,
            moment::format(day.into(), 0, &self.format)
        )
    }

    /// The day whose note is at `path`.
    pub fn day(&self, path: &str) -> Option<Date> {
        moment::parse(
            composed(stem(path)?).strip_prefix(&self.prefix)?,
            &self.format,
        )
    }
}

impl Default for DailyNotes {
    fn default() -> Self {
        Self::new(&Value::Null)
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
        _ => None,
    }
}
