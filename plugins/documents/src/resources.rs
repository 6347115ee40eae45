//! The documents as resources. They come from the host's index, so no file is parsed twice.

use jiff::Timestamp;
use notedock_sdk::index::{Entry, Index, Selection};
use notedock_sdk::{Document, Error, ErrorKind, Link, Page, Resources, Result, json, uri};
use unicode_normalization::UnicodeNormalization;

use crate::SCHEME;
use crate::source::uri_of;

const MARKDOWN: &str = "text/markdown";
const PAGE: usize = 200;

pub struct Documents;

impl Resources for Documents {
    fn list(cursor: Option<&str>) -> Result<Page> {
        let index = match Index::open() {
            // The client's roots leave the folder out.
            Err(error) if error.kind() == ErrorKind::Denied => return Ok(Page::new([])),
            index => index?,
        };
        let selection = Selection {
            after: cursor,
            limit: PAGE as u32 + 1,
            ..Selection::default()
        };
        let entries = index.select(&selection)?.entries;
        let next = entries.get(PAGE).map(|_| entries[PAGE - 1].cursor.clone());
        Ok(Page::new(entries.into_iter().take(PAGE).map(link)).next(next))
    }

    fn templates() -> Vec<Link> {
        let template = Link::new(format!("{SCHEME}{{path}}"), "document")
            .title("Document")
            .description("The text of a file, by its path in the folder. For a note of an Evernote export, add its number: notes.enex/1.")
            .mime_type(MARKDOWN);
        vec![template]
    }

    fn read(uri: &str) -> Result<Vec<Document>> {
        // A client that fills in the template encodes the slashes too, and may compose Hangul and
        // accents otherwise than the file system does.
        let path = uri::decode(uri.get(SCHEME.len()..).unwrap_or_default())?;
        let index = Index::open()?;
        for spelling in [path.clone(), path.nfc().collect(), path.nfd().collect()] {
            match index.get(&uri_of(&spelling)) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                found => {
                    let text: String = found?
                        .sections
                        .into_iter()
                        .map(|section| section.text)
                        .collect();
                    return Ok(vec![Document::text(uri, MARKDOWN, text)]);
                }
            }
        }
        let notice = index.notice().unwrap_or_default();
        let why = format!("`{path}` was not found. Find its id with search. {notice}");
        Err(Error::not_found(why.trim_end()))
    }
}

fn link(entry: Entry) -> Link {
    let modified = Timestamp::from_second(entry.modified_ms.div_euclid(1000)).unwrap_or_default();
    Link::new(entry.uri, entry.id)
        .title(entry.title)
        .mime_type(MARKDOWN)
        .extra(json!({"annotations": {"lastModified": modified.to_string()}}))
}
