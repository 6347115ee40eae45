//! Holds calls back while their answers would only pile up.

use tokio::sync::watch;

const MOST_BYTES: usize = 16 << 20;

/// The bytes of answers that the client on standard output has yet to read.
#[derive(Clone, Default)]
pub struct Backlog(watch::Sender<usize>);

/// A message that counts towards the backlog until it is dropped.
pub struct Unsent {
    pub bytes: Vec<u8>,
    backlog: Backlog,
}

impl Backlog {
    pub fn add(&self, bytes: Vec<u8>) -> Unsent {
        self.0.send_if_modified(|total| {
            *total += bytes.len();
            false
        });
        Unsent {
            bytes,
            backlog: self.clone(),
        }
    }

    /// Wait for this while holding one of a few permits, or all who wait would go on at once.
    pub async fn room(&self) {
        self.0
            .subscribe()
            .wait_for(|&total| total < MOST_BYTES)
            .await
            .ok();
    }
}

impl Drop for Unsent {
    fn drop(&mut self) {
        self.backlog
            .0
            .send_modify(|total| *total -= self.bytes.len());
    }
}
