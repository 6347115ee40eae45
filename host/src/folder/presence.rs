//! Tells a drive that is not mounted from a folder that was emptied.
//!
//! Both look like an empty folder. But an emptied folder is still the folder that had the files, while
//! a mount point is another one under the same path. So the device and inode are recorded for each
//! granted folder, and for each mount point inside one.

use crate::{disk, platform, text, wit::Error};
use cap_fs_ext::MetadataExt;
use cap_std::fs::Dir;
use parking_lot::Mutex;
use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

pub struct Presence {
    records: PathBuf,
    /// The folders that were last found in place, so that most checks read no record.
    confirmed: Mutex<HashMap<PathBuf, String>>,
}

impl Presence {
    pub fn new(state_dir: &Path) -> Self {
        Self {
            records: state_dir.join("cache/folders"),
            confirmed: Mutex::default(),
        }
    }

    /// Refuses `dir`, which is open at `path`, if it is an empty stand-in for the folder that was there.
    /// Otherwise it is the folder to expect from now on.
    pub fn confirm(&self, path: &Path, dir: &Dir) -> Result<(), Error> {
        let Some(identity) = identity(dir) else {
            return Ok(());
        };
        if self.confirmed.lock().get(path) == Some(&identity) {
            return Ok(());
        }
        self.check(path, dir)?;
        let record = self.record(path);
        if fs::read_to_string(&record).ok().as_ref() != Some(&identity) {
            // A full disk must not keep notes from being read.
            fs::create_dir_all(&self.records)
                .and_then(|()| disk::replace(&record, identity.as_bytes()))
                .ok();
        }
        self.confirmed.lock().insert(path.into(), identity);
        Ok(())
    }

    /// The same refusal, for a folder that is not worth a record unless it has one.
    pub fn check(&self, path: &Path, dir: &Dir) -> Result<(), Error> {
        let recorded = fs::read_to_string(self.record(path)).ok();
        if recorded.is_none() || recorded == identity(dir) || has_visible_entry(dir) {
            return Ok(());
        }
        Err(Error::Other(format!(
            "{} is empty, and is not the folder that was there before. Its drive is probably not \
             mounted. If you emptied it yourself, put a file in it or run `notedock index --emptied {}`",
            text::path(path),
            platform::shell_words([path.to_string_lossy()]),
        )))
    }

    /// Takes the user's word that the folder at `path` is meant to be empty.
    pub fn forget(&self, path: &Path) -> std::io::Result<()> {
        match fs::remove_file(self.record(path)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    fn record(&self, path: &Path) -> PathBuf {
        self.records.join(text::key(path))
    }
}

fn identity(dir: &Dir) -> Option<String> {
    let metadata = dir.dir_metadata().ok()?;
    Some(format!("{} {}", metadata.dev(), metadata.ino()))
}

/// Hidden files do not count, since file managers and note apps leave them in any folder they open.
pub fn has_visible_entry(dir: &Dir) -> bool {
    let mut entries = dir.entries().into_iter().flatten().flatten();
    entries.any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
}
