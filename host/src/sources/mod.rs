//! Keeps each source's index current, by calling its plugin's `document-source`.
//!
//! There is one [`Source`] for each plugin and each set of roots, so nothing that was indexed under
//! wide roots shows under narrow ones. Its `indexer` is a task of the host's, which outlives the request
//! that woke it. An update takes a `scan` of what there is, makes a `plan` of how that differs from the
//! index, and has the `parser` turn the difference into rows. With a model, its `embedder` follows and
//! adds the vectors. With OCR, its `recogniser` follows and reads the `scans`. The `table_loader` does for
//! `table-source` what the indexer does for documents. The `first_searches` need not wait for all of a first index.
//!
//! People whose tokens are limited to some folders share that source, and each sees a `limited` part of
//! it. `keys` explains why that is safe. The `sweep` takes deleted text out of every cache.

mod embedder;
mod feed;
mod first_searches;
mod indexer;
mod keys;
mod limited;
mod models;
mod parser;
mod parts;
mod plan;
mod recogniser;
mod revision;
mod scan;
mod scans;
mod source;
mod sweep;
mod table_loader;
mod unread;
mod updated;

pub use keys::Key;
pub use plan::Retry;
pub use recogniser::Recognised;
pub use source::{Interest, Source};

use crate::{
    caches::{self, CacheFolder, Label},
    config::Folders,
    index_status::IndexSource,
    invoke::Invoker,
    registry::Plugin,
    runtime::Purpose,
    scope::{Narrowing, Reach, Roots},
    search, text,
    wit::Error,
};
use parking_lot::Mutex;
use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

/// How many of a plugin's scopes keep their index open although nobody uses them.
const IDLE_SCOPES: usize = 4;
/// A server sweeps the caches this long after its start, and this long after a change.
const SWEEP_DELAY: Duration = Duration::from_secs(50);

pub struct Sources {
    invoker: Arc<Invoker>,
    models: Arc<models::Models>,
    /// The most recently used last.
    open: Mutex<Vec<Arc<Source>>>,
}

/// What a source is of. Two with equal keys would index the same documents in the same way.
#[derive(Clone)]
struct Identity {
    plugin: String,
    reach: Reach,
    /// Names the index on disk.
    cache_key: String,
    /// That, and what only decides which items are parsed again, such as the limits and the language.
    key: String,
}

impl Identity {
    fn of(plugin: &Plugin, reach: Reach) -> Self {
        let (effective, grants) = (&plugin.effective, &plugin.effective.grants);
        let format = (search::FORMAT, env!("CARGO_PKG_VERSION"));
        // A terminal and a client often differ in language. Only what depends on it is parsed again.
        let settings = Vec::from_iter(grants.settings.iter().filter(|(name, _)| *name != "lang"));
        // Two configs that list different folders would keep parsing each other's files again.
        let team = (!effective.listed_folders.is_empty()).then_some(&effective.config_file);
        let cache_key = text::key((format, plugin.scope(&reach).key(), settings, team));
        let options = grants
            .folders
            .values()
            .map(|grant| (grant.poll, grant.download));
        let key = text::key((
            &cache_key,
            plugin.entry.limits,
            Vec::from_iter(options),
            grants.settings.get("lang"),
            &effective.listed_folders,
        ));
        Self {
            plugin: plugin.name().into(),
            reach,
            cache_key,
            key,
        }
    }

    /// With no list of folders, if the list leaves nothing out. Whoever opens a source first then
    /// makes no difference to how it is parsed.
    fn widened(self, plugin: &Plugin) -> Self {
        if self.reach.read == Folders::All {
            return self;
        }
        let unlimited = Self::of(plugin, self.reach.unlimited());
        if unlimited.key == self.key {
            unlimited
        } else {
            self
        }
    }

    fn is_of(&self, plugin: &Plugin) -> bool {
        plugin.name() == self.plugin && Self::of(plugin, self.reach.clone()).key == self.key
    }
}

impl Sources {
    pub fn new(invoker: Arc<Invoker>) -> Arc<Self> {
        let sources = Arc::new(Self {
            models: models::Models::new(invoker.registry.clone()),
            invoker,
            open: Mutex::default(),
        });
        if sources.invoker.registry.runtime.purpose == Purpose::Server {
            tokio::spawn(sources.clone().keep_sweeping());
        }
        sources
    }

    /// The whole source under these roots, with every person's documents. None for a plugin that does
    /// not export `document-source`.
    pub fn unlimited(&self, plugin: &Plugin, roots: &Roots) -> Option<Arc<Source>> {
        let reach = Reach::local(roots.clone()).unlimited();
        (plugin.code.exports.document_source).then(|| self.open(Identity::of(plugin, reach)))
    }

    /// The plugin's index as far as a caller may read it.
    pub fn index_for(
        self: &Arc<Self>,
        plugin: &Plugin,
        reach: &Reach,
    ) -> Option<Arc<dyn IndexSource>> {
        if !plugin.code.exports.document_source {
            return None;
        }
        let reach = Reach::reading(reach.roots.clone(), reach.read.clone());
        let (scope, identity) = (plugin.scope(&reach), Identity::of(plugin, reach));
        let mut needs = plugin.effective.grants.folders.keys();
        let shares = !identity.reach.read.listed().is_empty()
            && scope.narrowing() == Some(Narrowing::Token)
            && needs.any(|need| scope.folder(need).is_ok());
        if !shares {
            return Some(self.open(identity.widened(plugin)));
        }
        Some(Arc::new(limited::LimitedSource {
            sources: self.clone(),
            shared: self.unlimited(plugin, &identity.reach.roots)?,
            identity,
            scope,
            own: OnceLock::new(),
        }))
    }

    fn open(&self, identity: Identity) -> Arc<Source> {
        let mut open = self.open.lock();
        let source = match open.iter().position(|source| source.key() == identity.key) {
            Some(index) => open.remove(index),
            None => {
                self.close_unused(&mut open, &identity.plugin);
                Source::start(self.invoker.clone(), self.models.clone(), identity)
            }
        };
        open.push(source.clone());
        source
    }

    /// Whether some source's last update failed, and another that is given `time` does not succeed.
    pub async fn any_fails(&self, time: Duration) -> bool {
        let loaded = self.invoker.registry.now();
        let mut failing = self.open.lock().clone();
        failing.retain(|source| {
            source.has_failed()
                && loaded
                    .plugins
                    .iter()
                    .any(|one| source.identity().is_of(one))
        });
        let updates = futures::future::join_all(failing.iter().map(|source| source.update()));
        tokio::time::timeout(time, updates).await.ok();
        failing.iter().any(|source| source.has_failed())
    }

    /// The cache folder of each index of this config, with its number of documents if it is open.
    pub fn indexes(&self) -> BTreeMap<PathBuf, Option<usize>> {
        let registry = &self.invoker.registry;
        let config = text::key(&registry.config().file);
        let is_own_index = |cache: &PathBuf| {
            CacheFolder::index_in(cache).exists()
                && Label::read(cache).is_some_and(|label| label.config == config)
        };
        let plugins = caches::children(&registry.runtime.services.caches);
        let stored = plugins.flat_map(|plugin| caches::children(&plugin));
        let mut all = BTreeMap::from_iter(stored.filter(is_own_index).map(|cache| (cache, None)));
        for (snapshot, cache) in self.open.lock().iter().filter_map(|source| source.latest()) {
            all.insert(cache, Some(snapshot.documents()));
        }
        all
    }

    /// Takes deleted and excluded text out of every cache, and evicts the caches that are not used.
    pub async fn sweep(&self) {
        let registry = self.invoker.registry.clone();
        let loaded = registry.now();
        let open = {
            let mut open = self.open.lock();
            self.close_unused(&mut open, "");
            open.clone()
        };
        let mut current = vec![];
        for source in open {
            if registry.runtime.purpose == Purpose::Command || source.has_clients() {
                current.extend(source.purge().await);
            }
        }
        let sweep = move || sweep::sweep(&registry.runtime.services, &loaded.config, &current);
        tokio::task::spawn_blocking(sweep).await.ok();
    }

    async fn keep_sweeping(self: Arc<Self>) {
        let registry = &self.invoker.registry;
        let (activity, mut configs) = (
            registry.runtime.services.snapshots.activity(),
            registry.snapshots(),
        );
        let mut delay = SWEEP_DELAY;
        loop {
            tokio::time::sleep(delay).await;
            configs.mark_unchanged();
            let start = Instant::now();
            self.sweep().await;
            // Very large indexes must not keep a core busy for as long as someone is editing.
            delay = SWEEP_DELAY.max(start.elapsed().min(SWEEP_DELAY) * 5);
            tokio::select! {
                () = activity.notified() => {}
                _ = configs.changed() => {}
            }
        }
    }

    /// Waits for the merges that are under way, which a command's exit would waste.
    pub async fn finish(&self) {
        let open = self.open.lock().clone();
        for source in open {
            source.finish().await;
        }
    }

    fn close_unused(&self, open: &mut Vec<Arc<Source>>, plugin: &str) {
        let loaded = self.invoker.registry.snapshots().borrow().clone();
        let mut scopes = open
            .iter()
            .filter(|source| source.identity().plugin == plugin)
            .count();
        open.retain(|source| {
            let identity = source.identity();
            let is_surplus = identity.plugin == plugin && scopes >= IDLE_SCOPES;
            let keep = Arc::strong_count(source) > 1
                || source.is_working()
                || !is_surplus && loaded.plugins.iter().any(|plugin| identity.is_of(plugin));
            scopes -= usize::from(!keep && identity.plugin == plugin);
            keep
        });
    }
}

/// Runs work that blocks on a thread of its own.
pub async fn blocking<T: Send + 'static, E: Into<Error> + Send + 'static>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, Error> {
    match tokio::task::spawn_blocking(work).await {
        Ok(outcome) => outcome.map_err(Into::into),
        Err(_) => Err(search::Error::Panicked.into()),
    }
}
