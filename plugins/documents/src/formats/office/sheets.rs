//! Excel: each sheet as one table of the values that were last calculated.

use std::collections::BTreeSet;
use std::io::Cursor;
use std::ops::Range;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, Xlsx, XlsxError};

use super::package::Package;
use crate::parsed::{MAX_TEXT, Parsed};
use crate::table;
use crate::unreadable::{Result, Unreadable};

const MAX_CELLS: usize = 16_000_000;

/// Only the cells that have text, as a sheet may be empty up to its last row and column.
#[derive(Default)]
struct Cells {
    text: String,
    filled: Vec<FilledCell>,
}

struct FilledCell {
    row: u32,
    column: u32,
    text: Range<usize>,
}

pub fn read(bytes: &[u8]) -> Result<Parsed> {
    let mut package = Package::open(bytes)?;
    let parts = package.listed("sheet").unwrap_or_default();
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(Unreadable::damaged)?;
    let (mut parsed, mut failure) = (Parsed::default(), None);
    for (index, sheet) in workbook.sheets_metadata().to_vec().iter().enumerate() {
        let mut cells = Cells::default();
        if sheet.typ == SheetType::WorkSheet
            && !parsed.is_full()
            && let Err(error) = cells.read(&mut workbook, &sheet.name)
        {
            parsed.warn(format!("its sheet {} is damaged", sheet.name));
            failure = Some(error);
        }
        if cells.filled.len() == MAX_CELLS {
            parsed.warn(format!(
                "it is too large: only {MAX_CELLS} cells of its sheet {} are read",
                sheet.name
            ));
        }
        let side_texts = parts
            .get(index)
            .map(|part| package.side_texts(part))
            .unwrap_or_default();
        if !cells.filled.is_empty() || !side_texts.is_empty() {
            parsed.place(format!("sheet {}", sheet.name.trim()));
            parsed.heading(1, &sheet.name);
            cells.write(&mut parsed);
            side_texts.iter().for_each(|text| parsed.paragraph(text));
        }
    }
    match failure {
        Some(error) if !parsed.has_text() => Err(Unreadable::damaged(error)),
        _ => Ok(parsed),
    }
}

impl Cells {
    fn read(
        &mut self,
        workbook: &mut Xlsx<Cursor<&[u8]>>,
        sheet: &str,
    ) -> std::result::Result<(), XlsxError> {
        let mut reader = workbook.worksheet_cells_reader(sheet)?;
        while self.text.len() <= MAX_TEXT
            && self.filled.len() < MAX_CELLS
            && let Some(cell) = reader.next_cell()?
        {
            let (start, (row, column)) = (self.text.len(), cell.get_position());
            self.text += show(cell.get_value()).trim();
            if self.text.len() > start {
                let text = start..self.text.len();
                self.filled.push(FilledCell { row, column, text });
            }
        }
        Ok(())
    }

    fn write(&self, parsed: &mut Parsed) {
        let columns: BTreeSet<u32> = self.filled.iter().map(|cell| cell.column).collect();
        let columns = Vec::from_iter(columns);
        for (number, cells) in self.filled.chunk_by(|a, b| a.row == b.row).enumerate() {
            let mut row = vec![""; if number == 0 { columns.len() } else { 0 }];
            for cell in cells {
                let index = columns.partition_point(|column| *column < cell.column);
                row.resize(row.len().max(index + 1), "");
                row[index] = &self.text[cell.text.clone()];
            }
            parsed.append(&table::line(row.into_iter()));
            if number == 0 {
                parsed.append(&table::line(columns.iter().map(|_| "---")));
            }
            if parsed.is_full() {
                break;
            }
        }
        parsed.append("\n");
    }
}

fn show(value: &DataRef<'_>) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) if number.fract() == 0.0 => number.to_string(),
        // Excel shows 15 digits, so 0.3 for 0.30000000000000004.
        DataRef::Float(number) => format!("{number:.14e}")
            .parse()
            .unwrap_or(*number)
            .to_string(),
        DataRef::Bool(true) => "TRUE".into(),
        DataRef::Bool(false) => "FALSE".into(),
        DataRef::DateTime(time) => show_time(time),
        DataRef::Error(error) => error.to_string(),
    }
}

fn show_time(time: &ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
        let seconds = (time.as_f64() * 86_400.0).round() as i64;
        let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
        return format!(
            "{sign}{}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        );
    }
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    match (hour, minute, second) {
        (0, 0, 0) => format!("{year}-{month:02}-{day:02}"),
        _ => format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"),
    }
}
