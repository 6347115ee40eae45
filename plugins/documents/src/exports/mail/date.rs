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

/// A word of a date, with its zone as RFC 5322 has it.
fn standard(word: &str) -> &str {
    let named = ZONES.iter().find(|(name, _)| *name == word);
    let after_name = word.strip_prefix("GMT").or(word.strip_prefix("UTC"));
    let offset = after_name.filter(|rest| rest.starts_with(['+', '-']));
    named.map(|zone| zone.1).or(offset).unwrap_or(word)
}

fn parse<'a>(words: impl Iterator<Item = &'a str>) -> Option<DateTime> {
    let text = Vec::from_iter(words.map(standard)).join(" ");
    DateTime::parse_rfc822(&text).filter(DateTime::is_valid)
}

/// The date that the sender wrote, or else the one at which a server received the message.
pub fn of(message: &Message<'_>) -> Option<DateTime> {
    let written = match message.header_raw("Date") {
        Some(text) => parse(text.split_whitespace()),
        // The header is missing, or has a comment that is not UTF-8.
        None => message.date().copied().filter(DateTime::is_valid),
    };
    written.or_else(|| message.received()?.date)
}

/// The time in a message's first line in a mailbox, such as `ana Mon Mar  4 12:00:00 2030`. Writers differ in
/// the order of the time, the year and a zone.
pub fn stored(line: &[u8]) -> Option<DateTime> {
    let words = Vec::from_iter(str::from_utf8(line).ok()?.split_whitespace().skip(2));
    let [month, day, rest @ ..] = &words[..] else {
        return None;
    };
    let time = rest.iter().find(|word| word.contains(':'))?;
    let is_year = |word: &&&str| word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_digit());
    let year = rest.iter().find(is_year)?;
    let zone = rest.iter().find(|word| ![time, year].contains(word));
    parse(
        [day, month, year, time, zone.unwrap_or(&"+0000")]
            .into_iter()
            .copied(),
    )
}
