//! Reads what stands between the brackets of `[name:value]`. The value is a small query of its own.

use super::{
    Extent, Filter, Node, Pattern,
    compare::Comparison,
    parse::{Context, Parser},
};
use crate::search::text::dates;

#[derive(Clone, Debug)]
pub enum PropertyName {
    Exact(String),
    Matching(Pattern),
}

#[derive(Clone, Debug)]
pub enum ValueTest {
    /// A value has this word, or matches this regular expression.
    Holds(Pattern),
    /// A whole value is this text.
    Equals(Pattern),
    /// One value must pass them all.
    Compare(Vec<Comparison>),
    Null,
    Not(Box<ValueTest>),
    All(Vec<ValueTest>),
    Any(Vec<ValueTest>),
}

const DEEPEST: usize = 16;

fn bare(text: &str) -> &str {
    text.trim().trim_matches(['"', '“', '”', '(', ')'])
}

impl<'a> Parser<'a> {
    pub(super) fn property(&mut self, context: Context) -> Option<Node> {
        let rest = (self.rest.strip_prefix('[')).filter(|rest| !rest.starts_with('['))?;
        let mut open = 1;
        let end = rest.find(|c| {
            open += i32::from(c == '[') - i32::from(c == ']');
            open == 0
        })?;
        let (key, value) = rest[..end].split_once(':').unwrap_or((&rest[..end], ""));
        if !key.contains(char::is_alphabetic) || rest[end + 1..].starts_with('(') {
            return None;
        }
        let depth = std::mem::take(&mut self.depth);
        self.rest = key.trim();
        let name = (self.regex(context)).map_or_else(
            || PropertyName::Exact(bare(key).into()),
            PropertyName::Matching,
        );
        self.rest = value;
        let filter = Filter::Property(name, self.values(context));
        (self.rest, self.depth) = (&rest[end + 1..], depth);
        Some(match rest[..end].contains(':') {
            true => Node::Filter(filter),
            false => Node::FilterOrWord(filter, key.to_owned()),
        })
    }

    /// Reads to the end, or past the parenthesis that closes this group.
    fn values(&mut self, context: Context) -> Option<ValueTest> {
        let (mut alternatives, mut all) = (vec![], vec![]);
        loop {
            self.rest = self.rest.trim_start();
            let is_end = self.rest.is_empty() || self.depth > 0 && self.skip(")");
            if is_end || !all.is_empty() && self.skip("OR ") {
                alternatives.extend(joined(std::mem::take(&mut all), ValueTest::All));
                if is_end {
                    return joined(alternatives, ValueTest::Any);
                }
                continue;
            }
            // A dash before a number belongs to it.
            let negates =
                |rest: &str| rest.starts_with(|c: char| c.is_alphabetic() || "\"“(/[".contains(c));
            let is_negated = self.rest.strip_prefix('-').is_some_and(negates) && self.skip("-");
            let test = self.value(context);
            all.extend(test.map(|test| {
                if is_negated {
                    ValueTest::Not(test.into())
                } else {
                    test
                }
            }));
        }
    }

    /// Quotes make `null` and `>6` plain text.
    fn value(&mut self, context: Context) -> Option<ValueTest> {
        if self.depth < DEEPEST && self.skip("(") {
            self.depth += 1;
            let group = self.values(context);
            self.depth -= 1;
            return group;
        }
        if let Some(regex) = self.regex(context) {
            return Some(ValueTest::Holds(regex));
        }
        if let Some(text) = self.quoted() {
            return (!text.is_empty())
                .then(|| ValueTest::Equals(context.pattern(&text, Extent::Phrase)));
        }
        // Dates, comparisons and links may have spaces in them.
        let clause = self.rest.split(" OR ").next().unwrap_or_default();
        let clause = if self.depth > 0 {
            clause.split(')').next().unwrap_or_default()
        } else {
            clause
        };
        let is_comparison = clause.starts_with(['<', '>']);
        let link = clause
            .starts_with("[[")
            .then(|| clause.split_inclusive("]]").next());
        let text = match link.flatten() {
            Some(link) => self.take(link),
            None if is_comparison
                || dates::read(clause, None).is_some_and(|date| date.is_whole) =>
            {
                self.take(clause)
            }
            None => self.word(),
        };
        if is_comparison {
            if let Some(all) = Comparison::parse_all(text) {
                return Some(ValueTest::Compare(all));
            }
            self.notices.push(format!("{text} compares no number or date, such as >6 or <=2030-01-31, so it was searched as text."));
        }
        Some(match text {
            _ if text.eq_ignore_ascii_case("null") => ValueTest::Null,
            _ if link.is_some() => ValueTest::Equals(context.pattern(text, Extent::Phrase)),
            _ => ValueTest::Holds(context.pattern(text, Extent::Phrase)),
        })
    }

    fn take(&mut self, start: &'a str) -> &'a str {
        self.rest = &self.rest[start.len()..];
        start.trim_end()
    }
}

fn joined(mut tests: Vec<ValueTest>, join: fn(Vec<ValueTest>) -> ValueTest) -> Option<ValueTest> {
    if tests.len() > 1 {
        Some(join(tests))
    } else {
        tests.pop()
    }
}
