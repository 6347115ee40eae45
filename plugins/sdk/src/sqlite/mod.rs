//! SQLite, run by the host: granted databases, which are read-only, and the plugin's own cache.
//!
//! ```no_run
//! use notedock_sdk::sqlite::{Batch, Database, params};
//!
//! let cache = Database::cache()?;
//! let mut batch = Batch::new();
//! batch.add("CREATE TABLE IF NOT EXISTS words (word TEXT, count INTEGER)", []);
//! batch.add("INSERT INTO words VALUES (?, ?)", params!["dock", 2]);
//! cache.execute(&batch)?;
//! let words: Vec<(String, u32)> = cache.rows("SELECT * FROM words WHERE count > ?", params![1])?;
//! # Ok::<(), notedock_sdk::Error>(())
//! ```

mod value;

use std::borrow::Cow;
use std::time::Duration;

pub use crate::__sqlite_params as params;
pub use value::{FromRow, FromValue, Param, Value};

use crate::bindings::sqlite as host;
use crate::{Error, Result};

/// Makes an array of [`Param`] from values of mixed types. Borrowed text and bytes are not copied.
#[doc(hidden)]
#[macro_export]
macro_rules! __sqlite_params {
    ($($value:expr),* $(,)?) => { [$($crate::sqlite::Param::from($value)),*] };
}

/// The answer to a query.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// The columns' names, which may repeat.
    pub columns: Vec<String>,
    /// A value for each column in each row.
    pub rows: Vec<Vec<Value>>,
    /// There were more rows than asked for, or than fit the limit on result size.
    pub truncated: bool,
}

/// Statements to run in order, as one transaction.
#[derive(Clone, Debug, Default)]
pub struct Batch<'a>(Vec<(Cow<'a, str>, Vec<Vec<Param<'a>>>)>);

impl<'a> Batch<'a> {
    /// A batch with no statements.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one run of one statement. Runs of the same statement in a row are prepared once.
    pub fn add(
        &mut self,
        sql: impl Into<Cow<'a, str>>,
        params: impl Into<Vec<Param<'a>>>,
    ) -> &mut Self {
        self.add_many(sql, [params])
    }

    /// Adds one statement, to run once for each list of parameters.
    pub fn add_many(
        &mut self,
        sql: impl Into<Cow<'a, str>>,
        runs: impl IntoIterator<Item = impl Into<Vec<Param<'a>>>>,
    ) -> &mut Self {
        let sql = sql.into();
        let runs = runs.into_iter().map(Into::into);
        match self.0.last_mut() {
            Some((last, earlier)) if *last == sql => earlier.extend(runs),
            _ => self.0.push((sql, runs.collect())),
        }
        self
    }

    /// Whether there is nothing to run.
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|(_, runs)| runs.is_empty())
    }

    fn lend<R>(&self, send: impl FnOnce(&[host::Statement<'_>]) -> R) -> R {
        let runs = || self.0.iter().flat_map(|(_, runs)| runs);
        let values: Vec<_> = runs().flatten().map(Param::lower).collect();
        let mut values = values.as_slice();
        let lists: Vec<_> = runs()
            .filter_map(|run| values.split_off(..run.len()))
            .collect();
        let mut lists = lists.as_slice();
        let statements = self.0.iter().filter_map(|(sql, runs)| {
            let runs = lists.split_off(..runs.len())?;
            Some(host::Statement { sql, runs })
        });
        send(&statements.collect::<Vec<_>>())
    }
}

/// A granted database, or the plugin's cache.
#[derive(Debug)]
pub struct Database(host::Database);

impl Database {
    /// A granted database.
    pub fn open(need: &str) -> Result<Self> {
        host::Database::open(need).map(Self).map_err(Error::lift)
    }

    /// The plugin's cache, with FTS5. It may be empty at any call, so keep only what you can rebuild.
    /// Queries on one handle see one snapshot, until its next `execute`, `submit` or `lock`.
    pub fn cache() -> Result<Self> {
        host::Database::cache().map(Self).map_err(Error::lift)
    }

    /// One statement that only reads. An error in the SQL is an invalid argument, in SQLite's words.
    pub fn query<'a>(
        &self,
        sql: &str,
        params: impl AsRef<[Param<'a>]>,
        max_rows: u32,
    ) -> Result<Table> {
        self.table(sql, params.as_ref(), max_rows)
    }

    /// Every row, as a tuple or, for one column, a plain value. Too many rows are an error.
    pub fn rows<'a, T: FromRow>(
        &self,
        sql: &str,
        params: impl AsRef<[Param<'a>]>,
    ) -> Result<Vec<T>> {
        let table = self.query(sql, params, u32::MAX)?;
        if table.truncated {
            return Err(Error::too_large(
                "a query's rows are past the limit on result size. Ask for fewer at a time.",
            ));
        }
        table.rows.into_iter().map(T::from_row).collect()
    }

    /// The first row, if there is one.
    pub fn row<'a, T: FromRow>(
        &self,
        sql: &str,
        params: impl AsRef<[Param<'a>]>,
    ) -> Result<Option<T>> {
        let mut table = self.query(sql, params, 1)?;
        if table.truncated && table.rows.is_empty() {
            return Err(Error::too_large(
                "a query's first row is past the limit on result size. Ask for less of it.",
            ));
        }
        table.rows.pop().map(T::from_row).transpose()
    }

    /// For spreadsheets, what a reply should say of the columns that the last query read.
    pub fn notices(&self) -> Vec<String> {
        self.0.notices()
    }

    /// For spreadsheets, sentences about one table: its files, its units, and what was left out.
    pub fn describe(&self, table: &str) -> Vec<String> {
        self.0.describe(table)
    }

    /// Runs the batch as one transaction. Only for the cache.
    pub fn execute(&self, batch: &Batch<'_>) -> Result<()> {
        batch
            .lend(|batch| self.0.execute(batch))
            .map_err(Error::lift)
    }

    /// Like [`execute`](Self::execute), but returns while the transaction runs on another core. The
    /// next use of this handle waits for it, and fails if it failed.
    pub fn submit(&self, batch: &Batch<'_>) -> Result<()> {
        batch
            .lend(|batch| self.0.submit(batch))
            .map_err(Error::lift)
    }

    /// Takes the cache's one lock, which holds across calls and processes. False if another call still
    /// has it after `wait`. It is for electing one indexer, and stops no query or write. It is
    /// released by [`unlock`](Self::unlock), with the handle, or when the call ends.
    pub fn lock(&self, wait: Duration) -> Result<bool> {
        let wait_ms = u32::try_from(wait.as_millis()).unwrap_or(u32::MAX);
        self.0.lock(wait_ms).map_err(Error::lift)
    }

    /// Releases the lock.
    pub fn unlock(&self) -> Result<()> {
        self.0.unlock().map_err(Error::lift)
    }

    fn table(&self, sql: &str, params: &[Param<'_>], max_rows: u32) -> Result<Table> {
        let params: Vec<_> = params.iter().map(Param::lower).collect();
        let table = self.0.query(sql, &params, max_rows).map_err(Error::lift)?;
        let lift = |row: Vec<_>| row.into_iter().map(Value::lift).collect();
        Ok(Table {
            columns: table.columns,
            rows: table.rows.into_iter().map(lift).collect(),
            truncated: table.truncated,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_keeps_its_order_and_joins_repeated_statements() {
        let mut batch = Batch::new();
        batch.add("a", []).add("b", params![1, "x"]);
        batch.add("b", params![2, None::<i64>]).add("a", []);
        let sent: Vec<String> = batch.lend(|statements| {
            let show = |one: &host::Statement<'_>| format!("{} {:?}", one.sql, one.runs);
            statements.iter().map(show).collect()
        });
        assert_eq!(
            sent.join("; ").replace("ValueParam::", ""),
            r#"a [[]]; b [[Integer(1), Text("x")], [Integer(2), Null]]; a [[]]"#
        );
    }
}
