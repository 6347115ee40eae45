//! Moment.js date formats, such as `YYYY-MM-DD`, with English names. No Rust crate reads them.

use jiff::civil::{Date, DateTime};

use super::shifted;

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];
/// Each stands before those that it starts with.
const TOKENS: [&str; 44] = [
    "YYYY", "YY", "Y", "MMMM", "MMM", "MM", "Mo", "M", "DDDD", "DDD", "DD", "Do", "D", "dddd",
    "ddd", "dd", "d", "E", "e", "Q", "GGGG", "GG", "gggg", "gg", "WW", "Wo", "W", "ww", "wo", "w",
    "HH", "H", "hh", "h", "kk", "k", "mm", "m", "ss", "s", "SSS", "A", "a", "Z",
];
/// The formats that stand for longer ones, likewise.
const SHORTHANDS: [(&str, &str); 7] = [
    ("LLLL", "dddd, MMMM D, YYYY h:mm A"),
    ("LLL", "MMMM D, YYYY h:mm A"),
    ("LL", "MMMM D, YYYY"),
    ("LTS", "h:mm:ss A"),
    ("LT", "h:mm A"),
    ("L", "MM/DD/YYYY"),
    ("ll", "MMM D, YYYY"),
];

enum Part<'a> {
    Token(&'a str),
    Literal(&'a str),
}

fn parts(mut format: &str) -> Vec<Part<'_>> {
    let mut found = Vec::new();
    while let Some(first) = format.chars().next() {
        if let Some((literal, rest)) = format
            .strip_prefix('[')
            .and_then(|rest| rest.split_once(']'))
        {
            found.push(Part::Literal(literal));
            format = rest;
        } else if let Some((short, long)) = SHORTHANDS
            .iter()
            .find(|(short, _)| format.starts_with(short))
        {
            found.extend(parts(long));
            format = &format[short.len()..];
        } else if let Some(token) = TOKENS.iter().find(|&token| format.starts_with(token)) {
            found.push(Part::Token(token));
            format = &format[token.len()..];
        } else {
            let rest = format
                .strip_prefix('\\')
                .filter(|rest| !rest.is_empty())
                .unwrap_or(format);
            let (literal, rest) = rest.split_at(rest.chars().next().unwrap_or(first).len_utf8());
            found.push(Part::Literal(literal));
            format = rest;
        }
    }
    found
}

/// `time`, which is `utc_offset` seconds ahead of UTC, in `format`.
pub fn format(time: DateTime, utc_offset: i32, format: &str) -> String {
    let written = |part| match part {
        Part::Literal(text) => text.to_owned(),
        Part::Token("Z") => {
            let (sign, minutes) = (
                if utc_offset < 0 { '-' } else { '+' },
                utc_offset.abs() / 60,
            );
            format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60)
        }
        Part::Token(token) => field(time, token),
    };
    parts(format).into_iter().map(written).collect()
}

fn field(time: DateTime, token: &str) -> String {
    let (date, hour) = (time.date(), i16::from(time.hour()));
    let weekday = date.weekday().to_sunday_zero_offset();
    // English weeks start on Sunday, and the first holds 1 January.
    let saturday = shifted(date, 6 - i64::from(weekday));
    let (month, day) = (
        MONTHS[date.month() as usize - 1],
        WEEKDAYS[weekday as usize],
    );
    let number: i16 = match token {
        "MMMM" => return month.into(),
        "MMM" => return month[..3].into(),
        "dddd" => return day.into(),
        "ddd" | "dd" => return day[..token.len()].into(),
        "A" => return if hour < 12 { "AM" } else { "PM" }.into(),
        "a" => return if hour < 12 { "am" } else { "pm" }.into(),
        "DDDD" => return format!("{:03}", date.day_of_year()),
        "DDD" => return date.day_of_year().to_string(),
        "YYYY" | "Y" => date.year(),
        "YY" => date.year() % 100,
        "GGGG" => date.iso_week_date().year(),
        "GG" => date.iso_week_date().year() % 100,
        "gggg" => saturday.year(),
        "gg" => saturday.year() % 100,
        "Q" => i16::from(date.month() + 2) / 3,
        "MM" | "Mo" | "M" => date.month().into(),
        "DD" | "Do" | "D" => date.day().into(),
        "d" | "e" => weekday.into(),
        "E" => date.weekday().to_monday_one_offset().into(),
        "WW" | "Wo" | "W" => date.iso_week_date().week().into(),
        "ww" | "wo" | "w" => (saturday.day_of_year() + 6) / 7,
        "HH" | "H" => hour,
        "hh" | "h" => (hour + 11) % 12 + 1,
        "kk" | "k" => (hour + 23) % 24 + 1,
        "mm" | "m" => time.minute().into(),
        "ss" | "s" => time.second().into(),
        _ => time.millisecond(),
    };
    if !token.ends_with('o') {
        return format!("{number:0width$}", width = token.len());
    }
    let suffix = match (number / 10, number % 10) {
        (1, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{suffix}")
}

/// The day that `pattern` writes as `text`.
pub fn parse(text: &str, pattern: &str) -> Option<Date> {
    let (mut year, mut month, mut day, mut rest) = (None, None, None, text);
    for part in parts(pattern) {
        let token = match part {
            Part::Literal(literal) => {
                rest = rest.strip_prefix(literal)?;
                continue;
            }
            Part::Token(token) => token,
        };
        let length = match token {
            "MMMM" => MONTHS.iter().find(|&name| rest.starts_with(name))?.len(),
            "dddd" => WEEKDAYS.iter().find(|&name| rest.starts_with(name))?.len(),
            "MMM" | "ddd" | "dd" => token.len(),
            "A" | "a" => 2,
            _ => {
                let most = if token == "Y" { 4 } else { token.len().max(2) };
                rest.bytes()
                    .take(most)
                    .take_while(u8::is_ascii_digit)
                    .count()
            }
        };
        let value = rest.get(..length)?;
        rest = rest.get(length + if token.ends_with('o') { 2 } else { 0 }..)?;
        match token {
            "YYYY" | "Y" => year = value.parse().ok(),
            "YY" => year = year.or(value.parse().ok().map(|short: i16| 2000 + short)),
            "MMMM" | "MMM" => {
                month = (1..)
                    .zip(MONTHS)
                    .find(|(_, name)| name.starts_with(value))
                    .map(|(number, _)| number)
            }
            "MM" | "Mo" | "M" => month = value.parse().ok(),
            "DD" | "Do" | "D" => day = value.parse().ok(),
            _ => {}
        }
    }
    Date::new(year?, month?, day?)
        .ok()
        .filter(|&date| format(date.into(), 0, pattern) == text)
}
