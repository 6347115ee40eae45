//! The files that sources cannot read.

use super::Findings;
use crate::{
    dispatch::{Dispatcher, await_index},
    invoke::Caller,
    registry::Snapshot,
};

const MOST_SHOWN: usize = 50;

/// Brings the indexes of folders up to date, as only parsing a file shows what is wrong with it.
pub async fn check(
    dispatcher: &Dispatcher,
    caller: &Caller,
    snapshot: &Snapshot,
    findings: &mut Findings,
) {
    for plugin in &snapshot.plugins {
        let (name, grants) = (plugin.name(), &plugin.entry.grants);
        if grants.folders.is_empty() || !grants.origins.is_empty() {
            continue;
        }
        let Some(source) = dispatcher.sources.unlimited(plugin, &caller.roots) else {
            continue;
        };
        let indexed = match await_index(caller, plugin, &*source, None).await {
            Ok(indexed) => indexed,
            Err(error) => {
                let fix = "Correct that, then run `notedock index`.";
                findings.warning(&error.into_text(), fix);
                continue;
            }
        };
        if let Some(notice) = indexed.cloud_notice() {
            findings.warning(
                &format!("{name}: {notice}"),
                "Or `exclude` the folders that should stay online.",
            );
        }
        for (path, why) in indexed.skipped.iter().take(MOST_SHOWN) {
            findings.warning(
                &format!("{name} skips {path}: {why}"),
                "Replace the file, or add it to the folder's `exclude` in the config.",
            );
        }
        if let Some(more @ 1..) = indexed.skipped.len().checked_sub(MOST_SHOWN) {
            findings.warning(
                &format!("{name} skips {more} more files"),
                "`notedock index` lists them all.",
            );
        }
    }
    for plugin in &snapshot.plugins {
        if let Some(unread) = dispatcher.sources.unread_files(plugin) {
            findings.ok(&format!("{}: {unread}", plugin.name()));
        }
    }
}
