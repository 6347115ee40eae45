//! Finds the documents with a tag, a path or a property, from the index alone.

use crate::search::{
    Corpus, Facet, Result,
    analysis::folded,
    corpus::TermRange,
    doc_set::DocSet,
    index::schema::Fact,
    query::{Filter, ValueTest},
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
                        // A day is no whole word in `2030-01-05T10:00`.
                        let day = value
                            .split_at_checked(10)
                            .filter(|(_, time)| time.starts_with('T'));
                        let mut texts = [value].into_iter().chain(
                            day.map(|(day, _)| day)
                                .filter(|day| day.ends_with(char::is_numeric)),
                        );
                        texts.any(|text| pattern.matches(text, corpus.stop).unwrap_or(false))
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

pub fn file_name(id: &str) -> &str {
    id.rsplit_once('/').map_or(id, |(_, name)| name)
}
