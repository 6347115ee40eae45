//! Corrects a word that no document has, from the words that the documents in scope do have.

use super::Matcher;
use crate::search::{
    Corpus, Result,
    analysis::{
        Class, Run,
        korean::{self, Letters},
        runs,
    },
    corpus::TermRange,
    index::{schema::Origin, segment::DocReader},
    query::{Extent, Node, Pattern, plan::Plan},
    rank::{Scorer, Usage},
};
use levenshtein_automata::{DFA, Distance, LevenshteinAutomatonBuilder, SINK_STATE};
use std::{collections::BTreeMap, sync::LazyLock};

/// Each costs a pass over the dictionary. A query with more is in another language, not mistyped.
const MOST_UNKNOWN: usize = 4;
/// In letters. A shorter word is one edit from too many others.
const SHORTEST: usize = 4;
const SHORTEST_WITH_ANOTHER_START: usize = 7;
const SHORTEST_WITH_TWO_EDITS: usize = 8;
const SHORTEST_LIKELY: usize = 6;
const LONGEST: usize = 30;
const LONGEST_KOREAN: usize = 8;

pub struct Correction {
    pub typed: String,
    pub fixed: String,
    /// It is hardly so near the other word by chance.
    pub is_likely: bool,
}

/// For the words that `matcher` did not find, but for those that `is_word` knows to be right.
pub fn corrections(
    corpus: &Corpus<'_>,
    matcher: &Matcher<'_>,
    is_word: impl Fn(&str) -> bool,
) -> Result<Vec<Correction>> {
    let mut all = vec![];
    for word in matcher
        .unknown
        .iter()
        .filter(|_| matcher.unknown.len() <= MOST_UNKNOWN)
    {
        let mut parts = vec![];
        runs(word, |_, run| parts.push(run.clone()));
        // A name or a number that is nearly right is another one.
        if word.contains(|c: char| c.is_numeric() || "*_/\\@".contains(c)) {
            continue;
        }
        let (mut fixed, mut is_likely) = (word.clone(), true);
        for Run {
            class,
            text,
            start,
            end,
            ..
        } in parts.iter().rev()
        {
            // A model knows common misspellings too, such as 컨텐츠.
            let is_right = is_word(text);
            let is_unknown =
                (!is_right || *class == Class::Hangul) && (parts.len() == 1 || !has(corpus, text)?);
            let correction = match class {
                Class::Letter if is_unknown => in_letters(corpus, text)?,
                Class::Hangul if is_unknown => in_syllables(corpus, text, matcher.is_question())?,
                _ => None,
            };
            if let Some(correction) =
                correction.filter(|fixed| !is_right || is_likely_typo(text, fixed))
            {
                is_likely &= is_likely_typo(text, &correction);
                fixed.replace_range(*start..*end, &correction);
            }
        }
        all.extend((fixed != *word).then(|| Correction {
            typed: word.clone(),
            fixed,
            is_likely,
        }));
    }
    Ok(all)
}

/// `query` with the corrections made in the words that it looks for.
pub fn corrected(query: &Node, corrections: &[Correction]) -> Node {
    let each = |nodes: &[Node]| {
        nodes
            .iter()
            .map(|node| corrected(node, corrections))
            .collect()
    };
    match query {
        Node::All(nodes) => Node::All(each(nodes)),
        Node::Any(nodes) => Node::Any(each(nodes)),
        Node::Word(word) => {
            let found = corrections.iter().find(|one| one.typed == *word);
            Node::Word(found.map_or(word, |one| &one.fixed).clone())
        }
        other => other.clone(),
    }
}

/// The same for a query's text.
pub fn respelled(query: &str, corrections: &[Correction]) -> String {
    let respell = |word: &str| {
        let bare = word.trim_matches(['(', ')']);
        match corrections
            .iter()
            .find(|one| one.typed == word || one.typed == bare)
        {
            Some(one) => word.replacen(&one.typed, &one.fixed, 1),
            None => word.to_owned(),
        }
    };
    crate::search::text::composed(query)
        .split_whitespace()
        .map(respell)
        .collect::<Vec<_>>()
        .join(" ")
}

fn is_likely_typo(typed: &str, fixed: &str) -> bool {
    if typed.starts_with(korean::is_syllable) {
        let mut pairs = typed.chars().zip(fixed.chars());
        return typed.chars().count() > 2
            && pairs.all(|(typed, fixed)| typed == fixed || korean::sound_alike(typed, fixed));
    }
    let sorted = |word: &str| {
        let mut letters: Vec<char> = word.chars().collect();
        letters.sort_unstable();
        letters
    };
    typed.chars().count() >= SHORTEST_LIKELY && strsim::osa_distance(typed, fixed) == 1
        || sorted(typed) == sorted(fixed)
}

fn has(corpus: &Corpus<'_>, word: &str) -> Result<bool> {
    let plan = Plan::word("", word);
    Ok(plan.cores() == 0
        || !Scorer::new(corpus)
            .add(&plan, Usage::WANTED)?
            .whole
            .is_empty())
}

/// An edit is a letter too many, too few or wrong, or two that are swapped.
fn in_letters(corpus: &Corpus<'_>, word: &str) -> Result<Option<String>> {
    static ONE_EDIT: LazyLock<LevenshteinAutomatonBuilder> =
        LazyLock::new(|| LevenshteinAutomatonBuilder::new(1, true));
    static TWO_EDITS: LazyLock<LevenshteinAutomatonBuilder> =
        LazyLock::new(|| LevenshteinAutomatonBuilder::new(2, true));
    let (length, first) = (word.chars().count(), &word[..word.ceil_char_boundary(1)]);
    if !(SHORTEST..=LONGEST).contains(&length) {
        return Ok(None);
    }
    let start = if length >= SHORTEST_WITH_ANOTHER_START {
        ""
    } else {
        first
    };
    match commonest(corpus, &WithinEdits(ONE_EDIT.build_dfa(word)), start)? {
        None if length >= SHORTEST_WITH_TWO_EDITS => {
            commonest(corpus, &WithinEdits(TWO_EDITS.build_dfa(word)), first)
        }
        found => Ok(found),
    }
}

/// Of the words that begin with `start` and that `automaton` accepts, the one that most documents have.
fn commonest(corpus: &Corpus<'_>, automaton: &WithinEdits, start: &str) -> Result<Option<String>> {
    let (TermRange(from, to), mut counts) =
        (TermRange::prefix(start), BTreeMap::<String, usize>::new());
    for placed in &corpus.segments {
        let words = &placed.segment.words;
        let mut stream = words
            .terms()
            .search(automaton)
            .ge(&from)
            .lt(&to)
            .into_stream()?;
        while let Some((spelled, info)) = stream.next() {
            corpus.stop.check()?;
            let (word, _) = Origin::split(str::from_utf8(spelled).unwrap_or_default());
            let count = counts.entry(word.into()).or_default();
            // The dictionary still has the words of deleted documents.
            DocReader::new(words).each(info, |row, _| {
                *count += usize::from(corpus.searchable.contains(placed.base + row))
            })?;
        }
    }
    counts.retain(|word, count| {
        *count > 0
            && word
                .chars()
                .all(|c| !c.is_ascii() || c.is_ascii_lowercase())
    });
    Ok(counts
        .into_iter()
        .max_by_key(|(_, count)| *count)
        .map(|(word, _)| word))
}

struct WithinEdits(DFA);

impl tantivy_fst::Automaton for WithinEdits {
    type State = u32;

    fn start(&self) -> u32 {
        self.0.initial_state()
    }

    fn is_match(&self, state: &u32) -> bool {
        matches!(self.0.distance(*state), Distance::Exact(_))
    }

    fn can_match(&self, state: &u32) -> bool {
        *state != SINK_STATE
    }

    fn accept(&self, state: &u32, byte: u8) -> u32 {
        if byte < Origin::PAST_SUFFIXES {
            *state
        } else {
            self.0.transition(*state, byte)
        }
    }
}

/// An edit changes one letter of one syllable. In a stem of two syllables, only a vowel may change. A question's words
/// have forms that no note has, so there it is only a vowel, and only in a longer stem.
fn in_syllables(corpus: &Corpus<'_>, word: &str, is_question: bool) -> Result<Option<String>> {
    let stem: Vec<char> = korean::stem(word).chars().collect();
    if !(2 + usize::from(is_question)..=LONGEST_KOREAN).contains(&stem.len()) {
        return Ok(None);
    }
    let unknown_pairs = |stem: &[char], pairs: std::ops::Range<usize>| {
        let is_unknown =
            |&at: &usize| !corpus.has_term(&stem[at..at + 2].iter().collect::<String>());
        pairs.filter(is_unknown).collect::<Vec<_>>()
    };
    let (unknown, mut best) = (unknown_pairs(&stem, 0..stem.len() - 1), (0, None));
    for (at, &typed) in stem.iter().enumerate() {
        let own_pairs = at.saturating_sub(1)..(at + 1).min(stem.len() - 1);
        let Some(Letters(initial, vowel, end)) = Letters::of(typed) else {
            continue;
        };
        if !unknown.iter().all(|pair| own_pairs.contains(pair)) {
            continue;
        }
        let Letters(initials, vowels, ends) = Letters::COUNTS;
        let consonants = (0..initials)
            .map(|other| Letters(other, vowel, end))
            .chain((0..ends).map(|other| Letters(initial, vowel, other)));
        let others = (0..vowels)
            .map(|other| Letters(initial, other, end))
            .chain(consonants.filter(|_| !is_question && stem.len() > 2));
        for other in others
            .map(Letters::syllable)
            .filter(|&other| other != typed)
        {
            let mut changed = stem.clone();
            changed[at] = other;
            if unknown_pairs(&changed, own_pairs.clone()).is_empty() {
                let changed: String = changed.into_iter().collect();
                let phrase = Node::Text(Pattern::literal(&changed, Extent::Phrase));
                let count = Matcher::new(corpus)
                    .run_strictly(&phrase, &corpus.searchable)?
                    .count();
                if count > best.0 {
                    best = (count, Some(changed));
                }
            }
        }
    }
    Ok(best.1.map(|stem| format!("{stem}{}", &word[stem.len()..])))
}
