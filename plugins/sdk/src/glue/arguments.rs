//! Takes a call's arguments apart, with errors that name the argument.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::de::{DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::{Error, Result};

/// A tool's arguments, each still unparsed.
pub struct ToolArguments<'a> {
    whole: &'a str,
    fields: Vec<(String, &'a RawValue)>,
}

impl<'a> ToolArguments<'a> {
    /// Refuses names that are not `known`: a misspelt `dry_run` must not pass for an absent one.
    pub fn parse(whole: &'a str, known: Option<&[&str]>) -> Result<Self> {
        let fields = serde_json::Deserializer::from_str(whole)
            .deserialize_map(Fields)
            .map_err(|error| invalid("the arguments", &error))?;
        if let Some(known) = known
            && let Some((name, _)) = fields.iter().find(|(name, _)| !known.contains(&&**name))
        {
            return Err(Error::invalid_argument(format!(
                "there is no argument `{name}`. The arguments are: {}.",
                known.join(", ")
            )));
        }
        Ok(Self { whole, fields })
    }

    pub fn optional<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let text = self.text(name).filter(|text| *text != "null");
        text.map(|text| parse_argument(name, text)).transpose()
    }

    pub fn required<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        parse_argument(name, self.text(name).ok_or_else(|| missing(name))?)
    }

    pub fn flattened<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(self.whole).map_err(|error| invalid("the arguments", &error))
    }

    fn text(&self, name: &str) -> Option<&'a str> {
        let found = self.fields.iter().find(|(key, _)| key == name);
        found.map(|(_, value)| value.get())
    }
}

fn parse_argument<T: DeserializeOwned>(name: &str, text: &str) -> Result<T> {
    // To JSON Schema 5.0 is an integer, and to serde it is not.
    let whole_number = text.strip_suffix(".0");
    serde_json::from_str(whole_number.unwrap_or(text))
        .map_err(|error| invalid(&format!("the argument `{name}`"), &error))
}

fn invalid(what: &str, error: &serde_json::Error) -> Error {
    let text = error.to_string();
    let why = text.rsplit_once(" at line ").map_or(&*text, |(why, _)| why);
    Error::invalid_argument(format!("cannot use {what}: {why}."))
}

fn missing(name: &str) -> Error {
    Error::invalid_argument(format!("the argument `{name}` is required."))
}

struct Fields;

impl<'a> Visitor<'a> for Fields {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// A prompt's arguments. Clients send a field that was left blank as an empty string.
pub struct PromptArguments(pub Vec<(String, String)>);

impl PromptArguments {
    pub fn optional<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        let found = self
            .0
            .iter()
            .find(|(key, value)| key == name && !value.trim().is_empty());
        let Some((_, value)) = found else {
            return Ok(None);
        };
        let parsed = value.parse().or_else(|_| value.trim().parse());
        parsed.map(Some).map_err(|error| {
            Error::invalid_argument(format!("cannot use the argument `{name}`: {error}."))
        })
    }

    pub fn required<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| missing(name))
    }
}

/// One JSON Schema keyword, as an object.
pub fn keyword(name: &str, value: Value) -> Value {
    let mut object = Map::new();
    object.insert(name.into(), value);
    object.into()
}
