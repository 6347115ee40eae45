//! What the tools that change many files share.

use notedock_sdk::files::Expect;
use notedock_sdk::{Error, Result, client, json};
use serde_json::Value;

use super::change::retrying;
use super::{LIST_BYTES, breakage, fitting};
use crate::text::{Rewritten, digest};
use crate::vault::Vault;

const FILES_A_REPORT: u32 = 50;
/// The most that a batch holds of new contents.
const MOST_BYTES: usize = 64 << 20;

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

/// The new contents of several files. None is written until all are known.
pub struct Batch<'a> {
    vault: &'a Vault,
    /// Each path, the digest of what it must still hold if it exists, and its new bytes.
    files: Vec<(String, Option<Vec<u8>>, Vec<u8>)>,
    bytes: usize,
    /// How many links change in each file.
    links: Vec<(String, usize)>,
}

impl<'a> Batch<'a> {
    pub fn new(vault: &'a Vault) -> Self {
        Self {
            vault,
            files: Vec::new(),
            bytes: 0,
            links: Vec::new(),
        }
    }

    /// `before` is none for a new file.
    pub fn add(&mut self, path: &str, before: Option<&[u8]>, after: Vec<u8>) -> Result<()> {
        if before == Some(&after) {
            return Ok(());
        }
        self.bytes += after.len();
        if self.bytes > MOST_BYTES {
            return Err(Error::invalid_argument(
                "this would change more than 64 MB of notes at once, so nothing was written. Take fewer notes",
            ));
        }
        self.files
            .push((path.to_owned(), before.map(digest), after));
        Ok(())
    }

    pub fn count_links(&mut self, path: &str, count: usize) {
        self.links
            .extend((count > 0).then(|| (path.to_owned(), count)));
    }

    /// Adds what `relinked` makes of each of `sources`.
    pub fn relink(
        &mut self,
        sources: impl Iterator<Item = String>,
        relinked: impl Fn(&str, &[u8]) -> Result<Option<Rewritten>, String>,
    ) -> Result<()> {
        for source in sources {
            let failed = |error: Error| {
                error.context(format!(
                    "nothing was written, since a link in {source} cannot follow"
                ))
            };
            let bytes = self.vault.folder.read(&source).map_err(failed)?;
            if let Some(new) = relinked(&source, &bytes)
                .map_err(Error::invalid_argument)
                .map_err(failed)?
            {
                self.count_links(&source, new.count);
                self.add(&source, Some(&bytes), new.bytes)?;
            }
        }
        Ok(())
    }

    /// Writes the files, unless this is a dry run, and gives the notices. The call must be all or nothing.
    pub fn finish(&self, dry_run: bool) -> Result<Vec<String>> {
        let split = self
            .files
            .iter()
            .filter_map(|(path, ..)| breakage::of_hard_link(self.vault, path));
        let (notices, mut progress) = (split.take(5).collect(), Progress::of(self.files.len()));
        for (path, before, after) in self.files.iter().filter(|_| !dry_run) {
            let written = self.vault.folder.write(
                path,
                after,
                before.as_deref().map_or(Expect::Absent, Expect::Sha256),
            );
            written.map_err(|error| {
                error.context(format!(
                    "nothing was changed, since {path} could not be written"
                ))
            })?;
            progress.step("Writing notes");
        }
        Ok(notices)
    }

    pub fn with_links(&self, mut reply: Value) -> Value {
        add_links(self.vault, &mut reply, &self.links);
        reply
    }
}

/// Says in a reply how many links were fixed, and in which files.
pub fn add_links(vault: &Vault, reply: &mut Value, links: &[(String, usize)]) {
    let updated = links
        .iter()
        .map(|(path, count)| json!({"id": vault.id(path), "links": count}));
    reply["links"] = links.iter().map(|(_, count)| count).sum::<usize>().into();
    reply["notes"] = links.len().into();
    reply["updated"] = fitting(updated, LIST_BYTES / 2).into();
}
