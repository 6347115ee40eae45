//! PDF, which holds glyphs at positions and no words, lines or order.
//!
//! hayro reads the file's objects and fonts. For each page, `content` runs the text operators and
//! gives glyphs, `spans` chains them into runs of words, `layout` puts those in reading order and
//! finds columns and tables, and `lines`, `paragraphs` and `wrapping` make text of them.

mod annotations;
mod content;
mod fonts;
mod glyphs;
mod layout;
mod lines;
mod paragraphs;
mod rules;
mod spans;
mod streams;
mod strings;
mod tables;
mod wrapping;

use std::collections::BTreeMap;

use hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

use crate::archive::MAX_IN_MEMORY;
use crate::parsed::{MAX_TEXT, Parsed};
use crate::unreadable::{Result, Unreadable};
use fonts::Fonts;
use paragraphs::{Block, Style};
use streams::Streams;

/// The share of glyphs with no known character that is worth a warning.
const UNMAPPED_TO_WARN: f32 = 0.2;

/// What explains a file with little or no text.
#[derive(Default)]
struct TextCounts {
    glyphs: usize,
    unmapped: usize,
    scanned_pages: usize,
    damaged_pages: usize,
}

pub fn read(bytes: Vec<u8>) -> Result<Parsed> {
    let tail = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(4096)..]);
    let (has_end, is_encrypted) = (tail.contains("%%EOF"), tail.contains("/Encrypt"));
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => Unreadable::Password,
        LoadPdfError::Decryption(_) => Unreadable::Protected,
        // hayro does not pass on that it lacks the password if it had to repair the file first.
        LoadPdfError::Invalid if has_end && is_encrypted => Unreadable::Password,
        LoadPdfError::Invalid => Unreadable::damaged("its pages cannot be found"),
    })?;
    let (mut fonts, mut streams, mut counts) = <(Fonts<'_>, Streams, TextCounts)>::default();
    let (mut pages, mut length) = (Vec::new(), 0);
    for page in pdf.pages().iter() {
        let drawn = content::interpret(page, &mut fonts, &mut streams);
        if streams.is_too_large {
            return Err(Unreadable::UnpacksTooLarge(MAX_IN_MEMORY));
        }
        counts.glyphs += drawn.glyphs.len();
        counts.unmapped += drawn.unmapped;
        counts.scanned_pages += usize::from(drawn.has_picture && drawn.glyphs.is_empty());
        counts.damaged_pages = streams.damaged_pages;
        length += drawn.glyphs.all_text().len();
        let annotations = annotations::annotation_texts(page, &drawn.glyphs);
        let mut blocks = layout::blocks(spans::chain(drawn.glyphs, &drawn.rules));
        blocks.extend(annotations.into_iter().map(Block::Annotation));
        pages.push(blocks);
        if length > MAX_TEXT {
            break;
        }
    }

    let mut parsed = write(pages);
    let (total, metadata) = (pdf.pages().len(), pdf.metadata());
    if !parsed.has_text() {
        return Err(if counts.unmapped > 0 {
            Unreadable::UnmappedFonts
        } else if !has_end {
            Unreadable::damaged("its end is missing")
        } else if counts.damaged_pages > 0 || total == 0 {
            Unreadable::damaged("its pages cannot be read")
        } else {
            Unreadable::NoText
        });
    }
    if let Some(warning) = counts.warning(total, has_end) {
        parsed.warn(warning);
    }
    parsed.title = metadata.title.as_deref().map(strings::decode);
    parsed.author = metadata.author.as_deref().map(strings::decode);
    Ok(parsed)
}

impl TextCounts {
    fn warning(&self, pages: usize, has_end: bool) -> Option<String> {
        let (damaged, scanned) = (self.damaged_pages, self.scanned_pages);
        if damaged > 0 {
            Some(format!("{damaged} of its {pages} pages are damaged"))
        } else if !has_end {
            Some("it is damaged: its end is missing, and text may be too".into())
        } else if scanned * 2 > pages {
            Some(format!(
                "{scanned} of its {pages} pages are only pictures, and there is no OCR"
            ))
        } else if self.unmapped as f32 > UNMAPPED_TO_WARN * (self.glyphs + self.unmapped) as f32 {
            Some("some of its fonts do not say which characters they draw".into())
        } else {
            None
        }
    }
}

/// A heading is told from the body text of the whole file, so this waits for the last page.
fn write(pages: Vec<Vec<Block>>) -> Parsed {
    let mut lengths = BTreeMap::<Style, usize>::new();
    for block in pages.iter().flatten() {
        if let Block::Paragraph { text, style } = block {
            *lengths.entry(*style).or_default() += text.len();
        }
    }
    let body = lengths.into_iter().max_by_key(|(_, length)| *length);
    let body = body.map(|(style, _)| style).unwrap_or_default();
    let mut parsed = Parsed::default();
    for (number, blocks) in (1..).zip(pages) {
        parsed.place(format!("page {number}"));
        for block in blocks {
            match block {
                Block::Paragraph { text, style } => match style.heading_level(&text, body) {
                    Some(level) => parsed.heading(level, &text),
                    None => parsed.paragraph(&text),
                },
                Block::Table(rows) => parsed.table(rows),
                Block::Annotation(text) => parsed.paragraph(&text),
            }
        }
    }
    parsed
}
