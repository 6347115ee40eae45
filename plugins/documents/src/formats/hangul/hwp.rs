//! The body of an HWP 5 file.

use super::body::{Body, Head, NUMERALS, button};
use super::records::{
    self, BULLET, CHARACTER_SHAPE, CONTROL, EMBEDDED_OBJECT, EQUATION, FORM_OBJECT, LIST,
    NUMBERING, PARAGRAPH, PARAGRAPH_SHAPE, PICTURE, RUNS, Record, TABLE, TEXT, trees,
};
use super::streams::Streams;
use crate::blocks::{self, Block};
use crate::inline::{self, Inline, Look, Position, placeholder};
use crate::numbering::Numerals;
use crate::table::Cell;
use crate::unreadable::{Result, Unreadable};
use crate::xml::MAX_DEPTH;

/// In the text, a control takes this many units.
const CONTROL_LENGTH: usize = 8;

pub fn read(bytes: &[u8], body: &mut Body) -> Result<()> {
    let mut streams = Streams::open(bytes)?;
    let info = streams.info()?;
    let info = records::parse(&info).unwrap_or_default();
    read_shapes(&info, body);
    for number in 0.. {
        let Some(section) = streams.section(number)? else {
            break;
        };
        let records = records::parse(&section)?;
        if records.iter().any(|record| record.level > MAX_DEPTH) {
            return Err(Unreadable::too_deep());
        }
        blocks::write(contents(&records, body), &mut body.parsed);
    }
    Ok(())
}

/// Shapes are numbered from 0 by their order, and numberings and bullets from 1.
fn read_shapes(info: &[Record<'_>], body: &mut Body) {
    let of = |tag| {
        info.iter()
            .filter(move |record| record.tag == tag)
            .enumerate()
    };
    body.heads
        .extend(of(PARAGRAPH_SHAPE).filter_map(|(id, shape)| Some((id, head(shape)?))));
    body.looks
        .extend(of(CHARACTER_SHAPE).map(|(id, shape)| (id, look(shape))));
    let sign = |bullet: &Record<'_>| String::from_utf16_lossy(&[bullet.u16(12) as u16]);
    body.bullets
        .extend(of(BULLET).map(|(index, bullet)| (index + 1, sign(bullet))));
    for (index, numbering) in of(NUMBERING) {
        let mut at = 0;
        let mut levels = numbering_levels(numbering, &mut at, 7, 2);
        let starts_anew = numbering.u16(at - 2 - 7 * 4) > 0;
        levels.extend(numbering_levels(numbering, &mut at, 3, 0));
        body.add_numbering(index + 1, starts_anew, levels);
    }
}

/// Reads `count` levels, skips `gap` bytes, and reads the start of each level.
fn numbering_levels(
    record: &Record<'_>,
    at: &mut usize,
    count: usize,
    gap: usize,
) -> Vec<(Numerals, usize, String)> {
    let mut levels = Vec::new();
    for _ in 0..count {
        levels.push((
            numerals(record.u16(*at) >> 5 & 0x1f),
            1,
            record.string(*at + 12),
        ));
        *at += 14 + 2 * record.u16(*at + 12);
    }
    *at += gap;
    for level in &mut levels {
        level.1 = record.u32(*at);
        *at += 4;
    }
    levels
}

fn numerals(number: usize) -> Numerals {
    NUMERALS
        .get(number)
        .map_or(Numerals::Decimal, |(_, numerals)| *numerals)
}

/// Bits 23 and 24 of a shape's flags say what heads the paragraph, and the next three at what depth.
/// Newer files have the depths from 7 on at the record's end.
fn head(shape: &Record<'_>) -> Option<(Head, usize)> {
    let (bits, id) = (shape.u32(0) >> 23, shape.u16(30));
    let head = [
        None,
        Some(Head::Outline),
        Some(Head::Number(id)),
        Some(Head::Bullet(id)),
    ][bits & 0b11]?;
    Some((head, (bits >> 2 & 0b111).max(shape.u16(54))))
}

fn look(shape: &Record<'_>) -> Look {
    let flags = shape.u32(46);
    let (has_middle_line, has_strike, kind_of_line) = (
        flags >> 2 & 0b11 == 2,
        flags >> 18 & 0b111 != 0,
        flags >> 26 & 0xf,
    );
    Look {
        // Hangul sets the bit on plain text too, with a three-dimensional line that it never draws.
        is_struck: has_middle_line || has_strike && kind_of_line < 13,
        is_hidden: false,
        position: [
            Position::Baseline,
            Position::Superscript,
            Position::Subscript,
            Position::Baseline,
        ][flags >> 15 & 0b11],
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
    let runs = of(RUNS).flat_map(|(runs, _)| {
        (0..runs.data.len() / 8).map(|run| (runs.u32(run * 8), runs.u32(run * 8 + 4)))
    });
    // A section's first paragraph holds its definition, and may be in its outline.
    if let Some((section, _)) = of(CONTROL).find(|(control, _)| name(control) == *b"secd") {
        body.outline = section.u16(18);
    }
    let start = body.start_paragraph(header.u16(8));
    let (mut text, mut attached, mut controls) = (Inline::default(), Vec::new(), of(CONTROL));
    let (mut at, mut runs, mut look) = (0, runs.peekable(), Look::default());
    while let Some(&unit) = units.get(at) {
        while let Some((_, shape)) = runs.next_if(|(start, _)| *start <= at) {
            look = body.look(shape);
        }
        let length = match unit {
            1..=9 | 11 | 12 | 14..=23 => CONTROL_LENGTH,
            0xd800..0xdc00 => 2,
            _ => 1,
        };
        match unit {
            // Each of these has a record of its own, in the same order.
            1..=3 | 11 | 12 | 14..=18 | 21..=23 => {
                if let Some((header, inside)) = controls.next() {
                    text.mark(&control(header, inside, &mut attached, body), look);
                }
            }
            9 | 30 | 31 => text.push(" ", look),
            10 => text.mark("\n", look),
            24 => text.push("-", look),
            32.. => {
                for character in
                    char::decode_utf16(units[at..].iter().take(length).copied()).flatten()
                {
                    text.push(character.encode_utf8(&mut [0; 4]), look);
                }
            }
            _ => {}
        }
        at += length;
    }
    for (header, inside) in controls {
        text.mark(&control(header, inside, &mut attached, body), look);
    }
    attached.insert(0, start.with(text));
    attached
}

/// It is stored backwards.
fn name(control: &Record<'_>) -> [u8; 4] {
    (control.u32(0) as u32).to_be_bytes()
}

/// Gives what stands for it in the text.
fn control(
    header: &Record<'_>,
    inside: &[Record<'_>],
    attached: &mut Vec<Block>,
    body: &mut Body,
) -> String {
    match &name(header) {
        b"fn  " | b"en  " => {
            let content = contents(inside, body);
            return body.footnotes.add(&content);
        }
        // Text with a gloss over it, and characters that are set over each other.
        b"tdut" | b"tcps" => return header.string(4),
        // The first three kinds count pages and notes, and the others captions.
        b"atno" if (3..=5).contains(&(header.u16(4) & 0xf)) => {
            return numerals(header.u16(4) >> 4 & 0xff).write(header.u16(8) as u32);
        }
        b"tbl " => {
            attached.extend(table(inside, body));
            return " ".into();
        }
        b"tcmt" => return inline::hidden(&blocks::text(&contents(inside, body))),
        _ => attached.extend(contents(inside, body)),
    }
    objects(inside)
}

/// The marks of the pictures, equations and form controls in a control, outside its paragraphs.
fn objects(records: &[Record<'_>]) -> String {
    let own = |(record, inside): (&Record<'_>, _)| match record.tag {
        PARAGRAPH => String::new(),
        EQUATION => placeholder("equation", &record.string(4)),
        PICTURE => inline::figure(""),
        EMBEDDED_OBJECT => placeholder("embedded object", ""),
        FORM_OBJECT => form_control(&String::from_utf16_lossy(&record.units())),
        _ => objects(inside),
    };
    trees(records).map(own).collect()
}

/// Its properties are text, as in `Caption:wstring:3:Yes Value:int:1`.
fn form_control(properties: &str) -> String {
    let string = |name: &str| {
        let key = format!("{name}:wstring:");
        let is_whole = |(at, _): &(usize, &str)| {
            !properties[..*at].ends_with(|c: char| c.is_ascii_alphabetic())
        };
        let rest = &properties[properties.match_indices(&key).find(is_whole)?.0 + key.len()..];
        let (length, text) = rest.split_once(':')?;
        Some(notedock_text::first_chars(text, length.parse().ok()?))
    };
    match properties.split_once("Value:int:") {
        Some((_, state)) if properties.contains("TriState") => button(
            state.starts_with('1'),
            string("Caption").unwrap_or_default(),
        ),
        _ if string("PasswordChar").is_some_and(|sign| !sign.is_empty()) => String::new(),
        _ => format!(
            " {} ",
            string("Text").or(string("Caption")).unwrap_or_default()
        ),
    }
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
