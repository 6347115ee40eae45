//! The built-in sample notes and sales, unpacked into the state folder.

use crate::{config::Config, disk, platform, text};
use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

static NOTES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/notes");
const SALES: &str = include_str!("../../../plugins/dist/sales.sql");
const KEPT_FOR: Duration = Duration::from_secs(90 * 24 * 3600);

pub struct Samples {
    pub notes: PathBuf,
    pub sales: PathBuf,
}

pub fn are_served(config: &Config) -> bool {
    let grants = config.entries.iter().map(|entry| &entry.grants);
    (grants.flat_map(|all| all.folders.values())).any(|grant| grant.sample)
}

/// A fresh copy is made each week, so that "this week" and "this month" have something in them.
/// Notes that may be written get a copy outside the cache, which is never replaced.
pub fn unpack(state_dir: &Path, write: bool) -> Result<Samples> {
    let now = jiff::Timestamp::now();
    let period = (
        now.as_second() / (7 * 24 * 3600),
        now.strftime("%Y-%m").to_string(),
    );
    let copies = state_dir.join("cache/samples");
    let copy = copies.join(text::key((
        period,
        env!("CARGO_PKG_VERSION"),
        SALES,
        contents(&NOTES),
    )));
    make(&copy, |folder| {
        remove_old(&copies);
        fs::create_dir(folder.join("notes"))?;
        NOTES.extract(folder.join("notes"))?;
        let sales = rusqlite::Connection::open(folder.join("sales.db"))?;
        Ok(sales.execute_batch(&format!("PRAGMA synchronous = OFF; {SALES}"))?)
    })?;
    let own = state_dir.join("sample-notes");
    if write {
        make(&own, |folder| Ok(NOTES.extract(folder)?))?;
    }
    let notes = if own.exists() {
        own
    } else {
        copy.join("notes")
    };
    Ok(Samples {
        notes: disk::resolve(&notes),
        sales: disk::resolve(&copy.join("sales.db")),
    })
}

fn contents<'a>(dir: &Dir<'a>) -> Vec<(&'a Path, &'a [u8])> {
    dir.files()
        .map(|file| (file.path(), file.contents()))
        .chain(dir.dirs().flat_map(contents))
        .collect()
}

/// Makes a folder whole or not at all, unless it is there. Another process may be doing the same.
fn make(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let parent = folder.parent().expect("it is in the state folder");
    let made = || {
        fs::create_dir_all(parent)?;
        let draft = tempfile::tempdir_in(parent)?;
        fill(draft.path())?;
        let place = || {
            fs::rename(&draft, folder).or_else(|error| folder.exists().then_some(()).ok_or(error))
        };
        Ok(platform::retry_change(place)?)
    };
    let outcome: Result<()> = if folder.exists() { Ok(()) } else { made() };
    outcome.with_context(|| format!("cannot unpack the samples into {}", text::path(parent)))
}

fn remove_old(copies: &Path) {
    for copy in fs::read_dir(copies).into_iter().flatten().flatten() {
        let age = copy
            .metadata()
            .ok()
            .and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            fs::remove_dir_all(copy.path()).ok();
        }
    }
}
