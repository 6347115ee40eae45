//! Finds the documents with a tag, a path or a property, from the index alone.

use crate::search::{
    Corpus, Facet, Result,
    analysis::folded,
    corpus::TermRange,
    doc_set::DocSet,
    index::schema::Fact,
    query::{Filter, Pattern, PropertyName, ValueTest, compare},
    text::dates,
};
use std::collections::BTreeSet;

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
        Filter::Property(PropertyName::Exact(name), test) => {
            with_property(corpus, name, test.as_ref())
        }
        Filter::Property(PropertyName::Matching(pattern), test) => {
            let (mut names, mut docs) = (BTreeSet::new(), corpus.no_docs());
            let note_name = |fact: &str| {
                let (name, spelling) = Facet::FieldName.value(fact);
                if pattern.matches(spelling, corpus.stop).unwrap_or(false) {
                    names.insert(name.to_owned());
                }
                false
            };
            corpus.docs_where(&TermRange::prefix(&Facet::FieldName.term("")), note_name)?;
            for name in names {
                docs.union(&with_property(corpus, &name, test.as_ref())?);
            }
            Ok(docs)
        }
    }
}

fn with_property(corpus: &Corpus<'_>, name: &str, test: Option<&ValueTest>) -> Result<DocSet> {
    let field = Facet::Field(name.into());
    let with_value = |passes: &dyn Fn(&str) -> bool| {
        let docs = corpus.docs_where(&TermRange::prefix(&field.term("")), |fact| {
            passes(field.value(fact).0)
        });
        corpus.stop.check().and(docs)
    };
    let with = |test| with_property(corpus, name, test);
    match test {
        None => corpus.docs_where(&Facet::FieldName.exactly(name), |_| true),
        // If a pattern was stopped, so is the scan.
        Some(ValueTest::Holds(pattern)) => with_value(&|value| {
            pattern.matches(value, corpus.stop).unwrap_or(false) || is_same_date(pattern, value)
        }),
        Some(ValueTest::Equals(pattern)) => {
            with_value(&|value| pattern.equals(value) || is_same_date(pattern, value))
        }
        Some(ValueTest::Compare(all)) => {
            with_value(&|value| all.iter().all(|one| one.holds_for(value)))
        }
        Some(ValueTest::Null) => corpus.docs_with(Fact::NullField, &folded(name)),
        Some(ValueTest::Not(test)) => {
            let mut docs = with(None)?;
            docs.subtract(&with(Some(test))?);
            Ok(docs)
        }
        Some(ValueTest::All(tests)) => {
            tests
                .iter()
                .try_fold(corpus.documents.clone(), |mut docs, test| {
                    docs.intersect(&with(Some(test))?);
                    Ok(docs)
                })
        }
        Some(ValueTest::Any(tests)) => tests.iter().try_fold(corpus.no_docs(), |mut docs, test| {
            docs.union(&with(Some(test))?);
            Ok(docs)
        }),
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
