//! Whether the state folder can be used, and its caches are intact.

use super::{Findings, shell_path};
use crate::{caches, capability::sqlite::Connection, disk, platform, search::Index, text};
use anyhow::{Context, Result};
use std::{path::Path, time::Duration};

const LOW_SPACE: u64 = 200 << 20;
const TIME_A_CHECK: Duration = Duration::from_secs(10);

pub fn check(state_dir: &Path, findings: &mut Findings) -> Result<()> {
    let cache = state_dir.join("cache");
    let shown = text::path(&cache);
    disk::private_folder(&cache)?;
    tempfile::tempfile_in(&cache)
        .with_context(|| format!("cannot write to {shown}. Name another with --state-dir"))?;

    let files = caches::files(&cache);
    let size = text::size(files.iter().map(|(_, file)| file.len()).sum());
    findings.ok(&format!(
        "the caches in {shown} take {size}. They are rebuilt if you delete them"
    ));
    if let Some(free @ ..LOW_SPACE) = platform::free_space(&cache) {
        findings.warning(
            &format!("only {} is free for {shown}", text::size(free)),
            "Free some space, or name a folder on another disk with --state-dir.",
        );
    }
    for (file, _) in &files {
        if is_damaged(file) {
            findings.warning(
                &format!("the cache {} is damaged", text::path(file)),
                &format!(
                    "It is rebuilt when a call meets the damage. To do it now, stop notedock and run: rm -r {}",
                    shell_path(file.parent().unwrap_or(file))
                ),
            );
        }
    }
    Ok(())
}

fn is_damaged(file: &Path) -> bool {
    match (
        file.file_name().and_then(|name| name.to_str()),
        file.parent(),
    ) {
        (Some("cache.sqlite"), _) => Connection::granted(file, false)
            .ok()
            .is_none_or(|mut cache| cache.is_damaged(TIME_A_CHECK)),
        (Some("meta.json"), Some(folder)) if folder.ends_with("index") => {
            let index = Index::new(folder, 0);
            index.distrust();
            index.snapshot(None).is_err()
        }
        _ => false,
    }
}
