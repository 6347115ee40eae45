//! The plugins' caches and indexes on disk, `data/PLUGIN/SCOPE/`, and the eviction of unused ones.

use crate::{
    disk,
    scope::{Narrowing, Scope},
};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// Of a plugin's caches for whole grants, and as many again of those for a client's roots.
const KEPT_PER_PLUGIN: usize = 8;
const IN_USE: &str = "in-use";
const SETUP: &str = "setup";
const LABEL: &str = "label";

#[derive(Clone)]
pub struct CacheFolder {
    pub folder: PathBuf,
    /// A shared lock that keeps the cache from eviction. Its time is that of the last use.
    in_use: Arc<File>,
}

/// What a cache was made from, so that it can be cleaned without its plugin.
#[derive(Serialize, Deserialize)]
pub struct Label {
    narrowing: Option<Narrowing>,
    /// The key of the config file's path.
    pub config: String,
    /// The path of each granted folder, by need.
    folders: BTreeMap<String, Vec<u8>>,
    databases: Vec<Vec<u8>>,
    /// The keys of the exclusions that held.
    pub exclusions: Vec<String>,
}

impl Label {
    pub fn of(scope: &Scope) -> Self {
        let effective = scope.effective();
        let bytes = |path: &Path| path.as_os_str().as_encoded_bytes().to_vec();
        let (folders, databases) = (&effective.grants.folders, &effective.grants.databases);
        Self {
            narrowing: scope.narrowing(),
            config: crate::text::key(&effective.config_file),
            folders: (folders.iter())
                .map(|(need, grant)| (need.clone(), bytes(&grant.path)))
                .collect(),
            databases: databases.values().map(|grant| bytes(&grant.path)).collect(),
            exclusions: effective.exclusions.iter().map(|one| one.key()).collect(),
        }
    }

    pub fn read(cache: &Path) -> Option<Self> {
        postcard::from_bytes(&fs::read(cache.join(LABEL)).ok()?).ok()
    }

    pub fn folders(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        (self.folders.iter()).map(|(need, path)| {
            (
                need.as_str(),
                crate::platform::path_from_bytes(path.clone()),
            )
        })
    }

    pub fn databases(&self) -> impl Iterator<Item = PathBuf> {
        (self.databases.iter().cloned()).map(crate::platform::path_from_bytes)
    }
}

impl CacheFolder {
    /// Makes the folder if need be, and keeps it from eviction for as long as the result lives.
    pub fn claim(folder: &Path, label: Option<&Label>) -> io::Result<Self> {
        let in_use = loop {
            fs::create_dir_all(folder)?;
            let in_use = File::create(folder.join(IN_USE))?;
            in_use.lock_shared()?;
            // It may have been evicted while this waited for the lock.
            if folder.join(IN_USE).exists() {
                break in_use;
            }
        };
        let claim = Self {
            folder: folder.into(),
            in_use: Arc::new(in_use),
        };
        claim.note_use();
        if let Some(label) = label.and_then(|label| postcard::to_allocvec(label).ok())
            && fs::read(folder.join(LABEL)).ok().as_ref() != Some(&label)
        {
            disk::replace(&folder.join(LABEL), &label)?;
        }
        folder.ancestors().nth(2).into_iter().for_each(evict_all);
        Ok(claim)
    }

    pub fn note_use(&self) {
        self.in_use.set_modified(SystemTime::now()).ok();
    }

    pub fn index_in(folder: &Path) -> PathBuf {
        folder.join("index")
    }

    pub fn database_in(folder: &Path) -> PathBuf {
        folder.join("cache.sqlite")
    }

    pub fn index(&self) -> PathBuf {
        Self::index_in(&self.folder)
    }

    pub fn database(&self) -> PathBuf {
        Self::database_in(&self.folder)
    }

    /// Keeps other processes from setting up or clearing the database meanwhile.
    pub fn alone(&self) -> io::Result<File> {
        let lock = File::create(self.folder.join(SETUP))?;
        lock.lock()?;
        Ok(lock)
    }

    /// The same without a claim, and without waiting.
    pub fn try_alone(folder: &Path) -> Option<File> {
        File::create(folder.join(SETUP))
            .ok()
            .filter(|lock| lock.try_lock().is_ok())
    }

    /// Leaves an empty database, or none. False if the old one stays.
    pub fn clear(&self) -> bool {
        for extension in ["sqlite-wal", "sqlite-shm", "sqlite"] {
            fs::remove_file(self.database().with_extension(extension)).ok();
        }
        // Windows removes no database that is open.
        let reset = || {
            let sqlite = rusqlite::Connection::open(self.database())?;
            sqlite.busy_timeout(Duration::from_secs(10))?;
            // Where the schema can be read, this keeps the size of its pages.
            sqlite
                .execute_batch("SELECT 1 FROM sqlite_schema WHERE 0")
                .ok();
            sqlite.set_db_config(
                rusqlite::config::DbConfig::SQLITE_DBCONFIG_RESET_DATABASE,
                true,
            )?;
            sqlite.execute_batch("VACUUM")
        };
        !self.database().exists() || reset().is_ok()
    }
}

pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

/// The files in a folder and in those below it.
pub fn files(folder: &Path) -> Vec<(PathBuf, fs::Metadata)> {
    let within = |path: PathBuf| match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => files(&path),
        metadata => Vec::from_iter(metadata.map(|metadata| (path, metadata))),
    };
    children(folder).flat_map(within).collect()
}

/// Removes the caches that are too old or too many, from a folder that has one folder for each owner.
pub fn evict_all(owners: &Path) {
    children(owners).for_each(|owner| evict(&owner));
}

/// Removes a cache, unless some process is using it.
pub fn remove_unused(cache: &Path) {
    let in_use = File::options()
        .append(true)
        .create(true)
        .read(true)
        .open(cache.join(IN_USE));
    if let Ok(in_use) = in_use
        && in_use.try_lock().is_ok()
    {
        fs::remove_dir_all(cache).ok();
        // Some file systems keep a file, and so its folder, until it is closed.
        drop(in_use);
        fs::remove_dir(cache).ok();
    }
}

fn evict(plugin: &Path) {
    let age = |cache: &Path| {
        cache
            .join(IN_USE)
            .metadata()
            .ok()?
            .modified()
            .ok()?
            .elapsed()
            .ok()
    };
    let mut caches: Vec<_> = children(plugin)
        .filter_map(|cache| Some((age(&cache)?, cache)))
        .collect();
    caches.sort();
    let (mut whole, mut for_roots) = (0, 0);
    for (age, cache) in caches {
        // Clients open any number of folders, and that must not cost the whole vault its index. The
        // scopes of tokens are only as many as the config has.
        let count = match Label::read(&cache).and_then(|label| label.narrowing) {
            None => &mut whole,
            Some(Narrowing::Roots) => &mut for_roots,
            Some(Narrowing::Token) => &mut 0,
        };
        *count += 1;
        if *count > KEPT_PER_PLUGIN || age > KEPT_FOR {
            remove_unused(&cache);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_caches_are_evicted_unless_in_use() {
        let data = tempfile::tempdir().unwrap();
        let claim =
            |scope: &str| CacheFolder::claim(&data.path().join("notes").join(scope), None).unwrap();
        let (held, idle, recent) = (claim("held"), claim("idle").folder, claim("recent").folder);
        for folder in [&held.folder, &idle] {
            File::options()
                .write(true)
                .open(folder.join(IN_USE))
                .unwrap()
                .set_modified(SystemTime::now() - KEPT_FOR * 2)
                .unwrap();
        }
        claim("new");
        assert_eq!(
            [&held.folder, &idle, &recent].map(|folder| folder.exists()),
            [true, false, true]
        );
    }
}
