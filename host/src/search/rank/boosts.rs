//! What raises a whole document: its name in the query, and its date.

use super::{Scorer, idf};
use crate::{
    search::{
        Corpus, Result,
        analysis::{inflection::is_stop_word, letters_only},
        doc_set::{Doc, DocSet},
        index::schema::Fact,
        matching::Matcher,
        weights::{
            EXACT_FILE_NAME, EXACT_NAME, NAME_IN_QUERY, NAME_LIFT, PRIOR_DOCUMENTS, date::*,
        },
    },
    text::periods::{Kind, Period},
};
use jiff::{Span, Timestamp, civil::Date, tz::TimeZone};
use rustc_hash::FxHashMap;

/// Longer names and queries are not worth the lookups.
const MOST_NAME_PARTS: usize = 12;
const MOST_QUERY_PARTS: usize = 64;

pub struct Names {
    bonuses: FxHashMap<Doc, f32>,
    /// The documents whose whole name is among the query's words.
    in_query: DocSet,
}

impl Names {
    pub fn new(corpus: &Corpus<'_>, matcher: &Matcher<'_>) -> Result<Self> {
        let (whole, mut bonuses) = (
            letters_only(&matcher.words.concat()),
            matcher.bonuses.clone(),
        );
        for (fact, bonus) in [
            (Fact::WholeName, EXACT_NAME),
            (Fact::FileName, EXACT_FILE_NAME),
        ] {
            for doc in corpus.docs_with(fact, &whole)?.iter() {
                *bonuses.entry(doc).or_default() += bonus * matcher.scorer.weight();
            }
        }
        let mut in_query = corpus.no_docs();
        if (matcher.scorer.terms.iter()).any(|term| term.is_core && !term.named.is_empty()) {
            for name in possible_names(&matcher.words) {
                corpus.add_docs_with(Fact::WholeName, &name, &mut in_query)?;
            }
        }
        if !in_query.is_empty() {
            let lifts = lifts(corpus, &matcher.scorer);
            for (doc, lift) in lifts.filter(|(doc, _)| in_query.contains(*doc)) {
                *bonuses.entry(doc).or_default() += NAME_LIFT * lift;
            }
        }
        Ok(Self { bonuses, in_query })
    }

    pub fn raise(&self, doc: Doc, words: f32) -> f32 {
        let factor = if self.in_query.contains(doc) {
            NAME_IN_QUERY
        } else {
            1.0
        };
        factor * words + self.bonuses.get(&doc).unwrap_or(&0.0)
    }
}

/// A term's weight falls with each passage that has it, so one long note that dwells on a subject makes its
/// word count for little. In a name, the word should count by how few documents have it. This gives what
/// that adds to its weight, for each document that is named with it.
fn lifts<'a>(corpus: &Corpus<'_>, scorer: &'a Scorer<'_>) -> impl Iterator<Item = (Doc, f32)> + 'a {
    let documents = corpus.searchable.count() as f32 + PRIOR_DOCUMENTS;
    let keywords = scorer.terms.iter().filter(|term| term.is_core);
    let heaviest = (keywords.clone()).fold(0.0, |most, term| term.weight.max(most));
    keywords.flat_map(move |term| {
        let rarity = idf(documents, term.documents as f32) / idf(documents, 1.0);
        let lift = (heaviest * rarity - term.weight).max(0.0);
        (term.named.iter()).map(move |&(doc, share)| (doc, share * lift))
    })
}

/// Each run of words. A name may end before a Korean particle, and lie anywhere in Chinese or Japanese.
fn possible_names(words: &[String]) -> Vec<String> {
    let mut parts: Vec<(String, bool)> = vec![];
    for word in words.iter().flat_map(|word| word.split_whitespace()) {
        let word = letters_only(
            word.trim_end_matches(['?', '.', ',', '!'])
                .trim_end_matches("'s"),
        );
        let mut follows_letter = false;
        for (at, c) in word.char_indices() {
            let is_letter = c < '\u{2e80}';
            match parts.last_mut().filter(|_| is_letter && follows_letter) {
                Some((part, _)) => part.push(c),
                None => parts.push((c.into(), at == 0 || c < '가')),
            }
            follows_letter = is_letter;
        }
    }
    parts.truncate(MOST_QUERY_PARTS);
    let mut names = vec![];
    for start in (0..parts.len()).filter(|&start| parts[start].1) {
        let (mut name, mut says_something) = (String::new(), false);
        for (part, _) in parts[start..].iter().take(MOST_NAME_PARTS) {
            name += part;
            says_something |= !is_stop_word(part) && part.contains(char::is_alphabetic);
            names.extend((says_something && name.chars().count() > 1).then(|| name.clone()));
        }
    }
    names
}

/// The periods that a query names.
pub struct Dates {
    periods: Vec<Period>,
    /// How close each document, or its closest passage, is to one of them.
    closeness: Vec<f32>,
    /// The documents that are of one of them, by their own date or that of a passage.
    pub docs: DocSet,
    /// What being of the date is worth, as a score by words.
    pub worth: f32,
}

impl Dates {
    pub fn new(corpus: &Corpus<'_>, periods: Vec<Period>, among: &DocSet) -> Self {
        let mut dates = Self {
            periods,
            closeness: vec![0.0; among.capacity()],
            docs: corpus.no_docs(),
            worth: 0.0,
        };
        for doc in among.iter() {
            let (placed, row) = corpus.locate(doc);
            let (mut closest, mut last) = (dates.of_document(corpus, doc), None);
            for day in placed.segment.passage_days(row) {
                if last.replace(day) != Some(day) {
                    closest = closest.max(dates.of_day(day));
                }
            }
            dates.closeness[doc as usize] = closest;
            dates
                .docs
                .extend((closest >= IN_ANOTHER_YEAR).then_some(doc));
        }
        dates
    }

    pub fn closest(&self, doc: Doc) -> f32 {
        self.closeness[doc as usize]
    }

    /// A note with no date of its own may be "of yesterday" by having been changed then.
    pub fn of_document(&self, corpus: &Corpus<'_>, doc: Doc) -> f32 {
        let row = corpus.row(doc);
        match row.day {
            Some(day) => self.of_day(day),
            None if self.periods.iter().all(|one| one.kind == Kind::FromToday) => {
                BY_MODIFICATION * self.of_day(local_day(row.modified))
            }
            None => 0.0,
        }
    }

    /// From 1 inside a period to 0 a few days away. People often name a day that is one or two off.
    pub fn of_day(&self, day: Date) -> f32 {
        let closeness = |period: &Period| {
            let years = if period.kind == Kind::AnyYear {
                period.first.year() - day.year()
            } else {
                0
            };
            let day = day.saturating_add(Span::new().years(years));
            let away = day
                .duration_since(day.clamp(period.first, period.last))
                .as_hours()
                .abs()
                / 24;
            let closeness = BY_DAYS_AWAY.get(away as usize).unwrap_or(&0.0);
            closeness * if years == 0 { 1.0 } else { IN_ANOTHER_YEAR }
        };
        self.periods.iter().map(closeness).fold(0.0, f32::max)
    }

    pub fn raise(&self, words: f32, closeness: f32) -> f32 {
        let is_day = self.periods.iter().all(|period| period.is_day());
        let gain = if is_day { FOR_A_DAY } else { FOR_MORE_DAYS };
        (words + closeness * closeness * self.worth) * (1.0 + gain * closeness)
    }
}

/// The user's day at so many nanoseconds since the Unix epoch.
pub fn local_day(nanoseconds: i64) -> Date {
    let instant = Timestamp::from_nanosecond(nanoseconds.into()).unwrap_or_default();
    instant.to_zoned_datetime(TimeZone::system()).date()
}
