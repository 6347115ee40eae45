//! The snapshots that are kept, one for each scope in recent use.

use super::FolderSnapshot;
use crate::scope::FolderScope;
use parking_lot::Mutex;
use std::{path::Path, sync::Arc};

/// How many snapshots stay watched although no call or subscriber holds them.
const IDLE_SNAPSHOTS: usize = 16;

pub struct SnapshotCache {
    watch: bool,
    /// The most recently used last.
    snapshots: Mutex<Vec<(String, Arc<FolderSnapshot>)>>,
}

impl SnapshotCache {
    pub fn new(watch: bool) -> Self {
        Self {
            watch,
            snapshots: Mutex::default(),
        }
    }

    pub fn get(&self, scope: &FolderScope) -> Arc<FolderSnapshot> {
        let key = format!("{}{}", scope.key(), scope.grant().poll);
        let mut snapshots = self.snapshots.lock();
        let snapshot = match snapshots.iter().position(|(known, _)| *known == key) {
            Some(index) => snapshots.remove(index).1,
            None => FolderSnapshot::new(scope.clone(), self.watch),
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
