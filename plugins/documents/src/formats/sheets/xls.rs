//! Excel 95 to 2003. calamine reads the values, and the records that say how they show are read here.

use std::io::{Cursor, Read};

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xls, XlsError};
use cfb::CompoundFile;
use rustc_hash::FxHashMap;

use super::numbers::Style;
use super::{NumberFormat, Sheet};
use crate::binary::u16;
use crate::blocks::Block;
use crate::formats::office::explain_compound;
use crate::inline::placeholder;
use crate::table::Area;
use crate::unreadable::{Result, Unreadable};

const FORMULA: usize = 0x06;
const END: usize = 0x0a;
const COMMENT: usize = 0x1c;
const FONT: usize = 0x31;
const COLUMNS: usize = 0x7d;
const SHEET: usize = 0x85;
const SHORT_NUMBERS: usize = 0xbd;
const STYLE: usize = 0xe0;
const SHARED_STRING: usize = 0xfd;
const NUMBER: usize = 0x203;
const STRING: usize = 0x204;
const ROW: usize = 0x208;
const SHORT_NUMBER: usize = 0x27e;
const NUMBER_FORMAT: usize = 0x41e;
const START: usize = 0x809;
const VERSION_97: usize = 0x600;

/// Excel 4 and older have records with no compound file around them.
pub fn is_bare(bytes: &[u8]) -> bool {
    matches!(bytes, [0x09, 0 | 2 | 4 | 8, _, 0, ..])
}

pub fn read(bytes: &[u8]) -> Result<Vec<Sheet>> {
    if is_bare(bytes) {
        return Err(Unreadable::OtherFormat("an Excel 4 file"));
    }
    let stream = workbook_stream(bytes).ok_or_else(|| explain_compound(bytes))?;
    let mut workbook = Xls::new(Cursor::new(bytes)).map_err(|error| match error {
        XlsError::Password => Unreadable::Password,
        error => Unreadable::damaged(error),
    })?;
    let (styles, is_1904, plain) = (styles(&stream), workbook.has_1904_epoch(), Style::default());
    let starts = records(&stream)
        .filter(|(kind, _)| *kind == SHEET)
        .map(|(_, data)| u16(data, 0) | u16(data, 2) << 16);
    let starts = starts.chain(std::iter::repeat(usize::MAX));
    let mut sheets = Vec::new();
    for (about, start) in workbook.sheets_metadata().to_vec().into_iter().zip(starts) {
        let mut sheet = Sheet::new(about.name);
        sheet.is_hidden = about.visible != SheetVisible::Visible;
        let style_of = layout(stream.get(start..).unwrap_or_default(), &mut sheet);
        match workbook.worksheet_range(&sheet.name) {
            _ if about.typ == SheetType::ChartSheet => {
                sheet.attached.push(Block::text(placeholder("chart", "")))
            }
            Ok(range) => {
                let (top, left) = range.start().unwrap_or_default();
                for (row, column, data) in range.used_cells() {
                    let position = (top as usize + row, left as usize + column);
                    let style = style_of
                        .get(&position)
                        .and_then(|index| styles.get(*index))
                        .unwrap_or(&plain);
                    let (shown, value) = style.format.cell(&borrowed(data), is_1904);
                    sheet.push(position, &shown, value, style.is_struck);
                }
            }
            Err(error) => sheet.damage = Some(error.to_string()),
        }
        let merged = workbook
            .merge_cells_by_sheet_name(&sheet.name)
            .unwrap_or_default();
        sheet.merged.extend(merged.iter().map(|area| Area {
            rows: area.start.0 as usize..area.end.0 as usize + 1,
            columns: area.start.1 as usize..area.end.1 as usize + 1,
        }));
        sheets.push(sheet);
    }
    Ok(sheets)
}

fn borrowed(data: &Data) -> DataRef<'_> {
    match data {
        Data::Int(whole) => DataRef::Int(*whole),
        Data::Float(real) => DataRef::Float(*real),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
            DataRef::SharedString(text)
        }
        Data::Bool(is_true) => DataRef::Bool(*is_true),
        Data::DateTime(time) => DataRef::DateTime(*time),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}

/// None for a compound file of another kind. It is empty if only calamine can open the file.
fn workbook_stream(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut stream = Vec::new();
    if let Ok(mut file) = CompoundFile::open(Cursor::new(bytes)) {
        let name = ["Workbook", "Book"]
            .into_iter()
            .find(|name| file.is_stream(name))?;
        file.open_stream(name)
            .ok()?
            .take(bytes.len() as u64)
            .read_to_end(&mut stream)
            .ok();
    }
    Some(stream)
}

/// Zero past the end.
/// The kind and the data of each record of the workbook's head, or of one sheet with its charts.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut depth = 0;
    std::iter::from_fn(move || {
        let header = stream.split_off(..4)?;
        let (kind, data) = (u16(header, 0), stream.split_off(..u16(header, 2))?);
        depth += i32::from(kind == START) - i32::from(kind == END);
        (depth > 0).then_some((kind, data))
    })
}

fn styles(stream: &[u8]) -> Vec<Style> {
    let of = |wanted| {
        records(stream)
            .filter(move |(kind, _)| *kind == wanted)
            .map(|(_, data)| data)
    };
    let is_97 = of(START)
        .next()
        .is_some_and(|data| u16(data, 0) == VERSION_97);
    let code = |data: &[u8]| match (
        is_97,
        data.get(if is_97 { 5 } else { 3 }..).unwrap_or_default(),
    ) {
        (true, text) if u16(data, 4) & 1 == 1 => encoding_rs::UTF_16LE.decode(text).0.into_owned(),
        (_, text) => encoding_rs::WINDOWS_1252.decode(text).0.into_owned(),
    };
    let formats = FxHashMap::from_iter(
        of(NUMBER_FORMAT).map(|data| (u16(data, 0), NumberFormat::parse(&code(data)))),
    );
    let are_struck = Vec::from_iter(of(FONT).map(|data| u16(data, 2) & 0b1000 != 0));
    let style = |data: &[u8]| Style {
        format: formats
            .get(&u16(data, 2))
            .cloned()
            .unwrap_or_else(|| NumberFormat::built_in(u16(data, 2) as u32)),
        // No font has the number 4.
        is_struck: are_struck.get(u16(data, 0) - usize::from(u16(data, 0) > 4)) == Some(&true),
    };
    of(STYLE).map(style).collect()
}

/// Notes what a sheet hides, and gives the style of each cell.
fn layout(stream: &[u8], sheet: &mut Sheet) -> FxHashMap<(usize, usize), usize> {
    let mut styles = FxHashMap::default();
    for (index, (kind, data)) in records(stream).enumerate() {
        let (first, second) = (u16(data, 0), u16(data, 2));
        match kind {
            ROW if u16(data, 12) & 0x20 != 0 => sheet.hidden_rows.push(first..first + 1),
            COLUMNS if u16(data, 8) & 1 != 0 => sheet.hidden_columns.push(first..second + 1),
            NUMBER | SHORT_NUMBER | FORMULA | STRING | SHARED_STRING => {
                styles.insert((first, second), u16(data, 4));
            }
            SHORT_NUMBERS => styles.extend(
                (0..data.len().saturating_sub(6) / 6)
                    .map(|at| ((first, second + at), u16(data, 4 + 6 * at))),
            ),
            START if index > 0 => sheet.attached.push(Block::text(placeholder("chart", ""))),
            COMMENT => sheet.attached.push(Block::text(placeholder(
                "comment",
                &format!("on row {}", first + 1),
            ))),
            _ => {}
        }
    }
    styles
}
