//! Matches a query against single tasks, for the operator `task:` and for lists of tasks.

use super::{
    Matcher, filter,
    in_text::{TextTest, tag_mark},
};
use crate::search::{
    Corpus, Result, Task,
    doc_set::{Doc, DocSet},
    index::schema::Fact,
    query::{Extent, Filter, Node, Pattern, Unit},
    rank::Usage,
};

/// A query for a list of tasks.
pub struct TaskMatcher<'a> {
    matcher: Matcher<'a>,
    test: TextTest,
}

impl<'a> TaskMatcher<'a> {
    /// Also takes out of `docs` those that cannot have a matching task.
    pub fn new(corpus: &'a Corpus<'a>, query: &Node, docs: &mut DocSet) -> Result<Self> {
        let mut matcher = Matcher::new(corpus);
        let test = matcher.task_test(query, Usage::WANTED, true)?;
        docs.intersect(&docs_with_tasks(corpus, Unit::Task)?);
        if let TextTest::All(tests) = &test {
            for test in tests {
                if let TextTest::Among(only) | TextTest::TaskTag(_, only) = test {
                    docs.intersect(only);
                }
            }
        }
        Ok(Self { matcher, test })
    }

    /// The document's tasks that match, in order.
    pub fn tasks(&self, doc: Doc) -> Result<Vec<Task>> {
        let body = self.matcher.corpus.body(doc)?;
        let (reading, mut tasks) = (self.matcher.reading(doc, &body), vec![]);
        for task in &body.tasks {
            if reading.task_passes(task, &self.test)? {
                tasks.push(task.clone());
            }
        }
        Ok(tasks)
    }
}

impl Matcher<'_> {
    /// The test for one task. With `or_in_path`, a word of the document's path counts for all its tasks.
    pub(super) fn task_test(
        &mut self,
        node: &Node,
        usage: Usage,
        or_in_path: bool,
    ) -> Result<TextTest> {
        let in_path = |text: &str| {
            let pattern = || TextTest::InPath(Pattern::literal(text, Extent::Phrase));
            (or_in_path && usage.is_wanted).then(pattern)
        };
        Ok(match node {
            // As in Obsidian, a part of a word is enough.
            Node::Word(word) => {
                let part = TextTest::Pattern(Pattern::literal(word, Extent::Part));
                let (forms, _) = self.word_in_text(word, usage)?;
                TextTest::Any([part, forms].into_iter().chain(in_path(word)).collect())
            }
            Node::Text(pattern) => {
                let mut tests = vec![TextTest::Pattern(pattern.clone())];
                if let Pattern::Literal { typed, .. } = pattern {
                    tests.extend(in_path(typed));
                }
                TextTest::Any(tests)
            }
            Node::Filter(filter) | Node::FilterOrWord(filter, _) => {
                match (node, filter, filter::docs(self.corpus, filter)?) {
                    (Node::FilterOrWord(_, word), _, docs) if docs.is_empty() => {
                        TextTest::Pattern(Pattern::literal(word, Extent::Phrase))
                    }
                    (_, Filter::Tag(tag), docs) => TextTest::TaskTag(tag_mark(tag), docs),
                    (.., docs) => TextTest::Among(docs),
                }
            }
            Node::Within(unit, inner) if unit.is_task() => {
                TextTest::Within(*unit, self.task_test(inner, usage, false)?.into())
            }
            Node::Within(..) | Node::Content(_) => TextTest::Among(
                Matcher::new(self.corpus).run_strictly(node, &self.corpus.searchable)?,
            ),
            Node::Doubtful { operator, .. } => self.task_test(operator, usage, or_in_path)?,
            Node::Not(node) => {
                TextTest::Not(self.task_test(node, usage.negated(), or_in_path)?.into())
            }
            Node::All(nodes) | Node::Any(nodes) => {
                let tests = nodes
                    .iter()
                    .map(|node| self.task_test(node, usage, or_in_path));
                let tests = tests.collect::<Result<_>>()?;
                match node {
                    Node::All(_) => TextTest::All(tests),
                    _ => TextTest::Any(tests),
                }
            }
        })
    }
}

pub(super) fn docs_with_tasks(corpus: &Corpus<'_>, unit: Unit) -> Result<DocSet> {
    let mut docs = corpus.no_docs();
    for (state, done) in [("open", false), ("done", true)] {
        if unit.takes_task(done) {
            docs.union(&corpus.docs_with(Fact::Task, state)?);
        }
    }
    Ok(docs)
}
