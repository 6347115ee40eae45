//! Which plugins are loaded, and which of them owns a name or URI.
//!
//! The [`Registry`] loads a [`Plugin`] for each config entry, reloads it when a file changes, and
//! publishes the result as a [`Snapshot`]. A request takes one snapshot, and sees it through the
//! [`View`] that its token allows.

pub mod convert;
pub mod host_tools;
mod listings;
mod load;
mod plugin;
mod reload;
mod snapshot;
mod view;

pub use listings::{Listings, name_of};
pub use plugin::Plugin;
pub use snapshot::{Problem, Snapshot};
pub use view::View;

use crate::{
    config::{Config, Limits},
    messages::List,
    runtime::Runtime,
};
use anyhow::Result;
use parking_lot::Mutex;
use std::{sync::Arc, time::Duration};
use tokio::{
    sync::{Notify, broadcast, watch},
    time::Instant,
};

/// How long after the start a list waits for plugins that are still compiling. Some clients ignore
/// list-changed notifications, so the first list should be whole.
const PATIENCE: Duration = Duration::from_secs(25);

/// Reads the config anew, with the flags applied.
pub type ConfigSource = Box<dyn Fn() -> Result<Config> + Send + Sync>;

/// A plugin's word that one of its lists changed. It is for those who share the token and the scope
/// of the call that said so.
#[derive(Clone)]
pub struct Announcement {
    pub list: List,
    /// The bearer's key.
    pub token: Option<String>,
    pub plugin: String,
    /// The scope's key.
    pub scope: String,
}

pub struct Registry {
    pub runtime: Runtime,

    source: ConfigSource,
    snapshot: watch::Sender<Arc<Snapshot>>,
    loading: Mutex<reload::Loading>,
    /// Asks for a reload although no file has changed.
    stale: Notify,
    announcements: broadcast::Sender<Announcement>,
    started: Instant,
}

impl Registry {
    /// Reads the config, and loads its plugins in the background.
    pub fn start(runtime: Runtime, source: ConfigSource) -> Result<Arc<Self>> {
        let (config, loading) = reload::Loading::first(&source)?;
        let registry = Arc::new(Self {
            runtime,

            source,
            snapshot: watch::Sender::new(Arc::new(Snapshot::empty(config.clone()))),
            loading: Mutex::new(loading),
            stale: Notify::new(),
            announcements: broadcast::Sender::new(256),
            started: Instant::now(),
        });
        registry.begin(config);
        Ok(registry)
    }

    /// The plugins as they are now, with any change to the config applied.
    pub fn now(self: &Arc<Self>) -> Arc<Snapshot> {
        self.reload_if_config_changed();
        self.snapshot.borrow().clone()
    }

    /// Each snapshot, as it is published.
    pub fn snapshots(&self) -> watch::Receiver<Arc<Snapshot>> {
        self.snapshot.subscribe()
    }

    pub fn announcements(&self) -> broadcast::Receiver<Announcement> {
        self.announcements.subscribe()
    }

    /// Has the plugin list again, and passes the announcement on.
    pub fn announce(&self, plugin: &Plugin, announcement: Announcement) {
        for read_only in [false, true] {
            self.runtime
                .compile_cache
                .remove(&plugin.list_key(read_only), "offer");
        }
        self.stale.notify_one();
        self.announcements.send(announcement).ok();
    }

    /// The config in force.
    pub fn config(&self) -> Arc<Config> {
        self.snapshot.borrow().config.clone()
    }

    /// The server's own limits.
    pub fn limits(&self) -> Limits {
        self.snapshot.borrow().config.limits
    }

    /// The plugins once every one has loaded or failed.
    pub async fn loaded(&self) -> Arc<Snapshot> {
        self.when(|snapshot| snapshot.pending.is_empty()).await
    }

    /// The plugins to list. It waits for all of them to load, unless one takes very long.
    pub async fn to_list(self: &Arc<Self>) -> Arc<Snapshot> {
        self.reload_if_config_changed();
        let deadline = (self.started + PATIENCE).max(Instant::now() + Duration::from_millis(200));
        tokio::time::timeout_at(deadline, self.loaded())
            .await
            .unwrap_or_else(|_| self.snapshot.borrow().clone())
    }

    /// The same, once those that could not start have been tried again.
    pub async fn to_search(self: &Arc<Self>) -> Arc<Snapshot> {
        if self.now().awaits_retry() {
            self.retry();
            // Those that serve must not wait for one that takes long to fail.
            tokio::time::timeout(self.limits().source_time, self.loaded())
                .await
                .ok();
        }
        self.to_list().await
    }

    /// The plugins as soon as they have what a request wants, or have all loaded without it.
    pub async fn with(self: &Arc<Self>, wanted: impl Fn(&Snapshot) -> bool) -> Arc<Snapshot> {
        if !wanted(&self.now()) {
            self.retry();
        }
        self.when(|snapshot| snapshot.pending.is_empty() || wanted(snapshot))
            .await
    }

    async fn when(&self, ready: impl Fn(&Snapshot) -> bool) -> Arc<Snapshot> {
        let mut snapshots = self.snapshot.subscribe();
        snapshots
            .wait_for(|snapshot| ready(snapshot))
            .await
            .expect("the sender is in `self`")
            .clone()
    }
}
