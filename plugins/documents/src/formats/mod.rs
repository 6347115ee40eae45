//! Picks the reader for a file.

pub mod delimited;
mod enex;
mod epub;
mod hangul;
pub mod html;
mod office;
mod opendocument;
mod org;
pub mod pdf;
pub mod picture;
mod rtf;
pub mod sheets;
mod slides;
mod text;

use notedock_sdk::source::Task;

use crate::markdown;
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};

/// What HWP 5, older Office files and locked newer ones start with.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";
const ZIP: &[u8] = b"PK\x03\x04";

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Pdf,
    /// Word, RTF and OpenDocument text, which are often saved under each other's extensions.
    Word,
    Slides,
    Sheets,
    Hangul,
    Html,
    Epub,
    Text,
    Org,
    Evernote,
    Picture,
}

/// Markdown is not here: that is the notes plugin's, which may have the same folder.
const EXTENSIONS: [(Format, &[&str]); 11] = [
    (Format::Pdf, &["pdf"]),
    (Format::Word, &["docx", "docm", "doc", "rtf", "odt"]),
    (Format::Slides, &["pptx", "pptm", "odp"]),
    (
        Format::Sheets,
        &["xlsx", "xlsm", "xls", "ods", "csv", "tsv"],
    ),
    (Format::Hangul, &["hwp", "hwpx"]),
    (Format::Html, &["html", "htm", "xhtml"]),
    (Format::Epub, &["epub"]),
    (Format::Text, &["txt"]),
    (Format::Org, &["org"]),
    (Format::Evernote, &["enex"]),
    (
        Format::Picture,
        &["png", "jpg", "jpeg", "tif", "tiff", "webp", "bmp", "gif"],
    ),
];

impl Format {
    pub fn of(extension: &str) -> Option<Self> {
        let is_own = |own: &&str| own.eq_ignore_ascii_case(extension);
        let found = EXTENSIONS.iter().find(|(_, all)| all.iter().any(is_own));
        found.map(|(format, _)| *format)
    }

    /// The extensions of the formats that are `wanted`.
    pub fn extensions(wanted: impl Fn(Self) -> bool) -> impl Iterator<Item = &'static str> {
        let formats = EXTENSIONS
            .into_iter()
            .filter(move |(format, _)| wanted(*format));
        formats.flat_map(|(_, all)| all).copied()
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
            Self::Word | Self::Slides if opendocument::is_opendocument(&bytes) => {
                opendocument::read(&bytes)?
            }
            Self::Word if bytes.trim_ascii_start().starts_with(b"{\\rt") => rtf::read(&bytes)?,
            Self::Word if office::is_legacy_word(&bytes) => office::legacy_word(&bytes)?,
            Self::Word if html::is_markup(&bytes) => html::read(&bytes)?,
            Self::Word => office::word(&bytes)?,
            Self::Slides => office::slides(&bytes)?,
            Self::Sheets => sheets::read(&bytes)?,
            Self::Hangul => hangul::read(&bytes)?,
            Self::Epub => epub::read(bytes)?,
            Self::Picture => picture::read(&bytes)?,
        };
        match parsed.has_text() {
            true => Ok(vec![parsed]),
            false => Err(Unreadable::NoText),
        }
    }
}
