//! The forms of a Korean verb or adjective, by rule and with no dictionary.
//!
//! Nothing here knows which verbs are irregular, so it gives both kinds of form. Those that do not
//! exist are in nobody's notes.

use super::korean::Letters;

// Vowels.
const A: u32 = 0;
const AE: u32 = 1;
const EO: u32 = 4;
const YEO: u32 = 6;
const O: u32 = 8;
const WA: u32 = 9;
const WAE: u32 = 10;
const OE: u32 = 11;
const U: u32 = 13;
const WO: u32 = 14;
const EU: u32 = 18;
const I: u32 = 20;
// Final consonants.
const N: u32 = 4;
const D: u32 = 7;
const L: u32 = 8;
const B: u32 = 17;
const S: u32 = 19;
const SS: u32 = 20;
const H: u32 = 27;
/// The initial ㄹ.
const R: u32 = 5;

/// Each vowel that ends a stem, and what it becomes before 아 or 어.
const CONTRACTIONS: [(u32, u32); 6] = [(O, WA), (U, WO), (I, YEO), (OE, WAE), (EU, EO), (EU, A)];
/// The first syllables of endings. After a vowel, 지, 게, 기 and 자 would make nouns such as 바지.
const AFTER_ANY: &str = "다고는면겠던네니";
const AFTER_VOWEL: &str = "서요며려세";
const AFTER_CONSONANT: &str = "어었아았으은을음습지게기자더";

/// What may be the stem of `word`, if it looks like a verb.
pub fn stems(word: &str) -> Vec<String> {
    let ending = word.char_indices().skip(1).find(|&(at, c)| {
        matches!(c, '었' | '았' | '겠')
            || ["는다", "습니"]
                .iter()
                .any(|start| word[at..].starts_with(start))
    });
    let past = word.char_indices().find_map(|(at, c)| {
        Some((
            at,
            Letters::of(c).filter(|letters| letters.2 == SS && c != '있')?,
        ))
    });
    // 먹어요 and 마셔서 have the vowel that a past has.
    let polite = word
        .strip_suffix(['요', '서'])
        .and_then(|rest| rest.char_indices().next_back())
        .filter(|(at, _)| *at > 0);
    let polite = polite.and_then(|(at, c)| Some((at, Letters::of(c)?)));
    let polite = polite.filter(|(_, Letters(_, vowel, end))| {
        *end == 0 && [A, AE, EO, YEO, WA, WAE, WO].contains(vowel)
    });
    match (ending, past.or(polite)) {
        (Some((at, _)), _) => vec![word[..at].into()],
        (None, Some((at, _))) if word[at..].starts_with(['어', '아']) => vec![word[..at].into()],
        (None, Some((at, Letters(initial, vowel, _)))) => {
            let before = CONTRACTIONS.iter().filter(|(_, after)| *after == vowel);
            let vowels = before.map(|(before, _)| *before).chain([vowel]);
            let stems = vowels
                .map(|vowel| format!("{}{}", &word[..at], Letters(initial, vowel, 0).syllable()));
            stems.collect()
        }
        (None, None) => word
            .strip_suffix('다')
            .filter(|stem| !stem.is_empty())
            .map(String::from)
            .into_iter()
            .collect(),
    }
}

/// A term for each form of `stem`: the last two syllables in which it differs from the others, or
/// one alone that can only be a verb's past.
pub fn terms(stem: &str) -> Vec<String> {
    let mut syllables = stem.chars();
    let Some(last @ Letters(initial, vowel, end)) = syllables.next_back().and_then(Letters::of)
    else {
        return vec![];
    };
    let before = syllables.next_back();
    let (mut terms, with_end) = (vec![], |end| Letters(initial, vowel, end));
    let mut add = |form: Letters, endings: &str| {
        let syllable = form.syllable();
        match before {
            Some(before) => terms.push(format!("{before}{syllable}")),
            None if form.2 == SS => terms.push(syllable.into()),
            None => terms.extend(endings.chars().map(|ending| format!("{syllable}{ending}"))),
        }
    };
    add(
        last,
        &[
            AFTER_ANY,
            if end == 0 {
                AFTER_VOWEL
            } else {
                AFTER_CONSONANT
            },
        ]
        .concat(),
    );
    match end {
        // 만들다 loses its ㄹ, as 만든 and 만드는.
        0 | L => {
            add(with_end(N), "다");
            add(with_end(B), "니");
            add(with_end(L - end), if end == 0 { "까게" } else { "는니" });
        }
        D => add(with_end(L), "어었으은"),
        B => add(with_end(0), "워웠운와왔"),
        S => add(with_end(0), "어었아았으"),
        // 파랗다 becomes 파랬다.
        H if before.is_some() => add(Letters(initial, AE, SS), ""),
        _ => {}
    }
    if end == 0 {
        let contracted = CONTRACTIONS
            .iter()
            .filter(|(before, _)| *before == vowel)
            .map(|(_, after)| *after);
        let own = if last.syllable() == '하' { AE } else { vowel };
        for vowel in contracted.chain([own]) {
            add(Letters(initial, vowel, SS), "");
            add(Letters(initial, vowel, 0), "서요야");
        }
    }
    // 모르다 doubles its ㄹ, as 몰라.
    if let (Letters(R, EU, 0), Some(Letters(initial, vowel, 0))) =
        (last, before.and_then(Letters::of))
    {
        let doubled = Letters(initial, vowel, L).syllable();
        terms.extend(
            "라랐러렀"
                .chars()
                .map(|ending| format!("{doubled}{ending}")),
        );
    }
    terms.sort_unstable();
    terms.dedup();
    terms
}
