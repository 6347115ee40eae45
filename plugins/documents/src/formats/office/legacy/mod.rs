//! Word 97-2003, from rwml's model to ours.

mod marks;
mod numbering;
mod properties;

use std::io::{self, Cursor, Read, Write};

use cfb::CompoundFile;
use rwml::{Document, FieldRole, VertAlign};

use crate::binary::u16;
use crate::blocks::{self, Block, Marker};
use crate::inline::{self, Inline, Look, Position};
use crate::parsed::Parsed;
use crate::symbols::{SymbolFont, in_font};
use crate::table::Cell;
use crate::unreadable::{Result, Unreadable};

pub fn is_legacy_word(bytes: &[u8]) -> bool {
    CompoundFile::open(Cursor::new(bytes)).is_ok_and(|file| file.is_stream("WordDocument"))
}

pub fn read(bytes: &[u8]) -> Result<Parsed> {
    let copy = spelt_out(bytes).map_err(Unreadable::damaged)?;
    let document = Document::open(&copy).map_err(|error| match error {
        rwml::Error::Encrypted { .. } => Unreadable::Password,
        rwml::Error::UnsupportedVersion(_) | rwml::Error::Fib(_) => {
            Unreadable::OtherFormat("a Word 6 or Word 95 file")
        }
        rwml::Error::NoText => Unreadable::NoText,
        error => Unreadable::damaged(error),
    })?;
    let mut parsed = Parsed::default();
    blocks::write(convert(document.model().blocks), &mut parsed);
    Ok(parsed)
}

/// A copy of the file, which says what rwml would pass over in a way that it reads.
fn spelt_out(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut file = CompoundFile::open(Cursor::new(bytes.to_vec()))?;
    let mut stream = |name: &str| {
        let mut bytes = Vec::new();
        file.open_stream(name)?
            .read_to_end(&mut bytes)
            .map(|_| bytes)
    };
    let mut main = stream("WordDocument")?;
    let table_name = ["0Table", "1Table"][u16(&main, 0x0A) >> 9 & 1];
    let mut table = stream(table_name).unwrap_or_default();
    marks::translate(&mut main, &table, &stream("Data").unwrap_or_default());
    if numbering::apply(&mut main, &mut table) {
        file.open_stream(table_name)?.write_all(&table)?;
    }
    file.open_stream("WordDocument")?.write_all(&main)?;
    Ok(file.into_inner().into_inner())
}

fn convert(blocks: Vec<rwml::Block>) -> Vec<Block> {
    let cell = |cell: rwml::Cell| Cell {
        content: convert(cell.blocks),
        columns: cell.col_span.into(),
        rows: cell.row_span.into(),
    };
    let block = |block| match block {
        rwml::Block::Paragraph(own) => Some(paragraph(own)),
        rwml::Block::Table(table) => {
            let rows = table.rows.into_iter();
            Some(Block::Table(
                rows.map(|row| row.cells.into_iter().map(cell).collect())
                    .collect(),
            ))
        }
        rwml::Block::Image(_) | rwml::Block::Chart(_) => Some(Block::text(inline::figure(""))),
        _ => None,
    };
    blocks.into_iter().filter_map(block).collect()
}

fn paragraph(rwml::Paragraph { props, runs }: rwml::Paragraph) -> Block {
    let mut text = Inline::default();
    for run in runs {
        let look = Look {
            is_struck: run.props.strike,
            is_hidden: run.props.hidden,
            position: match run.props.vert_align {
                VertAlign::Baseline => Position::Baseline,
                VertAlign::Super => Position::Superscript,
                VertAlign::Sub => Position::Subscript,
            },
        };
        let font = run.props.font.and_then(|name| SymbolFont::named(&name));
        text.push(&in_font(&marks::with_boxes(&run.text), font), look);
        if let Some(image) = run.image {
            text.mark(&inline::figure(&image.alt.unwrap_or_default()), look);
        }
        if let FieldRole::Hyperlink { url } = run.field {
            text.link(&url);
        }
    }
    let marker = props.list.map(|list| Marker {
        depth: list.level.into(),
        label: list.ordered.then_some(list.label),
    });
    let heading = (props.heading_level).or(props.outline_level.and_then(numbering::heading_level));
    Block::paragraph(heading.map(usize::from), marker, text.finish())
}
