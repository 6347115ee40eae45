//! Word, PowerPoint and Excel.
//!
//! undoc reads the bodies of documents and slides, which `body` converts, and calamine the cells of
//! `sheets`. What they leave out lies in parts of its own, which `package` finds: comments, SmartArt,
//! a slide's notes and a sheet's text boxes. `markup` rewrites what undoc would misread.

mod body;
mod markup;
mod package;
mod sheets;

use undoc::docx::DocxParser;
use undoc::pptx::PptxParser;

use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};
use package::Package;
pub use sheets::read as sheets;

pub fn word(bytes: Vec<u8>) -> Result<Parsed> {
    let mut package = Package::open(&bytes)?;
    let side_texts = package.side_texts(&package.main.clone());
    let copy = package.without_media("word/document.xml")?;
    drop(bytes);
    let document = DocxParser::from_bytes(copy).and_then(|mut parser| parser.parse());
    let document = document.map_err(Unreadable::damaged)?;
    let mut parsed = described(document.metadata);
    for section in document.sections {
        body::write(section, &mut parsed);
    }
    side_texts.iter().for_each(|text| parsed.paragraph(text));
    Ok(parsed)
}

pub fn slides(bytes: Vec<u8>) -> Result<Parsed> {
    let mut package = Package::open(&bytes)?;
    let parts = package.listed("sldId")?;
    let side_texts: Vec<_> = parts.iter().map(|part| package.side_texts(part)).collect();
    let copy = package.without_media("ppt/presentation.xml")?;
    drop(bytes);
    let document = PptxParser::from_bytes(copy).and_then(|mut parser| parser.parse());
    let document = document.map_err(Unreadable::damaged)?;
    let mut parsed = described(document.metadata);
    for slide in document.sections {
        let index = slide.index;
        parsed.end_heading();
        parsed.place(format!("slide {}", index + 1));
        body::write(slide, &mut parsed);
        (side_texts.get(index).into_iter().flatten()).for_each(|text| parsed.paragraph(text));
    }
    Ok(parsed)
}

fn described(metadata: undoc::Metadata) -> Parsed {
    let mut parsed = Parsed::default();
    (parsed.title, parsed.author) = (metadata.title, metadata.author);
    parsed
}
