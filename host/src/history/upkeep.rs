//! What a user does to the history itself: clearing it, copying it, and setting a damaged one aside.

use super::{Change, History, store};
use crate::{disk, platform, text, wit::Error};
use anyhow::{Context, Result, bail, ensure};
use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

pub const SET_ASIDE: &str = "notedock history set-aside";

impl History {
    pub fn clear(&self, changes: &[Change]) -> Result<(), Error> {
        let ids: Vec<_> = changes.iter().map(|change| change.id).collect();
        self.with_store(|store| store.clear(&ids))
    }

    /// Reads all of the history, and gives the damage that it finds. An error is any other obstacle.
    pub fn damage(&self) -> Result<Option<String>> {
        if !self.exists() {
            return Ok(None);
        }
        match self.try_store(|store| store.check()) {
            Ok(()) => Ok(None),
            Err(error) if store::is_damage(&error) => Ok(Some(error.to_string())),
            Err(error) => Err(error.context(format!(
                "the history in {} cannot be used",
                text::path(&self.folder)
            ))),
        }
    }

    /// Moves a damaged history into a folder of its own, and gives that. The next write starts a new one.
    pub fn set_aside(&self) -> Result<PathBuf> {
        ensure!(
            self.damage()?.is_some(),
            "the history is not damaged, so it stays. `notedock history clear` forgets changes"
        );
        self.store.lock().take();
        let prefix = jiff::ZonedDateTime::now()
            .strftime("damaged-%F-")
            .to_string();
        let aside = tempfile::Builder::new()
            .prefix(&prefix)
            .tempdir_in(&self.folder)?
            .keep();
        // The database goes last. A new one must never meet the old one's log.
        for name in ["history.sqlite-wal", "history.sqlite-shm", "history.sqlite"] {
            match platform::retry_change(|| fs::rename(self.folder.join(name), aside.join(name))) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                moved => moved.with_context(|| {
                    format!("cannot move {name}. Stop notedock's servers, and try again")
                })?,
            }
        }
        disk::sync_folder(&self.folder)?;
        Ok(aside)
    }

    /// Writes a complete copy to a new file that only this user can read. Servers may run meanwhile.
    pub fn back_up(&self, file: &Path) -> Result<()> {
        let shown = text::path(file);
        ensure!(
            self.exists(),
            "there is no history in {} yet",
            text::path(&self.folder)
        );
        ensure!(
            file.symlink_metadata().is_err(),
            "{shown} already exists. Name a new file"
        );
        let (folder, cannot) = (file.parent().unwrap_or(file), || {
            format!("cannot write {shown}")
        });
        let draft = tempfile::NamedTempFile::new_in(folder).with_context(cannot)?;
        if let Err(error) = self.with_store(|store| store.copy_into(draft.path())) {
            bail!("{shown} was not written: {}", error.into_text());
        }
        draft.as_file().sync_all().with_context(cannot)?;
        draft.persist_noclobber(file).with_context(cannot)?;
        disk::sync_folder(folder).with_context(cannot)
    }
}
