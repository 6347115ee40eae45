//! Runs an expression for one file: its names, its operators and the functions that stand alone.

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::files::{FIELDS, Files};
use super::methods::{self, METHODS};
use super::syntax::{Expression, parse};
use super::time::{self, Duration, Moment};
use super::value::Value;
use super::written;
use crate::text::shortened;

/// With the fewest and the most arguments of each. `not` and `empty` are from the first version of bases.
const FUNCTIONS: [(&str, usize, usize); 18] = [
    ("date", 1, 1),
    ("duration", 1, 1),
    ("empty", 1, 1),
    ("escapeHTML", 1, 1),
    ("file", 1, 1),
    ("html", 1, 1),
    ("icon", 1, 1),
    ("if", 2, 3),
    ("image", 1, 1),
    ("link", 1, 2),
    ("list", 1, 1),
    ("max", 1, usize::MAX),
    ("min", 1, usize::MAX),
    ("not", 1, 1),
    ("now", 0, 0),
    ("number", 1, 1),
    ("random", 0, 0),
    ("today", 0, 0),
];
const LONGEST_CHAIN_OF_FORMULAS: usize = 30;

/// The formulas that a view uses, checked and parsed.
pub struct Formulas<'a> {
    written: &'a Json,
    parsed: FxHashMap<String, Expression>,
    /// Those that are being checked, each inside the one before.
    open: Vec<String>,
}

impl<'a> Formulas<'a> {
    pub fn new(written: &'a Json) -> Self {
        Self {
            written,
            parsed: FxHashMap::default(),
            open: Vec::new(),
        }
    }

    /// Parses `text`, and the formulas that it uses.
    pub fn compile(&mut self, text: &str) -> Result<Expression, String> {
        let named = |cause: String| cannot_run(text, &cause);
        let expression = if text.trim().is_empty() {
            Expression::Literal(Value::Null)
        } else {
            parse(text).map_err(named)?
        };
        self.check(&expression).map_err(named)?;
        Ok(expression)
    }

    pub fn check(&mut self, expression: &Expression) -> Result<(), String> {
        let takes = |known: &[(&str, usize, usize)], name: &str, count: usize| match known
            .iter()
            .find(|(own, ..)| *own == name)
        {
            None => Err(format!("there is no function `{name}`")),
            Some((_, fewest, most)) if !(fewest..=most).contains(&&count) => {
                Err(format!("`{name}` does not take {count} arguments"))
            }
            _ => Ok(()),
        };
        match expression {
            Expression::Function(name, arguments) => takes(&FUNCTIONS, name, arguments.len())?,
            Expression::Method(_, name, arguments) => takes(&METHODS, name, arguments.len())?,
            Expression::Field(inner, name)
                if is_name(inner, "file") && !FIELDS.contains(&name.as_str()) =>
            {
                return Err(format!("a file has no `{name}`"));
            }
            Expression::Field(inner, name) if is_formulas(inner) => self.add(name)?,
            _ => {}
        }
        expression
            .parts()
            .into_iter()
            .try_for_each(|part| self.check(part))
    }

    fn add(&mut self, name: &str) -> Result<(), String> {
        if self.open.iter().any(|open| open == name) || self.open.len() > LONGEST_CHAIN_OF_FORMULAS
        {
            return Err(format!(
                "the formula {name:?} depends on itself, or on too many others"
            ));
        }
        if !self.parsed.contains_key(name) {
            let text = self
                .written
                .get(name)
                .ok_or_else(|| format!("there is no formula {name:?}"))?;
            self.open.push(name.to_owned());
            let expression = self.compile(&written(text))?;
            self.parsed
                .insert(self.open.pop().unwrap_or_default(), expression);
        }
        Ok(())
    }
}

pub fn cannot_run(expression: &str, cause: &str) -> String {
    format!(
        "`{}` cannot be run: {cause}",
        shortened(expression.trim(), 300)
    )
}

fn is_name(expression: &Expression, wanted: &str) -> bool {
    matches!(expression, Expression::Name(name) if name == wanted)
}

fn is_formulas(expression: &Expression) -> bool {
    is_name(expression, "formula")
        || matches!(expression, Expression::Field(inner, name) if is_name(inner, "this") && name == "formula")
}

pub struct Evaluator<'a> {
    pub files: &'a Files<'a>,
    pub this: usize,
    pub now: Moment,
    formulas: &'a Formulas<'a>,
    known: RefCell<FxHashMap<(usize, &'a str), Value>>,
}

/// The file at hand, and the values that a list's method or a summary has named.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub file: usize,
    pub named: &'a [(&'a str, Value)],
}

impl<'a> Evaluator<'a> {
    pub fn new(files: &'a Files<'a>, formulas: &'a Formulas<'a>, this: usize) -> Self {
        Self {
            files,
            this,
            now: Moment::at(files.surroundings.now()),
            formulas,
            known: RefCell::default(),
        }
    }

    pub fn value(&self, expression: &Expression, scope: Scope) -> Result<Value, String> {
        let value = |inner| self.value(inner, scope);
        Ok(match expression {
            Expression::Literal(literal) => literal.clone(),
            Expression::Name(name) => match (
                scope.named.iter().rfind(|(own, _)| own == name),
                name.as_str(),
            ) {
                (Some((_, named)), _) => named.clone(),
                (_, "file") => self.files.value(scope.file),
                (_, "this") => self.files.value(self.this),
                (_, "note") => self.files.properties(scope.file),
                _ => self.files.property(scope.file, name),
            },
            Expression::List(items) => items.iter().map(value).collect::<Result<_, _>>()?,
            Expression::Object(entries) => Value::Object(
                entries
                    .iter()
                    .map(|(name, inner)| Ok((name.clone(), value(inner)?)))
                    .collect::<Result<_, String>>()?,
            ),
            Expression::Field(inner, name) if is_name(inner, "file") => {
                self.files.field(scope.file, name).unwrap_or_default()
            }
            Expression::Field(inner, name) if is_name(inner, "note") => {
                self.files.property(scope.file, name)
            }
            Expression::Field(inner, name) if is_formulas(inner) => self.formula(
                if is_name(inner, "formula") {
                    scope.file
                } else {
                    self.this
                },
                name,
            )?,
            Expression::Field(inner, name) if is_name(inner, "this") && name == "note" => {
                self.files.properties(self.this)
            }
            Expression::Field(inner, name) if is_name(inner, "this") && name != "file" => {
                self.files.property(self.this, name)
            }
            Expression::Field(inner, name) => self.field(&value(inner)?, name)?,
            Expression::Index(inner, index) => match (value(inner)?, value(index)?) {
                (Value::Null, _) | (_, Value::Null) => Value::Null,
                (whole, Value::Number(at)) => {
                    let at = if at < 0.0 {
                        whole.items().len() as f64 + at
                    } else {
                        at
                    };
                    whole
                        .items()
                        .get(at as usize)
                        .filter(|_| at >= 0.0)
                        .cloned()
                        .unwrap_or_default()
                }
                (whole, name) => self.field(&whole, &name.to_string())?,
            },
            Expression::Not(inner) => Value::Bool(!value(inner)?.is_truthy()),
            Expression::Binary(left, "&&", right) => {
                Value::Bool(value(left)?.is_truthy() && value(right)?.is_truthy())
            }
            Expression::Binary(left, "||", right) => {
                Value::Bool(value(left)?.is_truthy() || value(right)?.is_truthy())
            }
            Expression::Binary(left, operator, right) => {
                binary(&value(left)?, operator, &value(right)?)?
            }
            Expression::Function(name, arguments) if name == "if" => {
                let chosen = arguments.get(if value(&arguments[0])?.is_truthy() {
                    1
                } else {
                    2
                });
                chosen.map(value).transpose()?.unwrap_or_default()
            }
            Expression::Function(name, arguments) => self.function(
                name,
                &arguments.iter().map(value).collect::<Result<Vec<_>, _>>()?,
                scope,
            )?,
            Expression::Method(inner, name, arguments) => {
                methods::call(self, &value(inner)?, name, arguments, scope)?
            }
        })
    }

    fn formula(&self, file: usize, name: &str) -> Result<Value, String> {
        let Some((name, expression)) = self.formulas.parsed.get_key_value(name) else {
            return Ok(Value::Null);
        };
        if let Some(known) = self.known.borrow().get(&(file, name)) {
            return Ok(known.clone());
        }
        let value = self.value(expression, Scope { file, named: &[] });
        let value = value.map_err(|cause| {
            format!(
                "in `{}`, {cause}",
                shortened(&written(&self.formulas.written[name]), 300)
            )
        })?;
        self.known.borrow_mut().insert((file, name), value.clone());
        Ok(value)
    }

    fn field(&self, whole: &Value, name: &str) -> Result<Value, String> {
        let number = match (whole, name) {
            (Value::Null, _) => return Ok(Value::Null),
            (Value::File(file, _), _) => {
                return Ok(self
                    .files
                    .field(*file, name)
                    .unwrap_or_else(|| self.files.property(*file, name)));
            }
            (Value::Object(entries), _) => {
                return Ok(entries
                    .iter()
                    .find(|(own, _)| own == name)
                    .map(|(_, value)| value.clone())
                    .unwrap_or_default());
            }
            (Value::List(items), "length") => Some(items.len() as f64),
            (Value::Text(_) | Value::Tag(_) | Value::Link(_), "length") => {
                Some(whole.to_string().encode_utf16().count() as f64)
            }
            (Value::Date(date), _) => date.field(name),
            // The time between two dates is a number of milliseconds.
            (Value::Number(_) | Value::Duration(_), _) => {
                whole.number().and_then(|ms| time::in_unit(ms, name))
            }
            _ => None,
        };
        number
            .map(Value::Number)
            .ok_or_else(|| format!("{} has no `{name}`", described(whole)))
    }

    /// The link that a text or a file stands for.
    pub fn link(&self, target: &Value, display: Option<String>, scope: Scope) -> Value {
        match target {
            Value::Null => Value::Null,
            Value::File(file, _) => self.files.link_to(*file, display),
            Value::Link(_) if display.is_none() => target.clone(),
            other => self.files.link(scope.file, &other.to_string(), display),
        }
    }

    fn function(&self, name: &str, arguments: &[Value], scope: Scope) -> Result<Value, String> {
        let first = arguments.first().unwrap_or(&Value::Null);
        let unfit = || format!("`{name}` cannot take {}", described(first));
        Ok(match (name, first) {
            ("now", _) => Value::Date(self.now),
            ("today", _) => Value::Date(self.now.day()),
            ("random", _) => {
                Value::Number((RandomState::new().hash_one(()) >> 11) as f64 / (1_u64 << 53) as f64)
            }
            ("not", _) => Value::Bool(!first.is_truthy()),
            ("empty", _) => Value::Bool(first.is_empty()),
            ("list", _) => Value::List(first.items().into()),
            ("max" | "min", _) => {
                let all = arguments
                    .iter()
                    .flat_map(Value::items)
                    .map(|one| (one.sort_key(), one));
                let first = all.min_by(|(a, _), (b, _)| a.compare(b, name == "max"));
                first.map(|(_, one)| one.clone()).unwrap_or_default()
            }
            (_, Value::Null) | ("date", Value::Date(_)) | ("duration", Value::Duration(_)) => {
                first.clone()
            }
            ("date", Value::Number(ms)) => Value::Date(Moment::at(
                self.files
                    .surroundings
                    .local(*ms as i64)
                    .ok_or_else(unfit)?,
            )),
            ("date", _) => Value::Date(
                self.files
                    .date(first.to_string().trim_matches(['[', ']', ' ']))
                    .ok_or_else(unfit)?,
            ),
            ("duration", _) => Value::Duration(duration(first).ok_or_else(unfit)?),
            ("number", Value::Date(date)) => {
                Value::Number(self.files.surroundings.instant_ms(date.time) as f64)
            }
            ("number", _) => Value::Number(first.number().ok_or_else(unfit)?),
            ("link", _) => self.link(first, arguments.get(1).map(Value::to_string), scope),
            ("file", _) => self
                .link(first, None, scope)
                .file()
                .map_or(Value::Null, |file| self.files.value(file)),
            ("image", _) => match self.link(first, None, scope).to_string() {
                url if url.contains("://") => format!("![]({url})").into(),
                link => format!("!{link}").into(),
            },
            ("escapeHTML", _) => {
                let marks = [
                    ("&", "&amp;"),
                    ("<", "&lt;"),
                    (">", "&gt;"),
                    ("\"", "&quot;"),
                    ("'", "&#39;"),
                ];
                marks
                    .into_iter()
                    .fold(first.to_string(), |text, (mark, entity)| {
                        text.replace(mark, entity)
                    })
                    .into()
            }
            // HTML and an icon are shown as their text.
            _ => first.to_string().into(),
        })
    }
}

pub fn described(value: &Value) -> String {
    format!(
        "the {} {:?}",
        value.type_name(),
        shortened(&value.to_string(), 40)
    )
}

fn duration(value: &Value) -> Option<Duration> {
    match value {
        Value::Duration(duration) => Some(*duration),
        Value::Number(ms) => Some(Duration {
            months: 0.0,
            ms: *ms,
        }),
        other => Duration::read(&other.to_string()),
    }
}

fn binary(left: &Value, operator: &str, right: &Value) -> Result<Value, String> {
    let is_true = match operator {
        "==" => left.equals(right),
        "!=" => !left.equals(right),
        "<" => left.compare(right).is_some_and(|order| order.is_lt()),
        ">" => left.compare(right).is_some_and(|order| order.is_gt()),
        "<=" => left.compare(right).is_some_and(|order| order.is_le()),
        ">=" => left.compare(right).is_some_and(|order| order.is_ge()),
        _ => {
            let unfit = || {
                format!(
                    "`{operator}` cannot take {} and {}",
                    described(left),
                    described(right)
                )
            };
            return methods::bounded(arithmetic(left, operator, right).ok_or_else(unfit)?);
        }
    };
    Ok(Value::Bool(is_true))
}

fn arithmetic(left: &Value, operator: &str, right: &Value) -> Option<Value> {
    let sign = if operator == "-" { -1.0 } else { 1.0 };
    let is_text = |value: &Value| matches!(value, Value::Text(_) | Value::Tag(_) | Value::Link(_));
    Some(match (left, operator, right) {
        (Value::Date(later), "-", Value::Date(earlier)) => Value::Number(later.ms_since(*earlier)),
        (Value::Date(date), "+" | "-", _) if duration(right).is_some() => {
            Value::Date(date.plus(duration(right)?.times(sign))?)
        }
        (Value::Duration(duration), "+", Value::Date(date)) => Value::Date(date.plus(*duration)?),
        (Value::Duration(ours), "+" | "-", _) if duration(right).is_some() => {
            let theirs = duration(right)?.times(sign);
            Value::Duration(Duration {
                months: ours.months + theirs.months,
                ms: ours.ms + theirs.ms,
            })
        }
        (Value::Duration(duration), "*", Value::Number(factor)) => {
            Value::Duration(duration.times(*factor))
        }
        (Value::Duration(duration), "/", Value::Number(divisor)) => {
            Value::Duration(duration.times(divisor.recip()))
        }
        (Value::List(_), "+", Value::List(_)) => {
            left.items().iter().chain(right.items()).cloned().collect()
        }
        // A note that has no date has none a week later either.
        (Value::Null, "+", Value::Text(text)) if Duration::read(text).is_some() => Value::Null,
        (_, "+", _) if is_text(left) || is_text(right) => format!("{left}{right}").into(),
        (Value::Null, ..) | (.., Value::Null) => Value::Null,
        (_, "*", _) => Value::Number(left.number()? * right.number()?),
        (_, "/", _) => Value::Number(left.number()? / right.number()?),
        (_, "%", _) => Value::Number(left.number()? % right.number()?),
        _ => Value::Number(left.number()? + sign * right.number()?),
    })
}
