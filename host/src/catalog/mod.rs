//! The loaded plugins, merged into one server. Requests and results are MCP's JSON, whatever the
//! protocol version or transport, so the command line uses this layer as it is.

mod audit;
mod caller;
mod completions;
mod feed;
mod follow;
mod invoke;
mod lineup;
mod load;
mod offer;
mod plugin;
mod prompts;
mod reload;
mod resources;
mod search;
mod shapes;
mod tools;

pub use caller::{Caller, Failure, Reply};
pub use completions::Reference;
pub use follow::{Event, Follower};
pub use lineup::{Lineup, Problem};
pub use offer::Offer;
pub use plugin::Plugin;

use crate::{
    config::{Config, Limits},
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

pub struct Catalog {
    pub runtime: Runtime,
    pub audit: audit::Audit,
    source: ConfigSource,
    lineup: watch::Sender<Arc<Lineup>>,
    loading: Mutex<reload::Loading>,
    /// Asks for a reload although no file has changed.
    stale: Notify,
    feeds: feed::Feeds,
    signals: broadcast::Sender<follow::Signal>,
    started: Instant,
}

impl Catalog {
    /// Reads the config, and loads its plugins in the background.
    pub fn start(runtime: Runtime, source: ConfigSource) -> Result<Arc<Self>> {
        let (config, loading) = reload::Loading::first(&source)?;
        let catalog = Arc::new(Self {
            runtime,
            audit: audit::Audit::open(config.audit_log.as_deref())?,
            source,
            lineup: watch::Sender::new(Arc::new(Lineup::empty(config.clone()))),
            loading: Mutex::new(loading),
            stale: Notify::new(),
            feeds: feed::Feeds::default(),
            signals: broadcast::Sender::new(256),
            started: Instant::now(),
        });
        catalog.begin(config);
        Ok(catalog)
    }

    /// The plugins as they are now, with any change to the config applied.
    pub fn now(self: &Arc<Self>) -> Arc<Lineup> {
        self.reload_if_config_changed();
        self.lineup.borrow().clone()
    }

    /// The server's own limits.
    pub fn limits(&self) -> Limits {
        self.lineup.borrow().config.limits
    }

    /// The plugins once every one has loaded or failed.
    pub async fn settled(&self) -> Arc<Lineup> {
        self.when(|lineup| lineup.pending.is_empty()).await
    }

    /// The plugins to list: settled, unless one takes very long.
    pub async fn to_list(self: &Arc<Self>) -> Arc<Lineup> {
        self.reload_if_config_changed();
        let deadline = (self.started + PATIENCE).max(Instant::now() + Duration::from_millis(200));
        tokio::time::timeout_at(deadline, self.settled())
            .await
            .unwrap_or_else(|_| self.lineup.borrow().clone())
    }

    /// The plugins as soon as they have what a request wants, or are settled without it.
    async fn with(self: &Arc<Self>, wanted: impl Fn(&Lineup) -> bool) -> Arc<Lineup> {
        self.reload_if_config_changed();
        self.when(|lineup| lineup.pending.is_empty() || wanted(lineup))
            .await
    }

    async fn when(&self, ready: impl Fn(&Lineup) -> bool) -> Arc<Lineup> {
        let mut lineups = self.lineup.subscribe();
        lineups
            .wait_for(|lineup| ready(lineup))
            .await
            .expect("the sender is in `self`")
            .clone()
    }
}
