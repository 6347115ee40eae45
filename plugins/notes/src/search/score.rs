//! Scores notes with BM25, from postings alone.

use notedock_sdk::Result;

use crate::index::postings::{Doc, Packed, Posting, Profile};
use crate::index::{Docs, Found, Index};
use crate::query::plan::{Lookup, Plan, Role, Term};
use crate::terms::inflection::Relation;

/// BM25's b: how much a long note's counts are discounted.
const LENGTH_WEIGHT: f32 = 0.6;
/// BM25's k1: how soon further mentions stop adding.
const SATURATION: f32 = 0.9;
/// What a heading, and a name, add to a term's score. A name beats any number of mentions.
const HEADING_BONUS: f32 = 0.3;
const NAME_BONUS: f32 = 0.8;
/// What an occurrence across a space counts for.
const BRIDGE_COUNT: f32 = 0.6;
/// The share of a word's worth that its other forms get, and that longer words get.
const OTHER_FORM: f32 = 0.9;
const LONGER_WORD: f32 = 0.3;
/// A variant worth at least this is the term itself; below, it only resembles it.
const STRONG: f32 = 0.8;
const MOST_WEAK_VARIANTS: usize = 256;

/// The notes that have all of a word, and those that have some of it.
pub struct Matches {
    pub whole: Docs,
    pub part: Docs,
    /// For a word that is not wanted, the notes that may have a piece of it only across a space.
    pub bridged: Docs,
}

/// One spelling of a term, in one segment.
struct Variant {
    found: usize,
    entry: usize,
    share: f32,
    /// It counts only in notes that are not English.
    is_foreign: bool,
}

/// A term with what the index holds for it.
pub struct Scored {
    pub text: String,
    /// Its weight in the query times its rarity in the vault.
    pub worth: f32,
    found: Vec<Found>,
    variants: Vec<Variant>,
}

impl Scored {
    /// Of the variants from `first` on that only resemble the term, keeps the commonest.
    fn thin_out(&mut self, first: usize) {
        let added = self.variants.split_off(first);
        let (strong, mut weak): (Vec<_>, Vec<_>) = added
            .into_iter()
            .partition(|variant| variant.share >= STRONG);
        if weak.len() > MOST_WEAK_VARIANTS {
            weak.select_nth_unstable_by_key(MOST_WEAK_VARIANTS, |one| {
                usize::MAX - self.found[one.found].get(one.entry).1.len()
            });
            weak.truncate(MOST_WEAK_VARIANTS);
        }
        self.variants.extend(strong.into_iter().chain(weak));
    }

    /// Each spelling, with its postings and its share of the term's worth.
    pub fn variants(&self) -> impl Iterator<Item = (&str, &[Packed], f32)> {
        self.variants.iter().map(|variant| {
            let (text, postings) = self.found[variant.found].get(variant.entry);
            (text, postings, variant.share)
        })
    }
}

pub struct Scorer<'a> {
    index: &'a Index,
    profiles: &'a [u8],
    /// For each step of length, what one occurrence counts for.
    norms: [f32; 128],
    pub scores: Vec<f32>,
    pub terms: Vec<Scored>,
    /// The notes of the term at hand, each with its count and share.
    occurrences: Vec<(Doc, u8, f32)>,
    /// For each note, its place in `occurrences`, if that place names it.
    places: Vec<u32>,
}

impl<'a> Scorer<'a> {
    pub fn new(index: &'a Index) -> Result<Self> {
        let profiles = index.profiles()?;
        let (b, mean) = (LENGTH_WEIGHT, index.mean_length());
        let norms =
            std::array::from_fn(|step| 1.0 / (1.0 - b + b * Profile(step as u8).length() / mean));
        let scores = vec![0.0; profiles.len()];
        Ok(Self {
            index,
            profiles,
            norms,
            scores,
            terms: Vec::new(),
            occurrences: Vec::new(),
            places: Vec::new(),
        })
    }

    /// Finds the notes with a word. If it `is_wanted`, they gain by it, and what resembles it counts.
    pub fn add(&mut self, plan: &Plan, is_wanted: bool, is_phrase: bool) -> Result<Matches> {
        let mut matches = Matches {
            whole: self.index.no_docs(),
            part: self.index.no_docs(),
            bridged: self.index.no_docs(),
        };
        let mut cores = 0;
        for term in plan
            .terms
            .iter()
            .filter(|term| is_wanted || term.role == Role::Core)
        {
            let is_repeated = self.terms.iter().any(|earlier| earlier.text == term.text);
            if is_repeated && term.role == Role::Hint {
                continue;
            }
            let mut scored = self.look_up(term, is_wanted)?;
            // Two syllables across a space are seldom the word: 교환 불가 is not about 환불.
            if term.role == Role::Core
                && !is_phrase
                && plan.cores() == 1
                && self.occurrences.iter().any(|one| one.1 != 0)
            {
                self.occurrences.retain(|one| one.1 != 0);
            }
            if !is_wanted {
                self.occurrences
                    .iter()
                    .filter(|one| one.1 & Posting::COUNT == 0)
                    .for_each(|&(doc, ..)| matches.bridged.insert(doc));
            }
            if term.role != Role::Hint {
                let mut docs = self.index.no_docs();
                self.occurrences
                    .iter()
                    .for_each(|&(doc, ..)| docs.insert(doc));
                matches.part.add(&docs);
                if term.role == Role::Core {
                    cores += 1;
                    if cores == 1 {
                        matches.whole = docs
                    } else {
                        matches.whole.keep(&docs)
                    }
                }
            }
            if is_wanted && !is_repeated && !self.occurrences.is_empty() {
                scored.worth = term.weight * self.rarity();
                self.accumulate(scored.worth);
                self.terms.push(scored);
            }
        }
        Ok(matches)
    }

    /// Fills `occurrences`.
    fn look_up(&mut self, term: &Term, is_wanted: bool) -> Result<Scored> {
        let mut scored = Scored {
            text: term.text.clone(),
            worth: 0.0,
            found: Vec::new(),
            variants: Vec::new(),
        };
        self.occurrences.clear();
        for lookup in &term.lookups {
            let found = match lookup {
                Lookup::Fallback(..) if !self.occurrences.is_empty() => continue,
                Lookup::Exact(text, _) | Lookup::Fallback(text, _) => vec![self.index.term(text)?],
                Lookup::Prefix(start) => vec![self.index.terms_from(start)?],
                Lookup::Forms(forms) => forms
                    .starts()
                    .iter()
                    .map(|start| self.index.terms_from(start))
                    .collect::<Result<_>>()?,
            };
            let known = scored.variants.len();
            for found in found {
                let mut unfinished = Vec::new();
                for (entry, (text, _)) in found.iter().enumerate() {
                    let variant = |share, is_foreign| Variant {
                        found: scored.found.len(),
                        entry,
                        share,
                        is_foreign,
                    };
                    let variant = match lookup {
                        Lookup::Exact(_, share) | Lookup::Fallback(_, share) => {
                            variant(*share, false)
                        }
                        Lookup::Prefix(_) => variant(1.0, false),
                        Lookup::Forms(forms) => match forms.relation(text) {
                            Some(Relation::Same) => variant(1.0, false),
                            Some(Relation::English) => variant(OTHER_FORM, false),
                            Some(Relation::Foreign) => variant(STRONG, true),
                            Some(Relation::Longer) if term.text.chars().count() < 4 => {
                                unfinished.push(variant(LONGER_WORD, false));
                                continue;
                            }
                            Some(Relation::Longer) => variant(LONGER_WORD, false),
                            None => continue,
                        },
                    };
                    scored.variants.push(variant);
                }
                // Three letters start too many words to count, unless they are no word themselves.
                if scored.variants.is_empty() {
                    scored.variants = unfinished;
                }
                scored.found.push(found);
            }
            scored
                .variants
                .retain(|variant| is_wanted || variant.share > STRONG);
            scored.thin_out(known);
            self.gather(&scored, known);
        }
        Ok(scored)
    }

    /// Adds the postings of the variants from `first` on to `occurrences`, each note once.
    fn gather(&mut self, scored: &Scored, first: usize) {
        let spelling = scored.variants().next().map(|(text, ..)| text);
        let may_repeat = scored.variants().any(|(text, ..)| Some(text) != spelling);
        if may_repeat {
            self.places.resize(self.profiles.len(), 0);
            for (place, &(doc, ..)) in self.occurrences.iter().enumerate() {
                self.places[doc as usize] = place as u32;
            }
        }
        for (variant, (text, postings, share)) in
            scored.variants.iter().zip(scored.variants()).skip(first)
        {
            let is_longer = text.starts_with(&scored.text) && scored.text.len() >= 4;
            self.occurrences.reserve(postings.len());
            for Posting { doc, count, .. } in postings.iter().map(Posting::unpack) {
                let share = match self.profiles.get(doc as usize) {
                    None | Some(0) => continue,
                    Some(&profile) if !variant.is_foreign || !Profile(profile).is_english() => {
                        share
                    }
                    Some(_) if is_longer => LONGER_WORD,
                    Some(_) => continue,
                };
                if may_repeat {
                    let place = &mut self.places[doc as usize];
                    if let Some(earlier) = self
                        .occurrences
                        .get_mut(*place as usize)
                        .filter(|earlier| earlier.0 == doc)
                    {
                        match (earlier.2 >= STRONG, share >= STRONG) {
                            (true, false) => {}
                            (false, true) => *earlier = (doc, count, share),
                            _ => {
                                *earlier =
                                    (doc, Posting::sum(earlier.1, count), earlier.2.max(share))
                            }
                        }
                        continue;
                    }
                    *place = self.occurrences.len() as u32;
                }
                self.occurrences.push((doc, count, share));
            }
        }
    }

    fn rarity(&self) -> f32 {
        let strong = self
            .occurrences
            .iter()
            .filter(|one| one.2 >= STRONG)
            .count();
        let with = if strong > 0 {
            strong
        } else {
            self.occurrences.len()
        } as f32;
        (1.0 + (self.index.notes() as f32 - with + 0.5) / (with + 0.5)).ln()
    }

    fn accumulate(&mut self, worth: f32) {
        // What a place adds to the count, and to the score.
        let places = [
            (0.0, 0.0),
            (1.0, HEADING_BONUS),
            (2.0, NAME_BONUS),
            (2.0, NAME_BONUS),
        ];
        for &(doc, count, share) in &self.occurrences {
            let norm = self.norms[usize::from(self.profiles[doc as usize] & 0x7f)];
            let (extra, bonus) = places[usize::from(count >> 6)];
            let mentions = if count == 0 {
                BRIDGE_COUNT
            } else {
                f32::from(count & Posting::COUNT)
            };
            let frequency = mentions * norm + extra;
            self.scores[doc as usize] +=
                worth * share * (frequency * (SATURATION + 1.0) / (frequency + SATURATION) + bonus);
        }
    }
}
