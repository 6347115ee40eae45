//! The functions that follow a value and a dot.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::evaluate::{Evaluator, Scope, described};
use super::files::is_under_tag;
use super::summaries;
use super::syntax::Expression;
use super::value::Value;
use crate::dates::moment;
use crate::ids::{self, key};

const ANY: usize = usize::MAX;
/// With the fewest and the most arguments of each.
pub const METHODS: [(&str, usize, usize); 49] = [
    ("abs", 0, 0),
    ("asFile", 0, 0),
    ("asLink", 0, 1),
    ("ceil", 0, 0),
    ("contains", 1, 1),
    ("containsAll", 1, ANY),
    ("containsAny", 1, ANY),
    ("date", 0, 0),
    ("endsWith", 1, 1),
    ("filter", 1, 1),
    ("flat", 0, 0),
    ("floor", 0, 0),
    ("format", 1, 1),
    ("hasLink", 1, 1),
    ("hasProperty", 1, 1),
    ("hasTag", 1, ANY),
    ("inFolder", 1, 1),
    ("isEmpty", 0, 0),
    ("isTruthy", 0, 0),
    ("isType", 1, 1),
    ("join", 0, 1),
    ("keys", 0, 0),
    ("linksTo", 1, 1),
    ("lower", 0, 0),
    ("map", 1, 1),
    ("matches", 1, 1),
    ("max", 0, 0),
    ("mean", 0, 0),
    ("median", 0, 0),
    ("min", 0, 0),
    ("reduce", 2, 2),
    ("relative", 0, 0),
    ("repeat", 1, 1),
    ("replace", 2, 2),
    ("reverse", 0, 0),
    ("round", 0, 1),
    ("slice", 1, 2),
    ("sort", 0, 0),
    ("split", 1, 2),
    ("startsWith", 1, 1),
    ("stddev", 0, 0),
    ("sum", 0, 0),
    ("time", 0, 0),
    ("title", 0, 0),
    ("toFixed", 0, 1),
    ("toString", 0, 0),
    ("trim", 0, 0),
    ("unique", 0, 0),
    ("values", 0, 0),
];
/// The most bytes in a text, and the most items in a list.
const LONGEST: usize = 1 << 20;

/// Refuses what has grown past any use.
pub fn bounded(value: Value) -> Result<Value, String> {
    match &value {
        Value::Text(text) if text.len() > LONGEST => Err("a text grows past 1 MB".into()),
        Value::List(items) if items.len() > LONGEST => {
            Err("a list grows past a million items".into())
        }
        _ => Ok(value),
    }
}

pub fn call(
    evaluator: &Evaluator,
    on: &Value,
    name: &str,
    arguments: &[Expression],
    scope: Scope,
) -> Result<Value, String> {
    if matches!(name, "filter" | "map" | "reduce") && !matches!(on, Value::Null) {
        return over_items(evaluator, on.items(), name, arguments, scope);
    }
    let given = arguments
        .iter()
        .map(|argument| evaluator.value(argument, scope))
        .collect::<Result<Vec<_>, _>>()?;
    let first = given.first().unwrap_or(&Value::Null);
    let result = match (on, name) {
        (_, "isTruthy") => Some(Value::Bool(on.is_truthy())),
        (_, "isEmpty") => Some(Value::Bool(on.is_empty())),
        (_, "isType") => Some(Value::Bool(
            first.to_string().eq_ignore_ascii_case(on.type_name()),
        )),
        (_, "toString") => Some(on.to_string().into()),
        (Value::Null, _) => Some(Value::Null),
        (_, "contains") => Some(Value::Bool(contains(on, first))),
        (_, "containsAny") => Some(Value::Bool(
            given
                .iter()
                .flat_map(Value::items)
                .any(|one| contains(on, one)),
        )),
        (_, "containsAll") => Some(Value::Bool(
            given
                .iter()
                .flat_map(Value::items)
                .all(|one| contains(on, one)),
        )),
        (Value::Link(_) | Value::File(..) | Value::Text(_), "asFile") => Some(
            evaluator
                .link(on, None, scope)
                .file()
                .map_or(Value::Null, |file| evaluator.files.value(file)),
        ),
        (Value::Link(_) | Value::File(..), "linksTo" | "hasLink") => {
            let wanted = if first.file().is_some() {
                first.clone()
            } else {
                evaluator.link(first, None, scope)
            };
            Some(Value::Bool(on.file().is_some_and(|file| {
                contains(evaluator.files.links(file), &wanted)
            })))
        }
        (Value::File(file, path), _) => match name {
            "asLink" => Some(
                evaluator
                    .files
                    .link_to(*file, given.first().map(Value::to_string)),
            ),
            "hasProperty" => Some(Value::Bool(
                evaluator
                    .files
                    .stored_property(*file, &first.to_string())
                    .is_some(),
            )),
            "hasTag" => Some(Value::Bool(
                given
                    .iter()
                    .flat_map(Value::items)
                    .any(|tag| evaluator.files.has_tag(*file, &tag.to_string())),
            )),
            "inFolder" if matches!(first, Value::Null) => Some(Value::Bool(false)),
            "inFolder" => Some(Value::Bool(match first.to_string().trim_matches('/') {
                "" => true,
                folder => ids::under(ids::folder(path), folder).is_some(),
            })),
            _ => None,
        },
        (Value::Date(date), "date") => Some(Value::Date(date.day())),
        (Value::Date(date), "time") => Some(moment::format(date.time, 0, "HH:mm:ss").into()),
        (Value::Date(date), "relative") => Some(date.relative(evaluator.now).into()),
        (Value::Date(date), "format") => {
            let format = first.to_string();
            let offset = format.contains(['Z', 'X', 'x']).then(|| {
                let as_utc = date
                    .time
                    .duration_since(jiff::civil::date(1970, 1, 1).into())
                    .as_millis() as i64;
                as_utc.saturating_sub(evaluator.files.surroundings.instant_ms(date.time)) / 1000
            });
            Some(
                moment::format(
                    date.time,
                    offset
                        .and_then(|seconds| seconds.try_into().ok())
                        .unwrap_or(0),
                    &format,
                )
                .into(),
            )
        }
        (Value::Object(entries), "keys") => Some(
            entries
                .iter()
                .map(|(name, _)| name.as_str().into())
                .collect(),
        ),
        (Value::Object(entries), "values") => {
            Some(entries.iter().map(|(_, value)| value.clone()).collect())
        }
        (Value::Pattern(pattern), "matches") => Some(Value::Bool(
            !matches!(first, Value::Null) && pattern.regex.find(&first.to_string()).is_some(),
        )),
        (Value::Number(number), _) => of_number(*number, name, first),
        (Value::List(items), _) => of_list(items, name, &given),
        (Value::Text(_) | Value::Tag(_) | Value::Link(_), _) => {
            of_text(&on.to_string(), name, &given)
        }
        _ => None,
    };
    bounded(result.ok_or_else(|| {
        format!(
            "`{name}` does not work on {} with these arguments",
            described(on)
        )
    })?)
}

fn contains(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::List(items), _) => items.iter().any(|item| match (item, part) {
            (Value::Tag(tag), Value::Text(wanted) | Value::Tag(wanted)) => {
                is_under_tag(tag, wanted)
            }
            _ => item.equals(part),
        }),
        (_, Value::Null) => false,
        (Value::Link(_), Value::Link(_) | Value::File(..)) => whole.equals(part),
        _ => key(&whole.to_string()).contains(&key(&part.to_string())),
    }
}

fn over_items(
    evaluator: &Evaluator,
    items: &[Value],
    name: &str,
    arguments: &[Expression],
    scope: Scope,
) -> Result<Value, String> {
    let mut so_far = arguments
        .get(1)
        .map(|start| evaluator.value(start, scope))
        .transpose()?;
    let mut results = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let own = [
            ("value", item.clone()),
            ("index", Value::Number(index as f64)),
        ]
        .into_iter()
        .chain(so_far.take().map(|value| ("acc", value)));
        let named = Vec::from_iter(scope.named.iter().cloned().chain(own));
        let result = evaluator.value(
            &arguments[0],
            Scope {
                named: &named,
                ..scope
            },
        )?;
        match name {
            "filter" => results.extend(result.is_truthy().then(|| item.clone())),
            "map" => results.push(result),
            _ => so_far = Some(result),
        }
    }
    Ok(so_far.unwrap_or_else(|| results.into_iter().collect()))
}

fn of_number(number: f64, name: &str, digits: &Value) -> Option<Value> {
    let digits = digits.number().unwrap_or(0.0).clamp(-20.0, 20.0);
    let scale = 10_f64.powi(digits as i32);
    Some(Value::Number(match name {
        "abs" => number.abs(),
        "ceil" => number.ceil(),
        "floor" => number.floor(),
        "round" => (number * scale + 0.5).floor() / scale,
        "toFixed" => {
            // JavaScript rounds an exact half away from zero, and Rust to the even digit.
            let is_half = (number * 2_f64.powi(digits as i32 + 1)).abs() % 2.0 == 1.0;
            let number = if is_half {
                (number * scale).round() / scale
            } else {
                number
            };
            return Some(format!("{number:.*}", digits as usize).into());
        }
        _ => return None,
    }))
}

/// What `slice` takes of `length` items. A negative place counts from the end.
fn slice(length: usize, given: &[Value]) -> Option<Range<usize>> {
    let place = |value: &Value| {
        value
            .number()
            .map(|at| ((if at < 0.0 { at + length as f64 } else { at }) as usize).min(length))
    };
    let start = place(&given[0])?;
    Some(start..given.get(1).map_or(Some(length), place)?.max(start))
}

pub fn unique(items: &[Value]) -> Vec<Value> {
    let mut seen = FxHashSet::default();
    let identity = |item: &Value| {
        item.file()
            .ok_or_else(|| (item.type_name(), item.to_string()))
    };
    items
        .iter()
        .filter(|item| seen.insert(identity(item)))
        .cloned()
        .collect()
}

fn of_list(items: &[Value], name: &str, given: &[Value]) -> Option<Value> {
    fn flat(item: &Value) -> Vec<Value> {
        match item {
            Value::List(items) => items.iter().flat_map(flat).collect(),
            one => vec![one.clone()],
        }
    }
    Some(match name {
        "flat" => items.iter().flat_map(flat).collect(),
        "join" => Vec::from_iter(items.iter().map(Value::to_string))
            .join(&given.first().map_or_else(|| ",".into(), Value::to_string))
            .into(),
        "reverse" => items.iter().rev().cloned().collect(),
        "slice" => Value::List(items[slice(items.len(), given)?].into()),
        "sort" => {
            let mut keyed =
                Vec::from_iter(items.iter().map(|item| (item.sort_key(), item.clone())));
            keyed.sort_by(|(a, _), (b, _)| a.compare(b, false));
            keyed.into_iter().map(|(_, item)| item).collect()
        }
        "unique" => unique(items).into_iter().collect(),
        "mean" => summaries::built_in("average", items)?,
        _ => summaries::built_in(name, items)?,
    })
}

fn of_text(text: &str, name: &str, given: &[Value]) -> Option<Value> {
    let first = given.first().unwrap_or(&Value::Null);
    Some(match (name, first) {
        ("startsWith" | "endsWith", Value::Null) => Value::Bool(false),
        ("startsWith", _) => Value::Bool(text.starts_with(&first.to_string())),
        ("endsWith", _) => Value::Bool(text.ends_with(&first.to_string())),
        ("lower", _) => text.to_lowercase().into(),
        ("trim", _) => text.trim().into(),
        ("reverse", _) => String::from_iter(text.chars().rev()).into(),
        ("repeat", _) => text
            .repeat((first.number()? as usize).min(LONGEST / text.len().max(1) + 1))
            .into(),
        ("title", _) => {
            let capitalized = |word: &str| {
                let (initial, rest) = word.split_at(word.ceil_char_boundary(1));
                initial.to_uppercase() + &rest.to_lowercase()
            };
            String::from_iter(text.split_inclusive(char::is_whitespace).map(capitalized)).into()
        }
        ("slice", _) => {
            let units = Vec::from_iter(text.encode_utf16());
            String::from_utf16_lossy(&units[slice(units.len(), given)?]).into()
        }
        ("split", _) => {
            let mut parts = Vec::new();
            let mut start = 0;
            for gap in places(text, first)
                .filter(|gap| !gap.is_empty() || (1..text.len()).contains(&gap.start))
            {
                parts.push(&text[start..gap.start]);
                start = gap.end;
            }
            let most = given.get(1).map_or(Some(f64::MAX), Value::number)? as usize;
            parts
                .into_iter()
                .chain([&text[start..]])
                .take(most)
                .map(Value::from)
                .collect()
        }
        ("replace", Value::Pattern(pattern)) if pattern.is_global => pattern
            .regex
            .replace_all(text, &given[1].to_string())
            .into(),
        ("replace", Value::Pattern(pattern)) => {
            pattern.regex.replace(text, &given[1].to_string()).into()
        }
        ("replace", _) => text
            .replace(&first.to_string(), &given[1].to_string())
            .into(),
        _ => return None,
    })
}

/// Where a text or a regular expression matches.
fn places(text: &str, pattern: &Value) -> impl Iterator<Item = Range<usize>> {
    let all: Vec<_> = match pattern {
        Value::Pattern(pattern) => pattern
            .regex
            .find_iter(text)
            .map(|found| found.range)
            .collect(),
        other => text
            .match_indices(&other.to_string())
            .map(|(at, found)| at..at + found.len())
            .collect(),
    };
    all.into_iter()
}
