//! Answers a search, in three passes that each look closer at fewer notes: BM25 over all that
//! match, then how near each other the terms are, then the best sentence of the real text.

mod doubts;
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
use doubts::Rereader;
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
    /// No note has all of the words.
    pub is_partial: bool,
    /// What looked like operators, and was searched as words instead.
    pub reread: Vec<String>,
    /// Exclusions that were obeyed, though they may have been meant as text.
    pub doubted: Vec<String>,
    /// The operator that left no hits.
    pub culprit: Option<Node>,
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
    let (mut docs, mut is_partial) = matcher.run(&query, &scope)?;
    let doubtful = doubts::doubtful(&query);
    let prefers_text = docs.is_empty()
        || doubtful.iter().any(|node| {
            matches!(
                node,
                Node::Doubtful {
                    is_unlikely: true,
                    ..
                }
            )
        });
    let mut reread = Vec::new();
    let mut rereader = Rereader {
        index,
        opens_phrases: docs.is_empty(),
        reread: Vec::new(),
    };
    let as_text = rereader.read(&query)?;
    if !rereader.reread.is_empty() && (prefers_text || is_partial) {
        let mut other = Matcher::new(index, folder)?;
        let (found, lacks_words) = other.run(&as_text, &scope)?;
        if !found.is_empty() && (prefers_text || !lacks_words) {
            (matcher, docs, is_partial, reread) = (other, found, lacks_words, rereader.reread);
        }
    }
    if docs.is_empty() {
        return Ok(Results {
            culprit: doubts::culprit(index, folder, &query, &scope)?,
            ..Results::default()
        });
    }
    let doubted = doubtful.iter().map(ToString::to_string);
    let doubted = doubted
        .filter(|text| reread.is_empty() && text.starts_with('-'))
        .collect();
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
        reread,
        doubted,
        culprit: None,
        missing,
    })
}
