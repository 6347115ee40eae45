//! Word 97-2003, from rwml's model to ours.

mod marks;

use rwml::{Document, FieldRole, VertAlign};

use crate::blocks::{self, Block, Marker, Role};
use crate::inline::{self, Inline, Look, Position};
use crate::parsed::Parsed;
use crate::symbols::{SymbolFont, in_font};
use crate::table::Cell;
use crate::unreadable::{Result, Unreadable};

/// How far ahead in the plain text a paragraph is looked for.
const MOST_LINES_OF_A_TABLE: usize = 500;
const LONGEST_LABEL: usize = 24;

pub fn is_legacy_word(bytes: &[u8]) -> bool {
    cfb::CompoundFile::open(std::io::Cursor::new(bytes))
        .is_ok_and(|file| file.is_stream("WordDocument"))
}

pub fn read(bytes: &[u8]) -> Result<Parsed> {
    let marked = marks::translate(bytes).map_err(Unreadable::damaged)?;
    let document = Document::open(&marked).map_err(|error| match error {
        rwml::Error::Encrypted { .. } => Unreadable::Password,
        rwml::Error::UnsupportedVersion(_) | rwml::Error::Fib(_) => {
            Unreadable::OtherFormat("a Word 6 or Word 95 file")
        }
        rwml::Error::NoText => Unreadable::NoText,
        error => Unreadable::damaged(error),
    })?;
    let mut parsed = Parsed::default();
    let mut content = convert(document.model().blocks);
    number_headings(&mut content, &document.main_text());
    blocks::write(content, &mut parsed);
    Ok(parsed)
}

/// rwml's model has no labels for headings, but its plain text has.
fn number_headings(content: &mut [Block], plain: &str) {
    let mut lines = plain.lines();
    for block in content {
        let Block::Paragraph(role, text) = block else {
            continue;
        };
        let mut ahead = lines.clone();
        let label = ahead.by_ref().take(MOST_LINES_OF_A_TABLE).find_map(|line| {
            let label = line
                .trim()
                .strip_suffix(text.trim())
                .filter(|_| !text.trim().is_empty())?;
            (label.len() < LONGEST_LABEL).then_some(label.trim())
        });
        if let Some(label) = label {
            lines = ahead;
            if matches!(role, Role::Heading(_)) {
                *text = format!("{label} {text}");
            }
        }
    }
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
    Block::paragraph(props.heading_level.map(usize::from), marker, text.finish())
}
