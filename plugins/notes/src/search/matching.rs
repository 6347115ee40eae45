//! Decides which notes a query matches.

use notedock_sdk::files::Folder;
use notedock_sdk::{Result, client};
use rustc_hash::FxHashMap;

use super::filter;
use super::score::{Matches, Scorer};
use crate::ids::file_name;
use crate::index::document::Fact;
use crate::index::postings::Doc;
use crate::index::{Docs, Index};
use crate::markdown::Structure;
use crate::query::plan::Plan;
use crate::query::{Node, Pattern, Place};
use crate::terms::{folded, korean};
use crate::text::Decoded;

/// A query of more words than this is a question, which need not be matched in full.
const MOST_KEYWORDS: usize = 3;

/// A query with its words and filters looked up.
enum Test {
    Word(Matches),
    /// A little word, which no note needs to have.
    Optional,
    Among(Docs),
    /// The notes that may match, and once they have been read, those that do.
    Text {
        place: Place,
        pattern: Pattern,
        docs: Docs,
        is_checked: bool,
    },
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

#[derive(Clone, Copy, PartialEq)]
enum Demand {
    EveryWord,
    SomeWord,
    /// Quotation marks in a question may be its punctuation.
    SomeWordOrPhrase,
}

pub struct Matcher<'a> {
    index: &'a Index,
    folder: &'a Folder,
    pub scorer: Scorer<'a>,
    /// For notes that a pattern matched, where.
    pub spots: FxHashMap<Doc, usize>,
    /// The words that no note has.
    pub missing: Vec<String>,
    /// All the words that are looked for, as typed.
    pub words: Vec<String>,
    keywords: usize,
    is_prose: bool,
    read: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(index: &'a Index, folder: &'a Folder) -> Result<Self> {
        let (scorer, spots) = (Scorer::new(index)?, FxHashMap::default());
        Ok(Self {
            index,
            folder,
            scorer,
            spots,
            missing: Vec::new(),
            words: Vec::new(),
            keywords: 0,
            is_prose: false,
            read: 0,
        })
    }

    /// The notes in `scope` that match, and whether no note matches in full.
    pub fn run(&mut self, query: &Node, scope: &Docs) -> Result<(Docs, bool)> {
        let mut test = self.prepare(query, true, false)?;
        let is_question = self.is_prose || self.keywords > MOST_KEYWORDS;
        let full = self.check(&mut test, scope, Demand::EveryWord)?;
        if self.keywords == 0 || !(is_question || full.is_empty()) {
            return Ok((full, false));
        }
        let mut docs = self.check(&mut test, scope, Demand::SomeWord)?;
        if docs.is_empty() && is_question {
            docs = self.check(&mut test, scope, Demand::SomeWordOrPhrase)?;
        }
        let is_partial = full.is_empty() && !docs.is_empty();
        Ok((docs, is_partial))
    }

    /// With `insists`, little words are required like any other.
    fn prepare(&mut self, node: &Node, is_wanted: bool, insists: bool) -> Result<Test> {
        Ok(match node {
            Node::Word(word) => self.word(word, is_wanted, insists)?,
            Node::Filter(filter) => Test::Among(filter::docs(self.index, filter)?),
            Node::FilterOrWord(filter, word) => match filter::docs(self.index, filter)? {
                docs if docs.is_empty() => self.word(word, is_wanted, true)?,
                docs => Test::Among(docs),
            },
            Node::Text(place, pattern) => Test::Text {
                place: *place,
                pattern: pattern.clone(),
                docs: self.candidates(*place, pattern, is_wanted)?,
                is_checked: false,
            },
            Node::Doubtful { operator, .. } => self.prepare(operator, is_wanted, insists)?,
            Node::Not(node) => Test::Not(Box::new(self.prepare(node, !is_wanted, true)?)),
            Node::Any(nodes) => Test::Any(
                nodes
                    .iter()
                    .map(|node| self.prepare(node, is_wanted, true))
                    .collect::<Result<_>>()?,
            ),
            Node::All(nodes) => {
                let is_little = |node: &Node| !matches!(node, Node::Word(word) if Plan::word("", word).cores() > 0);
                let insists = nodes.iter().all(is_little);
                let mut tests = nodes
                    .iter()
                    .map(|node| self.prepare(node, is_wanted, insists))
                    .collect::<Result<Vec<_>>>()?;
                // Reading notes is slow, so the other tests narrow them down first.
                tests.sort_by_key(|test| !matches!(test, Test::Word(_) | Test::Among(_)));
                Test::All(tests)
            }
        })
    }

    fn word(&mut self, word: &str, is_wanted: bool, insists: bool) -> Result<Test> {
        let mut plan = Plan::word(
            self.words
                .last()
                .filter(|_| is_wanted)
                .map_or("", String::as_str),
            word,
        );
        if insists && plan.cores() == 0 {
            plan.insist();
        }
        let matches = self.scorer.add(&plan, is_wanted, false)?;
        if is_wanted {
            self.words.push(word.to_owned());
            self.is_prose |= plan.is_prose;
        }
        if plan.cores() == 0 && !insists {
            return Ok(Test::Optional);
        }
        if is_wanted {
            self.keywords += 1;
            if matches.whole.is_empty() && !plan.is_prose {
                self.missing.push(word.to_owned());
            }
        }
        Ok(if is_wanted {
            Test::Word(matches)
        } else {
            unwanted(word, matches)
        })
    }

    /// The notes that may hold `pattern`.
    fn candidates(&mut self, place: Place, pattern: &Pattern, is_wanted: bool) -> Result<Docs> {
        if place != Place::Anywhere {
            let mut docs = self.index.no_docs();
            for (state, other) in [("open", Place::DoneTask), ("done", Place::OpenTask)] {
                if place != other {
                    docs.add(&self.index.docs_with(Fact::Task, state)?);
                }
            }
            return Ok(docs);
        }
        if let Pattern::Literal { typed, .. } = pattern {
            let plan = Plan::phrase(typed);
            let matches = self.scorer.add(&plan, is_wanted, true)?;
            self.words.extend(is_wanted.then(|| typed.clone()));
            if plan.cores() > 0 {
                return Ok(matches.whole);
            }
        }
        self.index.all_docs()
    }

    /// The notes in `scope` that pass.
    fn check(&mut self, test: &mut Test, scope: &Docs, demand: Demand) -> Result<Docs> {
        let mut docs = scope.clone();
        match test {
            Test::Optional => {}
            Test::Word(matches) => docs.keep(if demand == Demand::EveryWord {
                &matches.whole
            } else {
                &matches.part
            }),
            Test::Among(among) => docs.keep(among),
            Test::Text {
                place: Place::Anywhere,
                pattern: Pattern::Literal { .. },
                ..
            } if demand == Demand::SomeWordOrPhrase => {}
            Test::Text {
                place,
                pattern,
                docs: candidates,
                is_checked,
            } => {
                docs.keep(candidates);
                if !*is_checked {
                    *is_checked = docs.count() == candidates.count();
                    let passed = self.read_for(*place, pattern, &docs)?;
                    candidates.remove(&docs);
                    candidates.add(&passed);
                    docs = passed;
                }
            }
            Test::Not(test) => docs.remove(&self.check(test, scope, Demand::EveryWord)?),
            Test::Any(tests) => {
                docs = self.index.no_docs();
                for test in tests {
                    docs.add(&self.check(test, scope, demand)?);
                }
            }
            Test::All(tests) => {
                let is_loose =
                    |test: &Test| demand != Demand::EveryWord && matches!(test, Test::Word(_));
                // With a phrase to go by, the words beside it only rank.
                let has_anchor = tests.iter().any(|test| match test {
                    Test::Text { place, .. } => {
                        *place == Place::Anywhere && demand == Demand::SomeWord
                    }
                    _ => false,
                });
                if tests.iter().any(is_loose) && !has_anchor {
                    docs = self.index.no_docs();
                    for test in tests.iter_mut().filter(|test| is_loose(test)) {
                        docs.add(&self.check(test, scope, demand)?);
                    }
                }
                for test in tests.iter_mut().filter(|test| !is_loose(test)) {
                    docs = self.check(test, &docs, demand)?;
                }
            }
        }
        Ok(docs)
    }

    /// Reads `docs`, and gives those that hold `pattern`.
    fn read_for(&mut self, place: Place, pattern: &Pattern, docs: &Docs) -> Result<Docs> {
        let mut passed = self.index.no_docs();
        for group in docs.iter().collect::<Vec<_>>().chunks(512) {
            for note in self.index.get(group)? {
                let Ok(bytes) = self.folder.read(&note.path) else {
                    continue;
                };
                let text = Decoded::new(&bytes).into_lines();
                let spot = if place == Place::Anywhere {
                    let is_named = || {
                        matches!(pattern, Pattern::Literal { .. })
                            && pattern.matches(file_name(&note.path))
                    };
                    pattern.find(&text).or_else(|| is_named().then_some(0))
                } else {
                    let tasks = Structure::parse(&text).tasks.into_iter();
                    let mut tasks = tasks.filter(|task| {
                        place == Place::Task || task.done == (place == Place::DoneTask)
                    });
                    tasks
                        .find(|task| pattern.matches(&text[task.text.clone()]))
                        .map(|task| task.text.start)
                };
                if let Some(spot) = spot {
                    passed.insert(note.doc);
                    self.spots.entry(note.doc).or_insert(spot);
                }
            }
            self.read += group.len();
            if group.len() == 512 {
                client::progress(self.read as f64, None, Some("Reading notes"));
            }
        }
        Ok(passed)
    }
}

/// The index cannot tell 그래프 뷰 from 사회 의견, so such notes are read before a word rules them out.
fn unwanted(word: &str, mut matches: Matches) -> Test {
    let word = folded(word);
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    if !word.chars().all(korean::is_syllable) {
        return Test::Word(matches);
    }
    matches.bridged.keep(&matches.whole);
    matches.whole.remove(&matches.bridged);
    let bridged = Test::Text {
        place: Place::Anywhere,
        pattern: Pattern::phrase(korean::stem(word)),
        docs: matches.bridged,
        is_checked: false,
    };
    Test::Any(vec![Test::Among(matches.whole), bridged])
}
