//! Calls a plugin's `document-source`, and makes rows of its answers.

use super::{
    keys::{Key, failure_key},
    plan::Job,
    revision::ParseSettings,
    scans,
    source::Shared,
};
use crate::{
    capability::{Run, Services},
    config::Folders,
    invoke::{INDEXING, Invoker},
    json,
    registry::Plugin,
    runtime::Guest,
    scope::Reach,
    search::{self, Item, Rows},
    text,
    wit::{Error, document_source::Contents, documents::Document},
};
use parking_lot::Mutex;
use std::{path::PathBuf, sync::Arc};

/// One call parses at most this many files, or this many bytes of them.
const BATCH_ITEMS: usize = 64;
const BATCH_BYTES: u64 = 512 << 10;
const MOST_DOCUMENTS: usize = 100_000;
const LONGEST_URI: usize = 16_000;
const LONGEST_REASON: usize = 400;
/// Stands in the index in place of a reason, for a file that the plugin did not recognise.
pub const UNREAD: &str = "(unread)";

#[derive(Clone)]
pub struct Parser {
    pub invoker: Arc<Invoker>,
    pub shared: Arc<Shared>,
}

/// What became of one job.
pub struct Parsed {
    /// The key of its file, if it is a part of one and has failed. `rows` then has that file's failure.
    pub spoils: Option<String>,
    /// Its documents, or its failure.
    pub rows: Rows,
    /// The key of an earlier failure that no longer holds.
    pub cleared: Option<String>,
    /// It was hindered once more, which is no news.
    pub is_repeat: bool,
}

/// How a call to `parse` went, as far as that decides when its items are parsed again.
#[derive(Clone, Copy)]
struct Conditions {
    read_language: bool,
    /// By a time limit or a failing disk.
    was_hindered: bool,
    /// The call as a whole failed, and gave no result for each item.
    died: bool,
}

impl Parser {
    pub fn reach(&self) -> &Reach {
        &self.shared.identity.reach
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
        let (plugin, folders) = (self.plugin()?, self.reach().read.clone());
        let list = |guest: Guest| guest.list_contents(cursor);
        self.call(&plugin, folders, "list-contents", list).await
    }

    /// The rows of one of the `batches`. If the plugin dies on the batch, each job is tried alone, so
    /// that only the one at fault is skipped.
    pub async fn parse(self, batch: Vec<Job>) -> Result<Vec<Parsed>, Error> {
        let plugin = self.plugin()?;
        let (results, conditions) = self.try_parse(&plugin, &batch).await;
        if results.is_err() && batch.len() > 1 {
            let mut all = vec![];
            for job in batch {
                all.extend(Box::pin(self.clone().parse(vec![job])).await?);
            }
            return Ok(all);
        }
        let results = results.unwrap_or_else(|death| vec![Err(death)]);
        super::blocking(move || {
            // If the whole folder is away, that says nothing about any of its files.
            if let Some(need) = Key::parse(&batch[0].item.key).need
                && results.iter().any(Result::is_err)
            {
                let folder = plugin.scope(self.reach()).folder(need)?;
                self.services().snapshots.open(folder)?;
            }
            let parsed = |(job, mut result): (Job, Result<Vec<Document>, Error>)| {
                let recognised = self.shared.recognised(&plugin, &job.item);
                (result.iter_mut().flatten())
                    .for_each(|document| scans::fill(&plugin, document, &recognised));
                Parsed::new(&plugin, job, result, conditions)
            };
            Ok::<_, Error>(batch.into_iter().zip(results).map(parsed).collect())
        })
        .await
    }

    pub fn confined_to(&self, compartment: Option<&PathBuf>) -> Folders {
        match compartment {
            Some(folder) if self.reach().read.contain(folder) => Folders::of([folder.clone()]),
            _ => self.reach().read.clone(),
        }
    }

    async fn try_parse(
        &self,
        plugin: &Plugin,
        batch: &[Job],
    ) -> (Result<Vec<Result<Vec<Document>, Error>>, Error>, Conditions) {
        let need = Key::parse(&batch[0].item.key).need.map(String::from);
        let ids = batch.iter().map(|job| Key::parse(&job.item.key).id.into());
        let (ids, run) = (
            Vec::<String>::from_iter(ids),
            Arc::<Mutex<Option<Arc<Run>>>>::default(),
        );
        let started = run.clone();
        let part = batch[0].part.as_ref().map(|(part, _)| *part);
        let parse = move |mut guest: Guest| async move {
            *started.lock() = Some(guest.run());
            match (part, need) {
                (Some(part), Some(need)) => Ok(Ok(vec![
                    guest.parse_part(need, ids[0].clone(), part).await?,
                ])),
                (_, need) => guest.parse(need, ids).await,
            }
        };
        let folders = self.confined_to(batch[0].compartment.as_ref());
        let results = self.call(plugin, folders, "parse", parse).await;
        let run = run.lock().take();
        let conditions = Conditions {
            died: results.is_err(),
            read_language: run.as_ref().is_some_and(|run| run.facts().read_language),
            was_hindered: run.is_none_or(|run| run.facts().was_hindered),
        };
        let counted = |results: Vec<_>| match results.len() == batch.len() {
            true => Ok(results),
            false => Err(Error::Other(
                "the plugin's answer does not have one result for each id".into(),
            )),
        };
        (results.and_then(counted), conditions)
    }

    pub async fn call<T, Answer>(
        &self,
        plugin: &Plugin,
        folders: Folders,
        name: &str,
        export: impl FnOnce(Guest) -> Answer + Clone + Send + 'static,
    ) -> Result<T, Error>
    where
        T: Send + 'static,
        Answer: Future<Output = wasmtime::Result<Result<T, Error>>> + Send,
    {
        let place = (&self.reach().roots, folders);
        self.invoker
            .run_in_background(plugin, place, ((INDEXING, name), None), export)
            .await
    }
}

/// The jobs of a batch are all of one folder and one compartment, or of none.
pub fn batches(mut jobs: Vec<Job>) -> Vec<Vec<Job>> {
    let (mut batches, mut bytes) = (Vec::<Vec<Job>>::new(), 0);
    jobs.sort_by(|a, b| a.compartment.cmp(&b.compartment));
    for job in jobs {
        bytes += job.size;
        let fits = |batch: &&mut Vec<Job>| {
            Key::parse(&batch[0].item.key).need == Key::parse(&job.item.key).need
                && batch[0].compartment == job.compartment
                && batch[0].part.is_none()
                && job.part.is_none()
                && batch.len() < BATCH_ITEMS
                && bytes <= BATCH_BYTES
        };
        match batches.last_mut().filter(fits) {
            Some(batch) => batch.push(job),
            None => {
                bytes = job.size;
                batches.push(vec![job]);
            }
        }
    }
    batches
}

impl Parsed {
    /// For a result that did not come from `parse`.
    pub fn of(plugin: &Plugin, job: Job, result: Result<Vec<Document>, Error>) -> Self {
        let was_hindered = matches!(result, Err(Error::Other(_)));
        Self::new(
            plugin,
            job,
            result,
            Conditions {
                read_language: false,
                was_hindered,
                died: false,
            },
        )
    }

    fn new(
        plugin: &Plugin,
        job: Job,
        result: Result<Vec<Document>, Error>,
        conditions: Conditions,
    ) -> Self {
        let (settings, item) = (ParseSettings::of(plugin), &job.item);
        let failure = |revision, error| {
            let item = Item {
                key: failure_key(&item.key),
                revision,
                modified: jiff::Timestamp::now().as_nanosecond() as i64,
            };
            Self {
                rows: Rows::skipped(&item, &reason(plugin, error)),
                spoils: job.part.as_ref().map(|_| item.key.clone()),
                cleared: None,
                is_repeat: job.attempts > 0,
            }
        };
        let cleared = (job.has_failed && job.part.is_none()).then(|| failure_key(&item.key));
        let documents = match result {
            Ok(documents) => documents,
            Err(Error::Unsupported(why)) if why.is_empty() && job.part.is_none() => {
                return Self {
                    rows: Rows::skipped(item, UNREAD),
                    spoils: None,
                    cleared,
                    is_repeat: false,
                };
            }
            // This is no item's revision, so the next listing tries again. The network may be back by then.
            Err(error) if Key::parse(&item.key).need.is_none() && !conditions.died => {
                return failure(0, error);
            }
            Err(error) if conditions.was_hindered || matches!(error, Error::NotFound(_)) => {
                return failure(settings.failed(item.revision, job.attempts + 1), error);
            }
            Err(error) => return failure(settings.failed(item.revision, 0), error),
        };
        let mut stored = item.clone();
        if conditions.read_language {
            stored.revision = settings.localized(item.revision);
        }
        let stored = job.part.as_ref().map_or(&stored, |(_, own)| own);
        match rows(plugin, stored, documents, job.is_unsearchable) {
            Ok(rows) => Self {
                rows,
                spoils: None,
                cleared,
                is_repeat: false,
            },
            Err(error) => failure(settings.failed(item.revision, 0), error),
        }
    }
}

fn rows(
    plugin: &Plugin,
    item: &Item,
    documents: Vec<Document>,
    is_unsearchable: bool,
) -> Result<Rows, Error> {
    if documents.len() > MOST_DOCUMENTS {
        return Err(Error::TooLarge(format!(
            "it has more than {MOST_DOCUMENTS} documents"
        )));
    }
    let vetted = documents.into_iter().map(|document| {
        let mut document = vet(plugin, document)?;
        document.details.unsearchable |= is_unsearchable;
        Ok(document)
    });
    Ok(Rows::of(item, vetted.collect::<Result<_, Error>>()?)?)
}

pub fn reason(plugin: &Plugin, error: Error) -> String {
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
