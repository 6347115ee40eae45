//! Clearing, checking and copying the database.

use super::Store;
use anyhow::{Context, Result};
use rusqlite::{Connection, Error, ErrorCode, TransactionBehavior, ffi};
use std::path::Path;

/// Whether the cause lies in the file's contents, rather than in the disk, a lock or a later format.
pub fn is_damage(error: &anyhow::Error) -> bool {
    match error.downcast_ref() {
        // The statements are fixed, so SQLite's general error means that a table or a column is missing.
        Some(Error::SqliteFailure(error, _) | Error::SqlInputError { error, .. }) => matches!(
            error.code,
            ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown
        ),
        Some(
            Error::InvalidColumnType(..)
            | Error::FromSqlConversionFailure(..)
            | Error::IntegralValueOutOfRange(..)
            | Error::Utf8Error(..),
        ) => true,
        _ => false,
    }
}

impl Store {
    /// Leaves none of their text in the files.
    pub fn clear(&mut self, changes: &[i64]) -> Result<()> {
        let clearing = self
            .sqlite
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        for id in changes {
            clearing
                .prepare_cached("DELETE FROM changes WHERE id = ?")?
                .execute([id])?;
        }
        clearing.execute(
            "DELETE FROM folders WHERE NOT EXISTS (SELECT 1 FROM steps WHERE folder = folders.id)",
            [],
        )?;
        clearing.commit()?;
        Ok(self
            .sqlite
            .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?)
    }

    /// Has SQLite check the file, and then reads every change.
    pub fn check(&self) -> Result<()> {
        let verdict: String = self
            .sqlite
            .query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(
                Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some(verdict)).into(),
            );
        }
        let mut before = i64::MAX;
        while let Some(last) = self.page(before)?.last() {
            before = last.id;
        }
        self.folders().map(drop)
    }

    /// Copies one moment of the history, with what is still in its write-ahead log, into an empty file.
    pub fn copy_into(&self, file: &Path) -> Result<()> {
        let name = file.to_str().context("the copy's path is not UTF-8")?;
        self.sqlite.execute("VACUUM INTO ?", [name])?;
        // A change that is under way goes on after the copy, so restoring the copy must not roll it back.
        let sql = "UPDATE changes SET marker = NULL, interrupted = 1 WHERE marker IS NOT NULL";
        Connection::open(file)?.execute(sql, [])?;
        Ok(())
    }
}
