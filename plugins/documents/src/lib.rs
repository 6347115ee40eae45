//! Makes PDF, Office, Hangul and other files searchable. It only parses: the host does the rest.
//!
//! [`Format`] picks the reader in `formats` for a file. Each reader writes into a `Parsed`, which makes
//! Markdown in sections with their places, or says why the file is [`Unreadable`]. `source` hands the
//! result to the host, which lists and reads the documents from its index. `exports` reads mail and chats,
//! `tables` gives spreadsheets for SQL, and `images` draws pages.

mod archive;
mod binary;
mod blocks;
mod dates;
mod exports;
mod formats;
mod images;
mod inline;
mod markdown;
mod numbering;
mod parsed;
mod ranges;
mod script;
mod source;
mod symbols;
mod table;
mod tables;
mod unreadable;
mod xml;

use notedock_sdk::{Need, json, plugin};

pub use formats::Format;
pub use parsed::Parsed;
pub use unreadable::Unreadable;

const NEED: &str = "documents";
const SCHEME: &str = "doc://";

plugin! {
    name: "documents",
    description: "Makes PDF, Office, OpenDocument, Hangul, mail, chat and other files searchable, and gives spreadsheets as tables.",
    uri_prefixes: [SCHEME],
    needs: [
        Need::folder(NEED, "Reads the documents in it."),
        Need::setting(tables::DECIMAL_MARK, "Decides whether 1.234 in a spreadsheet is a fraction.").optional(),
        Need::setting(tables::DATE_ORDER, "Decides whether 03/04/2030 in a spreadsheet is in March.").optional(),
        Need::limit("file_size", "128MiB", "Documents are far larger than notes."),
        Need::limit("result_size", "128MiB", "One document can have that much text."),
        Need::limit("memory", "1GiB", "A parser holds a whole document in memory."),
        Need::limit("time", "2m", "A long PDF takes that long to read."),
    ],
    document_source: source::Files,
    file_parts: source::Files,
    table_source: tables::Spreadsheets,
    page_images: images::Pages,
    extra: json!({"templates": [{
        "uriTemplate": "doc://{path}",
        "name": "document",
        "title": "Document",
        "description": "The text of a file, by its path in the folder. For a note of an Evernote export, add its number: notes.enex/1.",
        "mimeType": "text/markdown",
    }]}),
}
