//! What a run shares with whoever supervises it, and what is left of it after a trap.

use crate::{
    config::Ask,
    history::Recorder,
    messages::{List, Question},
    wit::Error,
};
use parking_lot::{Mutex, MutexGuard};
use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Instant,
};
use tokio::sync::Notify;

#[derive(Default)]
pub struct Run {
    stopped: AtomicBool,
    on_stop: Notify,
    facts: Mutex<Facts>,
    change: Mutex<Option<Recorder>>,
}

#[derive(Default)]
pub struct Facts {
    pub last_progress: Option<Instant>,
    pub timed_out: bool,
    /// The questions that ended this run.
    pub questions: Vec<Question>,
    /// A kind of question that the plugin asked and the client had not declared.
    pub lacked: Option<Ask>,
    /// A file was changed or a request sent, which a replay would do again.
    pub has_effects: bool,
    /// The run used more than its settings, so its answer may differ next time.
    pub reached_out: bool,
    /// The cache turned out damaged and was emptied, so another run may succeed.
    pub cache_replaced: bool,
    /// The run ran out of time, or a disk failed it, so the same run may succeed later.
    pub was_hindered: bool,
    /// The run read the user's language or locale.
    pub read_language: bool,
    pub bytes_written: u64,
    pub read: Files,
    pub changed: Files,
    /// The number of its change, once it has changed a file.
    pub change: Option<i64>,
    /// Its change is rolled back unless it ends well.
    pub is_atomic: bool,
    /// It asked to undo a change.
    pub is_undo: bool,
    pub changed_lists: Vec<List>,
    pub denials: Vec<String>,
    pub further_denials: usize,
    /// Why the host last refused a request, of which `wasi:http` tells the guest only a code.
    pub refused_request: Option<String>,
    /// The end of what the guest wrote to stdout and stderr.
    pub output: Vec<u8>,
}

/// The names of the first files that a run used.
#[derive(Default)]
pub struct Files {
    pub names: Vec<String>,
    /// How often it used others.
    pub more: usize,
}

impl Files {
    const MOST: usize = 100;

    pub fn add(&mut self, name: String) {
        let name = crate::text::clip(&name, 500).into_owned();
        if self.names.contains(&name) {
            return;
        }
        match self.names.len() < Self::MOST {
            true => self.names.push(name),
            false => self.more += 1,
        }
    }
}

impl Run {
    pub fn facts(&self) -> MutexGuard<'_, Facts> {
        self.facts.lock()
    }

    /// What the run has changed in files so far.
    pub fn change(&self) -> MutexGuard<'_, Option<Recorder>> {
        self.change.lock()
    }

    /// Ends the guest's code at its next epoch, and its SQL and waits soon after.
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
        self.on_stop.notify_one();
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// For the one task that drives the guest.
    pub async fn stopped(&self) {
        self.on_stop.notified().await;
    }

    /// Adds the host's reason to an error that may have come of a refused request.
    pub fn explain(&self, error: &mut Error) {
        if let (Some(why), Error::Denied(text) | Error::Other(text)) =
            (&self.facts().refused_request, &*error)
        {
            *error = Error::Denied(match text.contains(why) {
                true => text.clone(),
                false => format!(
                    "notedock refused a request: {}. Then: {text}",
                    why.trim_end_matches('.')
                ),
            });
        }
    }

    pub(super) fn note_reach(&self) {
        self.facts().reached_out = true;
    }

    /// Tries to lock a file until `deadline`, or until the run is stopped.
    pub(super) fn lock(&self, file: &std::fs::File, deadline: Instant) -> std::io::Result<bool> {
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(true),
                Err(std::fs::TryLockError::Error(error)) => return Err(error),
                Err(_) if self.is_stopped() || Instant::now() >= deadline => return Ok(false),
                Err(_) => std::thread::sleep(std::time::Duration::from_millis(1)),
            }
        }
    }
}
