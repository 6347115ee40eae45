//! Checks an index's files against their checksums when it is opened.
//!
//! Reading a large index would take seconds at every start. So a large file is synced to the disk once it
//! has passed, and is not read again for as long as it is not written.

use super::directory::CacheDirectory;
use crate::{
    disk::{self, Stamp},
    search::{Error, Result},
    text,
};
use std::{fs, path::Path};
use tantivy::{Directory, HasLen, directory::footer::Footer, index::SegmentComponent};

/// Has a key for each large file that has passed.
const PASSED: &str = "checked";
const LARGE: usize = 4 << 20;
const BUFFER: usize = 64 << 10;

pub fn verify(segments: &[tantivy::Segment], directory: &CacheDirectory) -> Result<()> {
    use SegmentComponent::{Delete, FastFields, FieldNorms, Positions, Postings, Store, Terms};
    let list = directory.path(PASSED.as_ref());
    let (before, mut passed) = (fs::read_to_string(&list).unwrap_or_default(), String::new());
    let components = [
        Terms, Postings, Positions, FastFields, FieldNorms, Store, Delete,
    ];
    for name in segments.iter().flat_map(|segment| {
        components
            .iter()
            .map(|part| segment.relative_path(part.clone()))
    }) {
        // Not every segment has each. One that is needed and missing fails when the segment is opened.
        let Ok(file) = directory.open_read(&name) else {
            continue;
        };
        let path = directory.path(&name);
        let key = (file.len() >= LARGE).then(|| text::key((&name, Stamp::of(&path))) + "\n");
        if let Some(key) = key.as_ref().filter(|key| before.contains(*key)) {
            passed += key;
            continue;
        }
        let (footer, body) = Footer::extract_footer(file)?;
        let mut sum = crc32fast::Hasher::new();
        for start in (0..body.len()).step_by(BUFFER) {
            sum.update(&body.read_bytes_slice(start..body.len().min(start + BUFFER))?);
        }
        if sum.finalize() != footer.crc {
            return Err(Error::Storage(format!("{} is damaged", name.display())));
        }
        let sync = || fs::File::options().append(true).open(&path)?.sync_data();
        passed.extend(key.filter(|_| sync().is_ok()));
    }
    if passed != before {
        // Without the list, the next start only takes longer.
        disk::replace(&list, passed.as_bytes()).ok();
    }
    Ok(())
}

/// Has every file of the index in `folder` read again at the next check.
pub fn forget(folder: &Path) {
    fs::remove_file(folder.join(PASSED)).ok();
}
