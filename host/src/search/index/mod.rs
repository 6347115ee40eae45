//! One source's index on disk.
//!
//! Each file or item of the source is a few tantivy documents, called rows here: one for each of
//! its documents, and one more if it was skipped, was cut short or has none. Every row carries the
//! item's key and revision, so a commit alone says what is left to do after a kill.
//!
//! Any number of processes read an index. The one that holds its lock writes it.

mod checksums;
mod directory;
pub(super) mod layout;
mod lock;
mod rows;
pub(super) mod schema;
pub(super) mod segment;
mod token_stream;
mod writer;

pub use rows::{Item, Rows};
pub use writer::Writer;

use super::{
    Document, Result, catching_panics,
    doc_set::{Doc, DocSet},
};
use directory::CacheDirectory;
use lock::WriteLock;
use schema::Fact;
use segment::{RowKind, Segment};
use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::SystemTime,
};
use tantivy::{
    Directory, IndexMeta, directory::META_LOCK, fastfield::AliveBitSet, index::SegmentComponent,
};

/// Raise this when the same document would be indexed or stored differently.
pub const FORMAT: u32 = 8;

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
    /// It was made by `only`, so its segments have documents that must leave no trace in a search.
    pub(super) is_filtered: bool,
    suspect: Arc<AtomicBool>,
}

/// A segment, with what is left of it.
#[derive(Clone)]
pub(super) struct Part {
    pub segment: Arc<Segment>,
    pub live: Arc<LiveDocs>,
}

pub(super) struct LiveDocs {
    /// tantivy's stamp of the deletions that this reflects.
    deletions: Option<u64>,
    rows: DocSet,
    problems: Vec<Doc>,
    pub documents: DocSet,
    pub searchable: DocSet,
    /// The bytes of text in the searchable documents.
    pub length: u64,
    /// The passages in them.
    pub passages: u64,
}

/// What the index holds for an item.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub key: &'a str,
    pub revision: u64,
    /// Nanoseconds since the Unix epoch.
    pub modified: i64,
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
        catching_panics(|| self.segment.stored(self.row))
    }
}

impl<'a> Record<'a> {
    fn of(segment: &'a Segment, doc: Doc) -> Self {
        Self {
            key: segment.keys.get(doc),
            revision: segment.rows[doc as usize].revision,
            modified: segment.rows[doc as usize].modified,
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
        if earlier.is_some_and(Snapshot::is_suspect) {
            self.distrust();
        }
        let earlier = earlier.filter(|earlier| !earlier.is_suspect());
        catching_panics(|| {
            let directory = CacheDirectory::new(&self.folder, self.max_size);
            let index = tantivy::Index::open(directory.clone())?;
            // A writer takes this lock to choose the files that it removes. If it cannot be had, its
            // holder is reading too, or is stuck, and the last commit's files stay either way.
            let _files_stay = index.directory().acquire_lock(&META_LOCK);
            let IndexMeta {
                segments, payload, ..
            } = index.load_metas()?;
            let segments = Vec::from_iter(segments.into_iter().map(|meta| index.segment(meta)));
            if earlier.is_none() {
                checksums::verify(&segments, &directory)?;
            }
            let open = |files| Part::open(files, earlier);
            Ok(Snapshot {
                commit: payload,
                parts: segments.iter().map(open).collect::<Result<_>>()?,
                ..Snapshot::default()
            })
        })
    }

    /// The writer and the commit that it starts from, unless another process is writing. An index
    /// that cannot be read is started anew.
    pub fn try_write(&self, earlier: &Snapshot) -> Result<Option<(Writer, Snapshot)>> {
        std::fs::create_dir_all(&self.folder)?;
        let Some(lock) = WriteLock::try_take(&self.lock_file())? else {
            return Ok(None);
        };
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

    /// Has the next check read even the files that have passed one before.
    pub fn distrust(&self) {
        checksums::forget(&self.folder);
    }

    /// Keeps changing while the process that writes the index runs.
    pub fn heartbeat(&self) -> Option<SystemTime> {
        WriteLock::heartbeat(&self.lock_file())
    }

    /// When it was last written.
    pub fn written(&self) -> Option<SystemTime> {
        self.folder
            .join("meta.json")
            .metadata()
            .ok()?
            .modified()
            .ok()
    }

    fn lock_file(&self) -> PathBuf {
        self.folder.with_extension("lock")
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
        let rows = (0..segment.rows.len() as Doc)
            .filter(|doc| alive.as_ref().is_none_or(|set| set.is_alive(*doc)));
        Ok(Self::of(&segment, deletions, rows))
    }

    fn of(segment: &Arc<Segment>, deletions: Option<u64>, rows: impl Iterator<Item = Doc>) -> Self {
        let none = DocSet::none(segment.rows.len());
        let mut live = LiveDocs {
            deletions,
            rows: none.clone(),
            problems: vec![],
            documents: none.clone(),
            searchable: none,
            length: 0,
            passages: 0,
        };
        for doc in rows {
            let row = &segment.rows[doc as usize];
            live.rows.insert(doc);
            match row.kind {
                RowKind::Empty => {}
                RowKind::Problem => live.problems.push(doc),
                RowKind::Unsearchable => live.documents.insert(doc),
                RowKind::Document | RowKind::English => {
                    live.documents.insert(doc);
                    live.searchable.insert(doc);
                    live.length += u64::from(row.length);
                    live.passages += u64::from(row.passages);
                }
            }
        }
        Self {
            segment: segment.clone(),
            live: Arc::new(live),
        }
    }
}

impl Snapshot {
    /// The items whose keys pass. Searches, counts and scores are then those of an index that never
    /// had the others.
    pub fn only(&self, keep: impl Fn(&str) -> bool) -> Self {
        let part = |Part { segment, live }: &Part| {
            let rows = live.rows.iter().filter(|&doc| keep(segment.keys.get(doc)));
            Some(Part::of(segment, live.deletions, rows)).filter(|part| !part.live.rows.is_empty())
        };
        Self {
            commit: self.commit.clone(),
            parts: self.parts.iter().filter_map(part).collect(),
            is_filtered: true,
            suspect: self.suspect.clone(),
        }
    }

    /// Whether its files still hold text that was removed or replaced.
    pub fn has_deletions(&self) -> bool {
        self.parts.iter().any(|part| part.live.deletions.is_some())
    }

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

    /// Each item that was skipped or cut short, with the reason.
    pub fn problems(&self) -> Result<Vec<(Record<'_>, &str)>> {
        let mut all = vec![];
        for Part { segment, live } in &self.parts {
            for &doc in &live.problems {
                all.push((Record::of(segment, doc), segment.titles()?.get(doc)));
            }
        }
        Ok(all)
    }

    pub fn record(&self, key: &str) -> Result<Option<Record<'_>>> {
        let (term, mut found) = (Fact::Item.term(key), None);
        for Part { segment, live } in &self.parts {
            if let Some(info) = segment.facts.terms().get(&term)? {
                segment::DocReader::new(&segment.facts).each(&info, |doc, _| {
                    if live.rows.contains(doc) {
                        found = Some(Record::of(segment, doc));
                    }
                })?;
            }
        }
        Ok(found)
    }

    /// Reading it has failed, so its files should be checked before they are trusted again.
    pub fn is_suspect(&self) -> bool {
        self.suspect.load(Ordering::Relaxed)
    }

    pub(super) fn mark_suspect(&self) {
        self.suspect.store(true, Ordering::Relaxed);
    }
}
