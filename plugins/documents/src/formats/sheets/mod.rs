//! Spreadsheets. Each reader gives [`Sheet`]s, which have each cell's value and the text that it shows.
//!
//! calamine reads the values in Excel's files. `xlsx` and `xls` add what it leaves out, such as hidden
//! rows, and `numbers` shows a value in its format. `markup` reads the HTML and XML that web sites
//! save under Excel's extensions. `render` writes sheets as Markdown, and `tables` types them for SQL.

mod markup;
mod numbers;
mod render;
mod xls;
mod xlsx;

use std::ops::Range;

use super::{COMPOUND_FILE, ZIP, delimited, html, opendocument};
use crate::blocks::Block;
use crate::parsed::{MAX_TEXT, Parsed};
use crate::table::Area;
use crate::unreadable::Result;
pub use numbers::NumberFormat;
pub use render::write;

pub const MAX_CELLS: usize = 12_000_000;

#[derive(Default)]
pub struct Sheet {
    pub name: String,
    pub is_hidden: bool,
    /// In order.
    pub hidden_rows: Vec<Range<usize>>,
    pub hidden_columns: Vec<Range<usize>>,
    pub merged: Vec<Area>,
    /// Its charts, pictures, text boxes and comments.
    pub attached: Vec<Block>,
    /// Why it could not be read to its end.
    pub damage: Option<String>,
    /// Only those that show something, as a sheet may be empty up to its last row and column.
    cells: Vec<Cell>,
    text: String,
}

pub struct Cell {
    pub row: u32,
    pub column: u16,
    pub is_struck: bool,
    pub value: Value,
    shown: Range<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    /// It is what the cell shows. A date shows in ISO 8601.
    Text,
    Number(f64),
    /// An error, or a formula that was never calculated.
    Missing,
}

impl Sheet {
    pub fn new(name: String) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    pub fn is_full(&self) -> bool {
        self.cells.len() >= MAX_CELLS || self.text.len() > MAX_TEXT
    }

    /// Cells come row by row, each counted from 0.
    pub fn push(
        &mut self,
        (row, column): (usize, usize),
        shown: &str,
        value: Value,
        is_struck: bool,
    ) {
        let (start, shown) = (self.text.len() as u32, shown.trim());
        // A format may hide a number, which still counts in sums.
        if !self.is_full() && (!shown.is_empty() || matches!(value, Value::Number(_))) {
            self.text += shown;
            let (row, column, shown) = (row as u32, column as u16, start..self.text.len() as u32);
            self.cells.push(Cell {
                row,
                column,
                is_struck,
                value,
                shown,
            });
        }
    }

    pub fn shown(&self, cell: &Cell) -> &str {
        &self.text[cell.shown.start as usize..cell.shown.end as usize]
    }

    /// The rows that have cells.
    pub fn rows(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunk_by(|a, b| a.row == b.row)
    }

    pub fn hides_row(&self, row: usize) -> bool {
        let next = self.hidden_rows.partition_point(|rows| rows.end <= row);
        self.hidden_rows
            .get(next)
            .is_some_and(|rows| rows.contains(&row))
    }

    pub fn hides_column(&self, column: usize) -> bool {
        self.hidden_columns
            .iter()
            .any(|columns| columns.contains(&column))
    }
}

/// Whether a file with a spreadsheet's extension holds only lines of text. `start` is its start.
pub fn is_delimited(start: &[u8]) -> bool {
    !start.starts_with(ZIP)
        && !start.starts_with(COMPOUND_FILE)
        && !xls::is_bare(start)
        && !html::is_markup(start)
}

/// By its contents, whatever its extension says. `parsed` takes any notice of a guessed encoding.
pub fn sheets(bytes: &[u8], parsed: &mut Parsed) -> Result<Vec<Sheet>> {
    match bytes {
        _ if bytes.starts_with(ZIP) && opendocument::is_opendocument(bytes) => {
            opendocument::sheets(bytes)
        }
        _ if bytes.starts_with(ZIP) => xlsx::read(bytes),
        _ if html::is_markup(bytes) => markup::read(bytes, parsed),
        _ => xls::read(bytes),
    }
}

pub fn read(bytes: &[u8]) -> Result<Parsed> {
    let mut parsed = Parsed::default();
    if is_delimited(bytes) {
        delimited::write(bytes, &mut parsed)?;
    } else if html::is_markup(bytes) && !markup::is_spreadsheet_xml(bytes) {
        return html::read(bytes);
    } else {
        write(sheets(bytes, &mut parsed)?, &mut parsed);
    }
    Ok(parsed)
}
