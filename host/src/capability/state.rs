//! The `state` import: a small store that lasts, with one SQLite file for each config entry.

use super::{Call, Imports};
use crate::{
    disk, text,
    wit::{Error, state::Host},
};
use anyhow::{Result, ensure};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};

/// Changes whenever the table does, and then needs a migration.
const FORMAT: u32 = 1;
/// The file holds this many times `state_size`, for all of its scopes.
const MOST_FULL_SCOPES: u64 = 64;
/// What a row costs beside its key and value.
const ROW_BYTES: u64 = 64;

fn file(state_dir: &Path, plugin: &str) -> PathBuf {
    state_dir
        .join("plugin-state")
        .join(format!("{plugin}.sqlite"))
}

/// Gives the state another name, if there is any.
pub fn set_aside(state_dir: &Path, plugin: &str) -> Result<Option<PathBuf>> {
    let file = file(state_dir, plugin);
    let kept = file.with_extension(format!("removed-{}.sqlite", text::random(4)));
    Ok(file
        .exists()
        .then(|| std::fs::rename(&file, &kept).map(|()| kept))
        .transpose()?)
}

fn open(file: &Path) -> Result<Connection> {
    disk::private_folder(file.parent().unwrap_or(file))?;
    let sqlite = Connection::open(file)?;
    sqlite.busy_timeout(Duration::from_secs(10))?;
    let format: u32 = sqlite.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(
        format <= FORMAT,
        "a later notedock wrote it. Upgrade this one"
    );
    if format == 0 {
        sqlite.execute_batch(&format!(
            "BEGIN IMMEDIATE;
             CREATE TABLE IF NOT EXISTS state(scope TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (scope, key)) WITHOUT ROWID;
             PRAGMA user_version = {FORMAT};
             COMMIT"
        ))?;
    }
    sqlite.execute_batch("PRAGMA secure_delete = ON")?;
    Ok(sqlite)
}

impl Call {
    fn with_state<T>(
        &self,
        changes: bool,
        work: impl FnOnce(&Path, &str) -> Result<T>,
    ) -> Result<T, Error> {
        // The host's own runs write nothing of the user's, but are what keeps a source's state.
        let scope = self.scope.state_key(changes && self.origin.is_some())?;
        let file = file(&self.services.state_dir, &self.scope.effective().name);
        work(&file, &scope)
            .map_err(|error| Error::Other(format!("cannot use {}: {error:#}", text::path(&file))))
    }
}

impl Host for Imports {
    async fn get(&mut self, key: String) -> wasmtime::Result<Result<Option<String>, Error>> {
        self.leave_event_loop().await;
        let found = self.call.with_state(false, |file, scope| {
            if !file.exists() {
                return Ok(None);
            }
            let sql = "SELECT value FROM state WHERE scope = ? AND key = ?";
            Ok(open(file)?
                .query_row(sql, [scope, &key], |row| row.get(0))
                .optional()?)
        });
        self.answer(found)
    }

    async fn set(
        &mut self,
        key: String,
        value: Option<String>,
    ) -> wasmtime::Result<Result<(), Error>> {
        self.leave_event_loop().await;
        let limit = self.call.limits.state_size;
        let fits = self.call.with_state(true, |file, scope| {
            let mut sqlite = open(file)?;
            let transaction = sqlite.transaction_with_behavior(TransactionBehavior::Immediate)?;
            transaction.execute("DELETE FROM state WHERE scope = ? AND key = ?", [scope, &key])?;
            if let Some(value) = &value {
                let sql = "SELECT total(size) FILTER (WHERE scope = ?1), total(size)
                    FROM (SELECT scope, octet_length(key) + octet_length(value) + ?2 AS size FROM state)";
                let (own, all): (f64, f64) = transaction.query_row(sql, (scope, ROW_BYTES as i64), |row| row.try_into())?;
                let added = (key.len() + value.len()) as u64 + ROW_BYTES;
                if own as u64 + added > limit || (all as u64 + added) / MOST_FULL_SCOPES > limit {
                    return Ok(false);
                }
                transaction.execute("INSERT INTO state VALUES (?, ?, ?)", [scope, &key, value])?;
            }
            transaction.commit()?;
            self.call.run.facts().has_effects = true;
            Ok(true)
        });
        let full = || {
            Error::TooLarge(format!(
                "the plugin's state would be larger than {} (limits.state_size)",
                text::size(limit)
            ))
        };
        self.answer(fits.and_then(|fits| fits.then_some(()).ok_or_else(full)))
    }
}
