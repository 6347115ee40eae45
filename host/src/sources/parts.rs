//! Turns the job for a large file into jobs for those of its parts that have changed.
//!
//! Each part is an item of its own in the index, whose revision is a checksum of its bytes. The file's own
//! item has no documents. It is stored last, and says that all the parts are there.

use super::{
    blocking,
    keys::{Key, part_key},
    parser::{Parsed, Parser},
    plan::{Job, Work},
    revision::hash,
};
use crate::{
    folder::ScopedDir,
    runtime::Guest,
    search::Item,
    wit::{Error, file_parts::Part},
};
use rayon::prelude::*;

const LARGEST_WHOLE_FILE: u64 = 1 << 20;
const MOST_PARTS: usize = 100_000;
const BYTES_AT_ONCE: u64 = 256 << 10;

impl Parser {
    pub fn may_split(&self, job: &Job) -> bool {
        job.size > LARGEST_WHOLE_FILE
            && self
                .plugin()
                .is_ok_and(|plugin| plugin.code.exports.file_parts)
    }

    /// Gives what to store for each file that was split, with its key, once its parts are stored.
    pub async fn split_large_files(&self, work: &mut Work) -> Result<Vec<(String, Parsed)>, Error> {
        let mut files = vec![];
        for mut job in std::mem::take(&mut work.parse) {
            let mut stored = std::mem::take(&mut job.stored_parts);
            let parts = match self.may_split(&job) {
                true => self.parts_of(&job).await,
                false => Ok(vec![]),
            };
            let result = match parts {
                Ok(parts) if parts.is_empty() => {
                    work.remove.extend(stored.into_keys());
                    work.parse.push(job);
                    continue;
                }
                Ok(mut parts) => {
                    parts.retain(|(_, item)| stored.remove(&item.key) != Some(item.revision));
                    work.remove.extend(stored.into_keys());
                    work.parse.extend(parts.into_iter().map(|part| Job {
                        part: Some(part),
                        ..job.clone()
                    }));
                    Ok(vec![])
                }
                Err(error) => Err(error),
            };
            files.push((
                job.item.key.clone(),
                Parsed::of(&*self.plugin()?, job, result),
            ));
        }
        Ok(files)
    }

    async fn parts_of(&self, job: &Job) -> Result<Vec<(Part, Item)>, Error> {
        let (plugin, Key { need, id, .. }) = (self.plugin()?, Key::parse(&job.item.key));
        let (need, path) = (need.unwrap_or_default().to_owned(), id.to_owned());
        let folder = plugin.scope(self.reach()).folder(&need)?;
        let split = {
            let path = path.clone();
            move |guest: Guest| guest.split(need, path)
        };
        let parts = self
            .call(
                &plugin,
                self.confined_to(job.compartment.as_ref()),
                "split",
                split,
            )
            .await?;
        let are_in_order = parts
            .windows(2)
            .all(|two| two[0].offset.saturating_add(two[0].length.max(1)) <= two[1].offset);
        if parts.len() > MOST_PARTS || !are_in_order {
            return Err(Error::InvalidArgument(format!(
                "the plugin gave it more than {MOST_PARTS} parts, or parts that overlap"
            )));
        }
        let (snapshots, job) = (self.services().snapshots.clone(), job.clone());
        blocking(move || {
            let folder = snapshots.open(folder)?;
            let with_item = |part: Part| {
                let revision = hash((
                    checksum(&folder, &path, part)?,
                    job.settings,
                    job.is_unsearchable,
                ));
                Ok::<_, Error>((
                    part,
                    Item {
                        key: part_key(&job.item.key, part),
                        revision,
                        modified: job.item.modified,
                    },
                ))
            };
            parts.into_par_iter().map(with_item).collect()
        })
        .await
    }
}

fn checksum(
    folder: &ScopedDir,
    path: &str,
    Part { mut offset, length }: Part,
) -> Result<u32, Error> {
    let (mut sum, end) = (crc32fast::Hasher::new(), offset.saturating_add(length));
    loop {
        let bytes =
            folder.read_range(path, offset, BYTES_AT_ONCE.min(end - offset), BYTES_AT_ONCE)?;
        sum.update(&bytes);
        offset += bytes.len() as u64;
        if bytes.is_empty() || offset == end {
            return Ok(sum.finalize());
        }
    }
}
