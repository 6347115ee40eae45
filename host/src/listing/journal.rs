//! The recent changes to a folder, by position.

use crate::wit::files::{Change, ChangeKind, ChangeSet};
use std::collections::{BTreeMap, VecDeque};

const KEPT: usize = 50_000;

#[derive(Default)]
pub struct Journal {
    changes: VecDeque<(Box<str>, ChangeKind)>,
    forgotten: u64,
}

impl Journal {
    pub fn position(&self) -> u64 {
        self.forgotten + self.changes.len() as u64
    }

    pub fn push(&mut self, path: &str, kind: ChangeKind) {
        if self.changes.len() == KEPT {
            self.changes.pop_front();
            self.forgotten += 1;
        }
        self.changes.push_back((path.into(), kind));
    }

    /// Each path once, with its net change. A file that came and went is `Removed`: a reader may
    /// have met it in a walk after `since`.
    pub fn since(&self, since: Option<u64>) -> ChangeSet {
        let position = self.position();
        let changes = since
            .filter(|since| (self.forgotten..=position).contains(since))
            .map(|since| {
                let mut net = BTreeMap::new();
                for (path, kind) in self.changes.range((since - self.forgotten) as usize..) {
                    net.entry(&**path).or_insert((*kind, *kind)).1 = *kind;
                }
                let change = |(path, ends): (&str, _)| {
                    let kind = match ends {
                        (_, ChangeKind::Removed) => ChangeKind::Removed,
                        (ChangeKind::Added, _) => ChangeKind::Added,
                        _ => ChangeKind::Modified,
                    };
                    Change {
                        path: path.into(),
                        kind,
                    }
                };
                net.into_iter().map(change).collect()
            });
        ChangeSet { position, changes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_save_by_rename_is_one_modification() {
        let mut journal = Journal::default();
        journal.push("a", ChangeKind::Removed);
        journal.push("a", ChangeKind::Added);
        let changes = journal.since(Some(0)).changes.unwrap();
        assert_eq!(
            changes.iter().map(|change| change.kind).collect::<Vec<_>>(),
            [ChangeKind::Modified]
        );
    }

    #[test]
    fn a_forgotten_or_foreign_position_asks_for_a_walk() {
        let mut journal = Journal::default();
        (0..=KEPT).for_each(|_| journal.push("a", ChangeKind::Modified));
        assert!(journal.since(Some(0)).changes.is_none());
        assert!(journal.since(Some(u64::MAX)).changes.is_none());
        assert!(journal.since(Some(1)).changes.is_some());
    }
}
