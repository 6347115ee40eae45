//! The host's own tools, `search` and `fetch`, across every note source.

use super::Dispatcher;
use crate::{
    invoke::{Caller, Failure, Invocation, Reply},
    registry::{Plugin, View, convert},
    text,
    wit::{Error, note_source::Hit},
};
use serde_json::{Value, json};

const PAGE_BYTES: usize = 16_000;

impl Dispatcher {
    pub async fn call_host_tool(
        &self,
        view: &View<'_>,
        caller: &Caller,
        name: &str,
        arguments: &Value,
    ) -> Reply {
        let structured = match name {
            "search" => self.search(view, caller, arguments).await?,
            _ => self.fetch(view, caller, arguments).await?,
        };
        Ok(
            json!({"content": [convert::text(structured.to_string())], "structuredContent": structured}),
        )
    }

    /// One source's `{hits}` for a query, as `plugin test` shows them.
    pub async fn search_source(&self, caller: &Caller, plugin: &Plugin, query: &str) -> Reply {
        let snapshot = self.registry.now();
        Ok(convert::wrap(
            "hits",
            self.hits(
                &snapshot.view(&caller.token),
                caller,
                plugin,
                query,
                20,
                None,
            )
            .await?,
        ))
    }

    async fn search(&self, view: &View<'_>, caller: &Caller, arguments: &Value) -> Reply {
        let query = arguments["query"].as_str().unwrap_or_default().trim();
        let limit = arguments["limit"].as_u64().unwrap_or(20) as usize;
        let after_ms = arguments["days"]
            .as_i64()
            .map(|days| jiff::Timestamp::now().as_millisecond() - days * 86_400_000);
        let sources: Vec<_> = view
            .plugins()
            .filter(|plugin| plugin.code.exports.note_source)
            .collect();
        if sources
            .iter()
            .any(|source| source.awaits_roots(&caller.roots))
        {
            return Err(Failure::NeedsRoots);
        }
        let mut asked = vec![];
        for source in &sources {
            // One more than is shown, to tell whether there are more.
            let hits = self.hits(view, caller, source, query, limit + 1, after_ms);
            asked.push(tokio::time::timeout(source.entry.limits.source_time, hits));
        }
        let (mut ranked, mut failed) = (vec![], vec![]);
        for (source, answer) in sources.iter().zip(futures::future::join_all(asked).await) {
            let (name, time) = (source.name(), source.entry.limits.source_time);
            let error = match answer {
                Ok(Ok(Value::Array(hits))) => {
                    ranked.extend(hits.into_iter().enumerate());
                    continue;
                }
                Ok(other) => other.err().map(Failure::into_text).unwrap_or_default(),
                Err(_) => format!(
                    "{name}: no answer within {time:?} (limits.source_time). It may still be indexing."
                ),
            };
            failed.push(json!({"source": name, "error": text::clip(&error, 600)}));
        }
        if failed.len() == sources.len() {
            let errors: Vec<_> = failed
                .iter()
                .filter_map(|failure| failure["error"].as_str())
                .collect();
            return Err(
                Error::Other(format!("no note source answered.\n{}", errors.join("\n"))).into(),
            );
        }
        // Scores from different sources do not compare. Ranks and times do.
        match query {
            "" => ranked.sort_by(|a, b| {
                b.1["lastModified"]
                    .as_str()
                    .cmp(&a.1["lastModified"].as_str())
            }),
            _ => ranked.sort_by_key(|(rank, _)| *rank),
        }
        let more = ranked.len() > limit;
        let hits: Value = ranked.into_iter().take(limit).map(|(_, hit)| hit).collect();
        Ok(json!({"hits": hits, "more": more, "failed": failed}))
    }

    async fn hits(
        &self,
        view: &View<'_>,
        caller: &Caller,
        plugin: &Plugin,
        query: &str,
        limit: usize,
        after_ms: Option<i64>,
    ) -> Reply {
        let shape = |hit: Hit| {
            let short = |words, bytes| text::clip(&plugin.redacted(words), bytes).into_owned();
            let uri = Some(plugin.outward(hit.uri)).filter(|uri| plugin.owns(uri))?;
            let time =
                jiff::Timestamp::from_second(hit.modified_ms.div_euclid(1000)).unwrap_or_default();
            Some(json!({
                "id": uri,
                "source": plugin.name(),
                "title": short(hit.title, 200),
                "snippet": short(hit.snippet, 500),
                "uri": uri,
                "lastModified": time.to_string(),
            }))
        };
        let query = query.to_string();
        Invocation {
            invoker: &self.invoker,
            view,
            caller,
            plugin,
            call: ("search", ""),
        }
        .reply(
            move |guest| guest.search(query, limit as u32, after_ms),
            |_, hits| Ok(hits.into_iter().filter_map(shape).take(limit).collect()),
        )
        .await
    }

    async fn fetch(&self, view: &View<'_>, caller: &Caller, arguments: &Value) -> Reply {
        let (id, page) = (
            arguments["id"].as_str().unwrap_or_default(),
            arguments["page"].as_u64().unwrap_or(1),
        );
        let source = self.owner_of(view, caller, id)?.name();
        let read = self.read_in(view, caller, id).await?;
        let contents = read["contents"].as_array().into_iter().flatten();
        let whole = contents
            .map(|item| item["text"].as_str().unwrap_or("[binary content]"))
            .collect::<Vec<_>>()
            .join("\n");
        let pages = paged(&whole);
        let text = pages.get(page as usize - 1).ok_or_else(|| {
            Error::InvalidArgument(format!(
                "The argument `page` is wrong: the last page is {}.",
                pages.len()
            ))
        })?;
        Ok(
            json!({"id": id, "source": source, "uri": id, "text": text, "page": page, "pages": pages.len()}),
        )
    }
}

/// Splits text into pages, after a line where one ends in the page's second half.
fn paged(mut text: &str) -> Vec<&str> {
    let mut pages = vec![];
    while text.len() > PAGE_BYTES {
        let most = text.floor_char_boundary(PAGE_BYTES);
        let (page, rest) = text.split_at(
            text[..most]
                .rfind('\n')
                .filter(|end| *end > most / 2)
                .map_or(most, |end| end + 1),
        );
        pages.push(page);
        text = rest;
    }
    pages.push(text);
    pages
}
