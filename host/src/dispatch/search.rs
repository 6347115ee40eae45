//! The host's `search`, across every source.
//!
//! The sources that the host indexes are searched as one corpus. A plugin that exports
//! `note-source` ranks for itself, and its scores compare with no others, so its hits are merged in
//! by rank.

use super::{
    Dispatcher,
    documents::{ask_engine, timestamp},
    search_arguments::{DEFAULT_LIMIT, Search},
};
use crate::{
    capability::index::convert::{hit_details, milliseconds, remarks},
    index_status::{Embedding, Indexed},
    invoke::{Caller, Failure, Reply},
    links::{Links, is_on_the_web},
    registry::{Plugin, Problem, View, convert},
    runtime::Purpose,
    search::{DateBy, Meaning, Mode, Request},
    text,
    wit::{Error, note_source::Hit},
};
use serde_json::{Map, Value, json};
use std::sync::Arc;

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
        let mut search = self.read_search(view, caller, arguments).await?;
        let is_searched = |plugin: &&Plugin| match &search.within {
            Some((owner, _)) => plugin.name() == owner,
            None => {
                plugin.code.exports.document_source || plugin.is_source() && search.like.is_none()
            }
        };
        let sources = Vec::from_iter(view.plugins().map(Arc::as_ref).filter(is_searched));
        let (offset, limit) = (search.offset, search.limit);
        // Lists that are merged here are needed from their starts.
        let is_merged = sources
            .iter()
            .any(|source| !source.code.exports.document_source);
        let skipped = if is_merged {
            std::mem::take(&mut search.offset)
        } else {
            0
        };
        // One more than is shown tells whether there are more.
        search.limit += skipped + usize::from(search.within.is_none());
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
        if search.own_days.is_some() {
            let notice = "Documents and passages that have no date of their own are left out.";
            remarks.notices.push(notice.into());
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
        let is_listing = search.query.is_empty() && search.like.is_none();
        let newest_first = search
            .sort
            .map(|sort| sort.newest_first)
            .or(is_listing.then_some(true));
        match newest_first.filter(|_| is_merged) {
            Some(newest_first) => {
                let by_own_date = search
                    .sort
                    .is_some_and(|sort| sort.by != Some(DateBy::Modified));
                let date = |hit: &Value| {
                    let own = hit["passages"][0]["date"].as_str().or(hit["date"].as_str());
                    own.filter(|_| by_own_date)
                        .or(hit["lastModified"].as_str())
                        .map(String::from)
                };
                ranked.sort_by(|(_, a), (_, b)| {
                    if newest_first {
                        date(b).cmp(&date(a))
                    } else {
                        date(a).cmp(&date(b))
                    }
                });
            }
            None => ranked.sort_by_key(|(rank, _)| *rank),
        }
        let more = match (&search.within, ranked.first()) {
            (Some(_), Some((_, hit))) => hit["matches"].as_u64() > Some((offset + limit) as u64),
            _ => ranked.len() > skipped + limit,
        };
        if more {
            remarks
                .fields
                .insert("nextOffset".into(), (offset + limit).into());
        }
        let hits: Vec<_> = ranked
            .into_iter()
            .skip(skipped)
            .take(limit)
            .map(|(_, hit)| hit)
            .collect();
        // What ChatGPT's connectors read.
        let result = |hit: &Value| {
            let link = hit
                .get("link")
                .filter(|link| link.as_str().is_some_and(is_on_the_web));
            json!({"id": hit["id"], "title": hit["title"], "url": link.unwrap_or(&hit["uri"])})
        };
        let results: Value = hits.iter().map(result).collect();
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
        // An update that has been running for a while is not waited for all over again.
        let running = source
            .as_ref()
            .and_then(|source| source.so_far())
            .map(|(_, running)| running);
        if let Ok(answer) =
            tokio::time::timeout(time.saturating_sub(running.unwrap_or_default()), asked).await
        {
            return answer.map_err(Failure::into_text);
        }
        let state = match source.as_ref().map(|source| source.progress()) {
            Some((done, total @ 1..)) => {
                format!("It is still being indexed, and has got to {done} of {total}.")
            }
            Some(_) => "It is still being indexed.".into(),
            None => {
                return Err(format!(
                    "{name}: no answer within {time:?} (limits.source_time). It may still be indexing."
                ));
            }
        };
        let Some((so_far, _)) = source.and_then(|source| source.so_far()) else {
            return Err(format!(
                "{name}: no answer within {time:?} (limits.source_time). {state} Search again soon."
            ));
        };
        Ok(Answer::Index(so_far.in_part(format!(
            "{state} The {} documents that it has so far were searched.",
            so_far.snapshot.documents()
        ))))
    }

    async fn ask(
        &self,
        view: &View<'_>,
        caller: &Caller,
        plugin: &Plugin,
        search: &Search,
    ) -> Result<Answer, Failure> {
        if plugin.code.exports.document_source {
            let by_words_alone = search.like.is_none() && search.within.is_none();
            let query = by_words_alone.then_some(search.query.as_str());
            return self
                .index_for_query(caller, plugin, ("search", ""), query)
                .await
                .map(Answer::Index);
        }
        if search.own_days.is_some() {
            let why = "it keeps its own index, and does not tell its documents' own dates";
            return Err(plugin
                .with_plugin_name(Error::Unsupported(why.into()))
                .into());
        }
        let Search {
            query,
            limit,
            modified,
            ..
        } = search.clone();
        let after_ms = modified.as_ref().and_then(|time| time.start.checked_sub(1));
        let is_early = |hit: &Hit| {
            modified
                .as_ref()
                .is_none_or(|time| hit.modified_ms < time.end)
        };
        let invocation = self.invocation(view, caller, plugin, ("search", ""));
        let hits = invocation.reply(
            move |guest| guest.search(query, limit as u32, after_ms),
            |_, hits| {
                Ok(hits
                    .into_iter()
                    .filter(is_early)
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
        indexes: &[(&Plugin, Arc<Indexed>)],
        mode: Mode,
    ) -> (Option<Meaning>, Vec<String>) {
        // Vectors are made once an update has ended.
        let mode_for = |indexed: &Indexed| {
            if indexed.is_partial {
                Mode::Words
            } else {
                mode
            }
        };
        let sources: Vec<_> = indexes
            .iter()
            .filter_map(|(plugin, indexed)| {
                Some((
                    plugin.name(),
                    (self.index(caller, plugin)?, mode_for(indexed)),
                ))
            })
            .collect();
        let embeddings: Vec<_> = sources
            .iter()
            .map(|(_, (source, mode))| Embedding::for_search(&**source, *mode))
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
        let in_corpus = |argument: &str, document: &Option<(String, String)>| {
            let Some((name, uri)) = document else {
                return Ok(None);
            };
            match plugins.iter().position(|plugin| plugin.name() == name) {
                Some(source) => Ok(Some((source, uri.clone()))),
                None => Err(Error::Other(format!(
                    "{name}, which `{argument}` names, did not answer"
                ))),
            }
        };
        let (like, within) = (
            in_corpus("like", &search.like)?,
            in_corpus("within", &search.within)?,
        );
        let (meaning, lacks) = self.meaning(caller, &sources, search.mode).await;

        let time = sources
            .iter()
            .map(|(plugin, _)| plugin.entry.limits.time)
            .max()
            .unwrap_or_default();
        let indexes = sources.iter().map(|(_, indexed)| indexed.clone()).collect();
        let results = ask_engine(indexes, move |corpus| {
            corpus.search(&Request {
                query: &search.query,
                filter: search.filter(),
                offset: search.offset,
                sort: search.sort,
                within: within.as_ref().map(|(source, uri)| (*source, uri.as_str())),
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
        let mut links = Links::new(caller.address.is_some());
        let hits = results.hits.into_iter().filter_map(|hit| {
            let (plugin, first) = (sources[hit.entry.source].0, &hit.passages[0]);
            let link = links.of_document(
                &plugin.effective,
                &hit.entry,
                hit.url.as_deref(),
                first.place.as_deref(),
            );
            let details = hit_details(&hit, link);
            let mut shape = shape(
                plugin,
                Hit {
                    uri: hit.entry.uri,
                    title: hit.entry.title,
                    snippet: first.snippet.clone(),
                    modified_ms: milliseconds(hit.entry.modified),
                },
            )?;
            for key in ["heading", "place", "line"] {
                details["passages"][0]
                    .get(key)
                    .inspect(|&value| shape[key] = value.clone());
            }
            shape.as_object_mut()?.extend(details);
            plugin.vet(&mut shape).ok().map(|()| shape)
        });
        let (hits, mut notices) = (hits.collect(), [results.notices, lacks].concat());
        for (plugin, indexed) in &sources {
            let name = plugin.name();
            let narrowing = self.scope(caller, plugin).narrowing();
            notices.extend(narrowing.map(|by| format!("{name}: The {by} leave out a part of it.")));
            let told = &self.registry.runtime.services.told;
            notices.extend(
                indexed
                    .notice_with(told.is_news(caller.client.as_deref(), name, indexed))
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
    let mut shape = json!({
        "id": uri, "source": plugin.name(), "title": short(hit.title, 200), "snippet": short(hit.snippet, 500),
        "uri": uri, "lastModified": timestamp(hit.modified_ms),
    });
    if is_on_the_web(&uri) {
        shape["link"] = uri.into();
    }
    Some(shape)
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
