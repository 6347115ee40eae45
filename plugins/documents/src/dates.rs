//! Reads the dates and times that people and programs write in cells, chats and properties.

use std::rc::Rc;

use notedock_sdk::text::{self, DateOrder};
use rustc_hash::FxHashMap;

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

#[derive(Clone)]
pub struct Date {
    /// Its day in ISO 8601 if the day comes first, and if the month does.
    pub days: Rc<[Option<String>; 2]>,
    /// The seconds since midnight.
    pub time: Option<u32>,
}

/// Remembers the days that it has asked the host about, since a column has few different ones.
#[derive(Default)]
pub struct DateReader {
    days: FxHashMap<String, Option<Rc<[Option<String>; 2]>>>,
}

impl DateReader {
    pub fn read(&mut self, cell: &str) -> Option<Date> {
        let separators = cell
            .bytes()
            .filter(|byte| matches!(byte, b'-' | b'/' | b'.' | b' ' | 0x80..))
            .count();
        if separators < 2 || cell.len() > 48 || !cell.as_bytes()[0].is_ascii_alphanumeric() {
            return None;
        }
        let (day, time) = match cell.find(':') {
            Some(colon) => {
                let (day, time) = cell.split_at(cell[..colon].rfind([' ', 'T'])?);
                let (day, half) = match day.rsplit_once(' ') {
                    Some((day, half @ ("오전" | "오후" | "AM" | "PM"))) => (day, half),
                    _ => (day, ""),
                };
                (day, Some(seconds(&time[1..], half)?))
            }
            None => (cell, None),
        };
        if let Some(known) = self.days.get(day) {
            return Some(Date {
                days: known.clone()?,
                time,
            });
        }
        let days = could_be_day(day)
            .then(|| days(day))?
            .filter(|days| days.iter().any(Option::is_some))
            .map(Rc::new);
        self.days.insert(day.into(), days.clone());
        Some(Date { days: days?, time })
    }
}

/// The day of a date such as `March 4, 2030 8:45 AM`, unless its day and month cannot be told apart.
pub fn day_in(text: &str) -> Option<String> {
    match &*DateReader::default().read(text.trim())?.days {
        [Some(one), Some(other)] if one != other => None,
        [one, other] => one.clone().or(other.clone()),
    }
}

/// Leaves out telephone numbers and amounts, which would only fill the memory of days.
fn could_be_day(text: &str) -> bool {
    let runs = text
        .split(|c: char| !c.is_ascii_digit())
        .map(str::len)
        .filter(|length| *length > 0);
    let names_month = || {
        text.split(|c: char| !c.is_alphabetic()).any(|word| {
            word.get(..3)
                .is_some_and(|start| MONTHS.iter().any(|month| month.eq_ignore_ascii_case(start)))
        })
    };
    match runs.take(4).collect::<Vec<_>>()[..] {
        // `2030.1/4` is a quarter.
        [4, 1 | 2, 1 | 2] | [1 | 2, 1 | 2, 4] => text.matches('/').count() != 1,
        [1 | 2, 1 | 2, 2] => text.contains('/'),
        [1 | 2, 4] => names_month(),
        _ => false,
    }
}

fn days(text: &str) -> Option<[Option<String>; 2]> {
    // A weekday in brackets, as in `2026-03-04 (수)`, adds nothing.
    let mut text = text
        .split('(')
        .next()?
        .trim_end_matches([' ', ','])
        .to_owned();
    if text.contains(|c: char| c.is_ascii_alphabetic()) {
        let days =
            text::read_days(&text.replace('-', " ")).filter(|days| days.first == days.last)?;
        return Some([Some(days.first), Some(days.last)]);
    }
    if let Some((start, year)) = text
        .rsplit_once('/')
        .filter(|(start, year)| year.len() == 2 && start.len() <= 5)
    {
        text = format!("{start}/{}{year}", if year < "50" { "20" } else { "19" });
    }
    let read = |order| {
        text::read_date(&text, Some(order))
            .filter(|date| date.whole)
            .map(|date| date.iso)
    };
    match [DateOrder::DayFirst, DateOrder::MonthFirst].map(read) {
        // Nobody who writes dots puts the month first.
        [Some(day), Some(_)] if text.contains('.') => Some([Some(day.clone()), Some(day)]),
        days => Some(days),
    }
}

/// The time as its clock showed it. A zone after it is left out, or SQLite would move it to another day.
/// `half` is what stood before the time, such as 오후.
pub fn seconds(time: &str, half: &str) -> Option<u32> {
    let (clock, rest) = time.split_at(
        time.find(|c: char| !c.is_ascii_digit() && c != ':')
            .unwrap_or(time.len()),
    );
    let mut parts = clock.split(':').map(str::parse::<u32>);
    let (hour, minute, second) = (
        parts.next()?.ok()?,
        parts.next()?.ok()?,
        parts.next().unwrap_or(Ok(0)).ok()?,
    );
    let says = |words: [&str; 3]| {
        words
            .iter()
            .any(|word| half.contains(word) || rest.contains(word))
    };
    let hour = match (says(["AM", "am", "오전"]), says(["PM", "pm", "오후"])) {
        _ if rest.contains('~') => return None,
        (true, _) => hour % 12,
        (_, true) => hour % 12 + 12,
        _ => hour,
    };
    (hour < 24 && minute < 60 && second < 60).then_some(hour * 3600 + minute * 60 + second)
}
