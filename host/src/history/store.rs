//! The history on disk: one SQLite database, which every server with this state folder shares.

use super::step::{Action, Splice, Step};
use crate::{disk, platform};
use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};
use std::{fs::File, path::Path, time::Duration};

/// This is users' data. A change to the schema raises this, and comes with a migration.
const FORMAT: i64 = 1;
const SCHEMA: &str = "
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

const PAGE: i64 = 32;
/// About what a step's rows take, apart from its paths and bytes.
const STEP_BYTES: usize = 300;

pub struct Store {
    sqlite: Connection,
    identity: Option<(u64, u64)>,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub id: i64,
    /// Milliseconds since the Unix epoch.
    pub time: i64,
    /// A token's name, or the audit log's word for the local user.
    pub who: String,
    pub plugin: String,
    pub tool: String,
    pub undone: bool,
    /// Its call did not end well, and these steps stand all the same.
    pub interrupted: bool,
    pub undoes: Vec<i64>,
    pub steps: Vec<Step>,
}

/// A change that is about to get its first step.
pub struct NewChange<'a> {
    pub author: &'a super::Author,
    pub marker: &'a str,
    pub scratch: &'a str,
}

/// A change that has not been finished.
pub struct OpenChange {
    pub id: i64,
    pub is_atomic: bool,
    pub scratch: String,
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

impl Store {
    pub fn open(file: &Path) -> Result<Self> {
        // Closing any descriptor of a database drops this process's locks on it, so only a new one is opened here.
        platform::private_file()
            .write(true)
            .create_new(true)
            .open(file)
            .ok();
        let mut sqlite = Connection::open(file)?;
        sqlite.busy_timeout(Duration::from_secs(20))?;
        let version = |sqlite: &Connection| {
            sqlite.query_row("PRAGMA user_version", [], |row| row.get::<_, i64>(0))
        };
        let found = version(&sqlite)?;
        ensure!(
            found <= FORMAT,
            "it has the format {found}, and this notedock reads {FORMAT}. Upgrade notedock"
        );
        sqlite.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4194304")?;
        if found == 0 {
            // Two servers that switch to WAL at once would fail, whatever the timeout.
            let alone = File::create(file.with_extension("setup"))?;
            alone.lock()?;
            sqlite.execute_batch("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL")?;
            let setup = sqlite.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if version(&setup)? == 0 {
                setup.execute_batch(&format!("{SCHEMA} PRAGMA user_version = {FORMAT}"))?;
            }
            setup.commit()?;
        }
        let store = Self {
            sqlite,
            identity: disk::identity(file),
        };
        // On a full disk the history can still be read.
        store.expire().ok();
        Ok(store)
    }

    pub fn is_at(&self, file: &Path) -> bool {
        self.identity.is_some() && disk::identity(file) == self.identity
    }

    fn expire(&self) -> Result<()> {
        let mut expire = self
            .sqlite
            .prepare_cached("DELETE FROM changes WHERE expires < ? AND marker IS NULL")?;
        Ok(expire.execute([now()]).map(drop)?)
    }

    /// Adds a step to the change `id`, or else to a new one, and gives the ids of both. None if the
    /// plugin would then have more than `quota` bytes here.
    pub fn add(
        &mut self,
        (id, new): (Option<i64>, NewChange<'_>),
        (is_atomic, quota): (bool, u64),
        step: &Step,
        splice: Option<&Splice>,
    ) -> Result<Option<(i64, i64)>> {
        let NewChange {
            author,
            marker,
            scratch,
        } = new;
        if id.is_none() {
            self.expire()?;
        }
        let adding = self
            .sqlite
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        let id = match id {
            Some(id) => id,
            None => {
                let (now, kept_for) = (now(), i64::from(author.days) * 86_400_000);
                let sql = "INSERT INTO changes (time, expires, who, plugin, tool, marker, whole, scratch) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
                adding.prepare_cached(sql)?.insert(params![
                    now,
                    now + kept_for,
                    author.who,
                    author.plugin,
                    author.tool,
                    marker,
                    is_atomic,
                    scratch
                ])?
            }
        };
        let paths =
            step.top.as_os_str().len() + step.path.len() + step.to.as_ref().map_or(0, String::len);
        let size = (STEP_BYTES
            + paths
            + splice.map_or(0, |splice| splice.removed.len() + splice.inserted.len()))
            as i64;
        adding
            .prepare_cached("UPDATE changes SET size = size + ?, whole = ? WHERE id = ?")?
            .execute(params![size, is_atomic, id])?;
        let used: i64 = adding
            .prepare_cached("SELECT size FROM usage WHERE plugin = ?")?
            .query_row([&author.plugin], |row| row.get(0))?;
        if used as u64 > quota {
            return Ok(None);
        }
        let number = |of: fn(&Splice) -> usize| splice.map(|splice| of(splice) as i64);
        let step = adding
            .prepare_cached(
                "INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?
            .insert(params![
                id,
                step.top.as_os_str().as_encoded_bytes(),
                step.path,
                step.action.name(),
                step.to,
                step.before,
                step.after,
                step.mode,
                size,
                number(|splice| splice.start),
                number(|splice| splice.line),
                number(|splice| splice.inserted_size),
                splice.map(|splice| &splice.inserted),
                splice.map(|splice| &splice.removed),
            ])?;
        adding.commit()?;
        Ok(Some((id, step)))
    }

    pub fn make_atomic(&self, id: i64) -> Result<()> {
        Ok(self
            .sqlite
            .execute("UPDATE changes SET whole = 1 WHERE id = ?", [id])
            .map(drop)?)
    }

    /// Drops steps that were not taken, or were rolled back.
    pub fn forget(&mut self, steps: &[i64]) -> Result<()> {
        let forgetting = self
            .sqlite
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        for step in steps {
            let sql = "UPDATE changes SET size = changes.size - steps.size FROM steps WHERE steps.id = ? AND changes.id = steps.change";
            forgetting.prepare_cached(sql)?.execute([step])?;
            forgetting
                .prepare_cached("DELETE FROM steps WHERE id = ?")?
                .execute([step])?;
        }
        Ok(forgetting.commit()?)
    }

    /// A change with no steps is dropped.
    pub fn finish(&mut self, id: i64, interrupted: bool, undoes: &[i64]) -> Result<()> {
        let finishing = self
            .sqlite
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        finishing
            .prepare_cached("UPDATE changes SET marker = NULL, interrupted = ? WHERE id = ?")?
            .execute(params![interrupted, id])?;
        for target in undoes {
            finishing.execute("INSERT OR IGNORE INTO undoes VALUES (?, ?)", [id, *target])?;
        }
        // To undo an undo brings back what that had undone, and so on down.
        let mut toggled: Vec<_> = undoes.iter().map(|&target| (target, true)).collect();
        while let Some((target, undone)) = toggled.pop() {
            finishing.execute(
                "UPDATE changes SET undone = ? WHERE id = ?",
                params![undone, target],
            )?;
            toggled.extend(
                targets(&finishing, target)?
                    .into_iter()
                    .map(|next| (next, !undone)),
            );
        }
        finishing.prepare_cached("DELETE FROM changes WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM steps WHERE change = ?1)")?.execute([id])?;
        Ok(finishing.commit()?)
    }

    pub fn markers(&self) -> Result<Vec<String>> {
        let mut open = self
            .sqlite
            .prepare("SELECT marker FROM changes WHERE marker IS NOT NULL")?;
        Ok(open
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }

    pub fn open_change(&self, marker: &str) -> Result<Option<OpenChange>> {
        let change = |row: &Row<'_>| {
            Ok(OpenChange {
                id: row.get(0)?,
                is_atomic: row.get(1)?,
                scratch: row.get(2)?,
            })
        };
        Ok(self
            .sqlite
            .query_row(
                "SELECT id, whole, scratch FROM changes WHERE marker = ?",
                [marker],
                change,
            )
            .optional()?)
    }

    /// Some of the finished changes before this id, newest first.
    pub fn page(&self, before: i64) -> Result<Vec<Change>> {
        let sql = "SELECT id, time, who, plugin, tool, undone, interrupted FROM changes
                   WHERE id < ? AND marker IS NULL AND +expires >= ? ORDER BY id DESC LIMIT ?";
        let mut statement = self.sqlite.prepare_cached(sql)?;
        let changes = statement.query_and_then([before, now(), PAGE], |row| {
            let id = row.get(0)?;
            Ok(Change {
                id,
                time: row.get(1)?,
                who: row.get(2)?,
                plugin: row.get(3)?,
                tool: row.get(4)?,
                undone: row.get(5)?,
                interrupted: row.get(6)?,
                undoes: targets(&self.sqlite, id)?,
                steps: self.steps(id)?,
            })
        })?;
        changes.collect()
    }

    pub fn steps(&self, change: i64) -> Result<Vec<Step>> {
        let sql = "SELECT id, top, path, action, target, before, after, mode, start IS NOT NULL FROM steps WHERE change = ? ORDER BY id";
        let mut statement = self.sqlite.prepare_cached(sql)?;
        let steps = statement.query_and_then([change], |row| {
            let name: String = row.get(3)?;
            Ok(Step {
                id: row.get(0)?,
                top: platform::path_from_bytes(row.get(1)?),
                path: row.get(2)?,
                action: Action::ALL
                    .into_iter()
                    .find(|action| action.name() == name)
                    .context("a step is damaged")?,
                to: row.get(4)?,
                before: row.get(5)?,
                after: row.get(6)?,
                mode: row.get(7)?,
                has_splice: row.get(8)?,
            })
        })?;
        steps.collect()
    }

    pub fn splice(&self, step: &Step) -> Result<Splice> {
        let mut statement = self.sqlite.prepare_cached(
            "SELECT start, line, inserted_size, inserted, removed FROM steps WHERE id = ?",
        )?;
        let splice = statement.query_row([step.id], |row| {
            let number = |column| row.get::<_, i64>(column).map(|number| number as usize);
            Ok(Splice {
                start: number(0)?,
                line: number(1)?,
                inserted_size: number(2)?,
                inserted: row.get(3)?,
                removed: row.get(4)?,
            })
        });
        splice.with_context(|| format!("it no longer has the bytes of `{}`", step.path))
    }

    /// Leaves none of their text in the files.
    pub fn clear(&self, plugin: Option<&str>) -> Result<usize> {
        let count = self.sqlite.execute(
            "DELETE FROM changes WHERE marker IS NULL AND plugin = coalesce(?, plugin)",
            [plugin],
        )?;
        self.sqlite
            .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
        Ok(count)
    }
}

fn targets(sqlite: &Connection, undo: i64) -> Result<Vec<i64>> {
    let mut statement = sqlite.prepare_cached("SELECT target FROM undoes WHERE change = ?")?;
    Ok(statement
        .query_map([undo], |row| row.get(0))?
        .collect::<Result<_, _>>()?)
}
