//! A live list of the files in a folder scope. Events only say where to look: every change in the
//! journal comes from comparing the disk with the list, so lost events cost a rescan, no more.

use super::{
    journal::Journal,
    snapshot_cache::Context,
    walk::{Found, OBSIDIAN, PAGE, Walk},
    watch::Watch,
};
use crate::{
    folder::{self, Identity, ScopedDir},
    platform,
    scope::FolderScope,
    text,
    wit::{
        Error,
        files::{ChangeKind, ChangeSet, Entry, Page, Skipped},
    },
};
use parking_lot::{Mutex, MutexGuard};
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::{Bound, ControlFlow},
    path::Path,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};
use tokio::sync::watch;

/// Past this many paths to look at, one rescan is cheaper.
const MAX_PENDING: usize = 20_000;
const POLL: Duration = Duration::from_millis(500);

pub struct FolderSnapshot {
    /// The journal's name.
    pub name: String,
    scope: FolderScope,
    context: Arc<Context>,
    this: Weak<FolderSnapshot>,
    /// Paths to look at again. `""` is everything.
    pending: Mutex<BTreeSet<String>>,
    changed: watch::Sender<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Size, time and revision.
    files: BTreeMap<Box<str>, (u64, i64, u64)>,
    observations: Arc<Observations>,
    /// Counts the changes to `observations`, which the journal does not have.
    observed: u64,
    /// Why the folder cannot be opened. The list then stays as it was.
    absence: Option<Error>,
    journal: Journal,
    watcher: Option<Watch>,
    top: Option<Identity>,
    scanned: bool,
    polling: bool,
}

/// What a walk finds besides the files, by path.
#[derive(Clone, Default)]
pub struct Observations {
    /// What was passed over, with the reason.
    pub skipped: BTreeMap<Box<str>, String>,
    /// Those of `skipped` that may hold files which could be read before.
    pub unreadable: BTreeMap<Box<str>, ()>,
    /// The files that are only in the cloud.
    pub online_only: BTreeMap<Box<str>, ()>,
    /// The folders that are Obsidian vaults.
    pub vaults: BTreeMap<Box<str>, ()>,
}

impl Observations {
    /// Whether a file that the list lacks may be there all the same.
    pub fn may_hide(&self, path: &str) -> bool {
        let folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
        (folders.chain([path])).any(|path| self.unreadable.contains_key(path))
    }
}

/// Puts `found` in place of what `map` has at and under `path`. True if that changed it.
fn replace_at<T: PartialEq>(
    map: &mut BTreeMap<Box<str>, T>,
    path: &str,
    found: BTreeMap<Box<str>, T>,
) -> bool {
    let keys = keys_at(map, path).into_iter();
    let before: BTreeMap<_, _> = keys.filter_map(|key| map.remove_entry(&key)).collect();
    let differs = before != found;
    map.extend(found);
    differs
}

/// The keys that are `path` or lie under it.
fn keys_at<T>(map: &BTreeMap<Box<str>, T>, path: &str) -> Vec<Box<str>> {
    let prefix = if path.is_empty() {
        String::new()
    } else {
        format!("{path}/")
    };
    let below = map.range::<str, _>((Bound::Excluded(prefix.as_str()), Bound::Unbounded));
    let below = below.take_while(|(key, _)| key.starts_with(&prefix));
    map.get_key_value(path)
        .into_iter()
        .chain(below)
        .map(|(key, _)| key.clone())
        .collect()
}

impl FolderSnapshot {
    pub(super) fn new(scope: FolderScope, context: Arc<Context>) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            name: text::random(8),
            scope,
            context,
            this: this.clone(),
            pending: Mutex::new([String::new()].into()),
            changed: watch::Sender::new(()),
            state: Mutex::default(),
        })
    }

    /// Changes whenever there may be news in the journal.
    pub fn changed(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub fn changes(&self, since: Option<u64>) -> ChangeSet {
        self.rescan().journal.since(since)
    }

    /// Where the journal ends, and a number that changes with the observations.
    pub fn mark(&self) -> (u64, u64) {
        let state = self.rescan();
        (state.journal.position(), state.observed)
    }

    /// It never waits, and so says no when in doubt.
    pub fn is_at(&self, mark: (u64, u64)) -> bool {
        self.state.try_lock().is_some_and(|state| {
            (state.journal.position(), state.observed) == mark
                && self.pending.lock().is_empty()
                && state.absence.is_none()
                && state.top == self.top()
        })
    }

    pub fn entry(&self, path: &str) -> Option<Entry> {
        let &(size, modified_ns, revision) = self.rescan().files.get(path)?;
        Some(Entry {
            path: path.into(),
            size,
            modified_ns,
            revision,
        })
    }

    /// An error if the folder cannot be read, since an absent folder is not an empty one.
    pub fn observations(&self) -> Result<Arc<Observations>, Error> {
        Ok(self.readable()?.observations.clone())
    }

    fn readable(&self) -> Result<MutexGuard<'_, State>, Error> {
        let state = self.rescan();
        let unreadable = state.observations.skipped.get("").map(|reason| {
            let top = text::path(&self.scope.grant().path);
            Error::Other(format!("cannot read the granted folder {top}: {reason}"))
        });
        state.absence.clone().or(unreadable).map_or(Ok(state), Err)
    }

    fn top(&self) -> Option<Identity> {
        Identity::of(&self.scope.grant().path)
    }

    pub fn page(&self, after: &str) -> Result<Page, Error> {
        let state = self.readable()?;
        let rest = (Bound::Excluded(after), Bound::Unbounded);
        let entries: Vec<_> = (state.files.range::<str, _>(rest).take(PAGE))
            .map(|(path, &(size, modified_ns, revision))| Entry {
                path: path.to_string(),
                size,
                modified_ns,
                revision,
            })
            .collect();
        let next = entries.get(PAGE - 1).map(|last| last.path.clone());
        let skipped = (state.observations.skipped.range::<str, _>(rest))
            .take_while(|(path, _)| next.as_deref().is_none_or(|next| &***path <= next))
            .map(|(path, reason)| Skipped {
                path: path.to_string(),
                reason: reason.clone(),
            })
            .collect();
        Ok(Page {
            entries,
            skipped,
            next,
        })
    }

    /// Looks at everything again, with a new watcher, as a drive may have been mounted inside.
    pub fn remounted(&self) {
        self.state.lock().top = None;
        self.touch(&self.scope.grant().path);
    }

    pub(super) fn touch(&self, path: &Path) {
        let relative = path
            .strip_prefix(&self.scope.grant().path)
            .ok()
            .filter(|relative| relative.to_str().is_some());
        let Some(relative) = relative.map(platform::slashed) else {
            return;
        };
        let (above, name) = folder::split(platform::above_short_names(&relative));
        let name = match folder::evicted(name).unwrap_or(name) {
            // Its folder has become a vault, or is one no longer.
            OBSIDIAN if self.is_vault(above) != Some(path.exists()) => "",
            name => name,
        };
        let inside = match self
            .scope
            .folder(format!("{above}/{name}").trim_start_matches('/'))
        {
            // Its folder's walk reports a path that is too long.
            Err(Error::InvalidArgument(_)) => self.scope.folder(above),
            inside => inside,
        };
        let Ok(inside) = inside else {
            return;
        };
        let mut pending = self.pending.lock();
        let path = if pending.len() < MAX_PENDING {
            inside.as_str()
        } else {
            ""
        };
        pending.insert(path.into());
        self.changed.send_replace(());
        self.context.activity.notify_one();
    }

    /// It never waits, and so may not know.
    fn is_vault(&self, folder: &str) -> Option<bool> {
        Some(
            self.state
                .try_lock()?
                .observations
                .vaults
                .contains_key(folder),
        )
    }

    /// Brings the state up to date with every event so far.
    fn rescan(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        let grant = self.scope.grant();
        // No event tells of a drive mounted here, or of a folder above that was replaced.
        let top = self.top();
        let replaced = std::mem::replace(&mut state.top, top) != top;
        if replaced && state.scanned {
            self.touch(&grant.path);
        }
        let mut pending = std::mem::take(&mut *self.pending.lock());
        if state.absence.is_some() || state.observations.skipped.contains_key("") {
            pending.insert(String::new());
        }
        if pending.is_empty() {
            return state;
        }
        if self.context.watch && !grant.poll && (replaced || !state.scanned) {
            let this = self.this.clone();
            state.watcher = Watch::start(&grant.path, move |path| {
                this.upgrade().inspect(|snapshot| snapshot.touch(path));
            });
        }
        let scoped = ScopedDir::new(self.scope.clone(), &self.context.presence);
        state.absence = scoped.as_ref().err().cloned();
        // An event may have a name in another case, as after `a.md` became `A.md`.
        let spellings: Vec<String> = (pending.iter())
            .filter_map(|path| {
                platform::spelling(&grant.path, path)
                    .ok()
                    .filter(|own| own != path)
            })
            .filter(|own| self.scope.folder(own).is_ok())
            .map(String::from)
            .collect();
        pending.extend(spellings);
        for path in &pending {
            let mut above = Path::new(path).ancestors().skip(1).filter_map(Path::to_str);
            if let Ok(scoped) = &scoped
                && !above.any(|folder| pending.contains(folder))
            {
                self.compare(&mut state, scoped, path, &pending);
            }
        }
        state.scanned = true;
        if scoped.is_err() {
            state.watcher = None;
        }
        if self.context.watch && state.watcher.is_none() && !state.polling {
            state.polling = true;
            self.poll();
        }
        state
    }

    fn compare(
        &self,
        state: &mut State,
        scoped: &ScopedDir,
        path: &str,
        pending: &BTreeSet<String>,
    ) {
        let State {
            files,
            journal,
            watcher,
            scanned,
            ..
        } = state;
        let mut unseen: BTreeSet<_> = keys_at(files, path).into_iter().collect();
        let mut record = |path: &str, kind| scanned.then(|| journal.push(path, kind));
        let (mut observed, mut first_files) = (Observations::default(), vec![]);
        let visit = &mut |found: Found<'_>| {
            match found {
                Found::Folder(folder) => drop(watcher.take_if(|watcher| !watcher.add(folder))),
                Found::Vault(folder) => drop(observed.vaults.insert(folder.into(), ())),
                Found::Skipped(one) => drop(observed.skipped.insert(one.path.into(), one.reason)),
                Found::Unreadable(one) => {
                    observed.unreadable.insert(one.path.as_str().into(), ());
                    observed.skipped.insert(one.path.into(), one.reason);
                }
                Found::File {
                    entry,
                    is_online_only,
                } => {
                    if is_online_only {
                        observed.online_only.insert(entry.path.as_str().into(), ());
                    }
                    unseen.remove(entry.path.as_str());
                    let now = (entry.size, entry.modified_ns, entry.revision);
                    if !*scanned && path.is_empty() {
                        first_files.push((entry.path.into(), now));
                        return ControlFlow::Continue(());
                    }
                    match files.insert(entry.path.as_str().into(), now) {
                        None => record(&entry.path, ChangeKind::Added),
                        // An event on the file itself counts even if the stamp is the same, as it
                        // is for two writes within one tick of the file system's clock.
                        Some(old) if old != now || pending.contains(&entry.path) => {
                            record(&entry.path, ChangeKind::Modified)
                        }
                        Some(_) => None,
                    };
                }
            }
            ControlFlow::Continue(())
        };
        if let Ok(inside) = self.scope.folder(path)
            && platform::spelling(&scoped.top.path, path).is_ok_and(|own| own == path)
        {
            Walk {
                scoped,
                after: "",
                visit,
            }
            .at(&inside);
        }
        if !first_files.is_empty() {
            // They come in order, and so make a tree much faster than one by one.
            *files = BTreeMap::from_iter(first_files);
        }
        for path in unseen {
            files.remove(&path);
            record(&path, ChangeKind::Removed);
        }
        let known = Arc::make_mut(&mut state.observations);
        let differs = replace_at(&mut known.skipped, path, observed.skipped)
            | replace_at(&mut known.unreadable, path, observed.unreadable)
            | replace_at(&mut known.online_only, path, observed.online_only)
            | replace_at(&mut known.vaults, path, observed.vaults);
        state.observed += u64::from(differs);
    }

    /// Rescans for as long as the snapshot lives unwatched, spending a tenth of a core at most.
    fn poll(&self) {
        let this = self.this.clone();
        std::thread::spawn(move || {
            let mut pause = POLL;
            loop {
                std::thread::sleep(pause);
                let Some(snapshot) = this.upgrade() else {
                    return;
                };
                let (start, before) = (Instant::now(), snapshot.state.lock().journal.position());
                snapshot.pending.lock().insert(String::new());
                let mut state = snapshot.rescan();
                if state.journal.position() != before {
                    snapshot.changed.send_replace(());
                }
                state.polling = state.watcher.is_none();
                if !state.polling {
                    return;
                }
                pause = POLL.max(start.elapsed() * 9);
            }
        });
    }
}
