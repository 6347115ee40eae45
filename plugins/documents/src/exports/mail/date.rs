//! When a message was sent.

use mail_parser::{DateTime, Message};

/// Some senders name a zone that RFC 5322 does not have, and the parser would take it for UTC.
/// A name with several meanings, such as IST, is not here.
const ZONES: [(&str, &str); 6] = [
    ("KST", "+0900"),
    ("JST", "+0900"),
    ("HKT", "+0800"),
    ("SGT", "+0800"),
    ("CET", "+0100"),
    ("CEST", "+0200"),
];

/// A zone such as `KST`, `GMT+9` or `-3:30`, in the form `+0900`. None for any other word.
fn offset(word: &str) -> Option<String> {
    if let Some((_, offset)) = ZONES.iter().find(|(name, _)| *name == word) {
        return Some(offset.to_string());
    }
    let signed = word.trim_start_matches("GMT").trim_start_matches("UTC");
    let digits = signed.strip_prefix(['+', '-'])?.replace(':', "");
    let number: u16 = digits.parse().ok()?;
    let number = if digits.len() <= 2 {
        number * 100
    } else {
        number
    };
    Some(format!("{}{number:04}", &signed[..1]))
}

/// The words are in the order of RFC 5322.
fn parse(words: &[&str]) -> Option<DateTime> {
    let words = words
        .iter()
        .map(|word| offset(word).unwrap_or(word.to_string()));
    DateTime::parse_rfc822(&Vec::from_iter(words).join(" ")).filter(DateTime::is_valid)
}

/// Such as `Mar 4 12:00:00 KST 2030`. Writers differ in the order of the time, the year and a zone.
fn parse_from_month(words: &[&str]) -> Option<DateTime> {
    let [month, day, rest @ ..] = words else {
        return None;
    };
    let time = rest.iter().find(|word| word.contains(':'))?;
    let is_year = |word: &&&str| word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_digit());
    let year = rest.iter().find(is_year)?;
    let zone = rest.iter().find(|word| ![time, year].contains(word));
    match zone.copied().unwrap_or("+0000") {
        "AM" | "PM" => None,
        zone => parse(&[day, month, year, time, zone]),
    }
}

fn parse_header(text: &str) -> Option<DateTime> {
    let is_name = |word: &str| {
        word.starts_with(char::is_alphabetic) && !word.contains(|c: char| c.is_ascii_digit())
    };
    match &Vec::from_iter(text.split_whitespace())[..] {
        [weekday, rest @ ..] if is_name(weekday) && is_name(rest.first()?) => {
            parse_from_month(rest)
        }
        words => parse(words),
    }
}

/// The date that the sender wrote, or else the one at which a server received the message.
pub fn of(message: &Message<'_>) -> Option<DateTime> {
    let written = match message.header_raw("Date") {
        Some(text) => parse_header(text),
        // The header is missing, or has a comment that is not UTF-8.
        None => message.date().copied().filter(DateTime::is_valid),
    };
    written.or_else(|| message.received()?.date)
}

/// The time in a message's first line in a mailbox, such as `ana Mon Mar  4 12:00:00 2030`.
pub fn stored(line: &[u8]) -> Option<DateTime> {
    let words = str::from_utf8(line).ok()?.split_whitespace();
    parse_from_month(&Vec::from_iter(words.skip(2)))
}
