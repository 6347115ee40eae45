//! Days as callers and notes write them. `moment` has the formats of Obsidian's settings.

pub mod moment;

use jiff::Span;
use jiff::civil::Date;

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
        _ => text.trim().parse().ok(),
    }
}

/// The day that a value starts with, which may be a link to a daily note. The year comes first.
pub fn leading(text: &str) -> Option<Date> {
    let text = text.trim_start_matches([' ', '[', '<', '"', '\u{fe0f}', '\u{a0}']);
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let (year, month, day) = match digits(text) {
        // With a time, as Zettelkasten names have.
        8 | 12 | 14 => (&text[..4], &text[4..6], &text[6..8]),
        4 => {
            let separator = text[4..].chars().next().filter(|c| "-_./".contains(*c))?;
            let (month, rest) = text[5..].split_once(separator)?;
            (&text[..4], month, &rest[..digits(rest)])
        }
        _ => return None,
    };
    let date = Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok();
    // Other long numbers, such as an order's, seldom start like a year of these centuries.
    date.filter(|date| {
        month.len() <= 2
            && day.len() <= 2
            && (digits(text) == 4 || (1900..2200).contains(&date.year()))
    })
}

/// The first day that a file's name holds.
pub fn in_name(name: &str) -> Option<Date> {
    let starts_number = |&at: &usize| {
        name.as_bytes()[at].is_ascii_digit() && !name[..at].ends_with(|c: char| c.is_ascii_digit())
    };
    (0..name.len())
        .filter(starts_number)
        .find_map(|at| leading(&name[at..]))
}
