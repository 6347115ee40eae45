//! OpenDocument: text, presentations and spreadsheets.
//!
//! All three use the same paragraphs, lists and tables, which `text` reads with the help of `styles`.
//! calamine reads only the values of a spreadsheet, without what its cells show or hide, so `sheets`
//! reads those here.

mod sheets;
mod styles;
mod text;

use super::sheets::Sheet;
use super::slides::{self, Shape, in_reading_order};
use crate::archive::Archive;
use crate::blocks::{self, Block};
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};
use crate::xml::{Element, Tree, Xml};
use text::Reader;

pub fn is_opendocument(bytes: &[u8]) -> bool {
    Archive::open(bytes)
        .is_ok_and(|archive| archive.names().iter().any(|name| name == "content.xml"))
}

/// Calls `body` with the element that holds the text, the slides or the sheets.
fn open<T>(
    bytes: &[u8],
    body: impl for<'x> FnOnce(&mut Reader, &mut Xml<'x>, Element<'x>, Parsed) -> Result<T>,
) -> Result<T> {
    let mut archive = Archive::open(bytes)?;
    let mut part = |name| Ok(archive.text(name)?.unwrap_or_default());
    if part("META-INF/manifest.xml")?.contains("encryption-data") {
        return Err(Unreadable::Password);
    }
    let (mut reader, mut parsed) = (Reader::default(), Parsed::default());
    if let Ok(meta) = Tree::parse(&part("meta.xml")?) {
        parsed.title = meta.find("title").map(Tree::text);
        parsed.author = meta
            .find("initial-creator")
            .or(meta.find("creator"))
            .map(Tree::text);
    }
    if let Ok(shared) = Tree::parse(&part("styles.xml")?) {
        shared.children().for_each(|group| reader.styles.add(group));
        reader.read_margins(&shared);
    }
    let content = part("content.xml")?;
    let (mut xml, root) = Xml::open(&content)?;
    while let Some(element) = xml.element_in(&root)? {
        match element.name() {
            "body" => {}
            "text" | "presentation" | "spreadsheet" | "drawing" => {
                return body(&mut reader, &mut xml, element, parsed);
            }
            _ => reader.styles.add(&xml.tree(element)?),
        }
    }
    Err(Unreadable::damaged("it has no body"))
}

pub fn read(bytes: &[u8]) -> Result<Parsed> {
    open(bytes, |reader, xml, body, mut parsed| {
        if body.name() == "spreadsheet" {
            super::sheets::write(sheets::read(reader, xml, &body)?, &mut parsed);
            return Ok(parsed);
        }
        let [headers, footers] = if body.name() == "text" {
            std::mem::take(&mut reader.margins)
        } else {
            Default::default()
        };
        blocks::write(headers, &mut parsed);
        let mut number = 0;
        while !parsed.is_full()
            && let Some(element) = xml.element_in(&body)?
        {
            let tree = xml.tree(element)?;
            if tree.name() == "page" {
                number += 1;
                slides::write(
                    number,
                    reader.styles.hides(&tree),
                    slide(reader, &tree),
                    &mut parsed,
                );
            } else {
                blocks::write(reader.block(&tree), &mut parsed);
            }
        }
        blocks::write(footers, &mut parsed);
        std::mem::take(&mut reader.footnotes).write(&mut parsed);
        Ok(parsed)
    })
}

pub fn sheets(bytes: &[u8]) -> Result<Vec<Sheet>> {
    open(bytes, |reader, xml, body, _| {
        sheets::read(reader, xml, &body)
    })
}

fn slide(reader: &mut Reader, page: &Tree<'_>) -> Vec<Block> {
    let (mut shapes, mut remarks) = (Vec::new(), Vec::new());
    for element in page
        .children()
        .filter(|one| !one.is("class", "page-number"))
    {
        let (mut blocks, is_title) = (reader.block(element), element.is("class", "title"));
        match element.name() {
            "notes" => {
                let frames = element
                    .children()
                    .filter(|frame| frame.is("class", "notes"));
                let text = blocks::text(
                    &frames
                        .flat_map(|frame| reader.block(frame))
                        .collect::<Vec<_>>(),
                );
                remarks.extend(
                    (!text.trim().is_empty()).then(|| Block::text(format!("Notes: {text}"))),
                );
            }
            _ => {
                if is_title {
                    blocks = vec![Block::paragraph(Some(1), None, blocks::text(&blocks))];
                }
                let points = |name| points(&element.attribute(name)?);
                shapes.push(Shape {
                    is_title,
                    corner: points("x").zip(points("y")),
                    blocks,
                });
            }
        }
    }
    in_reading_order(shapes)
        .into_iter()
        .chain(remarks)
        .collect()
}

/// From a length such as `2.5cm`.
fn points(length: &str) -> Option<f64> {
    let units = [
        ("cm", 28.35),
        ("mm", 2.835),
        ("in", 72.0),
        ("pt", 1.0),
        ("pc", 12.0),
        ("px", 0.75),
    ];
    units
        .into_iter()
        .find_map(|(unit, size)| Some(length.strip_suffix(unit)?.parse::<f64>().ok()? * size))
}
