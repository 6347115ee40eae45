//! Keeps each source's index current, by calling its plugin's `document-source`.
//!
//! There is one [`Source`] for each plugin and scope, so nothing that was indexed under wide roots
//! shows under narrow ones. Its `indexer` is a task of the host's, which outlives the request that
//! woke it. An update takes a `survey` of what there is, compares that with the index, and has the
//! `parser` turn what differs into rows. With a model, its `embedder` follows and adds the vectors.

mod embedder;
mod indexer;
mod models;
mod parser;
mod source;
mod survey;

pub use source::{Interest, Source};

use crate::{
    index_status::IndexSource, invoke::Invoker, registry::Plugin, scope::Roots, search, text,
    wit::Error,
};
use parking_lot::Mutex;
use std::sync::Arc;

/// How many of a plugin's scopes keep their index open although nobody uses them.
const IDLE_SCOPES: usize = 4;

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
    roots: Roots,
    /// Names the index on disk.
    cache_key: String,
    /// That, and what only decides which items are parsed again: the limits and the language.
    key: String,
}

impl Identity {
    fn of(plugin: &Plugin, roots: &Roots) -> Self {
        let grants = &plugin.effective.grants;
        let format = (search::FORMAT, env!("CARGO_PKG_VERSION"));
        // A terminal and a client often differ in language. Only what depends on it is parsed again.
        let settings: Vec<_> = grants
            .settings
            .iter()
            .filter(|(name, _)| *name != "lang")
            .collect();
        let cache_key = text::key((format, plugin.scope(roots, true).key(), settings));
        let polled: Vec<_> = grants.folders.values().map(|grant| grant.poll).collect();
        let key = text::key((
            &cache_key,
            plugin.entry.limits,
            polled,
            grants.settings.get("lang"),
        ));
        Self {
            plugin: plugin.name().into(),
            roots: roots.clone(),
            cache_key,
            key,
        }
    }

    fn is_of(&self, plugin: &Plugin) -> bool {
        plugin.name() == self.plugin && Self::of(plugin, &self.roots).key == self.key
    }
}

impl Sources {
    pub fn new(invoker: Arc<Invoker>) -> Arc<Self> {
        Arc::new(Self {
            models: models::Models::new(invoker.registry.clone()),
            invoker,
            open: Mutex::default(),
        })
    }

    /// None for a plugin that does not export `document-source`.
    pub fn get(&self, plugin: &Plugin, roots: &Roots) -> Option<Arc<Source>> {
        let identity = plugin
            .code
            .exports
            .document_source
            .then(|| Identity::of(plugin, roots))?;
        let mut open = self.open.lock();
        let source = match open.iter().position(|source| source.key() == identity.key) {
            Some(index) => open.remove(index),
            None => {
                self.close_unused(&mut open, plugin.name());
                Source::start(self.invoker.clone(), self.models.clone(), identity)
            }
        };
        open.push(source.clone());
        Some(source)
    }

    /// What the `index` import of a call to this plugin reaches.
    pub fn index_for(&self, plugin: &Plugin, roots: &Roots) -> Option<Arc<dyn IndexSource>> {
        self.get(plugin, roots).map(|source| source as _)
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
