//! Moment.js date formats, such as `YYYY-MM-DD`. No Rust crate reads them.

use jiff::civil::{Date, DateTime, date};

use super::language::{self, ENGLISH, Language};
use super::shifted;

/// Each stands before those that it starts with.
const TOKENS: [&str; 47] = [
    "YYYY", "YY", "Y", "MMMM", "MMM", "MM", "Mo", "M", "DDDD", "DDD", "DD", "Do", "D", "dddd",
    "ddd", "dd", "d", "E", "e", "Q", "GGGG", "GG", "gggg", "gg", "WW", "Wo", "W", "ww", "wo", "w",
    "HH", "H", "hh", "h", "kk", "k", "mm", "m", "ss", "s", "SSS", "A", "a", "ZZ", "Z", "X", "x",
];
/// The formats that stand for longer ones, likewise.
const SHORTHANDS: [(&str, &str); 10] = [
    ("LLLL", "dddd, MMMM D, YYYY h:mm A"),
    ("LLL", "MMMM D, YYYY h:mm A"),
    ("LL", "MMMM D, YYYY"),
    ("LTS", "h:mm:ss A"),
    ("LT", "h:mm A"),
    ("L", "MM/DD/YYYY"),
    ("llll", "ddd, MMM D, YYYY h:mm A"),
    ("lll", "MMM D, YYYY h:mm A"),
    ("ll", "MMM D, YYYY"),
    ("l", "M/D/YYYY"),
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

/// Whether `format` has this token, such as `WW`.
pub fn has_token(format: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    parts(format)
        .iter()
        .any(|part| matches!(part, Part::Token(token) if is_wanted(token)))
}

/// The languages in which `format` may give different texts.
pub fn languages(format: &str) -> &'static [Language] {
    let has_names = has_token(format, |token| {
        matches!(token, "MMMM" | "MMM" | "dddd" | "ddd" | "dd" | "Do")
    });
    &language::ALL[..if has_names { language::ALL.len() } else { 1 }]
}

/// `time`, which is `utc_offset` seconds ahead of UTC, in `format` and in English.
pub fn format(time: DateTime, utc_offset: i32, format: &str) -> String {
    format_in(&ENGLISH, time, utc_offset, format)
}

pub fn format_in(language: &Language, time: DateTime, utc_offset: i32, format: &str) -> String {
    let instant_ms =
        || time.duration_since(date(1970, 1, 1).into()).as_millis() - 1000 * i128::from(utc_offset);
    let written = |part| match part {
        Part::Literal(text) => text.to_owned(),
        Part::Token("X") => instant_ms().div_euclid(1000).to_string(),
        Part::Token("x") => instant_ms().to_string(),
        Part::Token(token @ ("Z" | "ZZ")) => {
            let (sign, minutes) = (
                if utc_offset < 0 { '-' } else { '+' },
                utc_offset.unsigned_abs() / 60,
            );
            format!(
                "{sign}{:02}{}{:02}",
                minutes / 60,
                if token == "Z" { ":" } else { "" },
                minutes % 60
            )
        }
        Part::Token(token) => field(language, time, token),
    };
    parts(format).into_iter().map(written).collect()
}

fn field(language: &Language, time: DateTime, token: &str) -> String {
    let (date, hour) = (time.date(), i16::from(time.hour()));
    let weekday = date.weekday().to_sunday_zero_offset();
    // English weeks start on Sunday, and the first holds 1 January.
    let saturday = shifted(date, 6 - i64::from(weekday));
    let half_of_day = language.halves_of_day[usize::from(hour >= 12)];
    let number: i16 = match token {
        "MMMM" | "MMM" => return language.month(date.month(), token),
        "dddd" | "ddd" | "dd" => return language.weekday(weekday, token),
        "A" => return half_of_day.into(),
        "a" => return half_of_day.to_lowercase(),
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
    if let Some(suffix) = language.after_day.filter(|_| token == "Do") {
        return format!("{number}{suffix}");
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

/// The day that `pattern` writes as `text`, in any language.
pub fn parse(text: &str, pattern: &str) -> Option<Date> {
    languages(pattern)
        .iter()
        .find_map(|language| parse_in(language, text, pattern))
}

pub fn parse_in(language: &Language, text: &str, pattern: &str) -> Option<Date> {
    let (mut year, mut month, mut day, mut rest) = (None, None, None, text);
    for part in parts(pattern) {
        let token = match part {
            Part::Literal(literal) => {
                rest = rest.strip_prefix(literal)?;
                continue;
            }
            Part::Token(token) => token,
        };
        // One month's name may start another's, as in Chinese.
        let longest = |names: Vec<(i8, String)>| {
            names
                .into_iter()
                .filter(|(_, name)| rest.starts_with(name))
                .max_by_key(|(_, name)| name.len())
        };
        let (number, written) = match token {
            "MMMM" | "MMM" => longest(
                (1..=12)
                    .map(|month| (month, language.month(month, token)))
                    .collect(),
            )
            .map(|(month, name)| (month.into(), name))?,
            "dddd" | "ddd" | "dd" => (
                0,
                longest(
                    (0..7)
                        .map(|weekday| (weekday, language.weekday(weekday, token)))
                        .collect(),
                )?
                .1,
            ),
            "A" | "a" => (0, field(language, DateTime::default(), token)),
            _ => {
                let most = if token == "Y" { 4 } else { token.len().max(2) };
                let digits = &rest[..rest
                    .bytes()
                    .take(most)
                    .take_while(u8::is_ascii_digit)
                    .count()];
                let suffix = language.after_day.filter(|_| token == "Do").unwrap_or("th");
                (
                    digits.parse::<i16>().ok()?,
                    digits.to_owned() + if token.ends_with('o') { suffix } else { "" },
                )
            }
        };
        rest = rest.get(written.len()..)?;
        match token {
            "YYYY" | "Y" => year = Some(number),
            "YY" => year = year.or(Some(2000 + number)),
            "MMMM" | "MMM" | "MM" | "Mo" | "M" => month = number.try_into().ok(),
            "DD" | "Do" | "D" => day = number.try_into().ok(),
            _ => {}
        }
    }
    Date::new(
        year?,
        month?,
        day.or((!has_token(pattern, |token| token.starts_with('D'))).then_some(1))?,
    )
    .ok()
    .filter(|&date| format_in(language, date.into(), 0, pattern) == text)
}
