//! The search engine: plain Rust on tantivy, which knows nothing of wasm, MCP or scopes.
//!
//! A [`Document`] goes through `analysis` into [`Rows`], which a [`Writer`] adds to an [`Index`] on
//! disk. A [`Snapshot`] is one commit of an index. A [`Corpus`] joins the snapshots of several
//! sources, so that their term statistics are pooled, and answers for all of them at once:
//!
//! 1. `query` parses the text, and plans the terms that stand for each word.
//! 2. `matching` decides which documents match, reading the stored text only where the postings
//!    cannot tell.
//! 3. `rank` scores their [`Passage`]s with BM25, adds their nearness in [`Meaning`] if there is a
//!    model, and makes the snippets of the best.
//!
//! tantivy keeps the postings, positions, columns and stored text. The analysis and scores are ours.

mod analysis;
mod blocks;
mod clues;
mod corpus;
mod doc_set;
mod document;
mod facets;
mod index;
#[cfg(any(test, fuzzing))]
pub mod invariants;
mod matching;
mod names;
mod passages;
mod query;
mod rank;
mod request;
mod select;
mod sentences;
#[cfg(test)]
mod tests;
mod uris;
mod vectors;
mod weights;

pub use analysis::folded;
pub use blocks::blocks;
pub use clues::Clues;
pub use corpus::{Corpus, Entry};
pub use document::{Body, DATE_KEY, Details, Document, Section, Task, TitleKind};
pub use facets::{Condition, Facet, Filter, Values};
pub use index::{FORMAT, Index, Item, Record, Rows, Snapshot, Stored, Writer};
pub use names::FileQuery;
pub use passages::{Passage, passages};
pub use rank::{DateBy, Excerpt, Hit, Sort};
pub use request::{Mode, Request, Results};
pub use select::Order;
pub use vectors::{Embed, Embedded, Meaning, Vector, Vectors, digest, vectorized};

use crate::text::shared as text;
use std::{
    io::ErrorKind,
    panic::{AssertUnwindSafe, catch_unwind},
};

#[derive(Debug)]
pub enum Error {
    /// The request cannot be run. The text says why, and what to do.
    Invalid(String),
    /// Whoever asked has stopped waiting.
    Stopped,
    /// The index has reached the size that it may have, or the disk is full.
    Full,
    /// The index cannot be read or written.
    Storage(String),
    /// The model cannot embed the query.
    Model(String),
    /// A bug, which cost only this document or request.
    Panicked,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Invalid(why) => f.write_str(why),
            Self::Stopped => f.write_str("the search was stopped"),
            Self::Full => f.write_str("the index cannot be updated, as the state folder's disk is full or the index has reached its limit"),
            Self::Storage(why) => write!(f, "the index cannot be used: {why}"),
            Self::Model(why) => write!(f, "the model cannot be used: {why}"),
            Self::Panicked => f.write_str("the search engine failed. notedock's log has more"),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::of_disk(&error)
    }
}

impl From<tantivy::TantivyError> for Error {
    fn from(error: tantivy::TantivyError) -> Self {
        use tantivy::{
            TantivyError::{IoError, LockFailure, OpenReadError, OpenWriteError},
            directory::error as files,
        };
        // tantivy's own text for these is a dump of its structs.
        match &error {
            IoError(cause)
            | LockFailure(files::LockError::IoError(cause), _)
            | OpenReadError(files::OpenReadError::IoError {
                io_error: cause, ..
            })
            | OpenWriteError(files::OpenWriteError::IoError {
                io_error: cause, ..
            }) => Self::of_disk(cause),
            _ => Self::Storage(error.to_string()),
        }
    }
}

impl Error {
    fn of_disk(error: &std::io::Error) -> Self {
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::Full,
            _ => Self::Storage(error.to_string()),
        }
    }
}

/// Tells long work that nobody waits for it any more.
#[derive(Clone, Copy)]
pub struct Stop<'a>(pub &'a dyn Fn() -> bool);

impl Stop<'_> {
    fn check(self) -> Result<()> {
        if (self.0)() {
            return Err(Error::Stopped);
        }
        Ok(())
    }
}

/// Keeps a panic to the one document or request that caused it.
fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(Error::Panicked))
}
