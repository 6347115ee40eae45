//! Watchers, subscriptions and notifications.
//!
//! A client holds a [`Subscription`], which keeps a watcher task running for each of its plugins in
//! its scope. Clients with equal scopes share a task, and each hears only the [`Event`]s of its own.

mod event;
mod index_diff;
mod subscription;
mod watcher_task;

pub use event::Event;
pub use subscription::Subscription;

use crate::{invoke::Invoker, sources::Sources};
use parking_lot::Mutex;
use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};
use tokio::sync::broadcast;

pub struct Changes {
    invoker: Arc<Invoker>,
    sources: Arc<Sources>,
    tasks: Mutex<HashMap<String, Weak<watcher_task::WatcherTask>>>,
    /// Each event, with the key of the task that it came from.
    signals: broadcast::Sender<(String, Event)>,
}

impl Changes {
    pub fn new(invoker: Arc<Invoker>, sources: Arc<Sources>) -> Arc<Self> {
        Arc::new(Self {
            invoker,
            sources,
            tasks: Mutex::default(),
            signals: broadcast::Sender::new(256),
        })
    }
}
