//! Tells the encoding of a file that has no byte order mark.

use std::cell::Cell;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// How much of a file the guess at its encoding looks at.
const SAMPLE: usize = 64 * 1024;

/// What the user has said about files that are not UTF-8.
#[derive(Default)]
pub enum Hint {
    #[default]
    None,
    /// A language tag, such as `zh-CN`.
    Language(String),
    Encoding(&'static Encoding),
}

thread_local! {
    static HINT: Cell<fn() -> Hint> = const { Cell::new(Hint::default) };
}

/// Sets where the hint comes from. It is asked for only when a file needs it, since the host parses
/// a file again for each language if its parser has read the user's.
pub fn take_hint_from(source: fn() -> Hint) {
    HINT.set(source);
}

/// The encoding with a name that browsers or Windows know.
pub fn encoding_called(name: &str) -> Option<&'static Encoding> {
    let name = name.trim().to_ascii_lowercase();
    let label = match name.as_str() {
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        label => label,
    };
    Encoding::for_label_no_replacement(label.as_bytes())
}

pub(super) fn guess(bytes: &[u8]) -> &'static Encoding {
    if let Some(encoding) = bare_utf16(&bytes[..bytes.len().min(SAMPLE)]) {
        return encoding;
    }
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() {
        return UTF_8;
    }
    let domain = match HINT.get()() {
        Hint::Encoding(encoding) => return encoding,
        Hint::Language(tag) => domain(&tag),
        Hint::None => None,
    };
    if is_damaged_utf8(bytes) {
        return UTF_8;
    }
    let start = Encoding::ascii_valid_up_to(bytes).saturating_sub(16);
    let end = bytes.len().min(start + SAMPLE);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[start..end], end == bytes.len());
    detector.guess(domain.as_deref().map(str::as_bytes), Utf8Detection::Deny)
}

/// chardetng takes its hint as the top-level domain of a country that writes the language.
fn domain(tag: &str) -> Option<String> {
    let tag = tag.to_ascii_lowercase();
    let mut parts = tag.split(['-', '_', '.', '@']);
    let domain = match parts.next()? {
        "en" => "us",
        "zh" if !tag.contains("hans")
            && parts.any(|part| matches!(part, "hant" | "tw" | "hk" | "mo")) =>
        {
            "tw"
        }
        "zh" => "cn",
        "ja" => "jp",
        "ko" => "kr",
        "ar" | "fa" | "ur" => "sa",
        "be" | "kk" | "ky" | "sr" | "tg" | "uk" => "ru",
        "bs" => "ba",
        "cs" => "cz",
        "el" => "gr",
        "et" => "ee",
        "he" | "yi" => "il",
        "sl" => "si",
        "vi" => "vn",
        "af" | "ca" | "da" | "eu" | "ga" | "gl" | "ms" | "nb" | "nn" | "sq" | "sv" | "sw" => "fr",
        same @ ("az" | "bg" | "de" | "es" | "fi" | "fo" | "fr" | "hr" | "hu" | "id" | "is"
        | "it" | "lt" | "lv" | "mk" | "mn" | "nl" | "no" | "pl" | "pt" | "ro" | "ru"
        | "sk" | "th" | "tr") => same,
        _ => return None,
    };
    Some(domain.to_owned())
}

/// UTF-16 shows by its spaces and line ends, whose zero bytes all fall on one side.
fn bare_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    memchr::memchr(0, bytes)?;
    let count = |zero: usize| {
        let is_ascii = |pair: &&[u8]| pair[zero] == 0 && (9..127).contains(&pair[1 - zero]);
        bytes.chunks_exact(2).filter(is_ascii).count()
    };
    let (big, little) = (count(0), count(1));
    let (most, least) = (big.max(little), big.min(little));
    let is_text = std::str::from_utf8(bytes).is_ok();
    let share = if is_text { 4 } else { 60 };
    (bytes.len().is_multiple_of(2) && most >= 2 && most > 3 * least && most * share >= bytes.len())
        .then_some(if big > little { UTF_16BE } else { UTF_16LE })
}

/// Other encodings form few valid UTF-8 sequences by chance, but a Korean name can form two.
fn is_damaged_utf8(bytes: &[u8]) -> bool {
    let (mut good, mut bad) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        bad += usize::from(!chunk.invalid().is_empty());
    }
    let is_only_cut = str::from_utf8(bytes).is_err_and(|error| error.error_len().is_none());
    good >= 2 * bad && (good >= 4 || is_only_cut)
}
