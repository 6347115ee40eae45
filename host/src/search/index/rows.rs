//! Analyses an item's documents into the rows that the index takes.

use super::{
    layout,
    schema::{FIELDS, Fact, LONGEST_IN_COLUMN, ONLY_STORED, Origin},
    segment::RowKind,
    token_stream::Packer,
};
use crate::search::{
    Body, DATE_KEY, Document, Error, Passage, Result, TitleKind,
    analysis::{Kind, folded, inflection, korean, letters_only, terms, tokens},
    catching_panics, digest, passages,
    text::{first_chars, one_line},
    uris,
};
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde_json::Value;
use std::hash::BuildHasher;
use tantivy::schema::{Field, OwnedValue};

/// These bound the memory that one document takes in the writer. The rest of it is stored, and not
/// indexed.
const MOST_TERMS: usize = 800_000;
const MOST_PACKED_BYTES: usize = 96 << 20;
const MOST_FACTS: usize = 200_000;
/// Up to here there cannot be too many different terms, so they are not counted.
const UNCOUNTED_BYTES: usize = 1 << 20;
const LONGEST_TERM: usize = 255;
const LONGEST_VALUE: usize = 500;
/// A text is English if one word in this many marks it so.
const ENGLISH_SHARE: usize = 50;

/// A file, or something else that a source parses as one.
#[derive(Clone, Debug)]
pub struct Item {
    /// The folder's need or nothing, a `/`, and the path or id.
    pub key: String,
    pub revision: u64,
    /// Nanoseconds since the Unix epoch, for documents that have no time of their own.
    pub modified: i64,
}

impl Item {
    pub fn key(need: Option<&str>, id: &str) -> String {
        format!("{}/{id}", need.unwrap_or_default())
    }

    /// The need, if it is a file, and the path or id.
    pub fn split(key: &str) -> (Option<&str>, &str) {
        let (need, id) = key.split_once('/').unwrap_or(("", key));
        (Some(need).filter(|need| !need.is_empty()), id)
    }
}

pub type Row = Vec<(Field, OwnedValue)>;

/// All that the index will hold for one item.
pub struct Rows {
    pub(super) key: String,
    pub(super) rows: Vec<Row>,
    /// About the memory that they take.
    pub(super) bytes: usize,
}

impl Rows {
    pub fn of(item: &Item, documents: Vec<Document>) -> Result<Self> {
        catching_panics(|| {
            let (need, id) = Item::split(&item.key);
            let path = Some(id).filter(|_| need.is_some() && documents.len() == 1);
            let (mut rows, mut problem) = (vec![], None);
            let mut analyser = Analyser::default();
            for document in documents {
                problem = problem.or_else(|| document.details.warning.clone());
                rows.push(analyser.row(item, path, document)?);
            }
            if analyser.is_cut {
                problem = Some(
                    "it has too many different words or values, so only its start is searched"
                        .into(),
                );
            }
            match problem {
                Some(reason) => rows.push(row(item, RowKind::Problem, &reason)),
                None if rows.is_empty() => rows.push(row(item, RowKind::Empty, "")),
                None => {}
            }
            Ok(Self {
                key: item.key.clone(),
                rows,
                bytes: analyser.bytes,
            })
        })
    }

    /// Keeps why an item could not be parsed, so that it is not tried again as it is.
    pub fn skipped(item: &Item, reason: &str) -> Self {
        let mut row = row(item, RowKind::Problem, reason);
        row.push((FIELDS.modified, item.modified.into()));
        Self {
            key: item.key.clone(),
            rows: vec![row],
            bytes: reason.len(),
        }
    }
}

fn row(item: &Item, kind: RowKind, title: &str) -> Row {
    vec![
        (FIELDS.facts, Fact::Item.term(&item.key).into()),
        (FIELDS.key, item.key.as_bytes().into()),
        (FIELDS.revision, item.revision.into()),
        (FIELDS.kind, (kind as u64).into()),
        (
            FIELDS.title,
            one_line(first_chars(title, LONGEST_VALUE))
                .as_bytes()
                .into(),
        ),
    ]
}

/// Stands for all that a document's vectors are made from.
fn content_digest(document: &Document, passages: &[Passage]) -> u64 {
    let body = &document.body;
    let starts = Vec::from_iter(passages.iter().map(|one| one.range.start));
    let outline = (
        document.label(),
        &body.sections,
        body.front_matter_lines,
        starts,
    );
    digest([
        &postcard::to_allocvec(&outline).unwrap_or_default(),
        body.text.as_bytes(),
    ])
}

/// Counts over all of an item's documents, so that splitting it gains no room.
#[derive(Default)]
struct Analyser {
    packer: Packer,
    facts: FxHashSet<String>,
    distinct_terms: FxHashSet<u64>,
    packed_bytes: usize,
    fact_count: usize,
    bytes: usize,
    is_cut: bool,
}

impl Analyser {
    fn row(&mut self, item: &Item, path: Option<&str>, mut document: Document) -> Result<Row> {
        document.body.title = one_line(first_chars(&document.body.title, LONGEST_VALUE));
        let (mut kind, mut passages, mut spans) = (RowKind::Unsearchable, vec![], vec![]);
        if !document.details.unsearchable {
            passages = self::passages(&document.body);
            let positions;
            (positions, kind) = self.add_text(&document.body.text, &passages);
            self.add_names(&document, path);
            spans = self.add_headings(&document.body, &passages, &positions);
        }
        let day = document.own_day(path);
        // A plugin that dates its documents gets them back as it gave them.
        let details = &document.details;
        let is_dated =
            details.created_ms.is_some() || details.keys.iter().any(|(kind, _)| kind == DATE_KEY);
        let given = is_dated.then(|| details.keys.clone());
        if let Some(day) = day {
            document.details.keys.retain(|(kind, _)| kind != DATE_KEY);
            document
                .details
                .keys
                .push((DATE_KEY.into(), day.to_string()));
        }
        self.add_facts(&document)?;
        if let Some(keys) = given {
            document.details.keys = keys;
        }
        let mut stored =
            postcard::to_allocvec(&document).map_err(|error| Error::Invalid(error.to_string()))?;
        stored.extend((stored.len() as u32).to_le_bytes());
        let content = content_digest(&document, &passages);
        let Document { body, details, .. } = document;
        let modified =
            (details.modified_ms).map_or(item.modified, |ms| ms.saturating_mul(1_000_000));
        let packed = std::mem::take(&mut self.packer).packed;
        self.bytes += stored.len() + packed.len();

        let mut row = row(item, kind, &body.title);
        row.extend([
            (FIELDS.facts, Fact::Uri.term(&body.uri).into()),
            (
                FIELDS.facts,
                Fact::UriKey.term(&uris::key(&body.uri)).into(),
            ),
            (FIELDS.words, packed.into()),
            (FIELDS.stored, stored.into()),
            (FIELDS.uri, body.uri.into_bytes().into()),
            (FIELDS.modified, modified.into()),
            (FIELDS.digest, content.into()),
            (FIELDS.length, (body.text.len() as u64).into()),
            (FIELDS.day, layout::pack_day(day).into()),
        ]);
        row.extend(details.extra.map(|extra| {
            let fits = extra.len() <= LONGEST_IN_COLUMN;
            let kept = if fits { &extra } else { ONLY_STORED };
            self.bytes += kept.len();
            (FIELDS.extra, kept.as_bytes().into())
        }));
        self.bytes += spans.len() * size_of::<(Field, OwnedValue)>();
        row.extend(spans.into_iter().map(|span| (FIELDS.passages, span.into())));
        if passages.iter().any(|one| one.day.is_some()) {
            let days = passages.iter().map(|one| layout::pack_day(one.day));
            row.extend(days.map(|day| (FIELDS.passage_days, day.into())));
        }
        row.extend(self.facts.drain().map(|fact| (FIELDS.facts, fact.into())));
        Ok(row)
    }

    /// Gives the position at which each passage starts and then the end, and whether the text is English.
    fn add_text(&mut self, text: &str, passages: &[Passage]) -> (Vec<u32>, RowKind) {
        self.packer
            .packed
            .reserve(text.len().min(UNCOUNTED_BYTES) * 2);
        let (mut positions, mut end, mut words, mut english) = (vec![0], 0, 0, 0);
        let on_run = |run: &crate::search::analysis::Run, _, position: u32| {
            while let Some(next) = passages
                .get(positions.len())
                .filter(|next| next.range.start < run.end)
            {
                let into_run = next
                    .range
                    .start
                    .saturating_sub(run.start)
                    .min(run.text.len());
                positions.push(position + into_run as u32);
            }
            end = position + run.text.len() as u32;
        };
        tokens(text, on_run, |token| {
            if token.kind == Kind::Word {
                words += 1;
                english += usize::from(inflection::marks_english(token.term));
            }
            let origin = if token.kind.is_indirect() {
                Origin::Bridge
            } else {
                Origin::Text
            };
            self.add_term(token.term, origin, token.position);
        });
        let is_english = english * ENGLISH_SHARE > words;
        positions.resize(passages.len() + 1, end);
        (
            positions,
            if is_english {
                RowKind::English
            } else {
                RowKind::Document
            },
        )
    }

    fn add_names(&mut self, document: &Document, path: Option<&str>) {
        let name = path.and_then(|path| path.rsplit('/').next());
        let stem = name.map(|name| name.rsplit_once('.').map_or(name, |(stem, _)| stem));
        let Document {
            body,
            details,
            tags,
            ..
        } = document;
        let title = |kind| (details.title_kind == kind).then_some(body.title.as_str());
        let aliases = details.aliases.iter().map(String::as_str);
        for name in aliases.chain(stem).chain(title(TitleKind::Name)) {
            let letters = letters_only(first_chars(name, LONGEST_VALUE));
            self.add_label(name, Origin::Name, 0);
            self.add_fact(Fact::WholeName.term(&letters));
            let initials = korean::initials(&letters);
            if !initials.is_empty() {
                self.add_label(&initials, Origin::Name, 0);
                self.add_fact(Fact::WholeName.term(&initials));
            }
        }
        for name in [stem, name, path].into_iter().flatten() {
            self.add_fact(Fact::FileName.term(&letters_only(name)));
        }
        let tags = tags.iter().map(String::as_str);
        for label in tags.chain(title(TitleKind::FirstLine)) {
            self.add_label(label, Origin::Heading, 0);
        }
    }

    /// Gives the packed passages. A section that goes on over several pages has its heading once.
    fn add_headings(&mut self, body: &Body, passages: &[Passage], positions: &[u32]) -> Vec<u64> {
        let (mut spans, mut unread, mut last) = (vec![], 0, None);
        for (number, (passage, ends)) in passages.iter().zip(positions.windows(2)).enumerate() {
            let mut starts_heading = false;
            // A section with no text has no passage, so its heading counts for the one beside it.
            let until = if number + 1 == passages.len() {
                body.sections.len()
            } else {
                passage.section + 1
            };
            for section in &body.sections[std::mem::replace(&mut unread, until)..until] {
                let heading = section.heading.as_deref();
                if std::mem::replace(&mut last, heading) != heading {
                    starts_heading = true;
                    self.add_label(heading.unwrap_or_default(), Origin::Heading, ends[0] + 1);
                }
            }
            spans.push(layout::pack(passage, ends[1] - ends[0], starts_heading));
        }
        for heading in body.sections[unread..]
            .iter()
            .filter_map(|one| one.heading.as_deref())
        {
            self.add_label(heading, Origin::Heading, 0);
        }
        spans
    }

    fn add_label(&mut self, text: &str, origin: Origin, position: u32) {
        terms(first_chars(text, LONGEST_VALUE), |term, _, _| {
            self.add_term(term, origin, position)
        });
    }

    #[inline]
    fn add_term(&mut self, term: &str, origin: Origin, position: u32) {
        if self.packed_bytes > UNCOUNTED_BYTES {
            let is_full =
                self.distinct_terms.len() >= MOST_TERMS || self.packed_bytes > MOST_PACKED_BYTES;
            // Names come after the text, and are worth some room of their own.
            if is_full
                && (origin != Origin::Name
                    || self.packed_bytes > MOST_PACKED_BYTES + UNCOUNTED_BYTES)
            {
                self.is_cut = true;
                return;
            }
            self.distinct_terms.insert(FxBuildHasher.hash_one(term));
        }
        if term.len() <= LONGEST_TERM {
            self.packed_bytes += term.len() + 2;
            self.packer.push(term, origin, position);
        }
    }

    fn add_facts(&mut self, document: &Document) -> Result<()> {
        let Document {
            body,
            details,
            tags,
            fields,
        } = document;
        for (kind, value) in &details.keys {
            self.add_fact(Fact::Key.pair(kind, value));
        }
        for task in &body.tasks {
            self.add_fact(Fact::Task.term(if task.done { "done" } else { "open" }));
        }
        for tag in tags {
            let tag = one_line(first_chars(tag.trim_start_matches('#'), LONGEST_VALUE));
            if !tag.is_empty() {
                self.add_fact(Fact::Tag.pair(&folded(&tag), &tag));
            }
        }
        let fields = fields
            .as_deref()
            .map(serde_json::from_str::<serde_json::Map<_, _>>)
            .transpose();
        let fields = fields.map_err(|error| {
            Error::Invalid(format!("its `fields` are not a JSON object: {error}"))
        })?;
        for (name, value) in fields.iter().flatten() {
            self.add_field(first_chars(name, LONGEST_VALUE), value);
        }
        for link in &details.links {
            self.add_fact(Fact::Link.term(link));
        }
        Ok(())
    }

    /// A field of an object is also a field of its own, as in `wellbeing.mood`.
    fn add_field(&mut self, name: &str, value: &Value) {
        let key = folded(name);
        self.add_fact(Fact::FieldName.pair(&key, name));
        if value.is_null() {
            self.add_fact(Fact::NullField.term(&key));
        }
        self.add_values(&key, value);
        let items = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        for (inner, value) in items.iter().filter_map(Value::as_object).flatten() {
            if name.len() + inner.len() < LONGEST_VALUE && !self.is_cut {
                self.add_field(&format!("{name}.{inner}"), value);
            }
        }
    }

    /// Every scalar, at any depth. serde_json has bounded that.
    fn add_values(&mut self, key: &str, value: &Value) {
        match value {
            Value::Null => {}
            Value::Array(items) => items.iter().for_each(|item| self.add_values(key, item)),
            Value::Object(fields) => fields.values().for_each(|item| self.add_values(key, item)),
            Value::String(text) => {
                self.add_fact(Fact::Field.pair(key, &one_line(first_chars(text, LONGEST_VALUE))))
            }
            scalar => self.add_fact(Fact::Field.pair(key, &scalar.to_string())),
        }
    }

    fn add_fact(&mut self, term: String) {
        let length = term.len();
        if self.fact_count >= MOST_FACTS
            || self.packed_bytes > MOST_PACKED_BYTES + 2 * UNCOUNTED_BYTES
        {
            self.is_cut = true;
        } else if self.facts.insert(term) {
            self.fact_count += 1;
            self.packed_bytes += length;
            self.bytes += length;
        }
    }
}
