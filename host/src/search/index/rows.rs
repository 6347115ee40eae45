//! Analyses an item's documents into the rows that the index takes.

use super::{
    schema::{FIELDS, Fact, Origin},
    segment::RowKind,
    token_stream::Packer,
};
use crate::search::{
    Document, Error, Result, TitleKind,
    analysis::{Kind, folded, inflection, korean, letters_only, terms, tokens},
    catching_panics, digest,
    text::{first_chars, one_line},
    uris,
};
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde_json::Value;
use std::hash::BuildHasher;
use tantivy::schema::{Field, OwnedValue};

/// The positions in a zone, which is about a paragraph. Proximity is judged by zones.
pub const ZONE: u32 = 384;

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

/// Stands for all that a document's passages are made from.
fn content_digest(document: &Document) -> u64 {
    let body = &document.body;
    let outline = (document.label(), &body.sections, body.front_matter_lines);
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
        let mut kind = RowKind::Unsearchable;
        if !document.details.unsearchable {
            (document.body.zones, kind) = self.add_text(&document.body.text);
            self.add_names(&document, path);
        }
        self.add_facts(&document)?;
        let mut stored =
            postcard::to_allocvec(&document).map_err(|error| Error::Invalid(error.to_string()))?;
        stored.extend((stored.len() as u32).to_le_bytes());
        let content = content_digest(&document);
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
        ]);
        row.extend(self.facts.drain().map(|fact| (FIELDS.facts, fact.into())));
        Ok(row)
    }

    /// Gives the offsets of the zones, and whether the text is English.
    fn add_text(&mut self, text: &str) -> (Vec<u32>, RowKind) {
        self.packer
            .packed
            .reserve(text.len().min(UNCOUNTED_BYTES) * 2);
        let (mut zones, mut words, mut english) = (vec![], 0, 0);
        let on_run = |run: &crate::search::analysis::Run, _, position: u32| {
            while zones.len() as u32 * ZONE < position + run.text.len() as u32 {
                let into_run = (zones.len() as u32 * ZONE).saturating_sub(position);
                zones.push((run.start as u32 + into_run).min(run.end as u32));
            }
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
        (
            zones,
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
            self.add_label(name, Origin::Name);
            self.add_fact(Fact::WholeName.term(&letters));
            let initials = korean::initials(&letters);
            if !initials.is_empty() {
                self.add_label(&initials, Origin::Name);
                self.add_fact(Fact::WholeName.term(&initials));
            }
        }
        for name in [stem, name, path].into_iter().flatten() {
            self.add_fact(Fact::FileName.term(&letters_only(name)));
        }
        // A section that goes on over several pages has its heading once.
        let runs = body
            .sections
            .chunk_by(|one, next| one.heading == next.heading);
        let headings = runs.filter_map(|run| run[0].heading.as_deref());
        let tags = tags.iter().map(String::as_str);
        for label in headings.chain(tags).chain(title(TitleKind::FirstLine)) {
            self.add_label(label, Origin::Heading);
        }
    }

    fn add_label(&mut self, text: &str, origin: Origin) {
        terms(first_chars(text, LONGEST_VALUE), |term, _, _| {
            self.add_term(term, origin, 0)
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
            let name = first_chars(name, LONGEST_VALUE);
            let key = folded(name);
            self.add_fact(Fact::FieldName.pair(&key, name));
            if value.is_null() {
                self.add_fact(Fact::NullField.term(&key));
            }
            self.add_values(&key, value);
        }
        for link in &details.links {
            self.add_fact(Fact::Link.term(link));
        }
        Ok(())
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
