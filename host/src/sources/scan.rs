//! What a source has now: the files of its folders, or the items that it lists.

use super::{
    parser::Parser,
    revision::{ParseSettings, hash},
};
use crate::{
    config::Limits,
    disk::DatabaseStamp,
    folder::ScopedDir,
    listing::{ExcludedFiles, FolderSnapshot, Observations, SnapshotCache},
    scope::{FolderScope, Scope},
    search::Item,
    text,
    wit::{
        Error,
        document_source::{Contents, FileSet},
        files::Change,
    },
};
use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

const MOST_ITEMS: usize = 1_000_000;
const MOST_LISTED_BYTES: usize = 128 << 20;
pub const LONGEST_ID: usize = 4096;
const MOST_NAMES: usize = 100;
/// A listing that failed is not tried again for this long.
pub const RETRY_AFTER: Duration = Duration::from_secs(10);

/// Where a source's folders and databases stood before it was read.
#[derive(Clone, Default)]
pub struct SourceVersion {
    folders: Vec<FolderVersion>,
    databases: Vec<(PathBuf, DatabaseStamp)>,
    pub expires: Option<Instant>,
}

#[derive(Clone)]
struct FolderVersion {
    need: String,
    files: Arc<FolderSnapshot>,
    mark: (u64, u64),
    excluded: Arc<ExcludedFiles>,
}

impl SourceVersion {
    /// It never waits, and so says no when in doubt.
    pub fn is_current(&self) -> bool {
        self.expires.is_none_or(|time| Instant::now() < time)
            && (self.folders.iter())
                .all(|one| one.files.is_at(one.mark) && one.excluded.are_current())
            && (self.databases.iter()).all(|(path, stamp)| DatabaseStamp::of(path) == *stamp)
    }
}

pub struct Scan {
    pub version: SourceVersion,
    pub gaps: Arc<Gaps>,
    /// Why the source could not be listed.
    pub outdated: Option<String>,
    pub scope: Scope,
    pub folders: Vec<Folder>,
    pub items: Vec<Item>,
    /// The source has a feed of changes, and its items were not listed.
    pub is_unlisted: bool,
    /// The plugin may split its files.
    pub has_parts: bool,
    pub settings: ParseSettings,
    /// The keys of the items to parse again, whatever their revisions.
    pub due_again: HashSet<String>,
    pub limits: Limits,
}

/// The files that a scan leaves out, each by its need and its path.
#[derive(Default)]
pub struct Gaps {
    /// With the reason.
    pub skipped: Vec<(String, String, String)>,
    pub online_only: Vec<(String, Box<str>)>,
}

/// One of the source's sets of files.
pub struct Folder {
    pub set: FileSet,
    pub dir: ScopedDir,
    pub files: Arc<FolderSnapshot>,
    pub observations: Arc<Observations>,
    pub excluded: Arc<ExcludedFiles>,
    /// Stands for the contents of the set's settings files.
    pub settings: u64,
    /// What the journal has had since the last scan.
    pub changes: Vec<Change>,
    /// Nothing else that matters has changed since the last scan.
    pub is_journaled: bool,
}

impl Scan {
    /// `last` is the version at the last update that ended well. A source that has a feed is listed only
    /// with `lists_all`.
    pub async fn take(
        parser: &Parser,
        last: SourceVersion,
        lists_all: bool,
    ) -> Result<Self, Error> {
        let plugin = parser.plugin()?;
        let (scope, grants) = (plugin.scope(parser.reach()), &plugin.effective.grants);
        let snapshots = parser.services().snapshots.clone();
        let reached = (grants.folders.keys())
            .filter_map(|need| Some((need.clone(), snapshots.get(&scope.folder(need).ok()?))));
        let folders: Vec<_> = reached.collect();
        let databases = (grants.databases.keys()).filter_map(|need| scope.database(need).ok());
        let databases = databases.map(|grant| (grant.path.clone(), DatabaseStamp::of(&grant.path)));
        let mut scan = Self {
            version: SourceVersion {
                databases: databases.collect(),
                ..SourceVersion::default()
            },
            gaps: Arc::default(),
            outdated: None,
            scope,
            folders: vec![],
            items: vec![],
            is_unlisted: plugin.code.exports.change_feed && !lists_all,
            has_parts: plugin.code.exports.file_parts,
            settings: ParseSettings::of(&plugin),
            due_again: HashSet::new(),
            limits: plugin.entry.limits,
        };
        // The positions come first, or a change made while the source is read would be missed.
        let version = |(need, files): (String, Arc<FolderSnapshot>)| FolderVersion {
            need,
            mark: files.mark(),
            files,
            excluded: Arc::default(),
        };
        scan.version.folders =
            super::blocking(move || Ok::<_, Error>(folders.into_iter().map(version).collect()))
                .await?;

        if scan.is_unlisted {
            parser.shared.state.lock().lists_items = true;
            return Ok(scan);
        }
        // A file source's answer does not change.
        let mut sets = parser.shared.state.lock().file_sets.clone();
        if sets.is_none() {
            match scan.list(parser).await {
                Ok(None) => {
                    parser.shared.state.lock().lists_items = true;
                    return Ok(scan);
                }
                Ok(files) => sets = files,
                Err(error @ Error::Denied(_)) => return Err(error),
                Err(error) => {
                    scan.outdated = Some(text::clip(&error.into_text(), 600).into());
                    scan.version.expires = Some(Instant::now() + RETRY_AFTER);
                    return Ok(scan);
                }
            }
        }
        parser.shared.state.lock().file_sets.clone_from(&sets);
        super::blocking(move || {
            let mut refusal = None;
            for set in sets.into_iter().flatten() {
                match scan.scope.folder(&set.need) {
                    Ok(folder) => scan.add_folder(set, folder, &snapshots, &last)?,
                    Err(error) => refusal = refusal.or(Some(error)),
                }
            }
            refusal
                .filter(|_| scan.folders.is_empty())
                .map_or(Ok(scan), Err)
        })
        .await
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
                self.version.expires = lasts.map(|lasts| Instant::now() + lasts);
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

    fn add_folder(
        &mut self,
        set: FileSet,
        scope: FolderScope,
        snapshots: &SnapshotCache,
        last: &SourceVersion,
    ) -> Result<(), Error> {
        let top = &scope.grant().path;
        top.read_dir().map_err(|error| {
            let top = text::path(top);
            Error::Other(format!("cannot read the granted folder {top}: {error}"))
        })?;
        let dir = snapshots.open(scope)?;
        let is_own = |one: &FolderVersion| one.need == set.need;
        let Some(version) = self.version.folders.iter_mut().find(|one| is_own(one)) else {
            return Ok(());
        };
        let (files, top) = (version.files.clone(), &dir.top.path);
        let last = last.folders.iter().find(|one| is_own(one));
        let observations = files.observations()?;
        let vaults = observations.vaults.keys().map(|path| &**path);
        let excluded_before = last.map(|last| last.excluded.clone()).unwrap_or_default();
        version.excluded = ExcludedFiles::read(top, vaults, &excluded_before).into();

        let gaps = Arc::get_mut(&mut self.gaps).expect("nobody else has them yet");
        let skipped = (observations.skipped.iter())
            .filter(|(path, _)| takes(&set, path) || may_be_folder(top, path))
            .map(|(path, why)| (path.to_string(), why.clone()))
            .chain(version.excluded.problems(top));
        (gaps.skipped).extend(skipped.map(|(path, why)| (set.need.clone(), path, why)));
        if !dir.scope.grant().download {
            let online = observations
                .online_only
                .keys()
                .filter(|path| takes(&set, path));
            (gaps.online_only).extend(online.map(|path| (set.need.clone(), path.clone())));
        }

        let last = last.filter(|last| Arc::ptr_eq(&last.files, &files));
        let changes = files.changes(last.map(|last| last.mark.0)).changes;
        let is_setting = |change: &Change| set.settings_files.contains(&change.path);
        let contents = |path: &String| dir.read(path, self.limits.file_size).ok().map(hash);
        self.folders.push(Folder {
            is_journaled: changes
                .as_ref()
                .is_some_and(|all| !all.iter().any(is_setting))
                && last.is_some_and(|last| last.mark.1 == version.mark.1)
                && excluded_before.hash() == version.excluded.hash(),
            changes: changes.unwrap_or_default(),
            settings: hash(Vec::from_iter(set.settings_files.iter().map(contents))),
            excluded: version.excluded.clone(),
            observations,
            files,
            dir,
            set,
        });
        Ok(())
    }
}

/// Whether something that was passed over could have files in it.
fn may_be_folder(top: &Path, path: &str) -> bool {
    let is_folder = top.join(path).symlink_metadata().map_or_else(
        |error| error.kind() != std::io::ErrorKind::NotFound,
        |found| found.is_dir(),
    );
    is_folder || !path.rsplit('/').next().unwrap_or(path).contains('.')
}

pub fn takes(set: &FileSet, path: &str) -> bool {
    has_extension(&set.extensions, path)
}

/// With no extensions, any file outside the trash has one.
pub fn has_extension(extensions: &[String], path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let ends_in = |end: &str| {
        let fits = |(own, wanted): (u8, u8)| {
            own.eq_ignore_ascii_case(&wanted) || wanted == b'?' && own.is_ascii_hexdigit()
        };
        name.len() >= end.len() && name.bytes().rev().zip(end.bytes().rev()).all(fits)
    };
    let is_known =
        extensions
            .iter()
            .any(|own| match (own.strip_prefix('*'), own.strip_suffix('/')) {
                _ if own.is_empty() => !name.contains('.'),
                (Some(end), _) => ends_in(end),
                (_, Some(parent)) => folder.rsplit('/').next() == Some(parent),
                _ => ends_in(own) && name.bytes().nth_back(own.len()) == Some(b'.'),
            });
    (is_known || extensions.is_empty()) && !path.starts_with(".trash/")
}
