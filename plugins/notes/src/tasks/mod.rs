//! The dates and the priority in a task's text, as the Tasks plugin, Dataview and Logseq write them.

pub mod recurrence;

use std::ops::Range;

use jiff::civil::Date;

use crate::dates;

const ISO_DAY: usize = "2030-01-31".len();
const PRIORITIES: [(&str, &str); 8] = [
    ("🔺", "highest"),
    ("⏫", "high"),
    ("🔼", "medium"),
    ("🔽", "low"),
    ("⏬", "lowest"),
    ("[#A]", "high"),
    ("[#B]", "medium"),
    ("[#C]", "low"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Due,
    Scheduled,
    Start,
    Done,
    Cancelled,
    Created,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Emoji,
    Dataview,
    Logseq,
}

/// A date in a task's text.
pub struct Dated {
    pub day: Date,
    /// Where the day itself is written.
    pub place: Range<usize>,
    /// With its mark, and with the space before that.
    pub whole: Range<usize>,
}

impl Mark {
    pub const ALL: [Self; 6] = [
        Self::Due,
        Self::Scheduled,
        Self::Start,
        Self::Done,
        Self::Cancelled,
        Self::Created,
    ];

    /// Its emojis, its names as a field, and what Logseq writes before it.
    fn spellings(self) -> [&'static [&'static str]; 3] {
        match self {
            Self::Due => [&["📅", "📆", "🗓"], &["due"], &["DEADLINE:"]],
            Self::Scheduled => [&["⏳", "⌛"], &["scheduled"], &["SCHEDULED:"]],
            Self::Start => [&["🛫"], &["start"], &[]],
            Self::Done => [
                &["✅"],
                &["completion", "completed"],
                &["CLOSED:", "completed::", "]--"],
            ],
            Self::Cancelled => [&["❌"], &["cancelled"], &[]],
            Self::Created => [&["➕"], &["created"], &[]],
        }
    }

    /// The last one that has a day after it. An emoji may also be a part of the task's words.
    pub fn find(self, task: &str) -> Option<Dated> {
        if !task.contains(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let [emojis, names, words] = self.spellings();
        let dated = |mark: Range<usize>, end: Option<usize>| {
            let day = dates::leading(&task[mark.end..])?;
            let start = mark.end + task[mark.end..].find(|c: char| c.is_ascii_digit())?;
            let length = task[start..].find(|c: char| !c.is_ascii_digit() && !"-./_".contains(c));
            let place = start..start + length.unwrap_or(task.len() - start).min(ISO_DAY);
            let end = end.unwrap_or(
                place.end
                    + if task[place.end..].starts_with("]]") {
                        2
                    } else {
                        0
                    },
            );
            Some(Dated {
                day,
                place,
                whole: task[..mark.start].trim_end_matches(' ').len()..end,
            })
        };
        let after = |marks: &[&str]| {
            let places = marks.iter().flat_map(|mark| task.rmatch_indices(mark));
            Vec::from_iter(places.map(|(at, mark)| at..at + mark.len()))
                .into_iter()
                .find_map(|mark| dated(mark, None))
        };
        let in_field = || {
            let (whole, value) = names.iter().find_map(|name| field(task, name))?;
            dated(whole.start..value.start, Some(whole.end))
        };
        after(emojis).or_else(in_field).or_else(|| after(words))
    }

    pub fn day(self, task: &str) -> Option<Date> {
        Some(self.find(task)?.day)
    }

    /// With a space before it.
    pub fn written(self, day: Date, style: Style) -> String {
        let [emojis, names, _] = self.spellings();
        match style {
            Style::Dataview => format!(" [{}:: {day}]", names[0]),
            _ => format!(" {} {day}", emojis[0]),
        }
    }
}

impl Style {
    /// That of the dates and other marks in a task's text, if it has any.
    pub fn of(task: &str) -> Option<Self> {
        let has = |kind: usize, is_there: &dyn Fn(&str) -> bool| {
            let dated = Mark::ALL
                .into_iter()
                .filter(|mark| mark.find(task).is_some());
            dated
                .flat_map(|mark| mark.spellings()[kind])
                .any(|spelling| is_there(spelling))
        };
        if has(0, &|emoji| task.contains(emoji))
            || task.contains(['🔁', '🔺', '⏫', '🔼', '🔽', '⏬'])
        {
            return Some(Self::Emoji);
        }
        let is_field = |name: &str| field(task, name).is_some();
        (has(1, &is_field) || is_field("repeat") || is_field("priority")).then_some(Self::Dataview)
    }
}

/// Where `[name:: value]` or `(name:: value)` is, and where its value is.
pub fn field(task: &str, name: &str) -> Option<(Range<usize>, Range<usize>)> {
    task.match_indices("::").find_map(|(at, _)| {
        let before = task[..at].trim_end().strip_suffix(name)?.trim_end();
        let close = [('[', ']'), ('(', ')')]
            .into_iter()
            .find(|(open, _)| before.ends_with(*open))?
            .1;
        let value = &task[at + 2..];
        let link = if value.trim_start().starts_with("[[") {
            value.find("]]")? + 2
        } else {
            0
        };
        let end = at + 2 + link + value[link..].find(close)?;
        Some((before.len() - 1..end + 1, at + 2..end))
    })
}

/// In Logseq, a task that is only scheduled is due then.
pub fn due(task: &str) -> Option<Date> {
    Mark::Due.day(task).or_else(|| {
        Mark::Scheduled
            .day(task)
            .filter(|_| task.contains("SCHEDULED:"))
    })
}

pub fn priority(task: &str) -> Option<&str> {
    let marked = PRIORITIES
        .iter()
        .find(|(mark, _)| task.contains(mark))
        .map(|(_, name)| *name);
    marked.or_else(|| Some(task[field(task, "priority")?.1].trim()))
}
