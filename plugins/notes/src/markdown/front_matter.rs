//! Reads the YAML at the top of a note. Every value stays text, so `01234` keeps its zero.

use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_json::Value;

use super::nested::Builder;
use crate::text::line_start;

/// Where the front matter lies in a note.
pub struct FrontMatter {
    /// The lines between the two rules.
    pub yaml: Range<usize>,
    /// After the closing rule's line.
    pub end: usize,
}

impl FrontMatter {
    pub fn find(text: &str) -> Option<Self> {
        let start = line_start(text, text.len() - text.trim_start().len());
        let found = Self::between(&text[start..], "---", &["---", "..."])?;
        let yaml = start + found.yaml.start..start + found.yaml.end;
        // Below blank lines, two rules may as well have prose between them.
        let has_properties = || {
            let yaml = &text[yaml.clone()];
            let first = yaml.lines().next().unwrap_or_default();
            !first.trim().is_empty()
                && (parse(yaml).is_ok_and(|all| !all.is_empty())
                    || !readable_properties(first).is_empty())
        };
        (start == 0 || has_properties()).then(|| Self {
            yaml: yaml.clone(),
            end: start + found.end,
        })
    }

    /// TOML front matter, as Hugo and Zola write it. It gives no properties.
    pub fn find_toml(text: &str) -> Option<Self> {
        Self::between(text, "+++", &["+++"])
    }

    fn between(text: &str, opener: &str, closers: &[&str]) -> Option<Self> {
        let mut lines = text.split_inclusive('\n');
        let start = lines.next().filter(|line| line.trim_end() == opener)?.len();
        let mut at = start;
        for line in lines {
            if closers.contains(&line.trim_end()) {
                return Some(Self {
                    yaml: start..at,
                    end: at + line.len(),
                });
            }
            at += line.len();
        }
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    List,
    Map,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub key: String,
    pub shape: Shape,
    /// Every scalar in the value, at any depth. None for a null.
    pub values: Vec<String>,
    /// None of its scalars has quotes.
    pub is_bare: bool,
    /// The value with its structure, if there is a map in it.
    pub nested: Option<Value>,
    /// The line of the key in the YAML, from 0.
    pub line: usize,
}

impl Property {
    /// Its values read as tags, without `#`.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        let words = self.values.iter().flat_map(|value| value.split([',', ' ']));
        words
            .map(|tag| tag.trim_start_matches('#'))
            .filter(|tag| !tag.is_empty())
    }

    pub fn same_as(&self, other: &Self) -> bool {
        (&self.key, self.shape, &self.values) == (&other.key, other.shape, &other.values)
    }
}

/// The properties in `yaml`, or why it is not a map of them.
pub fn parse(yaml: &str) -> Result<Vec<Property>, String> {
    if yaml.contains('\0') {
        return Err("it holds a NUL character".into());
    }
    let mut properties: Vec<Property> = Vec::new();
    let (mut depth, mut in_value) = (0_usize, false);
    let mut nested = Builder::default();
    for event in Parser::new_from_str(yaml) {
        let (event, span) = event
            .map_err(|error| format!("{} on line {}", error.info(), error.marker().line() + 1))?;
        let mut value = properties.last_mut().filter(|_| in_value);
        if let Some(property) = &mut value {
            property.nested = nested.add(&event);
        }
        match (event, value) {
            (Event::MappingStart(..), _) if depth == 0 => depth = 1,
            (Event::Scalar(text, ..), _) if depth == 0 && matches!(&*text, "" | "~") => {}
            (Event::Scalar(key, ..), None) if depth == 1 => {
                let line = span.start.line().saturating_sub(1);
                properties.push(Property {
                    key: key.into_owned(),
                    shape: Shape::Scalar,
                    values: Vec::new(),
                    is_bare: false,
                    nested: None,
                    line,
                });
                in_value = true;
            }
            (Event::Scalar(text, style, ..), Some(property)) => {
                property.is_bare =
                    style == ScalarStyle::Plain && (property.is_bare || property.values.is_empty());
                if style != ScalarStyle::Plain || !matches!(&*text, "" | "~" | "null") {
                    property.values.push(text.into_owned());
                }
                in_value = depth > 1;
            }
            (Event::Alias(_), Some(_)) => in_value = depth > 1,
            (start @ (Event::SequenceStart(..) | Event::MappingStart(..)), Some(property)) => {
                if depth == 1 {
                    property.shape = if matches!(start, Event::SequenceStart(..)) {
                        Shape::List
                    } else {
                        Shape::Map
                    };
                }
                depth += 1;
            }
            (Event::SequenceEnd | Event::MappingEnd, _) => {
                depth = depth.saturating_sub(1);
                in_value = depth > 1;
            }
            (
                Event::Scalar(..)
                | Event::Alias(_)
                | Event::SequenceStart(..)
                | Event::MappingStart(..),
                None,
            ) => {
                return Err("it is not a list of `key: value` lines".into());
            }
            _ => {}
        }
    }
    Ok(properties)
}

/// Like `parse`, but a template's `{{date}}`, which YAML takes for a map, is no value yet.
fn parse_values(yaml: &str) -> Result<Vec<Property>, String> {
    let mut properties = parse(yaml)?;
    if yaml.contains(": {{") {
        let lines: Vec<&str> = yaml.lines().collect();
        for property in properties
            .iter_mut()
            .filter(|property| property.shape == Shape::Map)
        {
            if lines
                .get(property.line)
                .is_some_and(|line| line.contains(": {{"))
            {
                (property.shape, property.values, property.nested) =
                    (Shape::Scalar, Vec::new(), None);
            }
        }
    }
    Ok(properties)
}

/// The properties that can be read, so that one broken line does not hide a note's tags.
pub fn readable_properties(yaml: &str) -> Vec<Property> {
    parse_values(yaml).unwrap_or_else(|_| {
        let mut entries: Vec<String> = Vec::new();
        for line in yaml.split_inclusive('\n') {
            match entries
                .last_mut()
                .filter(|_| line.starts_with([' ', '\t', '-', '\r', '\n']))
            {
                Some(entry) => entry.push_str(&line.replace('\t', "  ")),
                None => entries.push(line.to_owned()),
            }
        }
        entries
            .iter()
            .filter_map(|entry| {
                parse_values(entry)
                    .ok()
                    .or_else(|| parse(&with_value_quoted(entry)?).ok())
            })
            .flatten()
            .collect()
    })
}

/// A line such as `title: Budget: second draft`, as its writer meant it.
fn with_value_quoted(entry: &str) -> Option<String> {
    let (key, value) = entry.trim_end().split_once(": ")?;
    let is_prose = !value.contains('\n')
        && !value.trim_start().starts_with(['[', '{', '"', '\''])
        && value.matches(['[', '{']).count() == value.matches([']', '}']).count();
    is_prose.then(|| format!("{key}: {}", Value::from(value.trim())))
}
