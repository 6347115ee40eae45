//! Brings the index up to date with the vault, with one indexer at a time.

use std::time::Duration;

use notedock_sdk::files::{Change, ChangeKind, Entry, Folder};
use notedock_sdk::sqlite::{Batch, Database, params};
use notedock_sdk::{ErrorKind, Result, client};
use rustc_hash::FxHashMap;

use super::writer::{Known, Writer, fingerprint};
use super::{SCHEMA, State};
use crate::ids::{file_name, is_note};

const WAIT: Duration = Duration::from_millis(200);
/// Numbers of notes that are gone cost every search a little, so past this the index starts anew.
const MOST_UNUSED_NUMBERS: usize = 100_000;

#[derive(Default)]
pub struct Stored {
    pub state: State,
    pub has_skipped: bool,
    /// How far the index has followed this server's journal.
    position: Option<u64>,
}

/// None for a cache with no tables yet.
fn read(cache: &Database, journal: &str) -> Result<Option<Stored>> {
    const SQL: &str = "SELECT next_doc, next_segment, notes, length, digest, EXISTS (SELECT 1 FROM skipped), \
        (SELECT position FROM journals WHERE name = ?) FROM state";
    match cache.row(SQL, params![journal]) {
        Ok(row) => Ok(row.map(
            |(next_doc, next_segment, notes, length, digest, has_skipped, position)| Stored {
                state: State {
                    next_doc,
                    next_segment,
                    notes,
                    length,
                    digest,
                },
                has_skipped,
                position,
            },
        )),
        Err(error) if error.kind() == ErrorKind::InvalidArgument => Ok(None),
        Err(error) => Err(error),
    }
}

/// Afterwards, queries on `cache` see the index that the result describes.
pub fn catch_up(cache: &Database, folder: &Folder) -> Result<Stored> {
    let journal = folder.journal();
    let (mut waits, mut has_updated) = (0.0, false);
    loop {
        let stored = read(cache, &journal)?.unwrap_or_default();
        // After one update the index is new enough, even if the vault goes on changing.
        let is_current = || {
            folder
                .changes(stored.position)
                .changes
                .is_some_and(|changes| changes.is_empty())
        };
        if stored.position.is_some() && (has_updated || is_current()) {
            return Ok(stored);
        }
        if waits > 0.0 {
            let done = stored.state.notes as f64 + waits;
            client::progress(done, None, Some("Waiting for the vault to be indexed"));
        }
        if cache.lock(WAIT)? {
            update(cache, folder, &journal)
                .map_err(|error| error.context("cannot update the index"))?;
            cache.unlock()?;
            has_updated = true;
        } else {
            waits += 0.001;
        }
    }
}

fn update(cache: &Database, folder: &Folder, journal: &str) -> Result<()> {
    let stored = match read(cache, journal)? {
        Some(stored)
            if stored.state.next_doc as usize <= 2 * stored.state.notes + MOST_UNUSED_NUMBERS =>
        {
            stored
        }
        _ => start_anew(cache)?,
    };
    let set = folder.changes(stored.position);
    let mut writer = Writer::new(cache, folder, stored.state);
    match set.changes.filter(|_| stored.position.is_some()) {
        Some(changes) if changes.is_empty() => return Ok(()),
        Some(changes) => follow(&mut writer, cache, folder, &changes, stored.has_skipped)?,
        None => compare(&mut writer, cache, folder, stored.state)?,
    }
    writer.finish(journal, set.position)
}

fn start_anew(cache: &Database) -> Result<Stored> {
    let mut batch = Batch::new();
    for table in [
        "state", "journals", "notes", "skipped", "profiles", "segments", "blocks",
    ] {
        batch.add(format!("DROP TABLE IF EXISTS {table}"), []);
    }
    for statement in SCHEMA {
        batch.add(statement, []);
    }
    cache.execute(&batch)?;
    Ok(Stored::default())
}

/// Applies what the journal says has changed.
fn follow(
    writer: &mut Writer,
    cache: &Database,
    folder: &Folder,
    changes: &[Change],
    has_skipped: bool,
) -> Result<()> {
    let mut work = Vec::new();
    for change in changes.iter().filter(|change| is_note(&change.path)) {
        let row = cache.row(
            "SELECT doc, revision, length FROM notes WHERE path = ?",
            params![&change.path],
        )?;
        work.push((
            change,
            row.map(|(doc, revision, length)| Known {
                doc,
                revision,
                length,
            }),
        ));
    }
    writer.expect(work.len());
    for (change, known) in work {
        let path = &change.path;
        if has_skipped {
            writer.forget_skipped(path);
        }
        match folder.stat(path) {
            // Even with the same revision: two writes may fall within one tick of the disk's clock.
            Ok(entry) if change.kind != ChangeKind::Removed => writer.put(&entry, known)?,
            found => {
                writer.remove(path, known)?;
                match found {
                    Ok(_) => writer.doubt_other_journals(),
                    Err(error)
                        if change.kind == ChangeKind::Removed
                            || error.kind() == ErrorKind::NotFound => {}
                    Err(error) => writer.skip(path, error.message()),
                }
            }
        }
    }
    Ok(())
}

/// Compares the whole vault with the index.
fn compare(writer: &mut Writer, cache: &Database, folder: &Folder, state: State) -> Result<()> {
    writer.forget_all_skipped();
    let (mut digest, mut count, mut after) = (0_u64, 0, None);
    loop {
        let page = folder.walk_page("", after.as_deref())?;
        for entry in page.entries.iter().filter(|entry| is_note(&entry.path)) {
            digest = digest.wrapping_add(fingerprint(&entry.path, entry.revision));
            count += 1;
        }
        // A name with no extension may be a folder of notes.
        for skipped in page
            .skipped
            .iter()
            .filter(|one| is_note(&one.path) || !file_name(&one.path).contains('.'))
        {
            writer.skip(&skipped.path, &skipped.reason);
        }
        after = page.next;
        if after.is_none() {
            break;
        }
    }
    if (digest, count) == (state.digest, state.notes) {
        return Ok(());
    }
    writer.expect(count);
    loop {
        let page = folder.walk_page("", after.as_deref())?;
        let mut known = if state.notes > 0 {
            known_between(cache, after.as_deref(), page.next.as_deref())?
        } else {
            FxHashMap::default()
        };
        for entry @ Entry { path, .. } in page.entries.iter().filter(|entry| is_note(&entry.path)) {
            match known.remove(path) {
                Some(known) if known.revision == entry.revision => writer.keep(),
                known => writer.put(entry, known)?,
            }
        }
        for (path, known) in known {
            writer.remove(&path, Some(known))?;
            writer.doubt_other_journals();
        }
        after = page.next;
        if after.is_none() {
            return Ok(());
        }
    }
}

/// The indexed notes after one path, up to and with another.
fn known_between(
    cache: &Database,
    after: Option<&str>,
    last: Option<&str>,
) -> Result<FxHashMap<String, Known>> {
    const SQL: &str = "SELECT path, doc, revision, length FROM notes WHERE path > ? AND path <= ? ORDER BY path LIMIT 5000";
    let (mut known, mut after) = (FxHashMap::default(), after.unwrap_or_default().to_owned());
    loop {
        // Any blob sorts after all text.
        let last = last.map_or_else(|| Vec::<u8>::new().into(), Into::into);
        let rows: Vec<(String, _, _, _)> = cache.rows(SQL, [after.as_str().into(), last])?;
        let Some((path, ..)) = rows.last() else {
            return Ok(known);
        };
        after.clone_from(path);
        known.extend(rows.into_iter().map(|(path, doc, revision, length)| {
            (
                path,
                Known {
                    doc,
                    revision,
                    length,
                },
            )
        }));
    }
}
