//! Tells the stem of a Korean word from its particles and endings, with no dictionary.

/// Marks a syllable that stood alone, or before what can only be a particle.
pub const SURE: &str = "_";
/// Marks a syllable before what may be a particle, or the rest of a word such as 회의.
pub const UNSURE: &str = "~";

/// Whether `tail` is a particle that no common word ends in, or one that many do.
fn particle(tail: &str) -> Option<&'static str> {
    match tail {
        "을" | "를" | "은" | "는" | "에" | "에서" | "에게" | "에는" | "에도" | "에선"
        | "에서는" | "에서도" | "에서의" | "에게는" | "에게서" | "으로" | "으로는" | "으로도"
        | "으로서" | "으로써" | "으로부터" | "로부터" | "로는" | "로서" | "로써" | "부터"
        | "까지" | "처럼" | "보다" | "마다" | "조차" | "한테" | "께서" | "과는" | "와는"
        | "과의" | "와의" | "이나" | "이랑" | "이란" | "이라는" | "이라고" | "라는" | "라고"
        | "이다" | "이며" | "이고" | "이었다" | "였다" | "입니다" | "이에요" | "예요" | "인가"
        | "인가요" | "일까" | "들이" | "들을" | "들은" | "들의" | "들에게" | "들과" | "들도"
        | "만을" | "만이" | "밖에" | "이라도" | "라도" | "이든" | "이요" | "이야" | "이라"
        | "하고" | "뿐" => Some(SURE),
        "이" | "가" | "의" | "과" | "와" | "도" | "로" | "만" | "랑" | "들" | "란" => {
            Some(UNSURE)
        }
        _ => None,
    }
}

/// Particles stack, as in 까지는 and 에게도.
fn is_two_particles(tail: &str) -> bool {
    tail.char_indices()
        .map(|(at, _)| tail.split_at(at))
        .any(|(first, second)| {
            (particle(first) == Some(SURE) || matches!(first, "만" | "들" | "과" | "와" | "로"))
                && (particle(second).is_some() || matches!(second, "요" | "나" | "라도" | "든지"))
        })
}

/// Whether `tail` makes a verb or an adjective of the noun before it.
fn is_verb_ending(tail: &str) -> bool {
    let mut syllables = tail.chars();
    match (syllables.next(), syllables.next()) {
        (Some('한' | '할' | '함' | '해' | '된' | '될' | '됨' | '인' | '적'), None) => true,
        (Some('했' | '됐' | '합' | '됩'), Some(_)) => true,
        (Some('하' | '되' | '한' | '된' | '해' | '할' | '될' | '적'), Some(next)) => {
            "다는고며면여였어었기지게도려던나는서야요까세자인으이".contains(next)
        }
        _ => tail.starts_with("시키") || tail.starts_with("시킨") || tail.starts_with("시켰"),
    }
}

/// Some particles have one form after a consonant and another after a vowel, so 사과 has none.
fn agrees(stem: &str, tail: &str) -> bool {
    let last = stem.chars().next_back().map_or(0, u32::from);
    let final_consonant = last.wrapping_sub(0xac00) % 28;
    match tail {
        "이" | "은" | "을" | "과" | "으로" => final_consonant != 0,
        "가" | "는" | "를" | "와" | "랑" | "란" => final_consonant == 0,
        "로" => matches!(final_consonant, 0 | 8),
        _ => true,
    }
}

pub fn is_syllable(c: char) -> bool {
    ('가'..='힣').contains(&c)
}

pub fn is_particle(word: &str) -> bool {
    particle(word).is_some() || matches!(word, "인" | "였던" | "이던")
}

/// The mark for a word that is one syllable, with or without a particle.
pub fn short_word_mark(word: &str) -> Option<&'static str> {
    match word.split_at_checked(3)? {
        (_, "") => Some(SURE),
        (stem, tail) => particle(tail).filter(|_| agrees(stem, tail)),
    }
}

/// `word` without its ending. It keeps two syllables unless the particle is certain.
pub fn stem(word: &str) -> &str {
    if short_word_mark(word) == Some(SURE) {
        return &word[..3];
    }
    let splits = word.char_indices().skip(2).map(|(at, _)| word.split_at(at));
    // No ending is long, and a verb inside unspaced text is not the end of it.
    let mut splits = splits.filter(|(_, tail)| tail.len() <= 18);
    let found = splits.find(|(stem, tail)| {
        is_verb_ending(tail)
            || is_two_particles(tail)
            || particle(tail).is_some() && agrees(stem, tail)
    });
    found.map_or(word, |(stem, _)| stem)
}

/// Words that make a sentence a question, and that its answer will not hold.
pub fn is_question_word(word: &str) -> bool {
    const STARTS: [&str; 11] = [
        "무엇", "누구", "어디", "언제", "어떻", "어떤", "어느", "무슨", "얼마", "뭐", "어떠",
    ];
    matches!(word, "누가" | "왜" | "몇" | "뭘")
        || STARTS.iter().any(|start| word.starts_with(start))
}

/// A syllable's initial consonant, vowel and final consonant, by their numbers in Unicode.
#[derive(Clone, Copy, PartialEq)]
pub struct Letters(pub u32, pub u32, pub u32);

impl Letters {
    /// How many there are of each.
    pub const COUNTS: Self = Self(19, 21, 28);

    pub fn of(c: char) -> Option<Self> {
        let number = is_syllable(c).then(|| c as u32 - '가' as u32)?;
        Some(Self(number / (21 * 28), number / 28 % 21, number % 28))
    }

    pub fn syllable(self) -> char {
        char::from_u32('가' as u32 + (self.0 * 21 + self.1) * 28 + self.2).unwrap_or('가')
    }
}

/// The initial consonants of the syllables in `text`, as `ㅎㅇㄹ` folds.
pub fn initials(text: &str) -> String {
    let letters = text.chars().filter_map(Letters::of);
    letters
        .filter_map(|Letters(initial, ..)| char::from_u32(0x1100 + initial))
        .collect()
}

/// Whether two syllables differ only in vowels that people write for each other, as 메세지 does.
pub fn sound_alike(one: char, other: char) -> bool {
    const ALIKE: [&str; 4] = ["애에", "에이", "얘예", "왜외웨"];
    let Some((one, other)) = Letters::of(one).zip(Letters::of(other)) else {
        return false;
    };
    let has = |vowels: &str, vowel| {
        vowels
            .chars()
            .filter_map(Letters::of)
            .any(|letters| letters.1 == vowel)
    };
    (one.0, one.2) == (other.0, other.2)
        && ALIKE
            .iter()
            .any(|vowels| has(vowels, one.1) && has(vowels, other.1))
}
