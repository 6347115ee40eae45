//! Chooses the terms that stand for a query's words, and their weights.

use crate::search::{
    analysis::{
        Class, Kind, NUMBERED, Run, conjugation,
        inflection::{self, Forms},
        is_kana, korean, run_terms, runs, scripts,
    },
    weights::{share, weight},
};

/// What a term says about whether a document has the word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A document has the word if it has all of these, and a part of it if it has one.
    Core,
    /// A document has a part of the word if it has this.
    Part,
    /// It only raises the score.
    Hint,
}

/// Where in the index a term's occurrences are, and what share of its weight they get.
#[derive(Clone, Debug, PartialEq)]
pub enum Lookup {
    Exact(String, f32),
    /// These are used only if the lookups before them found nothing.
    Fallback(Vec<String>, f32),
    Prefix(String),
    Forms(Forms),
}

#[derive(Clone, Debug)]
pub struct Term {
    pub text: String,
    pub kind: Kind,
    pub role: Role,
    pub weight: f32,
    pub lookups: Vec<Lookup>,
}

/// The terms of one word or phrase.
#[derive(Debug, Default)]
pub struct Plan {
    pub terms: Vec<Term>,
    /// It reads like part of a sentence rather than like a keyword.
    pub is_prose: bool,
}

impl Plan {
    /// `before` is the query's previous word, since Korean and Japanese spacing is free.
    pub fn word(before: &str, word: &str) -> Self {
        let text = format!("{before} {word}");
        let mut plan = Self {
            terms: Vec::new(),
            is_prose: word.ends_with(['?', '？']),
        };
        runs(&text, |previous, run| {
            if run.start > before.len() {
                plan.add(&text, previous, run);
            }
        });
        plan
    }

    /// Terms whose cores every document with the exact phrase has.
    pub fn phrase(phrase: &str) -> Self {
        let mut plan = Self::default();
        runs(phrase, |previous, run| {
            run_terms(
                phrase,
                previous,
                run,
                &mut String::new(),
                |text, kind, _| {
                    let is_core = matches!(kind, Kind::Word | Kind::Gram)
                        || (kind == Kind::Single && is_han(text));
                    plan.push(
                        text,
                        kind,
                        if is_core { Role::Core } else { Role::Hint },
                        if is_core { 1.0 } else { weight::PHRASE_HINT },
                    );
                },
            );
        });
        plan
    }

    /// Terms of which a document needs only one.
    pub fn any_of(terms: impl Iterator<Item = (String, Kind)>) -> Self {
        let mut plan = Self::default();
        terms.for_each(|(text, kind)| _ = plan.push(&text, kind, Role::Part, 1.0));
        plan
    }

    /// Lets a query of nothing but little words, such as `AND` or `the who`, find them.
    pub fn require_stop_words(&mut self) {
        for term in self
            .terms
            .iter_mut()
            .filter(|term| matches!(term.kind, Kind::Word | Kind::Gram | Kind::Short))
        {
            (term.role, term.weight) = (Role::Core, 1.0);
        }
    }

    pub fn cores(&self) -> usize {
        self.terms
            .iter()
            .filter(|term| term.role == Role::Core)
            .count()
    }

    fn push(&mut self, text: &str, kind: Kind, role: Role, weight: f32) -> &mut Vec<Lookup> {
        let lookups = vec![Lookup::Exact(text.to_owned(), 1.0)];
        &mut self
            .terms
            .push_mut(Term {
                text: text.to_owned(),
                kind,
                role,
                weight,
                lookups,
            })
            .lookups
    }

    fn add(&mut self, text: &str, previous: &Run, run: &Run) {
        let (first, mut found) = (self.terms.len(), Vec::new());
        run_terms(text, previous, run, &mut String::new(), |term, kind, at| {
            found.push((term.to_owned(), kind, at))
        });
        let is_attached = previous.class != Class::Gap
            && !text[previous.end.min(run.start)..run.start].contains(' ');
        for (term, kind, at) in found {
            match (kind, run.class) {
                (Kind::Word, _) => self.add_word(&term, &text[run.end..]),
                (Kind::Hump, _) => drop(self.push(&term, kind, Role::Part, weight::HUMP)),
                (Kind::Compound, _) if !run.lead.is_empty() && term.starts_with(NUMBERED) => {
                    self.add_grouped_number(&term)
                }
                // The dot in `Node.js` is already in the compound of the two words.
                (Kind::Compound, _) if is_attached && term.starts_with('.') => {}
                (Kind::Compound, Class::Letter) => {
                    let is_identifier = term
                        .contains(|c: char| c.is_ascii_digit() || "+#".contains(c))
                        || term.starts_with('.')
                        || text.contains('_');
                    let (role, weight) = if is_identifier {
                        (Role::Core, weight::IDENTIFIER)
                    } else {
                        (Role::Part, weight::COMPOUND)
                    };
                    let (role, weight) = if run.text == "s" {
                        (Role::Hint, weight::POSSESSIVE)
                    } else {
                        (role, weight)
                    };
                    let unjoined = term
                        .strip_prefix(NUMBERED)
                        .map(|word| Lookup::Exact(word.to_owned(), share::OTHER_JOINT));
                    self.push(&term, kind, role, weight).extend(unjoined);
                }
                (Kind::Compound, _) => drop(self.push(&term, kind, Role::Hint, weight::COUNTER)),
                (Kind::Bridge | Kind::Pair, _) => {
                    self.push(&term, kind, Role::Hint, weight::BRIDGE);
                }
                (_, Class::Hangul) => self.add_korean(&run.text, is_attached, &term, kind, at),
                (_, Class::Cjk) => self.add_cjk(&run.text, &term, kind, at),
                (Kind::Gram, _) => drop(self.push(&term, kind, Role::Core, weight::UNSPACED_GRAM)),
                _ if term == run.text => {
                    *self.push(&term, kind, Role::Core, 1.0) = vec![Lookup::Prefix(term.clone())]
                }
                _ => {}
            }
        }
        if run.class == Class::Hangul && korean::stem(&run.text) == run.text {
            self.add_conjugations(first, &run.text);
        }
        let longest_keyword = if run.class == Class::Unspaced { 14 } else { 8 };
        self.is_prose |= run.class != Class::Letter && run.text.chars().count() > longest_keyword;
    }

    /// `1,250,000` is one number, and the same as `1250000`.
    fn add_grouped_number(&mut self, term: &str) {
        let digits = &term[NUMBERED.len()..];
        for group in self.terms.iter_mut().rev().take(digits.len().div_ceil(3)) {
            (group.role, group.weight) = (Role::Hint, weight::DIGIT_GROUP);
        }
        self.push(term, Kind::Compound, Role::Core, weight::IDENTIFIER)
            .push(Lookup::Exact(digits.into(), 1.0));
    }

    fn add_word(&mut self, word: &str, after: &str) {
        let is_question = inflection::is_question_word(word);
        if after.starts_with('*') && word.chars().count() > 1 {
            *self.push(word, Kind::Word, Role::Core, 1.0) = vec![Lookup::Prefix(word.to_owned())];
        } else if is_question || inflection::is_stop_word(word) {
            self.is_prose |= is_question;
            self.push(
                word,
                Kind::Word,
                Role::Hint,
                if is_question {
                    weight::QUESTION_WORD
                } else {
                    weight::STOP_WORD
                },
            );
        } else {
            let lookups = self.push(word, Kind::Word, Role::Core, 1.0);
            if word.contains(char::is_numeric) {
                let share = if word.contains(char::is_alphabetic) {
                    share::OTHER_JOINT
                } else {
                    1.0
                };
                lookups.push(Lookup::Exact(format!("{NUMBERED}{word}"), share));
            } else if word.chars().count() >= 3 {
                *lookups = vec![Lookup::Forms(Forms::new(word))];
            }
            for prefix in scripts::prefixes(word)
                .iter()
                .filter(|_| word.chars().count() >= 2)
            {
                lookups.push(Lookup::Exact(
                    format!("{prefix}{word}"),
                    share::FOREIGN_FORM,
                ));
                let bare = word
                    .strip_prefix(prefix)
                    .filter(|bare| bare.chars().count() >= 3);
                lookups
                    .extend(bare.map(|bare| Lookup::Exact(bare.into(), share::WITHOUT_PARTICLE)));
            }
        }
    }

    fn add_korean(&mut self, word: &str, is_attached: bool, term: &str, kind: Kind, at: usize) {
        let is_question = korean::is_question_word(word);
        self.is_prose |= is_question;
        if is_question || (is_attached && korean::is_particle(word)) {
            self.push(term, kind, Role::Hint, weight::KOREAN_QUESTION);
            return;
        }
        let stem = korean::stem(word);
        let first = &word[..word.ceil_char_boundary(1)];
        let marked = |mark: &str| format!("{first}{mark}");
        match kind {
            Kind::Short if stem == first => {
                // Elsewhere it may be written onto the word before it, as in 그래프뷰.
                let joined = self.terms.iter().rfind(|term| {
                    matches!(term.kind, Kind::Bridge | Kind::Pair) && term.text.ends_with(first)
                });
                let joined =
                    joined.map(|term| Lookup::Exact(term.text.clone(), share::JOINED_SYLLABLE));
                let lookups = self.push(term, kind, Role::Core, weight::KOREAN_SHORT_WORD);
                lookups.push(Lookup::Exact(
                    marked(korean::UNSURE),
                    share::JOINED_SYLLABLE,
                ));
                lookups.extend(joined);
                lookups.push(if word == first {
                    Lookup::Exact(first.into(), share::FIRST_SYLLABLE)
                } else {
                    Lookup::Fallback(vec![first.into()], share::FIRST_SYLLABLE)
                });
            }
            Kind::Gram if at + term.len() <= stem.len() => {
                let lookups = self.push(term, kind, Role::Core, 1.0);
                if term == word && korean::short_word_mark(word).is_some() {
                    lookups.push(Lookup::Exact(marked(korean::SURE), share::WITHOUT_PARTICLE));
                    lookups.push(Lookup::Fallback(
                        vec![marked(korean::UNSURE)],
                        share::FIRST_SYLLABLE,
                    ));
                }
            }
            Kind::Gram => drop(self.push(
                term,
                kind,
                Role::Hint,
                if at < stem.len() {
                    weight::KOREAN_STEM_END
                } else {
                    weight::KOREAN_ENDING
                },
            )),
            Kind::Single => drop(self.push(term, kind, Role::Hint, weight::KOREAN_FIRST_SYLLABLE)),
            _ => {}
        }
    }

    /// Lets the other forms of a verb stand for `word`, whose terms start at `first`. `먹다` asks for
    /// them all, and `먹었다` only where no document has that.
    fn add_conjugations(&mut self, first: usize, word: &str) {
        let stems = conjugation::stems(word);
        let Some(stem) = stems.first() else { return };
        let mut pairs = self.terms[first..]
            .iter_mut()
            .filter(|term| term.kind == Kind::Gram && term.role == Role::Core);
        let Some(varying) = pairs.nth(stem.chars().count().saturating_sub(2)) else {
            return;
        };
        let forms = stems.iter().flat_map(|stem| conjugation::terms(stem));
        let forms = forms
            .filter(|form| *form != varying.text)
            .collect::<Vec<_>>();
        if word.strip_suffix('다') == Some(stem) {
            varying.lookups.extend(
                forms
                    .into_iter()
                    .map(|form| Lookup::Exact(form, share::CONJUGATED)),
            );
        } else {
            varying
                .lookups
                .push(Lookup::Fallback(forms, share::CONJUGATED));
        }
        pairs.for_each(|ending| {
            (ending.role, ending.weight) = (Role::Hint, weight::KOREAN_STEM_END)
        });
    }

    fn add_cjk(&mut self, run: &str, term: &str, kind: Kind, at: usize) {
        const QUESTIONS: [&str; 8] = ["什么", "多少", "如何", "怎么", "怎样", "为何", "哪", "谁"];
        let is_hiragana = |c: char| ('ぁ'..='ゟ').contains(&c);
        let overlaps = |word: &&str| {
            run.match_indices(*word)
                .any(|(start, _)| start < at + term.len() && at < start + word.len())
        };
        if QUESTIONS.iter().any(overlaps) {
            self.is_prose = true;
            self.push(term, kind, Role::Hint, weight::CHINESE_QUESTION);
        } else if kind == Kind::Single && !is_han(term) {
            *self.push(term, kind, Role::Core, 1.0) = vec![Lookup::Prefix(term.to_owned())];
        } else if kind == Kind::Single {
            let beside = [
                run[..at].chars().next_back(),
                run[at + term.len()..].chars().next(),
            ];
            let is_alone = beside.into_iter().flatten().all(is_kana);
            self.push(
                term,
                kind,
                if is_alone { Role::Core } else { Role::Hint },
                if is_alone { 1.0 } else { weight::HAN_CHARACTER },
            );
        } else {
            // Hiragana beside other scripts spells particles and endings.
            let is_katakana = term.chars().all(|c| is_kana(c) && !is_hiragana(c));
            let (role, weight) = match term.chars().filter(|&c| is_hiragana(c)).count() {
                _ if is_han(term) => (Role::Core, 1.0),
                _ if is_katakana || run.chars().all(|c| is_hiragana(c) || c == 'ー') => {
                    (Role::Core, weight::KANA)
                }
                2 => (Role::Hint, weight::JAPANESE_ENDING),
                _ => (Role::Hint, weight::JAPANESE_STEM_END),
            };
            let other = (role == Role::Core && !is_han(term)).then(|| scripts::other_kana(term));
            self.push(term, kind, role, weight)
                .extend(other.map(|other| Lookup::Exact(other, share::OTHER_KANA)));
        }
    }
}

fn is_han(term: &str) -> bool {
    term.chars()
        .all(|c| c >= '々' && !is_kana(c) && !('가'..='힣').contains(&c))
}
