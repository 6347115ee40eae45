//! The right to write an index, which one process has at a time.
//!
//! The system frees the lock of a process that was killed, but not of one that is suspended. So the
//! holder keeps setting the lock file's time, and a waiter can tell whether it is still at work.

use std::{
    fs::{File, TryLockError},
    io,
    path::Path,
    sync::{Arc, mpsc},
    time::{Duration, SystemTime},
};

const HEARTBEAT: Duration = Duration::from_millis(200);

pub struct WriteLock {
    _file: Arc<File>,
    /// Dropping it ends the heartbeat.
    _alive: mpsc::Sender<()>,
}

impl WriteLock {
    /// None while another has it.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        // Truncating would set the time, and pass for the holder's heartbeat.
        let file = (File::options().write(true).create(true).truncate(false)).open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked?,
        }
        let (file, (alive, dropped)) = (Arc::new(file), mpsc::channel());
        let held = Arc::downgrade(&file);
        std::thread::Builder::new().spawn(move || {
            while dropped.recv_timeout(HEARTBEAT) == Err(mpsc::RecvTimeoutError::Timeout) {
                held.upgrade()
                    .map(|file| file.set_modified(SystemTime::now()));
            }
        })?;
        Ok(Some(Self {
            _file: file,
            _alive: alive,
        }))
    }

    /// Keeps changing while the holder runs.
    pub fn heartbeat(path: &Path) -> Option<SystemTime> {
        File::open(path).ok()?.metadata().ok()?.modified().ok()
    }
}
