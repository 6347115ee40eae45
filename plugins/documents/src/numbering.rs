//! The automatic numbers of lists, headings and captions.

/// Word and ODF have up to ten levels.
pub const LEVELS: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Numerals {
    #[default]
    Decimal,
    /// With zeros in front, up to this many digits.
    Padded(usize),
    Ordinal,
    Roman {
        is_upper: bool,
    },
    /// After its last character it goes on with `aa`, `bb`.
    Alphabet(&'static str),
    /// After its last character it starts again.
    Cycle(&'static str),
    /// After its last character come plain digits.
    Series(&'static str),
    /// The words for one to nine, ten, a hundred and a thousand.
    Counting(&'static str),
    NativeKorean,
    None,
}

impl Numerals {
    pub const LOWER: Self = Self::Alphabet("abcdefghijklmnopqrstuvwxyz");
    pub const UPPER: Self = Self::Alphabet("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    pub const LOWER_ROMAN: Self = Self::Roman { is_upper: false };
    pub const UPPER_ROMAN: Self = Self::Roman { is_upper: true };
    pub const CIRCLED: Self = Self::Series(
        "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳㉑㉒㉓㉔㉕㉖㉗㉘㉙㉚㉛㉜㉝㉞㉟㊱㊲㊳㊴㊵㊶㊷㊸㊹㊺㊻㊼㊽㊾㊿",
    );
    pub const CIRCLED_LOWER: Self = Self::Cycle("ⓐⓑⓒⓓⓔⓕⓖⓗⓘⓙⓚⓛⓜⓝⓞⓟⓠⓡⓢⓣⓤⓥⓦⓧⓨⓩ");
    pub const CIRCLED_UPPER: Self = Self::Cycle("ⒶⒷⒸⒹⒺⒻⒼⒽⒾⒿⓀⓁⓂⓃⓄⓅⓆⓇⓈⓉⓊⓋⓌⓍⓎⓏ");
    pub const SYLLABLES: Self = Self::Cycle("가나다라마바사아자차카타파하");
    pub const CIRCLED_SYLLABLES: Self = Self::Cycle("㉮㉯㉰㉱㉲㉳㉴㉵㉶㉷㉸㉹㉺㉻");
    pub const JAMO: Self = Self::Cycle("ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ");
    pub const CIRCLED_JAMO: Self = Self::Cycle("㉠㉡㉢㉣㉤㉥㉦㉧㉨㉩㉪㉫㉬㉭");
    pub const SINO_KOREAN: Self = Self::Counting("일이삼사오육칠팔구십백천");
    pub const IDEOGRAPHS: Self = Self::Counting("一二三四五六七八九十百千");
    pub const CIRCLED_IDEOGRAPHS: Self = Self::Series("㊀㊁㊂㊃㊄㊅㊆㊇㊈㊉");
    pub const STEMS: Self = Self::Series("甲乙丙丁戊己庚辛壬癸");
    pub const KATAKANA: Self = Self::Cycle(
        "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン",
    );
    pub const IROHA: Self = Self::Cycle(
        "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン",
    );

    pub fn write(self, number: u32) -> String {
        let index = (number as usize).wrapping_sub(1);
        let nth = |all: &str| all.chars().nth(index % all.chars().count()).unwrap_or('?');
        match self {
            Self::None => String::new(),
            Self::Padded(width) => format!("{number:0width$}"),
            _ if !(1..4000).contains(&number) => number.to_string(),
            Self::Ordinal => format!("{number}{}", ordinal_ending(number)),
            Self::Roman { is_upper: true } => roman(number),
            Self::Roman { is_upper: false } => roman(number).to_lowercase(),
            Self::Alphabet(all) => nth(all).to_string().repeat(1 + index / all.chars().count()),
            Self::Cycle(all) => nth(all).into(),
            Self::Series(all) if index < all.chars().count() => nth(all).into(),
            Self::Counting(words) => counted(number, words),
            Self::NativeKorean if number < 100 => {
                let tens = [
                    "", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔",
                ];
                let ones = [
                    "", "하나", "둘", "셋", "넷", "다섯", "여섯", "일곱", "여덟", "아홉",
                ];
                [tens[number as usize / 10], ones[number as usize % 10]].concat()
            }
            _ => number.to_string(),
        }
    }
}

fn ordinal_ending(number: u32) -> &'static str {
    match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    }
}

fn roman(mut number: u32) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut text = String::new();
    for (value, letters) in values
        .into_iter()
        .zip("M CM D CD C XC L XL X IX V IV I".split(' '))
    {
        text += &letters.repeat((number / value) as usize);
        number %= value;
    }
    text
}

fn counted(number: u32, words: &str) -> String {
    let (words, mut text) = (Vec::from_iter(words.chars()), String::new());
    for power in (0..4).rev() {
        let digit = (number / 10_u32.pow(power) % 10) as usize;
        text.extend((digit > 1 || digit == 1 && power == 0).then(|| words[digit - 1]));
        text.extend((digit > 0 && power > 0).then(|| words[8 + power as usize]));
    }
    text
}

/// One level of a list's definition.
#[derive(Clone, Debug)]
pub struct Level {
    pub numerals: Numerals,
    pub start: u32,
    /// Its label, in which `%1` stands for the number at the first level. None for a bullet.
    pub pattern: Option<String>,
    /// It starts again after an item at one of this many outermost levels.
    pub restarts_after: usize,
    /// The outer levels show as digits in its label, whatever their own numerals are.
    pub is_legal: bool,
}

impl Default for Level {
    fn default() -> Self {
        Self {
            numerals: Numerals::Decimal,
            start: 1,
            pattern: None,
            restarts_after: LEVELS,
            is_legal: false,
        }
    }
}

pub type Levels = [Level; LEVELS];

/// How far one list has counted.
#[derive(Clone, Default)]
pub struct Counter {
    last: [Option<u32>; LEVELS],
    forced: [Option<u32>; LEVELS],
}

impl Counter {
    /// Gives the next item at this depth a number of its own.
    pub fn restart(&mut self, depth: usize, number: u32) {
        self.forced[depth.min(LEVELS - 1)] = Some(number);
    }

    pub fn has_begun(&self) -> bool {
        self.last[0].is_some()
    }

    /// Counts an item, and gives its label. None for a bullet.
    pub fn next(&mut self, levels: &Levels, depth: usize) -> Option<String> {
        let depth = depth.min(LEVELS - 1);
        for (index, (last, level)) in self.last.iter_mut().zip(levels).enumerate() {
            if index < depth {
                // A level that was passed over counts as begun.
                last.get_or_insert(level.start);
            } else if index == depth {
                let counted = last.map_or(level.start, |last| last.saturating_add(1));
                *last = Some(self.forced[index].take().unwrap_or(counted));
            } else if depth < level.restarts_after {
                *last = None;
            }
        }
        let own = &levels[depth];
        let mut label = own.pattern.clone()?;
        for (index, level) in levels.iter().enumerate().rev() {
            let sign = format!("%{}", index + 1);
            if label.contains(&sign) {
                let numerals = if own.is_legal {
                    Numerals::Decimal
                } else {
                    level.numerals
                };
                label = label.replace(
                    &sign,
                    &numerals.write(self.last[index].unwrap_or(level.start)),
                );
            }
        }
        Some(label)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_in_their_numerals() {
        for (numerals, number, expected) in [
            (Numerals::LOWER, 28, "bb"),
            (Numerals::UPPER_ROMAN, 1994, "MCMXCIV"),
            (Numerals::SYLLABLES, 2, "나"),
            (Numerals::CIRCLED, 51, "51"),
            (Numerals::SINO_KOREAN, 21, "이십일"),
            (Numerals::IDEOGRAPHS, 10, "十"),
            (Numerals::NativeKorean, 12, "열둘"),
            (Numerals::Ordinal, 112, "112th"),
            (Numerals::LOWER, 0, "0"),
        ] {
            assert_eq!(numerals.write(number), expected);
        }
    }

    #[test]
    fn an_inner_level_starts_again_after_an_outer_item() {
        let mut levels = Levels::default();
        levels[0].pattern = Some("제%1조".into());
        levels[1].pattern = Some("%1.%2".into());
        let mut counter = Counter::default();
        let labels = [0, 1, 1, 0, 1].map(|depth| counter.next(&levels, depth).unwrap());
        assert_eq!(labels, ["제1조", "1.1", "1.2", "제2조", "2.1"]);
    }
}
