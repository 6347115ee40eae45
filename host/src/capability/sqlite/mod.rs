//! The `sqlite` import: thin glue over guarded connections.

mod connection;
mod dialect;
mod errors;
mod guard;
mod identity;
mod math;
mod pool;
mod spill;
mod values;

pub use connection::Connection;
pub use pool::Pool;

use super::{
    Call, Imports,
    handles::{Handle, Handles},
};
use crate::{
    index_status::reporting_progress,
    tables::Catalog,
    wit::{
        Error,
        sqlite::{self, Host, HostDatabase, Statement, Table, Value},
    },
};
use futures::future::BoxFuture;
use std::{
    sync::Arc,
    thread::JoinHandle,
    time::{Duration, Instant},
};
use wasmtime::{Result, component::Resource};

/// Each holds file descriptors, of which the process has few.
const MAX_OPEN: usize = 8;

pub struct Database {
    call: Arc<Call>,
    /// None while a submitted batch has it.
    connection: Option<Connection>,
    submitted: Option<JoinHandle<(Connection, Result<(), Error>)>>,
    lock: Option<std::fs::File>,
}

impl Database {
    /// The connection, once any submitted batch has ended well.
    fn ready(&mut self) -> Result<&mut Connection, Error> {
        if let Some(Ok((connection, outcome))) = self.submitted.take().map(JoinHandle::join) {
            self.connection = Some(connection);
            outcome?;
        }
        self.connection
            .as_mut()
            .ok_or_else(|| Error::Other("the database's worker failed".into()))
    }

    fn submit(&mut self, batch: Vec<Statement>) -> Result<(), Error> {
        self.ready()?;
        let (call, mut connection) = (
            self.call.clone(),
            self.connection.take().expect("it is ready"),
        );
        let worker = std::thread::Builder::new()
            .stack_size(8 << 20)
            .spawn(move || {
                let outcome = connection.execute(&batch, &call);
                (connection, outcome)
            });
        self.submitted =
            Some(worker.map_err(|error| Error::Other(format!("cannot start a worker: {error}")))?);
        Ok(())
    }

    fn lock(&mut self, wait: Duration) -> Result<bool, Error> {
        let path = self.ready()?.leave_snapshot()?.join("indexer");
        if self.lock.is_none() {
            let failed = |error| Error::Other(format!("cannot lock the cache: {error}"));
            let file = std::fs::File::create(path).map_err(failed)?;
            self.lock = self
                .call
                .run
                .lock(&file, Instant::now() + wait)
                .map_err(failed)?
                .then_some(file);
        }
        Ok(self.lock.is_some())
    }

    fn unlock(&mut self) -> Result<(), Error> {
        let outcome = self.ready().map(|_| ());
        if let (Some(_lock), Some(connection)) = (self.lock.take(), &mut self.connection) {
            connection.shrink_log();
        }
        outcome
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.unlock().ok();
        if let Some(connection) = self.connection.take() {
            self.call.services.databases.give_back(connection);
        }
    }
}

impl Handle for sqlite::Database {
    type Value = Database;
}

/// Whoever reads the spreadsheets that a plugin was granted in place of a database.
pub trait Spreadsheets: Send + Sync {
    /// None if that need is granted a database, or is out of the call's reach.
    fn tables(&self, need: &str) -> Option<BoxFuture<'static, Result<Arc<Catalog>, Error>>>;
}

impl Imports {
    /// The wait for a large file does not count against the call's time.
    async fn spreadsheets(&mut self, need: &str) -> Option<Result<Arc<Catalog>, Error>> {
        let tables = self.call.spreadsheets.as_ref()?.tables(need)?;
        self.leave_event_loop().await;
        let report =
            move || self.report_progress(0.0, None, Some("Reading the spreadsheets".into()));
        Some(reporting_progress(tables, report).await)
    }

    async fn connect(
        &mut self,
        open: impl FnOnce(&Call) -> Result<Connection, Error>,
    ) -> Result<Result<Resource<sqlite::Database>, Error>> {
        self.leave_event_loop().await;
        if self.databases == MAX_OPEN {
            return Ok(Err(Error::TooLarge(format!(
                "a call may hold {MAX_OPEN} database handles at most"
            ))));
        }
        let connection = match open(&self.call) {
            Ok(connection) => Some(connection),
            Err(error) => return self.answer(Err(error)),
        };
        self.databases += 1;
        let database = Database {
            call: self.call.clone(),
            connection,
            submitted: None,
            lock: None,
        };
        Ok(Ok(self.table.hold(database)?))
    }

    fn on<T>(
        &mut self,
        database: &Resource<sqlite::Database>,
        act: impl FnOnce(&mut Database, &Call) -> Result<T, Error>,
    ) -> Result<Result<T, Error>> {
        let result = act(self.table.held_mut(database)?, &self.call);
        self.answer(result)
    }
}

impl Host for Imports {}

impl HostDatabase for Imports {
    async fn open(&mut self, need: String) -> Result<Result<Resource<sqlite::Database>, Error>> {
        let catalog = self.spreadsheets(&need).await;
        self.connect(|call| {
            let grant = call.scope.database(&need)?;
            let connection = match catalog {
                Some(catalog) => Connection::of_tables(catalog?)?,
                None => Connection::granted(&grant.path, grant.immutable)?,
            };
            connection.limited_for(call)
        })
        .await
    }

    async fn notices(&mut self, database: Resource<sqlite::Database>) -> Result<Vec<String>> {
        Ok(self
            .table
            .held_mut(&database)?
            .ready()
            .map(|connection| connection.notices())
            .unwrap_or_default())
    }

    async fn describe(
        &mut self,
        database: Resource<sqlite::Database>,
        table: String,
    ) -> Result<Vec<String>> {
        let connection = self.table.held_mut(&database)?.ready().ok();
        let view = connection.and_then(|connection| connection.catalog.as_ref()?.find(&table));
        Ok(view.map(|view| view.sentences()).unwrap_or_default())
    }

    async fn cache(&mut self) -> Result<Result<Resource<sqlite::Database>, Error>> {
        self.connect(|call| call.services.databases.cache(call))
            .await
    }

    async fn query(
        &mut self,
        database: Resource<sqlite::Database>,
        sql: String,
        parameters: Vec<Value>,
        max_rows: u32,
    ) -> Result<Result<Table, Error>> {
        self.on(&database, |database, call| {
            database.ready()?.query(&sql, &parameters, max_rows, call)
        })
    }

    async fn execute(
        &mut self,
        database: Resource<sqlite::Database>,
        batch: Vec<Statement>,
    ) -> Result<Result<(), Error>> {
        self.on(&database, |database, call| {
            database.ready()?.execute(&batch, call)
        })
    }

    async fn submit(
        &mut self,
        database: Resource<sqlite::Database>,
        batch: Vec<Statement>,
    ) -> Result<Result<(), Error>> {
        self.on(&database, |database, _| database.submit(batch))
    }

    async fn lock(
        &mut self,
        database: Resource<sqlite::Database>,
        wait_ms: u32,
    ) -> Result<Result<bool, Error>> {
        self.on(&database, |database, _| {
            database.lock(Duration::from_millis(wait_ms.into()))
        })
    }

    async fn unlock(&mut self, database: Resource<sqlite::Database>) -> Result<Result<(), Error>> {
        self.on(&database, |database, _| database.unlock())
    }

    async fn drop(&mut self, database: Resource<sqlite::Database>) -> Result<()> {
        self.table.release(database)?;
        self.databases -= 1;
        Ok(())
    }
}
