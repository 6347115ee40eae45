//! What a source gives, and the index keeps.

use super::{
    analysis::letters_only,
    text::{composed, line_offset},
};
use crate::text::periods::day_in;
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Deserializer, Serialize};
use std::ops::Range;

/// The kind of key that holds a document's own day.
pub const DATE_KEY: &str = "date";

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
    /// What every reply that shows the document says, such as that its encoding was guessed.
    pub notice: Option<String>,
    /// Its address on the web, if it has one.
    pub url: Option<String>,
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

impl Document {
    /// The day that its source gives it, or else the one in its file's name or its title, or else the
    /// day on which it was created.
    pub(super) fn own_day(&self, path: Option<&str>) -> Option<Date> {
        let given = self.details.keys.iter().find(|(kind, _)| kind == DATE_KEY);
        if let Some((_, day)) = given {
            return day.parse().ok();
        }
        let name = path.and_then(|path| path.rsplit('/').next());
        let title =
            (self.details.title_kind == TitleKind::Name).then_some(self.body.title.as_str());
        let named = name.into_iter().chain(title).find_map(day_in);
        named.map(|(day, _)| day).or_else(|| {
            let created = Timestamp::from_millisecond(self.details.created_ms?).ok()?;
            Some(created.to_zoned_datetime(TimeZone::system()).date())
        })
    }

    /// What it is called, for a model: the words of its file's name, its title and its aliases.
    pub fn label(&self) -> Option<String> {
        let title = Some(self.body.title.as_str())
            .filter(|_| self.details.title_kind != TitleKind::Excerpt);
        let name = percent_decode_str(self.body.uri.rsplit('/').next().unwrap_or_default())
            .decode_utf8_lossy();
        let name = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
        let words: Vec<_> = name
            .split([' ', '-', '_'])
            .filter(|word| !word.is_empty() && !word.contains(char::is_numeric))
            .collect();
        // Names such as `note-0012` and `qzkxwpeb` are made by programs, and say nothing.
        let is_word = |word: &&str| {
            !word.is_ascii()
                || word.len() > 3
                    && word.starts_with(char::is_uppercase)
                    && !word[1..].contains(char::is_uppercase)
        };
        let is_telling = words.len() > 1 || words.first().is_some_and(is_word);
        let is_new =
            !letters_only(title.unwrap_or_default()).contains(&letters_only(&words.concat()));
        let name = (is_telling && is_new).then(|| words.join(" "));
        let names: Vec<_> = name
            .iter()
            .map(String::as_str)
            .chain(title)
            .chain(self.details.aliases.iter().take(3).map(String::as_str))
            .collect();
        (!names.is_empty()).then(|| names.join(". "))
    }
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
    pub fn section_at(&self, offset: usize) -> (Option<&Section>, Option<&Section>) {
        let next = self.sections.partition_point(|one| one.start <= offset);
        (self.sections[..next].last(), self.sections.get(next))
    }

    /// The level of the Markdown heading that a section starts with, or zero.
    pub fn level(&self, section: &Section) -> usize {
        let marks = self.text[section.start..]
            .bytes()
            .take_while(|&byte| byte == b'#');
        // An empty section starts where the next one does, and the marks there are not its own.
        let has_text = (self.section_at(section.start).0).is_some_and(|own| own == section);
        match section.heading.is_some() && has_text {
            true => marks.count(),
            false => 0,
        }
    }

    pub fn front_matter_end(&self) -> usize {
        line_offset(&self.text, self.front_matter_lines as usize + 1)
    }
}
