//! Whether every configured source can be read.

use super::Dispatcher;
use crate::{
    capability::Services,
    registry::Plugin,
    scope::{Reach, Roots},
};
use std::{sync::Arc, time::Duration};
use tokio::{sync::Semaphore, time::timeout};

/// A source that takes longer to answer than this counts as unreadable.
const PATIENCE: Duration = Duration::from_secs(2);

/// Anyone may ask, and a network drive that hangs holds a thread for each look at it.
static LOOKS: Semaphore = Semaphore::const_new(2);

impl Dispatcher {
    pub async fn can_read_sources(&self) -> bool {
        let loaded = self.registry.now();
        let local = loaded.view(&None);
        // While a plugin that could not start is tried again, it has no problem to show yet.
        if local.unstarted().any(|problem| problem.entry.reads_data())
            || loaded
                .config
                .entries
                .iter()
                .any(|entry| entry.enabled && !entry.faults.is_empty())
        {
            return false;
        }
        let (plugins, services) = (
            loaded.plugins.clone(),
            self.registry.runtime.services.clone(),
        );
        let look = async {
            let permit = LOOKS.acquire().await.ok()?;
            let look = move || {
                (
                    plugins.iter().all(|plugin| opens(&services, plugin)),
                    permit,
                )
                    .0
            };
            tokio::task::spawn_blocking(look).await.ok()
        };
        timeout(PATIENCE, look).await == Ok(Some(true)) && !self.sources.any_fails(PATIENCE).await
    }
}

/// Whether the plugin's folders and databases open.
fn opens(services: &Services, plugin: &Arc<Plugin>) -> bool {
    let (scope, grants) = (
        plugin.scope(&Reach::local(Roots::Any)),
        &plugin.effective.grants,
    );
    let lists = |need: &String| {
        let opened = scope
            .folder(need)
            .and_then(|folder| services.snapshots.open(folder));
        opened.is_ok_and(|folder| folder.top.dir.entries().is_ok())
    };
    // Closing a database's file would drop the locks that SQLite holds on it in this process.
    let exists = |need: &String| scope.database(need).is_ok_and(|grant| grant.path.exists());
    grants.folders.keys().all(lists) && grants.databases.keys().all(exists)
}
