//! Finds the documents with a tag, a path or a property, from the index alone.

use crate::search::{
    Corpus, Facet, Result,
    analysis::folded,
    corpus::TermRange,
    doc_set::DocSet,
    index::schema::Fact,
    query::{Filter, Pattern, ValueTest, compare},
    text::dates,
};

pub fn docs(corpus: &Corpus<'_>, filter: &Filter) -> Result<DocSet> {
    match filter {
        Filter::Tag(tag) => corpus.tagged(tag),
        Filter::Path(pattern) | Filter::File(pattern) => {
            let mut docs = corpus.no_docs();
            for doc in corpus.searchable.iter() {
                let id = corpus.id(doc);
                let name = if matches!(filter, Filter::File(_)) {
                    file_name(id)
                } else {
                    id
                };
                docs.extend(pattern.matches(name, corpus.stop)?.then_some(doc));
            }
            Ok(docs)
        }
        Filter::Property(name, tests) if tests.is_empty() => {
            corpus.docs_where(&Facet::FieldName.exactly(name), |_| true)
        }
        Filter::Property(name, tests) => {
            let field = Facet::Field(name.clone());
            let mut docs = corpus.docs_where(&TermRange::prefix(&field.term("")), |fact| {
                let (value, _) = field.value(fact);
                tests.iter().any(|test| match test {
                    // If it was stopped, so is the scan.
                    ValueTest::Holds(pattern) => {
                        pattern.matches(value, corpus.stop).unwrap_or(false)
                            || is_same_date(pattern, value)
                    }
                    ValueTest::Compare(all) => all.iter().all(|one| one.holds_for(value)),
                    ValueTest::Null => false,
                })
            })?;
            corpus.stop.check()?;
            if tests.iter().any(|test| matches!(test, ValueTest::Null)) {
                docs.union(&corpus.docs_with(Fact::NullField, &folded(name))?);
            }
            Ok(docs)
        }
    }
}

/// Whether `pattern` is a date, and `value` lies in it, however either is written.
fn is_same_date(pattern: &Pattern, value: &str) -> bool {
    let Pattern::Literal { typed, .. } = pattern else {
        return false;
    };
    let wanted = dates::read(typed, None).filter(|date| date.is_whole);
    wanted
        .is_some_and(|wanted| compare::date(value).is_some_and(|own| own.starts_with(&wanted.iso)))
}

pub fn file_name(id: &str) -> &str {
    id.rsplit_once('/').map_or(id, |(_, name)| name)
}
