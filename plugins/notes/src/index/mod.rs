//! The vault's index, in the plugin's cache.
//!
//! Each batch of notes becomes a segment: sorted terms with their postings, cut into blocks. A note
//! that changes is marked as gone and indexed under a new number, and merging drops what is gone.

mod catalog;
mod docs;
pub mod document;
mod lookup;
mod merge;
pub mod postings;
pub mod segment;
mod sync;
mod writer;

use std::cell::OnceCell;

use notedock_sdk::Result;
use notedock_sdk::files::Folder;
use notedock_sdk::sqlite::Database;

pub use catalog::{Cursor, Note, Selection};
pub use docs::Docs;
pub use lookup::Found;
use postings::Doc;

const SCHEMA: [&str; 11] = [
    "CREATE TABLE IF NOT EXISTS state (id INTEGER PRIMARY KEY, next_doc, next_segment, notes, length, digest)",
    "INSERT OR IGNORE INTO state VALUES (1, 0, 0, 0, 0, 0)",
    "CREATE TABLE IF NOT EXISTS journals (id INTEGER PRIMARY KEY, name TEXT UNIQUE, position)",
    "CREATE TABLE IF NOT EXISTS notes (doc INTEGER PRIMARY KEY, path TEXT UNIQUE, key TEXT, modified INTEGER, \
     revision, length, title, outline)",
    "CREATE INDEX IF NOT EXISTS notes_by_key ON notes (key)",
    "CREATE INDEX IF NOT EXISTS notes_by_time ON notes (modified DESC)",
    "CREATE TABLE IF NOT EXISTS skipped (path TEXT PRIMARY KEY, reason)",
    "CREATE TABLE IF NOT EXISTS profiles (chunk INTEGER PRIMARY KEY, data)",
    "CREATE TABLE IF NOT EXISTS segments (id INTEGER PRIMARY KEY, postings)",
    "CREATE TABLE IF NOT EXISTS blocks (id INTEGER PRIMARY KEY, segment INTEGER, last BLOB, first BLOB, data)",
    "CREATE INDEX IF NOT EXISTS blocks_by_term ON blocks (segment, last, first)",
];

/// The notes in a row of `profiles`, so that an edit rewrites little.
const CHUNK: usize = 4000;

/// Totals that every transaction keeps true.
#[derive(Clone, Copy, Default)]
struct State {
    next_doc: Doc,
    next_segment: i64,
    notes: usize,
    /// Of all notes' text.
    length: i64,
    /// The sum of the notes' fingerprints, to compare a whole vault at once.
    digest: u64,
}

/// An index that is as new as the vault was when it was opened.
pub struct Index {
    cache: Database,
    state: State,
    has_skipped: bool,
    profiles: OnceCell<Vec<u8>>,
}

impl Index {
    /// Indexes what has changed, or waits for the call that is doing so.
    pub fn open(folder: &Folder) -> Result<Self> {
        let cache = Database::cache()?;
        let stored = sync::catch_up(&cache, folder)?;
        Ok(Self {
            cache,
            state: stored.state,
            has_skipped: stored.has_skipped,
            profiles: OnceCell::new(),
        })
    }

    pub fn notes(&self) -> usize {
        self.state.notes
    }

    pub fn mean_length(&self) -> f32 {
        (self.state.length as f32 / self.state.notes.max(1) as f32).max(1.0)
    }

    /// A `Profile` for each number that has been given out.
    pub fn profiles(&self) -> Result<&[u8]> {
        if let Some(profiles) = self.profiles.get() {
            return Ok(profiles);
        }
        let profiles = read_profiles(&self.cache, self.state)?;
        Ok(self.profiles.get_or_init(|| profiles))
    }

    pub fn no_docs(&self) -> Docs {
        Docs::none(self.state.next_doc as usize)
    }

    pub fn all_docs(&self) -> Result<Docs> {
        Ok(Docs::marked(self.profiles()?))
    }
}

fn read_profiles(cache: &Database, state: State) -> Result<Vec<u8>> {
    let mut profiles = cache
        .rows::<Vec<u8>>("SELECT data FROM profiles ORDER BY chunk", [])?
        .concat();
    profiles.resize(state.next_doc as usize, 0);
    Ok(profiles)
}
