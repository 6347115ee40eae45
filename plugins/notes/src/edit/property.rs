//! Sets and removes one property by changing only its own lines.

use std::ops::Range;

use serde_json::Value;

use super::list;
use super::yaml::{as_list, item, scalar, value_in_string};
use crate::ids::key as folded;
use crate::markdown::Structure;
use crate::markdown::front_matter::{FrontMatter, Property, Shape, parse, readable_properties};
use crate::text::{Splice, composed, spliced};

pub fn set(note: &str, key: &str, value: &Value) -> Result<Splice, String> {
    if key.trim().is_empty() {
        return Err("`key` is empty. Give the property's name".into());
    }
    let front = Properties::read(note)?;
    let old = front.find(key)?.map(|index| &front.properties[index]);
    let value_in_string = value.as_str().and_then(|text| value_in_string(text, old));
    let value = value_in_string.as_ref().unwrap_or(value);
    let stays_a_list = old.is_some_and(|old| old.shape == Shape::List) && !value.is_array();
    let list = as_list(key, value).or_else(|| {
        stays_a_list.then(|| Value::from_iter([value.clone()].into_iter().filter(|one| one != "")))
    });
    set_exactly(note, key, list.as_ref().unwrap_or(value))
}

/// A property of the front matter, and its lines.
pub fn entry<'a>(note: &'a str, key: &str) -> Result<Option<(Property, &'a str)>, String> {
    let front = Properties::read(note)?;
    Ok(front.find(key)?.map(|index| {
        (
            front.properties[index].clone(),
            &note[front.lines_of(index)],
        )
    }))
}

/// `key` as the note spells it, since a query takes it in any case.
pub fn own_key(note: &str, key: &str) -> Result<String, String> {
    let properties = FrontMatter::find(note)
        .map(|front| readable_properties(&note[front.yaml]))
        .unwrap_or_default();
    let fields = if note.contains("::") {
        Structure::parse(note).fields
    } else {
        Vec::new()
    };
    let keys = || {
        properties
            .iter()
            .map(|own| &own.key)
            .chain(fields.iter().map(|own| &own.key))
    };
    if let Some(own) = keys()
        .find(|own| *own == key)
        .or_else(|| keys().find(|own| folded(own) == folded(key)))
    {
        return Ok(own.clone());
    }
    let is_part = |map: &&Property| {
        map.shape == Shape::Map
            && key
                .split_once('.')
                .is_some_and(|(name, _)| folded(name) == folded(&map.key))
    };
    match properties.iter().find(is_part) {
        Some(map) => Err(format!(
            "{key:?} is a part of the map {:?}. Change it with replace",
            map.key
        )),
        None => Ok(key.to_owned()),
    }
}

/// `note` with the properties of `other` too. Two lists are joined, and any other value is replaced, or
/// with `keeps_own` left as it is.
pub fn merged(note: &str, other: &str, keeps_own: bool) -> Result<String, String> {
    let (mut note, added) = (note.to_owned(), Properties::read(other)?);
    for (index, property) in added.properties.iter().enumerate() {
        let (front, lines) = (Properties::read(&note)?, &other[added.lines_of(index)]);
        let own = front.find(&property.key)?;
        let is_list = |one: &Property| {
            one.nested.is_none() && (one.shape == Shape::List || one.key == "tags")
        };
        let splices = match own.map(|own| (own, &front.properties[own])) {
            Some((_, own))
                if (is_list(own) || is_list(property))
                    && own.nested.is_none()
                    && property.nested.is_none() =>
            {
                list::changed(
                    &note,
                    &property.key,
                    list::items(other, &property.key)?,
                    true,
                )?
            }
            Some((_, own)) if keeps_own && !own.values.is_empty() || property.values.is_empty() => {
                Vec::new()
            }
            Some((own, _)) => vec![Splice {
                range: front.lines_of(own),
                text: lines.to_owned(),
            }],
            None => vec![match &front.yaml {
                Some(yaml) => Splice {
                    range: yaml.end..yaml.end,
                    text: lines.to_owned(),
                },
                None => Splice {
                    range: 0..0,
                    text: format!("---\n{lines}---\n"),
                },
            }],
        };
        note = spliced(&note, &splices);
    }
    Properties::read(&note).map_err(|_| UNUSUAL)?;
    Ok(note)
}

/// Like `set`, but text is never taken for a list, a number or a boolean.
pub fn set_exactly(note: &str, key: &str, value: &Value) -> Result<Splice, String> {
    let front = Properties::read(note)?;
    let found = front.find(key)?;
    let splice = if let Some(index) = found {
        let range = front.lines_of(index);
        if front.has_placeholders
            && without_placeholders(&note[range.clone()]) != note[range.clone()]
        {
            return Err(format!(
                "the property {key:?} holds a template's variable. Change it with replace"
            ));
        }
        Splice {
            text: changed_entry(&note[range.clone()], &front.properties[index], value)?,
            range,
        }
    } else {
        let margin = front
            .properties
            .first()
            .map_or("", |_| margin(&note[front.lines_of(0)]));
        let entry = format!(
            "{margin}{}:{}\n",
            scalar(key),
            written(value, Some(&format!("{margin}  ")), "")?
        );
        match &front.yaml {
            Some(yaml) => Splice {
                range: yaml.end..yaml.end,
                text: entry,
            },
            None => Splice {
                range: 0..0,
                text: format!("---\n{entry}---\n"),
            },
        }
    };
    let items = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    let wanted = Property {
        nested: None,
        key: found
            .map_or(key, |index| &front.properties[index].key)
            .to_owned(),
        shape: if value.is_array() {
            Shape::List
        } else {
            Shape::Scalar
        },
        values: items
            .iter()
            .map(|item| {
                item.as_str()
                    .map_or_else(|| item.to_string(), |text| composed(text).into())
            })
            .collect(),
        is_bare: false,
        line: 0,
    };
    let mut expected = front.properties;
    match found {
        Some(index) => expected[index] = wanted,
        None => expected.push(wanted),
    }
    checked(note, splice, &expected)
}

pub fn remove(note: &str, key: &str) -> Result<Splice, String> {
    let mut front = Properties::read(note)?;
    let Some(index) = front.find(key)? else {
        let keys: Vec<&str> = front
            .properties
            .iter()
            .take(50)
            .map(|property| property.key.as_str())
            .collect();
        let known = if keys.is_empty() {
            "none".into()
        } else {
            keys.join(", ")
        };
        return Err(format!(
            "the note has no property {key:?}. Its properties: {known}"
        ));
    };
    let splice = Splice {
        range: front.lines_of(index),
        text: String::new(),
    };
    front.properties.remove(index);
    checked(note, splice, &front.properties)
}

struct Properties<'a> {
    note: &'a str,
    yaml: Option<Range<usize>>,
    properties: Vec<Property>,
    /// The YAML is valid only once a template's variables are filled in.
    has_placeholders: bool,
}

impl<'a> Properties<'a> {
    fn read(note: &'a str) -> Result<Self, String> {
        if FrontMatter::find_toml(note).is_some() {
            return Err("the note's front matter is TOML (+++), and only YAML properties can be changed. Use replace instead".into());
        }
        let yaml = FrontMatter::find(note).map(|front| front.yaml);
        let written = yaml.clone().map_or("", |yaml| &note[yaml]);
        let properties = parse(written);
        let has_placeholders = properties.is_err();
        let properties =
            properties.or_else(|cause| parse(&without_placeholders(written)).map_err(|_| cause));
        let properties = properties.map_err(|cause| {
            format!(
                "the note's front matter is not valid YAML ({cause}). Repair it with replace first"
            )
        })?;
        Ok(Self {
            note,
            yaml,
            properties,
            has_placeholders,
        })
    }

    fn find(&self, key: &str) -> Result<Option<usize>, String> {
        let mut places =
            (0..self.properties.len()).filter(|&index| self.properties[index].key == key);
        match (places.next(), places.next()) {
            (_, Some(_)) => Err(format!(
                "the note has the property {key:?} twice. Remove one with replace first"
            )),
            (first, None) => Ok(first),
        }
    }

    /// A property's lines, without the comments and blank lines that follow it.
    fn lines_of(&self, index: usize) -> Range<usize> {
        let yaml = self.yaml.clone().unwrap_or_default();
        let property = &self.properties[index];
        let next = self
            .properties
            .get(index + 1)
            .map_or(usize::MAX, |next| next.line);
        let all = self.note[yaml.clone()].split_inclusive('\n');
        let start = yaml.start + all.clone().take(property.line).map(str::len).sum::<usize>();
        let mut lines: Vec<&str> = all.take(next).skip(property.line).collect();
        while let [_, .., last] = lines[..] {
            let line = last.trim();
            // In a block of text, a line that starts with `#` is part of the value.
            let is_comment =
                line.starts_with('#') && !property.values.iter().any(|value| value.contains(line));
            if !line.is_empty() && !is_comment {
                break;
            }
            lines.pop();
        }
        start..start + lines.iter().map(|line| line.len()).sum::<usize>()
    }
}

/// `yaml` with a word in the place of each `{{variable}}` and `<% code %>`.
fn without_placeholders(yaml: &str) -> String {
    let mut text = yaml.to_owned();
    for (open, close) in [("{{", "}}"), ("<%", "%>")] {
        while let Some(start) = text.find(open)
            && let Some(length) = text[start..]
                .lines()
                .next()
                .and_then(|line| line.find(close))
        {
            text.replace_range(start..start + length + close.len(), "variable");
        }
    }
    text
}

/// `entry` with another value, keeping the key's spelling, a list's style and a comment.
fn changed_entry(entry: &str, old: &Property, value: &Value) -> Result<String, String> {
    let (first, rest) = entry.split_once('\n').unwrap_or((entry, ""));
    let only = |yaml: &str| parse(yaml).ok().and_then(|mut properties| properties.pop());
    let mut colons = first.match_indices(':').take(20).map(|(at, _)| at + 1);
    let head =
        colons.find(|&end| only(&first[..end]).is_some_and(|property| property.key == old.key));
    let head = &first[..head.ok_or(UNUSUAL)?];
    let mut hashes = first
        .match_indices(" #")
        .take(20)
        .map(|(at, _)| first[..at].trim_end().len());
    let is_comment = |&at: &usize| {
        at >= head.len()
            && only(&format!("{}\n{rest}", &first[..at])).is_some_and(|cut| cut.same_as(old))
    };
    let comment = hashes.find(is_comment).map_or("", |at| &first[at..]);

    let first_item = rest.lines().find(|line| line.trim_start().starts_with('-'));
    let indent = first_item.map_or_else(
        || format!("{}  ", margin(first)),
        |line| margin(line).to_owned(),
    );
    let is_flow = first[head.len()..].trim_start().starts_with('[');
    if let Some(items) = value.as_array().filter(|items| {
        (!items.is_empty() || rest.lines().any(is_blank_item))
            && !is_flow
            && old.shape == Shape::List
    }) {
        return Ok(format!(
            "{head}{comment}\n{}",
            commented_items(rest, items, &indent)?
        ));
    }
    Ok(format!(
        "{head}{}\n",
        written(value, Some(indent.as_str()).filter(|_| !is_flow), comment)?
    ))
}

/// Whether `line` is an item such as `- #recipe`, which YAML reads as nothing but a comment.
fn is_blank_item(line: &str) -> bool {
    line.trim_start()
        .strip_prefix("- ")
        .is_some_and(|rest| rest.trim_start().starts_with('#'))
}

/// The lines of a block list. Each item that `old` has keeps the comments above and beside it.
fn commented_items(old: &str, items: &[Value], indent: &str) -> Result<String, String> {
    let values = |line: &str| Some(parse(&format!("k:\n{line}")).ok()?.pop()?.values);
    let (mut known, mut above) = (Vec::new(), String::new());
    let mut lines = String::new();
    for line in old.lines() {
        if is_blank_item(line) {
            lines.extend([&std::mem::take(&mut above), line, "\n"]);
        } else if line.trim_start().starts_with('#') {
            above.extend([line, "\n"]);
        } else if !line.trim().is_empty() {
            let value = values(line);
            let beside = line
                .match_indices(" #")
                .take(20)
                .map(|(at, _)| line[..at].trim_end().len())
                .find(|&at| values(&line[..at]) == value)
                .map_or("", |at| &line[at..]);
            known.push((value, std::mem::take(&mut above), beside));
        }
    }
    for value in items {
        let line = format!("{indent}- {}", item(value)?);
        let wanted = values(&line);
        let place = known.iter().position(|(value, ..)| *value == wanted);
        let (_, above, beside) = place.map(|at| known.remove(at)).unwrap_or_default();
        lines.extend([&above, &line, beside, "\n"]);
    }
    Ok(lines)
}

fn margin(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(' ').len()]
}

/// What follows a key's colon. A list takes a line for each item if it has an `indent`.
fn written(value: &Value, indent: Option<&str>, comment: &str) -> Result<String, String> {
    let Value::Array(items) = value else {
        return Ok(format!(" {}{comment}", item(value)?));
    };
    let items = items.iter().map(item).collect::<Result<Vec<_>, _>>()?;
    Ok(match indent.filter(|_| !items.is_empty()) {
        Some(indent) => items.iter().fold(comment.to_owned(), |list, item| {
            format!("{list}\n{indent}- {item}")
        }),
        None => format!(" [{}]{comment}", items.join(", ")),
    })
}

const UNUSUAL: &str =
    "the front matter is laid out so that this property cannot change alone. Use replace instead";

/// Lets `splice` through only if the note then reads as `expected`.
fn checked(note: &str, splice: Splice, expected: &[Property]) -> Result<Splice, String> {
    let after = spliced(note, std::slice::from_ref(&splice));
    let found = Properties::read(&after).map_err(|_| UNUSUAL)?.properties;
    let is_right =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| a.same_as(b));
    if is_right {
        Ok(splice)
    } else {
        Err(UNUSUAL.into())
    }
}
