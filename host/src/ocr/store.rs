//! The text of the pages that OCR has read, with the files that they are from.

use crate::{
    caches::{self, CacheFolder},
    platform,
};
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension};
use std::{
    fs::File,
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

/// The text of a page that has no file is kept this long after its last use.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

pub struct Store {
    sqlite: Connection,
    cache: CacheFolder,
}

fn folder(caches: &Path) -> PathBuf {
    owners(caches).join("tesseract").join("pages")
}

impl Store {
    pub fn open(caches: &Path) -> Result<Self> {
        let cache = CacheFolder::claim(&folder(caches), None)?;
        let open = || {
            let sqlite = Connection::open(cache.database())?;
            sqlite.busy_timeout(Duration::from_secs(30))?;
            sqlite.execute_batch(
                "PRAGMA secure_delete = ON;
                 CREATE TABLE IF NOT EXISTS pages (hash TEXT, plugin TEXT, file BLOB, used INTEGER, text TEXT, PRIMARY KEY (hash, plugin, file))",
            )?;
            Ok(sqlite)
        };
        let sqlite = open().or_else(|error: rusqlite::Error| match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DatabaseCorrupt | rusqlite::ErrorCode::NotADatabase)
                if cache.clear() =>
            {
                open()
            }
            _ => Err(error),
        })?;
        Ok(Self { sqlite, cache })
    }

    /// Waits until no other thread or process has a page whose hash starts alike.
    pub fn lock(&self, hash: &str) -> Result<File> {
        let lock = File::create(self.cache.folder.join(format!("lock-{}", &hash[..2])))?;
        lock.lock()?;
        Ok(lock)
    }

    pub fn get(&self, hash: &str) -> Result<Option<String>> {
        Ok(self
            .sqlite
            .query_row("SELECT text FROM pages WHERE hash = ?", [hash], |row| {
                row.get(0)
            })
            .optional()?)
    }

    pub fn put(&self, hash: &str, (plugin, file): (&str, Option<&Path>), text: &str) -> Result<()> {
        let file = file.map_or(&[][..], |file| file.as_os_str().as_encoded_bytes());
        let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_nanos() as i64;
        self.sqlite.execute(
            "REPLACE INTO pages VALUES (?, ?, ?, ?, ?)",
            (hash, plugin, file, now, text),
        )?;
        Ok(())
    }
}

/// Removes the text of each page for which `is_stale` holds, given its plugin, its file and its last use.
pub fn sweep(caches: &Path, is_stale: impl Fn(&str, &Path, SystemTime) -> bool) -> Result<()> {
    caches::evict_all(&owners(caches));
    let path = CacheFolder::database_in(&folder(caches));
    if !path.exists() {
        return Ok(());
    }
    // Not by `Store::open`, which would count as a use.
    let mut sqlite = Connection::open(&path)?;
    sqlite.busy_timeout(Duration::from_secs(30))?;
    sqlite.execute_batch("PRAGMA secure_delete = ON")?;
    let transaction = sqlite.transaction()?;
    let pages: Vec<(i64, String, Vec<u8>, i64)> = (transaction
        .prepare("SELECT rowid, plugin, file, used FROM pages")?)
    .query_map([], |row| row.try_into())?
    .collect::<Result<_, _>>()?;
    let mut kept = 0;
    for (row, plugin, file, used) in pages {
        let used = UNIX_EPOCH + Duration::from_nanos(used as u64);
        let is_stale = match file.is_empty() {
            true => used.elapsed().is_ok_and(|age| age > KEPT_FOR),
            false => is_stale(&plugin, &platform::path_from_bytes(file), used),
        };
        kept += usize::from(!is_stale);
        if is_stale {
            transaction.execute("DELETE FROM pages WHERE rowid = ?", [row])?;
        }
    }
    transaction.commit()?;
    drop(sqlite);
    if kept == 0 {
        caches::remove_unused(&folder(caches));
    }
    Ok(())
}

/// Keeps the store from eviction, while OCR is on and has nothing new to read.
pub fn note_use(caches: &Path) {
    if folder(caches).exists() {
        CacheFolder::claim(&folder(caches), None).ok();
    }
}

fn owners(caches: &Path) -> PathBuf {
    caches.with_file_name("ocr")
}
