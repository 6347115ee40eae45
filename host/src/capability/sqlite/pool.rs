//! Keeps connections to caches, with their statements and pages, from one call to the next.
//!
//! A connection to a granted database is never kept. Even an idle one stops the database's writer from
//! removing its `-wal` file, and that file would corrupt another database that is moved to the same path.

use super::{connection::Connection, identity::Identity};
use crate::{
    caches::{CacheFolder, Label},
    capability::Call,
    text,
    wit::Error,
};
use parking_lot::Mutex;
use std::path::PathBuf;

const IDLE: usize = 12;

pub struct Pool {
    caches: PathBuf,
    /// The most recently used last.
    idle: Mutex<Vec<Connection>>,
}

impl Pool {
    pub fn new(caches: PathBuf) -> Self {
        Self {
            caches,
            idle: Mutex::default(),
        }
    }

    pub(super) fn cache(&self, call: &Call) -> Result<Connection, Error> {
        let folder = self
            .caches
            .join(&call.scope.effective().name)
            .join(call.scope.key());
        let identity = Identity::of(&CacheFolder::database_in(&folder), call.limits.cache_size);
        if let Some(idle) = self.take(&identity) {
            return idle.limited_for(call);
        }
        let cache =
            CacheFolder::claim(&folder, Some(&Label::of(&call.scope))).map_err(|error| {
                Error::Other(format!(
                    "cannot make the cache {}: {error}",
                    text::path(&folder)
                ))
            })?;
        Connection::cache(cache, call)?.limited_for(call)
    }

    fn take(&self, identity: &Identity) -> Option<Connection> {
        let mut idle = self.idle.lock();
        if let Some(index) = idle.iter().rposition(|one| one.identity == *identity) {
            return Some(idle.remove(index));
        }
        // Those to an earlier version of the file would only crowd out useful ones.
        let outdated: Vec<_> = idle
            .extract_if(.., |one| one.identity.path == identity.path)
            .collect();
        drop((idle, outdated));
        None
    }

    pub(super) fn give_back(&self, mut connection: Connection) {
        connection.end_transaction();
        if connection.is_reusable {
            let mut idle = self.idle.lock();
            idle.push(connection);
            // Closing may write out a log, so it happens after the lock is gone.
            let oldest = (idle.len() > IDLE).then(|| idle.remove(0));
            drop((idle, oldest));
        }
    }

    /// Closes the idle connections, which leaves each cache as one file that opens quickly.
    pub fn close(&self) {
        self.idle.lock().clear();
    }
}
