//! Obsidian's bases: views of a vault's files, with filters and formulas.
//!
//! This file reads the YAML. `syntax` parses an expression, `evaluate` runs it for one of the `files`,
//! and `table` makes the rows of a view.

mod evaluate;
mod files;
mod methods;
pub mod references;
mod summaries;
mod syntax;
mod table;
mod time;
mod value;

use serde_json::{Map, Value as Json};

use crate::ids::key;
use crate::markdown::front_matter::{self, Shape};
use crate::markdown::nested::typed;
pub use files::{File, Surroundings};
pub use table::Table;

/// A base as its YAML has it.
pub struct Base {
    settings: Json,
}

impl Base {
    pub fn read(yaml: &str) -> Result<Self, String> {
        let properties = front_matter::parse(yaml)
            .map_err(|cause| format!("a base is YAML, and this is not ({cause})"))?;
        let mut settings = Map::new();
        for property in properties {
            let value = match (property.nested, property.shape) {
                (Some(nested), _) => nested,
                (None, Shape::Map) => {
                    return Err(format!("`{}` is nested too deeply", property.key));
                }
                (None, Shape::List) => property.values.into(),
                (None, Shape::Scalar) => property
                    .values
                    .first()
                    .map_or(Json::Null, |text| typed(text)),
            };
            settings.insert(property.key, value);
        }
        Ok(Self {
            settings: settings.into(),
        })
    }

    fn views(&self) -> &[Json] {
        self.settings["views"].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn view_names(&self) -> Vec<String> {
        self.views()
            .iter()
            .map(|view| written(&view["name"]))
            .collect()
    }

    /// The place of the view with this name.
    pub fn find_view(&self, name: &str) -> Option<usize> {
        let names = self.view_names();
        let exact = names.iter().position(|own| own == name);
        exact.or_else(|| {
            names
                .iter()
                .position(|own| key(own.trim()) == key(name.trim()))
        })
    }

    /// The rows of a view. `files` are in the order of their paths, and `this` is the path of the one that shows it.
    pub fn run(
        &self,
        view: usize,
        files: &[File],
        this: &str,
        surroundings: &dyn Surroundings,
    ) -> Result<Table, String> {
        let files = files::Files::new(files, surroundings);
        table::run(
            &self.settings,
            self.views().get(view).unwrap_or(&Json::Null),
            &files,
            this,
        )
    }
}

/// A scalar as text, since YAML takes the name `2030` for a number.
fn written(scalar: &Json) -> String {
    match scalar {
        Json::Null => String::new(),
        Json::String(text) => crate::text::composed(text).into_owned(),
        other => other.to_string(),
    }
}
