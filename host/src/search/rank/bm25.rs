//! Finds the documents with a word, and scores them with BM25, from postings alone.

use crate::search::{
    Corpus, Result,
    analysis::{Kind, inflection::Relation},
    corpus::{Postings, TermRange},
    doc_set::{Doc, DocSet},
    index::{
        schema::Origin,
        segment::{DocReader, RowKind},
    },
    query::plan::{Lookup, Plan, Role, Term},
    select::keep_first,
    weights::{ACROSS_A_SPACE, B, IN_HEADING, IN_NAME, K1, share},
};
use parking_lot::Mutex;
use std::mem::take;

/// The most spellings that only resemble a term, and the most that later passes look for.
const MOST_VARIANTS: usize = 256;
/// Fewer letters start too many words to count, unless they are no word themselves.
const SHORTEST_PREFIX: usize = 4;

/// What a word is looked up for.
#[derive(Clone, Copy)]
pub struct Usage {
    /// Documents gain by it. Otherwise it is excluded, or only tested.
    pub is_wanted: bool,
    /// What only resembles it counts too.
    pub any_form: bool,
    pub is_phrase: bool,
    /// Names, and headings that are not in the text, do not count.
    pub text_only: bool,
    pub keeps_spellings: bool,
    /// It only raises scores.
    pub is_hint: bool,
}

impl Usage {
    pub const WANTED: Self = Self {
        is_wanted: true,
        any_form: true,
        is_phrase: false,
        text_only: false,
        keeps_spellings: false,
        is_hint: false,
    };
    pub const PHRASE_TEST: Self = Self {
        is_phrase: true,
        ..Self::WANTED.negated()
    };

    pub const fn negated(self) -> Self {
        Self {
            is_wanted: !self.is_wanted,
            any_form: !self.is_wanted,
            ..self
        }
    }
}

/// The documents with a word.
pub struct Matches {
    /// With every term that it needs.
    pub whole: DocSet,
    /// With one of them.
    pub part: DocSet,
    /// For a phrase: with each in a name or a heading.
    pub named: DocSet,
    /// For a word that is not wanted: with a term only across a space.
    pub bridged: DocSet,
    /// If they were asked for: those of each term that it needs.
    pub spellings: Vec<Vec<Spelling>>,
}

pub struct Spelling {
    pub text: String,
    pub may_bridge: bool,
}

/// One spelling of a term, of one origin, in one segment.
pub struct Variant {
    pub text: String,
    pub postings: Postings,
    pub share: f32,
    /// It counts only in documents that are not English.
    is_foreign: bool,
}

/// A term with what the index holds for it.
pub struct Scored {
    pub text: String,
    /// Its weight in the query times its idf.
    pub weight: f32,
    /// It is a part of a keyword, and no ending or stop word.
    pub is_core: bool,
    pub variants: Vec<Variant>,
    /// How many documents have it.
    pub documents: usize,
    /// The documents that have it in a name, in order, each with its share.
    pub named: Vec<(Doc, f32)>,
}

/// How the term at hand occurs in one document.
#[derive(Clone, Copy)]
struct Occurrence {
    doc: Doc,
    /// In the text, not across a space.
    count: u32,
    /// A bit for each `Origin`.
    origins: u8,
    share: f32,
    length: u32,
    passages: u32,
}

impl Occurrence {
    fn has(&self, origin: Origin) -> bool {
        self.origins >> origin as u8 & 1 != 0
    }

    fn is_only_bridged(&self) -> bool {
        self.origins == 1 << Origin::Bridge as u8
    }
}

pub struct Scorer<'a> {
    corpus: &'a Corpus<'a>,
    passages: f32,
    mean_length: f32,
    pub scores: Vec<f32>,
    /// For each document, the weight of the terms that it has.
    pub coverage: Vec<f32>,
    /// The weight of the whole query, with the terms that no document has.
    pub typed_weight: f32,
    pub terms: Vec<Scored>,
    occurrences: Vec<Occurrence>,
    /// For each document, its place in `occurrences`, if that place names it.
    places: Vec<u32>,
}

/// The last scorer's `scores`, `coverage` and `places`. With a million documents, getting new pages for them
/// from the system would take half of a search's time.
static SPARE: Mutex<(Vec<f32>, Vec<f32>, Vec<u32>)> = Mutex::new((vec![], vec![], vec![]));

impl Drop for Scorer<'_> {
    fn drop(&mut self) {
        *SPARE.lock() = (
            take(&mut self.scores),
            take(&mut self.coverage),
            take(&mut self.places),
        );
    }
}

fn zeroed<T: Clone + Default>(mut spare: Vec<T>, size: usize) -> Vec<T> {
    spare.clear();
    spare.resize(size, T::default());
    spare
}

impl<'a> Scorer<'a> {
    pub fn new(corpus: &'a Corpus<'a>) -> Self {
        let size = corpus.documents.capacity();
        let (scores, coverage, places) = take(&mut *SPARE.lock());
        Self {
            corpus,
            passages: corpus.passages().0,
            mean_length: corpus.mean_length(),
            scores: zeroed(scores, size),
            coverage: zeroed(coverage, size),
            typed_weight: 0.0,
            terms: vec![],
            occurrences: vec![],
            places: zeroed(places, size),
        }
    }

    /// The weight of the terms that some document has.
    pub fn weight(&self) -> f32 {
        self.terms.iter().map(|term| term.weight).sum()
    }

    pub fn add(&mut self, plan: &Plan, usage: Usage) -> Result<Matches> {
        let none = || self.corpus.no_docs();
        let mut matches = Matches {
            whole: none(),
            part: none(),
            named: none(),
            bridged: none(),
            spellings: vec![],
        };
        let mut is_first_core = true;
        for term in plan
            .terms
            .iter()
            .filter(|term| usage.is_wanted || term.role == Role::Core)
        {
            let is_repeated = self.terms.iter().any(|earlier| earlier.text == term.text);
            if is_repeated && term.role == Role::Hint {
                continue;
            }
            let variants = self.look_up(term, usage)?;
            let may_bridge = match term.kind {
                Kind::Word => usage.is_wanted,
                // Two syllables across a space are seldom the word: 교환 불가 is not about 환불.
                _ => {
                    term.role != Role::Core
                        || usage.is_phrase
                        || plan.cores() > 1
                        || self.occurrences.iter().all(Occurrence::is_only_bridged)
                }
            };
            if !may_bridge {
                self.occurrences.retain(|one| !one.is_only_bridged());
            }
            if !usage.is_wanted {
                matches.bridged.union(&self.docs(|one| one.count == 0));
            }
            if term.role != Role::Hint {
                let docs = self.docs(|_| true);
                matches.part.union(&docs);
                if term.role == Role::Core {
                    let named = self.docs(|one| {
                        usage.is_phrase && (one.has(Origin::Name) || one.has(Origin::Heading))
                    });
                    if take(&mut is_first_core) {
                        (matches.whole, matches.named) = (docs, named);
                    } else {
                        matches.whole.intersect(&docs);
                        matches.named.intersect(&named);
                    }
                    if usage.keeps_spellings {
                        let spelling = |variant: &Variant| Spelling {
                            text: variant.text.clone(),
                            may_bridge,
                        };
                        matches
                            .spellings
                            .push(variants.iter().map(spelling).collect());
                    }
                }
            }
            if usage.is_wanted && !is_repeated {
                let weight = term.weight * self.idf();
                self.typed_weight += weight;
                if !self.occurrences.is_empty() {
                    let is_core = term.role != Role::Hint && !usage.is_hint;
                    self.score(term, (weight, is_core), variants);
                }
            }
        }
        Ok(matches)
    }

    fn docs(&self, keep: impl Fn(&Occurrence) -> bool) -> DocSet {
        let mut docs = self.corpus.no_docs();
        docs.extend(
            self.occurrences
                .iter()
                .filter(|one| keep(one))
                .map(|one| one.doc),
        );
        docs
    }

    /// Fills `occurrences`.
    fn look_up(&mut self, term: &Term, usage: Usage) -> Result<Vec<Variant>> {
        let mut all = vec![];
        self.occurrences.clear();
        for lookup in &term.lookups {
            if matches!(lookup, Lookup::Fallback(..)) && !self.occurrences.is_empty() {
                continue;
            }
            let mut variants = self.variants(lookup)?;
            variants.retain(|variant| {
                (usage.any_form || variant.share > share::STRONG)
                    && (!usage.text_only
                        || matches!(variant.postings.origin, Origin::Text | Origin::Bridge))
            });
            let mut weak: Vec<_> = variants
                .extract_if(.., |variant| variant.share < share::STRONG)
                .collect();
            // Three letters count as a prefix only where they are no word of a live document.
            self.gather(&term.text, &variants)?;
            if matches!(lookup, Lookup::Forms(_))
                && term.text.chars().count() < SHORTEST_PREFIX
                && !self.occurrences.is_empty()
            {
                weak.clear();
            }
            keep_commonest(&mut weak);
            self.gather(&term.text, &weak)?;
            all.extend(variants.into_iter().chain(weak));
        }
        Ok(all)
    }

    fn variants(&self, lookup: &Lookup) -> Result<Vec<Variant>> {
        let (ranges, share) = match lookup {
            Lookup::Exact(text, share) => (vec![TermRange::word(text)], *share),
            Lookup::Fallback(texts, share) => (
                texts.iter().map(|text| TermRange::word(text)).collect(),
                *share,
            ),
            Lookup::Prefix(start) => (vec![TermRange::prefix(start)], 1.0),
            Lookup::Forms(forms) => (
                forms
                    .starts()
                    .iter()
                    .map(|start| TermRange::prefix(start))
                    .collect(),
                1.0,
            ),
        };
        let mut variants = vec![];
        for range in &ranges {
            self.corpus.words(range, |text, postings| {
                let relation = match lookup {
                    Lookup::Forms(forms) => forms.relation(text),
                    _ => Some(Relation::Same),
                };
                let share = match relation {
                    Some(Relation::Same) => share,
                    Some(Relation::English) => share::ENGLISH_FORM,
                    Some(Relation::Foreign) => share::FOREIGN_FORM,
                    Some(Relation::Longer) => share::LONGER_WORD,
                    None => return,
                };
                let is_foreign = relation == Some(Relation::Foreign);
                variants.push(Variant {
                    text: text.into(),
                    postings,
                    share,
                    is_foreign,
                });
            })?;
        }
        Ok(variants)
    }

    /// Adds the variants' postings to `occurrences`, each document once.
    fn gather(&mut self, term: &str, variants: &[Variant]) -> Result<()> {
        for Variant {
            text,
            postings,
            share,
            is_foreign,
        } in variants
        {
            self.corpus.stop.check()?;
            let placed = &self.corpus.segments[postings.segment];
            let is_longer = text.starts_with(term) && term.len() >= SHORTEST_PREFIX;
            DocReader::new(&placed.segment.words).each(&postings.info, |row, count| {
                let (doc, row) = (placed.base + row, &placed.segment.rows[row as usize]);
                let is_other_word = *is_foreign && row.kind == RowKind::English;
                if !self.corpus.searchable.contains(doc) || is_other_word && !is_longer {
                    return;
                }
                let new = Occurrence {
                    doc,
                    count: if postings.origin == Origin::Text {
                        count
                    } else {
                        0
                    },
                    origins: 1 << postings.origin as u8,
                    share: if is_other_word {
                        share::LONGER_WORD
                    } else {
                        *share
                    },
                    length: row.length,
                    passages: row.passages.max(1),
                };
                let place = &mut self.places[doc as usize];
                let Some(known) = self
                    .occurrences
                    .get_mut(*place as usize)
                    .filter(|known| known.doc == doc)
                else {
                    *place = self.occurrences.len() as u32;
                    return self.occurrences.push(new);
                };
                match (known.share >= share::STRONG, new.share >= share::STRONG) {
                    (true, false) => {}
                    (false, true) => *known = new,
                    _ => {
                        known.count += new.count;
                        known.origins |= new.origins;
                        known.share = known.share.max(new.share);
                    }
                }
            })?;
        }
        Ok(())
    }

    /// Over passages, because every long document has nearly every word. The number of a document's
    /// passages that have the term is estimated from how often it occurs there.
    fn idf(&self) -> f32 {
        let (mut strong, mut all) = (0.0, 0.0);
        for one in &self.occurrences {
            let (count, passages) = (one.count.max(1) as f32, one.passages as f32);
            let with_term = count * passages / (count + passages - 1.0);
            all += with_term;
            strong += if one.share >= share::STRONG {
                with_term
            } else {
                0.0
            };
        }
        idf(
            self.passages,
            if strong > 0.0 { strong } else { all }.min(self.passages),
        )
    }

    fn score(&mut self, term: &Term, (weight, is_core): (f32, bool), mut variants: Vec<Variant>) {
        let mut named = vec![];
        for one in &self.occurrences {
            let (extra, bonus) = if one.has(Origin::Name) {
                named.push((one.doc, one.share));
                IN_NAME
            } else if one.has(Origin::Heading) {
                IN_HEADING
            } else {
                (0.0, 0.0)
            };
            let count = if one.is_only_bridged() {
                ACROSS_A_SPACE
            } else {
                one.count as f32
            };
            let frequency = count / (1.0 - B + B * one.length as f32 / self.mean_length) + extra;
            self.scores[one.doc as usize] += weight * one.share * (saturated(frequency) + bonus);
            self.coverage[one.doc as usize] += weight * one.share;
        }
        named.sort_unstable_by_key(|(doc, _)| *doc);
        variants.retain(|variant| variant.postings.origin != Origin::Name);
        keep_commonest(&mut variants);
        self.terms.push(Scored {
            text: term.text.clone(),
            weight,
            is_core,
            variants,
            documents: self.occurrences.len(),
            named,
        });
    }
}

/// What a term's frequency counts for. Further mentions add ever less.
pub fn saturated(frequency: f32) -> f32 {
    frequency * (K1 + 1.0) / (frequency + K1)
}

pub fn idf(documents: f32, with_term: f32) -> f32 {
    (1.0 + (documents - with_term + 0.5) / (with_term + 0.5)).ln()
}

/// Prefers the larger shares, and then the spellings that more documents have.
fn keep_commonest(variants: &mut Vec<Variant>) {
    keep_first(variants, MOST_VARIANTS, |a, b| {
        (b.share.total_cmp(&a.share)).then(b.postings.documents.cmp(&a.postings.documents))
    });
}
