//! A request's way into a plugin: tools, resources, prompts and completions.
//!
//! The [`Dispatcher`] merges the loaded plugins into one server. Requests and results are MCP's JSON,
//! whatever the protocol version or transport, so the command line uses this layer as it is.

mod completions;
mod documents;
mod excerpt;
mod fetch;
mod health;
mod ids;
mod instructions;
mod prompts;
mod resources;
mod routing;
mod search;
mod search_arguments;
mod spreadsheets;
mod tables;
mod tools;

pub use completions::Reference;
pub use documents::await_index;

use crate::{
    changes::Changes,
    index_status::IndexSource,
    invoke::{Audit, Caller, Invocation, Invoker},
    registry::{ConfigSource, Plugin, Registry, View},
    runtime::Runtime,
    scope::{Reach, Rights, Scope},
    sources::Sources,
};
use anyhow::Result;
use std::sync::Arc;
use tokio::sync::Semaphore;

pub struct Dispatcher {
    pub registry: Arc<Registry>,
    pub invoker: Arc<Invoker>,
    pub sources: Arc<Sources>,
    pub changes: Arc<Changes>,
    /// Bounds the documents that are read from indexes at once.
    reads: Semaphore,
    readers: Arc<spreadsheets::Readers>,
}

impl Dispatcher {
    /// Reads the config, and loads its plugins in the background.
    pub fn start(runtime: Runtime, source: ConfigSource) -> Result<Arc<Self>> {
        let registry = Registry::start(runtime, source)?;
        let invoker = Arc::new(Invoker {
            audit: Audit::open(&registry)?,
            registry: registry.clone(),
        });
        let sources = Sources::new(invoker.clone());
        Ok(Arc::new(Self {
            changes: Changes::new(invoker.clone(), sources.clone()),
            reads: Semaphore::new(registry.limits().concurrent_calls),
            readers: Arc::default(),
            sources,
            registry,
            invoker,
        }))
    }

    fn reach(&self, caller: &Caller, plugin: &Plugin) -> Reach {
        Rights::of(caller.token.as_ref(), &self.registry.config())
            .reach(plugin.name(), &caller.roots)
    }

    fn scope(&self, caller: &Caller, plugin: &Plugin) -> Scope {
        plugin.scope(&self.reach(caller, plugin))
    }

    /// As far as the caller may read it. None for a plugin that does not export `document-source`.
    fn index(&self, caller: &Caller, plugin: &Plugin) -> Option<Arc<dyn IndexSource>> {
        self.sources.index_for(plugin, &self.reach(caller, plugin))
    }

    fn invocation<'a>(
        &'a self,
        view: &'a View<'a>,
        caller: &'a Caller,
        plugin: &'a Plugin,
        call: (&'a str, &'a str),
    ) -> Invocation<'a> {
        let index =
            (self.sources).index_for(plugin, &view.rights.reach(plugin.name(), &caller.roots));
        Invocation {
            invoker: &self.invoker,
            view,
            caller,
            plugin,
            call,
            index,
            spreadsheets: self.spreadsheets(view, caller, plugin),
        }
    }

    /// For the end of a command: lets the indexes finish their merges, and closes the caches.
    pub async fn finish(&self) {
        self.registry.runtime.services.history.close().await;
        self.sources.finish().await;
        self.close();
    }

    /// Leaves the caches so that they open quickly.
    pub fn close(&self) {
        self.registry.runtime.services.databases.close();
    }
}
