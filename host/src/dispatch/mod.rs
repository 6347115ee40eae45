//! A request's way into a plugin: tools, resources, prompts and completions.
//!
//! The [`Dispatcher`] merges the loaded plugins into one server. Requests and results are MCP's JSON,
//! whatever the protocol version or transport, so the command line uses this layer as it is.

mod completions;
mod prompts;
mod resources;
mod routing;
mod search;
mod tools;

pub use completions::Reference;

use crate::{
    changes::Changes,
    invoke::{Audit, Invoker},
    registry::{ConfigSource, Registry},
    runtime::Runtime,
};
use anyhow::Result;
use std::sync::Arc;

pub struct Dispatcher {
    pub registry: Arc<Registry>,
    pub invoker: Arc<Invoker>,
    pub changes: Arc<Changes>,
}

impl Dispatcher {
    /// Reads the config, and loads its plugins in the background.
    pub fn start(runtime: Runtime, source: ConfigSource) -> Result<Arc<Self>> {
        let registry = Registry::start(runtime, source)?;
        let invoker = Arc::new(Invoker {
            audit: Audit::open(&registry)?,
            registry: registry.clone(),
        });
        Ok(Arc::new(Self {
            changes: Changes::new(invoker.clone()),
            registry,
            invoker,
        }))
    }

    /// Leaves the caches so that they open quickly.
    pub fn close(&self) {
        self.registry.runtime.services.databases.close();
    }
}
