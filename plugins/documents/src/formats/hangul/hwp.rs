//! The body of an HWP 5 file.

use super::records::{
    self, CONTROL, EQUATION, LIST, PARAGRAPH, PARAGRAPH_SHAPE, Record, TABLE, TEXT, trees,
};
use super::streams::Streams;
use super::{Body, MAX_DEPTH, too_deep};
use crate::blocks::{self, Block, Role};
use crate::table::Cell;
use crate::unreadable::Result;

/// In the text, a control takes this many units.
const CONTROL_LENGTH: usize = 8;

pub fn read(bytes: &[u8], body: &mut Body) -> Result<()> {
    let mut streams = Streams::open(bytes)?;
    let info = streams.info()?;
    let info = records::parse(&info).unwrap_or_default();
    let shapes = info.iter().filter(|record| record.tag == PARAGRAPH_SHAPE);
    body.roles = shapes.map(role).collect();
    for number in 0.. {
        let Some(section) = streams.section(number)? else {
            break;
        };
        let records = records::parse(&section)?;
        if records.iter().any(|record| record.level > MAX_DEPTH) {
            return Err(too_deep());
        }
        blocks::write(contents(&records, body), &mut body.parsed);
    }
    Ok(())
}

/// Bits 23 and 24 of a shape's flags say what heads the paragraph, and the next three at what level.
fn role(shape: &Record<'_>) -> Role {
    let bits = shape.u16(2) >> 7;
    match (bits & 0b11, bits >> 2 & 0b111) {
        (0, _) => Role::Text,
        (1, depth) => Role::Heading(depth + 1),
        (_, depth) => Role::Item {
            depth,
            number: None,
        },
    }
}

/// The paragraphs among the records, however deep in shapes and groups.
fn contents(records: &[Record<'_>], body: &mut Body) -> Vec<Block> {
    let own = |(record, inside): (&Record<'_>, _)| match record.tag {
        PARAGRAPH => paragraph(record, inside, body),
        _ => contents(inside, body),
    };
    trees(records).flat_map(own).collect()
}

fn paragraph(header: &Record<'_>, inside: &[Record<'_>], body: &mut Body) -> Vec<Block> {
    let of = |tag| trees(inside).filter(move |(record, _)| record.tag == tag);
    let units: Vec<u16> = of(TEXT).flat_map(|(text, _)| text.units()).collect();
    let (mut text, mut attached, mut controls) = (Vec::new(), Vec::new(), of(CONTROL));
    let mut at = 0;
    while let Some(&unit) = units.get(at) {
        at += if matches!(unit, 1..=9 | 11 | 12 | 14..=23) {
            CONTROL_LENGTH
        } else {
            1
        };
        match unit {
            // Each of these has a record of its own, in the same order.
            1..=3 | 11 | 12 | 14..=18 | 21..=23 => {
                if let Some((header, inside)) = controls.next() {
                    text.extend(control(header, inside, &mut attached, body).encode_utf16());
                }
            }
            9 | 30 | 31 => text.push(b' '.into()),
            10 => text.push(b'\n'.into()),
            24 => text.push(b'-'.into()),
            32.. => text.push(unit),
            _ => {}
        }
    }
    for (header, inside) in controls {
        text.extend(control(header, inside, &mut attached, body).encode_utf16());
    }
    let own = Block::Paragraph(body.role(header.u16(8)), String::from_utf16_lossy(&text));
    attached.insert(0, own);
    attached
}

/// Gives what stands for it in the text.
fn control(
    header: &Record<'_>,
    inside: &[Record<'_>],
    attached: &mut Vec<Block>,
    body: &mut Body,
) -> String {
    // The name is stored backwards.
    let name = header
        .data
        .first_chunk()
        .map(|name| u32::from_le_bytes(*name).to_be_bytes());
    match &name.unwrap_or_default() {
        b"fn  " | b"en  " => {
            let content = contents(inside, body);
            return body.add_footnote(&content);
        }
        // Text with a gloss over it, and characters that are set over each other.
        b"tdut" | b"tcps" => return header.string(4),
        b"tbl " => {
            attached.extend(table(inside, body));
            return " ".into();
        }
        _ => attached.extend(contents(inside, body)),
    }
    let equation = trees(inside).find(|(record, _)| record.tag == EQUATION);
    equation.map_or(String::new(), |(equation, _)| {
        format!(" {} ", equation.string(4).trim())
    })
}

/// Its caption comes before the table's own record, and its cells after that.
fn table(inside: &[Record<'_>], body: &mut Body) -> Vec<Block> {
    let (mut caption, mut rows) = (Vec::new(), Vec::<Vec<Cell<Vec<Block>>>>::new());
    let (mut in_cells, mut row_number) = (false, None);
    for (record, inside) in trees(inside) {
        match record.tag {
            TABLE => in_cells = true,
            LIST if in_cells => {
                let cell = Cell {
                    content: Vec::new(),
                    columns: record.u16(12),
                    rows: record.u16(14),
                };
                // A row that cells from above fill wholly has no record, but counts in their spans.
                let number = record.u16(10);
                let new_rows = row_number
                    .replace(number)
                    .map_or(1, |last| number.saturating_sub(last));
                rows.resize_with(rows.len() + new_rows.min(64), Vec::new);
                rows.last_mut()
                    .expect("the first cell starts a row")
                    .push(cell);
            }
            PARAGRAPH => {
                let cell = rows.last_mut().and_then(|row| row.last_mut());
                let content = cell.map_or(&mut caption, |cell| &mut cell.content);
                content.extend(paragraph(record, inside, body));
            }
            _ => {}
        }
    }
    caption.push(Block::Table(rows));
    caption
}
