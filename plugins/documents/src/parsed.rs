//! One document as the readers write it: Markdown, in sections that know their heading and place.
//!
//! Text is not escaped, and has no bold or italics, so that a phrase reads as it was written.

use std::borrow::Cow;

use notedock_sdk::serde_json::{Map, Value};
use notedock_sdk::source::Section;
use notedock_sdk::text;
use notedock_text::one_line;
use rustc_hash::FxHashMap;

use crate::symbols::without_private_use;
use crate::table;
use crate::unreadable::{Result, Unreadable};

/// What is kept of one file's text. The host indexes about as much of one document.
pub const MAX_TEXT: usize = 100 << 20;
const LONGEST_PLACE: usize = 60;

#[derive(Default)]
pub struct Parsed {
    /// Tells it from the other documents of its file, and ends its URI.
    pub name: Option<String>,
    /// The value of `[format:…]`, where the extension does not say it.
    pub format: Option<&'static str>,
    pub title: Option<String>,
    pub author: Option<String>,
    pub tags: Vec<String>,
    pub created_ms: Option<i64>,
    pub modified_ms: Option<i64>,
    /// Its own day, such as `2030-01-31`.
    pub day: Option<String>,
    pub url: Option<String>,
    pub fields: Map<String, Value>,
    /// What was left out, and why.
    pub warning: Option<String>,
    /// That the encoding was guessed, or did not fit.
    pub notice: Option<String>,
    pub sections: Vec<Section>,
    /// The places that are pictures of text, which the host may read with OCR.
    pub scans: Vec<String>,
    /// The next text starts a section with this heading and place.
    starts_section: bool,
    heading: Option<String>,
    place: Option<String>,
    /// A format without pages, slides or sheets is given its headings as places.
    has_own_places: bool,
    heading_counts: FxHashMap<String, usize>,
    /// The depths of the last item of a list and of the items that it is under.
    open_items: Vec<usize>,
    nested_tables: usize,
    length: usize,
}

impl Parsed {
    pub fn has_text(&self) -> bool {
        self.length > 0
    }

    pub fn length(&self) -> usize {
        self.length
    }

    /// No more text is taken, so a reader may stop.
    pub fn is_full(&self) -> bool {
        self.length >= MAX_TEXT
    }

    /// Dates it by the user's clock.
    pub fn date(&mut self, instant_ms: i64) {
        (self.created_ms, self.modified_ms) = (Some(instant_ms), Some(instant_ms));
        self.day = text::to_local(instant_ms).ok().map(|local| local.day);
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warning.get_or_insert(warning.into());
    }

    /// What follows is at this place, such as `page 3`.
    pub fn place(&mut self, place: String) {
        (self.place, self.has_own_places, self.starts_section) = (Some(place), true, true);
    }

    /// Adds the text of another document, all at the current place or under it.
    pub fn include(&mut self, other: Self) {
        let outer = self.place.clone().unwrap_or_default();
        for Section {
            heading,
            place,
            text,
        } in other.sections
        {
            let inner = place.filter(|_| other.has_own_places);
            self.place(inner.map_or(outer.clone(), |inner| format!("{outer}, {inner}")));
            self.heading = heading;
            self.append(&text);
        }
    }

    /// What follows is no longer under the last heading.
    pub fn end_heading(&mut self) {
        (self.heading, self.starts_section) = (None, true);
    }

    pub fn heading(&mut self, level: usize, text: &str) {
        let text = one_line(&without_private_use(text));
        if text.is_empty() {
            return;
        }
        if !self.has_own_places {
            let name: String = text.chars().take(LONGEST_PLACE).collect();
            let name = name.trim_end();
            let count = self.heading_counts.entry(name.to_lowercase()).or_default();
            *count += 1;
            self.place = Some(match count {
                1 => name.into(),
                count => format!("{name} ({count})"),
            });
        }
        let line = format!("{} {text}", "#".repeat(level.clamp(1, 6)));
        (self.heading, self.starts_section) = (Some(text), true);
        self.paragraph(&line);
    }

    pub fn paragraph(&mut self, text: &str) {
        let text = text.trim();
        if !text.is_empty() {
            self.end_list();
            self.append(text);
            self.append("\n\n");
        }
    }

    /// An item of a list, with a marker such as `- `. The outermost has depth 0.
    pub fn item(&mut self, depth: usize, marker: &str, text: &str) {
        let text = one_line(text);
        if !text.is_empty() {
            // Not by its depth alone, as an indented line under no item is code in Markdown.
            self.open_items.retain(|open| *open < depth);
            let indent = "    ".repeat(self.open_items.len());
            self.open_items.push(depth);
            self.append(&format!("{indent}{marker}{text}\n"));
        }
    }

    /// One with a single cell only frames its text.
    pub fn table(&mut self, rows: Vec<Vec<String>>) {
        let mut filled = rows.iter().flatten().filter(|cell| !cell.trim().is_empty());
        match (filled.next(), filled.next()) {
            (Some(only), None) => self.paragraph(only),
            _ => self.paragraph(&table::markdown(&rows)),
        }
    }

    /// The mark that ties an inner table to its cell.
    pub fn next_nested_table(&mut self) -> String {
        self.nested_tables += 1;
        format!("[nested table {}]", self.nested_tables)
    }

    /// Marks the current place as a picture of text.
    pub fn scan(&mut self, mark: &str) {
        self.scans.extend(self.place.clone());
        self.paragraph(mark);
    }

    pub fn footnote(&mut self, label: &str, text: &str) {
        let text = one_line(text);
        if !text.is_empty() {
            self.paragraph(&format!("[^{label}]: {text}"));
        }
    }

    /// A file's bytes as text. `declared` is the encoding that it names.
    pub fn decode<'b>(&mut self, bytes: &'b [u8], declared: Option<&str>) -> Result<Cow<'b, str>> {
        let decoded = text::decode(bytes, declared)
            .map_err(|error| Unreadable::NotText(error.to_string()))?;
        self.notice = self.notice.take().or(decoded.notice);
        Ok(decoded.text)
    }

    fn end_list(&mut self) {
        if !std::mem::take(&mut self.open_items).is_empty()
            && let Some(last) = self.sections.last_mut()
        {
            last.text.push('\n');
        }
    }

    pub fn append(&mut self, text: &str) {
        let text = &*without_private_use(text);
        let room = MAX_TEXT.saturating_sub(self.length);
        if text.len() >= room {
            self.warning = Some(format!(
                "it is too large: only its first {} MiB of text are read",
                MAX_TEXT >> 20
            ));
        }
        self.length += text.len();
        let text = &text[..text.floor_char_boundary(room)];
        if text.is_empty() {
            return;
        }
        match self.sections.last_mut() {
            Some(last) if !self.starts_section => last.text.push_str(text),
            _ => self.sections.push(Section {
                heading: self.heading.clone(),
                place: self.place.clone(),
                text: text.into(),
            }),
        }
        self.starts_section = false;
    }
}
