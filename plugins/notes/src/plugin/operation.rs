//! Reads the edit that a tool's arguments ask for.

use notedock_sdk::{Error, Result, json};
use serde_json::Value;

use super::given;
use crate::edit::{Edit, as_list};
use crate::obsidian::{TYPES, as_type, property_type};
use crate::vault::Vault;

/// The schema of a property's `value`.
pub fn value_schema() -> Value {
    json!({"anyOf": [
        {"type": "string"}, {"type": "number"}, {"type": "boolean"},
        {"type": "array", "items": {"anyOf": [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]}},
    ]})
}

/// `value` in the type that the vault gives the property `key`.
pub fn typed_value(vault: &Vault, key: &Option<String>, value: Option<Value>) -> Option<Value> {
    let typed = |(key, value): (&str, &Value)| {
        as_list(key, value).or_else(|| as_type(value, property_type(&vault.settings(TYPES), key)?))
    };
    given(key).zip(value.as_ref()).and_then(typed).or(value)
}

/// The arguments that say what an edit does.
pub struct Arguments<'a> {
    pub operation: &'a str,
    pub all: bool,
    pub tag: &'a Option<String>,
    pub text: &'a Option<String>,
    pub section: &'a Option<String>,
    pub old: &'a Option<String>,
    pub key: &'a Option<String>,
    pub value: &'a Option<Value>,
}

impl<'a> Arguments<'a> {
    /// An argument that the operation does not take is refused: `rewrite` with a `section` would
    /// otherwise replace far more than was meant.
    pub fn edit(&self) -> Result<Edit<'a>> {
        let operation = self.operation;
        let lacks = |name: &str| Error::invalid_argument(format!("{operation} needs `{name}`"));
        let needed =
            |name: &str, text: &'a Option<String>| text.as_deref().ok_or_else(|| lacks(name));
        let (text, section) = (needed("text", self.text), given(self.section));
        let (edit, takes): (Edit, &[&str]) = match operation {
            "append" => (
                Edit::Append {
                    text: text?,
                    section,
                },
                &["text", "section"],
            ),
            "prepend" => (
                Edit::Prepend {
                    text: text?,
                    section,
                },
                &["text", "section"],
            ),
            "add_tag" | "remove_tag" => {
                // Models also send the tag under the names that other operations use.
                let places = [
                    ("tag", given(self.tag)),
                    ("text", given(self.text)),
                    ("value", self.value.as_ref().and_then(Value::as_str)),
                ];
                let (name, tag) = places
                    .into_iter()
                    .find_map(|(name, tag)| Some((name, tag?)))
                    .ok_or_else(|| lacks("tag"))?;
                let edit = if operation == "add_tag" {
                    Edit::AddTag { tag }
                } else {
                    Edit::RemoveTag { tag }
                };
                (
                    edit,
                    match name {
                        "tag" => &["tag"],
                        "text" => &["text"],
                        _ => &["value"],
                    },
                )
            }
            "replace" if self.all => (
                Edit::ReplaceAll {
                    old: needed("old", self.old)?,
                    text: text?,
                },
                &["old", "text", "all"],
            ),
            "replace" => (
                Edit::Replace {
                    old: needed("old", self.old)?,
                    text: text?,
                },
                &["old", "text"],
            ),
            "replace_section" => (
                Edit::ReplaceSection {
                    section: section.ok_or_else(|| lacks("section"))?,
                    text: text?,
                },
                &["section", "text"],
            ),
            "rename_heading" => (
                Edit::RenameHeading {
                    section: section.ok_or_else(|| lacks("section"))?,
                    text: text?,
                },
                &["section", "text"],
            ),
            "set_property" | "add_to_list" | "remove_from_list" => {
                let value = self.value.as_ref().ok_or_else(|| lacks("value"))?;
                let key = needed("key", self.key)?;
                let edit = match operation {
                    "set_property" => Edit::SetProperty { key, value },
                    "add_to_list" => Edit::AddToList { key, value },
                    _ => Edit::RemoveFromList { key, value },
                };
                (edit, &["key", "value"])
            }
            "remove_property" => (
                Edit::RemoveProperty {
                    key: needed("key", self.key)?,
                },
                &["key"],
            ),
            "rewrite" => (Edit::Rewrite { text: text? }, &["text"]),
            _ => {
                return Err(Error::invalid_argument(format!(
                    "there is no `operation` {operation:?}"
                )));
            }
        };
        let texts = [
            ("text", self.text),
            ("section", self.section),
            ("old", self.old),
            ("key", self.key),
            ("tag", self.tag),
        ];
        let mut present = texts
            .into_iter()
            .filter(|(_, text)| given(text).is_some())
            .map(|(name, _)| name)
            .chain(self.all.then_some("all"));
        let has_value = self.value.as_ref().is_some_and(|value| value != "");
        match present
            .find(|name| !takes.contains(name))
            .or((has_value && !takes.contains(&"value")).then_some("value"))
        {
            Some(name) => Err(Error::invalid_argument(format!(
                "{operation} does not take `{name}`, only: {}",
                takes.join(", ")
            ))),
            None => Ok(edit),
        }
    }
}
