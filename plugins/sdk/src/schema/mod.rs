//! JSON Schemas from Rust types, for arguments, results and forms.

mod portable;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::{Json, Result};
use portable::{CHOICE, Object, Purpose, into_object, object, simplify, take_array};

/// The schema of a tool's arguments, built one parameter at a time.
#[derive(Default)]
pub struct InputSchema {
    properties: Object,
    required: Vec<Value>,
}

impl InputSchema {
    /// Adds one argument. `keywords` are objects whose keys go over the derived ones.
    pub fn argument<T: JsonSchema>(
        mut self,
        name: &str,
        required: bool,
        keywords: Vec<Value>,
    ) -> Self {
        self.add(name, derive::<T>(Purpose::Input), required, keywords);
        self
    }

    /// Adds an argument for each field of `T`.
    pub fn flatten<T: JsonSchema>(mut self) -> Self {
        let mut schema = object(derive::<T>(Purpose::Input));
        if let Some(Value::Object(properties)) = schema.shift_remove("properties") {
            self.properties.extend(properties);
        }
        self.required.extend(take_array(&mut schema, "required"));
        self
    }

    fn add(&mut self, name: &str, mut schema: Object, required: bool, keywords: Vec<Value>) {
        // A parameter's doc comment replaces its type's, but not what the variants say.
        let choices = schema.get("description").and_then(Value::as_str);
        let choices = choices.and_then(|text| text.find(CHOICE).map(|at| text[at..].to_owned()));
        for keywords in keywords {
            let Value::Object(keywords) = keywords else {
                continue;
            };
            for (key, mut value) in keywords {
                if let ("description", Value::String(text)) = (key.as_str(), &mut value) {
                    text.push_str(choices.as_deref().unwrap_or_default());
                }
                schema.insert(key, value);
            }
        }
        self.properties.insert(name.into(), schema.into());
        self.required.extend(required.then(|| name.into()));
    }

    /// The whole schema.
    pub fn finish(self) -> Value {
        let mut schema = Object::new();
        schema.insert("type".into(), "object".into());
        schema.insert("properties".into(), self.properties.into());
        if !self.required.is_empty() {
            schema.insert("required".into(), self.required.into());
        }
        schema.into()
    }
}

/// A return type that has a schema.
#[diagnostic::on_unimplemented(message = "`output_schema` needs a tool that returns `Json<T>`")]
pub trait OutputSchema {
    /// The schema of the structured result.
    fn schema() -> Value;
}

impl<T: JsonSchema> OutputSchema for Json<T> {
    fn schema() -> Value {
        object(derive::<T>(Purpose::Output)).into()
    }
}

impl<T: OutputSchema, E> OutputSchema for Result<T, E> {
    fn schema() -> Value {
        T::schema()
    }
}

pub(crate) fn form<T: JsonSchema>() -> Value {
    let mut schema = object(derive::<T>(Purpose::Form));
    schema.retain(|key, _| matches!(key.as_str(), "type" | "properties" | "required"));
    schema.into()
}

fn derive<T: JsonSchema>(purpose: Purpose) -> Object {
    let mut settings = SchemaSettings::draft2020_12();
    settings.inline_subschemas = true;
    if purpose == Purpose::Output {
        settings = settings.for_serialize();
    }
    let mut schema = T::json_schema(&mut settings.into_generator()).to_value();
    simplify(&mut schema, purpose, false);
    into_object(schema)
}
