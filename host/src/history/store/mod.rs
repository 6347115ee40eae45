//! The history on disk: one SQLite database, which every server with this state folder shares.

mod folders;
mod schema;
mod upkeep;

pub use upkeep::is_damage;

use super::{
    Author, Change, LOCAL,
    folders::{Place, Presence},
    step::{Action, Splice, Step},
};
use crate::{disk, platform};
use anyhow::{Context, Result};
use rusqlite::{
    Connection, OptionalExtension, Row, TransactionBehavior, params,
    types::{FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};

const CHANGE_COLUMNS: &str = "id, time, who, client, plugin, tool, undone, interrupted";
const PAGE: i64 = 32;
/// About what a step's rows take, apart from its paths and bytes.
const STEP_BYTES: usize = 300;

pub struct Store {
    sqlite: Connection,
    identity: Option<(u64, u64)>,
}

/// A change that is about to get its first step.
pub struct NewChange<'a> {
    pub author: &'a Author,
    pub marker: &'a str,
    pub scratch: &'a str,
}

/// A change that has not been finished.
pub struct OpenChange {
    pub id: i64,
    pub is_atomic: bool,
    pub scratch: String,
}

/// What an author has done lately through one plugin.
pub struct Activity {
    /// Whether a change is the author's own only if it came from the same client. A token's holder that
    /// has made no change in this session may just have connected again, so the token decides for it.
    pub is_by_client: bool,
    /// The author's latest finished change.
    pub latest: Option<i64>,
    /// A tool that was called to write after that change, and wrote nothing.
    pub wrote_nothing: Option<String>,
}

impl FromSql for Action {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let name = value.as_str()?;
        let action = Self::ALL.into_iter().find(|action| action.name() == name);
        action.ok_or(FromSqlError::InvalidType)
    }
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
        schema::prepare(&mut sqlite, file)?;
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
        (step, place): (&Step, &Place),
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
                let sql = "INSERT INTO changes (time, expires, who, client, plugin, tool, marker, atomic, scratch) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
                adding.prepare_cached(sql)?.insert(params![
                    now,
                    now + kept_for,
                    author.who,
                    author.client,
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
            .prepare_cached("UPDATE changes SET size = size + ?, atomic = ? WHERE id = ?")?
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
                "INSERT INTO steps (change, folder, path, action, target, before, after, mode, size, start, line, inserted_size, inserted, removed)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?
            .insert(params![
                id,
                folders::id_of(&adding, place)?,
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
            .execute("UPDATE changes SET atomic = 1 WHERE id = ?", [id])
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
                "SELECT id, atomic, scratch FROM changes WHERE marker = ?",
                [marker],
                change,
            )
            .optional()?)
    }

    /// Some of the finished changes before this id, newest first.
    pub fn page(&self, before: i64) -> Result<Vec<Change>> {
        let sql = format!(
            "SELECT {CHANGE_COLUMNS} FROM changes
             WHERE id < ? AND marker IS NULL AND +expires >= ? ORDER BY id DESC LIMIT ?"
        );
        let mut statement = self.sqlite.prepare_cached(&sql)?;
        let changes = statement.query_and_then([before, now(), PAGE], |row| self.change_in(row))?;
        changes.collect()
    }

    /// An open change is given only if `may_be_open`.
    pub fn change(&self, id: i64, may_be_open: bool) -> Result<Option<Change>> {
        let sql = format!(
            "SELECT {CHANGE_COLUMNS} FROM changes WHERE id = ? AND iif(marker IS NULL, expires >= ?, ?)"
        );
        let mut statement = self.sqlite.prepare_cached(&sql)?;
        let mut found =
            statement.query_and_then((id, now(), may_be_open), |row| self.change_in(row))?;
        found.next().transpose()
    }

    fn change_in(&self, row: &Row<'_>) -> Result<Change> {
        let id = row.get(0)?;
        Ok(Change {
            id,
            time: row.get(1)?,
            who: row.get(2)?,
            client: row.get(3)?,
            plugin: row.get(4)?,
            tool: row.get(5)?,
            undone: row.get(6)?,
            interrupted: row.get(7)?,
            undoes: targets(&self.sqlite, id)?,
            steps: self.steps("change = ? ORDER BY id", id)?,
        })
    }

    /// A `Locator` has yet to find their folders.
    fn steps(&self, condition: &str, id: i64) -> Result<Vec<Step>> {
        let sql = format!(
            "SELECT id, folder, path, action, target, before, after, mode, start IS NOT NULL FROM steps WHERE {condition}"
        );
        let mut statement = self.sqlite.prepare_cached(&sql)?;
        let steps = statement.query_and_then([id], |row| {
            Ok(Step {
                id: row.get(0)?,
                folder: row.get(1)?,
                top: PathBuf::new(),
                presence: Presence::Away,
                path: row.get(2)?,
                action: row.get(3)?,
                to: row.get(4)?,
                before: row.get(5)?,
                after: row.get(6)?,
                mode: row.get(7)?,
                has_splice: row.get(8)?,
            })
        })?;
        steps.collect()
    }

    pub fn activity(&self, author: &Author) -> Result<Activity> {
        let (who, plugin, client) = (&author.who, &author.plugin, &author.client);
        let sql = "SELECT 1 FROM changes WHERE who = ? AND plugin = ? AND client = ?
                   AND NOT EXISTS (SELECT 1 FROM undoes WHERE change = changes.id)";
        let is_by_client = who == LOCAL
            || self
                .sqlite
                .prepare_cached(sql)?
                .exists((who, plugin, client))?;
        let sql = "SELECT max(id), next_call_wrote_nothing FROM changes
                   WHERE who = ? AND plugin = ? AND (client = ? OR NOT ?) AND marker IS NULL";
        let mut statement = self.sqlite.prepare_cached(sql)?;
        Ok(
            statement.query_row((who, plugin, client, is_by_client), |row| {
                Ok(Activity {
                    is_by_client,
                    latest: row.get(0)?,
                    wrote_nothing: row.get(1)?,
                })
            })?,
        )
    }

    /// `own` is the call's change, if it began one. That may stand although the call failed.
    pub fn note_nothing_written(&self, author: &Author, own: Option<i64>) -> Result<()> {
        let activity = self.activity(author)?;
        if activity.latest.is_some()
            && activity.latest != own
            && activity.wrote_nothing.as_ref() != Some(&author.tool)
        {
            let sql = "UPDATE changes SET next_call_wrote_nothing = ? WHERE id = ?";
            self.sqlite.execute(sql, (&author.tool, activity.latest))?;
        }
        Ok(())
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
}

fn targets(sqlite: &Connection, undo: i64) -> Result<Vec<i64>> {
    let mut statement = sqlite.prepare_cached("SELECT target FROM undoes WHERE change = ?")?;
    Ok(statement
        .query_map([undo], |row| row.get(0))?
        .collect::<Result<_, _>>()?)
}
