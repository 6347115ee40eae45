//! Writes a query back in its syntax, for notices.

use super::{Filter, Node, Pattern, PropertyName, Unit, ValueTest};
use std::fmt::{Display, Formatter, Result};

impl Display for Node {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Self::Word(text) | Self::Doubtful { text, .. } => out.write_str(text),
            Self::FilterOrWord(Filter::Tag(_), text) => out.write_str(text),
            Self::Filter(filter) | Self::FilterOrWord(filter, _) => filter.fmt(out),
            Self::Text(Pattern::Literal {
                typed, whole: true, ..
            }) => write!(out, "\"{typed}\""),
            Self::Text(pattern) => pattern.fmt(out),
            Self::Within(unit, node) => write!(out, "{unit}:{node}"),
            Self::Content(node) => write!(out, "content:{node}"),
            Self::Not(node) => write!(out, "-{node}"),
            Self::All(nodes) if nodes.len() == 1 => nodes[0].fmt(out),
            Self::All(nodes) => write!(out, "({})", joined(nodes, " ")),
            Self::Any(nodes) => write!(out, "({})", joined(nodes, " OR ")),
        }
    }
}

impl Display for Unit {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        out.write_str(match self {
            Self::Line => "line",
            Self::Block => "block",
            Self::Section => "section",
            Self::Task => "task",
            Self::OpenTask => "task-todo",
            Self::DoneTask => "task-done",
        })
    }
}

impl Display for Filter {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Self::Tag(tag) => write!(out, "tag:{tag}"),
            Self::Path(pattern) => write!(out, "path:{pattern}"),
            Self::File(pattern) => write!(out, "file:{pattern}"),
            Self::Property(name, None) => write!(out, "[{name}]"),
            Self::Property(name, Some(test)) => write!(out, "[{name}:{test}]"),
        }
    }
}

impl Display for PropertyName {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Self::Exact(name) => out.write_str(name),
            Self::Matching(pattern) => pattern.fmt(out),
        }
    }
}

impl Display for ValueTest {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Self::Holds(pattern) => pattern.fmt(out),
            Self::Compare(all) => out.write_str(&joined(all.iter().map(|one| &one.typed), " ")),
            Self::Equals(pattern) => write!(out, "\"{}\"", pattern.typed()),
            Self::Null => out.write_str("null"),
            Self::Not(test) => write!(out, "-{test}"),
            Self::All(tests) => write!(out, "({})", joined(tests, " ")),
            Self::Any(tests) => write!(out, "({})", joined(tests, " OR ")),
        }
    }
}

impl Display for Pattern {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let (operator, typed) = match self {
            Self::Regex { source, .. } => return write!(out, "/{source}/"),
            Self::Literal { typed, .. } => ("", typed),
            Self::Cased { typed, .. } => ("match-case:", typed),
        };
        let quote = if typed.contains(' ') { "\"" } else { "" };
        write!(out, "{operator}{quote}{typed}{quote}")
    }
}

fn joined(parts: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    let parts: Vec<String> = parts.into_iter().map(|part| part.to_string()).collect();
    parts.join(separator)
}
