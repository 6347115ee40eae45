//! tantivy's files, kept as a cache should be.
//!
//! They are read rather than mapped, so that they never count as the server's memory and a file
//! that is cut short cannot end the process. They are not synced: `checksums` finds what a power
//! failure tore. And they stop growing at a limit.

use crate::{
    platform,
    search::{Error, Result},
};
use cap_std::fs::Dir;
use std::{
    fs::{self, File},
    io::{self, BufWriter, ErrorKind, Write},
    ops::Range,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};
use tantivy::{
    Directory, HasLen,
    directory::{
        AntiCallToken, DirectoryLock, FileHandle, Lock, OwnedBytes, TerminatingWrite,
        WatchCallback, WatchHandle, WritePtr,
        error::{DeleteError, LockError, OpenReadError, OpenWriteError},
    },
};

const LOCK_PATIENCE: Duration = Duration::from_millis(500);
const BUFFER: usize = 64 << 10;

#[derive(Clone, Debug)]
pub struct CacheDirectory(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    folder: PathBuf,
    max_size: u64,
    size: AtomicU64,
    is_full: AtomicBool,
}

impl Shared {
    fn note(&self, error: &io::Error) {
        let is_full = matches!(Error::of_disk(error), Error::Full);
        self.is_full.fetch_or(is_full, Relaxed);
    }
}

impl CacheDirectory {
    pub fn new(folder: &Path, max_size: u64) -> Self {
        let (size, is_full) = Default::default();
        Self(Arc::new(Shared {
            folder: folder.into(),
            max_size,
            size,
            is_full,
        }))
    }

    /// Counts the files that are there already, before more are written.
    pub fn measured(self) -> io::Result<Self> {
        let files = fs::read_dir(&self.0.folder)?.flatten();
        let sizes = files.filter_map(|file| Some(file.metadata().ok()?.len()));
        self.0.size.store(sizes.sum(), Relaxed);
        Ok(self)
    }

    /// Whether a write has failed for lack of room. tantivy's threads do not pass that cause on.
    pub fn is_full(&self) -> bool {
        self.0.is_full.load(Relaxed)
    }

    /// Whether its files take at most `most` bytes, and a second copy of them would be within its limit.
    pub fn has_room_to_double(&self, most: u64) -> bool {
        self.0.size.load(Relaxed) <= most.min(self.0.max_size / 2)
    }

    pub fn path(&self, name: &Path) -> PathBuf {
        self.0.folder.join(name)
    }

    /// False if one of the files is missing, or the file system cannot swap them.
    fn swap(&self, one: &Path, other: &Path) -> bool {
        Dir::open_ambient_dir(&self.0.folder, cap_std::ambient_authority())
            .and_then(|dir| platform::swap(&dir, &one.to_string_lossy(), &other.to_string_lossy()))
            .unwrap_or(false)
    }
}

fn read_error(name: &Path, error: io::Error) -> OpenReadError {
    match error.kind() {
        ErrorKind::NotFound => OpenReadError::FileDoesNotExist(name.into()),
        _ => OpenReadError::wrap_io_error(error, name.into()),
    }
}

impl Directory for CacheDirectory {
    fn get_file_handle(&self, name: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        let open = || {
            let file = File::open(self.path(name))?;
            let length = file.metadata()?.len() as usize;
            Ok(Reader { file, length })
        };
        Ok(Arc::new(open().map_err(|error| read_error(name, error))?))
    }

    fn delete(&self, name: &Path) -> Result<(), DeleteError> {
        let path = self.path(name);
        let size = path.metadata().map_or(0, |file| file.len());
        fs::remove_file(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => DeleteError::FileDoesNotExist(name.into()),
            _ => DeleteError::IoError {
                io_error: error.into(),
                filepath: name.into(),
            },
        })?;
        let less = |total: u64| Some(total.saturating_sub(size));
        self.0.size.fetch_update(Relaxed, Relaxed, less).ok();
        Ok(())
    }

    fn exists(&self, name: &Path) -> Result<bool, OpenReadError> {
        self.path(name)
            .try_exists()
            .map_err(|error| read_error(name, error))
    }

    fn open_write(&self, name: &Path) -> Result<WritePtr, OpenWriteError> {
        // A writer that was killed may have left a file of deletions under the same name.
        self.delete(name).ok();
        let file = File::create_new(self.path(name)).inspect_err(|error| self.0.note(error));
        let file = file.map_err(|error| OpenWriteError::wrap_io_error(error, name.into()))?;
        let writer = Box::new(QuotaFile(file, self.0.clone()));
        Ok(BufWriter::with_capacity(BUFFER, writer))
    }

    fn atomic_read(&self, name: &Path) -> Result<Vec<u8>, OpenReadError> {
        fs::read(self.path(name)).map_err(|error| read_error(name, error))
    }

    /// Only the holder of the index's lock writes, but a merge and a commit each write a file at once.
    fn atomic_write(&self, name: &Path, bytes: &[u8]) -> io::Result<()> {
        let draft_name = name.with_extension("draft");
        let draft = self.path(&draft_name);
        fs::write(&draft, bytes).inspect_err(|error| self.0.note(error))?;
        // ext4 sends a file to the disk when it is renamed over another, but not when the two are swapped. A
        // commit comes here some twenty times, and would wait each time for whatever else the disk has to do.
        if cfg!(target_os = "linux") && self.swap(&draft_name, name) {
            return fs::remove_file(draft);
        }
        platform::retry_change(|| fs::rename(&draft, self.path(name)))
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    /// The system's locks, which a killed process gives up.
    fn acquire_lock(&self, lock: &Lock) -> Result<DirectoryLock, LockError> {
        let file = File::create(self.path(&lock.filepath)).map_err(LockError::wrap_io_error)?;
        // A process that is suspended keeps its locks, so no wait may be endless.
        let deadline = Instant::now() + LOCK_PATIENCE;
        while file.try_lock().is_err() {
            if !lock.is_blocking || Instant::now() > deadline {
                return Err(LockError::LockBusy);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(Box::new(file).into())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}

#[derive(Debug)]
struct Reader {
    file: File,
    length: usize,
}

impl HasLen for Reader {
    fn len(&self) -> usize {
        self.length
    }
}

impl FileHandle for Reader {
    fn read_bytes(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        let mut bytes = vec![0; range.len()];
        platform::read_exact_at(&self.file, &mut bytes, range.start as u64)?;
        Ok(OwnedBytes::new(bytes))
    }
}

struct QuotaFile(File, Arc<Shared>);

impl Write for QuotaFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Self(file, shared) = self;
        let size = shared.size.fetch_add(bytes.len() as u64, Relaxed) + bytes.len() as u64;
        let written = match size <= shared.max_size {
            true => file.write_all(bytes),
            false => Err(ErrorKind::StorageFull.into()),
        };
        written
            .map(|()| bytes.len())
            .inspect_err(|error| shared.note(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl TerminatingWrite for QuotaFile {
    fn terminate_ref(&mut self, _: AntiCallToken) -> io::Result<()> {
        Ok(())
    }
}
