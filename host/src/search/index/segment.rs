//! Reads one of tantivy's segments, and keeps in memory what every search needs of it.

use super::{
    layout::{self, Span},
    schema::{FIELDS, ONLY_STORED},
};
use crate::search::{Error, Result, doc_set::Doc};
use jiff::civil::Date;
use serde::de::DeserializeOwned;
use std::sync::{Arc, OnceLock};
use tantivy::{
    InvertedIndexReader, SegmentReader,
    columnar::Column,
    index::SegmentId,
    postings::{BlockSegmentPostings, TermInfo},
    schema::IndexRecordOption,
    store::StoreReader,
};

#[derive(Clone, Copy, PartialEq)]
pub enum RowKind {
    /// Its item has no documents.
    Empty,
    /// Its item was skipped or cut short.
    Problem,
    Unsearchable,
    Document,
    /// A document in English, where words have no foreign endings.
    English,
}

pub struct Row {
    pub kind: RowKind,
    pub revision: u64,
    /// Nanoseconds since the Unix epoch.
    pub modified: i64,
    /// The bytes in its text.
    pub length: u32,
    pub passages: u32,
    /// Its own day, which need not be when it was changed.
    pub day: Option<Date>,
    /// Of its content, which is what its vectors are kept under.
    pub digest: u64,
}

pub struct Segment {
    pub words: Arc<InvertedIndexReader>,
    pub facts: Arc<InvertedIndexReader>,
    pub rows: Vec<Row>,
    pub keys: TextColumn,
    uris: OnceLock<TextColumn>,
    titles: OnceLock<TextColumn>,
    extras: OnceLock<TextColumn>,
    passages: Column<u64>,
    passage_days: Column<u64>,
    reader: SegmentReader,
    store: StoreReader,
}

/// A text for each row.
#[derive(Default)]
pub struct TextColumn {
    /// The different texts, one after another.
    texts: String,
    /// Where each row's starts and ends.
    ranges: Vec<(u32, u32)>,
}

impl Segment {
    pub fn open(files: &tantivy::Segment) -> Result<Self> {
        use RowKind::{Document, Empty, English, Problem, Unsearchable};
        let reader = SegmentReader::open(files)?;
        let columns = reader.fast_fields();
        let (kinds, revisions) = (columns.u64("kind")?, columns.u64("revision")?);
        let (times, lengths) = (columns.i64("modified")?, columns.u64("length")?);
        let (digests, days) = (columns.u64("digest")?, columns.u64("day")?);
        let passages = columns.u64("passages")?;
        let row = |doc| Row {
            digest: digests.first(doc).unwrap_or(0),
            kind: [Empty, Problem, Unsearchable, Document, English]
                [kinds.first(doc).unwrap_or(0) as usize],
            revision: revisions.first(doc).unwrap_or(0),
            modified: times.first(doc).unwrap_or(0),
            length: lengths.first(doc).unwrap_or(0) as u32,
            passages: passages.index.value_row_ids(doc).len() as u32,
            day: days.first(doc).and_then(layout::unpack_day),
        };
        Ok(Self {
            words: reader.inverted_index(FIELDS.words)?,
            facts: reader.inverted_index(FIELDS.facts)?,
            rows: (0..reader.max_doc()).map(row).collect(),
            keys: TextColumn::read(&reader, "key")?,
            uris: OnceLock::new(),
            titles: OnceLock::new(),
            extras: OnceLock::new(),
            passage_days: columns.u64("passage_days")?,
            passages,
            // No cache, which would keep a huge document long after its search.
            store: reader.get_store_reader(0)?,
            reader,
        })
    }

    pub fn id(&self) -> SegmentId {
        self.reader.segment_id()
    }

    pub fn spans(&self, doc: Doc) -> Vec<Span> {
        let days = self.passage_days.values_for_doc(doc);
        layout::unpack(self.passages.values_for_doc(doc), days)
    }

    /// The day of each of a row's passages that has one.
    pub fn passage_days(&self, doc: Doc) -> impl Iterator<Item = Date> {
        self.passage_days
            .values_for_doc(doc)
            .filter_map(layout::unpack_day)
    }

    pub fn uris(&self) -> Result<&TextColumn> {
        self.column(&self.uris, "uri")
    }

    pub fn titles(&self) -> Result<&TextColumn> {
        self.column(&self.titles, "title")
    }

    pub fn extra(&self, doc: Doc) -> Result<Option<String>> {
        Ok(match self.column(&self.extras, "extra")?.get(doc) {
            "" => None,
            ONLY_STORED => self.stored::<crate::search::Document>(doc)?.details.extra,
            extra => Some(extra.to_owned()),
        })
    }

    fn column<'a>(&self, kept: &'a OnceLock<TextColumn>, name: &str) -> Result<&'a TextColumn> {
        if let Some(column) = kept.get() {
            return Ok(column);
        }
        let column = TextColumn::read(&self.reader, name)?;
        Ok(kept.get_or_init(|| column))
    }

    /// A row's `Document`, or only its `Body`.
    pub fn stored<T: DeserializeOwned>(&self, doc: Doc) -> Result<T> {
        // tantivy would copy the value a byte at a time. It ends the row, and itself ends in its length.
        let row = self.store.get_document_bytes(doc)?;
        let value = row.split_last_chunk().and_then(|(rest, length)| {
            rest.get(
                rest.len()
                    .checked_sub(u32::from_le_bytes(*length) as usize)?..,
            )
        });
        postcard::from_bytes(value.unwrap_or_default())
            .map_err(|error| Error::Storage(error.to_string()))
    }
}

impl TextColumn {
    fn read(reader: &SegmentReader, name: &str) -> Result<Self> {
        let Some(column) = reader.fast_fields().bytes(name)? else {
            return Ok(Self::default());
        };
        let (mut texts, mut ends) = (String::new(), vec![0]);
        let mut stream = column.dictionary().stream()?;
        while stream.advance() {
            texts += &String::from_utf8_lossy(stream.key());
            ends.push(texts.len() as u32);
        }
        texts.shrink_to_fit();
        let range = |doc| {
            let rank = column.ords().first(doc).map(|rank| rank as usize);
            rank.map_or((0, 0), |rank| (ends[rank], ends[rank + 1]))
        };
        let ranges = (0..reader.max_doc()).map(range).collect();
        Ok(Self { texts, ranges })
    }

    pub fn get(&self, doc: Doc) -> &str {
        let (start, end) = self.ranges.get(doc as usize).copied().unwrap_or_default();
        &self.texts[start as usize..end as usize]
    }
}

/// Reads the postings of one term after another, into the same buffers.
pub struct DocReader<'a> {
    field: &'a InvertedIndexReader,
    block: Option<Box<BlockSegmentPostings>>,
}

impl<'a> DocReader<'a> {
    pub fn new(field: &'a InvertedIndexReader) -> Self {
        Self { field, block: None }
    }

    /// Calls `each` with every row that has a term, and the number of times.
    #[inline]
    pub fn each(&mut self, term: &TermInfo, mut each: impl FnMut(Doc, u32)) -> Result<()> {
        let block = match &mut self.block {
            Some(block) => {
                self.field.reset_block_postings_from_terminfo(term, block)?;
                block
            }
            none => none.insert(
                self.field
                    .read_block_postings_from_terminfo(term, IndexRecordOption::WithFreqs)?
                    .into(),
            ),
        };
        while !block.docs().is_empty() {
            let counts = block.freqs().iter().copied().chain(std::iter::repeat(1));
            (block.docs().iter().zip(counts)).for_each(|(&doc, count)| each(doc, count));
            block.advance();
        }
        Ok(())
    }
}
