//! One plugin's tables in one scope, on disk.

use crate::{
    text,
    wit::table_source::{self, Cell, Kind, Table},
};
use anyhow::{Result, ensure};
use rusqlite::{Connection, ErrorCode, types::Null};
use serde::{Deserialize, Serialize};
use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    time::Duration,
};

const PAGE: u64 = 16 << 10;
const MOST_COLUMNS: usize = 1000;
/// Each is an entry of the schema, which every query reads.
const MOST_PARTS: usize = 20_000;
const LONGEST_NAME: usize = 400;
const LONGEST_SENTENCE: usize = 600;
const MOST_SENTENCES: usize = 10;
/// A query in another process may be reading.
const BUSY: Duration = Duration::from_secs(60);

/// A table as one file or item gave it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    /// Its rows are in the table `t` with this number, in the columns `c0`, `c1`, … and `number`.
    pub id: i64,
    /// The key of its file or item.
    pub origin: String,
    pub name: String,
    pub place: Option<String>,
    pub columns: Vec<Column>,
    pub rows: usize,
    pub is_numbered: bool,
    pub is_combinable: bool,
    pub notes: Vec<String>,
    pub notices: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    /// The name of its kind in the WIT.
    pub kind: String,
    pub unit: Option<String>,
    pub notice: Option<String>,
    /// Some row has a value in it.
    pub is_filled: bool,
}

pub struct Store {
    sqlite: Connection,
    /// Those of the origin that is being loaded.
    loading: Vec<Part>,
}

/// A kind's name, and its type in SQL. SQLite would compare a column of the type `DATE` as numbers.
fn kind(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Integer => ("integer", "INTEGER"),
        Kind::Real => ("real", "REAL"),
        Kind::Text => ("text", "TEXT"),
        Kind::Date => ("date", "DATE TEXT"),
        Kind::Any => ("any", ""),
    }
}

fn line(text: &str, longest: usize) -> String {
    text::one_line(&text::clip(text, longest))
}

impl Column {
    fn of(column: &table_source::Column) -> Self {
        Self {
            name: line(&column.name, LONGEST_NAME),
            kind: kind(column.kind).0.into(),
            unit: column.unit.as_deref().map(|unit| line(unit, 100)),
            notice: column
                .notice
                .as_deref()
                .map(|notice| line(notice, LONGEST_SENTENCE)),
            is_filled: false,
        }
    }
}

impl Store {
    pub fn path_in(cache: &Path) -> PathBuf {
        cache.join("tables.sqlite")
    }

    /// A damaged one is emptied.
    pub fn open(cache: &Path, max_size: u64) -> Result<Self> {
        let open = || {
            let sqlite = Connection::open(Self::path_in(cache))?;
            sqlite.busy_timeout(BUSY)?;
            sqlite.execute_batch(&format!(
                "PRAGMA page_size = {PAGE}; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;
                 PRAGMA max_page_count = {};
                 CREATE TABLE IF NOT EXISTS origins (key TEXT PRIMARY KEY, revision TEXT, failure TEXT);
                 CREATE TABLE IF NOT EXISTS parts (id INTEGER PRIMARY KEY AUTOINCREMENT, origin TEXT, about TEXT);",
                (max_size / PAGE).clamp(16, u32::MAX.into())
            ))?;
            Ok(Self {
                sqlite,
                loading: vec![],
            })
        };
        Ok(
            open().or_else(|error: rusqlite::Error| match error.sqlite_error_code() {
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
                    if std::fs::remove_file(Self::path_in(cache)).is_ok() =>
                {
                    open()
                }
                _ => Err(error),
            })?,
        )
    }

    fn pairs(&self, sql: &str) -> Result<Vec<(String, String)>> {
        let mut statement = self.sqlite.prepare(sql)?;
        let rows = statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The revision at which each file or item was read, by its key.
    pub fn revisions(&self) -> Result<HashMap<String, String>> {
        Ok(self
            .pairs("SELECT key, revision FROM origins")?
            .into_iter()
            .collect())
    }

    /// The key of each that could not be read, with the reason.
    pub fn failures(&self) -> Result<Vec<(String, String)>> {
        self.pairs("SELECT key, failure FROM origins WHERE failure NOT NULL ORDER BY key")
    }

    pub fn parts(&self) -> Result<Vec<Part>> {
        let all = self.pairs("SELECT origin, about FROM parts ORDER BY origin, id")?;
        all.iter()
            .map(|(_, about)| Ok(serde_json::from_str(about)?))
            .collect()
    }

    /// Starts a transaction, in which a file or item has no tables. Any that was under way is rolled back.
    pub fn begin(&mut self, key: &str) -> Result<()> {
        if !self.sqlite.is_autocommit() {
            self.sqlite.execute_batch("ROLLBACK")?;
        }
        self.loading.clear();
        self.sqlite.execute_batch("BEGIN IMMEDIATE")?;
        let ids: Vec<i64> = (self
            .sqlite
            .prepare("DELETE FROM parts WHERE origin = ? RETURNING id")?)
        .query_map([key], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
        for id in ids {
            self.sqlite.execute_batch(&format!("DROP TABLE t{id}"))?;
        }
        self.sqlite
            .execute("DELETE FROM origins WHERE key = ?", [key])?;
        Ok(())
    }

    pub fn remove(&mut self, key: &str) -> Result<()> {
        self.begin(key)?;
        Ok(self.sqlite.execute_batch("COMMIT")?)
    }

    /// Ends the transaction, with the tables that were added in it or with the reason why there are none.
    pub fn commit(&mut self, key: &str, revision: &str, failure: Option<&str>) -> Result<()> {
        if failure.is_some() {
            self.begin(key)?;
        }
        for part in &self.loading {
            self.sqlite.execute(
                "UPDATE parts SET about = ? WHERE id = ?",
                (serde_json::to_string(part)?, part.id),
            )?;
        }
        self.sqlite.execute(
            "INSERT INTO origins VALUES (?, ?, ?)",
            (key, revision, failure),
        )?;
        Ok(self.sqlite.execute_batch("COMMIT")?)
    }

    pub fn add(&mut self, key: &str, table: Table) -> Result<()> {
        let (name, mut columns) = (
            line(&table.name, LONGEST_NAME),
            Vec::from_iter(table.columns.iter().map(Column::of)),
        );
        let index = match self.loading.iter().position(|part| part.name == name) {
            Some(index) => index,
            None => self.create(key, &table, name, &columns)?,
        };
        let part = &mut self.loading[index];
        let shape = |columns: &[Column]| {
            Vec::from_iter(
                columns
                    .iter()
                    .map(|one| (one.name.clone(), one.kind.clone())),
            )
        };
        ensure!(
            shape(&part.columns) == shape(&columns),
            "the plugin gave the table `{}` other columns than before",
            part.name
        );
        let sentences = |all: &[String]| {
            all.iter()
                .take(MOST_SENTENCES)
                .map(|one| line(one, LONGEST_SENTENCE))
                .collect()
        };
        (part.notes, part.notices, part.rows) = (
            sentences(&table.notes),
            sentences(&table.notices),
            part.rows + table.rows.len(),
        );
        let mut insert = self.sqlite.prepare(&format!(
            "INSERT INTO t{} VALUES ({}?)",
            part.id,
            "?, ".repeat(columns.len())
        ))?;
        for row in &table.rows {
            ensure!(
                row.cells.len() == columns.len(),
                "the plugin gave a row of `{}` that does not have one cell for each column",
                part.name
            );
            for (index, cell) in (1_usize..).zip(&row.cells) {
                match cell {
                    Cell::Null => insert.raw_bind_parameter(index, Null),
                    Cell::Integer(number) => insert.raw_bind_parameter(index, number),
                    Cell::Real(number) => insert.raw_bind_parameter(index, number),
                    Cell::Text(own) => {
                        insert.raw_bind_parameter(index, &*text::shared::composed(own))
                    }
                }?;
            }
            insert.raw_bind_parameter(columns.len() + 1, row.number)?;
            insert.raw_execute()?;
            part.is_numbered |= row.number.is_some();
        }
        for (index, (column, before)) in columns.iter_mut().zip(&part.columns).enumerate() {
            column.is_filled = before.is_filled
                || table
                    .rows
                    .iter()
                    .any(|row| !matches!(row.cells[index], Cell::Null));
        }
        part.columns = columns;
        Ok(())
    }

    fn create(
        &mut self,
        key: &str,
        table: &Table,
        name: String,
        columns: &[Column],
    ) -> Result<usize> {
        let mut seen = HashSet::from(["", "_row", "_file"].map(String::from));
        ensure!(
            (1..=MOST_COLUMNS).contains(&columns.len())
                && columns
                    .iter()
                    .all(|one| seen.insert(one.name.to_ascii_lowercase())),
            "the plugin gave the table `{name}` no columns, more than {MOST_COLUMNS}, or one whose name is blank or taken"
        );
        let count: i64 = self
            .sqlite
            .query_row("SELECT count(*) FROM parts", [], |row| row.get(0))?;
        ensure!(
            (count as usize) < MOST_PARTS,
            "the source has more than {MOST_PARTS} tables"
        );
        self.sqlite
            .execute("INSERT INTO parts (origin) VALUES (?)", [key])?;
        let id = self.sqlite.last_insert_rowid();
        let declared = table
            .columns
            .iter()
            .enumerate()
            .map(|(index, one)| format!("c{index} {}, ", kind(one.kind).1));
        self.sqlite.execute_batch(&format!(
            "CREATE TABLE t{id} ({}number INTEGER)",
            String::from_iter(declared)
        ))?;
        self.loading.push(Part {
            id,
            origin: key.into(),
            name,
            place: table
                .place
                .as_deref()
                .map(|place| line(place, LONGEST_NAME)),
            columns: columns.into(),
            rows: 0,
            is_numbered: false,
            is_combinable: table.is_combinable,
            notes: vec![],
            notices: vec![],
        });
        Ok(self.loading.len() - 1)
    }
}
