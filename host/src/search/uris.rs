//! Finds a document by its URI, however a caller spells it.

use super::{Corpus, Result, doc_set::Doc, index::schema::Fact, text::as_typed};
use percent_encoding::percent_decode_str;
use std::borrow::Cow;

fn decoded(uri: &str) -> Cow<'_, str> {
    percent_decode_str(uri).decode_utf8_lossy()
}

/// What all spellings of a URI have in common.
pub fn key(uri: &str) -> String {
    as_typed(&decoded(uri)).into_owned()
}

impl Corpus<'_> {
    /// Of the documents that `is_wanted`, those with exactly this URI. Otherwise the one whose URI
    /// differs only in its percent-encoding, or else only in composition and look-alike characters.
    pub(super) fn with_uri(&self, uri: &str, is_wanted: impl Fn(&Doc) -> bool) -> Result<Vec<Doc>> {
        let having = |fact, text: &str| -> Result<Vec<Doc>> {
            Ok(self
                .docs_with(fact, text)?
                .iter()
                .filter(&is_wanted)
                .collect())
        };
        let exact = having(Fact::Uri, uri)?;
        if !exact.is_empty() {
            return Ok(exact);
        }
        // A name may hold what looks like an escape, as `a%20b.txt` does.
        for name in [decoded(uri), uri.into()] {
            let mut alike = having(Fact::UriKey, &as_typed(&name))?;
            if alike.len() > 1 {
                alike.retain(|&doc| {
                    let (placed, row) = self.locate(doc);
                    placed
                        .segment
                        .uris()
                        .is_ok_and(|uris| decoded(uris.get(row)) == name)
                });
            }
            if !alike.is_empty() {
                return Ok(alike);
            }
        }
        Ok(vec![])
    }
}
