//! The tables of the history, and the migrations between its formats.

use crate::{history::folders::Place, platform};
use anyhow::{Result, ensure};
use rusqlite::{Connection, TransactionBehavior};
use std::{fs::File, path::Path};

/// This is users' data. A change to the schema raises this number, and adds a migration.
const FORMAT: i64 = 2;

/// A new history starts in the first format too, so that every history has the same tables.
const FORMAT_1: &str = "
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, expires INTEGER NOT NULL,
        who TEXT NOT NULL, plugin TEXT NOT NULL, tool TEXT NOT NULL, size INTEGER NOT NULL DEFAULT 0,
        undone INTEGER NOT NULL DEFAULT 0, interrupted INTEGER NOT NULL DEFAULT 0,
        marker TEXT, whole INTEGER NOT NULL, scratch TEXT NOT NULL);
    CREATE INDEX by_expiry ON changes (expires);
    CREATE INDEX by_marker ON changes (marker) WHERE marker IS NOT NULL;
    CREATE TABLE steps (
        id INTEGER PRIMARY KEY AUTOINCREMENT, change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
        top BLOB NOT NULL, path TEXT NOT NULL, action TEXT NOT NULL, target TEXT, before BLOB, after BLOB,
        mode INTEGER, size INTEGER NOT NULL, start INTEGER, line INTEGER, inserted_size INTEGER,
        inserted BLOB, removed BLOB);
    CREATE INDEX by_change ON steps (change);
    CREATE TABLE undoes (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE, target INTEGER NOT NULL,
        PRIMARY KEY (change, target)) WITHOUT ROWID;
    CREATE TABLE usage (plugin TEXT PRIMARY KEY, size INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TRIGGER grown AFTER UPDATE OF size ON changes BEGIN
        INSERT INTO usage VALUES (new.plugin, new.size - old.size) ON CONFLICT DO UPDATE SET size = size + excluded.size;
    END;
    CREATE TRIGGER forgotten AFTER DELETE ON changes BEGIN
        UPDATE usage SET size = size - old.size WHERE plugin = old.plugin;
    END;";

/// Changes gain their client, and steps name a folder that can be found again after it has moved.
const TO_FORMAT_2: &str = "
    ALTER TABLE changes RENAME COLUMN whole TO atomic;
    ALTER TABLE changes ADD COLUMN client TEXT;
    ALTER TABLE changes ADD COLUMN next_call_wrote_nothing TEXT;
    CREATE INDEX by_author ON changes (who, plugin, client);
    CREATE TABLE folders (
        id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL, identity TEXT NOT NULL DEFAULT '',
        later_path BLOB, later_identity TEXT);
    INSERT INTO folders (path) SELECT DISTINCT top FROM steps;
    ALTER TABLE steps ADD COLUMN folder INTEGER;
    UPDATE steps SET folder = (SELECT id FROM folders WHERE folders.path = steps.top);
    ALTER TABLE steps DROP COLUMN top;
    CREATE INDEX by_folder ON steps (folder);";

fn format(sqlite: &Connection) -> Result<i64> {
    let found = sqlite.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    ensure!(
        found <= FORMAT,
        "it has the format {found}, and this notedock reads {FORMAT}. Upgrade notedock"
    );
    Ok(found)
}

/// Brings a new, older or restored database to the current format, in one transaction.
pub fn prepare(sqlite: &mut Connection, file: &Path) -> Result<()> {
    let found = format(sqlite)?;
    sqlite.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;
         PRAGMA journal_size_limit = 4194304",
    )?;
    let journal: String = sqlite.query_row("PRAGMA journal_mode", [], |row| row.get(0))?;
    if found == FORMAT && journal == "wal" {
        return Ok(());
    }
    // Two servers that switch to WAL at once would fail, whatever the timeout.
    let lock = File::create(file.with_extension("setup"))?;
    lock.lock()?;
    sqlite.execute_batch("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL")?;
    let migration = sqlite.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let found = format(&migration)?;
    if found < 1 {
        migration.execute_batch(FORMAT_1)?;
    }
    if found < 2 {
        migration.execute_batch(TO_FORMAT_2)?;
        identify_folders(&migration)?;
    }
    migration.execute_batch(&format!("PRAGMA user_version = {FORMAT}"))?;
    Ok(migration.commit()?)
}

/// The first format knew a folder only by its path, so the folder that is there now is taken for it.
fn identify_folders(sqlite: &Connection) -> Result<()> {
    let paths: Vec<Vec<u8>> = sqlite
        .prepare("SELECT path FROM folders")?
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    for path in paths {
        let place = Place::of(&platform::path_from_bytes(path.clone()));
        if let Some(place) = place.filter(Place::has_entries) {
            let sql = "UPDATE folders SET identity = ? WHERE path = ?";
            sqlite.execute(sql, (place.identity, path))?;
        }
    }
    Ok(())
}
