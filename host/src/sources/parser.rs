//! Calls a plugin's `document-source`, and makes rows of its answers.

use super::{source::Shared, survey::Circumstances};
use crate::{
    capability::Services,
    invoke::{Caller, Failure, INDEXING, Invocation, Invoker},
    json,
    registry::{Plugin, View},
    runtime::Guest,
    scope::{Rights, Roots},
    search::{self, Item, Rows},
    text,
    wit::{Error, document_source::Contents, documents::Document},
};
use std::sync::Arc;

const MOST_DOCUMENTS: usize = 100_000;
const LONGEST_URI: usize = 16_000;
const LONGEST_REASON: usize = 400;

#[derive(Clone)]
pub struct Parser {
    pub invoker: Arc<Invoker>,
    pub shared: Arc<Shared>,
}

impl Parser {
    pub fn roots(&self) -> &Roots {
        &self.shared.identity.roots
    }

    pub fn services(&self) -> &Services {
        &self.invoker.registry.runtime.services
    }

    /// The plugin as it is loaded now, so that a revoked grant ends the indexing.
    pub fn plugin(&self) -> Result<Arc<Plugin>, Error> {
        let loaded = self.invoker.registry.now();
        let plugin = loaded
            .plugins
            .iter()
            .find(|plugin| self.shared.identity.is_of(plugin));
        plugin.cloned().ok_or_else(|| {
            Error::Other("the plugin or its grants changed while it was indexed. Try again.".into())
        })
    }

    pub async fn list(&self, cursor: Option<String>) -> Result<Contents, Error> {
        self.call(&*self.plugin()?, "list-contents", |guest| {
            guest.list_contents(cursor)
        })
        .await
    }

    /// The rows of a batch, whose items are all of one folder or of none. If the plugin dies on the
    /// batch, each is tried alone, so that only the one at fault is skipped.
    pub async fn parse(self, mut batch: Vec<Item>) -> Result<Vec<Rows>, Error> {
        let plugin = self.plugin()?;
        let mut parsed = self.try_parse(&plugin, &mut batch).await;
        if parsed.is_err() && batch.len() > 1 {
            let mut rows = vec![];
            for item in batch {
                rows.extend(Box::pin(self.clone().parse(vec![item])).await?);
            }
            return Ok(rows);
        }
        super::blocking(move || {
            let rows = |(index, item): (usize, &Item)| match &mut parsed {
                Ok(results) => rows(
                    &plugin,
                    item,
                    std::mem::replace(&mut results[index], Ok(vec![])),
                ),
                Err(death) => skipped(&plugin, item, death.clone()),
            };
            Ok::<_, Error>(batch.iter().enumerate().map(rows).collect())
        })
        .await
    }

    async fn try_parse(
        &self,
        plugin: &Plugin,
        batch: &mut [Item],
    ) -> Result<Vec<Result<Vec<Document>, Error>>, Error> {
        let need = Item::split(&batch[0].key).0.map(String::from);
        let ids: Vec<_> = batch
            .iter()
            .map(|item| Item::split(&item.key).1.to_owned())
            .collect();
        let parse = |mut guest: Guest| async move {
            let run = guest.run();
            Ok(guest
                .parse(need, ids)
                .await?
                .map(|results| (results, run.facts().read_language)))
        };
        let (results, read_language) = self.call(plugin, "parse", parse).await?;
        if results.len() != batch.len() {
            return Err(Error::Other(
                "the plugin's answer does not have one result for each id".into(),
            ));
        }
        if read_language {
            let circumstances = Circumstances::of(plugin);
            batch
                .iter_mut()
                .for_each(|item| item.revision = circumstances.localized(item.revision));
        }
        Ok(results)
    }

    /// Its errors do not name the plugin, as whoever passes them on does that.
    async fn call<T, Answer>(
        &self,
        plugin: &Plugin,
        name: &str,
        export: impl FnOnce(Guest) -> Answer + Clone + Send + 'static,
    ) -> Result<T, Error>
    where
        T: Send + 'static,
        Answer: Future<Output = wasmtime::Result<Result<T, Error>>> + Send,
    {
        let invocation = Invocation {
            invoker: &self.invoker,
            view: &View {
                snapshot: &self.invoker.registry.now(),
                rights: Rights::Background,
            },
            caller: &Caller::local(self.roots().clone()),
            plugin,
            call: (INDEXING, name),
            index: None,
        };
        invocation
            .run(export, Ok)
            .await
            .map_err(|failure| match failure {
                Failure::Error(error) => plugin.unblame(error),
                other => Error::Other(other.into_text()),
            })
    }
}

fn rows(plugin: &Plugin, item: &Item, result: Result<Vec<Document>, Error>) -> Rows {
    let documents = match result {
        Ok(documents) => documents,
        // The network may be back by the next listing.
        Err(error) if Item::split(&item.key).0.is_none() => {
            return Rows::skipped(
                &Item {
                    revision: 0,
                    ..item.clone()
                },
                &reason(plugin, error),
            );
        }
        Err(error) => return skipped(plugin, item, error),
    };
    let rows = || {
        if documents.len() > MOST_DOCUMENTS {
            return Err(Error::TooLarge(format!(
                "it has more than {MOST_DOCUMENTS} documents"
            )));
        }
        let documents = documents.into_iter().map(|document| vet(plugin, document));
        Ok(Rows::of(item, documents.collect::<Result<_, _>>()?)?)
    };
    rows().unwrap_or_else(|error| skipped(plugin, item, error))
}

fn skipped(plugin: &Plugin, item: &Item, error: Error) -> Rows {
    let revision = Circumstances::of(plugin).skipped(item.revision);
    Rows::skipped(
        &Item {
            revision,
            ..item.clone()
        },
        &reason(plugin, error),
    )
}

fn reason(plugin: &Plugin, error: Error) -> String {
    let why = plugin.redacted(error.into_text());
    // A command's crash comes with a backtrace, which is no reason.
    let why = why
        .split("\nerror while executing")
        .next()
        .unwrap_or_default();
    text::clip(&text::one_line(why), LONGEST_REASON).into()
}

/// Holds a document to the plugin's own URIs, and keeps its secrets out of the index.
fn vet(plugin: &Plugin, mut document: Document) -> Result<search::Document, Error> {
    let Document { uri, fields, .. } = &document;
    let prefixes = &plugin.code.manifest.uri_prefixes;
    if uri.len() > LONGEST_URI || !prefixes.iter().any(|prefix| uri.starts_with(prefix)) {
        return Err(Error::Other(format!(
            "the plugin gave it a URI that is longer than {LONGEST_URI} bytes, or not under one of its prefixes"
        )));
    }
    let depth = plugin.entry.limits.json_depth;
    if fields
        .as_ref()
        .is_some_and(|fields| json::too_deep(fields.as_bytes(), depth))
    {
        return Err(Error::TooLarge(format!(
            "its fields nest deeper than {depth} levels (limits.json_depth)"
        )));
    }

    // Before a snippet can cut one in two. All else is blanked on its way out, as any answer is.
    if !plugin.effective.grants.secrets.is_empty() {
        let sections = document.sections.iter_mut();
        let texts = sections.flat_map(|one| {
            [
                Some(&mut one.text),
                one.heading.as_mut(),
                one.place.as_mut(),
            ]
        });
        let warning = document
            .details
            .as_mut()
            .and_then(|details| details.warning.as_mut());
        (texts.chain([Some(&mut document.title), warning]).flatten())
            .for_each(|text| plugin.effective.redact(text));
    }
    Ok(document.into())
}
