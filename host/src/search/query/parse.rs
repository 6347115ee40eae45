//! Reads a query. Whatever is not a well-formed operator is ordinary text, so nothing is an error.

use super::{Extent, Filter, Node, Pattern, Query, Unit};
use crate::search::analysis::{inflection, letters_only};

const DEEPEST: usize = 16;
/// Each may take a while to compile.
pub const MOST_REGEXES: usize = 16;
/// The most letters in what passes for a command's flags, such as `-xzf`.
const LONGEST_FLAG: usize = 3;

/// What the operators around an operand make of it.
#[derive(Clone, Copy)]
pub(super) struct Context {
    field: Field,
    match_case: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Words,
    Tag,
    Path,
    File,
    Task,
}

#[derive(Clone, Copy)]
enum Operator {
    Field(Field),
    Within(Unit),
    Content,
    MatchCase(bool),
}

pub fn parse(query: &str) -> Query {
    let mut parser = Parser::new(query);
    let node = parser.alternatives(Context {
        field: Field::Words,
        match_case: false,
    });
    Query {
        node,
        regexes: parser.regexes,
        notices: parser.notices,
    }
}

/// `text` with no operators.
pub fn words(text: &str) -> impl Iterator<Item = Node> {
    text.split_whitespace()
        .filter(|word| has_letters(word))
        .map(|word| Node::Word(word.to_owned()))
}

impl Context {
    pub(super) fn pattern(self, text: &str, extent: Extent) -> Pattern {
        let cased = (self.match_case && !text.is_empty()).then(|| Pattern::cased(text, extent));
        cased
            .flatten()
            .unwrap_or_else(|| Pattern::literal(text, extent))
    }
}

fn has_letters(text: &str) -> bool {
    !letters_only(text).trim_matches(['+', '#']).is_empty()
}

fn is_word(text: &str) -> bool {
    has_letters(text) && !text.starts_with('#')
}

fn has_question_mark(text: &str) -> bool {
    text.split_whitespace()
        .any(|word| word.ends_with(['?', '？']))
}

pub(super) struct Parser<'a> {
    query: &'a str,
    pub(super) rest: &'a str,
    /// How many parentheses are open.
    pub(super) depth: usize,
    /// How many operators the operand at hand stands under.
    operators: usize,
    regexes: usize,
    pub(super) notices: Vec<String>,
}

impl<'a> Parser<'a> {
    fn new(query: &'a str) -> Self {
        Self {
            query,
            rest: query,
            depth: 0,
            operators: 0,
            regexes: 0,
            notices: vec![],
        }
    }

    /// Reads to the end, or past the parenthesis that closes this group.
    fn alternatives(&mut self, context: Context) -> Node {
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
            match self.operand(context) {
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
        if is_spaced
            && !matches!(
                node,
                Node::Word(_)
                    | Node::Text(Pattern::Literal { .. } | Pattern::Regex { .. })
                    | Node::Any(_)
                    | Node::FilterOrWord(..)
                    | Node::Within(Unit::OpenTask | Unit::DoneTask, _)
            )
        {
            Node::Doubtful {
                operator: Box::new(node),
                text: self.since(start).to_owned(),
                is_unlikely: false,
            }
        } else {
            node
        }
    }

    pub(super) fn skip(&mut self, text: &str) -> bool {
        self.rest
            .strip_prefix(text)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn operand(&mut self, context: Context) -> Option<Node> {
        if self.depth < DEEPEST && self.skip("(") {
            self.depth += 1;
            let group = self.alternatives(context);
            self.depth -= 1;
            return Some(group).filter(|group| !group.is_empty());
        }
        if self.operators < DEEPEST
            && let Some(operator) = self.operator(context.field)
        {
            self.operators += 1;
            let node = self.under(operator, context);
            self.operators -= 1;
            return node;
        }
        if context.field == Field::Words
            && let Some(property) = self.property(context)
        {
            return Some(property);
        }
        let regex = (context.field != Field::Tag)
            .then(|| self.regex(context))
            .flatten();
        let quoted = regex.is_none().then(|| self.quoted()).flatten();
        let text = match (&regex, &quoted) {
            (None, None) => self.word(),
            _ => quoted.as_deref().unwrap_or_default(),
        };
        let part =
            |regex: Option<Pattern>| regex.unwrap_or_else(|| context.pattern(text, Extent::Part));
        Some(match context.field {
            Field::Tag => Node::Filter(Filter::Tag(text.to_owned())),
            Field::Path => Node::Filter(Filter::Path(part(regex))),
            Field::File => Node::Filter(Filter::File(part(regex))),
            Field::Task
                if regex.is_none() && quoted.is_none() && !context.match_case && is_word(text) =>
            {
                Node::Word(text.to_owned())
            }
            Field::Task => Node::Text(part(regex)),
            Field::Words => match regex {
                Some(regex) => Node::Text(regex),
                None if quoted.is_some() && !text.trim().is_empty() => {
                    Node::Text(context.pattern(text, Extent::Phrase))
                }
                None if !has_letters(text) => return None,
                None if context.match_case => Node::Text(context.pattern(text, Extent::Word)),
                None if text.starts_with('#') => {
                    Node::FilterOrWord(Filter::Tag(text.to_owned()), text.to_owned())
                }
                None => Node::Word(text.to_owned()),
            },
        })
    }

    /// Reads the operand of `operator`.
    fn under(&mut self, operator: Operator, context: Context) -> Option<Node> {
        match operator {
            Operator::Field(field) => self.operand(Context { field, ..context }),
            Operator::MatchCase(match_case) => self.operand(Context {
                match_case,
                ..context
            }),
            Operator::Content => Some(Node::Content(self.operand(context)?.into())),
            Operator::Within(unit) if unit.is_task() => {
                let inner = self.operand(Context {
                    field: Field::Task,
                    ..context
                });
                let any_task = || Node::Text(Pattern::literal("", Extent::Part));
                Some(Node::Within(unit, inner.unwrap_or_else(any_task).into()))
            }
            Operator::Within(unit) => Some(Node::Within(unit, self.operand(context)?.into())),
        }
    }

    fn operator(&mut self, field: Field) -> Option<Operator> {
        let colon = self
            .rest
            .bytes()
            .take("ignore-case:".len())
            .position(|byte| byte == b':')?;
        let (name, rest) = (&self.rest[..colon], &self.rest[colon + 1..]);
        let operator = match name.to_ascii_lowercase().as_str() {
            "match-case" => Operator::MatchCase(true),
            "ignore-case" => Operator::MatchCase(false),
            _ if field != Field::Words => return None,
            "tag" => Operator::Field(Field::Tag),
            "path" => Operator::Field(Field::Path),
            "file" | "content" if rest.starts_with("//") => return None,
            "file" => Operator::Field(Field::File),
            "content" => Operator::Content,
            "line" => Operator::Within(Unit::Line),
            "block" => Operator::Within(Unit::Block),
            "section" => Operator::Within(Unit::Section),
            "task" => Operator::Within(Unit::Task),
            "task-todo" => Operator::Within(Unit::OpenTask),
            "task-done" => Operator::Within(Unit::DoneTask),
            _ => return None,
        };
        // `task-todo:` alone asks for any open task, so only the others reach past a space.
        let is_task = matches!(operator, Operator::Within(unit) if unit.is_task());
        let rest = if is_task { rest } else { rest.trim_start() };
        if rest.is_empty() && !is_task {
            return None;
        }
        self.rest = rest;
        Some(operator)
    }

    pub(super) fn regex(&mut self, context: Context) -> Option<Pattern> {
        let rest = self
            .rest
            .strip_prefix('/')
            .filter(|rest| !rest.starts_with(' '))?;
        let ends_operand = |after: &str| {
            after
                .chars()
                .next()
                .is_none_or(|c| c.is_whitespace() || c == ')' && self.depth > 0)
        };
        let mut slashes = rest.match_indices('/').map(|(at, _)| at);
        let end = slashes
            .find(|&at| at > 0 && !rest[..at].ends_with('\\') && ends_operand(&rest[at + 1..]))?;
        self.regexes += 1;
        if self.regexes > MOST_REGEXES {
            return None;
        }
        let Some(pattern) = Pattern::regex(&rest[..end], context.match_case) else {
            let source = crate::search::text::shortened(&rest[..end], 40);
            self.notices.push(format!("/{source}/ is not a regular expression that can be run, so it was searched as words."));
            return None;
        };
        self.rest = &rest[end + 1..];
        Some(pattern)
    }

    /// Inside, `\"` is a quote and `\\` a backslash. Where that leaves the phrase open, as in
    /// `"C:\notes\"`, a backslash is only itself.
    pub(super) fn quoted(&mut self) -> Option<String> {
        let inside = self.rest.strip_prefix(['"', '“'])?;
        let (mut text, mut chars) = (String::new(), inside.chars());
        while let Some(c) = chars.next() {
            match c {
                '"' | '”' => {
                    self.rest = chars.as_str();
                    return Some(text);
                }
                '\\' if chars.as_str().starts_with(['"', '“', '”', '\\']) => {
                    text.extend(chars.next())
                }
                c => text.push(c),
            }
        }
        let (text, rest) = inside.split_once(['"', '”'])?;
        self.rest = rest;
        Some(text.into())
    }

    /// Reads to a space, or to the parenthesis that closes the group.
    pub(super) fn word(&mut self) -> &'a str {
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
