//! The snapshots of one or more sources, read as one index.

use super::{
    Body, Document, Error, Result, Stop, catching_panics,
    doc_set::{Doc, DocSet},
    index::{
        Item, Part, Snapshot,
        schema::{Fact, Origin},
        segment::{DocReader, Row, RowKind, Segment},
    },
};
use std::cmp::Ordering;
use tantivy::{postings::TermInfo, termdict::TermDictionary};

/// Documents are numbered through all segments of all sources, and every statistic is over all of
/// them. So a ranking does not depend on how the documents are spread.
pub struct Corpus<'a> {
    snapshots: Vec<&'a Snapshot>,
    pub(super) segments: Vec<Placed<'a>>,
    pub(super) documents: DocSet,
    pub(super) searchable: DocSet,
    pub(super) stop: Stop<'a>,
}

pub(super) struct Placed<'a> {
    /// The number of its first row.
    pub base: Doc,
    /// Which snapshot it is from.
    pub source: usize,
    pub segment: &'a Segment,
    is_filtered: bool,
}

/// A document, without its text.
pub struct Entry {
    /// Which of the corpus's snapshots it is from.
    pub source: usize,
    /// The need of its file's folder. None for an item.
    pub need: Option<String>,
    /// Its file's path, or its item's id.
    pub id: String,
    pub uri: String,
    pub title: String,
    /// Nanoseconds since the Unix epoch.
    pub modified: i64,
}

/// One term of one origin in one segment.
#[derive(Clone)]
pub(super) struct Postings {
    pub segment: usize,
    pub origin: Origin,
    pub info: TermInfo,
    /// How many documents have it.
    pub documents: u32,
}

/// The terms from one up to, and without, another.
pub(super) struct TermRange(pub Vec<u8>, pub Vec<u8>);

impl TermRange {
    /// A word of any origin.
    pub fn word(term: &str) -> Self {
        Self(
            term.into(),
            [term.as_bytes(), &[Origin::PAST_SUFFIXES]].concat(),
        )
    }

    pub fn exact(term: &str) -> Self {
        Self(term.into(), [term.as_bytes(), &[0]].concat())
    }

    pub fn prefix(start: &str) -> Self {
        Self(start.into(), [start.as_bytes(), &[0xff]].concat())
    }
}

impl<'a> Corpus<'a> {
    pub fn new(snapshots: impl IntoIterator<Item = &'a Snapshot>, stop: Stop<'a>) -> Self {
        let snapshots: Vec<_> = snapshots.into_iter().collect();
        let (mut segments, mut documents, mut searchable) =
            (vec![], DocSet::default(), DocSet::default());
        for (source, snapshot) in snapshots.iter().enumerate() {
            for Part { segment, live } in &snapshot.parts {
                segments.push(Placed {
                    base: documents.capacity() as Doc,
                    source,
                    segment,
                    is_filtered: snapshot.is_filtered,
                });
                documents.append(&live.documents);
                searchable.append(&live.searchable);
            }
        }
        Self {
            snapshots,
            segments,
            documents,
            searchable,
            stop,
        }
    }

    /// The first source's document with this URI.
    pub fn get(&self, uri: &str) -> Result<Option<(Entry, Document)>> {
        self.guarded(|| {
            let Some(doc) = self.find(0, uri)? else {
                return Ok(None);
            };
            let (placed, row) = self.locate(doc);
            let document: Document = placed.segment.stored(row)?;
            Ok(Some((self.entry_of(doc, &document.body), document)))
        })
    }

    pub(super) fn find(&self, source: usize, uri: &str) -> Result<Option<Doc>> {
        let docs = self.with_uri(uri, |&doc| self.locate(doc).0.source == source)?;
        Ok(docs.into_iter().min_by(|&a, &b| self.by_id(a, b)))
    }

    /// Runs one request. If that fails through no fault of its own, the files may be damaged.
    pub(super) fn guarded<T>(&self, request: impl FnOnce() -> Result<T>) -> Result<T> {
        catching_panics(request).inspect_err(|error| {
            if matches!(error, Error::Storage(_) | Error::Panicked) {
                self.snapshots
                    .iter()
                    .for_each(|snapshot| snapshot.mark_suspect());
            }
        })
    }

    pub(super) fn sources(&self) -> usize {
        self.snapshots.len()
    }

    pub(super) fn no_docs(&self) -> DocSet {
        DocSet::none(self.documents.capacity())
    }

    pub(super) fn mean_length(&self) -> f32 {
        let parts = self.snapshots.iter().flat_map(|snapshot| &snapshot.parts);
        let length: u64 = parts.map(|part| part.live.length).sum();
        (length as f32 / self.searchable.count().max(1) as f32).max(1.0)
    }

    /// The number of passages in the searchable documents, and their mean length.
    pub(super) fn passages(&self) -> (f32, f32) {
        let parts = self.snapshots.iter().flat_map(|snapshot| &snapshot.parts);
        let count = parts.map(|part| part.live.passages).sum::<u64>();
        let count = (count as f32).max(self.searchable.count() as f32).max(1.0);
        (
            count,
            (self.mean_length() * self.searchable.count() as f32 / count).max(1.0),
        )
    }

    /// A document's segment, and its number there.
    #[inline]
    pub(super) fn locate(&self, doc: Doc) -> (&Placed<'a>, Doc) {
        let placed = &self.segments[self.segments.partition_point(|one| one.base <= doc) - 1];
        (placed, doc - placed.base)
    }

    pub(super) fn row(&self, doc: Doc) -> &'a Row {
        let (placed, row) = self.locate(doc);
        &placed.segment.rows[row as usize]
    }

    pub(super) fn id(&self, doc: Doc) -> &'a str {
        let (placed, row) = self.locate(doc);
        Item::split(placed.segment.keys.get(row)).1
    }

    /// Breaks ties the same way whenever the documents were indexed.
    pub(super) fn by_id(&self, a: Doc, b: Doc) -> Ordering {
        self.id(a).cmp(self.id(b)).then(a.cmp(&b))
    }

    pub(super) fn body(&self, doc: Doc) -> Result<Body> {
        self.stop.check()?;
        let (placed, row) = self.locate(doc);
        placed.segment.stored(row)
    }

    pub(super) fn entry_of(&self, doc: Doc, body: &Body) -> Entry {
        self.entry(doc, &body.uri, &body.title)
    }

    pub(super) fn entry(&self, doc: Doc, uri: &str, title: &str) -> Entry {
        let (placed, row) = self.locate(doc);
        let (need, _) = Item::split(placed.segment.keys.get(row));
        Entry {
            source: placed.source,
            // What follows a colon belongs to whoever keeps the index.
            need: need
                .and_then(|need| need.split(':').next())
                .map(String::from),
            id: self.id(doc).into(),
            uri: uri.into(),
            title: title.into(),
            modified: self.row(doc).modified,
        }
    }

    /// How many documents have `term` in their text. Deleted ones count until their segment is merged.
    pub(super) fn frequency(&self, term: &str) -> u32 {
        let count = |placed: &Placed<'_>| {
            let info = placed.segment.words.terms().get(term).ok()??;
            self.documents_with(placed, &info).ok()
        };
        self.segments.iter().filter_map(count).sum()
    }

    /// The dictionary's own count would tell of the documents that a filtered snapshot leaves out.
    fn documents_with(&self, placed: &Placed<'_>, word: &TermInfo) -> Result<u32> {
        if !placed.is_filtered {
            return Ok(word.doc_freq);
        }
        let mut count = 0;
        DocReader::new(&placed.segment.words).each(word, |row, _| {
            count += u32::from(self.searchable.contains(placed.base + row));
        })?;
        Ok(count)
    }

    /// Whether some document has or had `term` in its text or name.
    pub(super) fn has_term(&self, term: &str) -> bool {
        [Origin::Text, Origin::Name]
            .iter()
            .any(|origin| self.frequency(&[term, origin.suffix()].concat()) > 0)
    }

    /// Calls `each` with every word in `range`, once for each segment and origin that has it.
    pub(super) fn words(
        &self,
        range: &TermRange,
        mut each: impl FnMut(&str, Postings),
    ) -> Result<()> {
        for (segment, placed) in self.segments.iter().enumerate() {
            self.scan(placed.segment.words.terms(), range, |spelled, info| {
                let (term, origin) = Origin::split(spelled);
                let postings = Postings {
                    segment,
                    origin,
                    info: info.clone(),
                    documents: self.documents_with(placed, info)?,
                };
                if postings.documents > 0 {
                    each(term, postings);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Calls `each` with every fact in `range` that `is_wanted`, and the documents of one segment
    /// that have it. The facts come without their kind.
    pub(super) fn facts(
        &self,
        range: &TermRange,
        mut is_wanted: impl FnMut(&str) -> bool,
        mut each: impl FnMut(&str, &[Doc]),
    ) -> Result<()> {
        let mut docs = vec![];
        for Placed { base, segment, .. } in &self.segments {
            let mut reader = DocReader::new(&segment.facts);
            self.scan(segment.facts.terms(), range, |term, info| {
                if is_wanted(&term[1..]) {
                    docs.clear();
                    reader.each(info, |row, _| docs.push(base + row))?;
                    docs.retain(|&doc| self.documents.contains(doc));
                    each(&term[1..], &docs);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Calls `each` with every fact in `range`, and how many documents of `among` have it in one segment.
    pub(super) fn count_facts(
        &self,
        range: &TermRange,
        among: &DocSet,
        mut each: impl FnMut(&str, usize),
    ) -> Result<()> {
        for Placed { base, segment, .. } in &self.segments {
            let counts = |(doc, row): (Doc, &Row)| {
                among.contains(doc) || matches!(row.kind, RowKind::Empty | RowKind::Problem)
            };
            let (counts_all, mut reader) = (
                (*base..).zip(&segment.rows).all(counts),
                DocReader::new(&segment.facts),
            );
            self.scan(segment.facts.terms(), range, |term, info| {
                let mut count = info.doc_freq as usize;
                if !counts_all {
                    reader.each(info, |row, _| {
                        count -= usize::from(!among.contains(base + row))
                    })?;
                }
                if count > 0 {
                    each(&term[1..], count);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    pub(super) fn docs_where(
        &self,
        range: &TermRange,
        is_wanted: impl FnMut(&str) -> bool,
    ) -> Result<DocSet> {
        let mut all = self.no_docs();
        self.facts(range, is_wanted, |_, docs| all.extend(docs.iter().copied()))?;
        Ok(all)
    }

    pub(super) fn docs_with(&self, fact: Fact, text: &str) -> Result<DocSet> {
        let mut docs = self.no_docs();
        self.add_docs_with(fact, text, &mut docs)?;
        Ok(docs)
    }

    pub(super) fn add_docs_with(&self, fact: Fact, text: &str, docs: &mut DocSet) -> Result<()> {
        let term = fact.term(text);
        for Placed { base, segment, .. } in &self.segments {
            if let Some(info) = segment.facts.terms().get(&term)? {
                DocReader::new(&segment.facts).each(&info, |row, _| {
                    docs.extend(self.documents.contains(base + row).then_some(base + row));
                })?;
            }
        }
        Ok(())
    }

    fn scan(
        &self,
        dictionary: &TermDictionary,
        TermRange(start, end): &TermRange,
        mut each: impl FnMut(&str, &TermInfo) -> Result<()>,
    ) -> Result<()> {
        let mut stream = dictionary.range().ge(start).lt(end).into_stream()?;
        while let Some((term, info)) = stream.next() {
            self.stop.check()?;
            each(str::from_utf8(term).unwrap_or("\0"), info)?;
        }
        Ok(())
    }
}
