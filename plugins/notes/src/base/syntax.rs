//! Parses the expressions of filters and formulas, which are a small part of JavaScript.

use std::rc::Rc;

use super::value::{Pattern, Value};

/// The parser and the evaluator both recurse.
const DEEPEST: usize = 80;
/// From the loosest to the tightest. Each stands before those that it starts with.
const OPERATORS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["===", "!==", "==", "!="],
    &["<=", ">=", "<", ">"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub enum Expression {
    Literal(Value),
    Name(String),
    List(Vec<Self>),
    Object(Vec<(String, Self)>),
    Field(Box<Self>, String),
    Index(Box<Self>, Box<Self>),
    Function(String, Vec<Self>),
    Method(Box<Self>, String, Vec<Self>),
    Not(Box<Self>),
    Binary(Box<Self>, &'static str, Box<Self>),
}

impl Expression {
    /// The expressions directly inside this one.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Literal(_) | Self::Name(_) => Vec::new(),
            Self::List(items) | Self::Function(_, items) => items.iter().collect(),
            Self::Object(entries) => entries.iter().map(|(_, value)| value).collect(),
            Self::Field(inner, _) | Self::Not(inner) => vec![inner],
            Self::Index(left, right) | Self::Binary(left, _, right) => vec![left, right],
            Self::Method(inner, _, arguments) => [&**inner].into_iter().chain(arguments).collect(),
        }
    }
}

pub fn parse(text: &str) -> Result<Expression, String> {
    let mut parser = Parser {
        rest: text,
        depth: 0,
    };
    let expression = parser.binary(0)?;
    if parser.rest.trim().is_empty() {
        Ok(expression)
    } else {
        Err(parser.unexpected())
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn takes(&mut self, mark: &str) -> bool {
        self.rest
            .trim_start()
            .strip_prefix(mark)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn expect(&mut self, mark: &str) -> Result<(), String> {
        if self.takes(mark) {
            Ok(())
        } else {
            Err(format!("`{mark}` is missing, and {}", self.unexpected()))
        }
    }

    fn unexpected(&self) -> String {
        match self.rest.trim() {
            "" => "it ends too early".into(),
            rest => format!(
                "it makes no sense from `{}` on",
                crate::text::shortened(rest, 30)
            ),
        }
    }

    fn deepen(&mut self) -> Result<(), String> {
        self.depth += 1;
        if self.depth > DEEPEST {
            Err("it is nested too deeply".into())
        } else {
            Ok(())
        }
    }

    fn word(&mut self, is_part: impl Fn(char) -> bool) -> &'a str {
        let text = self.rest.trim_start();
        let word;
        (word, self.rest) = text.split_at(text.find(|c| !is_part(c)).unwrap_or(text.len()));
        word
    }

    fn name(&mut self) -> Result<String, String> {
        match self.word(|c| {
            c.is_ascii_alphanumeric() || "_$".contains(c) || !c.is_ascii() && !c.is_whitespace()
        }) {
            "" => Err(self.unexpected()),
            name => Ok(name.to_owned()),
        }
    }

    fn binary(&mut self, level: usize) -> Result<Expression, String> {
        let Some(operators) = OPERATORS.get(level) else {
            return self.unary();
        };
        let (mut left, depth) = (self.binary(level + 1)?, self.depth);
        while let Some(operator) = operators.iter().find(|operator| self.takes(operator)) {
            self.deepen()?;
            left = Expression::Binary(
                left.into(),
                &operator[..operator.len().min(2)],
                self.binary(level + 1)?.into(),
            );
        }
        self.depth = depth;
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression, String> {
        let depth = self.depth;
        self.deepen()?;
        let expression = if self.takes("!") {
            Expression::Not(self.unary()?.into())
        } else if self.takes("-") {
            Expression::Binary(
                self.unary()?.into(),
                "*",
                Expression::Literal(Value::Number(-1.0)).into(),
            )
        } else {
            self.chain()?
        };
        self.depth = depth;
        Ok(expression)
    }

    /// A value, and the fields, indexes and methods after it.
    fn chain(&mut self) -> Result<Expression, String> {
        let mut expression = self.primary()?;
        loop {
            expression = if self.takes(".") {
                match (self.name()?, self.takes("(")) {
                    (name, true) => Expression::Method(
                        expression.into(),
                        name,
                        self.items(")", |parser| parser.binary(0))?,
                    ),
                    (name, false) => Expression::Field(expression.into(), name),
                }
            } else if self.takes("[") {
                match (self.binary(0)?, self.expect("]")?) {
                    (Expression::Literal(Value::Text(name)), ()) => {
                        Expression::Field(expression.into(), name.to_string())
                    }
                    (index, ()) => Expression::Index(expression.into(), index.into()),
                }
            } else {
                return Ok(expression);
            };
            self.deepen()?;
        }
    }

    fn items<T>(
        &mut self,
        end: &str,
        item: impl Fn(&mut Self) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let mut items = Vec::new();
        while !self.takes(end) {
            items.push(item(self)?);
            if !self.takes(",") {
                return self.expect(end).map(|()| items);
            }
        }
        Ok(items)
    }

    fn primary(&mut self) -> Result<Expression, String> {
        self.rest = self.rest.trim_start();
        if self.takes("(") {
            let inner = self.binary(0)?;
            return self.expect(")").map(|()| inner);
        }
        if self.takes("[") {
            return self
                .items("]", |parser| parser.binary(0))
                .map(Expression::List);
        }
        if self.takes("{") {
            let entry = |parser: &mut Self| {
                let name = parser.text()?.map_or_else(|| parser.name(), Ok)?;
                parser.expect(":")?;
                Ok((name, parser.binary(0)?))
            };
            return self.items("}", entry).map(Expression::Object);
        }
        if self.takes("/") {
            return self
                .pattern()
                .map(|pattern| Expression::Literal(Value::Pattern(Rc::new(pattern))));
        }
        if let Some(value) = self
            .text()?
            .map(Value::from)
            .or_else(|| self.number().map(Value::Number))
        {
            return Ok(Expression::Literal(value));
        }
        let name = self.name()?;
        Ok(match name.as_str() {
            "true" | "false" => Expression::Literal(Value::Bool(name == "true")),
            "null" => Expression::Literal(Value::Null),
            _ if self.takes("(") => {
                Expression::Function(name, self.items(")", |parser| parser.binary(0))?)
            }
            _ => Expression::Name(name),
        })
    }

    /// The dot in `1.isTruthy()` is no part of the number, and `1st` is a name.
    fn number(&mut self) -> Option<f64> {
        let digits = |from: usize| {
            from + self.rest[from..]
                .bytes()
                .take_while(u8::is_ascii_digit)
                .count()
        };
        let mut end = digits(0);
        for mark in [".", "e-", "e"] {
            if self.rest[end..].starts_with(mark) && digits(end + mark.len()) > end + mark.len() {
                end = digits(end + mark.len());
            }
        }
        let number = self.rest[..end]
            .parse()
            .ok()
            .filter(|_| !self.rest[end..].starts_with(char::is_alphabetic))?;
        self.rest = &self.rest[end..];
        Some(number)
    }

    fn text(&mut self) -> Result<Option<String>, String> {
        let mut chars = self.rest.trim_start().chars();
        let Some(quote) = chars.next().filter(|c| "\"'".contains(*c)) else {
            return Ok(None);
        };
        let mut text = String::new();
        loop {
            text.push(match chars.next().ok_or("a text has no closing quote")? {
                c if c == quote => break,
                '\\' => match chars.next().unwrap_or_default() {
                    'n' => '\n',
                    't' => '\t',
                    'u' => {
                        let code =
                            u32::from_str_radix(&String::from_iter(chars.by_ref().take(4)), 16);
                        code.ok()
                            .and_then(char::from_u32)
                            .ok_or("a text has a `\\u` that names no character")?
                    }
                    other => other,
                },
                c => c,
            });
        }
        self.rest = chars.as_str();
        Ok(Some(text))
    }

    /// After the opening slash.
    fn pattern(&mut self) -> Result<Pattern, String> {
        let (mut is_escaped, mut is_in_class) = (false, false);
        let ends = |c: char| {
            if std::mem::replace(&mut is_escaped, false) {
                return false;
            }
            (is_escaped, is_in_class) = (c == '\\', c == '[' || is_in_class && c != ']');
            c == '/' && !is_in_class
        };
        let (source, rest) = self
            .rest
            .split_once(ends)
            .ok_or("a regular expression has no closing slash")?;
        let flags;
        (flags, self.rest) =
            rest.split_at(rest.bytes().take_while(u8::is_ascii_alphabetic).count());
        let regex = regress::Regex::with_flags(source, flags)
            .map_err(|cause| format!("/{source}/ is no regular expression ({cause})"))?;
        Ok(Pattern {
            regex,
            written: format!("/{source}/{flags}"),
            is_global: flags.contains('g'),
        })
    }
}
