//! The tables by which one script's spellings stand for another's.

use hanconv::RawDictionary;
use regex_syntax::hir::{Class, HirKind};
use std::{ops::RangeInclusive, sync::LazyLock};

const HAN: RangeInclusive<char> = '\u{4e00}'..='\u{9fff}';
/// Hebrew and Arabic write articles, prepositions and conjunctions onto the next word.
const HEBREW_PREFIXES: [&str; 17] = [
    "ה", "ו", "ב", "ל", "מ", "ש", "כ", "וה", "וב", "ול", "ומ", "וש", "שה", "שב", "של", "מה", "כש",
];
const ARABIC_PREFIXES: [&str; 5] = ["و", "ب", "ل", "ف", "ك"];

/// A common Chinese character in its simplified form, be it traditional or Japanese. The tables
/// are OpenCC's.
#[inline]
pub fn simplified(c: char) -> char {
    static TABLE: LazyLock<Vec<char>> = LazyLock::new(|| {
        let single = |text: &str| text.parse().ok().filter(|c| HAN.contains(c));
        let pairs = const { RawDictionary::TSCharacters.text() }
            .lines()
            .map(|line| (line, false));
        let japanese = const { RawDictionary::JPVariants.text() }
            .lines()
            .map(|line| (line, true));
        let mut table: Vec<char> = HAN.collect();
        for (line, is_japanese) in pairs.chain(japanese) {
            let mut forms = line.split_whitespace().map(single);
            match (forms.next().flatten(), forms.next().flatten()) {
                (Some(old), Some(new)) if is_japanese => {
                    // Where Chinese has a character of its own, Japanese joins it.
                    let target = table[place(old)];
                    if table[place(new)] == new && target != old {
                        table[place(new)] = target;
                    }
                }
                (Some(old), Some(new)) => table[place(old)] = new,
                _ => {}
            }
        }
        table.iter().map(|&c| table[place(c)]).collect()
    });
    fn place(c: char) -> usize {
        c as usize - *HAN.start() as usize
    }
    if HAN.contains(&c) { TABLE[place(c)] } else { c }
}

/// Katakana for hiragana, and the reverse.
pub fn other_kana(text: &str) -> String {
    let swap = |c: char| match c {
        'ぁ'..='ゖ' => char::from_u32(c as u32 + 0x60),
        'ァ'..='ヶ' => char::from_u32(c as u32 - 0x60),
        _ => None,
    };
    text.chars().map(|c| swap(c).unwrap_or(c)).collect()
}

/// What may be written onto the front of `word`.
pub fn prefixes(word: &str) -> &'static [&'static str] {
    match word.chars().next() {
        Some('א'..='ת') => &HEBREW_PREFIXES,
        Some('ء'..='ي') => &ARABIC_PREFIXES,
        _ => &[],
    }
}

/// A decimal digit of any script, in ASCII. Unicode keeps each script's ten in order.
pub fn digit(c: char) -> Option<char> {
    static DIGITS: LazyLock<Ranges> = LazyLock::new(|| Ranges::of(r"\p{Nd}"));
    char::from_digit((c as u32 - DIGITS.start_of(c)? as u32) % 10, 10)
}

pub fn is_emoji(c: char) -> bool {
    static EMOJI: LazyLock<Ranges> = LazyLock::new(|| Ranges::of(r"\p{Extended_Pictographic}"));
    EMOJI.start_of(c).is_some()
}

/// The characters with a Unicode property.
struct Ranges(Vec<regex_syntax::hir::ClassUnicodeRange>);

impl Ranges {
    fn of(property: &str) -> Self {
        match regex_syntax::parse(property).map(|syntax| syntax.into_kind()) {
            Ok(HirKind::Class(Class::Unicode(class))) => Self(class.ranges().into()),
            _ => unreachable!("it names a property"),
        }
    }

    fn start_of(&self, c: char) -> Option<char> {
        let range = self
            .0
            .get(self.0.partition_point(|range| range.end() < c))?;
        Some(range.start()).filter(|&start| start <= c)
    }
}
