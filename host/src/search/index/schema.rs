//! The index's fields, and how terms are spelled in them.

use super::token_stream;
use std::sync::LazyLock;
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions,
};

/// Longer than any path, percent-encoded.
pub const LONGEST_FACT: usize = 16 << 10;

/// The most that a column takes as one value.
pub const LONGEST_IN_COLUMN: usize = 60_000;
/// Stands in the column for an `extra` that is longer, and so is only stored. It is no JSON.
pub const ONLY_STORED: &str = "+";

pub struct Fields {
    pub schema: Schema,
    /// The terms of the text and of names, each with its [`Origin`].
    pub words: Field,
    /// Exact values, each behind its [`Fact`].
    pub facts: Field,
    pub stored: Field,
    pub key: Field,
    pub uri: Field,
    /// For a problem's row, the reason.
    pub title: Field,
    /// A copy of `details.extra`, which is read for many documents at once.
    pub extra: Field,
    pub kind: Field,
    pub revision: Field,
    pub modified: Field,
    pub length: Field,
    pub digest: Field,
    /// The document's own day.
    pub day: Field,
    /// One value for each passage, as `layout` packs them.
    pub passages: Field,
    pub passage_days: Field,
}

pub static FIELDS: LazyLock<Fields> = LazyLock::new(|| {
    let indexed = |tokenizer, option| {
        let indexing = TextFieldIndexing::default().set_tokenizer(tokenizer);
        TextOptions::default()
            .set_indexing_options(indexing.set_index_option(option).set_fieldnorms(false))
    };
    let mut builder = Schema::builder();
    let positions = IndexRecordOption::WithFreqsAndPositions;
    Fields {
        words: builder.add_text_field("words", indexed(token_stream::NAME, positions)),
        facts: builder.add_text_field("facts", indexed("raw", IndexRecordOption::Basic)),
        stored: builder.add_bytes_field("stored", STORED),
        key: builder.add_bytes_field("key", FAST),
        uri: builder.add_bytes_field("uri", FAST),
        title: builder.add_bytes_field("title", FAST),
        extra: builder.add_bytes_field("extra", FAST),
        kind: builder.add_u64_field("kind", FAST),
        revision: builder.add_u64_field("revision", FAST),
        modified: builder.add_i64_field("modified", FAST),
        length: builder.add_u64_field("length", FAST),
        digest: builder.add_u64_field("digest", FAST),
        day: builder.add_u64_field("day", FAST),
        passages: builder.add_u64_field("passages", FAST),
        passage_days: builder.add_u64_field("passage_days", FAST),
        schema: builder.build(),
    }
});

/// Where a term occurs. All but `Text` put a control character after the term, so that one scan of
/// the dictionary finds them together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Text,
    /// In the text, across a space or inside a word.
    Bridge,
    /// In a heading or a tag. Its position is one past that of the heading's first passage, or zero if
    /// it holds for the whole document.
    Heading,
    /// In the title, an alias or the file's name.
    Name,
}

impl Origin {
    /// Sorts after every suffix, and before every character of a term.
    pub const PAST_SUFFIXES: u8 = 4;

    pub fn suffix(self) -> &'static str {
        ["", "\x01", "\x02", "\x03"][self as usize]
    }

    pub fn split(spelled: &str) -> (&str, Self) {
        let origin = match spelled.as_bytes().last() {
            Some(1) => Self::Bridge,
            Some(2) => Self::Heading,
            Some(3) => Self::Name,
            _ => return (spelled, Self::Text),
        };
        (&spelled[..spelled.len() - 1], origin)
    }
}

/// The kinds of exact value. Where a fact has two parts, a NUL stands between them.
#[derive(Clone, Copy)]
pub enum Fact {
    Item = 1,
    Uri,
    /// A title, an alias or a file name, with only its letters.
    WholeName,
    /// The file's name alone, likewise.
    FileName,
    /// A tag folded, and its spelling.
    Tag,
    /// A field's name folded, and its spelling.
    FieldName,
    /// A field's name folded, and one of its values.
    Field,
    /// The folded name of a field that is null.
    NullField,
    Link,
    /// A key's kind, and its value.
    Key,
    /// "open" or "done".
    Task,
    /// What all spellings of the URI have in common.
    UriKey,
}

impl Fact {
    pub fn term(self, text: &str) -> String {
        let text = &text[..text.floor_char_boundary(LONGEST_FACT)];
        format!("{}{text}", char::from(self as u8))
    }

    pub fn pair(self, first: &str, second: &str) -> String {
        self.term(&format!("{}\0{second}", first.replace('\0', "")))
    }
}
