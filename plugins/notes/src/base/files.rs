//! The vault's files as a base sees them. Whatever no expression asks for is never worked out.

use std::cell::OnceCell;
use std::rc::Rc;

use jiff::civil::DateTime;
use serde_json::Value as Json;

use super::time::Moment;
use super::value::{self, Value};
use crate::document::{Described, Extra};
use crate::ids::{self, key};
use crate::links;
use crate::markdown::Link;
use crate::text::composed;

pub const FIELDS: [&str; 14] = [
    "name",
    "basename",
    "path",
    "folder",
    "ext",
    "size",
    "ctime",
    "mtime",
    "properties",
    "tags",
    "links",
    "embeds",
    "backlinks",
    "file",
];

pub struct File {
    pub path: String,
    pub size: u64,
    pub modified_ms: i64,
    /// What the index keeps of it, if it is a note.
    pub extra: Option<String>,
}

/// What a base needs besides the files.
pub trait Surroundings {
    fn now(&self) -> DateTime;
    /// What the user's clock shows at an instant, in milliseconds since the Unix epoch.
    fn local(&self, instant_ms: i64) -> Option<DateTime>;
    /// The reverse of `local`.
    fn instant_ms(&self, time: DateTime) -> i64;
    fn created_ms(&self, path: &str) -> Option<i64>;
    /// Whether the user has given a property the type of text, so that `2030-01-31` in it is no date.
    fn is_text(&self, property: &str) -> bool;
}

pub struct Files<'a> {
    /// In the order of their paths.
    all: &'a [File],
    pub surroundings: &'a dyn Surroundings,
    extras: Vec<OnceCell<Described>>,
    links: Vec<OnceCell<Value>>,
    backlinks: OnceCell<Vec<Vec<usize>>>,
    by_name: OnceCell<links::Files>,
}

impl<'a> Files<'a> {
    pub fn new(all: &'a [File], surroundings: &'a dyn Surroundings) -> Self {
        Self {
            extras: all.iter().map(|_| OnceCell::new()).collect(),
            links: vec![OnceCell::new(); all.len()],
            backlinks: OnceCell::new(),
            by_name: OnceCell::new(),
            all,
            surroundings,
        }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn path(&self, file: usize) -> &str {
        &self.all[file].path
    }

    pub fn find(&self, path: &str) -> Option<usize> {
        self.all
            .binary_search_by(|file| file.path.as_str().cmp(path))
            .ok()
    }

    pub fn value(&self, file: usize) -> Value {
        Value::File(file, composed(self.path(file)).into())
    }

    fn extra(&self, file: usize) -> &Described {
        self.extras[file].get_or_init(|| {
            self.all[file]
                .extra
                .as_deref()
                .map(Described::read)
                .unwrap_or_default()
        })
    }

    fn resolve(&self, source: usize, link: &Link) -> Option<usize> {
        let by_name = self.by_name.get_or_init(|| {
            let mut files = links::Files::new(true);
            self.all
                .iter()
                .for_each(|file| files.add(file.path.clone()));
            files
        });
        if link.path.is_empty() {
            return Some(source).filter(|_| !link.fragment.is_empty());
        }
        self.find(by_name.resolve(self.path(source), link)?.0)
    }

    /// The link that `written` is in the file `source`, with or without its brackets.
    pub fn link(&self, source: usize, written: &str, display: Option<String>) -> Value {
        let inside = written
            .trim_start_matches('!')
            .strip_prefix("[[")
            .and_then(|rest| rest.strip_suffix("]]"));
        let (target, own) = inside
            .and_then(|inside| inside.split_once('|'))
            .unwrap_or((inside.unwrap_or(written), ""));
        let (path, fragment) = target.split_once('#').unwrap_or((target, ""));
        Value::Link(Rc::new(value::Link {
            file: self.resolve(source, &Link::wiki(path.trim(), fragment)),
            target: target.to_owned(),
            display: display.or_else(|| (!own.is_empty()).then(|| own.to_owned())),
        }))
    }

    pub fn link_to(&self, file: usize, display: Option<String>) -> Value {
        let target = composed(ids::id(self.path(file))).into_owned();
        Value::Link(Rc::new(value::Link {
            target,
            display,
            file: Some(file),
        }))
    }

    fn outgoing(&self, file: usize, only_embeds: bool) -> Value {
        let extra = Extra::read(self.all[file].extra.as_deref().unwrap_or("{}"));
        let links = extra
            .links
            .iter()
            .filter(|link| !only_embeds || link.is_embed());
        let value = |link: Link| {
            Value::Link(Rc::new(value::Link {
                file: self.resolve(file, &link),
                target: link.path,
                display: None,
            }))
        };
        links.map(|link| value(link.link())).collect()
    }

    pub fn links(&self, file: usize) -> &Value {
        self.links[file].get_or_init(|| self.outgoing(file, false))
    }

    fn backlinks(&self, file: usize) -> Value {
        let all = self.backlinks.get_or_init(|| {
            let mut all = vec![Vec::new(); self.count()];
            for source in 0..self.count() {
                for target in self.links(source).items().iter().filter_map(Value::file) {
                    if all[target].last() != Some(&source) {
                        all[target].push(source);
                    }
                }
            }
            all
        });
        all[file]
            .iter()
            .map(|&source| self.link_to(source, None))
            .collect()
    }

    pub fn has_tag(&self, file: usize, wanted: &str) -> bool {
        self.extra(file)
            .tags
            .iter()
            .any(|tag| is_under_tag(tag, wanted))
    }

    /// Obsidian takes a property's name without regard to case.
    pub fn stored_property(&self, file: usize, name: &str) -> Option<&Json> {
        let all = &self.extra(file).properties;
        let is_called = |own: &str| {
            if own.is_ascii() {
                own.eq_ignore_ascii_case(name)
            } else {
                key(own) == key(name)
            }
        };
        all.get(name).or_else(|| {
            all.iter()
                .find(|(own, _)| is_called(own))
                .map(|(_, value)| value)
        })
    }

    pub fn property(&self, file: usize, name: &str) -> Value {
        self.stored_property(file, name)
            .map_or(Value::Null, |json| self.typed(file, name, json))
    }

    pub fn properties(&self, file: usize) -> Value {
        let all = self.extra(file).properties.iter();
        Value::Object(
            all.map(|(name, json)| (name.clone(), self.typed(file, name, json)))
                .collect(),
        )
    }

    fn typed(&self, file: usize, name: &str, json: &Json) -> Value {
        match json {
            Json::Null => Value::Null,
            Json::Bool(is_true) => Value::Bool(*is_true),
            Json::Number(number) => Value::Number(number.as_f64().unwrap_or_default()),
            Json::Array(items) => items
                .iter()
                .map(|item| self.typed(file, name, item))
                .collect(),
            Json::Object(entries) => Value::Object(
                entries
                    .iter()
                    .map(|(name, json)| (name.clone(), self.typed(file, "", json)))
                    .collect(),
            ),
            Json::String(text) if name.eq_ignore_ascii_case("tags") => {
                Value::Tag(composed(text).into())
            }
            Json::String(text)
                if text.starts_with("[[") && text.find("]]") == Some(text.len() - 2) =>
            {
                self.link(file, &composed(text), None)
            }
            Json::String(text) => {
                let date = self.date(text).filter(|_| !self.surroundings.is_text(name));
                date.map_or_else(|| Value::Text(composed(text).into()), Value::Date)
            }
        }
    }

    /// One that names its time zone is moved to the user's.
    pub fn date(&self, text: &str) -> Option<Moment> {
        let instant = Some(text)
            .filter(|text| text.len() > 16 && text.get(4..5) == Some("-"))
            .and_then(|text| text.parse::<jiff::Timestamp>().ok());
        instant.map_or_else(
            || Moment::read(text),
            |instant| {
                self.surroundings
                    .local(instant.as_millisecond())
                    .map(Moment::at)
            },
        )
    }

    /// One of the `FIELDS`.
    pub fn field(&self, file: usize, name: &str) -> Option<Value> {
        let (own, text) = (&self.all[file], |text: &str| {
            Value::Text(composed(text).into())
        });
        let date = |ms| {
            self.surroundings
                .local(ms)
                .map_or(Value::Null, |time| Value::Date(Moment::at(time)))
        };
        Some(match name {
            "name" => text(ids::file_name(ids::id(&own.path))),
            "basename" => text(ids::display_name(&own.path)),
            "path" => text(&own.path),
            "folder" => text(
                Some(ids::folder(&own.path))
                    .filter(|folder| !folder.is_empty())
                    .unwrap_or("/"),
            ),
            "ext" => ids::extension(&own.path).unwrap_or_default().into(),
            "size" => Value::Number(own.size as f64),
            "mtime" => date(own.modified_ms),
            "ctime" => date(
                self.surroundings
                    .created_ms(&own.path)
                    .unwrap_or(own.modified_ms),
            ),
            "properties" => self.properties(file),
            "tags" => self
                .extra(file)
                .tags
                .iter()
                .map(|tag| Value::Tag(format!("#{tag}").into()))
                .collect(),
            "links" => self.links(file).clone(),
            "embeds" => self.outgoing(file, true),
            "backlinks" => self.backlinks(file),
            "file" => self.value(file),
            _ => return None,
        })
    }
}

/// Whether `tag` is `wanted`, or is nested under it.
pub fn is_under_tag(tag: &str, wanted: &str) -> bool {
    ids::under(
        &key(tag.trim_start_matches('#')),
        &key(wanted.trim_start_matches('#')),
    )
    .is_some()
}
