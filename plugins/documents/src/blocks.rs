//! The body of a word processor's document or of a slide, in which tables and text can nest.

use crate::parsed::Parsed;
use crate::table::{self, Cell};

/// Outline styles are also used to number whole paragraphs.
const LONGEST_HEADING: usize = 150;

pub enum Block {
    Paragraph(Role, String),
    Table(Vec<Vec<Cell<Vec<Block>>>>),
}

#[derive(Clone, Copy, Default)]
pub enum Role {
    #[default]
    Text,
    /// From 1.
    Heading(usize),
    Item {
        depth: usize,
        number: Option<u32>,
    },
}

pub fn write(blocks: Vec<Block>, parsed: &mut Parsed) {
    for block in blocks {
        match block {
            Block::Paragraph(Role::Heading(level), text)
                if text.chars().count() <= LONGEST_HEADING =>
            {
                parsed.heading(level, &text)
            }
            Block::Paragraph(Role::Item { depth, number }, text) => {
                let marker = number.map_or("-".into(), |number| format!("{number}."));
                parsed.item(depth, &marker, &text);
            }
            Block::Paragraph(_, text) => parsed.paragraph(&text),
            Block::Table(rows) if is_frame(&rows) => {
                (rows.into_iter().flatten()).for_each(|cell| write(cell.content, parsed));
            }
            Block::Table(rows) => {
                let flatten = |cell: Cell<Vec<Block>>| Cell {
                    content: text(&cell.content),
                    columns: cell.columns,
                    rows: cell.rows,
                };
                let rows = rows
                    .into_iter()
                    .map(|row| row.into_iter().map(flatten).collect());
                parsed.table(table::unmerge(rows.collect()));
            }
        }
    }
}

/// A table of one cell, or around other tables, only lays out the page.
fn is_frame(rows: &[Vec<Cell<Vec<Block>>>]) -> bool {
    let mut contents = rows.iter().flatten().flat_map(|cell| &cell.content);
    rows.iter().flatten().count() == 1 || contents.any(|block| matches!(block, Block::Table(_)))
}

/// All of it, with spaces between the parts.
pub fn text(blocks: &[Block]) -> String {
    let own = |block: &Block| match block {
        Block::Paragraph(_, text) => text.clone(),
        Block::Table(rows) => {
            let cells: Vec<_> = rows
                .iter()
                .flatten()
                .map(|cell| text(&cell.content))
                .collect();
            cells.join(" ")
        }
    };
    blocks.iter().map(own).collect::<Vec<_>>().join(" ")
}
