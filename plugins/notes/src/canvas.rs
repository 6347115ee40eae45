//! JSON Canvas files: the strings in them that hold text or name a file, and where those lie.

use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::markdown::{Link, Structure};
use crate::text::Splice;

#[derive(Deserialize)]
struct Canvas<'a> {
    #[serde(default, borrow)]
    nodes: Vec<Element<'a>>,
    #[serde(default, borrow)]
    edges: Vec<Element<'a>>,
}

/// A node or an edge.
#[derive(Deserialize)]
struct Element<'a> {
    #[serde(borrow)]
    text: Option<&'a RawValue>,
    #[serde(borrow)]
    file: Option<&'a RawValue>,
    #[serde(borrow)]
    background: Option<&'a RawValue>,
    #[serde(borrow)]
    label: Option<&'a RawValue>,
    #[serde(borrow)]
    url: Option<&'a RawValue>,
    #[serde(borrow)]
    subpath: Option<&'a RawValue>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// The text of a card.
    Markdown,
    /// A path from the top of the vault, and the heading or block in it.
    File {
        subpath: String,
        subpath_place: Option<Range<usize>>,
    },
    /// A label or a web address.
    Plain,
}

pub struct Field {
    pub role: Role,
    pub value: String,
    /// The JSON string, with its quotes.
    pub range: Range<usize>,
}

impl Field {
    /// Gives it another value, and leaves the rest of the file as it is laid out.
    pub fn replaced(&self, value: &str) -> Splice {
        Splice {
            range: self.range.clone(),
            text: serde_json::Value::from(value).to_string(),
        }
    }

    /// Its links, each placed at the whole field.
    pub fn links(&self) -> Vec<Link> {
        match &self.role {
            Role::Markdown => {
                let place = |mut link: Link| {
                    link.whole = self.range.clone();
                    link
                };
                Structure::parse(&self.value)
                    .links
                    .into_iter()
                    .map(place)
                    .collect()
            }
            Role::File { subpath, .. } => {
                let mut link =
                    Link::wiki(&format!("/{}", self.value), subpath.trim_start_matches('#'));
                link.whole = self.range.clone();
                vec![link]
            }
            Role::Plain => Vec::new(),
        }
    }
}

/// The fields of the canvas `json`, in order. Obsidian leaves a new canvas empty.
pub fn fields(json: &str) -> Result<Vec<Field>, String> {
    if json.trim().is_empty() {
        return Ok(Vec::new());
    }
    let invalid = |cause: &dyn std::fmt::Display| {
        format!("it is not a JSON Canvas, an object with `nodes` and `edges` ({cause})")
    };
    if !json.trim_start().starts_with('{') {
        return Err(invalid(&"it does not start with `{`"));
    }
    let canvas: Canvas = serde_json::from_str(json).map_err(|error| invalid(&error))?;
    let mut fields = Vec::new();
    // A borrowed raw value is a slice of the input.
    let place = |raw: &str| {
        let start = raw.as_ptr().addr() - json.as_ptr().addr();
        start..start + raw.len()
    };
    for element in canvas.nodes.into_iter().chain(canvas.edges) {
        let subpath = element.subpath.map(RawValue::get);
        let subpath_place = subpath.map(place);
        let subpath = subpath
            .and_then(|raw| serde_json::from_str(raw).ok())
            .unwrap_or_default();
        for (role, raw) in [
            (Role::Markdown, element.text),
            (
                Role::File {
                    subpath,
                    subpath_place,
                },
                element.file,
            ),
            (
                Role::File {
                    subpath: String::new(),
                    subpath_place: None,
                },
                element.background,
            ),
            (Role::Plain, element.label),
            (Role::Plain, element.url),
        ] {
            let Some(raw) = raw.map(RawValue::get) else {
                continue;
            };
            if let Ok(value) = serde_json::from_str(raw) {
                fields.push(Field {
                    role,
                    value,
                    range: place(raw),
                });
            }
        }
    }
    fields.sort_by_key(|field| field.range.start);
    Ok(fields)
}

/// Refuses a canvas that lacks what the specification requires, which Obsidian would not show.
pub fn check(json: &str) -> Result<(), String> {
    fields(json)?;
    let canvas: serde_json::Value = serde_json::from_str(json).unwrap_or_default();
    for list in ["nodes", "edges"] {
        for (index, element) in canvas[list].as_array().into_iter().flatten().enumerate() {
            let (texts, numbers): (&[&str], &[&str]) = if list == "edges" {
                (&["id", "fromNode", "toNode"], &[])
            } else {
                let texts: &[&str] = match element["type"].as_str() {
                    Some("text") => &["id", "text"],
                    Some("file") => &["id", "file"],
                    Some("link") => &["id", "url"],
                    _ => &["id", "type"],
                };
                (texts, &["x", "y", "width", "height"])
            };
            let text = texts
                .iter()
                .find(|&&name| !element[name].is_string())
                .map(|name| ("text", name));
            let number = numbers
                .iter()
                .find(|&&name| !element[name].is_number())
                .map(|name| ("number", name));
            if let Some((kind, name)) = text.or(number) {
                return Err(format!(
                    "{list}[{index}] lacks the {kind} `{name}` that JSON Canvas requires"
                ));
            }
        }
    }
    Ok(())
}
