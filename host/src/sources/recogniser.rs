//! Has OCR read the scanned pages of one index's documents, and has the indexer fill in their text.
//!
//! The index says what is left to do: a document with such pages has the key [`WAITING`].

use super::{
    blocking,
    keys::Key,
    parser::Parser,
    scans::{self, Texts, WAITING},
};
use crate::{
    ocr::{self, Page},
    registry::Plugin,
    runtime::{Guest, Purpose},
    search::{Condition, Corpus, Entry, Facet, Filter, Item, Snapshot, Stop, Values},
    wit::Error,
};
use futures::{StreamExt, stream};
use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

/// The pages of a long file become searchable at this interval.
const FILL_INTERVAL: Duration = Duration::from_secs(30);
/// After Tesseract could not be run, as when it is not installed.
const RETRY_AFTER: Duration = Duration::from_secs(60);
const DOCUMENTS_AT_ONCE: usize = 5000;

#[derive(Clone)]
pub struct Recogniser {
    parser: Parser,
    /// The keys and revisions of the items that this process could not read in full. It is locked while one runs.
    tried: Arc<tokio::sync::Mutex<HashSet<(String, u64)>>>,
}

#[derive(Default)]
pub struct Recognised {
    /// The pages that Tesseract read, and those whose text was already kept.
    pub read: usize,
    pub kept: usize,
    /// The file and place of each page that could not be read, with the reason.
    pub failures: Vec<String>,
}

/// One file or item, with the URI and the place of each of its scans.
struct Work {
    key: String,
    revision: u64,
    pages: Vec<(String, String)>,
}

impl Recogniser {
    pub fn new(parser: Parser) -> Self {
        Self {
            parser,
            tried: Arc::default(),
        }
    }

    fn is_server(&self) -> bool {
        self.parser.invoker.registry.runtime.purpose == Purpose::Server
    }

    /// In a server, runs after each update of the index.
    pub async fn follow(self) {
        let mut outcomes = self.parser.shared.outcome.subscribe();
        while self.is_server() && outcomes.changed().await.is_ok() {
            let name = &self.parser.shared.identity.plugin;
            match self.run(&|_, _| {}).await {
                Ok(outcome) => outcome
                    .failures
                    .iter()
                    .for_each(|why| tracing::warn!("{name}: OCR: {why}")),
                Err(error) => {
                    tracing::warn!("{name}: OCR: {}", error.into_text());
                    tokio::time::sleep(RETRY_AFTER).await;
                    outcomes.mark_changed();
                }
            }
        }
    }

    pub async fn run(&self, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Recognised, Error> {
        let (mut outcome, mut tried) = (Recognised::default(), self.tried.lock().await);
        let Some(plugin) = self
            .parser
            .plugin()
            .ok()
            .filter(|plugin| plugin.ocr_languages().is_some())
        else {
            return Ok(outcome);
        };
        while let Some((snapshot, _)) = self.parser.shared.latest() {
            let own = plugin.clone();
            let mut all = blocking(move || waiting(&own, &snapshot)).await?;
            all.retain(|work| !tried.contains(&(work.key.clone(), work.revision)));
            if all.is_empty() {
                break;
            }
            ocr::check(plugin.ocr_languages().unwrap_or_default())
                .await
                .map_err(Error::Other)?;
            let done = |outcome: &Recognised| outcome.read + outcome.kept + outcome.failures.len();
            let total = done(&outcome) + all.iter().map(|work| work.pages.len()).sum::<usize>();
            for work in all {
                if self.parser.shared.state.lock().is_unwanted() {
                    return Ok(outcome);
                }
                self.read(&plugin, &work, &mut outcome, &|outcome| {
                    progress(done(outcome), total)
                })
                .await?;
                if self
                    .parser
                    .shared
                    .latest()
                    .is_none_or(|(now, _)| is_waiting(&plugin, &now, &work.key))
                {
                    tried.insert((work.key, work.revision));
                }
            }
        }
        Ok(outcome)
    }

    async fn read(
        &self,
        plugin: &Plugin,
        work: &Work,
        outcome: &mut Recognised,
        progress: &(dyn Fn(&Recognised) + Sync),
    ) -> Result<(), Error> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let read = |page: (String, String)| async move {
            (self.page(plugin, &work.key, page.1.clone()).await, page)
        };
        let mut pages = stream::iter(work.pages.clone())
            .map(read)
            .buffer_unordered(if self.is_server() {
                cores.div_ceil(4)
            } else {
                cores
            })
            .boxed();
        let (mut texts, mut filled) = (Texts::new(), Instant::now());
        while let Some((result, page)) = pages.next().await {
            match result {
                Ok((text, was_kept)) => {
                    *if was_kept {
                        &mut outcome.kept
                    } else {
                        &mut outcome.read
                    } += 1;
                    texts.insert(page, text);
                }
                Err(error) => outcome.failures.push(format!(
                    "{}, {}: {}",
                    Key::parse(&work.key).id,
                    page.1,
                    error.into_text()
                )),
            }
            progress(outcome);
            if filled.elapsed() > FILL_INTERVAL {
                self.fill(work, texts.clone()).await?;
                filled = Instant::now();
            }
        }
        self.fill(work, texts).await
    }

    async fn fill(&self, work: &Work, texts: Texts) -> Result<(), Error> {
        let shared = &self.parser.shared;
        {
            let mut state = shared.state.lock();
            state.recognised = Some((work.key.clone(), work.revision, texts.into()));
            state.due_again.insert(work.key.clone());
        }
        shared.update().await.map(drop)
    }

    /// Its text, and whether that was already kept.
    async fn page(
        &self,
        plugin: &Plugin,
        key: &str,
        place: String,
    ) -> Result<(String, bool), Error> {
        let key = Key::parse(key);
        let top = key
            .need
            .and_then(|need| plugin.effective.grants.folders.get(need))
            .map(|grant| &grant.path);
        let (origin, folders) = (
            (key.need.map(String::from), key.id.to_owned()),
            self.parser
                .confined_to(top.and_then(|top| key.compartment(top)).as_ref()),
        );
        let scan = move |guest: Guest| guest.scan(origin, place);
        let pixels = (self.parser.invoker)
            .run_in_background(
                plugin,
                (&self.parser.reach().roots, folders),
                (("page-images", "scan"), None),
                scan,
            )
            .await?;
        let page = Page {
            pixels,
            languages: plugin.ocr_languages().unwrap_or_default().into(),
            plugin: plugin.name().into(),
            file: top.map(|top| top.join(key.id)),
        };
        page.text(&self.parser.services().caches, self.is_server())
            .await
            .map_err(|error| Error::Other(format!("{error:#}")))
    }
}

fn key_of(plugin: &Plugin, entry: &Entry) -> String {
    let effective = &plugin.effective;
    match entry
        .need
        .as_ref()
        .and_then(|need| effective.grants.folders.get_key_value(need))
    {
        Some((need, grant)) => {
            Key::of_file(need, &grant.path, &entry.id, &effective.listed_folders)
        }
        None => Item::key(None, &entry.id),
    }
}

fn entries(corpus: &Corpus<'_>) -> crate::search::Result<impl Iterator<Item = Entry> + use<>> {
    let condition = Condition {
        facet: Facet::Key(WAITING.into()),
        values: Values::StartingWith(String::new()),
    };
    let filter = Filter {
        conditions: vec![condition],
        ..Filter::default()
    };
    Ok(corpus
        .select((&filter, None), None, None, DOCUMENTS_AT_ONCE)?
        .1
        .into_iter()
        .map(|(entry, _)| entry))
}

fn is_waiting(plugin: &Plugin, snapshot: &Snapshot, key: &str) -> bool {
    entries(&Corpus::new([snapshot], Stop(&|| false)))
        .is_ok_and(|mut all| all.any(|entry| key_of(plugin, &entry) == key))
}

/// The newest first.
fn waiting(plugin: &Plugin, snapshot: &Snapshot) -> crate::search::Result<Vec<Work>> {
    let (corpus, mut all) = (Corpus::new([snapshot], Stop(&|| false)), Vec::<Work>::new());
    for entry in entries(&corpus)? {
        let key = key_of(plugin, &entry);
        let Some(((_, document), record)) = corpus.get(&entry.uri)?.zip(snapshot.record(&key)?)
        else {
            continue;
        };
        let pages = scans::places(document.details.extra.as_deref())
            .into_iter()
            .map(|place| (entry.uri.clone(), place));
        match all.iter_mut().find(|work| work.key == key) {
            Some(work) => work.pages.extend(pages),
            None => all.push(Work {
                revision: record.revision,
                key,
                pages: pages.collect(),
            }),
        }
    }
    Ok(all)
}
