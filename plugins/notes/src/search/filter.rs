//! Finds the notes with a tag, a path or a property, from the index alone.

use notedock_sdk::Result;

use crate::ids::file_name;
use crate::index::document::Fact;
use crate::index::{Docs, Index};
use crate::query::Filter;
use crate::terms::folded;

pub fn docs(index: &Index, filter: &Filter) -> Result<Docs> {
    match filter {
        Filter::Tag(tag) => index.tagged(tag),
        Filter::Path(pattern) | Filter::File(pattern) => {
            let mut docs = index.no_docs();
            index.scan(|doc, path, _| {
                if pattern.matches(if matches!(filter, Filter::File(_)) {
                    file_name(path)
                } else {
                    path
                }) {
                    docs.insert(doc);
                }
            })?;
            Ok(docs)
        }
        Filter::Property(name, values) => {
            let start = Fact::Property.term(&format!("{}\0", folded(name)));
            let fits = |value: &str| {
                values.is_empty() || values.iter().any(|pattern| pattern.matches(value))
            };
            let found = index.terms_from(&start)?;
            index.docs(
                found
                    .iter()
                    .filter(|(term, _)| fits(&term[start.len()..]))
                    .map(|(_, postings)| postings),
            )
        }
    }
}
