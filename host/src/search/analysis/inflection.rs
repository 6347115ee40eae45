//! Recognises the other forms of a word among the terms that start like it.

use rust_stemmers::{Algorithm, Stemmer};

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
    /// How much of the word is left without its longest foreign ending.
    foreign: usize,
}

impl Forms {
    pub fn new(word: &str) -> Self {
        let stem = word.is_ascii().then(|| english_stem(word));
        let english = stem.as_deref().map_or(word.len(), |stem| {
            let shared = stem
                .bytes()
                .zip(word.bytes())
                .take_while(|(a, b)| a == b)
                .count();
            // Study and studies, hope and hoping, possible and possibility.
            let varies = stem.ends_with(['i', 'e', 'y']) || stem.ends_with("bl");
            shared
                .min(stem.len() - usize::from(varies))
                .max(word.len().min(2))
        });
        let shortest = if word.is_ascii() { 4 } else { 3 };
        let mut cuts = word.char_indices().skip(shortest).map(|(at, _)| at);
        let foreign = cuts
            .find(|&at| is_ending(&word[at..]))
            .unwrap_or(word.len());
        Self {
            word: word.to_owned(),
            stem,
            english,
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
        let shared = self
            .word
            .bytes()
            .zip(term.bytes())
            .take_while(|(a, b)| a == b)
            .count();
        let shared = term.floor_char_boundary(shared);
        if let Some(stem) = &self.stem
            && shared >= self.english
            && term.is_ascii()
            && term.len() <= stem.len() + 8
            && could_follow(&term[self.english..], &stem[self.english.min(stem.len())..])
            && english_stem(term) == *stem
        {
            return Some(Relation::English);
        }
        let is_long = term[..shared].chars().count() >= if self.stem.is_some() { 4 } else { 3 };
        let mut cuts = (self.foreign..=shared).filter(|&at| term.is_char_boundary(at));
        if is_long && cuts.any(|at| is_ending(&self.word[at..]) && is_ending(&term[at..])) {
            return Some(Relation::Foreign);
        }
        (shared == self.word.len()).then_some(Relation::Longer)
    }
}

fn english_stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// Rules out most terms before the stemmer sees them, by the letters that English endings end in.
fn could_follow(rest: &str, rest_of_stem: &str) -> bool {
    rest == rest_of_stem || rest.ends_with(['s', 'd', 'g', 'y', 'e', 'n', 'r', 'l', 't', 'c', 'm'])
}

/// Endings of number, case, gender and tense, as they are after folding.
fn is_ending(tail: &str) -> bool {
    const LATIN: &str = " a e i o u y s n t r x m \
        en er es em ern et te ten st est ung ungen ene ens ar ars arna erna na or orna ets \
        as os is ir an am ei ez ons ent ait aient ais ant ants ee ees ment ements ement aux al ale ales \
        ado ada ados adas ido ida idos idas ando endo iendo amos emos imos aron aba ia io ou oes ao aes cao coes \
        are ere ire ato ata ati ate ito ita iti ano ono he hi iamo ul ului ii ile ilor lor ele elor ea \
        ow om ach ami owi owie ie ego emu ej ych ich ym im ymi imi ou ech um ovi eho ho \
        k ok ek ak at ot ban ben ba be nak nek val vel ra re hoz ja je \
        lar ler lari leri larin lerin da de ta dan den tan in un nin nun si su ya ye yi yu \
        ssa sta lla lta lle ksi na jen ien ";
    const CYRILLIC: &str = " а е и о у ы ь ю я і ом ем ам ям ах ях ов ев еи ои ии ыи ая яя ое ее ые ие ую юю ых их \
        ым им ого его ому ему ами ями ыми ими ия ию ием иях ья ью ть ти ать ять ить еть ет ит ут ют ат ят ешь ете \
        ает ают аете ал ала али ил ила или ся ться ется ются ів ові ою ею та то те ът ата ите ето ове ";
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
