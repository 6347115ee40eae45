//! The `index` import: thin glue over the search engine, for the plugin's own documents alone.

pub mod convert;
mod other_files;

use super::{
    Imports,
    handles::{Handle, Handles},
};
use crate::{
    index_status::{Embedding, IndexSource, Indexed, reporting_progress},
    search::{self, Corpus, Mode, Stop},
    text,
    wit::{
        Error,
        documents::Document,
        index::{
            EntryTasks, Facet, Filter, Host, HostSnapshot, Listing, Order, Request, Results,
            Snapshot, ValueCount,
        },
    },
};
use futures::{FutureExt, TryFutureExt, future::BoxFuture};
use serde_json::{Value, json};
use std::sync::Arc;
use wasmtime::{Result, component::Resource};

/// A request's `extra`.
#[derive(Default, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    mode: Option<Mode>,
    like: Option<String>,
    within: Option<String>,
    sort: Option<String>,
    date_by: Option<search::DateBy>,
    /// The need of a folder whose other files are matched too.
    files: Option<String>,
}

/// During a first index it starts empty, and each question waits for as much of the index as it needs.
pub struct Opened {
    whole: Option<Arc<Indexed>>,
    /// The part from which a search was answered early.
    part: Option<Arc<Indexed>>,
}

impl Handle for Snapshot {
    type Value = Opened;
}

impl Imports {
    fn source(&self) -> Result<Arc<dyn IndexSource>, Error> {
        let why = "only a plugin that exports `document-source` has an index, and not while it lists or parses";
        (self.call.index.clone()).ok_or_else(|| Error::Unsupported(why.into()))
    }

    /// Tells the client how far the index has got, for as long as it takes.
    async fn wait_for<T>(
        &mut self,
        source: &dyn IndexSource,
        index: BoxFuture<'_, Result<T, Error>>,
    ) -> Result<T, Error> {
        let imports = &mut *self;
        let report = move || {
            let (done, total) = source.progress();
            let total = (total > 0).then_some(total as f64);
            imports.report_progress(done as f64, total, Some("Indexing".into()));
        };
        let indexed = reporting_progress(index, report).await;
        indexed.inspect_err(|error| self.call.note_error(error))
    }

    /// The whole index, or with a `query` at least the part that has its hits.
    async fn indexed(
        &mut self,
        handle: &Resource<Snapshot>,
        query: Option<&str>,
    ) -> Result<Result<Arc<Indexed>, Error>> {
        if let Some(whole) = &self.table.held(handle)?.whole {
            return Ok(Ok(whole.clone()));
        }
        let source = self.source().expect("the handle came from it");
        let indexed = self.wait_for(&*source, source.enough_for(query)).await;
        let opened = self.table.held_mut(handle)?;
        match &indexed {
            Ok(part) if part.is_partial => opened.part = Some(part.clone()),
            whole => opened.whole = whole.clone().ok(),
        }
        Ok(indexed)
    }

    fn ask<T>(
        &self,
        indexed: &Indexed,
        ask: impl FnOnce(&Corpus<'_>) -> search::Result<T>,
    ) -> Result<T, Error> {
        let is_stopped = || self.call.run.is_stopped();
        Ok(ask(&Corpus::new([&*indexed.snapshot], Stop(&is_stopped)))?)
    }

    async fn on_corpus<T>(
        &mut self,
        handle: &Resource<Snapshot>,
        ask: impl FnOnce(&Corpus<'_>) -> search::Result<T>,
    ) -> Result<Result<T, Error>> {
        let indexed = self.indexed(handle, None).await?;
        Ok(indexed.and_then(|indexed| self.ask(&indexed, ask)))
    }
}

impl Host for Imports {}

impl HostSnapshot for Imports {
    async fn open(&mut self) -> Result<Result<Resource<Snapshot>, Error>> {
        self.leave_event_loop().await;
        let source = match self.source() {
            Ok(source) => source,
            Err(error) => return Ok(Err(error)),
        };
        // A tool that writes never acts on a part of the index.
        let wanted = match self
            .call
            .origin
            .as_ref()
            .is_some_and(|origin| origin.only_reads)
        {
            true => source.current_unless_first(),
            false => source.current().map_ok(Some).boxed(),
        };
        match self.wait_for(&*source, wanted).await {
            Ok(whole) => Ok(Ok(self.table.hold(Opened { whole, part: None })?)),
            Err(error) => Ok(Err(error)),
        }
    }

    async fn search(
        &mut self,
        handle: Resource<Snapshot>,
        request: Request,
    ) -> Result<Result<Results, Error>> {
        let extra = request.extra.as_deref().unwrap_or("{}");
        let Ok(options) = serde_json::from_str::<Options>(extra) else {
            let why = format!(
                "this notedock does not know the search options {}",
                text::clip(extra, 200)
            );
            return Ok(Err(Error::Unsupported(why)));
        };
        let sort = match convert::sort(options.sort.as_deref(), options.date_by) {
            Ok(sort) => sort,
            Err(error) => return Ok(Err(error)),
        };
        let by_words_alone = options.like.is_none() && options.within.is_none();
        let query = by_words_alone.then_some(request.query.as_str());
        let indexed = match self.indexed(&handle, query).await? {
            Ok(indexed) => indexed,
            Err(error) => return Ok(Err(error)),
        };
        let mode = options.mode.unwrap_or_default();
        let embedding =
            Embedding::for_search(&*self.source().expect("the handle came from it"), mode).await;
        let request = search::Request {
            query: &request.query,
            filter: request.filter.into(),
            offset: request.offset as usize,
            limit: request.limit as usize,
            mode,
            like: options.like.as_deref().map(|uri| (0, uri)),
            within: options.within.as_deref().map(|uri| (0, uri)),
            sort,
            meaning: embedding.meaning.as_ref(),
        };
        let found = self.ask(&indexed, |corpus| corpus.search(&request));
        let snapshot = &indexed.snapshot;
        Ok(found.and_then(|mut results| {
            let (mut extra, mut links) = (convert::remarks(&results), self.call.links());
            if let Some(need) = &options.files {
                let skip = request.offset.saturating_sub(results.total);
                let page = skip..skip
                    .saturating_add(request.limit - results.hits.len().min(request.limit));
                let (total, paths) = self.call.other_files(need, snapshot, &request, page)?;
                if total > 0 {
                    extra.insert("files".into(), json!({"total": total, "paths": paths}));
                    results.notices.retain(|_| results.total > 0);
                }
            }
            let hit = |hit: search::Hit| {
                self.call.note_read("", &hit.entry.id);
                let (plugin, place) = (
                    self.call.scope.effective(),
                    hit.passages[0].place.as_deref(),
                );
                let link = links.of_document(plugin, &hit.entry, hit.url.as_deref(), place);
                convert::hit(hit, link)
            };
            results.notices.extend(embedding.notice);
            Ok(Results {
                total: results.total as u32,
                hits: results.hits.into_iter().map(hit).collect(),
                partial: results.is_partial,
                notices: results.notices,
                extra: (!extra.is_empty()).then(|| Value::from(extra).to_string()),
            })
        }))
    }

    async fn select(
        &mut self,
        handle: Resource<Snapshot>,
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
        .await
    }

    async fn count_values(
        &mut self,
        handle: Resource<Snapshot>,
        facet: Facet,
        filter: Filter,
    ) -> Result<Result<Vec<ValueCount>, Error>> {
        self.on_corpus(&handle, |corpus| {
            let counts = corpus.count_values(&facet.into(), &filter.into())?;
            Ok(counts.into_iter().map(Into::into).collect())
        })
        .await
    }

    async fn list_values(
        &mut self,
        handle: Resource<Snapshot>,
        facet: Facet,
        filter: Filter,
        after: Option<String>,
    ) -> Result<Result<Vec<ValueCount>, Error>> {
        self.on_corpus(&handle, |corpus| {
            let counts = corpus.list_values(&facet.into(), &filter.into(), after.as_deref())?;
            Ok(counts.into_iter().map(Into::into).collect())
        })
        .await
    }

    async fn select_tasks(
        &mut self,
        handle: Resource<Snapshot>,
        filter: Filter,
        query: Option<String>,
        order: Option<Order>,
        after: Option<String>,
        limit: u32,
    ) -> Result<Result<Vec<EntryTasks>, Error>> {
        let (filter, order) = (filter.into(), order.map(Into::into));
        self.on_corpus(&handle, |corpus| {
            let page = corpus.select_tasks(
                (&filter, query.as_deref()),
                order.as_ref(),
                after.as_deref(),
                limit as usize,
            )?;
            let page = page.into_iter().map(|(entry, tasks)| EntryTasks {
                entry: entry.into(),
                tasks: tasks.into_iter().map(Into::into).collect(),
            });
            Ok(page.collect())
        })
        .await
    }

    async fn extras(
        &mut self,
        handle: Resource<Snapshot>,
        filter: Filter,
        offset: u32,
    ) -> Result<Result<Vec<(String, Option<String>)>, Error>> {
        self.on_corpus(&handle, |corpus| {
            corpus.extras(&filter.into(), offset as usize)
        })
        .await
    }

    async fn get(
        &mut self,
        handle: Resource<Snapshot>,
        uri: String,
    ) -> Result<Result<Document, Error>> {
        let found = self.on_corpus(&handle, |corpus| corpus.get(&uri)).await?;
        let missing =
            || Error::NotFound(format!("`{}` is not in the index", text::clip(&uri, 200)));
        Ok(found.and_then(|found| {
            let (entry, document) = found.ok_or_else(missing)?;
            self.call.note_read("", &entry.id);
            Ok(document.into())
        }))
    }

    async fn notice(&mut self, handle: Resource<Snapshot>) -> Result<Option<String>> {
        let indexed = match self.table.held(&handle)?.part.clone() {
            Some(indexed) => indexed,
            None => match self.indexed(&handle, None).await? {
                Ok(indexed) => indexed,
                Err(error) => return Ok(Some(error.into_text())),
            },
        };
        let (indexed, call) = (&*indexed, &self.call);
        // A tool that writes always says which files it could not look into.
        let reader = call.origin.as_ref().filter(|origin| origin.only_reads);
        let client = reader.and_then(|origin| origin.client.as_deref());
        let is_news =
            || (call.services.told).is_news(client, &call.scope.effective().name, indexed);
        Ok(indexed.notice_with(*self.skipped_is_news.get_or_insert_with(is_news)))
    }

    async fn drop(&mut self, handle: Resource<Snapshot>) -> Result<()> {
        self.table.release(handle)?;
        Ok(())
    }
}
