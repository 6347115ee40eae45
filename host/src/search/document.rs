//! What a source gives, and the index keeps.

use super::text::{composed, line_offset};
use serde::{Deserialize, Deserializer, Serialize};
use std::ops::Range;

/// It is stored in this order, so that a search decodes the body alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub body: Body,
    pub tags: Vec<String>,
    /// A JSON object.
    pub fields: Option<String>,
    pub details: Details,
}

/// All that matching and snippets need.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Body {
    pub uri: String,
    pub title: String,
    #[serde(deserialize_with = "long_text")]
    pub text: String,
    /// In order. Each ends where the next starts.
    pub sections: Vec<Section>,
    pub tasks: Vec<Task>,
    pub front_matter_lines: u32,
    /// Where each zone of positions starts in the text. The analysis sets it.
    pub zones: Vec<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub start: usize,
    pub heading: Option<String>,
    pub place: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub line: u32,
    pub text: String,
    pub done: bool,
    pub due: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    pub title_kind: TitleKind,
    pub aliases: Vec<String>,
    pub links: Vec<String>,
    /// Each kind with a value.
    pub keys: Vec<(String, String)>,
    pub modified_ms: Option<i64>,
    pub created_ms: Option<i64>,
    pub unsearchable: bool,
    pub warning: Option<String>,
    pub extra: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum TitleKind {
    #[default]
    Name,
    FirstLine,
    Excerpt,
}

/// The standard library checks Korean text at a tenth of this speed.
fn long_text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let text = simdutf8::basic::from_utf8(Deserialize::deserialize(from)?);
    text.map(String::from).map_err(serde::de::Error::custom)
}

impl Body {
    pub fn push_section(&mut self, heading: Option<String>, place: Option<String>, text: &str) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        let start = self.text.len();
        self.sections.push(Section {
            start,
            heading,
            place,
        });
        self.text.push_str(&composed(text));
    }

    /// Each section, with its part of the text.
    pub fn section_ranges(&self) -> impl Iterator<Item = (&Section, Range<usize>)> {
        let ends = self.sections.iter().skip(1).map(|next| next.start);
        let ends = ends.chain([self.text.len()]);
        (self.sections.iter().zip(ends)).map(|(section, end)| (section, section.start..end))
    }

    /// The section that holds `offset`, and the one after it.
    pub(super) fn section_at(&self, offset: usize) -> (Option<&Section>, Option<&Section>) {
        let next = self.sections.partition_point(|one| one.start <= offset);
        (self.sections[..next].last(), self.sections.get(next))
    }

    pub fn front_matter_end(&self) -> usize {
        line_offset(&self.text, self.front_matter_lines as usize + 1)
    }
}
