//! Serves a source's documents from its index: as resources, and its tags as completions.

use super::Dispatcher;
use crate::{
    capability::index::convert::milliseconds,
    index_status::{IndexSource, Indexed, reporting_progress},
    invoke::{Caller, Failure, Reply},
    messages::Notice,
    registry::Plugin,
    search::{self, Body, Corpus, Document, Entry, Facet, Filter, Stop, folded},
    sources::blocking,
    text,
    wit::Error,
};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use std::sync::Arc;
use tokio_util::sync::CancellationToken;

const MARKDOWN: &str = "text/markdown";
const PAGE: usize = 200;

/// The source's index once it is enough for the query. The caller is told of the progress meanwhile.
pub async fn await_index(
    caller: &Caller,
    plugin: &Plugin,
    source: &dyn IndexSource,
    query: Option<&str>,
) -> Result<Arc<Indexed>, Error> {
    let report = || {
        if let (Some(notices), (done, total @ 1..)) = (&caller.notices, source.progress()) {
            let message = Some(format!("Indexing {}", plugin.name()));
            notices
                .try_send(Notice::Progress {
                    done: done as f64,
                    total: Some(total as f64),
                    message,
                })
                .ok();
        }
    };
    let indexed = reporting_progress(source.enough_for(query), report).await;
    indexed.map_err(|error| plugin.with_plugin_name(error))
}

/// Asks the engine on a thread of its own, and stops it when the request is dropped.
pub(super) async fn ask_engine<T: Send + 'static>(
    indexes: Vec<Arc<Indexed>>,
    ask: impl FnOnce(&Corpus<'_>) -> search::Result<T> + Send + 'static,
) -> Result<T, Error> {
    let dropped = CancellationToken::new();
    let _guard = dropped.clone().drop_guard();
    blocking(move || {
        let snapshots = indexes.iter().map(|indexed| &*indexed.snapshot);
        ask(&Corpus::new(snapshots, Stop(&|| dropped.is_cancelled())))
    })
    .await
}

/// ISO 8601 in UTC, to the second.
pub(super) fn timestamp(milliseconds: i64) -> String {
    jiff::Timestamp::from_second(milliseconds.div_euclid(1000))
        .unwrap_or_default()
        .to_string()
}

impl Dispatcher {
    /// Asks about one source's documents, with a line in the audit log for `call`.
    pub(super) async fn ask_index<T: Send + 'static>(
        &self,
        caller: &Caller,
        plugin: &Plugin,
        call: (&str, &str),
        ask: impl FnOnce(&Corpus<'_>) -> search::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let indexed = self.index_of(caller, plugin, call).await?;
        Ok(ask_engine(vec![indexed], ask)
            .await
            .map_err(|error| plugin.with_plugin_name(error))?)
    }

    pub(super) async fn index_of(
        &self,
        caller: &Caller,
        plugin: &Plugin,
        call: (&str, &str),
    ) -> Result<Arc<Indexed>, Failure> {
        self.index_for_query(caller, plugin, call, None).await
    }

    /// With a `query`, a part of the index will do if it has all the hits.
    pub(super) async fn index_for_query(
        &self,
        caller: &Caller,
        plugin: &Plugin,
        call: (&str, &str),
        query: Option<&str>,
    ) -> Result<Arc<Indexed>, Failure> {
        if plugin.awaits_roots(&caller.roots) {
            return Err(Failure::NeedsRoots);
        }
        let source = self.index(caller, plugin).ok_or_else(|| {
            plugin.with_plugin_name(Error::Unsupported(
                "it does not export `document-source`".into(),
            ))
        })?;
        let record = self
            .invoker
            .audit
            .begin(caller, plugin.name(), call, &Arc::default());
        let mut indexed = await_index(caller, plugin, &*source, query).await;
        if let Some(mut record) = record {
            record.outcome = indexed.as_mut().err().map_or("ok", |error| error.parts().0);
        }
        Ok(indexed?)
    }

    /// One page of `{items, next}`, newest first.
    pub(super) async fn list_documents(
        &self,
        caller: &Caller,
        plugin: &Plugin,
        cursor: Option<String>,
    ) -> Reply {
        let page = self.ask_index(caller, plugin, ("resources/list", ""), move |corpus| {
            corpus.select(
                (&Filter::default(), None),
                None,
                cursor.as_deref(),
                PAGE + 1,
            )
        });
        let entries = match page.await {
            // The list has been warned that the roots leave it out.
            Err(Failure::Error(Error::Denied(_))) => vec![],
            page => page?.1,
        };
        let next = entries.get(PAGE).map(|_| entries[PAGE - 1].1.clone());
        let items = entries.into_iter().take(PAGE).map(|(entry, _)| {
            json!({
                "name": entry.id, "title": entry.title, "uri": plugin.outward(entry.uri), "mimeType": MARKDOWN,
                "annotations": {"lastModified": timestamp(milliseconds(entry.modified))},
            })
        });
        let mut page = json!({"items": items.collect::<Value>(), "next": next});
        plugin
            .vet(&mut page)
            .map_err(|error| plugin.with_plugin_name(error))?;
        Ok(page)
    }

    pub(super) async fn read_document(&self, caller: &Caller, plugin: &Plugin, uri: &str) -> Reply {
        let (_, body) = self.document(caller, plugin, uri).await?;
        let mut reply =
            json!({"contents": [{"uri": uri, "mimeType": MARKDOWN, "text": body.text}]});
        plugin
            .vet(&mut reply)
            .map_err(|error| plugin.with_plugin_name(error))?;
        Ok(reply)
    }

    /// The one way in which the host reads a document.
    pub(super) async fn document(
        &self,
        caller: &Caller,
        plugin: &Plugin,
        uri: &str,
    ) -> Result<(Entry, Body), Failure> {
        let indexed = self
            .index_of(caller, plugin, ("resources/read", uri))
            .await?;
        let own = plugin.inward(uri);
        let _permit = self.reads.acquire().await;
        self.registry.runtime.services.backlog.room().await;
        let found = ask_engine(vec![indexed.clone()], move |corpus| corpus.get(&own)).await;
        let missing = || {
            let own = plugin.inward(uri);
            let mut prefixes = plugin.code.manifest.uri_prefixes.iter();
            let path = prefixes.find_map(|prefix| {
                percent_decode_str(own.strip_prefix(prefix)?)
                    .decode_utf8()
                    .ok()
            });
            if let Some(why) =
                path.and_then(|path| self.why_unread(caller, plugin, &indexed, &path))
            {
                return Error::NotFound(why);
            }
            let narrowing = self.scope(caller, plugin).narrowing();
            let scope = narrowing
                .map(|by| format!(" inside the {by}"))
                .unwrap_or_default();
            let notice = indexed.notice().unwrap_or_default();
            let why = format!(
                "`{}` was not found{scope}. Find its id with search. {notice}",
                text::clip(uri, 200)
            );
            Error::NotFound(why.trim_end().into())
        };
        let (entry, Document { mut body, .. }) = found
            .and_then(|found| found.ok_or_else(missing))
            .map_err(|error| plugin.with_plugin_name(error))?;
        let skipped = indexed.skipped.iter().filter(|(id, _)| *id == entry.id);
        let reasons = skipped.map(|(_, why)| format!("Skipped, wholly or in part: {why}."));
        let notices = body.notice.take().into_iter().chain(reasons);
        body.notice = notices.reduce(|first, second| first + " " + &second);
        Ok((entry, body))
    }

    /// Why a file that is there has no document.
    pub(super) fn why_unread(
        &self,
        caller: &Caller,
        plugin: &Plugin,
        indexed: &Indexed,
        path: &str,
    ) -> Option<String> {
        let unread_format = || {
            self.sources
                .unread_format(plugin, &self.reach(caller, plugin), path)
        };
        match indexed.skipped.iter().find(|(id, _)| id == path) {
            _ if plugin.code.exports.resources => {
                unread_format().map(|why| why + " One of the source's own tools may read it.")
            }
            Some((_, why)) => Some(format!("`{}` was skipped: {why}", text::clip(path, 200))),
            None if indexed.unread.iter().any(|own| own == path) => Some(format!(
                "`{}` is there, but its format is not read.",
                text::clip(path, 200)
            )),
            None => unread_format(),
        }
    }

    /// The tags that hold `typed`: those that start with it, then the others, the most used first.
    pub(super) async fn tags(
        &self,
        caller: &Caller,
        plugin: &Plugin,
        argument: &(String, String),
    ) -> Result<Vec<String>, Failure> {
        let call = ("completion/complete", argument.0.as_str());
        let counts = self.ask_index(caller, plugin, call, |corpus| {
            corpus.count_values(&Facet::Tag, &Filter::default())
        });
        let typed = folded(argument.1.trim_start_matches('#'));
        let tags = counts
            .await?
            .into_iter()
            .map(|(tag, _)| plugin.redacted(tag));
        let mut tags: Vec<_> = tags.filter(|tag| folded(tag).contains(&typed)).collect();
        tags.sort_by_cached_key(|tag| !folded(tag).starts_with(&typed));
        Ok(tags)
    }
}
