//! Reads typed values out of TOML, and collects every mistake with its line.

use super::Exclusion;
use crate::text;
use std::{
    cell::RefCell,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};
use toml_edit::Item;

pub struct Reader<'a> {
    pub text: &'a str,
    pub file: &'a Path,
    pub mistakes: RefCell<Vec<(usize, String)>>,
    pub inputs: RefCell<Vec<PathBuf>>,
    pub secret_files: RefCell<Vec<PathBuf>>,
    pub exclusions: RefCell<Vec<Arc<Exclusion>>>,
}

/// A value and where it stands. A getter that finds the wrong thing reports it and gives `None`.
/// Reports never quote the value, which may be a secret in the wrong place.
#[derive(Clone)]
pub struct Node<'a> {
    pub reader: &'a Reader<'a>,
    pub key: &'a str,
    item: &'a Item,
    dotted: String,
    offset: usize,
}

pub struct Fields<'a>(Vec<Node<'a>>);

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, file: &'a Path) -> Self {
        Self {
            text,
            file,
            mistakes: RefCell::default(),
            inputs: RefCell::default(),
            secret_files: RefCell::default(),
            exclusions: RefCell::default(),
        }
    }

    pub fn root(&'a self, item: &'a Item) -> Node<'a> {
        Node {
            reader: self,
            key: "",
            item,
            dotted: String::new(),
            offset: 0,
        }
    }

    /// `file:line` of a byte offset.
    pub fn place(&self, offset: usize) -> String {
        let line = self
            .text
            .bytes()
            .take(offset)
            .filter(|&byte| byte == b'\n')
            .count()
            + 1;
        format!("{}:{line}", self.file.display())
    }
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.0.iter().find(|node| node.key == key).cloned()
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        let node = self.get(key)?;
        node.expect(node.item.as_bool(), "must be true or false, without quotes")
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        self.get(key).map(|node| node.strings()).unwrap_or_default()
    }

    /// The entries of the table `key`, whose own keys are names.
    pub fn named(&self, key: &str) -> Vec<Node<'a>> {
        let mut nodes = self
            .get(key)
            .map(|node| node.children())
            .unwrap_or_default();
        nodes.retain(|node| {
            let valid = text::is_name(node.key).then_some(());
            node.expect(valid, &format!("must be named with {}", text::NAME_RULE))
                .is_some()
        });
        nodes
    }
}

impl<'a> Node<'a> {
    pub fn describe(&self, problem: &str) -> String {
        format!(
            "{}: `{}` {problem}",
            self.reader.place(self.offset),
            self.dotted
        )
    }

    pub fn report(&self, problem: &str) {
        self.reader
            .mistakes
            .borrow_mut()
            .push((self.offset, self.describe(problem)));
    }

    pub fn expect<T>(&self, value: Option<T>, problem: &str) -> Option<T> {
        self.check(value.ok_or_else(|| problem.into()))
    }

    pub fn check<T>(&self, value: Result<T, String>) -> Option<T> {
        value.inspect_err(|problem| self.report(problem)).ok()
    }

    pub fn is_table(&self) -> bool {
        self.item.is_table_like()
    }

    fn children(&self) -> Vec<Node<'a>> {
        let Some(table) = self.expect(self.item.as_table_like(), "must be a table") else {
            return vec![];
        };
        let child = |(key, item): (&'a str, &'a Item)| {
            let span = table.key(key).and_then(|key| key.span()).or(item.span());
            let dot = if self.dotted.is_empty() { "" } else { "." };
            let dotted = format!("{}{dot}{key}", self.dotted);
            let offset = span.map_or(self.offset, |span| span.start);
            Node {
                reader: self.reader,
                key,
                item,
                dotted,
                offset,
            }
        };
        table.iter().map(child).collect()
    }

    /// A table with these keys and no others.
    pub fn fields(&self, known: &[&str]) -> Fields<'a> {
        let children = self.children();
        for child in children.iter().filter(|child| !known.contains(&child.key)) {
            let mut hint = text::suggest(child.key, known.iter().copied());
            if hint.is_empty() {
                hint = format!(" The keys here are {}.", known.join(", "));
            }
            child.report(&format!("is not a known key.{hint}"));
        }
        Fields(children)
    }

    pub fn string(&self) -> Option<&'a str> {
        self.expect(self.item.as_str(), "must be text in quotes")
    }

    /// Text, or a number or boolean as text.
    pub fn scalar(&self) -> Option<String> {
        let item = self.item;
        let text = (item.as_str().map(String::from))
            .or_else(|| item.as_integer().map(|value| value.to_string()))
            .or_else(|| item.as_float().map(|value| value.to_string()))
            .or_else(|| item.as_bool().map(|value| value.to_string()));
        self.expect(
            text,
            "must be text, a number, true, false or { file = \"...\" }",
        )
    }

    /// A list of text. One text alone is a list of one.
    pub fn strings(&self) -> Vec<String> {
        let list = match self.item.as_array() {
            Some(items) => items
                .iter()
                .map(|item| item.as_str().map(String::from))
                .collect(),
            None => self.item.as_str().map(|text| vec![text.into()]),
        };
        self.expect(list, "must be a list of text, such as [\"a\", \"b\"]")
            .unwrap_or_default()
    }

    pub fn choice(&self, choices: &[&str]) -> Option<&'a str> {
        let value = self.string()?;
        let hint = text::suggest(value, choices.iter().copied());
        let problem = format!("must be one of \"{}\".{hint}", choices.join("\", \""));
        self.expect(choices.contains(&value).then_some(value), &problem)
    }

    /// A path, relative to the config file, in which `~` is the home folder.
    pub fn path(&self) -> Option<PathBuf> {
        self.path_of(self.string()?)
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        let texts = self.strings();
        texts.iter().filter_map(|text| self.path_of(text)).collect()
    }

    fn path_of(&self, text: &str) -> Option<PathBuf> {
        let text = self.expect((!text.is_empty()).then_some(text), "must not be empty")?;
        let folder = self.reader.file.parent().unwrap_or(Path::new(""));
        Some(folder.join(super::file::expand_home(Path::new(text))))
    }

    pub fn count(&self, range: RangeInclusive<usize>) -> Option<usize> {
        let value = self
            .item
            .as_integer()
            .and_then(|value| usize::try_from(value).ok());
        let problem = format!(
            "must be a whole number from {} to {}",
            range.start(),
            range.end()
        );
        self.expect(value.filter(|value| range.contains(value)), &problem)
    }

    pub fn size(&self) -> Option<u64> {
        let value = match self.item.as_str() {
            Some(text) => parse_size::parse_size(text).ok(),
            None => self
                .item
                .as_integer()
                .and_then(|bytes| u64::try_from(bytes).ok()),
        };
        let value = value.filter(|bytes| (1..=1 << 40).contains(bytes));
        self.expect(
            value,
            "must be a size such as \"64MiB\", above zero and at most 1 TiB",
        )
    }

    pub fn duration(&self) -> Option<Duration> {
        let value = match self.item.as_str() {
            Some(text) => text.parse::<jiff::SignedDuration>().ok(),
            None => self.item.as_integer().map(jiff::SignedDuration::from_secs),
        };
        let value = value.filter(|time| time.is_positive() && time.as_hours() <= 24);
        let problem = "must be a time such as \"30s\" or \"5m\", above zero and at most a day";
        self.expect(value.map(jiff::SignedDuration::unsigned_abs), problem)
    }

    /// A moment, with or without quotes. One with no offset is in this computer's time zone.
    pub fn time(&self) -> Option<jiff::Timestamp> {
        let text = (self.item.as_str().map(String::from))
            .or_else(|| Some(self.item.as_datetime()?.to_string()));
        self.expect(
            text.and_then(|text| text::moment(&text)),
            "must be a day or a time, such as 2030-01-31 or 2030-01-31T18:00:00Z",
        )
    }

    pub fn sha256(&self) -> Option<String> {
        let hash = self.string()?;
        let valid = hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        self.expect(
            valid.then(|| hash.to_lowercase()),
            "must be 64 hexadecimal digits",
        )
    }
}
