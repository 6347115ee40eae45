//! What the readers of an index know of it: how far it has got, and what it lacks.
//!
//! `sources` keeps the indexes, and the `index` import reads them. These types let the import wait
//! for an index without depending on the code that calls plugins.

use crate::{
    search::{self, Meaning, Mode},
    text,
    wit::Error,
};
use futures::future::BoxFuture;
use parking_lot::Mutex;
use std::{collections::HashMap, sync::Arc, time::Duration};

/// How often a call that waits for the index reports its progress.
pub const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const SKIPPED_SHOWN: usize = 5;

/// Whoever keeps a plugin's index current, in the scope of one call.
pub trait IndexSource: Send + Sync {
    /// The index, once it has every change so far.
    fn current(&self) -> BoxFuture<'_, Result<Arc<Indexed>, Error>>;
    /// Likewise, but None at once during a first index that may have `enough_for` a search before it ends.
    fn current_unless_first(&self) -> BoxFuture<'_, Result<Option<Arc<Indexed>>, Error>> {
        Box::pin(async { self.current().await.map(Some) })
    }
    /// The current index or, with a query, a part of a first one that has all its hits.
    fn enough_for<'a>(
        &'a self,
        _query: Option<&'a str>,
    ) -> BoxFuture<'a, Result<Arc<Indexed>, Error>> {
        self.current()
    }
    /// What an update that is under way has stored, and for how long it has been running.
    fn so_far(&self) -> Option<(Arc<Indexed>, Duration)>;
    /// When a source that no file tells of its changes is due to be asked again.
    fn expiry(&self) -> Option<std::time::Instant>;
    /// What there is to search that index by meaning with.
    fn embedding(&self) -> BoxFuture<'_, Embedding>;
    /// How many files or items the indexer has parsed, and how many it has to.
    fn progress(&self) -> (usize, usize);
}

/// Waits for `work`, and calls `report` at each `PROGRESS_INTERVAL` meanwhile.
pub async fn reporting_progress<T>(work: impl Future<Output = T>, mut report: impl FnMut()) -> T {
    let mut work = std::pin::pin!(work);
    loop {
        match tokio::time::timeout(PROGRESS_INTERVAL, &mut work).await {
            Ok(result) => return result,
            Err(_) => report(),
        }
    }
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

/// An index at one moment, and what it lacks.
#[derive(Clone)]
pub struct Indexed {
    pub snapshot: Arc<search::Snapshot>,
    /// Each path or id, with the reason.
    pub skipped: Vec<(String, String)>,
    /// The files whose contents the plugin did not recognise.
    pub unread: Vec<String>,
    /// An update is still under way.
    pub is_partial: bool,
    /// How many files were not read because they are only in the cloud.
    pub online_only: usize,
    /// Why it could not be brought up to date.
    pub outdated: Option<String>,
}

impl Indexed {
    /// As the index of an update that is still under way. `state` says how far that has got.
    pub fn in_part(&self, state: String) -> Arc<Self> {
        Arc::new(Self {
            outdated: Some(state),
            is_partial: true,
            ..self.clone()
        })
    }

    pub fn cloud_notice(&self) -> Option<String> {
        let files = match self.online_only {
            0 => return None,
            1 => "1 file is".into(),
            count => format!("{count} files are"),
        };
        Some(format!(
            "{files} only in the cloud, and indexing downloads nothing, so such a file is missing or \
             may be out of date. To download them, add `download = true` to the folder's grant in the config."
        ))
    }

    /// All that the index lacks.
    pub fn notice(&self) -> Option<String> {
        self.notice_with(true)
    }

    /// Leaves out the skipped files unless `skipped_is_news`.
    pub fn notice_with(&self, skipped_is_news: bool) -> Option<String> {
        let shown = self.skipped.iter().take(SKIPPED_SHOWN);
        let mut reasons: Vec<_> = shown
            .map(|(path, why)| format!("{} ({why})", text::clip(path, 300)))
            .collect();
        if let Some(more @ 1..) = self.skipped.len().checked_sub(SKIPPED_SHOWN) {
            reasons.push(format!("and {more} more, which `notedock index` lists"));
        }
        let skipped = (skipped_is_news && !reasons.is_empty())
            .then(|| format!("Skipped, wholly or in part: {}.", reasons.join("; ")));
        let outdated = self
            .outdated
            .as_ref()
            .map(|why| format!("This may be out of date: {why}"));
        skipped
            .into_iter()
            .chain(self.cloud_notice())
            .chain(outdated)
            .reduce(|first, second| first + " " + &second)
    }
}

/// Which skipped files each client has been told of, by client and plugin.
#[derive(Default)]
pub struct Told(Mutex<HashMap<(String, String), String>>);

impl Told {
    /// Past this many, all clients are told again.
    const MOST: usize = 10_000;

    /// Whether the client has yet to be told of these files. From now on it counts as told. A request
    /// without a session may belong to any conversation, so it is always told.
    pub fn is_news(&self, client: Option<&str>, plugin: &str, indexed: &Indexed) -> bool {
        let Some(client) = client else { return true };
        let (mut told, key) = (self.0.lock(), (client.to_owned(), plugin.to_owned()));
        if indexed.skipped.is_empty() {
            told.remove(&key);
            return true;
        }
        if told.len() >= Self::MOST {
            told.clear();
        }
        let files = text::key(&indexed.skipped);
        told.insert(key, files.clone()) != Some(files)
    }
}
