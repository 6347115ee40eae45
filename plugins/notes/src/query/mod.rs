//! What a search asks for: its syntax, the terms to look up, and the patterns to check.

mod parse;
mod pattern;
pub mod plan;
mod show;

pub use parse::{parse, words};
pub use pattern::Pattern;

#[derive(Clone, Debug)]
pub enum Node {
    /// What stands between two spaces, in any of its forms.
    Word(String),
    /// Something that must be checked in a note's text.
    Text(Place, Pattern),
    Filter(Filter),
    /// `#name` or `[name]`: a filter if the vault has such a tag or property, else a word.
    FilterOrWord(Filter, String),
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
pub enum Place {
    Anywhere,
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
    /// A key, and values of which the property must hold one, if there are any.
    Property(String, Vec<Pattern>),
}
