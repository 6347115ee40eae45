//! Names the resources that changed, for a source that has no watcher of its own.

use crate::{
    search::{Record, Snapshot},
    sources::Key,
    wit::{
        files::{Change, ChangeKind},
        watcher::Effects,
    },
};
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

#[derive(Default)]
pub struct IndexDiff {
    last: Option<Arc<Snapshot>>,
    /// The first snapshot may already hold the first change, which then shows in no comparison.
    has_compared: bool,
}

impl IndexDiff {
    /// What differs from the snapshot before, if there was one.
    pub fn since_last(&mut self, now: Arc<Snapshot>) -> Option<Effects> {
        let before = self
            .last
            .replace(now.clone())
            .filter(|before| before.commit != now.commit)?;
        compare(&before, &now, "", &[])
    }

    /// What differs from the snapshot before. Where that cannot be told, anything may have changed.
    pub fn next(&mut self, now: Option<Arc<Snapshot>>, need: &str, changes: &[Change]) -> Effects {
        let before = std::mem::replace(&mut self.last, now.clone());
        let is_first = !std::mem::replace(&mut self.has_compared, before.is_some());
        let effects = before
            .zip(now)
            .and_then(|(before, now)| compare(&before, &now, need, changes));
        let is_blind =
            |effects: &Effects| is_first && changes.is_empty() && effects.updated_uris.is_empty();
        effects
            .filter(|effects| !is_blind(effects))
            .unwrap_or(Effects {
                updated_uris: vec!["*".into()],
                list_changed: true,
            })
    }
}

fn compare(before: &Snapshot, now: &Snapshot, need: &str, changes: &[Change]) -> Option<Effects> {
    let changed: HashMap<_, _> = changes
        .iter()
        .map(|change| (change.path.as_str(), change.kind))
        .collect();
    let mut unseen: HashMap<_, _> = before.uris().ok()?.into_iter().collect();
    let (mut uris, mut list_changed) = (HashSet::new(), false);
    for (uri, Record { key, revision, .. }) in now.uris().ok()? {
        let key = Key::parse(key);
        let change = changed.get(key.id).filter(|_| key.need == Some(need));
        let old = unseen.remove(uri);
        list_changed |= old.is_none() || change == Some(&ChangeKind::Added);
        if change.is_some() || old.is_none_or(|old| old.revision != revision) {
            uris.insert(uri);
        }
    }
    list_changed |= !unseen.is_empty();
    let updated_uris = uris
        .into_iter()
        .chain(unseen.into_keys())
        .map(String::from)
        .collect();
    Some(Effects {
        updated_uris,
        list_changed,
    })
}
