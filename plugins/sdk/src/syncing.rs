//! Lets a [`Source`](crate::source::Source) read only what is new: the parts of a large file, or the
//! changes at a service.

use crate::Result;
pub use crate::bindings::change_feed::{Change, Step};
pub use crate::bindings::file_parts::Part;
use crate::source::{Document, Item};

/// Reads a large file in parts. When the file changes, the host has only the parts parsed whose bytes differ.
pub trait FileParts {
    /// The parts of a file over 1 MiB, in order. With none, the file is parsed whole. When a file grows,
    /// keep its earlier parts as they were.
    fn split(file: &Item) -> Result<Vec<Part>>;

    /// The documents in one part. Read its bytes with [`Folder::read_range`](crate::files::Folder::read_range).
    fn parse_part(file: &Item, part: Part) -> Result<Vec<Document>>;
}

/// Says what has changed among a source's items, so that a refresh need not list them all.
pub trait ChangeFeed {
    /// `cursor` is that of the last step that the host stored, or `None` for an empty index.
    fn changes(cursor: Option<&str>) -> Result<Step>;
}
