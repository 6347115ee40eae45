//! A note as the host's index takes it.

use std::collections::BTreeSet;

use notedock_sdk::source::{Details, Document, Key, Section, Task, TitleKind};
use serde_json::{Map, Value};

use crate::ids::{file_name, key, path_key, stem};
use crate::links::name_key;
use crate::markdown::front_matter::{Property, Shape};
use crate::markdown::{Structure, TitleSource};
use crate::text::{Decoded, LineCounter, line_at, one_line};

/// The kinds of key that a note is looked up by: its `ids::path_key`, its `links::name_key`, and the
/// `ids::key` of each alias. Its links are filed under their `name_key`.
pub const PATH: &str = "path";
pub const NAME: &str = "name";
pub const ALIAS: &str = "alias";

/// A link, tag, task or heading takes many times its text in memory. So a note's structure is read
/// only up to this many brackets and `#`s, and the rest is searched as plain text.
const MOST_MARKS: usize = 400_000;

pub fn parse(path: &str, uri: String, bytes: &[u8]) -> Document {
    let text = Decoded::new(bytes).into_lines();
    let cut = memchr::memchr2_iter(b'[', b'#', text.as_bytes()).nth(MOST_MARKS);
    let note = Structure::parse(&text[..cut.unwrap_or(text.len())]);
    let title = note.title(&text, file_name(stem(path).unwrap_or(path)));
    let aliases = note.aliases();

    let keys = [(PATH, path_key(path)), (NAME, name_key(path))].into_iter();
    let keys = keys.chain(aliases.iter().map(|alias| (ALIAS, key(alias))));
    let links: BTreeSet<_> = note.links.iter().map(|link| name_key(&link.path)).collect();
    let warning = |at| {
        let line = line_at(&text, at);
        format!(
            "it is so long that links, tags, tasks and headings are known only up to line {line}"
        )
    };
    let details = Details {
        title_kind: match title.source {
            TitleSource::Named => TitleKind::Name,
            TitleSource::Line => TitleKind::FirstLine,
            TitleSource::Excerpt => TitleKind::Excerpt,
        },
        keys: keys
            .map(|(kind, value)| Key {
                kind: kind.into(),
                value,
            })
            .collect(),
        aliases,
        links: links.into_iter().collect(),
        tasks: tasks(&text, &note),
        front_matter_lines: text[..note.body].lines().count() as u32,
        warning: cut.map(warning),
        ..Details::default()
    };
    Document {
        sections: sections(&text, &note),
        fields: (!note.properties.is_empty()).then(|| fields(&note.properties).to_string()),
        ..Document::new(uri, title.text)
            .tags(BTreeSet::from_iter(note.tags))
            .details(details)
    }
}

fn sections(text: &str, note: &Structure) -> Vec<Section> {
    let (mut sections, mut start, mut heading) = (Vec::new(), 0, None);
    let next = note
        .headings
        .iter()
        .map(|next| (next.lines.start, Some(next.text.clone())));
    for (end, next) in next.chain([(text.len(), None)]) {
        let heading = std::mem::replace(&mut heading, next);
        if end > start {
            sections.push(Section {
                heading,
                ..Section::new(&text[start..end])
            });
            start = end;
        }
    }
    sections
}

fn tasks(text: &str, note: &Structure) -> Vec<Task> {
    let mut lines = LineCounter::new(text);
    let task = |task: &crate::markdown::Task| Task {
        line: lines.line_at(task.text.start) as u32,
        text: one_line(&text[task.text.clone()]),
        done: task.done,
        due: None,
    };
    note.tasks.iter().map(task).collect()
}

fn fields(properties: &[Property]) -> Value {
    let mut fields = Map::new();
    for property in properties {
        let value = match (property.shape, &property.values[..]) {
            (Shape::Scalar, []) => Value::Null,
            (Shape::Scalar, [text]) if property.is_bare => typed(text),
            (Shape::Scalar, [text]) => text.as_str().into(),
            (_, values) => values.into(),
        };
        // Broken front matter may have a key twice, and both values are searched.
        let merged = match fields.get_mut(&property.key).map(Value::take) {
            Some(Value::Array(mut earlier)) => {
                earlier.push(value);
                earlier.into()
            }
            Some(earlier) => vec![earlier, value].into(),
            None => value,
        };
        fields.insert(property.key.clone(), merged);
    }
    fields.into()
}

/// A number or a boolean only if it is written back the same, so `01234` stays text.
fn typed(text: &str) -> Value {
    let value = serde_json::from_str(text).ok();
    let is_same = |value: &Value| {
        (value.is_number() || value.is_boolean())
            && serde_json::to_string(value).is_ok_and(|written| written == text)
    };
    value.filter(is_same).unwrap_or_else(|| text.into())
}
