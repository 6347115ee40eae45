//! The spellings that people take for the same text.

use std::borrow::Cow;
use unicode_normalization::{
    UnicodeNormalization,
    char::{canonical_combining_class, compose},
};

/// The character that `base` and `next` make together, if any.
pub fn joined(base: char, next: char) -> Option<char> {
    if !('\u{300}'..'\u{309b}').contains(&next) {
        return None;
    }
    compose(base, next)
}

/// `text` with accents and Hangul letters joined to their base, as keyboards type them.
///
/// Unlike NFC, this never swaps one character for another, such as a compatibility ideograph.
pub fn composed(text: &str) -> Cow<'_, str> {
    let may_join = |c: char| {
        ('\u{300}'..'\u{309b}').contains(&c)
            && (('\u{900}'..'\u{1200}').contains(&c) || canonical_combining_class(c) != 0)
    };
    if text.is_ascii() || !text.chars().any(may_join) {
        return Cow::Borrowed(text);
    }
    let mut result = String::with_capacity(text.len());
    for c in text.chars() {
        match result.chars().next_back().and_then(|base| joined(base, c)) {
            Some(whole) => {
                result.pop();
                result.push(whole);
            }
            None => result.push(c),
        }
    }
    Cow::Owned(result)
}

/// The key that people press for a typographic quote or dash.
pub fn plain_punctuation(c: char) -> Option<char> {
    match c {
        '‘'..='‛' | 'ʼ' | '′' => Some('\''),
        '“'..='‟' => Some('"'),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        _ => None,
    }
}

/// A name as people type it: with plain spaces, quotes, dashes and widths, and nothing invisible.
///
/// Letters of different scripts that look alike stay apart, as do `1` and `l`.
pub fn as_typed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        return name.into();
    }
    let is_invisible = |c: &char| {
        matches!(
            c,
            '\u{ad}'
                | '\u{200b}'..='\u{200f}'
                | '\u{202a}'..='\u{202e}'
                | '\u{2060}'..='\u{2069}'
                | '\u{fe00}'..='\u{fe0f}'
                | '\u{feff}'
        )
    };
    let visible = name.chars().filter(|c| !is_invisible(c));
    let plain = visible.nfkc().map(|c| plain_punctuation(c).unwrap_or(c));
    plain.collect::<String>().into()
}
