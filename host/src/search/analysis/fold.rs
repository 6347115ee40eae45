//! Reduces characters to the form that search compares: no case, accents, width, composition or escapes.

use super::{
    escapes::{after_inline_tags, next_char},
    scripts,
};
use crate::search::text::plain_punctuation;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use unicode_normalization::char::{compose, decompose_compatible, is_combining_mark};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Spaces and punctuation.
    Gap,
    /// A letter or digit of a script that puts spaces between words.
    Letter,
    Hangul,
    /// Chinese characters and Japanese kana.
    Cjk,
    /// Thai, Lao, Khmer and Burmese.
    Unspaced,
    /// An emoji or the like, which is a word by itself.
    Symbol,
}

const CLASSES: [Class; 6] = [
    Class::Gap,
    Class::Letter,
    Class::Hangul,
    Class::Cjk,
    Class::Unspaced,
    Class::Symbol,
];
const KNOWN: u32 = 1 << 31;
const DROPPED: u32 = 1 << 30;

/// What the characters seen so far fold to, where that is at most one. Unicode's tables take
/// several searches a character, and an instance lives too briefly to fill a table ahead.
static FOLDED: [AtomicU32; 0x3100] = [const { AtomicU32::new(0) }; 0x3100];

/// Calls `emit` with each folded character, its class, and where its source starts and ends.
#[inline]
pub fn fold(text: &str, mut emit: impl FnMut(char, Class, usize, usize)) {
    let mut parts = Vec::new();
    let mut rest = text;
    loop {
        let start = text.len() - rest.len();
        let Some(c) = next_char(&mut rest) else {
            return;
        };
        let (mut c, class) = match c {
            '\0'..='\x7f' if c.is_ascii_alphanumeric() => (c.to_ascii_lowercase(), Class::Letter),
            // Tags that are written onto a word are markup, as `*` is. Others are searched as words.
            '<' if text[..start].ends_with(char::is_alphanumeric) => {
                let after = after_inline_tags(&text[start..]);
                if after.len() < rest.len() {
                    rest = after;
                    ('*', Class::Gap)
                } else {
                    (c, Class::Gap)
                }
            }
            '\0'..='\x7f' => (c, Class::Gap),
            '가'..='힣' => (c, Class::Hangul),
            '\u{4e00}'..='\u{9fff}' => (scripts::simplified(c), Class::Cjk),
            _ => {
                let known = FOLDED.get(c as usize).map_or(0, |slot| slot.load(Relaxed));
                if known & DROPPED != 0 {
                    continue;
                }
                if known & KNOWN != 0 {
                    (
                        char::from_u32(known & 0x1f_ffff).unwrap_or(c),
                        CLASSES[(known >> 24 & 7) as usize],
                    )
                } else {
                    look_up(c, &mut parts);
                    let Some(last) = parts.pop() else { continue };
                    for &part in &parts {
                        emit(part, classify(part), start, text.len() - rest.len());
                    }
                    (last, classify(last))
                }
            }
        };
        if matches!(class, Class::Hangul | Class::Cjk) {
            let mut ahead = rest;
            while let Some(whole) = next_char(&mut ahead).and_then(|next| attach(c, next)) {
                (c, rest) = (whole, ahead);
            }
        }
        emit(c, class, start, text.len() - rest.len());
    }
}

/// Joins the letters of a Hangul syllable, or a kana and its voicing mark.
#[inline]
fn attach(base: char, next: char) -> Option<char> {
    match next {
        '\u{1160}'..='\u{11ff}' | '\u{3099}' | '\u{309a}' => compose(base, next),
        '\u{ff9e}' => compose(base, '\u{3099}'),
        '\u{ff9f}' => compose(base, '\u{309a}'),
        _ => None,
    }
}

#[cold]
fn look_up(c: char, parts: &mut Vec<char>) {
    parts.clear();
    // `™` would otherwise grow onto the word before it.
    if matches!(c, '™' | '℠') {
        parts.push(' ');
        return;
    }
    decompose_compatible(c, |part| {
        if let Some(last) = parts.last_mut()
            && let Some(whole) = attach(*last, part)
        {
            *last = whole;
            return;
        }
        for lower in part.to_lowercase().filter(|&lower| !is_dropped(lower)) {
            match plain(lower) {
                Some(letters) => parts.extend(letters.chars()),
                None => {
                    let typed = plain_punctuation(lower).or_else(|| scripts::digit(lower));
                    parts.push(typed.unwrap_or(scripts::simplified(lower)))
                }
            }
        }
    });
    let known = match parts[..] {
        [] => DROPPED,
        [only] => KNOWN | (classify(only) as u32) << 24 | only as u32,
        _ => return,
    };
    if let Some(slot) = FOLDED.get(c as usize) {
        slot.store(known, Relaxed);
    }
}

/// Accents, optional vowel points and invisible characters. Marks that spell a word stay.
pub fn is_dropped(c: char) -> bool {
    match c {
        '\u{ad}' | '\u{640}' | '\u{200c}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{93c}' => {
            true
        }
        '\u{900}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => false,
        _ => is_combining_mark(c),
    }
}

/// Letters that people type without their stroke or ligature, and final forms.
fn plain(c: char) -> Option<&'static str> {
    Some(match c {
        'ß' => "ss",
        'æ' => "ae",
        'œ' => "oe",
        'ø' => "o",
        'ł' => "l",
        'đ' | 'ð' => "d",
        'ħ' => "h",
        'ı' => "i",
        'ς' => "σ",
        'ך' => "כ",
        'ם' => "מ",
        'ן' => "נ",
        'ף' => "פ",
        'ץ' => "צ",
        'ی' | 'ى' => "ي",
        'ک' => "ك",
        _ => return None,
    })
}

fn classify(c: char) -> Class {
    match c {
        '가'..='힣' | '\u{1100}'..='\u{11ff}' => Class::Hangul,
        '・' | '゠' => Class::Gap,
        '々'..='〇'
        | 'ぁ'..='ヿ'
        | '\u{3400}'..='\u{9fff}'
        | '\u{f900}'..='\u{faff}'
        | '\u{20000}'..='\u{323af}' => Class::Cjk,
        '\u{2600}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}' => {
            Class::Symbol
        }
        _ if !c.is_ascii() && scripts::is_emoji(c) => Class::Symbol,
        _ if !c.is_alphanumeric() && !is_combining_mark(c) => Class::Gap,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}'
            if !c.is_numeric() =>
        {
            Class::Unspaced
        }
        _ => Class::Letter,
    }
}
