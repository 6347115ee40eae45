//! The plugins' caches and indexes on disk, `data/PLUGIN/SCOPE/`, and the eviction of unused ones.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const KEPT_PER_PLUGIN: usize = 8;
const IN_USE: &str = "in-use";

#[derive(Clone)]
pub struct CacheFolder {
    pub folder: PathBuf,
    /// A shared lock that keeps the cache from eviction. Its time is that of the last use.
    _in_use: Arc<File>,
}

impl CacheFolder {
    pub fn claim(folder: &Path) -> io::Result<Self> {
        let is_new = !folder.exists();
        let in_use = loop {
            fs::create_dir_all(folder)?;
            let in_use = File::create(folder.join(IN_USE))?;
            in_use.lock_shared()?;
            // It may have been evicted while this waited for the lock.
            if folder.join(IN_USE).exists() {
                break in_use;
            }
        };
        in_use.set_modified(SystemTime::now())?;
        if let Some(all) = folder.ancestors().nth(2).filter(|_| is_new) {
            children(all).for_each(|plugin| evict(&plugin));
        }
        Ok(Self {
            folder: folder.into(),
            _in_use: Arc::new(in_use),
        })
    }

    pub fn database_in(folder: &Path) -> PathBuf {
        folder.join("cache.sqlite")
    }

    pub fn index(&self) -> PathBuf {
        self.folder.join("index")
    }

    pub fn database(&self) -> PathBuf {
        Self::database_in(&self.folder)
    }

    /// Keeps other processes from setting up or clearing the database meanwhile.
    pub fn alone(&self) -> io::Result<File> {
        let lock = File::create(self.folder.join("setup"))?;
        lock.lock()?;
        Ok(lock)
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

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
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
    for (rank, (age, cache)) in caches.into_iter().enumerate() {
        if (rank >= KEPT_PER_PLUGIN || age > KEPT_FOR)
            && let Ok(in_use) = File::open(cache.join(IN_USE))
            && in_use.try_lock().is_ok()
        {
            fs::remove_dir_all(&cache).ok();
            // Some file systems keep a file, and so its folder, until it is closed.
            drop(in_use);
            fs::remove_dir(cache).ok();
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
            |scope: &str| CacheFolder::claim(&data.path().join("notes").join(scope)).unwrap();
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
