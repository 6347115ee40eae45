//! A folder of notes that was given, and a copy of it that may be edited.

use super::servers::work_folder;
use crate::{inputs::existing, stats::megabytes};
use anyhow::{Result, ensure};
use std::{
    fmt, fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};
use walkdir::WalkDir;

#[derive(Clone)]
pub struct Vault {
    pub path: PathBuf,
    /// Relative to `path`.
    pub notes: Vec<PathBuf>,
    /// Differs between vaults, and when one's notes change in name or size.
    pub key: String,
    bytes: u64,
}

impl Vault {
    pub fn open(path: &Path) -> Result<Self> {
        let path = existing(path)?;
        let (mut notes, mut bytes) = (vec![], 0);
        let walk = WalkDir::new(&path).min_depth(1).sort_by_file_name();
        for entry in (walk.into_iter())
            .filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            let entry = entry?;
            if entry.file_type().is_file() && entry.path().extension() == Some("md".as_ref()) {
                bytes += entry.metadata()?.len();
                notes.push(entry.path().strip_prefix(&path)?.to_path_buf());
            }
        }
        ensure!(!notes.is_empty(), "{} holds no .md file", path.display());
        let mut hasher = DefaultHasher::new();
        (&path, &notes, bytes).hash(&mut hasher);
        let key = format!("{:016x}", hasher.finish());
        Ok(Self {
            path,
            notes,
            key,
            bytes,
        })
    }

    /// A copy, with `change` made to each note, that is kept for later runs.
    /// Hard links would do less work, but change the originals' ctime.
    pub fn copy(&self, name: &str, change: fn(usize, Vec<u8>) -> Vec<u8>) -> Result<Self> {
        let key = format!("{name}-{}", self.key);
        let folder = work_folder(&key)?;
        let (path, partial) = (folder.join("vault"), folder.join("partial"));
        if !path.exists() {
            for (number, note) in self.notes.iter().enumerate() {
                let copy = partial.join(note);
                fs::create_dir_all(copy.parent().unwrap_or(&partial))?;
                fs::write(copy, change(number, fs::read(self.path.join(note))?))?;
            }
            fs::rename(partial, &path)?;
        }
        Ok(Self {
            path,
            key,
            ..self.clone()
        })
    }
}

impl fmt::Display for Vault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let size = megabytes(self.bytes as f64);
        write!(out, "{} notes ({size})", self.notes.len())
    }
}
