//! What a source has now, and how that differs from its index.

use super::parser::Parser;
use crate::{
    config::Limits,
    disk::DatabaseStamp,
    listing::FolderSnapshot,
    registry::Plugin,
    scope::FolderScope,
    search::{Item, Snapshot},
    text,
    wit::{
        Error,
        document_source::{Contents, FileSet},
        files::{Change, Entry},
    },
};
use rustc_hash::FxHashMap;
use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

const MOST_ITEMS: usize = 1_000_000;
const MOST_LISTED_BYTES: usize = 128 << 20;
const LONGEST_ID: usize = 4096;
const MOST_NAMES: usize = 100;
/// A listing that failed is not tried again for this long.
const RETRY_AFTER: Duration = Duration::from_secs(10);

/// Where a source's folders and databases stood before it was read.
#[derive(Clone, Default)]
pub struct Marks {
    folders: Vec<(String, Arc<FolderSnapshot>, (u64, u64))>,
    databases: Vec<(PathBuf, DatabaseStamp)>,
    expires: Option<Instant>,
}

impl Marks {
    /// It never waits, and so says no when in doubt.
    pub fn still_hold(&self) -> bool {
        self.expires.is_none_or(|time| Instant::now() < time)
            && (self.folders.iter()).all(|(_, folder, position)| folder.is_at(*position))
            && (self.databases.iter()).all(|(path, stamp)| DatabaseStamp::of(path) == *stamp)
    }
}

pub struct Survey {
    pub marks: Marks,
    /// What the walk passed over, each with the reason.
    pub skipped: Vec<(String, String)>,
    pub outdated: Option<String>,
    folders: Vec<Folder>,
    items: Vec<Item>,
    limits: Limits,
    circumstances: Circumstances,
}

struct Folder {
    set: FileSet,
    files: Arc<FolderSnapshot>,
    /// Stands for the state of the set's settings files.
    settings: u64,
    /// Since the last survey, if that can be told and the settings are the same.
    changes: Option<Vec<Change>>,
}

/// What an update has to do.
#[derive(Default)]
pub struct Work {
    /// Each with its size in bytes.
    pub parse: Vec<(Item, u64)>,
    pub remove: Vec<String>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What parsing an item may depend on, apart from the item.
#[derive(Clone, Copy)]
pub struct Circumstances {
    limits: u64,
    language: u64,
}

impl Circumstances {
    pub fn of(plugin: &Plugin) -> Self {
        Self {
            limits: hash(plugin.entry.limits),
            language: hash((
                plugin.effective.grants.settings.get("lang"),
                sys_locale::get_locale(),
            )),
        }
    }

    /// The revision under which an item is skipped. With other limits it is tried again.
    pub fn skipped(self, revision: u64) -> u64 {
        hash((revision, self.limits))
    }

    /// The revision of an item for which the plugin asked for the user's language.
    pub fn localized(self, revision: u64) -> u64 {
        hash((revision, self.language))
    }
}

impl Survey {
    /// `last` are the marks of the last update that ended well.
    pub async fn take(parser: &Parser, last: Marks) -> Result<Self, Error> {
        let plugin = parser.plugin()?;
        let (scope, grants) = (plugin.scope(parser.roots(), true), &plugin.effective.grants);
        let reached = grants.folders.keys().filter_map(|need| {
            let folder = scope.folder(need).ok()?;
            Some((need.clone(), parser.services().snapshots.get(&folder)))
        });
        let folders: Vec<_> = reached.collect();
        let databases = grants
            .databases
            .keys()
            .filter_map(|need| scope.database(need).ok());
        let databases = databases.map(|grant| (grant.path.clone(), DatabaseStamp::of(&grant.path)));
        let mut survey = Self {
            marks: Marks {
                databases: databases.collect(),
                ..Marks::default()
            },
            skipped: vec![],
            outdated: None,
            folders: vec![],
            items: vec![],
            limits: plugin.entry.limits,
            circumstances: Circumstances::of(&plugin),
        };
        // The positions come first, or a change made while the source is read would be missed.
        let mark = |(need, files): (String, Arc<FolderSnapshot>)| {
            let position = files.mark();
            (need, files, position)
        };
        survey.marks.folders =
            super::blocking(move || Ok::<_, Error>(folders.into_iter().map(mark).collect()))
                .await?;

        // A file source's answer does not change.
        let mut sets = parser.shared.state.lock().file_sets.clone();
        if sets.is_none() {
            match survey.list(parser).await {
                Ok(None) => return Ok(survey),
                Ok(files) => sets = files,
                Err(error @ Error::Denied(_)) => return Err(error),
                Err(error) => {
                    survey.outdated = Some(text::clip(&error.into_text(), 600).into());
                    survey.marks.expires = Some(Instant::now() + RETRY_AFTER);
                    return Ok(survey);
                }
            }
        }
        parser.shared.state.lock().file_sets.clone_from(&sets);
        let scoped = |set: &FileSet| (set.clone(), scope.folder(&set.need));
        let sets: Vec<_> = sets.iter().flatten().map(scoped).collect();
        super::blocking(move || survey.look_at(sets, &last).map(|()| survey)).await
    }

    /// Pages through the source's items, or gives its sets of files.
    async fn list(&mut self, parser: &Parser) -> Result<Option<Vec<FileSet>>, Error> {
        let (mut cursor, mut bytes, start) = (None, 0, Instant::now());
        let modified = jiff::Timestamp::now().as_nanosecond() as i64;
        let refused = |why: String| Err(Error::TooLarge(format!("the source's listing {why}")));
        loop {
            let page = match parser.list(cursor).await? {
                Contents::Files(sets) => {
                    let names = sets
                        .iter()
                        .map(|set| 1 + set.extensions.len() + set.settings_files.len());
                    if names.sum::<usize>() > MOST_NAMES {
                        return refused(format!(
                            "has more than {MOST_NAMES} folders, extensions and settings files"
                        ));
                    }
                    self.items.clear();
                    return Ok(Some(sets));
                }
                Contents::Items(page) => page,
            };
            for item in page.items {
                if item.id.len() > LONGEST_ID {
                    return refused(format!("has an id of more than {LONGEST_ID} bytes"));
                }
                bytes += item.id.len();
                self.items.push(Item {
                    key: Item::key(None, &item.id),
                    revision: hash(item.revision),
                    modified,
                });
            }
            if self.items.len() > MOST_ITEMS || bytes > MOST_LISTED_BYTES {
                return refused(format!(
                    "has more than {MOST_ITEMS} items, or {} of ids",
                    text::size(MOST_LISTED_BYTES as u64)
                ));
            }
            if page.next.is_none() {
                let lasts = page
                    .refresh_seconds
                    .map(|seconds| Duration::from_secs(seconds.into()));
                self.marks.expires = lasts.map(|lasts| Instant::now() + lasts);
                return Ok(None);
            }
            if start.elapsed() > self.limits.max_time {
                return refused(format!(
                    "did not end within {:?} (limits.max_time)",
                    self.limits.max_time
                ));
            }
            cursor = page.next;
        }
    }

    fn look_at(
        &mut self,
        sets: Vec<(FileSet, Result<FolderScope, Error>)>,
        last: &Marks,
    ) -> Result<(), Error> {
        let mut refusal = None;
        for (set, scope) in sets {
            let marked = |marks: &Marks| {
                marks
                    .folders
                    .iter()
                    .find(|(need, ..)| *need == set.need)
                    .cloned()
            };
            let (scope, (_, files, _)) = match (scope, marked(&self.marks)) {
                (Ok(scope), Some(mark)) => (scope, mark),
                (scope, _) => {
                    refusal = refusal.or(scope.err());
                    continue;
                }
            };
            // An unmounted drive must not pass for an empty folder, and empty the index.
            let top = &scope.grant().path;
            top.read_dir().map_err(|error| {
                Error::Other(format!(
                    "cannot read the granted folder {}: {error}",
                    text::path(top)
                ))
            })?;
            let matters = |path: &str| {
                let is_folder = top.join(path).symlink_metadata().map_or_else(
                    |error| error.kind() != std::io::ErrorKind::NotFound,
                    |found| found.is_dir(),
                );
                takes(&set, path)
                    || is_folder
                    || !path.rsplit('/').next().unwrap_or(path).contains('.')
            };
            self.skipped.extend(
                files
                    .skipped()
                    .into_iter()
                    .filter(|(path, _)| matters(path)),
            );

            let since = marked(last).filter(|(_, same, _)| Arc::ptr_eq(same, &files));
            let changes = files
                .changes(since.map(|(.., (position, _))| position))
                .changes;
            let is_setting = |change: &Change| set.settings_files.contains(&change.path);
            let settings = set
                .settings_files
                .iter()
                .map(|path| files.entry(path).map(|file| file.revision));
            self.folders.push(Folder {
                settings: hash(settings.collect::<Vec<_>>()),
                changes: changes.filter(|changes| !changes.iter().any(is_setting)),
                files,
                set,
            });
        }
        refusal
            .filter(|_| self.folders.is_empty())
            .map_or(Ok(()), Err)
    }

    /// With `follows`, `index` is what the last update left, so only the journals need be read.
    pub fn compare(&self, index: &Snapshot, follows: bool, retries: bool) -> Result<Work, Error> {
        let mut work = Work::default();
        if self.outdated.is_some() {
            return Ok(work);
        }
        let mut planned = HashSet::new();
        for folder in &self.folders {
            for Change { path, .. } in folder
                .changes
                .iter()
                .flatten()
                .filter(|one| takes(&folder.set, &one.path))
            {
                let key = Item::key(Some(&folder.set.need), path);
                // Even with the same revision: two writes may fall within one tick of the disk's clock.
                match folder.files.entry(path) {
                    _ if !planned.insert(key.clone()) => {}
                    Some(file) => work.parse.push(folder.item(&file)),
                    None if index.has_item(&key)? => work.remove.push(key),
                    None => {}
                }
            }
        }
        let is_journaled =
            !self.folders.is_empty() && self.folders.iter().all(|one| one.changes.is_some());
        if follows && is_journaled && !retries {
            return Ok(work);
        }

        // None once the source has been seen to have it.
        let mut known: FxHashMap<_, _> = index
            .records()
            .map(|one| (one.key, Some(one.revision)))
            .collect();
        let mut compare = |item: Item, size| {
            let is_same = |revision| {
                let is_as = |own| {
                    revision == own || !retries && revision == self.circumstances.skipped(own)
                };
                is_as(item.revision) || is_as(self.circumstances.localized(item.revision))
            };
            let differs = known
                .get_mut(item.key.as_str())
                .is_none_or(|known| known.take().is_some_and(|old| !is_same(old)));
            if differs && planned.insert(item.key.clone()) {
                work.parse.push((item, size));
            }
        };
        self.items.iter().for_each(|item| compare(item.clone(), 0));
        for folder in &self.folders {
            let mut after = Some(String::new());
            while let Some(page) = after.map(|after| folder.files.page(&after)).transpose()? {
                for file in page
                    .entries
                    .iter()
                    .filter(|file| takes(&folder.set, &file.path))
                {
                    let (item, size) = folder.item(file);
                    compare(item, size);
                }
                after = page.next;
            }
        }
        let gone = known
            .into_iter()
            .filter(|(key, unseen)| unseen.is_some() && !planned.contains(*key));
        work.remove.extend(gone.map(|(key, _)| key.to_owned()));
        Ok(work)
    }
}

impl Folder {
    fn item(&self, file: &Entry) -> (Item, u64) {
        let key = Item::key(Some(&self.set.need), &file.path);
        let revision = hash((file.revision, self.settings));
        (
            Item {
                key,
                revision,
                modified: file.modified_ns,
            },
            file.size,
        )
    }
}

fn takes(set: &FileSet, path: &str) -> bool {
    let ends_in = |extension: &String| {
        let (stem, end) = path.split_at_checked(path.len().checked_sub(extension.len())?)?;
        Some(stem.ends_with('.') && end.eq_ignore_ascii_case(extension))
    };
    let is_known = set
        .extensions
        .iter()
        .any(|extension| ends_in(extension) == Some(true));
    (is_known || set.extensions.is_empty()) && !path.starts_with(".trash/")
}
