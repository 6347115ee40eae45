//! Recognises the other forms of a word among the terms that start like it.

use rust_stemmers::{Algorithm, Stemmer};

/// In letters. It spares the stemmers most longer words.
const LONGEST_ENDING: usize = 7;

/// How a term is related to a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Same,
    /// Another English form.
    English,
    /// Another form in some other language. In English it would be another word: plan and plane.
    Foreign,
    /// The word is its start.
    Longer,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Forms {
    word: String,
    /// The English stem, for a word that may be English.
    stem: Option<String>,
    /// How much of the word all its English forms share.
    english: usize,
    /// Its stem in each other language that is written in its script.
    foreign_stems: Vec<(Algorithm, String)>,
    /// How much of the word all its foreign forms share.
    foreign: usize,
}

impl Forms {
    pub fn new(word: &str) -> Self {
        let stem = word.is_ascii().then(|| stem_in(Algorithm::English, word));
        let english = stem.as_deref().map_or(word.len(), |stem| {
            let shared = shared_start(stem, word);
            // Study and studies, hope and hoping, possible and possibility.
            let varies = stem.ends_with(['i', 'e', 'y']) || stem.ends_with("bl");
            shared
                .min(stem.len() - usize::from(varies))
                .max(word.len().min(2))
        });
        let shortest = if word.is_ascii() { 4 } else { 3 };
        let stems = languages(word)
            .iter()
            .map(|&language| (language, stem_in(language, word)));
        let foreign_stems: Vec<_> = stems
            .filter(|(_, stem)| word[..shared_start(stem, word)].chars().count() >= shortest)
            .collect();
        let mut cuts = word.char_indices().skip(shortest).map(|(at, _)| at);
        let foreign = (foreign_stems
            .iter()
            .map(|(_, stem)| shared_start(stem, word)))
        .chain(cuts.find(|&at| is_ending(&word[at..])))
        .fold(word.len(), usize::min);
        Self {
            word: word.to_owned(),
            stem,
            english,
            foreign_stems,
            foreign,
        }
    }

    /// What the terms to look through start with. Two letters would cover too many of them.
    pub fn starts(&self) -> Vec<String> {
        let start = &self.word[..self.english.min(self.foreign)];
        if self.stem.is_none() || start.len() >= 3 {
            return vec![start.to_owned()];
        }
        let mut starts: Vec<String> = ["e", "i", "y", "s"]
            .map(|next| format!("{start}{next}"))
            .into();
        if !starts.iter().any(|start| self.word.starts_with(start)) {
            starts.push(self.word.clone());
        }
        starts
    }

    pub fn relation(&self, term: &str) -> Option<Relation> {
        if term == self.word {
            return Some(Relation::Same);
        }
        let shared = shared_start(&self.word, term);
        if let Some(stem) = &self.stem
            && shared >= self.english
            && term.is_ascii()
            && term.len() <= stem.len() + 8
            && could_follow(&term[self.english..], &stem[self.english.min(stem.len())..])
            && stem_in(Algorithm::English, term) == *stem
        {
            return Some(Relation::English);
        }
        let is_long = term[..shared].chars().count() >= if self.stem.is_some() { 4 } else { 3 };
        if is_long && self.is_foreign_form(term, shared) {
            return Some(Relation::Foreign);
        }
        (shared == self.word.len()).then_some(Relation::Longer)
    }

    /// A stemmer expects the accents that terms have lost, so any of the word's stems will do.
    fn is_foreign_form(&self, term: &str, shared: usize) -> bool {
        let is_stem = |text: &str| {
            text == self.word || self.foreign_stems.iter().any(|(_, stem)| stem == text)
        };
        let stems_alike = |(language, stem): &(Algorithm, String)| {
            shared >= shared_start(stem, &self.word) && is_stem(&stem_in(*language, term))
        };
        let mut cuts = (self.foreign..=shared).filter(|&at| term.is_char_boundary(at));
        cuts.any(|at| is_ending(&self.word[at..]) && is_ending(&term[at..]))
            || term[shared..].chars().count() <= LONGEST_ENDING
                && (is_stem(term) || self.foreign_stems.iter().any(stems_alike))
    }
}

/// The length of the start that two words share.
fn shared_start(word: &str, other: &str) -> usize {
    let pairs = word.bytes().zip(other.bytes());
    word.floor_char_boundary(pairs.take_while(|(a, b)| a == b).count())
}

fn stem_in(language: Algorithm, word: &str) -> String {
    Stemmer::create(language).stem(word).into_owned()
}

/// The languages besides English that `word` may be in, of those that have a stemmer.
fn languages(word: &str) -> &'static [Algorithm] {
    use Algorithm::*;
    match word.chars().next() {
        Some('a'..='z') => &[
            Dutch, Finnish, French, German, Hungarian, Italian, Norwegian, Portuguese, Romanian,
            Spanish, Swedish, Turkish,
        ],
        Some('\u{400}'..='\u{4ff}') => &[Russian],
        _ => &[],
    }
}

/// Rules out most terms before the stemmer sees them, by the letters that English endings end in.
fn could_follow(rest: &str, rest_of_stem: &str) -> bool {
    rest == rest_of_stem || rest.ends_with(['s', 'd', 'g', 'y', 'e', 'n', 'r', 'l', 't', 'c', 'm'])
}

/// Whether `tail` may be an ending that no stemmer removes. The lists are as they are after folding.
/// Each has the endings of languages with no stemmer (Polish and Czech; Ukrainian and Bulgarian), and
/// then those that a stemmer misses in short words or without their accents.
fn is_ending(tail: &str) -> bool {
    const LATIN: &str = " a e i o u y em ow om ach ami owi owie ie ego emu ej ych ich ym im ymi imi ou ech um ovi eho ho \
        en te er ee ees ons ait al ale ales aux ao oes ar an or ";
    const CYRILLIC: &str = " а е и о у ы ь ю я і ів ові ою ею ом ам ах ами их та то те ът ата ите ето ове \
        еи ои ии ыи ая ое ые ого ому ых ым ыми ";
    match tail.chars().next() {
        None => true,
        Some('a'..='z') => tail.len() <= 6 && is_listed(LATIN, tail),
        Some('\u{400}'..='\u{4ff}') => tail.len() <= 8 && is_listed(CYRILLIC, tail),
        Some('\u{900}'..='\u{dff}') => tail.chars().count() <= 5,
        Some(first) => first.is_alphabetic() && tail.chars().count() <= 3,
    }
}

/// Whether `word` stands in `list`, which has a space on either side of each word.
fn is_listed(list: &str, word: &str) -> bool {
    let list = list.as_bytes();
    let is_whole =
        |at: usize| at > 0 && list[at - 1] == b' ' && list.get(at + word.len()) == Some(&b' ');
    memchr::memmem::find_iter(list, word).any(is_whole)
}

/// English words that say little about what a note is on.
pub fn is_stop_word(word: &str) -> bool {
    const WORDS: &str = " a about an and any are as at be been but by can could did do does for from had has have \
        he her his i if in into is it its me my of on or our s she should so t than that the their them there \
        these they this those to was we were will with would you your ";
    word.len() <= 6 && is_listed(WORDS, word)
}

pub fn is_question_word(word: &str) -> bool {
    matches!(
        word,
        "what" | "which" | "who" | "whom" | "whose" | "when" | "where" | "why" | "how"
    )
}

/// Words so common in English, and so rare elsewhere, that they tell a note's language.
pub fn marks_english(word: &str) -> bool {
    matches!(
        word,
        "the" | "and" | "with" | "that" | "this" | "you" | "from" | "are"
    )
}
