//! Serves a database need that was granted a spreadsheet or a folder of them, as by `--sales orders.csv`.

use super::Dispatcher;
use crate::{
    capability::sqlite::Spreadsheets,
    config::Folders,
    invoke::Caller,
    registry::{Plugin, Registry, View},
    runtime::Code,
    scope::{Reach, Roots, Scope},
    sources::Sources,
    tables::Catalog,
    wit::Error,
};
use futures::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use std::sync::Arc;

/// Keeps the code of the plugin that reads spreadsheets loaded from one query to the next.
pub type Readers = Mutex<Option<Arc<Code>>>;

#[derive(Clone)]
struct Granted {
    registry: Arc<Registry>,
    sources: Arc<Sources>,
    readers: Arc<Readers>,
    plugin: Plugin,
    scope: Scope,
}

impl Dispatcher {
    pub(super) fn spreadsheets(
        &self,
        view: &View<'_>,
        caller: &Caller,
        plugin: &Plugin,
    ) -> Option<Arc<dyn Spreadsheets>> {
        plugin
            .effective
            .grants
            .databases
            .values()
            .find(|grant| grant.reader.is_some())?;
        Some(Arc::new(Granted {
            registry: self.registry.clone(),
            sources: self.sources.clone(),
            readers: self.readers.clone(),
            scope: plugin.scope(&view.rights.reach(plugin.name(), &caller.roots)),
            plugin: plugin.clone(),
        }))
    }
}

impl Spreadsheets for Granted {
    fn tables(&self, need: &str) -> Option<BoxFuture<'static, Result<Arc<Catalog>, Error>>> {
        let (own, grant) = (
            self.clone(),
            self.scope
                .database(need)
                .ok()
                .filter(|grant| grant.reader.is_some())?
                .clone(),
        );
        let tables = async move {
            let reader = own
                .plugin
                .reader_of(&grant, &own.registry.runtime, &own.registry.config())
                .await;
            let reader = reader
                .map_err(|error| Error::Other(format!("cannot read spreadsheets: {error:#}")))?;
            *own.readers.lock() = Some(reader.code.clone());
            // A single file is all that its reader can reach of the folder.
            let reach = Reach::reading(Roots::Any, Folders::of([grant.path]));
            Ok(Catalog::new(vec![own.sources.tables(reader.into(), reach).await?]).into())
        };
        // A first use compiles the reader, which must not be lost if the call is stopped.
        Some(
            tokio::spawn(tables)
                .map(|ended| ended.unwrap_or_else(|error| Err(Error::Other(error.to_string()))))
                .boxed(),
        )
    }
}
