//! The host's `search`, across every source.
//!
//! The sources that the host indexes are searched as one corpus. A plugin that exports
//! `note-source` ranks for itself, and its scores compare with no others, so its hits are merged in
//! by rank.

use super::{
    Dispatcher,
    documents::{ask_engine, timestamp},
};
use crate::{
    capability::index::convert::{milliseconds, remarks},
    index_status::{Embedding, Indexed},
    invoke::{Caller, Failure, Reply},
    registry::{Plugin, Problem, View, convert},
    runtime::Purpose,
    search::{Filter, Meaning, Mode, Request},
    text,
    wit::{Error, note_source::Hit},
};
use serde_json::{Map, Value, json};
use std::sync::Arc;

const DEFAULT_LIMIT: usize = 20;

#[derive(Clone, Default)]
struct Search {
    query: String,
    limit: usize,
    after_ms: Option<i64>,
    mode: Mode,
    /// A plugin's name, and its own URI of a document.
    like: Option<(String, String)>,
}

/// What the caller should know about the hits.
#[derive(Default)]
struct Remarks {
    notices: Vec<String>,
    fields: Map<String, Value>,
}

/// What one source brings to a search.
enum Answer {
    Index(Arc<Indexed>),
    Hits(Vec<Value>),
}

impl Dispatcher {
    /// One source's `{hits}` for a query, however long it takes.
    pub async fn search_source(&self, caller: &Caller, plugin: &Plugin, query: &str) -> Reply {
        let snapshot = self.registry.now();
        let search = Search {
            query: query.into(),
            limit: DEFAULT_LIMIT,
            ..Search::default()
        };
        let (hits, remarks) = match self
            .ask(&snapshot.view(&caller.token), caller, plugin, &search)
            .await?
        {
            Answer::Hits(hits) => (hits, Remarks::default()),
            Answer::Index(indexed) => self.pooled(caller, vec![(plugin, indexed)], search).await?,
        };
        Ok(remarks.add_to(convert::wrap("hits", hits)))
    }

    pub(super) async fn search(
        &self,
        view: &View<'_>,
        caller: &Caller,
        arguments: &Value,
    ) -> Reply {
        let limit = arguments["limit"]
            .as_u64()
            .map_or(DEFAULT_LIMIT, |limit| limit as usize);
        let days = arguments["days"].as_i64();
        let like = match arguments["like"]
            .as_str()
            .filter(|id| !id.trim().is_empty())
        {
            Some(id) => {
                let plugin = self.owner_of(view, caller, id)?;
                if !plugin.code.exports.document_source {
                    let why = format!(
                        "`like` cannot be used with {}, which keeps its own index. Search for some of the note's words.",
                        plugin.name()
                    );
                    return Err(Error::InvalidArgument(why).into());
                }
                Some((plugin.name().to_owned(), plugin.inward(id)))
            }
            None => None,
        };
        let search = Search {
            mode: serde_json::from_value(arguments["mode"].clone()).unwrap_or_default(),
            like,
            query: arguments["query"]
                .as_str()
                .unwrap_or_default()
                .trim()
                .into(),
            // One more than is shown, to tell whether there are more.
            limit: limit + 1,
            after_ms: days.map(|days| jiff::Timestamp::now().as_millisecond() - days * 86_400_000),
        };
        let sources: Vec<&Plugin> = view
            .plugins()
            .map(Arc::as_ref)
            .filter(|plugin| plugin.is_source())
            .filter(|plugin| search.like.is_none() || plugin.code.exports.document_source)
            .collect();
        if sources
            .iter()
            .any(|source| source.awaits_roots(&caller.roots))
        {
            return Err(Failure::NeedsRoots);
        }
        let asked: Vec<_> = sources
            .iter()
            .map(|source| self.ask_in_time(view, caller, source, &search))
            .collect();
        let (mut lists, mut indexes, mut failed) = (vec![], vec![], vec![]);
        let mut pooled_list = None;
        for (&source, answer) in sources.iter().zip(futures::future::join_all(asked).await) {
            match answer {
                Ok(Answer::Hits(hits)) => lists.push(hits),
                Ok(Answer::Index(indexed)) => {
                    pooled_list.get_or_insert(lists.len());
                    indexes.push((source, indexed));
                }
                Err(why) => failed.push((source.name(), why)),
            }
        }
        for Problem { entry, why, .. } in view.unstarted().filter(|one| one.entry.reads_data()) {
            failed.push((
                &entry.name,
                format!("{} could not start: {why}", entry.name),
            ));
        }
        for name in view.loading() {
            failed.push((name, super::routing::still_compiling(name)));
        }
        let mut remarks = Remarks::default();
        if let Some(place) = pooled_list {
            let names: Vec<_> = indexes.iter().map(|(source, _)| source.name()).collect();
            match self.pooled(caller, indexes, search.clone()).await {
                Ok((hits, said)) => {
                    lists.insert(place, hits);
                    remarks = said;
                }
                Err(error) if lists.is_empty() => return Err(error.into()),
                Err(error) => failed.extend(
                    names
                        .into_iter()
                        .map(|name| (name, error.clone().into_text())),
                ),
            }
        }
        let failed = failed
            .iter()
            .map(|(name, why)| (name, text::clip(why, 600)));
        if lists.is_empty() {
            let errors: Vec<_> = failed.map(|(_, why)| why).collect();
            return Err(
                Error::Other(format!("no note source answered.\n{}", errors.join("\n"))).into(),
            );
        }
        let failed: Value = failed
            .map(|(name, why)| json!({"source": name, "error": why}))
            .collect();

        let mut ranked: Vec<_> = lists
            .into_iter()
            .flat_map(|hits| hits.into_iter().enumerate())
            .collect();
        match search.query.as_str() {
            "" if search.like.is_none() => ranked.sort_by(|a, b| {
                b.1["lastModified"]
                    .as_str()
                    .cmp(&a.1["lastModified"].as_str())
            }),
            _ => ranked.sort_by_key(|(rank, _)| *rank),
        }
        let more = ranked.len() > limit;
        let hits: Vec<_> = ranked.into_iter().take(limit).map(|(_, hit)| hit).collect();
        // What ChatGPT's connectors read.
        let results: Value = hits
            .iter()
            .map(|hit| json!({"id": hit["id"], "title": hit["title"], "url": hit["uri"]}))
            .collect();
        Ok(remarks
            .add_to(json!({"hits": hits, "more": more, "failed": failed, "results": results})))
    }

    async fn ask_in_time(
        &self,
        view: &View<'_>,
        caller: &Caller,
        plugin: &Plugin,
        search: &Search,
    ) -> Result<Answer, String> {
        let (name, time) = (plugin.name(), plugin.entry.limits.source_time);
        let (asked, source) = (
            self.ask(view, caller, plugin, search),
            self.index(caller, plugin),
        );
        // A command's exit would end the indexing, and it has a progress bar to show meanwhile.
        if source.is_some() && self.registry.runtime.purpose == Purpose::Command {
            return asked.await.map_err(Failure::into_text);
        }
        let answer = tokio::time::timeout(time, asked).await.map_err(|_| {
            let state = match source.map(|source| source.progress()) {
                Some((done, total @ 1..)) => format!("It is still being indexed, and has got to {done} of {total}. Search again soon."),
                Some(_) => "It is still being indexed. Search again soon.".into(),
                None => "It may still be indexing.".into(),
            };
            format!("{name}: no answer within {time:?} (limits.source_time). {state}")
        })?;
        answer.map_err(Failure::into_text)
    }

    async fn ask(
        &self,
        view: &View<'_>,
        caller: &Caller,
        plugin: &Plugin,
        search: &Search,
    ) -> Result<Answer, Failure> {
        if plugin.code.exports.document_source {
            return self
                .index_of(caller, plugin, ("search", ""))
                .await
                .map(Answer::Index);
        }
        let Search {
            query,
            limit,
            after_ms,
            ..
        } = search.clone();
        let invocation = self.invocation(view, caller, plugin, ("search", ""));
        let hits = invocation.reply(
            move |guest| guest.search(query, limit as u32, after_ms),
            |_, hits| {
                Ok(hits
                    .into_iter()
                    .filter_map(|hit| shape(plugin, hit))
                    .take(limit)
                    .collect())
            },
        );
        Ok(Answer::Hits(
            hits.await?
                .as_array_mut()
                .map(std::mem::take)
                .unwrap_or_default(),
        ))
    }

    /// The sources' vectors as those of one corpus, and what they lack.
    async fn meaning(
        &self,
        caller: &Caller,
        plugins: impl Iterator<Item = &Plugin>,
        mode: Mode,
    ) -> (Option<Meaning>, Vec<String>) {
        let sources: Vec<_> = plugins
            .filter_map(|plugin| Some((plugin.name(), self.index(caller, plugin)?)))
            .collect();
        let embeddings: Vec<_> = sources
            .iter()
            .map(|(_, source)| Embedding::for_search(&**source, mode))
            .collect();
        let embeddings = futures::future::join_all(embeddings).await;
        let mut notices = vec![];
        for ((name, _), Embedding { meaning, notice }) in sources.iter().zip(&embeddings) {
            // What is wrong with the model is so for all of them.
            notices.extend(notice.iter().map(|notice| {
                if meaning.is_some() {
                    format!("{name}: {notice}")
                } else {
                    notice.clone()
                }
            }));
        }
        notices.dedup();
        (
            Meaning::pooled(embeddings.into_iter().map(|one| one.meaning).collect()),
            notices,
        )
    }

    /// The hits of these sources in one ranking.
    async fn pooled(
        &self,
        caller: &Caller,
        sources: Vec<(&Plugin, Arc<Indexed>)>,
        search: Search,
    ) -> Result<(Vec<Value>, Remarks), Error> {
        let plugins: Vec<&Plugin> = sources.iter().map(|(plugin, _)| *plugin).collect();
        let like = match search.like {
            Some((name, uri)) => {
                let source = plugins.iter().position(|plugin| plugin.name() == name);
                Some((
                    source.ok_or_else(|| {
                        Error::Other(format!("{name}, which `like` names, did not answer"))
                    })?,
                    uri,
                ))
            }
            None => None,
        };
        let (meaning, lacks) = self.meaning(caller, plugins.into_iter(), search.mode).await;

        let time = sources
            .iter()
            .map(|(plugin, _)| plugin.entry.limits.time)
            .max()
            .unwrap_or_default();
        let indexes = sources.iter().map(|(_, indexed)| indexed.clone()).collect();
        let results = ask_engine(indexes, move |corpus| {
            let modified = search
                .after_ms
                .map(|ms| (ms + 1).saturating_mul(1_000_000)..i64::MAX);
            let filter = Filter {
                modified,
                ..Filter::default()
            };
            corpus.search(&Request {
                query: &search.query,
                filter,
                offset: 0,
                limit: search.limit,
                mode: search.mode,
                like: like.as_ref().map(|(source, uri)| (*source, uri.as_str())),
                meaning: meaning.as_ref(),
            })
        });
        let results = tokio::time::timeout(time, results).await.map_err(|_| {
        Error::Other(format!(
            "the search was stopped after {time:?} (limits.time). Add a word or a tag to narrow it."
        ))
    })??;
        for (source, (plugin, _)) in sources.iter().enumerate() {
            let own = results.hits.iter().filter(|hit| hit.entry.source == source);
            let names = own.map(|hit| plugin.redacted(hit.entry.id.clone()));
            self.invoker
                .audit
                .read_from_index(caller, plugin.name(), names);
        }
        let fields = remarks(&results);
        let hits = results.hits.into_iter().filter_map(|hit| {
            let (entry, snippet) = (hit.entry, hit.snippet);
            let (plugin, modified_ms) = (sources[entry.source].0, milliseconds(entry.modified));
            let mut shape = shape(
                plugin,
                Hit {
                    uri: entry.uri,
                    title: entry.title,
                    snippet,
                    modified_ms,
                },
            )?;
            for (key, label) in [("heading", hit.heading), ("place", hit.place)] {
                if let Some(label) = label {
                    shape[key] = label.into();
                }
            }
            shape["matched"] = json!(hit.matched);
            plugin.vet(&mut shape).ok().map(|()| shape)
        });
        let (hits, mut notices) = (hits.collect(), [results.notices, lacks].concat());
        for (plugin, indexed) in &sources {
            let name = plugin.name();
            let narrowing = self.scope(caller, plugin).narrowing();
            notices.extend(narrowing.map(|by| format!("{name}: The {by} leave out a part of it.")));
            notices.extend(
                indexed
                    .notice()
                    .map(|notice| format!("{name}: {}", plugin.redacted(notice))),
            );
        }
        Ok((hits, Remarks { notices, fields }))
    }
}

/// None for a hit under a URI that is not the plugin's own.
fn shape(plugin: &Plugin, hit: Hit) -> Option<Value> {
    let short = |words, bytes| text::clip(&plugin.redacted(words), bytes).into_owned();
    let uri = Some(plugin.outward(hit.uri)).filter(|uri| plugin.owns(uri))?;
    Some(json!({
        "id": uri, "source": plugin.name(), "title": short(hit.title, 200), "snippet": short(hit.snippet, 500),
        "uri": uri, "lastModified": timestamp(hit.modified_ms),
    }))
}

impl Remarks {
    fn add_to(self, mut reply: Value) -> Value {
        for (name, value) in self.fields {
            reply[name] = value;
        }
        if !self.notices.is_empty() {
            reply["notice"] = self.notices.join(" ").into();
        }
        reply
    }
}
