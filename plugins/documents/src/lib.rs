//! Makes PDF, Office, Hangul and other files searchable. It only parses: the host does the rest.
//!
//! [`Format`] picks the reader in `formats` for a file. Each reader writes into a `Parsed`, which makes
//! Markdown in sections with their places, or says why the file is [`Unreadable`]. `source` hands the
//! result to the host, and `resources` reads it back from the host's index.

mod archive;
mod blocks;
mod encoding;
mod formats;
mod parsed;
mod resources;
mod script;
mod source;
mod table;
mod unreadable;
mod xml;

use notedock_sdk::{Need, plugin};

pub use formats::Format;
pub use parsed::Parsed;
pub use unreadable::Unreadable;

const NEED: &str = "documents";
const SCHEME: &str = "doc://";

plugin! {
    name: "documents",
    description: "Makes PDF, Word, PowerPoint, Excel, Hangul, HTML, EPUB, text, Org and Evernote files searchable.",
    uri_prefixes: [SCHEME],
    needs: [
        Need::folder(NEED, "Reads the documents in it."),
        Need::limit("file_size", "128MiB", "Documents are far larger than notes."),
        Need::limit("result_size", "128MiB", "One document can have that much text."),
        Need::limit("memory", "1GiB", "A parser holds a whole document in memory."),
        Need::limit("time", "2m", "A long PDF takes that long to read."),
    ],
    document_source: source::Files,
    resources: resources::Documents,
}
