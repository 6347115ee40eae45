//! Fills in a template as Obsidian's Templates and Periodic Notes do, and the plainest of Templater's commands.

use jiff::Span;
use jiff::civil::{DateTime, Weekday};
use serde_json::Value;

use crate::dates::language::{ENGLISH, Language};
use crate::dates::{moment, shifted};
use crate::edit::{is_plain_in_yaml, with_property};
use crate::markdown::front_matter::{FrontMatter, Shape, parse};
use crate::obsidian::Templates;
use crate::text::{composed_line, shortened};

/// Holds the title's place while the YAML around it is read.
const TITLE_MARK: &str = "notedockTitleMark";
const LONGEST_VARIABLE: usize = 300;

pub struct Variables<'a> {
    pub title: &'a str,
    /// On the day that the note is for.
    pub time: DateTime,
    /// On the user's clock, which is `utc_offset` seconds ahead of UTC.
    pub now: DateTime,
    pub utc_offset: i32,
    pub settings: &'a Templates,
    /// That of daily notes' names, which `{{yesterday}}` has.
    pub day_format: &'a str,
    pub language: Language,
}

/// A notice that names the Templater commands that are left in a new note.
pub fn unrun_code(note: &str) -> Option<String> {
    let commands = note
        .split("<%")
        .skip(1)
        .filter_map(|rest| rest.split_once("%>"));
    let commands = Vec::from_iter(
        commands
            .take(5)
            .map(|(code, _)| format!("`<%{}%>`", shortened(&composed_line(code), 60))),
    );
    (!commands.is_empty()).then(|| {
        format!(
            "Templater's code is never run, so this stays in the note as it is: {}.",
            commands.join(", ")
        )
    })
}

/// `time` moved by as much as `+1d` or `-2w` says. An `m` is a minute, and an `M` a month.
fn moved(time: DateTime, by: &str) -> Option<DateTime> {
    if by.is_empty() {
        return Some(time);
    }
    let (count, unit) = by.split_at_checked(by.len() - 1)?;
    let (count, span) = (count.replace(' ', "").parse::<i32>().ok()?, Span::new());
    let span = match unit {
        "y" | "Y" => span.try_years(count),
        "q" | "Q" => span.try_months(3 * i64::from(count)),
        "M" => span.try_months(count),
        "w" | "W" => span.try_weeks(count),
        "d" | "D" => span.try_days(count),
        "h" | "H" => span.try_hours(count),
        "m" => span.try_minutes(count),
        "s" | "S" => span.try_seconds(count),
        _ => return None,
    };
    time.checked_add(span.ok()?).ok()
}

impl Variables<'_> {
    pub fn fill(&self, template: &str) -> String {
        let front = FrontMatter::find(template).filter(|_| !is_plain_in_yaml(self.title));
        let (front, body) = template.split_at(front.map_or(0, |front| front.end));
        self.with_title_as_text(self.replaced(front, TITLE_MARK)) + &self.replaced(body, self.title)
    }

    fn replaced(&self, template: &str, title: &str) -> String {
        let (mut result, mut rest) = (String::new(), template);
        while let Some(at) = rest.find(['{', '<']) {
            result += &rest[..at];
            rest = &rest[at..];
            // No variable is longer, and looking further for each brace would take quadratic time.
            let near = &rest[..rest.floor_char_boundary(LONGEST_VARIABLE)];
            let between =
                |open: &str, close: &str| Some(near.strip_prefix(open)?.split_once(close)?.0);
            let filled =
                between("{{", "}}").and_then(|name| Some((name, self.value(name, title)?)));
            match filled.or_else(|| {
                between("<%", "%>").and_then(|code| Some((code, self.command(code, title)?)))
            }) {
                Some((inside, value)) => {
                    result += &value;
                    rest = &rest[inside.len() + "{{}}".len()..];
                }
                None => {
                    result += &rest[..1];
                    rest = &rest[1..];
                }
            }
        }
        result + rest
    }

    fn written(&self, time: DateTime, format: &str) -> String {
        moment::format_in(&self.language, time, self.utc_offset, format)
    }

    fn value(&self, variable: &str, title: &str) -> Option<String> {
        let (name, format) = variable
            .split_once(':')
            .map_or((variable, None), |(name, format)| {
                (name, Some(format.trim()))
            });
        let (name, by) = name
            .trim()
            .split_at(name.trim().find(['+', '-']).unwrap_or(name.trim().len()));
        let on = |days: i64| shifted(self.time.date(), days).to_datetime(self.time.time());
        let (time, usual) = match name.trim().to_ascii_lowercase().as_str() {
            "title" => return (format.is_none() && by.is_empty()).then(|| title.to_owned()),
            "date" => (self.time, &*self.settings.date_format),
            "time" => (self.time, &*self.settings.time_format),
            "yesterday" => (on(-1), self.day_format),
            "tomorrow" => (on(1), self.day_format),
            // A weekly note's time is on the first day of its week.
            name => {
                let weekday = (0..7)
                    .find(|&weekday| ENGLISH.weekday(weekday, "dddd").eq_ignore_ascii_case(name))?;
                (
                    on(Weekday::from_sunday_zero_offset(weekday)
                        .ok()?
                        .since(self.time.weekday())
                        .into()),
                    self.day_format,
                )
            }
        };
        Some(self.written(moved(time, by)?, format.unwrap_or(usual)))
    }

    /// The value of one of Templater's commands, if it is a title or a date with plain arguments.
    fn command(&self, code: &str, title: &str) -> Option<String> {
        let code = code.trim_matches(['-', '_']).trim();
        if code == "tp.file.title" {
            return Some(title.to_owned());
        }
        let (function, mut rest) = code.strip_suffix(')')?.split_once('(')?;
        let mut arguments = Vec::new();
        while !rest.trim().is_empty() {
            let text = rest.trim_start();
            let (argument, after) = match text.chars().next().filter(|c| "\"'".contains(*c)) {
                Some(quote) => text[1..].split_once(quote)?,
                None => match text.split_at(text.find(',').unwrap_or(text.len())) {
                    (name, after) if name.trim() == "tp.file.title" => (self.title, after),
                    (number, after) => (
                        number.trim().parse::<i32>().ok().map(|_| number.trim())?,
                        after,
                    ),
                },
            };
            arguments.push(argument);
            rest = after
                .trim_start()
                .strip_prefix(',')
                .or(after.trim().is_empty().then_some(""))?;
        }
        let (time, by) = match (function, arguments.get(1..).unwrap_or_default()) {
            ("tp.date.now" | "tp.file.creation_date" | "tp.file.last_modified_date", []) => {
                (self.now, "0")
            }
            ("tp.date.yesterday", []) => (self.now, "-1"),
            ("tp.date.tomorrow", []) => (self.now, "1"),
            ("tp.date.now", [by]) => (self.now, *by),
            ("tp.date.now", [by, day]) => (day.parse().ok()?, *by),
            ("tp.date.now", [by, day, format]) => (
                moment::parse(day, format)
                    .or((*day == self.title)
                        .then_some(self.time.date())
                        .filter(|_| self.written(self.time, format) == *day))?
                    .into(),
                *by,
            ),
            _ => return None,
        };
        let by = by
            .strip_prefix('P')
            .map_or_else(|| format!("{by}d"), String::from);
        let usual = if function.starts_with("tp.file") {
            "YYYY-MM-DD HH:mm"
        } else {
            "YYYY-MM-DD"
        };
        Some(self.written(moved(time, &by)?, arguments.first().unwrap_or(&usual)))
    }

    /// Sets each property that holds the title, so that a title such as `Q3: #1` is quoted.
    fn with_title_as_text(&self, mut front: String) -> String {
        let properties = FrontMatter::find(&front).and_then(|found| parse(&front[found.yaml]).ok());
        for property in properties.unwrap_or_default() {
            if property.shape == Shape::Map
                || !property
                    .values
                    .iter()
                    .any(|value| value.contains(TITLE_MARK))
            {
                continue;
            }
            let mut values = property
                .values
                .iter()
                .map(|value| value.replace(TITLE_MARK, self.title));
            let value: Value = if property.shape == Shape::List {
                values.collect()
            } else {
                values.next().into()
            };
            front = with_property(&front, &property.key, &value).unwrap_or(front);
        }
        front.replace(TITLE_MARK, self.title)
    }
}
