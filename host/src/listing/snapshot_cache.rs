//! The snapshots that are kept, one for each scope in recent use.

use super::FolderSnapshot;
use crate::{
    folder::{Presence, ScopedDir},
    scope::FolderScope,
    wit::Error,
};
use parking_lot::Mutex;
use std::{path::Path, sync::Arc};
use tokio::sync::Notify;

/// How many snapshots stay watched although no call or subscriber holds them.
const IDLE_SNAPSHOTS: usize = 16;

/// What all snapshots share.
pub(super) struct Context {
    pub watch: bool,
    pub presence: Arc<Presence>,
    pub activity: Notify,
}

pub struct SnapshotCache {
    context: Arc<Context>,
    /// The most recently used last.
    snapshots: Mutex<Vec<(String, Arc<FolderSnapshot>)>>,
}

impl SnapshotCache {
    pub fn new(state_dir: &Path, watch: bool) -> Self {
        Self {
            context: Arc::new(Context {
                watch,
                presence: Presence::new(state_dir).into(),
                activity: Notify::new(),
            }),
            snapshots: Mutex::default(),
        }
    }

    pub fn presence(&self) -> &Presence {
        &self.context.presence
    }

    /// Is notified when something may have changed in any watched folder.
    pub fn activity(&self) -> &Notify {
        &self.context.activity
    }

    /// Opens a granted folder, unless its drive is not mounted.
    pub fn open(&self, scope: FolderScope) -> Result<ScopedDir, Error> {
        ScopedDir::new(scope, &self.context.presence)
    }

    pub fn get(&self, scope: &FolderScope) -> Arc<FolderSnapshot> {
        let key = format!("{}{}", scope.key(), scope.grant().poll);
        let mut snapshots = self.snapshots.lock();
        let snapshot = match snapshots.iter().position(|(known, _)| *known == key) {
            Some(index) => snapshots.remove(index).1,
            None => FolderSnapshot::new(scope.clone(), self.context.clone()),
        };
        if snapshots.len() >= IDLE_SNAPSHOTS
            && let Some(idle) = snapshots
                .iter()
                .position(|(_, snapshot)| Arc::strong_count(snapshot) == 1)
        {
            snapshots.remove(idle);
        }
        snapshots.push((key, snapshot.clone()));
        snapshot
    }

    /// Notes a change that the host made, ahead of the system's event for it.
    pub fn touch(&self, path: &Path) {
        self.snapshots
            .lock()
            .iter()
            .for_each(|(_, snapshot)| snapshot.touch(path));
    }
}
