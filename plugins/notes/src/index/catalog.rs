//! Reads the list of notes: by number, by name and by time.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use notedock_sdk::sqlite::{Param, params};
use notedock_sdk::{Error, Result};

use super::postings::Doc;
use super::{Docs, Index};
use crate::ids::key;

/// Notes asked for in one statement. It has one shape, so the host prepares it once.
const GROUP: usize = 16;
const BY_NUMBER: &str = "SELECT doc, path, title, modified, outline FROM notes WHERE doc IN (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";

#[derive(Clone, Debug)]
pub struct Note {
    pub doc: Doc,
    pub path: String,
    pub title: String,
    /// Nanoseconds since the Unix epoch.
    pub modified: i64,
    pub outline: String,
}

fn note((doc, path, title, modified, outline): (Doc, String, String, i64, String)) -> Note {
    Note {
        doc,
        path,
        title,
        modified,
        outline,
    }
}

/// A place in the list, which holds while notes come and go.
#[derive(Clone, Copy)]
pub struct Cursor(i64, Doc);

impl From<&Note> for Cursor {
    fn from(note: &Note) -> Self {
        Self(note.modified, note.doc)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "t{}.{}", self.0, self.1)
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.strip_prefix('t').and_then(|text| text.split_once('.'));
        let cursor =
            parts.and_then(|(time, doc)| Some(Self(time.parse().ok()?, doc.parse().ok()?)));
        cursor.ok_or_else(|| {
            Error::invalid_argument(
                "`cursor` is not one that a page gave. Leave it out to start again",
            )
        })
    }
}

#[derive(Default)]
pub struct Selection<'a> {
    /// Only notes changed after this.
    pub after: Option<i64>,
    pub folder: Option<&'a str>,
    pub among: Option<&'a Docs>,
}

impl Selection<'_> {
    fn condition(&self) -> (String, Vec<Param<'static>>) {
        let (mut sql, mut values) = ("1".to_owned(), Vec::new());
        if let Some(after) = self.after {
            sql += " AND modified > ?";
            values.push(after.into());
        }
        if let Some(folder) = self.folder.map(key) {
            sql += " AND key > ? AND key < ?";
            values.extend(params![format!("{folder}/"), format!("{folder}0")]);
        }
        if let Some(docs) = self.among {
            sql += " AND substr(?, doc + 1, 1) = x'01'";
            values.push(docs.to_bytes().into());
        }
        (sql, values)
    }
}

impl Index {
    /// The notes with these numbers, in the same order.
    pub fn get(&self, docs: &[Doc]) -> Result<Vec<Note>> {
        let mut notes = Vec::with_capacity(docs.len());
        for group in docs.chunks(GROUP) {
            let values: [Param; GROUP] =
                std::array::from_fn(|index| group.get(index).copied().into());
            let mut found: Vec<Note> = self
                .cache
                .rows(BY_NUMBER, values)?
                .into_iter()
                .map(note)
                .collect();
            for &doc in group {
                notes.extend(
                    found
                        .iter()
                        .position(|note| note.doc == doc)
                        .map(|at| found.swap_remove(at)),
                );
            }
        }
        Ok(notes)
    }

    pub fn paths(&self, docs: &Docs) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for group in docs.iter().collect::<Vec<_>>().chunks(GROUP) {
            paths.extend(self.get(group)?.into_iter().map(|note| note.path));
        }
        paths.sort_unstable();
        Ok(paths)
    }

    pub fn count(&self, selection: &Selection) -> Result<usize> {
        let (condition, values) = selection.condition();
        if values.is_empty() {
            return Ok(self.notes());
        }
        Ok(self
            .cache
            .row(
                &format!("SELECT count(*) FROM notes WHERE {condition}"),
                values,
            )?
            .unwrap_or(0))
    }

    /// Newest first.
    pub fn list(
        &self,
        selection: &Selection,
        from: Option<Cursor>,
        skip: usize,
        limit: usize,
    ) -> Result<Vec<Doc>> {
        let (mut condition, mut values) = selection.condition();
        if let Some(Cursor(modified, doc)) = from {
            condition += " AND modified <= ? AND (modified < ? OR doc > ?)";
            values.extend(params![modified, modified, doc]);
        }
        values.extend(params![limit, skip]);
        self.cache.rows(&format!("SELECT doc FROM notes WHERE {condition} ORDER BY modified DESC, doc LIMIT ? OFFSET ?"), values)
    }

    pub fn changed_in(&self, time: &Range<i64>) -> Result<Docs> {
        let list = self.cache.row::<Option<String>>(
            "SELECT group_concat(doc) FROM notes WHERE modified >= ? AND modified < ?",
            params![time.start, time.end],
        )?;
        let mut docs = self.no_docs();
        list.flatten()
            .unwrap_or_default()
            .split(',')
            .filter_map(|doc| doc.parse().ok())
            .for_each(|doc| docs.insert(doc));
        Ok(docs)
    }

    /// The paths whose `ids::path_key` is `key`.
    pub fn with_key(&self, key: &str) -> Result<Vec<String>> {
        self.cache.rows(
            "SELECT path FROM notes WHERE key = ? ORDER BY path",
            params![key],
        )
    }

    /// The paths of a few notes under folders that look like `folder`.
    pub fn under(&self, folder: &str) -> Result<Vec<String>> {
        let folder = key(folder);
        self.cache.rows(
            "SELECT path FROM notes WHERE key > ? AND key < ? LIMIT 200",
            params![format!("{folder}/"), format!("{folder}0")],
        )
    }

    /// Calls `each` with every note's number, path and title.
    pub fn scan(&self, mut each: impl FnMut(Doc, &str, &str)) -> Result<()> {
        const SQL: &str = "SELECT CAST(group_concat(doc || '/' || title || char(10) || path || char(0), '') AS BLOB) \
            FROM notes WHERE doc >= ?1 AND doc < ?1 + 2000";
        for first in (0..self.state.next_doc).step_by(2000) {
            let rows = self
                .cache
                .row::<Option<Vec<u8>>>(SQL, params![first])?
                .flatten()
                .unwrap_or_default();
            for row in String::from_utf8_lossy(&rows).split('\0') {
                if let Some((doc, rest)) = row.split_once('/')
                    && let (Ok(doc), Some((title, path))) = (doc.parse(), rest.split_once('\n'))
                {
                    each(doc, path, title);
                }
            }
        }
        Ok(())
    }

    /// How many files and folders could not be read, and the first few with the reasons.
    pub fn skipped(&self) -> Result<(usize, Vec<(String, String)>)> {
        if !self.has_skipped {
            return Ok((0, Vec::new()));
        }
        let count = self
            .cache
            .row("SELECT count(*) FROM skipped", [])?
            .unwrap_or(0);
        Ok((
            count,
            self.cache
                .rows("SELECT path, reason FROM skipped ORDER BY path LIMIT 5", [])?,
        ))
    }
}
