//! Answers a search, in three passes that each look closer at fewer notes: BM25 over all that
//! match, then how near each other the terms are, then the best sentence of the real text.

mod filter;
mod matching;
pub mod passage;
mod rank;
mod score;

use std::ops::Range;

use notedock_sdk::files::Folder;
use notedock_sdk::{Error, Result};

use crate::index::document::Fact;
use crate::index::{Index, Note, Selection};
use crate::query::{Node, parse};
use crate::terms::squeezed;
use matching::Matcher;
use rank::Reader;

pub const EVER: Range<i64> = i64::MIN..i64::MAX;
const LONGEST_QUERY: usize = 4096;

pub struct Request<'a> {
    pub query: &'a str,
    /// Only notes last changed in this time, in nanoseconds since the Unix epoch.
    pub changed: Range<i64>,
    pub offset: usize,
    pub limit: usize,
}

#[derive(Default)]
pub struct Results {
    pub total: usize,
    pub hits: Vec<Hit>,
    /// No note has all of the query.
    pub is_partial: bool,
    /// The words that no note has.
    pub missing: Vec<String>,
}

pub struct Hit {
    pub note: Note,
    pub score: f32,
    pub snippet: String,
    pub heading: Option<String>,
    pub line: usize,
}

pub fn search(index: &Index, folder: &Folder, request: &Request) -> Result<Results> {
    let text = request.query;
    if text.len() > LONGEST_QUERY {
        return Err(Error::invalid_argument(format!(
            "`query` is longer than {LONGEST_QUERY} bytes. Keep its main words"
        )));
    }
    let query = parse(text);
    if matches!(&query, Node::All(nodes) if nodes.is_empty()) && !matches!(text.trim(), "" | "*") {
        return Ok(Results::default());
    }
    let scope = if request.changed == EVER {
        index.all_docs()?
    } else {
        index.changed_in(&request.changed)?
    };
    let mut matcher = Matcher::new(index, folder)?;
    let (docs, is_partial) = matcher.run(&query, &scope)?;
    let Matcher {
        scorer,
        spots,
        missing,
        words,
        ..
    } = matcher;
    let (mut scores, terms) = (scorer.scores, scorer.terms);
    let total = docs.count();
    let page = request.offset.min(total)..request.offset.saturating_add(request.limit).min(total);

    let reader = Reader::new(index, folder, &terms, spots);
    let hits = if page.is_empty() {
        Vec::new()
    } else if terms.is_empty() {
        let selection = Selection {
            among: Some(&docs),
            ..Selection::default()
        };
        reader.in_order(&index.list(&selection, None, page.start, page.len())?)?
    } else {
        let worth: f32 = terms.iter().map(|term| term.worth).sum();
        for doc in index
            .docs_with(Fact::WholeName, &squeezed(&words.concat()))?
            .iter()
        {
            scores[doc as usize] += worth;
        }
        reader.ranked(docs.iter().map(|doc| (doc, scores[doc as usize])), page)?
    };
    Ok(Results {
        total,
        hits,
        is_partial,
        missing,
    })
}
