//! Loads the config's plugins, and does so again when the config or a plugin's file changes.
//!
//! A changed config applies at once to the code that is already running, so a revoked grant holds
//! from the next call. Files are then loaded side by side, and each takes over when it is ready.

use super::{ConfigSource, Plugin, Problem, Registry, Snapshot};
use crate::{
    config::{Config, Entry},
    disk::{PathWatcher, Stamp},
    runtime::Purpose,
    scope::Ungranted,
    text,
};
use anyhow::{Result, ensure};
use futures::{StreamExt, stream::FuturesUnordered};
use std::{path::PathBuf, sync::Arc, time::Duration};

/// A plugin that could not start is tried again after this, and then ever more rarely.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

pub(super) struct Loading {
    config_file: PathBuf,
    config_stamp: Stamp,
    /// Results of an earlier generation are dropped.
    generation: u64,
    slots: Vec<Slot>,
    /// What was last logged, so that a reload repeats nothing.
    reported: Vec<String>,
}

struct Slot {
    entry: Entry,
    serving: Option<Arc<Plugin>>,
    /// It served before this generation began, and so need not wait for those of lower rank.
    established: bool,
    pending: bool,
    problem: Option<Problem>,
}

impl Loading {
    pub fn first(source: &ConfigSource) -> Result<(Arc<Config>, Self)> {
        let config = source()?;
        // The stamp must be older than the text, or a change between the two would be missed.
        let config_stamp = Stamp::of(&config.file);
        let config = if config.file.exists() {
            source()?
        } else {
            config
        };
        let loading = Self {
            config_file: config.file.clone(),
            config_stamp,
            generation: 0,
            slots: vec![],
            reported: vec![],
        };
        Ok((Arc::new(config), loading))
    }

    fn snapshot(&self, config: Arc<Config>) -> Snapshot {
        let mut snapshot = Snapshot::empty(config);
        let absent = self
            .slots
            .iter()
            .filter(|slot| slot.pending && slot.serving.is_none());
        let first_absent = absent
            .map(|slot| slot.entry.origin.rank())
            .min()
            .unwrap_or(u8::MAX);
        for slot in &self.slots {
            // Or a dropped file could answer for a name whose owner is still compiling.
            let waits = !slot.established && slot.entry.origin.rank() > first_absent;
            if slot.pending || waits {
                snapshot.pending.push(slot.entry.name.clone());
            }
            snapshot.problems.extend(slot.problem.clone());
            if let Some(plugin) = slot.serving.clone().filter(|_| !waits) {
                snapshot.admit(plugin);
            }
        }
        snapshot
    }

    fn report(&mut self, snapshot: &Snapshot) {
        let is_news =
            |problem: &&Problem| !problem.ungranted || problem.entry.origin.file().is_some();
        let problems = snapshot.problems.iter().filter(is_news).map(|problem| {
            let name = &problem.entry.name;
            let serving = snapshot
                .plugins
                .iter()
                .any(|plugin| plugin.name() == name && plugin.entry.origin == problem.entry.origin);
            let state = if serving {
                "keeps its running version"
            } else {
                "is not offered"
            };
            format!("{name} {state}: {}", problem.why)
        });
        let warnings = snapshot.plugins.iter().flat_map(|plugin| {
            snapshot
                .warnings(plugin)
                .into_iter()
                .map(|warning| format!("{}: {warning}", plugin.name()))
        });
        let lines: Vec<_> = problems.chain(warnings).collect();
        for line in lines.iter().filter(|line| !self.reported.contains(line)) {
            tracing::warn!("{}", text::one_line(line));
        }
        self.reported = lines;
    }
}

/// The files, other than dropped ones, that a load reads.
fn inputs(config: &Config) -> Vec<PathBuf> {
    let plugins = config
        .entries
        .iter()
        .filter_map(|entry| entry.origin.file())
        .map(PathBuf::from);
    [config.file.clone()]
        .into_iter()
        .chain(config.inputs.clone())
        .chain(plugins)
        .collect()
}

fn stamps(config: &Config) -> Vec<(Stamp, PathBuf)> {
    inputs(config)
        .into_iter()
        .chain(config.dropped_files())
        .map(|file| (Stamp::of(&file), file))
        .collect()
}

impl Registry {
    pub(super) fn begin(self: &Arc<Self>, config: Arc<Config>) {
        if self.runtime.purpose == Purpose::Server {
            tokio::spawn(self.clone().watch_files(stamps(&config)));
            tokio::spawn(self.clone().keep_retrying());
        }
        self.load(&mut self.loading.lock(), config);
    }

    pub(super) fn reload_if_config_changed(self: &Arc<Self>) {
        let mut loading = self.loading.lock();
        if Stamp::of(&loading.config_file) != loading.config_stamp {
            self.reload(&mut loading);
        }
    }

    /// Loads again if a plugin could not start, for a cause that may have gone.
    pub(super) fn retry(self: &Arc<Self>) {
        let mut loading = self.loading.lock();
        let snapshot = self.snapshot.borrow().clone();
        if self.runtime.purpose == Purpose::Server
            && snapshot.pending.is_empty()
            && snapshot.awaits_retry()
        {
            self.reload(&mut loading);
        }
    }

    async fn keep_retrying(self: Arc<Self>) {
        let mut pause = FIRST_RETRY;
        loop {
            if !self.loaded().await.awaits_retry() {
                self.when(Snapshot::awaits_retry).await;
                pause = FIRST_RETRY;
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_RETRY.min(pause * 2);
            self.retry();
        }
    }

    async fn watch_files(self: Arc<Self>, mut seen: Vec<(Stamp, PathBuf)>) {
        loop {
            let config = self.snapshot.borrow().config.clone();
            let watcher = PathWatcher::on(
                &[inputs(&config), Vec::from_iter(config.plugins_dir.clone())].concat(),
            );
            let now = stamps(&config);
            if now == seen {
                tokio::select! {
                    () = watcher.changed() => continue,
                    () = self.stale.notified() => {}
                }
            }
            seen = now;
            self.reload(&mut self.loading.lock());
        }
    }

    fn reload(self: &Arc<Self>, loading: &mut Loading) {
        loading.config_stamp = Stamp::of(&loading.config_file);
        let last = self.snapshot.borrow().config.clone();
        // Editors and sync clients empty or remove a file for a moment while they save it.
        let read = (self.source)().and_then(|config| {
            ensure!(
                last.is_blank || !config.is_blank,
                "{} is missing or empty. To serve with no config, restart notedock",
                text::path(&config.file)
            );
            Ok(Arc::new(config))
        });
        let config = read.unwrap_or_else(|error| {
            tracing::error!(
                "the last good config stays in force:\n{}",
                text::printable(&format!("{error:#}"))
            );
            last
        });
        self.load(loading, config);
    }

    fn load(self: &Arc<Self>, loading: &mut Loading, config: Arc<Config>) {
        let before = std::mem::take(&mut loading.slots);
        for entry in config.all_entries() {
            let running = before
                .iter()
                .filter(|slot| slot.entry.name == entry.name)
                .find_map(|slot| slot.serving.as_ref());
            let serving = running
                .and_then(|running| running.regrant(&config, &entry))
                .map(Arc::new);
            let established = serving.is_some()
                && self
                    .snapshot
                    .borrow()
                    .plugins
                    .iter()
                    .any(|old| old.name() == entry.name);
            loading.slots.push(Slot {
                entry,
                serving,
                established,
                pending: true,
                problem: None,
            });
        }
        loading.generation += 1;
        self.snapshot
            .send_replace(Arc::new(loading.snapshot(config.clone())));

        let load = |(index, slot): (usize, &Slot)| {
            let (registry, config, entry, running) = (
                self.clone(),
                config.clone(),
                slot.entry.clone(),
                slot.serving.clone(),
            );
            async move {
                (
                    index,
                    Plugin::load(&registry.runtime, &config, &entry, running.as_deref()).await,
                )
            }
        };
        let mut loads = loading
            .slots
            .iter()
            .enumerate()
            .map(load)
            .collect::<FuturesUnordered<_>>()
            .ready_chunks(256);
        let (registry, generation) = (self.clone(), loading.generation);
        // A superseded load runs on, since its compiling is of use to the next.
        tokio::spawn(async move {
            while let Some(loaded) = loads.next().await {
                registry.finish(generation, &config, loaded);
            }
        });
    }

    fn finish(&self, generation: u64, config: &Arc<Config>, loaded: Vec<(usize, Result<Plugin>)>) {
        let mut loading = self.loading.lock();
        if loading.generation != generation {
            return;
        }
        for (index, outcome) in loaded {
            let slot = &mut loading.slots[index];
            slot.pending = false;
            match outcome {
                Ok(plugin) => slot.serving = Some(Arc::new(plugin)),
                Err(error) => {
                    let (why, ungranted) = (format!("{error:#}"), error.is::<Ungranted>());
                    slot.problem = Some(Problem {
                        entry: slot.entry.clone(),
                        why,
                        ungranted,
                        may_pass: !slot.entry.faults.is_empty()
                            || error.chain().any(|cause| cause.is::<std::io::Error>()),
                    });
                }
            }
        }
        let snapshot = loading.snapshot(config.clone());
        if snapshot.pending.is_empty() && self.runtime.purpose == Purpose::Server {
            loading.report(&snapshot);
        }
        self.snapshot.send_replace(Arc::new(snapshot));
    }
}
