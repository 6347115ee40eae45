//! Days as callers and notes write them. `moment` has the formats of Obsidian's settings.

pub mod moment;

use jiff::Span;
use jiff::civil::Date;

use crate::rules::read_date;
use crate::text::first_chars;

/// More than any date takes, with the marks before it.
const LONGEST_DATE: usize = 60;

/// The day `days` after `day`, or the end of the calendar.
pub fn shifted(day: Date, days: i64) -> Date {
    let span = Span::new().try_days(days).ok();
    span.and_then(|span| day.checked_add(span).ok())
        .unwrap_or(if days < 0 { Date::MIN } else { Date::MAX })
}

/// The day that a caller names.
pub fn named(text: &str, today: Date) -> Option<Date> {
    match text.trim().to_ascii_lowercase().as_str() {
        "today" => Some(today),
        "yesterday" => Some(shifted(today, -1)),
        "tomorrow" => Some(shifted(today, 1)),
        // A time may follow the day, but other text makes it a name.
        _ => read_date(text.trim(), None)
            .filter(|date| date.whole || date.iso.contains('T'))
            .and_then(|date| leading(&date.iso)),
    }
}

/// The day that `text` starts with, which may be a link to a daily note. The year comes first.
pub fn leading(text: &str) -> Option<Date> {
    iso(text)?.get(.."2030-01-31".len())?.parse().ok()
}

/// The same for a property, in which a month stands for its first day, as it does in a query.
pub fn in_property(text: &str) -> Option<Date> {
    (iso(text)? + "-01")[.."2030-01-31".len()].parse().ok()
}

fn iso(text: &str) -> Option<String> {
    Some(read_date(first_chars(text, LONGEST_DATE), None)?.iso)
}

/// The first day that a file's name holds.
pub fn in_name(name: &str) -> Option<Date> {
    let starts_number = |&at: &usize| {
        let year = name.as_bytes()[at..].first_chunk::<4>();
        year.is_some_and(|year| year.iter().all(u8::is_ascii_digit))
            && !name[..at].ends_with(|c: char| c.is_ascii_digit())
    };
    (0..name.len())
        .filter(starts_number)
        .find_map(|at| leading(&name[at..]))
}
