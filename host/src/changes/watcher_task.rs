//! Runs a plugin's watcher and updates its index for one scope, for as long as some client has that scope.

use super::{Changes, Event, index_diff::IndexDiff};
use crate::{
    disk::{DatabaseStamp, PathWatcher},
    index_status::IndexSource,
    invoke::{Caller, Invocation},
    messages::List,
    platform::Mounts,
    registry::{Plugin, View},
    scope::{FolderScope, Reach, Rights},
    sources::{Interest, Source},
    text,
    wit::{files::Change, watcher::Effects},
};
use std::{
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

const SHORTEST_REFRESH: Duration = Duration::from_secs(1);

pub struct WatcherTask {
    pub key: String,
    /// Empty once no change from now on can be missed.
    pub arming: TaskTracker,
    _handles: Vec<AbortOnDropHandle<()>>,
    _interest: Option<Interest>,
}

/// Watches one folder or database.
struct Watch {
    changes: Arc<Changes>,
    key: String,
    plugin: Arc<Plugin>,
    reach: Reach,
    need: String,
    source: Option<Arc<dyn IndexSource>>,
    diff: IndexDiff,
}

fn key(plugin: &Plugin, reach: &Reach) -> String {
    let listed = &plugin.effective.listed_folders;
    text::key((plugin.scope(reach).key(), plugin.list_key(false), listed))
}

impl Changes {
    /// The task for this plugin within this reach. Clients with equal scopes share one.
    pub fn task(self: &Arc<Self>, plugin: &Arc<Plugin>, reach: &Reach) -> Arc<WatcherTask> {
        let (scope, unlimited) = (plugin.scope(reach), plugin.scope(&reach.unlimited()));
        let key = key(plugin, reach);
        let mut tasks = self.tasks.lock();
        if let Some(task) = tasks.get(&key).and_then(Weak::upgrade) {
            return task;
        }
        let (arming, grants) = (TaskTracker::new(), &plugin.effective.grants);
        let source = self.sources.index_for(plugin, reach);
        let watch = |need: &str| Watch {
            changes: self.clone(),
            key: key.clone(),
            plugin: plugin.clone(),
            reach: reach.clone(),
            need: need.into(),
            source: source.clone(),
            diff: IndexDiff::default(),
        };
        let folders = grants.folders.keys().filter_map(|need| {
            let (own, watched) = (scope.folder(need).ok()?, unlimited.folder(need).ok()?);
            Some(tokio::spawn(watch(need).folder(
                own,
                watched,
                arming.token(),
            )))
        });
        let databases = grants.databases.keys().filter_map(|need| {
            Some(tokio::spawn(watch(need).database(
                scope.database(need).ok()?.path.clone(),
                arming.token(),
            )))
        });
        let remote = (source.is_some() && !grants.origins.is_empty())
            .then(|| tokio::spawn(watch("").remote()));
        let handles: Vec<_> = folders
            .chain(databases)
            .chain(remote)
            .map(AbortOnDropHandle::new)
            .collect();
        arming.close();
        let reaches_any = !handles.is_empty();
        let task = Arc::new(WatcherTask {
            key: key.clone(),
            arming,
            _handles: handles,
            _interest: (self.sources.unlimited(plugin, &reach.roots))
                .filter(|_| reaches_any || scope.key() == unlimited.key())
                .as_ref()
                .map(Source::interest),
        });
        tasks.retain(|_, task| task.strong_count() > 0);
        tasks.insert(key, Arc::downgrade(&task));
        task
    }
}

impl Watch {
    /// People with different folders share the watch of all of them, and hear only of their `own`.
    async fn folder(mut self, own: FolderScope, watched: FolderScope, arming: TaskTrackerToken) {
        let snapshot = self
            .changes
            .invoker
            .registry
            .runtime
            .services
            .snapshots
            .get(&watched);
        let mut changed = snapshot.changed();
        let read = |since| {
            let snapshot = snapshot.clone();
            spawn_blocking(move || snapshot.changes(since))
        };
        let Ok(mut seen) = read(None).await else {
            return;
        };
        drop(arming);
        self.run(true, vec![]).await;
        let mounts = Mounts::watch();
        loop {
            tokio::select! {
                _ = changed.changed() => {}
                () = mounts.changed() => {
                    let snapshot = snapshot.clone();
                    spawn_blocking(move || snapshot.remounted()).await.ok();
                }
            }
            let latest = Instant::now() + LONGEST_BURST;
            while Instant::now() < latest
                && timeout_at(Instant::now() + QUIET, changed.changed())
                    .await
                    .is_ok()
            {}
            let Ok(now) = read(Some(seen.position)).await else {
                return;
            };
            seen = now;
            if let Some(changes) = &mut seen.changes {
                changes.retain(|change| own.file(&change.path).is_ok());
            }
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

    async fn database(mut self, path: PathBuf, arming: TaskTrackerToken) {
        let (files, stamps) = (DatabaseStamp::files(&path), || DatabaseStamp::of(&path));
        let mut seen = stamps();
        drop(arming);
        self.run(true, vec![]).await;
        loop {
            let (watcher, now) = (PathWatcher::on(&files), stamps());
            if now == seen {
                watcher.changed().await;
            } else {
                seen = now;
                self.run(false, vec![]).await;
                tokio::time::sleep(QUIET).await;
            }
        }
    }

    /// Asks a service again whenever its last answer has expired.
    async fn remote(self) {
        let (Some(source), mut diff) = (&self.source, IndexDiff::default()) else {
            return;
        };
        loop {
            if let Ok(indexed) = source.current().await {
                diff.since_last(indexed.snapshot.clone())
                    .into_iter()
                    .for_each(|effects| self.send(effects));
            }
            let Some(expiry) = source.expiry() else {
                return;
            };
            tokio::time::sleep_until(Instant::from(expiry).max(Instant::now() + SHORTEST_REFRESH))
                .await;
        }
    }

    async fn run(&mut self, first: bool, changes: Vec<Change>) {
        let mut indexed = None;
        if let Some(source) = &self.source {
            // Subscribers must hear of a change even if it cannot be indexed now. Searches say why.
            indexed = source.current().await.ok();
        }
        if self.plugin.code.exports.watcher {
            return self.call_watcher(first, changes).await;
        }
        let effects = self.diff.next(
            indexed.map(|indexed| indexed.snapshot.clone()),
            &self.need,
            &changes,
        );
        if !first {
            self.send(effects);
        }
    }

    async fn call_watcher(&self, first: bool, changes: Vec<Change>) {
        let (snapshot, caller) = (
            self.changes.invoker.registry.now(),
            Caller::local(self.reach.roots.clone()),
        );
        let view = &View {
            snapshot: &snapshot,
            rights: Rights::Background(self.reach.read.clone()),
        };
        // A grant may have been revoked since this task began, in which case it is about to end.
        let Some(plugin) = view
            .plugins()
            .find(|plugin| key(plugin, &self.reach) == self.key)
        else {
            return;
        };
        let need = self.need.clone();
        let invocation = Invocation {
            invoker: &self.changes.invoker,
            view,
            caller: &caller,
            plugin,
            call: ("watcher", &self.need),
            index: self.source.clone(),
            spreadsheets: None,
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
            self.changes.signals.send((self.key.clone(), event)).ok();
        }
    }
}
