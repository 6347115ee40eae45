//! One source's index on disk.
//!
//! Each file or item of the source is a few tantivy documents, called rows here: one for each of
//! its documents, and one more if it was skipped, was cut short or has none. Every row carries the
//! item's key and revision, so a commit alone says what is left to do after a kill.
//!
//! Any number of processes read an index. The one that holds its lock writes it.

mod directory;
mod rows;
pub(super) mod schema;
pub(super) mod segment;
mod token_stream;
mod writer;

pub use rows::{Item, Rows, ZONE};
pub use writer::Writer;

use super::{
    Document, Error, Result, contained,
    doc_set::{Doc, DocSet},
};
use directory::CacheDirectory;
use schema::Fact;
use segment::{RowKind, Segment};
use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};
use tantivy::{
    Directory, IndexMeta, directory::META_LOCK, fastfield::AliveBitSet, index::SegmentComponent,
};

/// Raise this when the same document would be indexed or stored differently.
pub const FORMAT: u32 = 4;

#[derive(Clone)]
pub struct Index {
    folder: PathBuf,
    max_size: u64,
}

/// An index as of one commit. It stays readable whatever is written later.
#[derive(Default)]
pub struct Snapshot {
    /// Names the commit. A merge does not change it.
    pub commit: Option<String>,
    pub(super) parts: Vec<Part>,
    suspect: AtomicBool,
}

/// A segment, with what is left of it.
#[derive(Clone)]
pub(super) struct Part {
    pub segment: Arc<Segment>,
    pub live: Arc<Live>,
}

pub(super) struct Live {
    /// tantivy's stamp of the deletions that this reflects.
    deletions: Option<u64>,
    rows: DocSet,
    problems: Vec<Doc>,
    pub documents: DocSet,
    pub searchable: DocSet,
    /// The bytes of text in the searchable documents.
    pub length: u64,
}

/// What the index holds for an item.
pub struct Record<'a> {
    pub key: &'a str,
    pub revision: u64,
}

/// A searchable document, which can be read after its snapshot has gone.
pub struct Stored {
    pub digest: u64,
    /// Nanoseconds since the Unix epoch.
    pub modified: i64,
    segment: Arc<Segment>,
    row: Doc,
}

impl Stored {
    pub fn read(&self) -> Result<Document> {
        contained(|| self.segment.stored(self.row))
    }
}

impl<'a> Record<'a> {
    fn of(segment: &'a Segment, doc: Doc) -> Self {
        Self {
            key: segment.keys.get(doc),
            revision: segment.rows[doc as usize].revision,
        }
    }
}

impl Index {
    pub fn new(folder: &Path, max_size: u64) -> Self {
        Self {
            folder: folder.into(),
            max_size,
        }
    }

    /// The last commit. Segments that `earlier` has are shared with it. Without one, every file is
    /// checked against its checksum, since nothing here is synced to the disk.
    pub fn snapshot(&self, earlier: Option<&Snapshot>) -> Result<Snapshot> {
        if !self.folder.join("meta.json").exists() {
            return Ok(Snapshot::default());
        }
        let earlier = earlier.filter(|earlier| !earlier.is_suspect());
        contained(|| {
            let directory = CacheDirectory::new(&self.folder, self.max_size);
            let index = tantivy::Index::open(directory.clone())?;
            // A writer takes this lock to choose the files that it removes.
            let _files_stay = (index.directory().acquire_lock(&META_LOCK))
                .map_err(|error| Error::Storage(error.to_string()))?;
            let IndexMeta {
                segments, payload, ..
            } = index.load_metas()?;
            let open = |meta| {
                let files = index.segment(meta);
                if earlier.is_none() {
                    directory::verify(&files, &directory)?;
                }
                Part::open(&files, earlier)
            };
            Ok(Snapshot {
                commit: payload,
                parts: segments.into_iter().map(open).collect::<Result<_>>()?,
                suspect: AtomicBool::new(false),
            })
        })
    }

    /// The writer and the commit that it starts from, unless another process is writing. An index
    /// that cannot be read is started anew.
    pub fn try_write(&self, earlier: &Snapshot) -> Result<Option<(Writer, Snapshot)>> {
        std::fs::create_dir_all(&self.folder)?;
        let lock = File::create(self.folder.with_extension("lock"))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked.map_err(std::io::Error::from)?,
        }
        let snapshot = self
            .snapshot(earlier.commit.as_ref().map(|_| earlier))
            .or_else(|error| {
                tracing::warn!("rebuilding {}, as {error}", self.folder.display());
                std::fs::remove_dir_all(&self.folder)?;
                std::fs::create_dir(&self.folder).map(|()| Snapshot::default())
            })?;
        let directory = CacheDirectory::new(&self.folder, self.max_size).measured()?;
        Ok(Some((Writer::open(directory, lock)?, snapshot)))
    }
}

impl Part {
    fn open(files: &tantivy::Segment, earlier: Option<&Snapshot>) -> Result<Self> {
        let deletions = files.meta().delete_opstamp();
        let mut parts = earlier.iter().flat_map(|earlier| &earlier.parts);
        let segment = match parts.find(|part| part.segment.id() == files.id()) {
            Some(part) if part.live.deletions == deletions => return Ok(part.clone()),
            Some(part) => part.segment.clone(),
            None => Arc::new(Segment::open(files)?),
        };
        let alive = match files.meta().has_deletes() {
            true => {
                let file = files.open_read(SegmentComponent::Delete);
                let file = file.map_err(tantivy::TantivyError::from)?;
                Some(AliveBitSet::open(file.read_bytes()?))
            }
            false => None,
        };
        let none = DocSet::none(segment.rows.len());
        let mut live = Live {
            deletions,
            rows: none.clone(),
            problems: vec![],
            documents: none.clone(),
            searchable: none,
            length: 0,
        };
        let rows = (0..).zip(&segment.rows);
        for (doc, row) in
            rows.filter(|(doc, _)| alive.as_ref().is_none_or(|set| set.is_alive(*doc)))
        {
            live.rows.insert(doc);
            match row.kind {
                RowKind::Empty => {}
                RowKind::Problem => live.problems.push(doc),
                RowKind::Unsearchable => live.documents.insert(doc),
                RowKind::Document | RowKind::English => {
                    live.documents.insert(doc);
                    live.searchable.insert(doc);
                    live.length += u64::from(row.length);
                }
            }
        }
        Ok(Self {
            segment,
            live: Arc::new(live),
        })
    }
}

impl Snapshot {
    pub fn documents(&self) -> usize {
        self.parts
            .iter()
            .map(|part| part.live.documents.count())
            .sum()
    }

    pub fn searchable(&self) -> impl Iterator<Item = Stored> {
        self.parts.iter().flat_map(|Part { segment, live }| {
            live.searchable.iter().map(|row| {
                let segment::Row {
                    digest, modified, ..
                } = segment.rows[row as usize];
                Stored {
                    digest,
                    modified,
                    segment: segment.clone(),
                    row,
                }
            })
        })
    }

    /// Every item, once for each of its rows.
    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.parts
            .iter()
            .flat_map(|Part { segment, live }| live.rows.iter().map(|doc| Record::of(segment, doc)))
    }

    /// The URI of every document, with its item.
    pub fn uris(&self) -> Result<Vec<(&str, Record<'_>)>> {
        let mut all = vec![];
        for Part { segment, live } in &self.parts {
            let uris = segment.uris()?;
            all.extend(
                live.documents
                    .iter()
                    .map(|doc| (uris.get(doc), Record::of(segment, doc))),
            );
        }
        Ok(all)
    }

    /// The key of each item that was skipped or cut short, with the reason.
    pub fn problems(&self) -> Result<Vec<(&str, &str)>> {
        let mut all = vec![];
        for Part { segment, live } in &self.parts {
            for &doc in &live.problems {
                all.push((segment.keys.get(doc), segment.titles()?.get(doc)));
            }
        }
        all.sort_unstable();
        Ok(all)
    }

    pub fn has_item(&self, key: &str) -> Result<bool> {
        let term = Fact::Item.term(key);
        for Part { segment, live } in &self.parts {
            let mut found = false;
            if let Some(info) = segment.facts.terms().get(&term)? {
                segment::DocReader::new(&segment.facts)
                    .each(&info, |doc, _| found |= live.rows.contains(doc))?;
            }
            if found {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Reading it has failed, so its files should be checked before they are trusted again.
    pub fn is_suspect(&self) -> bool {
        self.suspect.load(Ordering::Relaxed)
    }

    pub(super) fn mark_suspect(&self) {
        self.suspect.store(true, Ordering::Relaxed);
    }
}
