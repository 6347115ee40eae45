//! Days as callers and notes write them. `moment` has the formats of Obsidian's settings.

pub mod language;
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
