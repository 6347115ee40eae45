//! One guarded connection, and the queries and transactions on it.

use super::{
    dialect,
    errors::{self, code, is_damage, refusal},
    guard::{self, AuthorizerState},
    identity::Identity,
    spill::Spill,
};
use crate::{
    caches::CacheFolder,
    capability::Call,
    config::Limits,
    tables::Catalog,
    text,
    wit::{
        Error,
        sqlite::{Statement, Table, Value},
    },
};
use rusqlite::{
    Batch, CachedStatement, ErrorCode, OpenFlags, fallible_iterator::FallibleIterator,
    limits::Limit, params_from_iter,
};
use std::{
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

/// Larger pages than SQLite's own take fewer system calls, and fewer syncs, to build an index.
const PAGE: u64 = 16 << 10;
/// SQLite attaches no more databases.
const MOST_STORES: i32 = 10;
const BUSY: Duration = Duration::from_millis(200);
/// What a value costs in memory, apart from its text or bytes.
const VALUE_BYTES: usize = size_of::<Value>();

pub struct Connection {
    sqlite: rusqlite::Connection,
    authorizer: AuthorizerState,
    pub identity: Identity,
    cache: Option<CacheFolder>,
    pub is_reusable: bool,
    /// Its tables, if they are those that plugins gave.
    pub catalog: Option<Arc<Catalog>>,
}

impl Connection {
    pub fn granted(path: &Path, immutable: bool) -> Result<Self, Error> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let mut uri = file_uri(path);
        uri.set_query(immutable.then_some("immutable=1"));
        let failed = |error| {
            Error::Other(format!(
                "cannot open the database {}: {error}",
                text::path(path)
            ))
        };
        // SQLite would ignore the journal, and read half of a transaction.
        if immutable && has_hot_journal(path) {
            return Err(errors::hot_journal(path));
        }
        let identity = Identity::of(path, 0);
        let mut connection =
            Self::open(Path::new(uri.as_str()), flags, identity, None).map_err(failed)?;
        connection
            .authorizer
            .run(&connection.sqlite, "PRAGMA query_only = ON")
            .map_err(failed)?;
        dialect::allow_quoted_strings(&connection.sqlite, true).map_err(failed)?;
        // If the schema cannot be read now, the first query says why.
        dialect::add_android_collations(&mut connection.sqlite, &connection.authorizer).ok();
        Ok(connection)
    }

    /// An empty database, with a view for each of the catalog's tables.
    pub fn of_tables(catalog: Arc<Catalog>) -> Result<Self, Error> {
        let open = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_URI;
            let mut connection = Self::open(
                Path::new(":memory:"),
                flags,
                Identity::of(Path::new("tables"), 0),
                None,
            )?;
            let (sqlite, authorizer) = (&mut connection.sqlite, &connection.authorizer);
            // Only a statement that is prepared anew passes the authorizer, which notes what it reads.
            sqlite.set_prepared_statement_cache_capacity(0);
            sqlite.set_limit(Limit::SQLITE_LIMIT_ATTACHED, MOST_STORES)?;
            sqlite.set_limit(Limit::SQLITE_LIMIT_SQL_LENGTH, i32::MAX)?;
            for (index, store) in catalog.stores().enumerate() {
                let uri = file_uri(&store).as_str().replace('\'', "%27");
                authorizer.run(sqlite, &format!("ATTACH '{uri}?mode=ro' AS s{index}"))?;
            }
            let views =
                Vec::from_iter(catalog.views.iter().map(|view| view.definition())).join(";");
            authorizer.run(
                sqlite,
                &format!("BEGIN; {views}; COMMIT; PRAGMA query_only = ON"),
            )?;
            sqlite.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
            authorizer.take_reads();
            Ok(connection)
        };
        let connection = open().map_err(|error| {
            Error::Other(format!(
                "cannot open the tables: {}",
                errors::message(&error)
            ))
        })?;
        Ok(Self {
            catalog: Some(catalog),
            ..connection
        })
    }

    /// What a reply should say about the queries since the last call, or else about the missing tables.
    pub fn notices(&self) -> Vec<String> {
        let Some(catalog) = &self.catalog else {
            return vec![];
        };
        let reads = self.authorizer.take_reads();
        match reads.iter().any(|(table, _)| catalog.find(table).is_some()) {
            true => catalog.notices(&reads),
            false => catalog.problems.clone(),
        }
    }

    pub fn cache(cache: CacheFolder, call: &Call) -> Result<Self, Error> {
        let (path, size) = (cache.database(), call.limits.cache_size);
        let failed = |error: String| {
            Error::Other(format!(
                "cannot open the cache {}: {error}",
                text::path(&path)
            ))
        };
        let _alone = cache.alone().map_err(|error| failed(error.to_string()))?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
        let setup = format!(
            "PRAGMA page_size = {PAGE}; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
             PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 4194304;
             PRAGMA max_page_count = {}",
            (size / PAGE).max(1)
        );
        let open = || {
            let mut connection =
                Self::open(&path, flags, Identity::of(&path, size), Some(cache.clone()))?;
            connection.sqlite.busy_timeout(Duration::from_secs(10))?;
            connection.authorizer.run(&connection.sqlite, &setup)?;
            connection.sqlite.busy_timeout(BUSY)?;
            connection.identity = Identity::of(&path, size);
            Ok(connection)
        };
        open()
            .or_else(|error| {
                if is_damage(&error) {
                    cache.clear();
                    open()
                } else {
                    Err(error)
                }
            })
            .map_err(|error| failed(error.to_string()))
    }

    fn open(
        path: &Path,
        flags: OpenFlags,
        identity: Identity,
        cache: Option<CacheFolder>,
    ) -> rusqlite::Result<Self> {
        let mut sqlite =
            rusqlite::Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        sqlite.set_prepared_statement_cache_capacity(64);
        sqlite.busy_timeout(BUSY)?;
        super::math::install(&mut sqlite)?;
        dialect::add_regexp(&mut sqlite)?;
        let authorizer = guard::install(&mut sqlite, cache.is_some())?;
        Ok(Self {
            sqlite,
            authorizer,
            identity,
            is_reusable: cache.is_some(),
            cache,
            catalog: None,
        })
    }

    /// Reads the schema, as a plugin's first query would.
    pub fn check_readable(&self) -> Result<(), Error> {
        let read = self
            .prepare("SELECT count(*) FROM sqlite_schema")
            .and_then(|mut count| count.query_row([], |_| Ok(())));
        read.map_err(|error| {
            errors::explain(&error, &self.identity.path, false, &Limits::default())
        })
    }

    /// Whether a check that takes at most `time` finds damage.
    pub fn is_damaged(&mut self, time: Duration) -> bool {
        let start = Instant::now();
        let verdict = (self
            .sqlite
            .progress_handler(10_000, Some(move || start.elapsed() > time)))
        .and_then(|()| {
            self.authorizer
                .run(&self.sqlite, "PRAGMA ignore_check_constraints = ON")
        })
        .and_then(|()| self.authorizer.value(&self.sqlite, "PRAGMA quick_check(1)"));
        verdict.map_or_else(|error| is_damage(&error), |verdict| verdict != "ok")
    }

    /// Puts the connection under one call's limits.
    pub fn limited_for(mut self, call: &Call) -> Result<Self, Error> {
        let longest = call.limits.result_size.max(call.limits.file_size);
        let longest = longest.clamp(1 << 20, 1 << 30) as i32;
        let limited = self.sqlite.set_limit(Limit::SQLITE_LIMIT_LENGTH, longest);
        (limited.and_then(|_| self.supervise(call, None)))
            .map_err(|error| Error::Other(error.to_string()))?;
        Ok(self)
    }

    /// Interrupts the SQL when the run is stopped, or when it spills too much.
    fn supervise(&mut self, call: &Call, mut spill: Option<Spill>) -> rusqlite::Result<()> {
        let run = call.run.clone();
        let stop = move || run.is_stopped() || spill.as_mut().is_some_and(Spill::is_over);
        self.sqlite.progress_handler(1000, Some(stop))
    }

    pub fn query(
        &mut self,
        sql: &str,
        parameters: &[Value],
        max_rows: u32,
        call: &Call,
    ) -> Result<Table, Error> {
        let table = retry_while_busy(call, || {
            if self.cache.is_none() {
                self.supervise(call, Some(Spill::new(call.limits.cache_size)))?;
            } else if self.sqlite.is_autocommit() {
                self.authorizer.run(&self.sqlite, "BEGIN")?;
            }
            let mut statement = self.prepare(sql)?;
            if !statement.readonly() {
                return Err(refusal(rusqlite::ffi::SQLITE_AUTH));
            }
            let columns: Vec<_> = statement.column_names().map(String::from).collect();
            let mut table = Table {
                columns,
                rows: vec![],
                truncated: false,
            };
            let (mut rows, mut bytes) = (statement.query(params_from_iter(parameters))?, 0);
            while let Some(row) = rows.next()? {
                let cells =
                    (0..row.as_ref().column_count()).map(|column| row.get_ref_unwrap(column));
                bytes += cells
                    .clone()
                    .map(|cell| VALUE_BYTES + cell.as_bytes().map_or(0, <[u8]>::len))
                    .sum::<usize>();
                table.truncated =
                    table.rows.len() == max_rows as usize || bytes as u64 > call.limits.result_size;
                if table.truncated {
                    break;
                }
                table.rows.push(cells.map(Value::from).collect());
            }
            Ok(table)
        });
        table.map_err(|error| self.explain(error, call))
    }

    pub fn execute(&mut self, batch: &[Statement], call: &Call) -> Result<(), Error> {
        self.leave_snapshot()?;
        // The page limit does not bound the log, which a reader can keep from being emptied.
        if self.log_size() > call.limits.cache_size && !self.empty_log() {
            return Err(self.explain(refusal(rusqlite::ffi::SQLITE_FULL), call));
        }
        let outcome = retry_while_busy(call, || {
            self.authorizer.run(&self.sqlite, "BEGIN IMMEDIATE")
        })
        .and_then(|()| {
            for Statement { sql, runs } in batch {
                let mut statement = self.prepare(sql)?;
                for parameters in runs {
                    if call.run.is_stopped() {
                        return Err(refusal(rusqlite::ffi::SQLITE_INTERRUPT));
                    }
                    let mut rows = statement.query(params_from_iter(parameters))?;
                    while rows.next()?.is_some() {}
                }
            }
            self.authorizer.run(&self.sqlite, "COMMIT")
        });
        outcome.map_err(|error| {
            self.end_transaction();
            self.explain(error, call)
        })
    }

    /// Ends the snapshot that queries were reading, and gives the cache's folder.
    pub fn leave_snapshot(&mut self) -> Result<PathBuf, Error> {
        self.end_transaction();
        let cache = self
            .cache
            .as_ref()
            .ok_or_else(|| Error::Denied("a granted database is read-only".into()))?;
        Ok(cache.folder.clone())
    }

    pub fn end_transaction(&mut self) {
        if !self.sqlite.is_autocommit() && self.authorizer.run(&self.sqlite, "ROLLBACK").is_err() {
            self.is_reusable = false;
        }
    }

    /// Empties a long log, which the next process to open the cache would otherwise read whole.
    pub fn shrink_log(&mut self) {
        self.end_transaction();
        if self.log_size() > 4 << 20 {
            self.empty_log();
        }
    }

    /// False if a reader still needs the log.
    fn empty_log(&self) -> bool {
        let emptied = self
            .authorizer
            .run(&self.sqlite, "PRAGMA wal_checkpoint(TRUNCATE)");
        emptied.is_ok() && self.log_size() == 0
    }

    fn log_size(&self) -> u64 {
        self.identity
            .path
            .with_extension("sqlite-wal")
            .metadata()
            .map_or(0, |log| log.len())
    }

    fn prepare(&self, sql: &str) -> rusqlite::Result<CachedStatement<'_>> {
        if sql.len() > guard::MAX_SQL {
            return Err(refusal(rusqlite::ffi::SQLITE_TOOBIG));
        }
        if sql.contains('\0') || sql.trim().is_empty() {
            return Err(rusqlite::Error::InvalidQuery);
        }
        self.authorizer.admit(&self.sqlite, sql)?;
        // rusqlite looks for further statements by recursion, so it must not meet thousands.
        if sql.trim_end().trim_end_matches(';').contains(';') {
            let mut statements = Batch::new(&self.sqlite, sql);
            statements.next()?.ok_or(rusqlite::Error::InvalidQuery)?;
            if !matches!(statements.next(), Ok(None)) {
                return Err(rusqlite::Error::MultipleStatement);
            }
        }
        if self.cache.is_none() {
            dialect::check_quoted_names(&self.sqlite, sql)?;
        }
        let statement = self.sqlite.prepare_cached(sql)?;
        // Only comments leave no statement behind.
        if statement.column_count() == 0 && statement.expanded_sql().is_none() {
            return Err(rusqlite::Error::InvalidQuery);
        }
        Ok(statement)
    }

    fn explain(&mut self, error: rusqlite::Error, call: &Call) -> Error {
        if let (Some(cache), true) = (&self.cache, is_damage(&error)) {
            self.is_reusable = false;
            if let Ok(_alone) = cache.alone()
                && self.identity.is_current()
            {
                cache.clear();
            }
            call.run.facts().cache_replaced = true;
            return Error::Other("the cache was damaged, and has been emptied. Try again.".into());
        }
        errors::explain(
            &error,
            &self.identity.path,
            self.cache.is_some(),
            &call.limits,
        )
    }
}

fn file_uri(path: &Path) -> url::Url {
    url::Url::from_file_path(path).expect("granted paths and the state folder are absolute")
}

/// A finished journal is gone, empty, or starts with zeros.
fn has_hot_journal(database: &Path) -> bool {
    let (mut journal, mut first) = (database.as_os_str().to_owned(), [0]);
    journal.push("-journal");
    std::fs::File::open(journal)
        .and_then(|mut file| file.read_exact(&mut first))
        .is_ok()
        && first != [0]
}

/// Tries again while another connection holds the database, until the run is stopped.
fn retry_while_busy<T>(
    call: &Call,
    mut attempt: impl FnMut() -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    loop {
        match attempt() {
            Err(error)
                if code(&error) == Some(ErrorCode::DatabaseBusy) && !call.run.is_stopped() =>
            {
                std::thread::sleep(Duration::from_millis(2));
            }
            outcome => return outcome,
        }
    }
}
