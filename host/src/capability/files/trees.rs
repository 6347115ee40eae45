//! The trees that are kept, one for each area in recent use.

use super::Tree;
use crate::scope::Area;
use parking_lot::Mutex;
use std::{path::Path, sync::Arc};

/// How many trees stay watched although no call or subscriber holds them.
const IDLE_TREES: usize = 16;

pub struct Trees {
    watch: bool,
    /// The most recently used last.
    trees: Mutex<Vec<(String, Arc<Tree>)>>,
}

impl Trees {
    pub fn new(watch: bool) -> Self {
        Self {
            watch,
            trees: Mutex::default(),
        }
    }

    pub fn get(&self, area: &Area) -> Arc<Tree> {
        let key = format!("{}{}", area.key(), area.grant().poll);
        let mut trees = self.trees.lock();
        let tree = match trees.iter().position(|(known, _)| *known == key) {
            Some(index) => trees.remove(index).1,
            None => Tree::new(area.clone(), self.watch),
        };
        if trees.len() >= IDLE_TREES
            && let Some(idle) = trees
                .iter()
                .position(|(_, tree)| Arc::strong_count(tree) == 1)
        {
            trees.remove(idle);
        }
        trees.push((key, tree.clone()));
        tree
    }

    /// Notes a change that the host made, ahead of the system's event for it.
    pub fn touch(&self, path: &Path) {
        self.trees
            .lock()
            .iter()
            .for_each(|(_, tree)| tree.touch(path));
    }
}
