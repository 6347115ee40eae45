//! Tells from a file's text, with no index, that a query of keywords cannot match it.

use super::{
    Corpus, Request, Snapshot, Stop,
    analysis::letters_only,
    query::{
        self, Node, dated,
        plan::{Lookup, Plan, Role},
    },
};
use crate::text::periods;

pub struct Clues {
    query: String,
    /// A document that has any of the query's words, in any form, has the letters of one of these in a row.
    starts: Vec<String>,
}

impl Clues {
    /// None for a query with an operator or a date, which a document can match without having a word.
    pub fn of(text: &str) -> Option<Self> {
        let query = query::read(text).ok()??.node;
        if dated::split(&query, periods::today()).is_some() {
            return None;
        }
        let words = match &query {
            Node::All(nodes) => nodes.as_slice(),
            node => std::slice::from_ref(node),
        };
        let (mut starts, mut before) = (vec![], "");
        for node in words {
            let Node::Word(word) = node else { return None };
            let plan = Plan::word(std::mem::replace(&mut before, word), word);
            let terms = plan
                .terms
                .into_iter()
                .filter(|term| term.role != Role::Hint);
            for lookup in terms.flat_map(|term| term.lookups) {
                match lookup {
                    Lookup::Exact(start, _) | Lookup::Prefix(start) => starts.push(start),
                    Lookup::Fallback(all, _) => starts.extend(all),
                    Lookup::Forms(forms) => starts.extend(forms.starts()),
                }
            }
        }
        // Initial consonants, as in ㅎㅇㄹ, match a name that does not have those letters.
        let has_initials = starts
            .iter()
            .any(|start| start.contains(|c| ('\u{1100}'..='\u{1112}').contains(&c)));
        (!starts.is_empty() && !has_initials).then(|| Self {
            query: text.into(),
            starts: starts.iter().map(|start| letters_only(start)).collect(),
        })
    }

    pub fn are_in(&self, text: &str) -> bool {
        // A title in YAML may spell its letters as escapes.
        let has_escapes = [r"\u", r"\U", r"\x"].iter().any(|mark| text.contains(mark));
        if has_escapes {
            return true;
        }
        let letters = letters_only(text);
        self.starts.iter().any(|start| letters.contains(start))
    }

    /// Whether an index that has all the documents with these clues is enough to answer. It is not if a word
    /// may be mistyped, because the right one is looked for among the words of all documents.
    pub fn suffice_in(&self, index: &Snapshot) -> bool {
        let request = Request {
            query: &self.query,
            ..Request::default()
        };
        let found = Corpus::new([index], Stop(&|| false)).search(&request);
        found.is_ok_and(|found| found.total > 0 && !found.is_partial && found.corrected.is_none())
    }
}
