//! Decides what to do when text that looks like an operator leaves a search with nothing.

use super::{Matcher, filter};
use crate::search::{
    Corpus, Result,
    doc_set::DocSet,
    query::{Filter, Node, Pattern, plan::Plan, words},
    rank::{Scorer, Usage},
};

/// Each one costs a search.
const MOST_OPERATORS_TRIED: usize = 8;

/// The operators of `query` that may be ordinary text, outside what it excludes.
pub fn doubtful(query: &Node) -> Vec<&Node> {
    match query {
        Node::Doubtful { .. } => vec![query],
        Node::All(nodes) | Node::Any(nodes) => nodes.iter().flat_map(doubtful).collect(),
        _ => Vec::new(),
    }
}

/// Rereads a query with words in place of the operators that were probably not meant.
pub struct LiteralRewriter<'a> {
    pub corpus: &'a Corpus<'a>,
    /// A phrase beside other words gives way too, if it has a word that no document has.
    pub opens_phrases: bool,
    /// What was turned into words.
    pub reread: Vec<String>,
}

impl LiteralRewriter<'_> {
    pub fn read(&mut self, node: &Node) -> Result<Node> {
        Ok(match node {
            Node::Any(nodes) => {
                let nodes = nodes.iter().map(|node| self.read(node));
                Node::Any(nodes.collect::<Result<_>>()?)
            }
            Node::All(nodes) => {
                let has_words = nodes.iter().any(|node| matches!(node, Node::Word(_)));
                let mut all = Vec::new();
                for node in nodes {
                    match self.text_of(node, has_words)? {
                        Some(text) => {
                            all.extend(words(text));
                            self.reread.push(node.to_string());
                        }
                        None => all.push(self.read(node)?),
                    }
                }
                Node::All(all)
            }
            node => node.clone(),
        })
    }

    fn text_of<'q>(&self, node: &'q Node, has_words: bool) -> Result<Option<&'q str>> {
        Ok(match node {
            Node::Doubtful { operator, text, .. } if !self.is_known(operator)? => Some(text),
            Node::Text(Pattern::Literal { typed, .. })
                if self.opens_phrases && has_words && self.has_unknown_word(typed)? =>
            {
                Some(typed)
            }
            _ => None,
        })
    }

    /// Naming a tag or a property of this vault is no accident.
    fn is_known(&self, operator: &Node) -> Result<bool> {
        let named = match operator {
            Node::Filter(tag @ Filter::Tag(_)) => tag.clone(),
            Node::Filter(Filter::Property(key, _)) => Filter::Property(key.clone(), None),
            _ => return Ok(false),
        };
        Ok(!filter::docs(self.corpus, &named)?.is_empty())
    }

    fn has_unknown_word(&self, phrase: &str) -> Result<bool> {
        let mut scorer = Scorer::new(self.corpus);
        for plan in phrase.split_whitespace().map(Plan::phrase) {
            if plan.cores() > 0 && scorer.add(&plan, Usage::PHRASE_TEST)?.whole.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The operator that removed the last hits of `query`, which matches nothing in `scope`.
pub fn emptying_operator(
    corpus: &Corpus<'_>,
    query: &Node,
    scope: &DocSet,
) -> Result<Option<Node>> {
    let nodes = match query {
        Node::All(nodes) => nodes,
        Node::Any(alternatives) => {
            let found = alternatives.iter().take(MOST_OPERATORS_TRIED);
            return found
                .map(|query| emptying_operator(corpus, query, scope))
                .find_map(Result::transpose)
                .transpose();
        }
        _ => return Ok(None),
    };
    let (mut kept, mut operators) = (Vec::new(), Vec::new());
    for node in nodes {
        match node {
            Node::Word(_) => kept.push(node.clone()),
            Node::FilterOrWord(named, _) if filter::docs(corpus, named)?.is_empty() => {
                kept.push(node.clone());
            }
            _ => operators.push(node),
        }
    }
    if operators.len() > MOST_OPERATORS_TRIED {
        return Ok(None);
    }
    // The last operator is never run, so that place goes to one that reads documents.
    operators.sort_by_key(|node| matches!(node, Node::Text(_) | Node::Within(..)));
    let mut last = None;
    for operator in operators {
        let (docs, _) = Matcher::new(corpus).run(&Node::All(kept.clone()), scope)?;
        if docs.is_empty() {
            break;
        }
        kept.push(operator.clone());
        last = Some(operator);
    }
    Ok(last.cloned())
}
