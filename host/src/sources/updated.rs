//! An index as an update left it, and the part of it that each person may see.

use super::{
    keys::{Key, failed_item},
    scan::{Gaps, SourceVersion},
};
use crate::{config::Folders, index_status::Indexed, scope::Scope, search::Snapshot, wit::Error};
use parking_lot::Mutex;
use std::{collections::HashMap, sync::Arc};

pub struct Updated {
    pub indexed: Arc<Indexed>,
    pub version: SourceVersion,
    pub gaps: Arc<Gaps>,
    /// By the key of their scope.
    parts: Mutex<HashMap<String, Arc<Indexed>>>,
}

impl Updated {
    pub fn new(
        snapshot: Arc<Snapshot>,
        version: SourceVersion,
        gaps: Arc<Gaps>,
        outdated: Option<String>,
    ) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self {
            indexed: describe(snapshot, &gaps, outdated, |_, _| true)?,
            version,
            gaps,
            parts: Mutex::default(),
        }))
    }

    /// What a caller who is limited to `folders` may see. `scope` is that caller's, and `key` its key.
    pub fn part(&self, folders: &Folders, scope: &Scope, key: &str) -> Result<Arc<Indexed>, Error> {
        if let Some(known) = self.parts.lock().get(key) {
            return Ok(known.clone());
        }
        let needs = scope.effective().grants.folders.keys();
        let reached: HashMap<_, _> = needs
            .filter_map(|need| Some((need.as_str(), scope.folder(need).ok()?)))
            .collect();
        let snapshot = self.indexed.snapshot.only(|key| {
            let key = Key::parse(key);
            let folder = key.need.and_then(|need| reached.get(need));
            let compartment = folder.and_then(|folder| key.compartment(&folder.grant().path));
            compartment.is_some_and(|compartment| folders.contain(&compartment))
        });
        let is_shown =
            |need: &str, path: &str| reached.get(need).is_some_and(|one| one.leads_to(path));
        let part = describe(
            snapshot.into(),
            &self.gaps,
            self.indexed.outdated.clone(),
            is_shown,
        )?;
        self.parts.lock().insert(key.into(), part.clone());
        Ok(part)
    }
}

/// A snapshot with what it lacks. `is_shown` takes the need and the path of a gap.
fn describe(
    snapshot: Arc<Snapshot>,
    gaps: &Gaps,
    outdated: Option<String>,
    is_shown: impl Fn(&str, &str) -> bool,
) -> Result<Arc<Indexed>, Error> {
    let passed_over = gaps
        .skipped
        .iter()
        .filter(|(need, path, _)| is_shown(need, path));
    let mut skipped: Vec<_> = passed_over
        .map(|(_, path, why)| (path.clone(), why.clone()))
        .collect();
    let mut unread = vec![];
    for (record, why) in snapshot.problems()? {
        if why == super::parser::UNREAD {
            unread.push(Key::parse(record.key).id.into());
            continue;
        }
        let earlier = failed_item(record.key).map(|key| snapshot.record(key));
        let why = match earlier.transpose()?.flatten() {
            Some(_) => format!(
                "{}. Its last readable version is used",
                why.trim_end_matches('.')
            ),
            None => why.into(),
        };
        skipped.push((Key::parse(record.key).id.into(), why));
    }
    skipped.sort_unstable();
    let online_only = gaps
        .online_only
        .iter()
        .filter(|(need, path)| is_shown(need, path));
    Ok(Arc::new(Indexed {
        online_only: online_only.count(),
        snapshot,
        skipped,
        unread,
        is_partial: false,
        outdated,
    }))
}
