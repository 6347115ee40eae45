//! Bounds the temporary files of one query.
//!
//! SQLite sorts a large table about three times faster through temporary files than in memory, but
//! has no limit on their size. Linux counts what each thread writes, and while a query only reads,
//! that is all those files.

use crate::platform::written_by_this_thread;
use std::time::{Duration, Instant};

const PAUSE: Duration = Duration::from_millis(10);

pub struct Spill {
    limit: u64,
    /// What this thread had written at the first look. Quick queries never take one.
    before: Option<u64>,
    looked: Instant,
}

impl Spill {
    /// Where it is not, sorts stay in memory, under SQLite's limit on that.
    pub fn is_measurable() -> bool {
        written_by_this_thread().is_some()
    }

    pub fn new(limit: u64) -> Self {
        Self {
            limit,
            before: None,
            looked: Instant::now(),
        }
    }

    /// Call this often, on the query's thread.
    pub fn is_over(&mut self) -> bool {
        if self.looked.elapsed() < PAUSE {
            return false;
        }
        self.looked = Instant::now();
        written_by_this_thread()
            .is_some_and(|now| now - *self.before.get_or_insert(now) > self.limit)
    }
}
