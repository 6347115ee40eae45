//! One model's vectors on disk, shared by every source, scope and server.
//!
//! An index *uses* documents, a document has chunks, and a chunk has a vector. Documents and
//! chunks are known by the hash of their text alone. Whatever loses its last user is deleted.

use super::Chunk;
use crate::search::{Embedded, Vector};
use anyhow::Result;
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, TransactionBehavior::Immediate, params};
use rustc_hash::FxHashSet;
use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    time::Duration,
};

const SCHEMA: &str = "
PRAGMA page_size = 16384;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA journal_size_limit = 0;
PRAGMA wal_autocheckpoint = 100;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS indexes (id INTEGER PRIMARY KEY, folder BLOB UNIQUE);
CREATE TABLE IF NOT EXISTS uses (document INTEGER, user INTEGER, PRIMARY KEY (document, user)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS passages (
    document INTEGER, start INTEGER, end INTEGER, hash INTEGER, PRIMARY KEY (document, start)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS passages_by_hash ON passages (hash);
CREATE TABLE IF NOT EXISTS vectors (hash INTEGER PRIMARY KEY, vector BLOB);
CREATE TRIGGER IF NOT EXISTS drop_uses AFTER DELETE ON indexes
    BEGIN DELETE FROM uses WHERE user = old.id; END;
CREATE TRIGGER IF NOT EXISTS drop_passages AFTER DELETE ON uses
    WHEN NOT EXISTS (SELECT 1 FROM uses WHERE document = old.document)
    BEGIN DELETE FROM passages WHERE document = old.document; END;
CREATE TRIGGER IF NOT EXISTS drop_vector AFTER DELETE ON passages
    WHEN NOT EXISTS (SELECT 1 FROM passages WHERE hash = old.hash)
    BEGIN DELETE FROM vectors WHERE hash = old.hash; END;
";
const LOCKS: u64 = 64;

/// When a chunk got its vector.
pub enum Filled {
    Now,
    Before,
    /// Not yet, as another thread or server may be working on it.
    Busy,
}

pub struct Store {
    connection: Mutex<Connection>,
    locks: PathBuf,
}

impl Store {
    pub fn open(database: &Path) -> Result<Self> {
        let locks = database.with_file_name("locks");
        std::fs::create_dir_all(&locks)?;
        let connection = Connection::open(database)?;
        connection.busy_timeout(Duration::from_secs(60))?;
        connection.execute_batch(SCHEMA)?;
        Ok(Self {
            connection: connection.into(),
            locks,
        })
    }

    pub fn is_damage(error: &anyhow::Error) -> bool {
        matches!(
            error
                .downcast_ref()
                .and_then(rusqlite::Error::sqlite_error_code),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
        )
    }

    /// The number of the index in this folder, and the documents that it uses.
    pub fn user(&self, folder: &Path) -> Result<(i64, FxHashSet<u64>)> {
        let (connection, folder) = (
            self.connection.lock(),
            folder.as_os_str().as_encoded_bytes(),
        );
        connection.execute(
            "INSERT OR IGNORE INTO indexes (folder) VALUES (?)",
            [folder],
        )?;
        let user =
            connection.query_one("SELECT id FROM indexes WHERE folder = ?", [folder], |row| {
                row.get(0)
            })?;
        let mut select = connection.prepare("SELECT document FROM uses WHERE user = ?")?;
        let documents = select.query_map([user], |row| row.get(0).map(i64::cast_unsigned))?;
        Ok((user, documents.collect::<Result<_, _>>()?))
    }

    pub fn add(&self, user: i64, documents: &[(u64, Vec<Chunk>)]) -> Result<()> {
        let mut connection = self.connection.lock();
        let transaction = connection.transaction_with_behavior(Immediate)?;
        for (document, chunks) in documents {
            let document = document.cast_signed();
            transaction
                .prepare_cached("INSERT OR IGNORE INTO uses VALUES (?, ?)")?
                .execute([document, user])?;
            let mut insert =
                transaction.prepare_cached("INSERT OR IGNORE INTO passages VALUES (?, ?, ?, ?)")?;
            for Chunk { range, hash, .. } in chunks {
                insert.execute(params![
                    document,
                    range.start,
                    range.end,
                    hash.cast_signed()
                ])?;
            }
        }
        Ok(transaction.commit()?)
    }

    /// Drops the documents that the index in this folder used and no longer has.
    pub fn retain(&self, folder: &Path, live: &FxHashSet<u64>) -> Result<()> {
        let (user, used) = self.user(folder)?;
        self.remove(user, &Vec::from_iter(used.difference(live).copied()))
    }

    /// Also forgets the indexes whose folders have gone.
    pub fn remove(&self, user: i64, documents: &[u64]) -> Result<()> {
        let mut connection = self.connection.lock();
        let transaction = connection.transaction_with_behavior(Immediate)?;
        for document in documents {
            let mut delete =
                transaction.prepare_cached("DELETE FROM uses WHERE document = ? AND user = ?")?;
            delete.execute([document.cast_signed(), user])?;
        }
        let folders: Vec<Vec<u8>> = (transaction.prepare("SELECT folder FROM indexes")?)
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        for folder in folders {
            if !crate::platform::path_from_bytes(folder.clone()).exists() {
                transaction.execute("DELETE FROM indexes WHERE folder = ?", [folder])?;
            }
        }
        Ok(transaction.commit()?)
    }

    /// None while some chunk of it has no vector, and for a document with no chunks.
    pub fn load(&self, document: u64, generic: &Vector) -> Result<Option<Embedded>> {
        let connection = self.connection.lock();
        let mut select = connection.prepare_cached(
            "SELECT start, end, vector FROM passages LEFT JOIN vectors USING (hash) WHERE document = ?",
        )?;
        let (mut rows, mut chunks) = (select.query([document.cast_signed()])?, vec![]);
        while let Some(row) = rows.next()? {
            let Some(vector) = row.get_ref(2)?.as_blob_or_null()? else {
                return Ok(None);
            };
            chunks.push((row.get(0)?..row.get(1)?, Vector::from_bytes(vector)));
        }
        Ok((!chunks.is_empty()).then(|| Embedded::new(&chunks, generic)))
    }

    /// Stores what `embed` gives, unless the chunk has its vector.
    pub fn fill(
        &self,
        hash: u64,
        wait: bool,
        embed: impl FnOnce() -> Result<Vector>,
    ) -> Result<Filled> {
        let lock = File::create(self.locks.join((hash % LOCKS).to_string()))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) if wait => lock.lock()?,
            Err(TryLockError::WouldBlock) => return Ok(Filled::Busy),
            locked => locked?,
        }
        if self.has(hash)? {
            return Ok(Filled::Before);
        }
        let vector = embed()?.to_bytes();
        // Its text may have been deleted meanwhile.
        self.connection.lock().execute(
            "INSERT OR IGNORE INTO vectors SELECT hash, ? FROM passages WHERE hash = ? LIMIT 1",
            params![vector, hash.cast_signed()],
        )?;
        Ok(Filled::Now)
    }

    fn has(&self, hash: u64) -> Result<bool> {
        let connection = self.connection.lock();
        let mut select = connection.prepare_cached("SELECT 1 FROM vectors WHERE hash = ?")?;
        Ok(select.exists([hash.cast_signed()])?)
    }
}
