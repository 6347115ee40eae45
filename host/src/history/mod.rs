//! What plugins changed in users' files, and undoing it.
//!
//! All that one call changes is one [`Change`], made of [`Step`]s. Only an [`Editor`] touches the
//! files, and it has the call's [`Recorder`] put each step into the `store`, durably, before it takes
//! it. A step holds what it takes to go back: for a write, the bytes that it replaced.
//!
//! While a change is open, its process holds a lock on a marker file. A marker that nobody holds
//! belongs to a call that was killed, and whoever opens a folder next finishes it: see `recovery`.
//! `later_work` tells when that is no longer safe, and `notices` then tells the next client.
//!
//! The [`History`] reads changes back, and `folders` finds where their files are now. A command chooses
//! among them with a [`Filter`], and a plugin sees those that lie within its scope. An [`Undo`] checks
//! them against the disk, and takes them back as a new change.

mod change;
mod diff;
mod editor;
mod filter;
mod folders;
mod later_work;
mod notices;
mod recorder;
mod recovery;
mod step;
mod store;
mod undo;
mod upkeep;

pub use change::Change;
pub use diff::diff;
pub use editor::{Editor, Expect};
pub use filter::Filter;
pub use later_work::possible_new_links;
pub use recorder::{Author, Recorder};
pub use recovery::Waiting;
pub use step::Action;
pub use undo::Undo;
pub use upkeep::SET_ASIDE;

use crate::{disk, folder::durable::Scratch, text, wit::Error};
use folders::Locator;
use parking_lot::Mutex;
use std::{
    collections::HashSet,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};
use store::{Activity, Store};

/// What `notedock undo` goes by. No plugin can have this name.
const USER: &str = "(user)";
/// Who a caller without a token is. No token can have this name.
pub const LOCAL: &str = "(local)";
/// How long the end of the process waits for changes to be rolled back. The next start finishes the rest.
const CLOSING_TIME: Duration = Duration::from_secs(20);

/// The sole right to write as one plugin, among all servers with this state folder. An atomic change
/// holds it throughout, or its steps and another's could lie so that neither can be undone.
pub struct WriteLock {
    _lock: File,
}

pub struct History {
    folder: PathBuf,
    scratch: Scratch,
    /// Is told each path that was changed, ahead of the system's event for it.
    on_change: Box<dyn Fn(&Path) + Send + Sync>,
    store: Mutex<Option<Store>>,
    /// The store has been searched for open changes whose markers a power failure took.
    has_swept: AtomicBool,
    /// False once a reply has found that no client needs to be told of a half-done change.
    may_have_notices: AtomicBool,
    /// The changes that this process has found it cannot roll back yet.
    reported: Mutex<HashSet<i64>>,
    is_closing: AtomicBool,
    /// This process's open atomic changes.
    open_atomic: AtomicUsize,
}

impl History {
    /// Makes nothing on disk until there is something to keep.
    pub fn new(state_dir: &Path, on_change: impl Fn(&Path) + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self {
            folder: state_dir.join("history"),
            scratch: Scratch::new(&state_dir.join("cache")),
            on_change: Box::new(on_change),
            store: Mutex::default(),
            has_swept: AtomicBool::new(false),
            may_have_notices: AtomicBool::new(true),
            reported: Mutex::default(),
            is_closing: AtomicBool::new(false),
            open_atomic: AtomicUsize::new(0),
        })
    }

    /// `wait` locks a file, or gives up.
    pub fn lock_writes(
        &self,
        plugin: &str,
        wait: impl Fn(&File) -> io::Result<bool>,
    ) -> Result<WriteLock, Error> {
        let folder = self.scratch.lock.with_file_name("turns");
        let take = || {
            fs::create_dir_all(&folder)?;
            let lock = File::create(folder.join(plugin))?;
            io::Result::Ok(wait(&lock)?.then_some(WriteLock { _lock: lock }))
        };
        let write_lock = take().map_err(|error| {
            Error::Other(format!(
                "nothing was changed, as {} cannot be written: {error}",
                text::path(&folder)
            ))
        })?;
        write_lock
            .ok_or_else(|| Error::Conflict("another change is still under way. Try again".into()))
    }

    /// Calls `each` with the finished changes older than `before`, newest first, until it says no more.
    pub fn changes(
        &self,
        before: Option<i64>,
        mut each: impl FnMut(Change) -> bool,
    ) -> Result<(), Error> {
        let (mut before, mut locator) = (before.unwrap_or(i64::MAX), Locator::default());
        while self.exists() {
            let page = self.with_store(|store| store.page(before))?;
            let Some(last) = page.last() else { break };
            before = last.id;
            for change in page {
                if !each(locator.locate(self, change)?) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// A finished change.
    pub fn change(&self, id: i64) -> Result<Option<Change>, Error> {
        self.read_change(id, false)
    }

    /// A change that may still be open.
    fn any_change(&self, id: i64) -> Result<Option<Change>, Error> {
        self.read_change(id, true)
    }

    fn read_change(&self, id: i64, may_be_open: bool) -> Result<Option<Change>, Error> {
        if !self.exists() {
            return Ok(None);
        }
        let change = self.with_store(|store| store.change(id, may_be_open))?;
        change
            .map(|change| Locator::default().locate(self, change))
            .transpose()
    }

    pub fn activity(&self, author: &Author) -> Result<Option<Activity>, Error> {
        let read = || self.with_store(|store| store.activity(author));
        self.exists().then(read).transpose()
    }

    /// Remembers that a call which was meant to write wrote nothing, so that "undo that" does not take
    /// back the change before it. `own` is the call's change, if it began one.
    pub fn note_nothing_written(&self, author: &Author, own: Option<i64>) {
        if self.exists()
            && let Err(error) = self.with_store(|store| store.note_nothing_written(author, own))
        {
            tracing::warn!("{}", text::one_line(&error.into_text()));
        }
    }

    /// Refuses further steps, so that open changes are rolled back, and waits for that.
    pub async fn close(&self) {
        self.is_closing.store(true, Ordering::Relaxed);
        let start = Instant::now();
        while self.open_atomic.load(Ordering::Relaxed) > 0 && start.elapsed() < CLOSING_TIME {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    fn database(&self) -> PathBuf {
        self.folder.join("history.sqlite")
    }

    fn markers(&self) -> PathBuf {
        self.folder.join("open")
    }

    fn exists(&self) -> bool {
        self.database().exists()
    }

    fn with_store<T>(&self, act: impl FnOnce(&mut Store) -> anyhow::Result<T>) -> Result<T, Error> {
        self.try_store(act).map_err(|error| {
            let folder = text::path(&self.folder);
            Error::Other(match store::is_damage(&error) {
                true => format!("the history in {folder} is damaged ({error}). Run `{SET_ASIDE}` to start a new one"),
                false => format!("the history in {folder} cannot be used: {error:#}"),
            })
        })
    }

    fn try_store<T>(&self, act: impl FnOnce(&mut Store) -> anyhow::Result<T>) -> anyhow::Result<T> {
        let mut slot = self.store.lock();
        // A record in a file that was deleted would keep nothing.
        let store = match slot.take().filter(|store| store.is_at(&self.database())) {
            Some(store) => store,
            None => {
                disk::private_folder(&self.folder)?;
                disk::private_folder(&self.markers())?;
                Store::open(&self.database())?
            }
        };
        act(slot.insert(store))
    }
}

/// The first `most` items with commas between them, and the number of the others.
pub fn listed(mut items: Vec<String>, most: usize) -> String {
    if let Some(more @ 1..) = items.len().checked_sub(most) {
        items.truncate(most);
        items.push(format!("and {more} more"));
    }
    items.join(", ")
}
