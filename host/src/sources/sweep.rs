//! Takes what was deleted or excluded out of the caches that no indexer is keeping current.
//!
//! A note's text lies in the index of every scope that ever had it. So the sweep goes through all the
//! caches on disk, and compares each with the files that its [`Label`] names. It needs no plugin.

use super::{keys::Key, models::vector_stores};
use crate::{
    caches::{self, CacheFolder, Label},
    capability::Services,
    config::{Config, Exclusion},
    folder::Top,
    meaning::Store,
    ocr,
    search::{self, Index, Snapshot},
    tables, text,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

/// Leaves out the indexes in `current`, whose indexers have just purged them.
pub fn sweep(services: &Services, config: &Config, current: &[(Arc<Snapshot>, PathBuf)]) {
    // An idle connection keeps its cache from being removed.
    services.databases.close();
    let stores = vector_stores(&services.caches);
    caches::evict_all(&services.caches);
    caches::evict_all(&stores);
    let mut live: Vec<_> = (current.iter())
        .map(|(snapshot, cache)| (cache.clone(), digests(snapshot)))
        .collect();
    for plugin in caches::children(&services.caches) {
        let name = plugin.file_name().unwrap_or_default().to_string_lossy();
        let exclusions = config.exclusions_for(&name);
        for cache in caches::children(&plugin) {
            if current.iter().all(|(_, own)| *own != cache) {
                let left = clean(services, config, &exclusions, &cache);
                live.extend(left.map(|snapshot| (cache, digests(&snapshot))));
            }
        }
    }
    if config.ocr {
        ocr::note_use(&services.caches);
    }
    let is_stale = |plugin: &str, file: &Path, used: SystemTime| {
        config
            .exclusions_for(plugin)
            .iter()
            .any(|one| one.covers(file))
            || has_changed(services, file, used)
    };
    if let Err(error) = ocr::sweep(&services.caches, is_stale) {
        tracing::debug!("cannot clean the text of OCR: {error:#}");
    }
    for store in caches::children(&stores.join("models")) {
        let database = CacheFolder::database_in(&store);
        let cleaned = database.exists().then(|| {
            let store = Store::open(&database)?;
            (live.iter()).try_for_each(|(cache, digests)| store.retain(cache, digests))
        });
        if let Some(Err(error)) = cleaned {
            tracing::debug!("cannot clean {}: {error:#}", text::path(&store));
        }
    }
}

fn digests(snapshot: &Snapshot) -> FxHashSet<u64> {
    snapshot.searchable().map(|one| one.digest).collect()
}

/// Gives what is left of the cache's index, if it has one.
fn clean(
    services: &Services,
    config: &Config,
    exclusions: &[Arc<Exclusion>],
    cache: &Path,
) -> Option<Snapshot> {
    let Some(label) = Label::read(cache) else {
        caches::remove_unused(cache);
        return None;
    };
    // A server with another config may be meant to serve what this one excludes.
    let is_ours = label.config == text::key(&config.file);
    let added: Vec<_> = (exclusions.iter().map(Arc::as_ref))
        .filter(|one| is_ours && !label.exclusions.contains(&one.key()))
        .collect();
    if tables::Store::path_in(cache).exists() {
        if let Err(error) = clean_tables(services, &label, &added, cache) {
            tracing::debug!("removing {}, as {error:#}", text::path(cache));
            caches::remove_unused(cache);
        }
        return None;
    }
    let index = Index::new(&CacheFolder::index_in(cache), u64::MAX);
    let snapshot = index.snapshot(Some(&Snapshot::default()));
    let has_files = snapshot.as_ref().is_ok_and(|snapshot| {
        let mut records = snapshot.records();
        records
            .find(|one| super::feed::cursor_in(one.key).is_none())
            .is_some_and(|one| Key::parse(one.key).need.is_some())
    });
    // Nothing tells which file a row of a plugin's own cache, or a listed item, was made from.
    let mut granted = label.folders().map(|(_, top)| top).chain(label.databases());
    if !has_files && granted.any(|path| added.iter().any(|one| one.concerns(&path))) {
        caches::remove_unused(cache);
        return None;
    }
    let scrubbed = snapshot.and_then(|snapshot| {
        let keys = snapshot.records().map(|record| record.key);
        let stale = stale_keys(services, &label, &added, index.written(), keys);
        scrub(&index, snapshot, &stale)
    });
    let left = scrubbed.inspect_err(|error| {
        tracing::debug!("removing {}, as {error}", text::path(cache));
        caches::remove_unused(cache);
    });
    left.ok().filter(|snapshot| snapshot.commit.is_some())
}

/// Nothing tells which files an item's tables were made from, so those go whenever anything may have changed.
fn clean_tables(
    services: &Services,
    label: &Label,
    exclusions: &[&Exclusion],
    cache: &Path,
) -> anyhow::Result<()> {
    // Whoever has the lock is bringing it up to date.
    let Some(_alone) = CacheFolder::try_alone(cache) else {
        return Ok(());
    };
    let written = tables::Store::path_in(cache).metadata()?.modified().ok();
    let mut store = tables::Store::open(cache, u64::MAX)?;
    let keys = Vec::from_iter(store.revisions()?.into_keys());
    let stale = stale_keys(
        services,
        label,
        exclusions,
        written,
        keys.iter().map(String::as_str),
    );
    let is_from_files = label.folders().next().is_some() || label.databases().next().is_some();
    let mut removed = keys
        .iter()
        .filter(|key| stale.contains(*key) || is_from_files && Key::parse(key).need.is_none());
    removed.try_for_each(|key| store.remove(key))
}

fn is_present(services: &Services, folder: &Path) -> bool {
    Top::open(folder).is_ok_and(|top| {
        services
            .snapshots
            .presence()
            .check(&top.path, &top.dir)
            .is_ok()
    })
}

/// Whether a file is known to be gone, or has changed since a copy was made of its text.
fn has_changed(services: &Services, file: &Path, since: SystemTime) -> bool {
    match file.symlink_metadata() {
        Ok(found) => {
            (found.modified()).is_ok_and(|time| (since..SystemTime::now()).contains(&time))
        }
        Err(error) => {
            let nearest = file.ancestors().find(|folder| folder.is_dir());
            matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                && nearest.is_some_and(|folder| is_present(services, folder))
        }
    }
}

/// The items whose files are excluded, are known to be gone, or have changed since the cache was written.
fn stale_keys<'k>(
    services: &Services,
    label: &Label,
    exclusions: &[&Exclusion],
    written: Option<SystemTime>,
    keys: impl Iterator<Item = &'k str>,
) -> FxHashSet<String> {
    let tops: FxHashMap<_, _> = label
        .folders()
        .map(|(need, top)| (need, (is_present(services, &top), top)))
        .collect();
    let written = written.unwrap_or(SystemTime::now());
    let is_stale = |key: &&str| {
        let Key { need, id: path, .. } = Key::parse(key);
        let Some((top_is_present, top)) = need.and_then(|need| tops.get(need)) else {
            return false;
        };
        let file = top.join(path);
        exclusions.iter().any(|one| one.covers(&file))
            || *top_is_present && has_changed(services, &file, written)
    };
    keys.filter(is_stale).map(String::from).collect()
}

/// Removes items, and writes the segments again without their text. An index that another process is
/// writing is left to that process.
fn scrub(index: &Index, snapshot: Snapshot, stale: &FxHashSet<String>) -> search::Result<Snapshot> {
    if stale.is_empty() && !snapshot.has_deletions() {
        return Ok(snapshot);
    }
    let Some((mut writer, snapshot)) = index.try_write(&snapshot)? else {
        return Ok(Snapshot::default());
    };
    if !stale.is_empty() {
        stale.iter().for_each(|key| writer.remove(key));
        writer.commit()?;
    }
    while let Some((_, merged)) = writer.merge(true)? {
        tokio::runtime::Handle::current().block_on(merged)?;
    }
    index.snapshot(Some(&snapshot))
}
