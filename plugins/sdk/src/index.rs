//! The host's index of this plugin's own documents, for a [`Source`](crate::source::Source) that has
//! tools of its own.

use crate::bindings::index as host;
pub use crate::bindings::index::{
    Condition, Entry, EntryTasks, Facet, Filter, Hit, Listing, Order, Range, Request, Results,
    ValueCount, Values,
};
use crate::source::Document;
use crate::{Error, Result};

const VALUES_A_PAGE: usize = 100_000;

/// The index in the caller's scope, as it was when it was opened.
#[derive(Debug)]
pub struct Index(host::Snapshot);

/// Which documents to list. The default is none of them, which only counts.
#[derive(Clone, Debug, Default)]
pub struct Selection<'a> {
    /// What they must pass.
    pub filter: Filter,
    /// A query that they must match in full.
    pub query: Option<&'a str>,
    /// Without one, the newest come first.
    pub order: Option<Order>,
    /// The `cursor` of the entry to start after.
    pub after: Option<&'a str>,
    /// At most 10,000.
    pub limit: u32,
}

impl Index {
    /// Waits until the index has every change so far, and passes its progress on to the client.
    pub fn open() -> Result<Self> {
        host::Snapshot::open().map(Self).map_err(Error::lift)
    }

    /// The best hits for a query.
    pub fn search(&self, request: &Request) -> Result<Results> {
        self.0.search(request).map_err(Error::lift)
    }

    /// One page of documents, and how many there are in all.
    pub fn select(&self, selection: &Selection<'_>) -> Result<Listing> {
        let Selection {
            filter,
            query,
            order,
            after,
            limit,
        } = selection;
        self.0
            .select(filter, *query, order.as_ref(), *after, *limit)
            .map_err(Error::lift)
    }

    /// The values among the documents that pass `filter`, the most used first.
    pub fn count_values(&self, facet: &Facet, filter: &Filter) -> Result<Vec<ValueCount>> {
        let mut counts: Vec<ValueCount> = Vec::new();
        loop {
            let after = counts.last().map(|last| last.value.as_str());
            let page = self
                .0
                .list_values(facet, filter, after)
                .map_err(Error::lift)?;
            let is_last = page.len() < VALUES_A_PAGE;
            counts.extend(page);
            if is_last {
                counts.sort_by_key(|count| std::cmp::Reverse(count.documents));
                return Ok(counts);
            }
        }
    }

    /// One page of the documents that have a task that matches the query, each with those tasks. A
    /// page with very many tasks ends early, so only an empty one is the last.
    pub fn select_tasks(&self, selection: &Selection<'_>) -> Result<Vec<EntryTasks>> {
        let Selection {
            filter,
            query,
            order,
            after,
            limit,
        } = selection;
        self.0
            .select_tasks(filter, *query, order.as_ref(), *after, *limit)
            .map_err(Error::lift)
    }

    /// Calls `each` with the id and the `extra` of every document that passes `filter`. It reads no text.
    pub fn each_extra(
        &self,
        filter: &Filter,
        mut each: impl FnMut(String, Option<String>),
    ) -> Result<()> {
        let mut offset = 0;
        loop {
            let page = self.0.extras(filter, offset).map_err(Error::lift)?;
            if page.is_empty() {
                return Ok(());
            }
            offset += page.len() as u32;
            page.into_iter().for_each(|(id, extra)| each(id, extra));
        }
    }

    /// A document as it was parsed, but with accents and Hangul composed.
    pub fn get(&self, uri: &str) -> Result<Document> {
        self.0.get(uri).map_err(Error::lift)
    }

    /// A sentence that names what was skipped and why, if anything was.
    pub fn notice(&self) -> Option<String> {
        self.0.notice()
    }
}

impl Request {
    /// The first `limit` hits, with no filter.
    pub fn new(query: impl Into<String>, limit: u32) -> Self {
        Self {
            query: query.into(),
            filter: Filter::default(),
            offset: 0,
            limit,
            extra: None,
        }
    }
}

impl Filter {
    /// Adds the condition that a document has one of these values.
    pub fn having(mut self, facet: Facet, values: Values) -> Self {
        self.conditions.push(Condition { facet, values });
        self
    }
}

#[expect(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Filter {
    fn default() -> Self {
        Self {
            conditions: Vec::new(),
            tag: None,
            modified_from_ms: None,
            modified_before_ms: None,
        }
    }
}
