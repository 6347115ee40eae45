//! Finds the tables in one column of a page by how their cells line up.

use super::layout::{Band, Strips, gap, spans_of};
use super::lines::rows;
use super::paragraphs::{Block, cell_text, paragraphs};
use super::spans::Span;

/// Rows are at most this far apart.
const ROW_GAP: f32 = 3.0;
/// The lines of one cell are at most this far apart, from baseline to baseline.
const CELL_LEADING: f32 = 1.7;

/// Writes the bands as tables and the paragraphs between them.
pub fn write(bands: &[Band<'_>], blocks: &mut Vec<Block>) {
    let (mut prose, mut start) = (Vec::new(), 0);
    while start < bands.len() {
        let (strips, count) = aligned(&bands[start..]);
        let spans = spans_of(&bands[start..start + count]);
        start += count;
        let strips = strips.without_markers(&spans);
        if strips.len() < 2 {
            prose.extend(spans);
            continue;
        }
        let rows = rows_as_drawn(&spans, &strips).unwrap_or_else(|| rows(&spans));
        let has_cells = |row: &Vec<&Span>| {
            row.iter()
                .any(|span| strips.index_of(span) != strips.index_of(row[0]))
        };
        let height = rows.iter().rposition(has_cells).map_or(0, |last| last + 1);
        if rows.iter().filter(|row| has_cells(row)).count() < 2 {
            // Cells of several lines are still read one by one.
            for row in &rows {
                if has_cells(row) && super::lines::rows(row).len() > 1 {
                    blocks.extend(paragraphs(&std::mem::take(&mut prose)));
                    blocks.extend(strips.divide(row).iter().flat_map(|cell| paragraphs(cell)));
                } else {
                    prose.extend(row);
                }
            }
            continue;
        }
        blocks.extend(paragraphs(&prose));
        let cells = |row: &Vec<&Span>| {
            strips
                .divide(row)
                .iter()
                .map(|cell| cell_text(cell))
                .collect()
        };
        blocks.push(Block::Table(rows[..height].iter().map(cells).collect()));
        prose = rows[height..].concat();
    }
    blocks.extend(paragraphs(&prose));
}

/// The columns that the first bands share, and how many bands those are.
fn aligned(bands: &[Band<'_>]) -> (Strips, usize) {
    let (mut strips, mut count) = (Strips::of(&bands[0]), 1);
    while strips.len() > 1 && count < bands.len() && gap(&bands[count - 1], &bands[count]) < ROW_GAP
    {
        let wider = strips.with(&bands[count]);
        let is_one_cell = Strips::of(&bands[count]).len() == 1;
        let least = if is_one_cell {
            strips.len()
        } else {
            (strips.len() * 2).div_ceil(3).max(2)
        };
        if wider.len() < least {
            break;
        }
        (strips, count) = (wider, count + 1);
    }
    (strips, count)
}

/// A writer draws all the lines of a cell before the next cell, so a row ends where it goes back
/// to the left. None if the rows that this gives are not one under the other.
fn rows_as_drawn<'s>(spans: &[&'s Span], strips: &Strips) -> Option<Vec<Vec<&'s Span>>> {
    let mut drawn = spans.to_vec();
    drawn.sort_by_key(|span| span.order);
    let same_row = |last: &&Span, next: &&Span| {
        let (from, to) = (strips.index_of(last), strips.index_of(next));
        let down = (next.baseline - last.baseline) / next.size;
        to > from && down < 4.0 * CELL_LEADING || to == from && down < CELL_LEADING
    };
    let rows: Vec<Vec<&Span>> = drawn.chunk_by(same_row).map(Vec::from).collect();
    let lowest = |row: &[&Span]| {
        row.iter()
            .map(|span| span.baseline)
            .fold(f32::MIN, f32::max)
    };
    let is_under = |two: &[Vec<&Span>]| {
        let above = lowest(&two[0]);
        two[1].iter().all(|span| span.top() > above)
    };
    // One row of many lines in every cell is a table that was drawn column by column.
    let is_by_column = rows.len() == 1 && strips.len() > 2;
    (!is_by_column && rows.windows(2).all(is_under)).then_some(rows)
}
