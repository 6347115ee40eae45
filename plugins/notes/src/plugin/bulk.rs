//! What the tools that change many files share.

use notedock_sdk::files::Expect;
use notedock_sdk::{Error, Result, client};

use super::change::retrying;
use crate::text::{Rewritten, digest};
use crate::vault::Vault;

const FILES_A_REPORT: u32 = 50;

/// Reports progress, which also keeps a long call within its time limit.
pub struct Progress {
    done: u32,
    total: usize,
}

impl Progress {
    /// `total` is the most steps that the call can take.
    pub fn of(total: usize) -> Self {
        Self { done: 0, total }
    }

    pub fn step(&mut self, doing: &str) {
        self.done += 1;
        if self.done.is_multiple_of(FILES_A_REPORT) {
            client::progress(self.done.into(), Some(self.total as f64), Some(doing));
        }
    }
}

/// Writes what `rewrite` makes of the file as it is now, and gives the number of places changed.
pub fn rewrite_file(
    vault: &Vault,
    path: &str,
    rewrite: impl Fn(&[u8]) -> Result<Option<Rewritten>, String>,
) -> Result<usize> {
    retrying(|| {
        let bytes = vault.folder.read(path)?;
        let Some(rewritten) = rewrite(&bytes).map_err(Error::invalid_argument)? else {
            return Ok(0);
        };
        vault
            .folder
            .write(path, &rewritten.bytes, Expect::Sha256(&digest(&bytes)))?;
        Ok(rewritten.count)
    })
}
