//! The values of a base's expressions, and how they compare and are shown.

use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use serde_json::Value as Json;

use super::time::{Duration, Moment};
use crate::ids::key;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    /// The same with or without its `#`, and in any case.
    Tag(Rc<str>),
    Date(Moment),
    Duration(Duration),
    List(Rc<[Self]>),
    Object(Rc<[(String, Self)]>),
    Link(Rc<Link>),
    /// Its place among the vault's files, and its path.
    File(usize, Rc<str>),
    Pattern(Rc<Pattern>),
}

pub struct Link {
    /// As it is written, with its heading.
    pub target: String,
    pub display: Option<String>,
    /// The file that it leads to, if there is one.
    pub file: Option<usize>,
}

pub struct Pattern {
    pub regex: regress::Regex,
    pub written: String,
    pub is_global: bool,
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self::List(items.into_iter().collect())
    }
}

impl Value {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Number(_) => "number",
            Self::Text(_) | Self::Tag(_) => "string",
            Self::Date(_) => "date",
            Self::Duration(_) => "duration",
            Self::List(_) => "list",
            Self::Object(_) => "object",
            Self::Link(_) => "link",
            Self::File(..) => "file",
            Self::Pattern(_) => "regexp",
        }
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Text(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Object(entries) => entries.is_empty(),
            _ => false,
        }
    }

    pub fn is_truthy(&self) -> bool {
        match *self {
            Self::Bool(is_true) => is_true,
            Self::Number(number) => number != 0.0 && !number.is_nan(),
            _ => !self.is_empty(),
        }
    }

    /// A number, or text that is one. A duration is its milliseconds.
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Bool(is_true) => Some(u8::from(*is_true).into()),
            Self::Duration(duration) => Some(duration.total_ms()),
            Self::Text(text) => text
                .trim()
                .parse()
                .ok()
                .filter(|number: &f64| number.is_finite()),
            _ => None,
        }
    }

    /// The file that it is or leads to.
    pub fn file(&self) -> Option<usize> {
        match self {
            Self::File(file, _) => Some(*file),
            Self::Link(link) => link.file,
            _ => None,
        }
    }

    /// A single value is a list of one.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::Null => &[],
            Self::List(items) => items,
            one => std::slice::from_ref(one),
        }
    }

    /// JavaScript's `==`, where links to one file are equal too.
    pub fn equals(&self, other: &Self) -> bool {
        let tag = |text: &str| key(text.trim_start_matches('#'));
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Null, _) | (_, Self::Null) => false,
            _ if self.file().is_some() && other.file().is_some() => self.file() == other.file(),
            (Self::Link(ours), Self::Link(theirs)) => {
                ours.file == theirs.file && ours.target == theirs.target
            }
            (Self::Link(link), Self::Text(text)) | (Self::Text(text), Self::Link(link)) => {
                link.target
                    == text
                        .strip_prefix("[[")
                        .and_then(|rest| rest.strip_suffix("]]"))
                        .unwrap_or(text)
            }
            (Self::File(_, path), Self::Text(text)) | (Self::Text(text), Self::File(_, path)) => {
                path == text
            }
            (Self::Tag(ours), Self::Tag(theirs) | Self::Text(theirs))
            | (Self::Text(ours), Self::Tag(theirs)) => tag(ours) == tag(theirs),
            (Self::List(ours), Self::List(theirs)) => {
                ours.len() == theirs.len() && ours.iter().zip(&**theirs).all(|(a, b)| a.equals(b))
            }
            (Self::List(items), one) | (one, Self::List(items)) => {
                matches!(&**items, [only] if only.equals(one))
            }
            (Self::Object(_), Self::Object(_)) => self.to_json() == other.to_json(),
            _ => self.compare(other).is_some_and(Ordering::is_eq),
        }
    }

    /// JavaScript's `<`. None if neither is less, nor the same.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Text(ours), Self::Text(theirs)) => Some(ours.cmp(theirs)),
            (Self::Date(ours), Self::Date(theirs)) => Some(ours.time.cmp(&theirs.time)),
            (Self::Date(date), Self::Text(text)) => Some(date.time.cmp(&Moment::read(text)?.time)),
            (Self::Duration(_) | Self::Number(_), Self::Text(text)) if other.number().is_none() => {
                self.number()?
                    .partial_cmp(&Duration::read(text)?.total_ms())
            }
            (Self::Text(_), Self::Date(_) | Self::Duration(_) | Self::Number(_)) => {
                other.compare(self).map(Ordering::reverse)
            }
            _ => self.number()?.partial_cmp(&other.number()?),
        }
    }

    pub fn sort_key(&self) -> SortKey {
        match self {
            _ if self.is_empty() => SortKey::Empty,
            Self::Number(_) | Self::Bool(_) | Self::Duration(_) => {
                SortKey::Number(self.number().unwrap_or_default())
            }
            Self::Date(date) => SortKey::Date(date.time),
            Self::Link(link) => SortKey::Text(key(link.display.as_ref().unwrap_or(&link.target))),
            Self::List(items) => SortKey::List(items.iter().map(Self::sort_key).collect()),
            other => SortKey::Text(key(&other.to_string())),
        }
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Bool(is_true) => (*is_true).into(),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 9e15 => {
                (*number as i64).into()
            }
            Self::Number(number) => (*number).into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Object(entries) => entries
                .iter()
                .map(|(name, value)| (name.clone(), value.to_json()))
                .collect(),
            other => other.to_string().into(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Bool(is_true) => is_true.fmt(out),
            Self::Number(number) => (number + 0.0).fmt(out),
            Self::Text(text) | Self::Tag(text) | Self::File(_, text) => text.fmt(out),
            Self::Date(date) => date.fmt(out),
            Self::Duration(duration) => duration.fmt(out),
            Self::List(items) => Vec::from_iter(items.iter().map(Self::to_string))
                .join(", ")
                .fmt(out),
            Self::Object(_) => self.to_json().fmt(out),
            Self::Pattern(pattern) => pattern.written.fmt(out),
            Self::Link(link) => match (&link.display, &link.target) {
                (None, url) if url.contains("://") => url.fmt(out),
                (Some(display), url) if url.contains("://") => write!(out, "[{display}]({url})"),
                (None, target) => write!(out, "[[{target}]]"),
                (Some(display), target) => write!(out, "[[{target}|{display}]]"),
            },
        }
    }
}

/// A value as views sort it. Text goes without regard to case, and `9` comes before `10` in it.
#[derive(PartialEq)]
pub enum SortKey {
    Number(f64),
    Date(jiff::civil::DateTime),
    Text(String),
    List(Vec<Self>),
    Empty,
}

impl SortKey {
    /// Empty values come last in either direction.
    pub fn compare(&self, other: &Self, is_descending: bool) -> Ordering {
        let rank = |key: &Self| match key {
            Self::Number(_) => 0,
            Self::Date(_) => 1,
            _ => 2,
        };
        let order = match (self, other) {
            (Self::Empty, _) | (_, Self::Empty) => {
                return (*self == Self::Empty).cmp(&(*other == Self::Empty));
            }
            (Self::List(_), _) | (_, Self::List(_)) => {
                let (ours, theirs) = (self.parts(), other.parts());
                let differing = ours
                    .iter()
                    .zip(theirs)
                    .map(|(a, b)| a.compare(b, false))
                    .find(|order| order.is_ne());
                differing.unwrap_or(ours.len().cmp(&theirs.len()))
            }
            (Self::Number(ours), Self::Number(theirs)) => ours.total_cmp(theirs),
            (Self::Date(ours), Self::Date(theirs)) => ours.cmp(theirs),
            (Self::Text(ours), Self::Text(theirs)) => alphanumeric_sort::compare_str(ours, theirs),
            _ => rank(self).cmp(&rank(other)),
        };
        if is_descending {
            order.reverse()
        } else {
            order
        }
    }

    fn parts(&self) -> &[Self] {
        match self {
            Self::List(parts) => parts,
            one => std::slice::from_ref(one),
        }
    }
}
