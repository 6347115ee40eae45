//! PDF, which holds glyphs at positions and no words, lines or order.
//!
//! hayro reads the file's objects and fonts. For each page, `content` runs the operators and gives glyphs
//! and a `drawing`, and `page` does the rest: `spans` chains the glyphs into runs of words, `tables` finds
//! the tables, `layout` puts everything in reading order, and `lines`, `paragraphs` and `wrapping` make
//! text of it. `tags` reads what the file says of its own structure, and `render` draws a page.

mod annotations;
mod content;
mod drawing;
mod fonts;
mod glyphs;
mod layout;
mod lines;
mod page;
mod paragraphs;
pub mod render;
mod rules;
mod spans;
mod streams;
mod strings;
mod tables;
mod tags;
mod wrapping;

use std::collections::BTreeMap;

use hayro_font::kurbo::Rect;
use hayro_syntax::object::ObjectIdentifier;
use hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use rustc_hash::FxHashMap;

use crate::archive::MAX_IN_MEMORY;
use crate::parsed::{MAX_TEXT, Parsed};
use crate::unreadable::{Result, Unreadable};
use fonts::Fonts;
use paragraphs::{Block, Style};
use streams::Streams;
use tags::Bookmark;

const SCANNED_PAGE: &str = "[scanned page]";
/// The share of glyphs with no known character that is worth a warning.
const UNMAPPED_TO_WARN: f32 = 0.2;

struct Page {
    id: Option<ObjectIdentifier>,
    blocks: Vec<Block>,
    is_scan: bool,
}

fn tail(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(4096)..])
}

fn open(bytes: Vec<u8>) -> Result<Pdf> {
    let is_encrypted = ["%%EOF", "/Encrypt"]
        .iter()
        .all(|sign| tail(&bytes).contains(sign));
    Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => Unreadable::Password,
        LoadPdfError::Decryption(_) => Unreadable::Protected,
        // hayro does not pass on that it lacks the password if it had to repair the file first.
        LoadPdfError::Invalid if is_encrypted => Unreadable::Password,
        LoadPdfError::Invalid => Unreadable::damaged("its pages cannot be found"),
    })
}

pub fn read(bytes: Vec<u8>) -> Result<Parsed> {
    let has_end = tail(&bytes).contains("%%EOF");
    let pdf = open(bytes)?;
    let (mut fonts, mut streams, mut tags) =
        (Fonts::default(), Streams::default(), tags::read(&pdf));
    let (mut pages, mut length, mut glyphs, mut unmapped) = (Vec::new(), 0, 0, 0);
    for page in pdf.pages().iter() {
        let (id, (width, height)) = (page.raw().obj_id(), page.render_dimensions());
        let (tags, paper) = (
            id.and_then(|id| tags.remove(&id)).unwrap_or_default(),
            Rect::new(0.0, 0.0, width.into(), height.into()),
        );
        let drawn = content::interpret(page, &tags, &mut fonts, &mut streams);
        if streams.is_too_large {
            return Err(Unreadable::UnpacksTooLarge(MAX_IN_MEMORY));
        }
        (glyphs, unmapped) = (glyphs + drawn.glyphs.len(), unmapped + drawn.unmapped);
        length += drawn.glyphs.all_text().len();
        let (annotations, is_scan) = (
            annotations::annotation_texts(page, &drawn.glyphs),
            page::is_scan(&drawn, paper),
        );
        let mut blocks = page::blocks(drawn, &tags, paper, !is_scan);
        blocks.extend(annotations.into_iter().map(Block::Remark));
        pages.push(Page {
            id,
            blocks,
            is_scan,
        });
        if length > MAX_TEXT {
            break;
        }
    }

    let mut parsed = write(pages, tags::bookmarks(&pdf));
    let (total, damaged, metadata) = (pdf.pages().len(), streams.damaged_pages, pdf.metadata());
    if !parsed.has_text() {
        return Err(if !has_end {
            Unreadable::damaged("its end is missing")
        } else if damaged > 0 || total == 0 {
            Unreadable::damaged("its pages cannot be read")
        } else {
            Unreadable::NoText
        });
    }
    if damaged > 0 {
        parsed.warn(format!("{damaged} of its {total} pages are damaged"));
    } else if !has_end {
        parsed.warn("it is damaged: its end is missing, and text may be too");
    } else if unmapped as f32 > UNMAPPED_TO_WARN * (glyphs + unmapped) as f32 {
        parsed.warn("its fonts do not say which characters they draw, in some or all of its text");
    }
    parsed.title = metadata.title.as_deref().map(strings::decode);
    parsed.author = metadata.author.as_deref().map(strings::decode);
    Ok(parsed)
}

/// A heading is told from the body text of the whole file, so this waits for the last page.
fn write(pages: Vec<Page>, mut bookmarks: FxHashMap<String, Vec<Bookmark>>) -> Parsed {
    let mut lengths = BTreeMap::<Style, usize>::new();
    for block in pages.iter().flat_map(|page| &page.blocks) {
        if let Block::Paragraph { text, style } = block {
            *lengths.entry(*style).or_default() += text.len();
        }
    }
    let body = lengths.into_iter().max_by_key(|(_, length)| *length);
    let body = body.map(|(style, _)| style).unwrap_or_default();
    let mut parsed = Parsed::default();
    for (number, page) in (1..).zip(pages) {
        parsed.place(format!("page {number}"));
        if page.is_scan {
            parsed.end_heading();
            parsed.scan(SCANNED_PAGE);
        }
        let mut bookmarked = |text: &str| {
            let named = (text.len() < 500 && !bookmarks.is_empty())
                .then(|| bookmarks.get_mut(&tags::letters(text)))??;
            let index = named
                .iter()
                .position(|one| one.page.is_none() || one.page == page.id)?;
            Some(named.remove(index).level)
        };
        for block in page.blocks {
            match block {
                Block::Paragraph { text, style } => {
                    match bookmarked(&text).or_else(|| style.heading_level(&text, body)) {
                        Some(level) => parsed.heading(level, &text),
                        None => parsed.paragraph(&text),
                    }
                }
                Block::Table(rows) => parsed.table(rows),
                Block::Remark(text) => parsed.paragraph(&text),
                Block::Placeholder(_) => {}
            }
        }
    }
    parsed
}
