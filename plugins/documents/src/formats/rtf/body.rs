//! Gathers the paragraphs and cells of an RTF file into blocks.

use crate::blocks::{Block, Marker, Rows};
use crate::inline::Inline;
use crate::table::Cell;

/// How a row defines one of its cells.
#[derive(Clone, Copy, Default)]
pub struct CellDefinition {
    /// Its right edge, in twentieths of a point.
    pub right: i32,
    pub joins_above: bool,
    pub joins_left: bool,
}

#[derive(Default)]
struct Table {
    rows: Vec<Vec<(CellDefinition, Vec<Block>)>>,
    row: Vec<Vec<Block>>,
    cell: Vec<Block>,
}

/// The main text, or that of a note.
#[derive(Default)]
pub struct Body {
    pub text: Inline,
    /// The number or bullet that the writer spelled out for the current paragraph.
    pub label: String,
    blocks: Vec<Block>,
    /// Those that are open, the outermost first.
    tables: Vec<Table>,
}

impl Body {
    /// `nesting` is the number of tables that the paragraph lies in.
    pub fn end_paragraph(&mut self, heading: Option<usize>, depth: usize, nesting: usize) {
        let (text, label) = (
            std::mem::take(&mut self.text).finish(),
            std::mem::take(&mut self.label),
        );
        let marker = match label.trim() {
            "" => None,
            label
                if label != "o"
                    && label.contains(char::is_alphanumeric)
                    && !label.starts_with("[symbol") =>
            {
                Some(Marker {
                    depth,
                    label: Some(label.into()),
                })
            }
            sign => Some(Marker::bullet(depth, sign)),
        };
        self.close_tables(nesting);
        self.tables.resize_with(nesting, Table::default);
        self.add(Block::paragraph(heading, marker, text));
    }

    fn add(&mut self, block: Block) {
        self.tables
            .last_mut()
            .map_or(&mut self.blocks, |table| &mut table.cell)
            .push(block);
    }

    pub fn end_cell(&mut self) {
        if let Some(Table { row, cell, .. }) = self.tables.last_mut() {
            row.push(std::mem::take(cell));
        }
    }

    pub fn end_row(&mut self, definitions: &[CellDefinition]) {
        if let Some(Table { rows, row, .. }) = self.tables.last_mut() {
            let definitions = definitions
                .iter()
                .copied()
                .chain(std::iter::repeat(CellDefinition::default()));
            rows.push(definitions.zip(std::mem::take(row)).collect());
        }
    }

    fn close_tables(&mut self, nesting: usize) {
        while self.tables.len() > nesting
            && let Some(table) = self.tables.pop()
        {
            self.add(Block::Table(merged(table.rows)));
            (table.row.into_iter().flatten().chain(table.cell)).for_each(|block| self.add(block));
        }
    }

    pub fn finish(mut self) -> Vec<Block> {
        self.end_paragraph(None, 0, 0);
        self.blocks
    }
}

/// A cell spans as many columns as it has edges of other rows' cells inside it.
fn merged(rows: Vec<Vec<(CellDefinition, Vec<Block>)>>) -> Rows {
    const SAME_EDGE: i32 = 40;
    let mut edges = Vec::from_iter(rows.iter().flatten().map(|(own, _)| own.right));
    edges.sort_unstable();
    edges.dedup_by(|next, last| next.saturating_sub(*last) < SAME_EDGE);
    let (mut table, mut above) = (Rows::new(), vec![None::<(usize, usize)>; edges.len() + 1]);
    for row in rows {
        let (mut cells, mut column) = (Vec::<Cell<Vec<Block>>>::new(), 0);
        for (own, content) in row {
            let columns = edges
                .partition_point(|edge| *edge <= own.right)
                .saturating_sub(column)
                .max(1);
            let first = &mut above[column.min(edges.len())];
            match (*first, cells.last_mut()) {
                (_, Some(left)) if own.joins_left => left.columns += columns,
                (Some((row, index)), _) if own.joins_above && row < table.len() => {
                    table[row][index].rows += 1
                }
                _ => {
                    *first = Some((table.len(), cells.len()));
                    cells.push(Cell {
                        content,
                        columns,
                        rows: 1,
                    });
                }
            }
            column += columns;
        }
        table.push(cells);
    }
    table
}
