//! Lists documents by time or by a value, a page at a time.

use super::{
    Corpus, Entry, Error, Facet, Filter, Result, Task,
    analysis::folded,
    corpus::TermRange,
    doc_set::{Doc, DocSet},
    matching::{Matcher, TaskMatcher},
    query::{self, compare},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, cmp::Ordering};

const MOST_ENTRIES: usize = 10_000;

/// A document in a list, with its cursor.
type Listed = (Entry, String);

pub struct Order {
    pub facet: Facet,
    pub descending: bool,
}

/// A place in a list, which holds while documents come and go.
#[derive(Serialize, Deserialize)]
struct Place<'a> {
    value: Option<SortValue>,
    modified: i64,
    id: Cow<'a, str>,
    uri: Cow<'a, str>,
}

/// Numbers sort before text.
#[derive(Clone, PartialEq, PartialOrd, Serialize, Deserialize)]
enum SortValue {
    Number(f64),
    Text(String),
}

impl Place<'_> {
    fn compare(&self, other: &Self, descending: bool) -> Ordering {
        let by_value = match (&self.value, &other.value) {
            (Some(ours), Some(theirs)) if descending => theirs.partial_cmp(ours),
            (Some(ours), Some(theirs)) => ours.partial_cmp(theirs),
            (ours, theirs) => Some(theirs.is_some().cmp(&ours.is_some())),
        };
        (by_value.unwrap_or(Ordering::Equal))
            .then(other.modified.cmp(&self.modified))
            .then_with(|| (&self.id, &self.uri).cmp(&(&other.id, &other.uri)))
    }

    fn cursor(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(postcard::to_allocvec(self).unwrap_or_default())
    }

    fn from_cursor(cursor: &str) -> Result<Self> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok();
        bytes
            .and_then(|bytes| postcard::from_bytes(&bytes).ok())
            .ok_or_else(|| {
                Error::Invalid(
                    "`cursor` is not one that a page gave. Leave it out to start again".into(),
                )
            })
    }
}

impl Corpus<'_> {
    /// How many documents pass `filter` and match all of `query`, and those of them that follow the
    /// cursor `after`, each with its own cursor. With no `order`, the newest come first.
    pub fn select(
        &self,
        (filter, query): (&Filter, Option<&str>),
        order: Option<&Order>,
        after: Option<&str>,
        limit: usize,
    ) -> Result<(usize, Vec<Listed>)> {
        if limit > MOST_ENTRIES {
            return Err(Error::Invalid(format!(
                "a page has at most {MOST_ENTRIES} entries"
            )));
        }
        self.guarded(|| {
            let mut docs = self.passing(filter)?;
            if let Some(text) = query {
                docs.intersect(&self.searchable);
                docs = match query::read(text)? {
                    Some(query) => Matcher::new(self).run_strictly(&query.node, &docs)?,
                    None => self.no_docs(),
                };
            }
            let mut places = self.places(&docs, order, after)?;
            let descending = order.is_some_and(|order| order.descending);
            keep_first(&mut places, limit, |a, b| a.0.compare(&b.0, descending));
            let entries = places.iter().map(|(place, doc)| self.listed(place, *doc));
            Ok((docs.count(), entries.collect::<Result<_>>()?))
        })
    }

    /// Like `select`, for the documents that have a task that matches `query`, each with those tasks.
    pub fn select_tasks(
        &self,
        (filter, query): (&Filter, Option<&str>),
        order: Option<&Order>,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<(Listed, Vec<Task>)>> {
        self.guarded(|| {
            let mut docs = self.passing(filter)?;
            if query.is_some() {
                docs.intersect(&self.searchable);
            }
            let Some(query) = query::read(query.unwrap_or_default())? else {
                return Ok(vec![]);
            };
            let matcher = TaskMatcher::new(self, &query.node, &mut docs)?;
            let mut places = self.places(&docs, order, after)?;
            let descending = order.is_some_and(|order| order.descending);
            places.sort_unstable_by(|a, b| a.0.compare(&b.0, descending));
            let (mut page, mut count) = (vec![], 0);
            for (place, doc) in places {
                if page.len() == limit || count >= MOST_ENTRIES {
                    break;
                }
                let tasks = matcher.tasks(doc)?;
                if !tasks.is_empty() {
                    count += tasks.len();
                    page.push((self.listed(&place, doc)?, tasks));
                }
            }
            Ok(page)
        })
    }

    /// The id and the `extra` of the documents that pass `filter`, from `offset` on, as far as a page goes.
    pub fn extras(&self, filter: &Filter, offset: usize) -> Result<Vec<(String, Option<String>)>> {
        const PAGE_BYTES: usize = 4 << 20;
        self.guarded(|| {
            let (mut page, mut bytes) = (vec![], 0);
            for doc in self.passing(filter)?.iter().skip(offset) {
                let (placed, row) = self.locate(doc);
                let (id, extra) = (self.id(doc), placed.segment.extra(row)?);
                bytes += id.len() + extra.as_ref().map_or(0, String::len);
                page.push((id.to_owned(), extra));
                if bytes >= PAGE_BYTES {
                    break;
                }
            }
            Ok(page)
        })
    }

    /// The places of those of `docs` that follow the cursor `after`, not yet sorted.
    fn places(
        &self,
        docs: &DocSet,
        order: Option<&Order>,
        after: Option<&str>,
    ) -> Result<Vec<(Place<'_>, Doc)>> {
        let after = after.map(Place::from_cursor).transpose()?;
        let mut values = order
            .map(|order| self.sort_values(order, docs))
            .transpose()?;
        let descending = order.is_some_and(|order| order.descending);
        let mut places = vec![];
        for doc in docs.iter() {
            let (placed, row) = self.locate(doc);
            let place = Place {
                value: values.as_mut().and_then(|values| values.remove(&doc)),
                modified: self.row(doc).modified,
                id: self.id(doc).into(),
                uri: placed.segment.uris()?.get(row).into(),
            };
            if after
                .as_ref()
                .is_none_or(|after| place.compare(after, descending).is_gt())
            {
                places.push((place, doc));
            }
        }
        Ok(places)
    }

    fn listed(&self, place: &Place<'_>, doc: Doc) -> Result<Listed> {
        let (placed, row) = self.locate(doc);
        let title = placed.segment.titles()?.get(row);
        Ok((self.entry(doc, &place.uri, title), place.cursor()))
    }

    pub(super) fn newest(&self, docs: &DocSet, count: usize) -> Vec<Doc> {
        let mut timed: Vec<_> = docs
            .iter()
            .map(|doc| (self.row(doc).modified, doc))
            .collect();
        keep_first(&mut timed, count, |a, b| {
            b.0.cmp(&a.0).then_with(|| self.by_id(a.1, b.1))
        });
        timed.into_iter().map(|(_, doc)| doc).collect()
    }

    /// The value by which each document sorts first.
    fn sort_values(
        &self,
        Order { facet, descending }: &Order,
        among: &DocSet,
    ) -> Result<FxHashMap<Doc, SortValue>> {
        let mut values = FxHashMap::<Doc, SortValue>::default();
        self.facts(
            &TermRange::prefix(&facet.term("")),
            |_| true,
            |fact, docs| {
                let text = facet.value(fact).0;
                let date = matches!(facet, Facet::Field(_)).then(|| compare::date(text));
                let value = match (compare::number(text), date.flatten()) {
                    (Some(number), _) => SortValue::Number(number),
                    // Dates sort by their day, however they are written.
                    (_, Some(date)) => SortValue::Text(format!("{date} {}", folded(text))),
                    _ => SortValue::Text(folded(text)),
                };
                for &doc in docs.iter().filter(|&&doc| among.contains(doc)) {
                    let known = values.entry(doc).or_insert_with(|| value.clone());
                    if (value > *known) == *descending {
                        known.clone_from(&value);
                    }
                }
            },
        )?;
        Ok(values)
    }
}

/// Sorts the first `count` of `items`, and drops the rest.
pub(super) fn keep_first<T>(items: &mut Vec<T>, count: usize, order: impl Fn(&T, &T) -> Ordering) {
    if items.len() > count {
        items.select_nth_unstable_by(count, &order);
        items.truncate(count);
    }
    items.sort_unstable_by(order);
}
