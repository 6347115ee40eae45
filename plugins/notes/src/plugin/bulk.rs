//! What the tools that change many files share.

use notedock_sdk::files::Expect;
use notedock_sdk::{Error, Result, client};

use super::change::retrying;
use crate::text::{Rewritten, digest};
use crate::vault::Vault;

const FILES_A_REPORT: u32 = 50;

/// Reports progress, which also keeps a long call within its time limit.
#[derive(Default)]
pub struct Progress(u32);

impl Progress {
    pub fn step(&mut self, doing: &str) {
        self.0 += 1;
        if self.0.is_multiple_of(FILES_A_REPORT) {
            client::progress(self.0.into(), None, Some(doing));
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
