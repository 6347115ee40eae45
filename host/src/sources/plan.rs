//! How a scan differs from the index: what to parse, and what to remove.
//!
//! A document is removed only once its file is known to be gone. A file that cannot be read or parsed
//! keeps its last good version.

use super::{
    keys::{Key, failed_item, failure_key, file_of_part},
    revision::hash,
    scan::{Folder, Scan, takes},
};
use crate::{
    search::{Item, Record, Snapshot},
    wit::{Error, file_parts::Part, files::Entry},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::PathBuf;

/// What an update has to do.
#[derive(Default)]
pub struct Work {
    pub parse: Vec<Job>,
    /// Those that were hindered before, and are due to be tried again.
    pub retry: Vec<Job>,
    pub remove: Vec<String>,
}

/// One item to parse.
#[derive(Clone)]
pub struct Job {
    pub item: Item,
    pub size: u64,
    /// The folder that its parse is confined to.
    pub compartment: Option<PathBuf>,
    /// Obsidian's settings exclude it from searches.
    pub is_unsearchable: bool,
    /// The index has a failure for it, which a success removes.
    pub has_failed: bool,
    /// It is parsed whatever its revision, and so each of its parts is checked at once.
    pub is_due_again: bool,
    /// How often in a row this revision was hindered.
    pub attempts: usize,
    /// Stands for the contents of the settings files.
    pub settings: u64,
    /// Only this part of the file is parsed, and is stored as this item.
    pub part: Option<(Part, Item)>,
    /// The revision of each of the file's parts that the index has, by its key.
    pub stored_parts: FxHashMap<String, u64>,
}

/// Which failed items are parsed again although they have not changed.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Retry {
    #[default]
    Due,
    Hindered,
    All,
}

/// How the index came to be as it is.
#[derive(Clone, Copy)]
pub struct Situation {
    /// It is what this indexer's last update left, so only the journals need be read.
    pub follows: bool,
    /// This is the indexer's first update.
    pub is_starting: bool,
    /// Another server has written it lately, and so sees the same changes.
    pub is_shared: bool,
    pub retry: Retry,
}

struct Planner<'a> {
    scan: &'a Scan,
    situation: Situation,
    work: Work,
    /// The keys that the journals have accounted for.
    planned: FxHashSet<String>,
}

impl Work {
    pub fn is_empty(&self) -> bool {
        self.parse.is_empty() && self.remove.is_empty()
    }

    pub fn plan(scan: &Scan, index: &Snapshot, situation: Situation) -> Result<Self, Error> {
        let mut planner = Planner {
            scan,
            situation,
            work: Self::default(),
            planned: FxHashSet::default(),
        };
        if scan.outdated.is_none() && !scan.is_unlisted {
            planner.read_journals(index)?;
            let is_journaled =
                !scan.folders.is_empty() && scan.folders.iter().all(|one| one.is_journaled);
            if !(situation.follows && is_journaled) {
                planner.compare_all(index)?;
            }
            if scan.has_parts {
                planner.account_for_parts(index);
            }
        }
        Ok(planner.work)
    }
}

impl Planner<'_> {
    fn read_journals(&mut self, index: &Snapshot) -> Result<(), Error> {
        for folder in &self.scan.folders {
            for change in folder
                .changes
                .iter()
                .filter(|one| takes(&folder.set, &one.path))
            {
                let key = self.key(folder, &change.path);
                if !self.planned.insert(key.clone()) {
                    continue;
                }
                let (stored, failed) = (index.record(&key)?, index.record(&failure_key(&key))?);
                match folder.files.entry(&change.path) {
                    Some(_) if is_in_cloud(folder, &change.path) => self.remove(failed),
                    Some(file) if self.situation.is_shared => {
                        self.compare(self.job(folder, &file), stored, failed);
                    }
                    // Even with the same revision: two writes may fall within one tick of the disk's clock.
                    Some(file) => self.work.parse.push(Job {
                        has_failed: failed.is_some(),
                        ..self.job(folder, &file)
                    }),
                    None if folder.observations.may_hide(&change.path) => {}
                    None => [stored, failed]
                        .into_iter()
                        .for_each(|one| self.remove(one)),
                }
            }
        }
        Ok(())
    }

    fn compare_all(&mut self, index: &Snapshot) -> Result<(), Error> {
        // For each key, what is stored and its failure. They are taken as the scan is seen to have it.
        let mut known = FxHashMap::<&str, [Option<Record<'_>>; 2]>::default();
        known.reserve(index.documents());
        let is_item = |record: &Record<'_>| {
            file_of_part(record.key).is_none() && super::feed::cursor_in(record.key).is_none()
        };
        for record in index.records().filter(is_item) {
            let failed = failed_item(record.key);
            known.entry(failed.unwrap_or(record.key)).or_default()[usize::from(failed.is_some())] =
                Some(record);
        }
        let scan = self.scan;
        for item in &scan.items {
            let [stored, failed] = known.remove(item.key.as_str()).unwrap_or_default();
            if self.planned.insert(item.key.clone()) {
                self.compare(Job::new(item.clone()), stored, failed);
            }
        }
        for (place, folder) in scan.folders.iter().enumerate() {
            let is_taken_before = |path: &str| {
                let mut earlier = scan.folders[..place].iter();
                earlier.any(|one| one.set.need == folder.set.need && takes(&one.set, path))
            };
            let mut after = Some(String::new());
            while let Some(page) = after.map(|after| folder.files.page(&after)).transpose()? {
                for file in &page.entries {
                    if !takes(&folder.set, &file.path) || is_taken_before(&file.path) {
                        continue;
                    }
                    let job = self.job(folder, file);
                    let [stored, failed] = known.remove(job.item.key.as_str()).unwrap_or_default();
                    match is_in_cloud(folder, &file.path) {
                        _ if self.planned.contains(&job.item.key) => {}
                        true => self.remove(failed),
                        false => self.compare(job, stored, failed),
                    }
                }
                after = page.next;
            }
        }
        for (key, records) in known {
            if !self.planned.contains(key) && !self.may_exist(key) {
                records.into_iter().for_each(|one| self.remove(one));
            }
        }
        Ok(())
    }

    fn compare(&mut self, mut job: Job, stored: Option<Record<'_>>, failed: Option<Record<'_>>) {
        let Situation {
            is_starting, retry, ..
        } = self.situation;
        let (settings, revision) = (self.scan.settings, job.item.revision);
        job.has_failed = failed.is_some();
        let Some(failure) = failed.and_then(|record| settings.failure(record, revision)) else {
            return match stored {
                Some(_) if self.scan.due_again.contains(&job.item.key) => self.work.parse.push(job),
                Some(stored) if settings.accepts(stored.revision, revision, is_starting) => {
                    self.remove(failed);
                }
                _ => self.work.parse.push(job),
            };
        };
        job.attempts = failure.attempts;
        match (failure.due_in(), retry) {
            (_, Retry::All) | (Some(_), Retry::Hindered) => self.work.parse.push(job),
            (Some(wait), _) if wait.is_zero() => self.work.retry.push(job),
            _ => {}
        }
    }

    /// Hands each job the parts that its file has, and removes those of the files that are gone.
    fn account_for_parts(&mut self, index: &Snapshot) {
        let mut files = FxHashMap::<String, FxHashMap<String, u64>>::default();
        let mut last = "";
        for record in index.records() {
            // A part has a record for each of its many documents, and they mostly come in a row.
            if std::mem::replace(&mut last, record.key) != record.key
                && let Some(file) = file_of_part(record.key)
            {
                files
                    .entry(file)
                    .or_default()
                    .insert(record.key.into(), record.revision);
            }
        }
        for job in self.work.parse.iter_mut().chain(&mut self.work.retry) {
            job.is_due_again = self.scan.due_again.contains(&job.item.key);
            job.stored_parts = files.remove(&job.item.key).unwrap_or_default();
        }
        for (file, parts) in files {
            let path = Key::parse(&file).id;
            let has_it = |folder: &Folder| {
                takes(&folder.set, path)
                    && folder.files.entry(path).is_some()
                    && self.key(folder, path) == file
            };
            if !self.scan.folders.iter().any(has_it) && !self.may_exist(&file) {
                self.work.remove.extend(parts.into_keys());
            }
        }
    }

    /// Whether the file of a key that the scan lacks may be there all the same.
    fn may_exist(&self, key: &str) -> bool {
        let Key { need, id: path, .. } = Key::parse(key);
        let mut folders = self.scan.folders.iter();
        folders.any(|folder| {
            // The other server may have heard of a new file before this one.
            let is_new = || {
                folder.files.entry(path).is_none()
                    && !folder.dir.top.path.join(path).is_symlink()
                    && folder.dir.stat(path).is_ok()
            };
            need == Some(&folder.set.need)
                && takes(&folder.set, path)
                && (folder.observations.may_hide(path) || self.situation.is_shared && is_new())
        })
    }

    fn remove(&mut self, record: Option<Record<'_>>) {
        self.work
            .remove
            .extend(record.map(|record| record.key.into()));
    }

    fn key(&self, folder: &Folder, path: &str) -> String {
        let listed = &self.scan.scope.effective().listed_folders;
        Key::of_file(&folder.set.need, &folder.dir.top.path, path, listed)
    }

    fn job(&self, folder: &Folder, file: &Entry) -> Job {
        let (key, top) = (self.key(folder, &file.path), &folder.dir.top.path);
        let is_unsearchable = folder.excluded.contain(top, &file.path);
        Job {
            size: file.size,
            settings: folder.settings,
            compartment: Key::parse(&key).compartment(top),
            is_unsearchable,
            ..Job::new(Item {
                key,
                revision: hash((file.revision, folder.settings, is_unsearchable)),
                modified: file.modified_ns,
            })
        }
    }
}

impl Job {
    pub fn new(item: Item) -> Self {
        Self {
            item,
            size: 0,
            compartment: None,
            is_unsearchable: false,
            has_failed: false,
            is_due_again: false,
            attempts: 0,
            settings: 0,
            part: None,
            stored_parts: FxHashMap::default(),
        }
    }
}

fn is_in_cloud(folder: &Folder, path: &str) -> bool {
    !folder.dir.scope.grant().download && folder.observations.online_only.contains_key(path)
}
