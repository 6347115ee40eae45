//! Writes a query back in its syntax, for notices.

use std::fmt::{Display, Formatter, Result};

use super::{Filter, Node, Pattern, Place};

impl Display for Node {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Self::Word(text) | Self::Doubtful { text, .. } => out.write_str(text),
            Self::FilterOrWord(Filter::Tag(_), text) => out.write_str(text),
            Self::Filter(filter) | Self::FilterOrWord(filter, _) => filter.fmt(out),
            Self::Text(Place::Anywhere, Pattern::Literal { typed, .. }) => {
                write!(out, "\"{typed}\"")
            }
            Self::Text(Place::Anywhere, regex) => regex.fmt(out),
            Self::Text(Place::Task, pattern) => write!(out, "task:{pattern}"),
            Self::Text(Place::OpenTask, pattern) => write!(out, "task-todo:{pattern}"),
            Self::Text(Place::DoneTask, pattern) => write!(out, "task-done:{pattern}"),
            Self::Not(node) => write!(out, "-{node}"),
            Self::All(nodes) if nodes.len() == 1 => nodes[0].fmt(out),
            Self::All(nodes) => write!(out, "({})", joined(nodes, " ")),
            Self::Any(nodes) => write!(out, "({})", joined(nodes, " OR ")),
        }
    }
}

impl Display for Filter {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Self::Tag(tag) => write!(out, "tag:{tag}"),
            Self::Path(pattern) => write!(out, "path:{pattern}"),
            Self::File(pattern) => write!(out, "file:{pattern}"),
            Self::Property(key, values) if values.is_empty() => write!(out, "[{key}]"),
            Self::Property(key, values) => write!(out, "[{key}:{}]", joined(values, " OR ")),
        }
    }
}

impl Display for Pattern {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Self::Literal { typed, .. } if typed.contains(' ') => write!(out, "\"{typed}\""),
            Self::Literal { typed, .. } => out.write_str(typed),
            Self::Regex(regex) => write!(out, "/{regex}/"),
        }
    }
}

fn joined(parts: &[impl Display], separator: &str) -> String {
    let parts: Vec<String> = parts.iter().map(ToString::to_string).collect();
    parts.join(separator)
}
