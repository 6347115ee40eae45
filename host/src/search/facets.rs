//! Filters and counts documents by their exact values: tags, links, fields and keys.

use super::{
    Corpus, DATE_KEY, Error, Result,
    analysis::folded,
    corpus::TermRange,
    doc_set::{Doc, DocSet},
    index::schema::Fact,
};
use jiff::civil::Date;
use std::{collections::BTreeMap, ops::Range};

const MOST_CONDITIONS: usize = 16;
const MOST_VALUES: usize = 100_000;

pub enum Facet {
    Tag,
    Link,
    FieldName,
    Field(String),
    Key(String),
}

pub enum Values {
    OneOf(Vec<String>),
    StartingWith(String),
    Within(Range<String>),
}

pub struct Condition {
    pub facet: Facet,
    pub values: Values,
}

/// All of its parts must hold.
#[derive(Default)]
pub struct Filter {
    pub conditions: Vec<Condition>,
    /// This tag, or one nested under it.
    pub tag: Option<String>,
    /// In nanoseconds since the Unix epoch.
    pub modified: Option<Range<i64>>,
}

/// The documents of which only the passages of some days are searched.
pub(super) struct InPart<'a> {
    days: &'a Range<String>,
    pub docs: DocSet,
}

impl InPart<'_> {
    pub fn has(&self, day: Option<Date>) -> bool {
        day.is_some_and(|day| self.days.contains(&day.to_string()))
    }
}

impl Condition {
    /// The range of days, if it asks for the documents' own dates.
    fn own_days(&self) -> Option<&Range<String>> {
        match (&self.facet, &self.values) {
            (Facet::Key(kind), Values::Within(days)) if kind == DATE_KEY => Some(days),
            _ => None,
        }
    }
}

impl Facet {
    /// What the terms for `value`, and for every longer value, start with.
    pub(super) fn term(&self, value: &str) -> String {
        match self {
            Self::Tag => Fact::Tag.term(&folded(value)),
            Self::FieldName => Fact::FieldName.term(&folded(value)),
            Self::Link => Fact::Link.term(value),
            Self::Field(name) => Fact::Field.pair(&folded(name), value),
            Self::Key(kind) => Fact::Key.pair(kind, value),
        }
    }

    /// A fact's value as it is compared, and as it is spelled.
    pub(super) fn value<'a>(&self, fact: &'a str) -> (&'a str, &'a str) {
        let (first, second) = fact.split_once('\0').unwrap_or((fact, ""));
        match self {
            Self::Tag | Self::FieldName => (first, second),
            Self::Link => (fact, fact),
            Self::Field(_) | Self::Key(_) => (second, second),
        }
    }

    pub(super) fn exactly(&self, value: &str) -> TermRange {
        match self {
            Self::Tag | Self::FieldName => TermRange::prefix(&(self.term(value) + "\0")),
            _ => TermRange::exact(&self.term(value)),
        }
    }
}

impl Corpus<'_> {
    /// Each value in its commonest spelling, with the number of its documents. The most used come first.
    pub fn count_values(&self, facet: &Facet, filter: &Filter) -> Result<Vec<(String, usize)>> {
        let mut counts = self.first_values(facet, filter, None, MOST_VALUES + 1)?;
        if counts.len() > MOST_VALUES {
            let why = format!("there are more than {MOST_VALUES} different values to count");
            return Err(Error::Invalid(why));
        }
        counts.sort_unstable_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
        Ok(counts)
    }

    /// One page of the same, in byte order from the value after `after`.
    pub fn list_values(
        &self,
        facet: &Facet,
        filter: &Filter,
        after: Option<&str>,
    ) -> Result<Vec<(String, usize)>> {
        self.first_values(facet, filter, after, MOST_VALUES)
    }

    fn first_values(
        &self,
        facet: &Facet,
        filter: &Filter,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<(String, usize)>> {
        self.guarded(|| {
            let (among, mut range) = (self.passing(filter)?, TermRange::prefix(&facet.term("")));
            if let Some(after) = after {
                range.0 = facet.exactly(after).1;
            }
            if matches!(facet, Facet::Tag | Facet::FieldName) {
                return self.count_spellings(facet, &range, &among, limit);
            }
            let mut counts = BTreeMap::<String, usize>::new();
            self.count_facts(&range, &among, |fact, count| {
                *counts.entry(facet.value(fact).0.into()).or_default() += count;
                if counts.len() > limit {
                    counts.pop_last();
                }
            })?;
            Ok(counts.into_iter().collect())
        })
    }

    /// A document may spell one value in several ways, and counts once.
    fn count_spellings(
        &self,
        facet: &Facet,
        range: &TermRange,
        among: &DocSet,
        limit: usize,
    ) -> Result<Vec<(String, usize)>> {
        let mut values = BTreeMap::<String, BTreeMap<String, Vec<Doc>>>::new();
        self.facts(
            range,
            |_| true,
            |fact, docs| {
                let mut docs = docs.iter().filter(|&&doc| among.contains(doc)).peekable();
                let (value, spelling) = facet.value(fact);
                if docs.peek().is_some() {
                    let spellings = values.entry(value.into()).or_default();
                    spellings.entry(spelling.into()).or_default().extend(docs);
                }
                if values.len() > limit {
                    values.pop_last();
                }
            },
        )?;
        let count = |spellings: BTreeMap<String, Vec<Doc>>| {
            let mut docs: Vec<Doc> = spellings.values().flatten().copied().collect();
            docs.sort_unstable();
            docs.dedup();
            let commonest = spellings.into_iter().max_by_key(|(_, docs)| docs.len());
            Some((commonest?.0, docs.len()))
        };
        Ok(values.into_values().filter_map(count).collect())
    }

    pub(super) fn passing(&self, filter: &Filter) -> Result<DocSet> {
        self.passing_conditions(filter, |_| true)
    }

    /// The logs and chats that a filter by date leaves out as a whole, though some of their passages pass it.
    pub(super) fn passing_in_part<'f>(
        &self,
        filter: &'f Filter,
        whole: &DocSet,
    ) -> Result<Option<InPart<'f>>> {
        let Some(days) = filter.conditions.iter().find_map(Condition::own_days) else {
            return Ok(None);
        };
        let mut others = self.passing_conditions(filter, |one| one.own_days().is_none())?;
        others.subtract(whole);
        let mut in_part = InPart {
            days,
            docs: DocSet::default(),
        };
        in_part.docs = others.filtered(|doc| {
            let (placed, row) = self.locate(doc);
            placed
                .segment
                .passage_days(row)
                .any(|day| in_part.has(Some(day)))
        });
        Ok(Some(in_part))
    }

    fn passing_conditions(
        &self,
        filter: &Filter,
        counts: impl Fn(&&Condition) -> bool,
    ) -> Result<DocSet> {
        if filter.conditions.len() > MOST_CONDITIONS {
            return Err(Error::Invalid(format!(
                "a filter has at most {MOST_CONDITIONS} conditions"
            )));
        }
        let mut docs = self.documents.clone();
        for Condition { facet, values } in filter.conditions.iter().filter(counts) {
            let ranges = match values {
                Values::OneOf(all) => all.iter().map(|value| facet.exactly(value)).collect(),
                Values::StartingWith(start) => vec![TermRange::prefix(&facet.term(start))],
                Values::Within(Range { start, end }) => {
                    vec![TermRange(facet.term(start).into(), facet.term(end).into())]
                }
            };
            let mut having = self.no_docs();
            for range in &ranges {
                self.stop.check()?;
                self.facts(
                    range,
                    |_| true,
                    |_, docs| having.extend(docs.iter().copied()),
                )?;
            }
            docs.intersect(&having);
        }
        if let Some(tag) = &filter.tag {
            docs.intersect(&self.tagged(tag)?);
        }
        Ok(match &filter.modified {
            Some(time) => docs.filtered(|doc| time.contains(&self.row(doc).modified)),
            None => docs,
        })
    }

    /// The documents with `tag`, or a tag nested under it.
    pub(super) fn tagged(&self, tag: &str) -> Result<DocSet> {
        let start = Facet::Tag.term(tag.trim().trim_start_matches('#').trim_end_matches('/'));
        let is_whole = |fact: &str| fact[start.len() - 1..].starts_with(['\0', '/']);
        self.docs_where(&TermRange::prefix(&start), is_whole)
    }
}
