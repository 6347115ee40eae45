//! Picks the reader for a file.

mod enex;
mod epub;
mod hangul;
mod html;
mod office;
mod org;
mod pdf;
mod text;

use notedock_sdk::source::Task;

use crate::markdown;
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};

/// What HWP 5, older Office files and locked newer ones start with.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Pdf,
    Word,
    Slides,
    Sheets,
    Hangul,
    Html,
    Epub,
    Text,
    Org,
    Evernote,
}

/// Markdown is not here: that is the notes plugin's, which may have the same folder.
pub const EXTENSIONS: [(&str, Format); 16] = [
    ("pdf", Format::Pdf),
    ("docx", Format::Word),
    ("docm", Format::Word),
    ("pptx", Format::Slides),
    ("pptm", Format::Slides),
    ("xlsx", Format::Sheets),
    ("xlsm", Format::Sheets),
    ("hwp", Format::Hangul),
    ("hwpx", Format::Hangul),
    ("html", Format::Html),
    ("htm", Format::Html),
    ("xhtml", Format::Html),
    ("epub", Format::Epub),
    ("txt", Format::Text),
    ("org", Format::Org),
    ("enex", Format::Evernote),
];

impl Format {
    pub fn of(extension: &str) -> Option<Self> {
        let found = EXTENSIONS
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(extension));
        found.map(|(_, format)| *format)
    }

    /// The title inside a PDF or an Office file is too often that of a template.
    pub fn has_reliable_title(self) -> bool {
        matches!(self, Self::Html | Self::Epub | Self::Org | Self::Evernote)
    }

    pub fn tasks(self, parsed: &Parsed) -> Vec<Task> {
        match self {
            Self::Org => markdown::tasks(&parsed.sections, org::task),
            _ => markdown::tasks(&parsed.sections, |_| None),
        }
    }

    /// Only an Evernote export gives other than one document.
    pub fn read(self, bytes: Vec<u8>) -> Result<Vec<Parsed>> {
        let parsed = match self {
            Self::Text => return Ok(vec![text::read(&bytes)?]),
            Self::Org => return Ok(vec![org::read(&bytes)?]),
            Self::Html => return Ok(vec![html::read(&bytes)?]),
            _ if bytes.is_empty() => return Err(Unreadable::damaged("it is empty")),
            Self::Evernote => return enex::read(&bytes),
            Self::Pdf => pdf::read(bytes)?,
            Self::Word => office::word(bytes)?,
            Self::Slides => office::slides(bytes)?,
            Self::Sheets => office::sheets(&bytes)?,
            Self::Hangul => hangul::read(&bytes)?,
            Self::Epub => epub::read(bytes)?,
        };
        match parsed.has_text() {
            true => Ok(vec![parsed]),
            false => Err(Unreadable::NoText),
        }
    }
}
