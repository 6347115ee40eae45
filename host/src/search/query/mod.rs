//! What a search asks for: its syntax, the terms to look up, and the patterns to check.
//!
//! [`read`] gives a tree of [`Node`]s, with Obsidian's operators. A word becomes a `plan` of terms
//! for the index, and a phrase or a regular expression a [`Pattern`] for the stored text.

pub mod compare;
pub mod dated;
mod parse;
mod pattern;
pub mod plan;
mod property;
mod regex;
mod show;

pub use parse::words;
pub use pattern::{Extent, Pattern};
pub use property::{PropertyName, ValueTest};

use super::{Error, Result, text::composed};
use parse::MOST_REGEXES;

const LONGEST_QUERY: usize = 4096;

pub struct Query {
    pub node: Node,
    /// What was not read as it was probably meant.
    pub notices: Vec<String>,
    regexes: usize,
}

/// None for a query of nothing but punctuation, which matches nothing. An empty one matches all.
pub fn read(text: &str) -> Result<Option<Query>> {
    if text.len() > LONGEST_QUERY {
        let why = format!("`query` is longer than {LONGEST_QUERY} bytes. Keep its main words");
        return Err(Error::Invalid(why));
    }
    let text = composed(text);
    let query = parse::parse(&text);
    if query.regexes > MOST_REGEXES {
        let why =
            format!("`query` has more than {MOST_REGEXES} regular expressions. Join some with |");
        return Err(Error::Invalid(why));
    }
    Ok(Some(query).filter(|query| !query.node.is_empty() || matches!(text.trim(), "" | "*")))
}

#[derive(Clone, Debug)]
pub enum Node {
    /// What stands between two spaces, in any of its forms.
    Word(String),
    Text(Pattern),
    Filter(Filter),
    /// `#name` or `[name]`: a filter if some document has such a tag or property, else a word.
    FilterOrWord(Filter, String),
    /// It must hold within one line, block, section or task.
    Within(Unit, Box<Node>),
    /// It must hold in the text, whatever the document is called.
    Content(Box<Node>),
    /// An operator that may be ordinary text, as in `file: not found` or `grep -v`.
    Doubtful {
        operator: Box<Node>,
        text: String,
        /// It is a flag inside a question, so the text is the likelier reading.
        is_unlikely: bool,
    },
    Not(Box<Node>),
    All(Vec<Node>),
    Any(Vec<Node>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Line,
    /// A paragraph, a heading, an item of a list, or a fenced block of code.
    Block,
    Section,
    Task,
    OpenTask,
    DoneTask,
}

/// Something that the index alone decides.
#[derive(Clone, Debug)]
pub enum Filter {
    Tag(String),
    Path(Pattern),
    File(Pattern),
    /// With a test that its value must pass, if there is one.
    Property(PropertyName, Option<ValueTest>),
}

impl Node {
    /// What it asks about, as a model should read it.
    pub fn prose(&self) -> Vec<&str> {
        match self {
            Self::Word(text) | Self::Text(Pattern::Literal { typed: text, .. }) => vec![text],
            Self::All(nodes) | Self::Any(nodes) => nodes.iter().flat_map(Self::prose).collect(),
            _ => vec![],
        }
    }

    /// What every hit must pass, be it found by words or by meaning.
    pub fn operators(&self) -> Self {
        match self {
            Self::Word(_) => Self::All(vec![]),
            Self::All(nodes) => Self::All(
                nodes
                    .iter()
                    .map(Self::operators)
                    .filter(|node| !node.is_empty())
                    .collect(),
            ),
            Self::Any(nodes) => match nodes.iter().map(Self::operators).collect::<Vec<_>>() {
                choices if choices.iter().any(Self::is_empty) => Self::All(vec![]),
                choices => Self::Any(choices),
            },
            other => other.clone(),
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::All(nodes) if nodes.is_empty())
    }
}

impl Unit {
    pub fn is_task(self) -> bool {
        matches!(self, Self::Task | Self::OpenTask | Self::DoneTask)
    }

    pub fn takes_task(self, done: bool) -> bool {
        self == Self::Task || self == if done { Self::DoneTask } else { Self::OpenTask }
    }
}
