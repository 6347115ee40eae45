//! What plugins changed in users' files, and undoing it.
//!
//! All that one call changes is one [`Change`], made of [`Step`]s. Only an [`Editor`] touches the
//! files, and it has the call's [`Recorder`] put each step into the `store`, durably, before it takes
//! it. A step holds what it takes to go back: for a write, the bytes that it replaced.
//!
//! While a change is open, its process holds a lock on a marker file. A marker that nobody holds
//! belongs to a call that was killed, and whoever opens a folder next finishes it: see `recovery`.

mod diff;
mod editor;
mod recorder;
mod recovery;
mod step;
mod store;
mod undo;

pub use diff::diff;
pub use editor::{Editor, Expect};
pub use recorder::{Author, Recorder};
pub use step::Action;
pub use store::Change;
pub use undo::Undo;

use crate::{disk, folder::durable::Scratch, text, wit::Error};
use parking_lot::Mutex;
use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};
use store::Store;

/// What `notedock undo` goes by. No plugin can have this name.
pub const USER: &str = "(user)";
/// How long the end of the process waits for changes to be rolled back. The next start finishes the rest.
const CLOSING_TIME: Duration = Duration::from_secs(20);

/// The sole right to write as one plugin, among all servers with this state folder. A change that must
/// be whole has it throughout, or its steps and another's could lie so that neither can be undone.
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
    is_closing: AtomicBool,
    /// This process's open changes that is atomic.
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
        let mut before = before.unwrap_or(i64::MAX);
        while self.exists() {
            let page = self.with_store(|store| store.page(before))?;
            let Some(last) = page.last() else { break };
            before = last.id;
            if !page.into_iter().all(&mut each) {
                break;
            }
        }
        Ok(())
    }

    pub fn change(&self, id: i64) -> Result<Option<Change>, Error> {
        let mut found = None;
        self.changes(Some(id.saturating_add(1)), |change| {
            found = Some(change).filter(|change| change.id == id);
            false
        })?;
        Ok(found)
    }

    /// Forgets the finished changes, of one plugin or of all, and gives their number.
    pub fn clear(&self, plugin: Option<&str>) -> Result<usize, Error> {
        if !self.exists() {
            return Ok(0);
        }
        self.with_store(|store| store.clear(plugin))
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
        let mut slot = self.store.lock();
        let run = || {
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
        };
        run().map_err(|error| {
            Error::Other(format!(
                "the history in {} cannot be used: {error:#}",
                text::path(&self.folder)
            ))
        })
    }
}
