//! Reads a query. Whatever is not a well-formed operator is ordinary text, so nothing is an error.

use super::{Filter, Node, Pattern, Place};
use crate::terms::{inflection, squeezed};

const DEEPEST: usize = 16;
/// The most letters in what passes for a command's flags, such as `-xzf`.
const LONGEST_FLAG: usize = 3;

/// The operator that an operand stands under.
#[derive(Clone, Copy, PartialEq)]
enum Field {
    Words,
    Tag,
    Path,
    File,
    Task(Place),
}

pub fn parse(query: &str) -> Node {
    Parser {
        query,
        rest: query,
        depth: 0,
    }
    .alternatives(Field::Words)
}

/// `text` with no operators.
pub fn words(text: &str) -> impl Iterator<Item = Node> {
    text.split_whitespace()
        .filter(|word| has_letters(word))
        .map(|word| Node::Word(word.to_owned()))
}

fn has_letters(text: &str) -> bool {
    !squeezed(text).trim_matches(['+', '#']).is_empty()
}

fn has_question_mark(text: &str) -> bool {
    text.split_whitespace()
        .any(|word| word.ends_with(['?', '？']))
}

struct Parser<'a> {
    query: &'a str,
    rest: &'a str,
    /// How many parentheses are open.
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Reads to the end, or past the parenthesis that closes this group.
    fn alternatives(&mut self, field: Field) -> Node {
        let (mut alternatives, mut all) = (Vec::new(), Vec::new());
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.is_empty() || (self.depth > 0 && self.skip(")")) {
                break;
            }
            let (word, after) = self
                .rest
                .split_once(char::is_whitespace)
                .unwrap_or((self.rest, ""));
            if matches!(word, "OR" | "AND") && !all.is_empty() && !after.trim().is_empty() {
                self.rest = after;
                if word == "OR" {
                    alternatives.push(Node::All(std::mem::take(&mut all)));
                }
                continue;
            }
            let start = self.query.len() - self.rest.len();
            // A dash before a number or another dash belongs to it: -5, --write.
            let opens = |c: char| c.is_alphabetic() || "\"“(/[#".contains(c);
            let is_negated = self
                .rest
                .strip_prefix('-')
                .is_some_and(|rest| rest.starts_with(opens))
                && self.skip("-");
            match self.operand(field) {
                Some(node) if is_negated => all.push(self.exclusion(node, start)),
                Some(Node::All(nodes)) => all.extend(nodes),
                Some(node) => all.push(self.filter_or_text(node, start)),
                None => {}
            }
        }
        if alternatives.is_empty() {
            return Node::All(all);
        }
        alternatives.extend((!all.is_empty()).then_some(Node::All(all)));
        Node::Any(alternatives)
    }

    /// What has been read since `start`.
    fn since(&self, start: usize) -> &'a str {
        self.query[start..self.query.len() - self.rest.len()].trim_end()
    }

    /// Excludes `node`, in doubt if its dash may be a flag's or a question's own.
    fn exclusion(&self, node: Node, start: usize) -> Node {
        let Node::Word(word) = &node else {
            return Node::Not(Box::new(node));
        };
        let letters = word.trim_end_matches([',', '.', ':', ';', '!', '?', '？', ')']);
        let is_flag =
            letters.len() <= LONGEST_FLAG && letters.bytes().all(|byte| byte.is_ascii_alphabetic());
        let (before, after) = self.query.split_at(start);
        let first = before.split_whitespace().next();
        let is_asked = first.is_some() && has_question_mark(after);
        let follows_question_word = !has_question_mark(before)
            && first.is_some_and(|word| inflection::is_question_word(&word.to_lowercase()));
        let is_doubtful = is_asked || is_flag && (letters.len() == 1 || follows_question_word);
        let is_unlikely = is_asked && is_flag;
        let operator = Node::Not(Box::new(node));
        if is_doubtful {
            Node::Doubtful {
                operator: Box::new(operator),
                text: self.since(start).to_owned(),
                is_unlikely,
            }
        } else {
            operator
        }
    }

    /// Puts `node` in doubt if it is an operator with a space after its colon, as prose has.
    fn filter_or_text(&self, node: Node, start: usize) -> Node {
        let is_spaced = self.query[start..]
            .split_once(':')
            .is_some_and(|(name, after)| {
                name.len() < self.since(start).len() && after.starts_with(char::is_whitespace)
            });
        if is_spaced && matches!(node, Node::Filter(_) | Node::Text(Place::Task, _)) {
            Node::Doubtful {
                operator: Box::new(node),
                text: self.since(start).to_owned(),
                is_unlikely: false,
            }
        } else {
            node
        }
    }

    fn skip(&mut self, text: &str) -> bool {
        self.rest
            .strip_prefix(text)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn operand(&mut self, field: Field) -> Option<Node> {
        if self.depth < DEEPEST && self.skip("(") {
            self.depth += 1;
            let group = self.alternatives(field);
            self.depth -= 1;
            return Some(group)
                .filter(|group| !matches!(group, Node::All(nodes) if nodes.is_empty()));
        }
        if field == Field::Words {
            if let Some(field) = self.operator() {
                return self.operand(field);
            }
            if let Some(property) = self.property() {
                return Some(property);
            }
        }
        let regex = self.regex().filter(|_| field != Field::Tag);
        let quoted = regex.is_none().then(|| self.quoted()).flatten();
        let text = match (&regex, quoted) {
            (None, None) => self.word(),
            _ => quoted.unwrap_or_default(),
        };
        Some(match field {
            Field::Tag => Node::Filter(Filter::Tag(text.to_owned())),
            Field::Path => Node::Filter(Filter::Path(regex.unwrap_or_else(|| Pattern::part(text)))),
            Field::File => Node::Filter(Filter::File(regex.unwrap_or_else(|| Pattern::part(text)))),
            Field::Task(place) => Node::Text(place, regex.unwrap_or_else(|| Pattern::part(text))),
            Field::Words => match regex {
                Some(regex) => Node::Text(Place::Anywhere, regex),
                None if quoted.is_some() && !text.trim().is_empty() => {
                    Node::Text(Place::Anywhere, Pattern::phrase(text))
                }
                None if !has_letters(text) => return None,
                None if text.starts_with('#') => {
                    Node::FilterOrWord(Filter::Tag(text.to_owned()), text.to_owned())
                }
                None => Node::Word(text.to_owned()),
            },
        })
    }

    fn operator(&mut self) -> Option<Field> {
        let colon = self.rest.bytes().take(10).position(|byte| byte == b':')?;
        let (name, rest) = (&self.rest[..colon], &self.rest[colon + 1..]);
        let field = match name.to_ascii_lowercase().as_str() {
            "tag" => Field::Tag,
            "path" => Field::Path,
            "file" if !rest.starts_with("//") => Field::File,
            "task" => Field::Task(Place::Task),
            "task-todo" => Field::Task(Place::OpenTask),
            "task-done" => Field::Task(Place::DoneTask),
            _ => return None,
        };
        // `task-todo:` alone asks for any open task, so only the others reach past a space.
        let rest = if matches!(field, Field::Task(_)) {
            rest
        } else {
            rest.trim_start()
        };
        if rest.is_empty() && !matches!(field, Field::Task(_)) {
            return None;
        }
        self.rest = rest;
        Some(field)
    }

    fn property(&mut self) -> Option<Node> {
        let rest = self
            .rest
            .strip_prefix('[')
            .filter(|rest| !rest.starts_with('['))?;
        let mut open = 1;
        let end = rest.find(|c| {
            open += i32::from(c == '[') - i32::from(c == ']');
            open == 0
        })?;
        let bare = |text: &'a str| text.trim().trim_matches(['"', '“', '”', '(', ')']);
        let (key, values) = rest[..end].split_once(':').unwrap_or((&rest[..end], ""));
        if !key.contains(char::is_alphabetic) || rest[end + 1..].starts_with('(') {
            return None;
        }
        self.rest = &rest[end + 1..];
        let pattern = |value: &'a str| {
            Parser {
                query: value,
                rest: value,
                depth: 0,
            }
            .regex()
            .unwrap_or_else(|| Pattern::phrase(value))
        };
        let values = values
            .split(" OR ")
            .map(bare)
            .filter(|value| !value.is_empty())
            .map(pattern);
        let filter = Filter::Property(bare(key).to_owned(), values.collect());
        Some(if rest[..end].contains(':') {
            Node::Filter(filter)
        } else {
            Node::FilterOrWord(filter, key.to_owned())
        })
    }

    fn regex(&mut self) -> Option<Pattern> {
        let rest = self.rest.strip_prefix('/')?;
        let ends_operand = |after: &str| {
            after
                .chars()
                .next()
                .is_none_or(|c| c.is_whitespace() || c == ')' && self.depth > 0)
        };
        let mut slashes = rest.match_indices('/').map(|(at, _)| at);
        let end = slashes
            .find(|&at| at > 0 && !rest[..at].ends_with('\\') && ends_operand(&rest[at + 1..]))?;
        let pattern = Pattern::regex(&rest[..end]).filter(|_| !rest.starts_with(' '))?;
        self.rest = &rest[end + 1..];
        Some(pattern)
    }

    fn quoted(&mut self) -> Option<&'a str> {
        let (text, rest) = self.rest.strip_prefix(['"', '“'])?.split_once(['"', '”'])?;
        self.rest = rest;
        Some(text)
    }

    /// Reads to a space, or to the parenthesis that closes the group.
    fn word(&mut self) -> &'a str {
        let mut open = 0;
        let end = self.rest.find(|c: char| {
            open += i32::from(c == '(') - i32::from(c == ')');
            c.is_whitespace() || (open < 0 && self.depth > 0)
        });
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        word
    }
}
