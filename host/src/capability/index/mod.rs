//! The `index` import: thin glue over the search engine, for the plugin's own documents alone.

pub mod convert;

use super::Imports;
use crate::{
    search::{self, Corpus, Meaning, Mode, Stop},
    text,
    wit::{
        Error, client,
        documents::Document,
        index::{Facet, Filter, Host, HostSnapshot, Listing, Order, Request, Results, ValueCount},
    },
};
use futures::future::BoxFuture;
use std::{sync::Arc, time::Duration};
use wasmtime::{Result, component::Resource};

/// How often a call that waits for the index reports its progress.
pub const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const SKIPPED_SHOWN: usize = 5;

/// Whoever keeps a plugin's index current, in the scope of one call.
pub trait IndexSource: Send + Sync {
    /// The index, once it has every change so far.
    fn current(&self) -> BoxFuture<'_, Result<Arc<Indexed>, Error>>;
    /// What there is to search that index by meaning with.
    fn embedding(&self) -> BoxFuture<'_, Embedding>;
    /// How many files or items the indexer has parsed, and how many it has to.
    fn progress(&self) -> (usize, usize);
}

#[derive(Default)]
pub struct Embedding {
    pub meaning: Option<Meaning>,
    /// Why it does not cover every document.
    pub notice: Option<String>,
}

impl Embedding {
    pub async fn for_search(source: &dyn IndexSource, mode: Mode) -> Self {
        let mut embedding = if mode == Mode::Words {
            Self::default()
        } else {
            source.embedding().await
        };
        if mode == Mode::Meaning && embedding.meaning.is_none() {
            embedding.notice.get_or_insert("There is no model, so this is by words. `notedock model add` turns search by meaning on.".into());
        }
        embedding
    }
}

/// A request's `extra`.
#[derive(Default, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    mode: Option<Mode>,
    like: Option<String>,
}

/// An index at one moment, and what it lacks.
pub struct Indexed {
    pub snapshot: Arc<search::Snapshot>,
    /// Each path or id, with the reason.
    pub skipped: Vec<(String, String)>,
    /// Why a source's listing could not be brought up to date.
    pub outdated: Option<String>,
}

impl Indexed {
    pub fn notice(&self) -> Option<String> {
        let shown = self.skipped.iter().take(SKIPPED_SHOWN);
        let mut reasons: Vec<_> = shown
            .map(|(path, why)| format!("{} ({why})", text::clip(path, 300)))
            .collect();
        if let Some(more @ 1..) = self.skipped.len().checked_sub(SKIPPED_SHOWN) {
            reasons.push(format!("and {more} more, which `notedock index` lists"));
        }
        let skipped = (!reasons.is_empty())
            .then(|| format!("Skipped, wholly or in part: {}.", reasons.join("; ")));
        let outdated = self
            .outdated
            .as_ref()
            .map(|why| format!("This may be out of date: {why}"));
        skipped
            .into_iter()
            .chain(outdated)
            .reduce(|first, second| first + " " + &second)
    }
}

/// What a guest's handle stands for.
pub struct Handle(Arc<Indexed>);

impl Imports {
    fn on_corpus<T>(
        &self,
        handle: &Resource<Handle>,
        ask: impl FnOnce(&Corpus<'_>) -> search::Result<T>,
    ) -> Result<Result<T, Error>> {
        let is_stopped = || self.call.run.is_stopped();
        let corpus = Corpus::new([&*self.table.get(handle)?.0.snapshot], Stop(&is_stopped));
        Ok(ask(&corpus).map_err(Error::from))
    }
}

impl Host for Imports {}

impl HostSnapshot for Imports {
    async fn open(&mut self) -> Result<Result<Resource<Handle>, Error>> {
        self.leave_event_loop().await;
        let Some(source) = self.call.index.clone() else {
            let why = "only a plugin that exports `document-source` has an index, and not while it lists or parses";
            return Ok(Err(Error::Unsupported(why.into())));
        };
        let mut current = source.current();
        let indexed = loop {
            if let Ok(indexed) = tokio::time::timeout(PROGRESS_INTERVAL, &mut current).await {
                break indexed;
            }
            let (done, total) = source.progress();
            let total = (total > 0).then_some(total as f64);
            client::Host::progress(self, done as f64, total, Some("Indexing".into()))?;
        };
        match indexed {
            Ok(indexed) => Ok(Ok(self.table.push(Handle(indexed))?)),
            Err(error) => self.answer(Err(error)),
        }
    }

    async fn search(
        &mut self,
        handle: Resource<Handle>,
        request: Request,
    ) -> Result<Result<Results, Error>> {
        let extra = request.extra.as_deref().unwrap_or("{}");
        let Ok(Options { mode, like }) = serde_json::from_str(extra) else {
            let why = format!(
                "this notedock does not know the search options {}",
                text::clip(extra, 200)
            );
            return Ok(Err(Error::Unsupported(why)));
        };
        let mode = mode.unwrap_or_default();
        let embedding = match self.call.index.clone() {
            Some(source) => Embedding::for_search(&*source, mode).await,
            None => Embedding::default(),
        };
        let request = search::Request {
            query: &request.query,
            filter: request.filter.into(),
            offset: request.offset as usize,
            limit: request.limit as usize,
            mode,
            like: like.as_deref().map(|uri| (0, uri)),
            meaning: embedding.meaning.as_ref(),
        };
        self.on_corpus(&handle, |corpus| {
            let mut results = corpus.search(&request)?;
            results.notices.extend(embedding.notice);
            Ok(results.into())
        })
    }

    async fn select(
        &mut self,
        handle: Resource<Handle>,
        filter: Filter,
        query: Option<String>,
        order: Option<Order>,
        after: Option<String>,
        limit: u32,
    ) -> Result<Result<Listing, Error>> {
        let (filter, order) = (filter.into(), order.map(Into::into));
        self.on_corpus(&handle, |corpus| {
            let (total, entries) = corpus.select(
                (&filter, query.as_deref()),
                order.as_ref(),
                after.as_deref(),
                limit as usize,
            )?;
            Ok(Listing {
                total: total as u32,
                entries: entries.into_iter().map(Into::into).collect(),
            })
        })
    }

    async fn count_values(
        &mut self,
        handle: Resource<Handle>,
        facet: Facet,
        filter: Filter,
    ) -> Result<Result<Vec<ValueCount>, Error>> {
        self.on_corpus(&handle, |corpus| {
            let counts = corpus
                .count_values(&facet.into(), &filter.into())?
                .into_iter();
            Ok(counts
                .map(|(value, count)| ValueCount {
                    value,
                    documents: count as u32,
                })
                .collect())
        })
    }

    async fn get(
        &mut self,
        handle: Resource<Handle>,
        uri: String,
    ) -> Result<Result<Document, Error>> {
        let found = self.on_corpus(&handle, |corpus| corpus.get(&uri))?;
        let missing =
            || Error::NotFound(format!("`{}` is not in the index", text::clip(&uri, 200)));
        Ok(found.and_then(|found| Ok(found.ok_or_else(missing)?.1.into())))
    }

    async fn notice(&mut self, handle: Resource<Handle>) -> Result<Option<String>> {
        Ok(self.table.get(&handle)?.0.notice())
    }

    async fn drop(&mut self, handle: Resource<Handle>) -> Result<()> {
        self.table.delete(handle)?;
        Ok(())
    }
}
