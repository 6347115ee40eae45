//! Small helpers for text that people read, and for keys. `shared` has the rules that plugins use too.

pub mod periods;
pub mod shared;
#[cfg(test)]
mod tests;

use sha2::{Digest, Sha256};
use std::{borrow::Cow, path::Path};

/// Escapes whatever could steer a terminal or reorder what it shows. Line breaks and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    fn steers(c: char) -> bool {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    }
    if !text.contains(steers) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if steers(c) {
            safe.extend(c.escape_unicode());
        } else {
            safe.push(c);
        }
    }
    safe.into()
}

/// Printable text on one line, so that it cannot pose as the lines around it.
pub fn one_line(text: &str) -> String {
    shared::one_line(&printable(text))
}

/// At most `bytes` of the text, with an ellipsis if that is not all.
pub fn clip(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes)]).into()
}

/// " Did you mean `x`?" for the closest candidate, or nothing if none is close.
pub fn suggest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let word = clip(word, 100).to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| {
            (
                strsim::jaro_winkler(&word, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, best)| format!(" Did you mean `{best}`?"))
        .unwrap_or_default()
}

/// Whether every client accepts this as a tool's name. Plugins and needs follow the same rule.
pub fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-')
}

pub const NAME_RULE: &str = "1 to 64 of A-Z, a-z, 0-9, _ and -";

pub fn size(bytes: u64) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) if bytes.trailing_zeros() >= shift => {
            format!("{} {unit}", bytes >> shift)
        }
        Some((shift, unit)) => format!("{:.1} {unit}", bytes as f64 / f64::from(1 << shift)),
        None => format!("{bytes} bytes"),
    }
}

/// A path for a message, with the home folder as `~`.
pub fn path(path: &Path) -> String {
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    match home.and_then(|home| path.strip_prefix(home).ok()) {
        Some(rest) => format!("~{}{}", std::path::MAIN_SEPARATOR, rest.display()),
        None => path.display().to_string(),
    }
}

/// A path for a link. Letters of every script stay as they are, because Korean takes three times the
/// room when it is percent-encoded, and browsers and editors read both forms.
pub fn escaped(path: &str) -> String {
    let mut link = String::with_capacity(path.len());
    for c in path.chars() {
        match c.is_alphanumeric() || "/-_.~:".contains(c) {
            true => link.push(c),
            false => link.extend(
                c.encode_utf8(&mut [0; 4])
                    .bytes()
                    .map(percent_encoding::percent_encode_byte),
            ),
        }
    }
    link
}

/// A time in ISO 8601. A day stands for its start, and one with no offset is in the user's time zone.
pub fn moment(text: &str) -> Option<jiff::Timestamp> {
    text.parse().ok().or_else(|| {
        let local: jiff::civil::DateTime = text.parse().ok()?;
        let zoned = local.to_zoned_datetime(jiff::tz::TimeZone::system());
        Some(zoned.ok()?.timestamp())
    })
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A short name for a value, the same in every process.
pub fn key(value: impl std::hash::Hash) -> String {
    struct Sha(Sha256);
    impl std::hash::Hasher for Sha {
        fn write(&mut self, bytes: &[u8]) {
            self.0.update(bytes);
        }
        fn finish(&self) -> u64 {
            unreachable!("only the whole digest is read")
        }
    }
    let mut hasher = Sha(Sha256::new());
    value.hash(&mut hasher);
    hex::encode(&hasher.0.finalize()[..16])
}

/// `bytes` random bytes, in hex.
pub fn random(bytes: usize) -> String {
    let mut buffer = vec![0; bytes];
    getrandom::fill(&mut buffer).expect("the system has a source of randomness");
    hex::encode(buffer)
}
