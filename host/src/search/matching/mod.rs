//! Decides which documents a query matches.
//!
//! A [`Matcher`] looks up each word and filter of a query, which also scores the words, and then
//! combines the sets. What the postings cannot decide is read from the stored text, last, and only
//! for the documents that are still in question.

pub mod fallback;
mod filter;
mod in_text;
mod phrase;
mod related;
mod tasks;
pub mod typos;

pub use filter::file_name;
pub use related::own_prose;
pub use tasks::TaskMatcher;

use super::{
    Body, Corpus, Result,
    analysis::{folded, korean},
    doc_set::{Doc, DocSet},
    query::{Extent, Filter, Node, Pattern, plan::Plan},
    rank::{Matches, Scorer, Usage},
    weights::LEAST_LIKENESS,
};
use in_text::{Reading, TextTest, Vocabulary, tag_mark};
use rustc_hash::FxHashMap;
use std::{ops::Range, rc::Rc};

/// A query of more words than this is a question, which need not be matched in full.
const MOST_KEYWORDS: usize = 3;

/// A query with its words and filters looked up.
enum Test {
    Word(Matches),
    /// A stop word, which no document needs to have.
    Optional,
    Among(DocSet),
    Text(Rc<TextTest>, Candidates),
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

/// The documents that pass a test, and those that must be read to tell.
struct Candidates {
    sure: DocSet,
    unsure: DocSet,
}

impl Candidates {
    fn sure(sure: DocSet) -> Self {
        Self {
            unsure: DocSet::none(sure.capacity()),
            sure,
        }
    }

    fn unsure(unsure: DocSet) -> Self {
        Self {
            sure: DocSet::none(unsure.capacity()),
            unsure,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Required {
    EveryWord,
    SomeWord,
    /// Quotation marks in a question may be its punctuation.
    SomeWordOrPhrase,
}

pub struct Matcher<'a> {
    corpus: &'a Corpus<'a>,
    pub scorer: Scorer<'a>,
    /// The keywords that no document has.
    pub missing: Vec<String>,
    /// The same with those that read like prose.
    unknown: Vec<String>,
    /// All the words that are looked for, as typed.
    pub words: Vec<String>,
    /// The documents that match in full.
    pub full: DocSet,
    /// What documents gain for being named by the query.
    pub bonuses: FxHashMap<Doc, f32>,
    /// The query has an `OR`.
    pub has_alternatives: bool,
    vocabulary: Vocabulary,
    /// The tests whose match a hit points at.
    pointers: Vec<Rc<TextTest>>,
    keywords: usize,
    is_prose: bool,
}

impl<'a> Matcher<'a> {
    pub fn new(corpus: &'a Corpus<'a>) -> Self {
        Self {
            corpus,
            scorer: Scorer::new(corpus),
            missing: vec![],
            unknown: vec![],
            bonuses: FxHashMap::default(),
            has_alternatives: false,
            words: vec![],
            full: corpus.no_docs(),
            vocabulary: Vocabulary::default(),
            pointers: vec![],
            keywords: 0,
            is_prose: false,
        }
    }

    /// The documents of `among` that match, and whether none matches in full.
    pub fn run(&mut self, query: &Node, among: &DocSet) -> Result<(DocSet, bool)> {
        let mut test = self.prepare(query, Usage::WANTED, false)?;
        let is_question = self.is_question();
        self.full = self.check(&mut test, among, Required::EveryWord)?;
        if self.keywords == 0 || !(is_question || self.full.is_empty()) {
            return Ok((self.full.clone(), false));
        }
        let mut docs = self.check(&mut test, among, Required::SomeWord)?;
        if docs.is_empty() && is_question {
            docs = self.check(&mut test, among, Required::SomeWordOrPhrase)?;
        }
        let is_partial = self.full.is_empty() && !docs.is_empty();
        Ok((docs, is_partial))
    }

    pub fn is_question(&self) -> bool {
        // Whoever writes `OR` means the other words to be required.
        self.is_prose || self.keywords > MOST_KEYWORDS && !self.has_alternatives
    }

    /// The documents of `among` that share some of the distinctive terms of `body`.
    pub fn run_like(
        &mut self,
        body: &Body,
        prose: &[Range<usize>],
        among: &DocSet,
    ) -> Result<DocSet> {
        let plan = related::distinctive_terms(self.corpus, body, prose);
        self.is_prose = true;
        let mut docs = self.scorer.add(&plan, Usage::WANTED)?.part;
        docs.intersect(among);
        let score = |doc: Doc| self.scorer.scores[doc as usize];
        let least = LEAST_LIKENESS * docs.iter().map(score).fold(0.0, f32::max);
        Ok(docs.filtered(|doc| score(doc) >= least))
    }

    /// Only the documents that match in full.
    pub fn run_strictly(&mut self, query: &Node, among: &DocSet) -> Result<DocSet> {
        let mut test = self.prepare(query, Usage::WANTED, false)?;
        self.check(&mut test, among, Required::EveryWord)
    }

    /// Lets documents gain by words that none needs to have, and gives the weight of those words.
    pub fn add_hints(&mut self, text: &str) -> Result<f32> {
        let (usage, before) = (
            Usage {
                is_hint: true,
                ..Usage::WANTED
            },
            self.scorer.weight(),
        );
        for word in text.split_whitespace() {
            self.scorer.add(&Plan::word("", word), usage)?;
        }
        Ok(self.scorer.weight() - before)
    }

    /// Whether the query has a phrase, a regular expression or an operator such as `line:`.
    pub fn has_pointers(&self) -> bool {
        !self.pointers.is_empty()
    }

    /// Where those match in a hit, at least once for each of its `passages` in which one does.
    pub fn spots(&self, doc: Doc, body: &Body, passages: &[Range<usize>]) -> Result<Vec<usize>> {
        let (reading, mut spots) = (self.reading(doc, body), vec![]);
        for test in &self.pointers {
            reading.find_all(test, passages, &mut spots)?;
        }
        Ok(spots)
    }

    fn reading<'b>(&'b self, doc: Doc, body: &'b Body) -> Reading<'b> {
        Reading::new(self.corpus, &self.vocabulary, doc, body)
    }

    /// With `requires_stop_words`, stop words are required like any other.
    fn prepare(&mut self, node: &Node, usage: Usage, requires_stop_words: bool) -> Result<Test> {
        Ok(match node {
            Node::Word(word) => self.word(word, usage, requires_stop_words)?,
            Node::Filter(filter) => Test::Among(filter::docs(self.corpus, filter)?),
            Node::FilterOrWord(filter, word) => match filter::docs(self.corpus, filter)? {
                docs if docs.is_empty() => self.word(word, usage, true)?,
                docs => Test::Among(docs),
            },
            Node::Text(pattern) => {
                let candidates = self.candidates(pattern, usage)?;
                let test = match pattern {
                    Pattern::Literal { .. } | Pattern::Cased { .. } if !usage.text_only => {
                        TextTest::PatternOrName(pattern.clone())
                    }
                    _ => TextTest::Pattern(pattern.clone()),
                };
                self.text(test, candidates, usage)
            }
            Node::Within(_, inner) => {
                let (test, docs) = self.text_test(
                    node,
                    Usage {
                        text_only: true,
                        ..usage
                    },
                )?;
                let is_any_task = matches!(&**inner, Node::Text(Pattern::Literal { typed, .. }) if typed.is_empty());
                self.text(
                    test,
                    if is_any_task {
                        Candidates::sure(docs)
                    } else {
                        Candidates::unsure(docs)
                    },
                    usage,
                )
            }
            Node::Content(node) => self.prepare(
                node,
                Usage {
                    text_only: true,
                    ..usage
                },
                true,
            )?,
            Node::Doubtful { operator, .. } => {
                self.prepare(operator, usage, requires_stop_words)?
            }
            Node::Not(node) => Test::Not(self.prepare(node, usage.negated(), true)?.into()),
            Node::Any(nodes) => {
                self.has_alternatives |= usage.is_wanted;
                let tests = nodes.iter().map(|node| self.prepare(node, usage, true));
                Test::Any(tests.collect::<Result<_>>()?)
            }
            Node::All(nodes) => {
                let is_keyword = |node: &Node| matches!(node, Node::Word(word) if Plan::word("", word).cores() > 0);
                let requires_stop_words = !nodes.iter().any(is_keyword);
                let tests = nodes
                    .iter()
                    .map(|node| self.prepare(node, usage, requires_stop_words));
                let mut tests = tests.collect::<Result<Vec<_>>>()?;
                // Reading is slow, so the other tests narrow the documents down first.
                tests.sort_by_key(|test| !matches!(test, Test::Word(_) | Test::Among(_)));
                Test::All(tests)
            }
        })
    }

    fn text(&mut self, test: TextTest, candidates: Candidates, usage: Usage) -> Test {
        let test = Rc::new(test);
        self.pointers.extend(usage.is_wanted.then(|| test.clone()));
        Test::Text(test, candidates)
    }

    fn plan(&mut self, word: &str, usage: Usage, requires_stop_words: bool) -> Plan {
        let before = self.words.last().filter(|_| usage.is_wanted);
        let mut plan = Plan::word(before.map_or("", String::as_str), word);
        if requires_stop_words && plan.cores() == 0 {
            plan.require_stop_words();
        }
        self.words.extend(usage.is_wanted.then(|| word.to_owned()));
        plan
    }

    fn word(&mut self, word: &str, usage: Usage, requires_stop_words: bool) -> Result<Test> {
        let plan = self.plan(word, usage, requires_stop_words);
        let matches = self.scorer.add(&plan, usage)?;
        self.is_prose |= usage.is_wanted && plan.is_prose;
        if plan.cores() == 0 && !requires_stop_words {
            return Ok(Test::Optional);
        }
        if !usage.is_wanted {
            return Ok(excluded_word(word, matches));
        }
        self.keywords += 1;
        if matches.whole.is_empty() {
            self.missing
                .extend((!plan.is_prose).then(|| word.to_owned()));
            self.unknown
                .extend((!usage.text_only).then(|| word.to_owned()));
        }
        Ok(Test::Word(matches))
    }

    fn candidates(&mut self, pattern: &Pattern, usage: Usage) -> Result<Candidates> {
        let typed = match pattern {
            Pattern::Literal {
                typed, whole: true, ..
            }
            | Pattern::Cased {
                typed,
                is_phrase: true,
                ..
            } => typed,
            Pattern::Cased { typed, .. } => {
                let plan = self.plan(typed, usage, true);
                return Ok(Candidates::unsure(
                    self.scorer
                        .add(
                            &plan,
                            Usage {
                                any_form: true,
                                ..usage
                            },
                        )?
                        .whole,
                ));
            }
            _ => return Ok(Candidates::unsure(self.corpus.searchable.clone())),
        };
        let plan = Plan::phrase(typed);
        let matches = self.scorer.add(
            &plan,
            Usage {
                is_phrase: true,
                ..usage
            },
        )?;
        self.words.extend(usage.is_wanted.then(|| typed.clone()));
        let among = if plan.cores() > 0 {
            &matches.whole
        } else {
            &self.corpus.searchable
        };
        let mut candidates = phrase::find(self.corpus, typed, among)?;
        if matches!(pattern, Pattern::Cased { .. }) {
            candidates.unsure.union(&candidates.sure);
            candidates.sure = self.corpus.no_docs();
        }
        candidates.unsure.union(&matches.named);
        candidates.unsure.subtract(&candidates.sure);
        Ok(candidates)
    }

    /// The test for a word in any of its forms, and the documents that have it.
    fn word_in_text(&mut self, word: &str, usage: Usage) -> Result<(TextTest, DocSet)> {
        let plan = self.plan(word, usage, true);
        let usage = Usage {
            keeps_spellings: true,
            ..usage
        };
        let matches = self.scorer.add(&plan, usage)?;
        Ok((self.vocabulary.add(matches.spellings), matches.whole))
    }

    /// The test for a query inside an operator such as `line:`, and the documents that may pass it.
    fn text_test(&mut self, node: &Node, usage: Usage) -> Result<(TextTest, DocSet)> {
        let everything = || self.corpus.searchable.clone();
        Ok(match node {
            Node::Word(word) => self.word_in_text(word, usage)?,
            Node::Text(pattern) => {
                let Candidates { mut sure, unsure } = self.candidates(pattern, usage)?;
                sure.union(&unsure);
                (TextTest::Pattern(pattern.clone()), sure)
            }
            Node::Filter(filter) | Node::FilterOrWord(filter, _) => {
                let docs = filter::docs(self.corpus, filter)?;
                match (node, filter) {
                    (Node::FilterOrWord(_, word), _) if docs.is_empty() => {
                        self.word_in_text(word, usage)?
                    }
                    // A tag has its place in the text.
                    (_, Filter::Tag(tag)) => (TextTest::Tag(tag_mark(tag)), docs),
                    _ => (TextTest::Among(docs.clone()), docs),
                }
            }
            Node::Within(unit, inner) if unit.is_task() => (
                TextTest::Within(*unit, self.task_test(inner, usage, false)?.into()),
                tasks::docs_with_tasks(self.corpus, *unit)?,
            ),
            Node::Within(unit, inner) => {
                let (test, docs) = self.text_test(inner, usage)?;
                (TextTest::Within(*unit, test.into()), docs)
            }
            Node::Content(node) | Node::Doubtful { operator: node, .. } => {
                self.text_test(node, usage)?
            }
            Node::Not(node) => {
                let docs = everything();
                (
                    TextTest::Not(self.text_test(node, usage.negated())?.0.into()),
                    docs,
                )
            }
            Node::All(nodes) | Node::Any(nodes) => {
                let is_all = matches!(node, Node::All(_));
                let (mut tests, mut docs) = (
                    vec![],
                    if is_all {
                        everything()
                    } else {
                        self.corpus.no_docs()
                    },
                );
                for node in nodes {
                    let (test, own) = self.text_test(node, usage)?;
                    if is_all {
                        docs.intersect(&own)
                    } else {
                        docs.union(&own)
                    }
                    tests.push(test);
                }
                (
                    if is_all {
                        TextTest::All(tests)
                    } else {
                        TextTest::Any(tests)
                    },
                    docs,
                )
            }
        })
    }

    /// The documents of `among` that pass.
    fn check(&self, test: &mut Test, among: &DocSet, required: Required) -> Result<DocSet> {
        let mut docs = among.clone();
        match test {
            Test::Optional => {}
            Test::Word(matches) if required == Required::EveryWord => {
                docs.intersect(&matches.whole)
            }
            Test::Word(matches) => docs.intersect(&matches.part),
            Test::Among(others) => docs.intersect(others),
            Test::Text(test, _)
                if required == Required::SomeWordOrPhrase
                    && matches!(**test, TextTest::PatternOrName(Pattern::Literal { .. })) => {}
            Test::Text(test, Candidates { sure, unsure }) => {
                docs.intersect(unsure);
                for doc in docs.iter() {
                    let body = self.corpus.body(doc)?;
                    sure.extend(self.reading(doc, &body).find(test)?.map(|_| doc));
                }
                unsure.subtract(among);
                docs.clone_from(among);
                docs.intersect(sure);
            }
            Test::Not(test) => docs.subtract(&self.check(test, among, Required::EveryWord)?),
            Test::Any(tests) => {
                docs = self.corpus.no_docs();
                for test in tests {
                    docs.union(&self.check(test, among, required)?);
                }
            }
            Test::All(tests) => {
                let is_loose =
                    |test: &Test| required != Required::EveryWord && matches!(test, Test::Word(_));
                // With a phrase to go by, the words beside it only rank.
                let is_anchor = |test: &Test| matches!(test, Test::Text(test, _) if !matches!(**test, TextTest::Within(..)));
                let has_anchor = required == Required::SomeWord && tests.iter().any(is_anchor);
                if tests.iter().any(is_loose) && !has_anchor {
                    docs = self.corpus.no_docs();
                    for test in tests.iter_mut().filter(|test| is_loose(test)) {
                        docs.union(&self.check(test, among, required)?);
                    }
                }
                for test in tests.iter_mut().filter(|test| !is_loose(test)) {
                    docs = self.check(test, &docs, required)?;
                }
            }
        }
        Ok(docs)
    }
}

/// The postings cannot tell 그래프 뷰 from 사회 의견, so such documents are read before a word rules them out.
fn excluded_word(word: &str, mut matches: Matches) -> Test {
    let word = folded(word);
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    if !word.chars().all(korean::is_syllable) {
        return Test::Word(matches);
    }
    matches.bridged.intersect(&matches.whole);
    matches.whole.subtract(&matches.bridged);
    let test = TextTest::PatternOrName(Pattern::literal(korean::stem(word), Extent::Phrase));
    Test::Text(
        test.into(),
        Candidates {
            sure: matches.whole,
            unsure: matches.bridged,
        },
    )
}
