//! Runs a plugin's watcher for one scope, for as long as some client has that scope.

use super::{
    Caller, Catalog, Plugin,
    caller::Rights,
    follow::{Audience, Event, Signal},
    invoke::Invocation,
    lineup::View,
};
use crate::{
    capability::client::List,
    disk::{Bell, Stamp},
    scope::{Area, Roots},
    text,
    wit::{files::Change, watcher::Effects},
};
use parking_lot::Mutex;
use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Weak},
    time::Duration,
};
use tokio::{
    task::spawn_blocking,
    time::{Instant, timeout_at},
};
use tokio_util::task::{AbortOnDropHandle, TaskTracker, task_tracker::TaskTrackerToken};

/// A burst of changes ends after this much quiet, or at the latest after `LONGEST_BURST`.
const QUIET: Duration = Duration::from_millis(60);
const LONGEST_BURST: Duration = Duration::from_millis(600);

#[derive(Default)]
pub(super) struct Feeds(Mutex<HashMap<String, Weak<Feed>>>);

pub(super) struct Feed {
    pub key: String,
    /// Empty once no change from now on can be missed.
    pub arming: TaskTracker,
    _tasks: Vec<AbortOnDropHandle<()>>,
}

/// What one of a feed's tasks works with.
#[derive(Clone)]
struct Watch {
    catalog: Arc<Catalog>,
    key: String,
    plugin: Arc<Plugin>,
    roots: Roots,
    need: String,
}

fn key(plugin: &Plugin, roots: &Roots) -> String {
    text::key((plugin.scope(roots, true).key(), plugin.list_key(false)))
}

impl Catalog {
    /// The feed for this plugin under these roots. Clients with equal scopes share one.
    pub(super) fn feed(self: &Arc<Self>, plugin: &Arc<Plugin>, roots: &Roots) -> Arc<Feed> {
        let scope = plugin.scope(roots, true);
        let key = key(plugin, roots);
        let mut feeds = self.feeds.0.lock();
        if let Some(feed) = feeds.get(&key).and_then(Weak::upgrade) {
            return feed;
        }
        let (arming, grants) = (TaskTracker::new(), &plugin.holdings.grants);
        let watch = |need: &str| Watch {
            catalog: self.clone(),
            key: key.clone(),
            plugin: plugin.clone(),
            roots: roots.clone(),
            need: need.into(),
        };
        let folders = grants.folders.keys().filter_map(|need| {
            Some(tokio::spawn(
                watch(need).folder(scope.folder(need).ok()?, arming.token()),
            ))
        });
        let databases = grants.databases.keys().filter_map(|need| {
            Some(tokio::spawn(watch(need).database(
                scope.database(need).ok()?.path.clone(),
                arming.token(),
            )))
        });
        let tasks = folders
            .chain(databases)
            .map(AbortOnDropHandle::new)
            .collect();
        arming.close();
        let feed = Arc::new(Feed {
            key: key.clone(),
            arming,
            _tasks: tasks,
        });
        feeds.retain(|_, feed| feed.strong_count() > 0);
        feeds.insert(key, Arc::downgrade(&feed));
        feed
    }
}

impl Watch {
    async fn folder(self, area: Area, arming: TaskTrackerToken) {
        let tree = self.catalog.runtime.services.trees.get(&area);
        let mut stirred = tree.stirred();
        let changes = |since| {
            let tree = tree.clone();
            spawn_blocking(move || tree.changes(since))
        };
        let Ok(mut seen) = changes(None).await else {
            return;
        };
        drop(arming);
        self.run(true, vec![]).await;
        while stirred.changed().await.is_ok() {
            let latest = Instant::now() + LONGEST_BURST;
            while Instant::now() < latest
                && timeout_at(Instant::now() + QUIET, stirred.changed())
                    .await
                    .is_ok()
            {}
            let Ok(now) = changes(Some(seen.position)).await else {
                return;
            };
            seen = now;
            match seen.changes.take() {
                Some(changes) if changes.is_empty() => {}
                Some(changes) => self.run(false, changes).await,
                None => {
                    self.send(Effects {
                        updated_uris: vec!["*".into()],
                        list_changed: true,
                    });
                    self.run(true, vec![]).await;
                }
            }
        }
    }

    async fn database(self, path: PathBuf, arming: TaskTrackerToken) {
        let mut log = path.clone().into_os_string();
        log.push("-wal");
        let files = [path, log.into()];
        // A reader makes and removes an empty log, and touches the times of a full one.
        let stamps = || {
            let log = files[1].metadata().ok().filter(|log| log.len() > 0);
            (
                Stamp::of(&files[0]),
                log.map(|log| (log.len(), log.modified().ok())),
            )
        };
        let mut seen = stamps();
        drop(arming);
        self.run(true, vec![]).await;
        loop {
            let (bell, now) = (Bell::on(&files), stamps());
            if now == seen {
                bell.rung().await;
            } else {
                seen = now;
                self.run(false, vec![]).await;
                tokio::time::sleep(QUIET).await;
            }
        }
    }

    async fn run(&self, first: bool, changes: Vec<Change>) {
        let (lineup, caller) = (self.catalog.now(), Caller::local(self.roots.clone()));
        let view = &View {
            lineup: &lineup,
            rights: Rights::Watcher,
        };
        // A grant may have been revoked since this feed began, in which case it is about to end.
        let Some(plugin) = view
            .plugins()
            .find(|plugin| key(plugin, &self.roots) == self.key)
        else {
            return;
        };
        let need = self.need.clone();
        let invocation = Invocation {
            catalog: &self.catalog,
            view,
            caller: &caller,
            plugin,
            call: ("watcher", &self.need),
        };
        match invocation
            .run(move |guest| guest.changed(need, first, changes), Ok)
            .await
        {
            Ok(effects) if !first => self.send(effects),
            Ok(_) => {}
            Err(failure) => {
                tracing::warn!("{}", text::clip(&text::one_line(&failure.into_text()), 300))
            }
        }
    }

    fn send(&self, effects: Effects) {
        let plugin = &self.plugin;
        let mut uris = vec![];
        // A plugin speaks only for its own URIs, however wide its wildcard.
        for uri in effects.updated_uris {
            if let Some(stem) = uri.strip_suffix('*') {
                let covered = plugin
                    .code
                    .manifest
                    .uri_prefixes
                    .iter()
                    .filter(|prefix| prefix.starts_with(stem));
                uris.extend(covered.map(|prefix| plugin.outward(format!("{prefix}*"))));
            }
            uris.extend(Some(plugin.outward(uri)).filter(|uri| plugin.owns(uri)));
        }
        let updated = (!uris.is_empty()).then(|| Event::updated(&uris));
        for event in updated.into_iter().chain(
            effects
                .list_changed
                .then_some(Event::ListChanged(List::Resources)),
        ) {
            self.catalog
                .signals
                .send(Signal {
                    audience: Audience::Feed(self.key.clone()),
                    event,
                })
                .ok();
        }
    }
}
