//! The `index-lists` import.

use crate::{
    capability::Imports,
    wit::{
        Error,
        index::{EntryTasks, Facet, Filter, Order, Snapshot, ValueCount},
        index_lists::Host,
    },
};
use wasmtime::{Result, component::Resource};

impl Host for Imports {
    async fn list_values(
        &mut self,
        handle: Resource<Snapshot>,
        facet: Facet,
        filter: Filter,
        after: Option<String>,
    ) -> Result<Result<Vec<ValueCount>, Error>> {
        self.on_corpus(&handle, |corpus| {
            let counts = corpus.list_values(&facet.into(), &filter.into(), after.as_deref())?;
            Ok(counts.into_iter().map(Into::into).collect())
        })
    }

    async fn select_tasks(
        &mut self,
        handle: Resource<Snapshot>,
        filter: Filter,
        query: Option<String>,
        order: Option<Order>,
        after: Option<String>,
        limit: u32,
    ) -> Result<Result<Vec<EntryTasks>, Error>> {
        let (filter, order) = (filter.into(), order.map(Into::into));
        self.on_corpus(&handle, |corpus| {
            let page = corpus.select_tasks(
                (&filter, query.as_deref()),
                order.as_ref(),
                after.as_deref(),
                limit as usize,
            )?;
            let page = page.into_iter().map(|(entry, tasks)| EntryTasks {
                entry: entry.into(),
                tasks: tasks.into_iter().map(Into::into).collect(),
            });
            Ok(page.collect())
        })
    }
}
