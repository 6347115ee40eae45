//! Gives the host the tables of spreadsheets and CSV files, for SQL.
//!
//! `text_file` and `workbook` make [`Line`]s of a file, in which `values` has read what each cell could
//! mean. The `header` is found among the first. A `builder` then fills in an `outline`, leaves out the `totals`, decides the types
//! of the `columns`, and makes the rows.

mod builder;
mod columns;
mod header;
mod outline;
mod text_file;
mod totals;
mod values;
mod workbook;

use std::borrow::Cow;

use notedock_sdk::Result;
use notedock_sdk::source::Item;
use notedock_sdk::tables::{Batch, Origins, TableSource};

use crate::NEED;
use crate::formats::{Format, sheets};
use crate::parsed::Parsed;
use crate::source::name_and_extension;
pub use columns::{DATE_ORDER, DECIMAL_MARK};
use values::Reading;

/// A row that is not empty.
#[derive(Default)]
struct Line<'t> {
    /// As a spreadsheet shows it.
    number: u32,
    cells: Vec<(Cow<'t, str>, Reading)>,
    is_delimited: bool,
    is_hidden: bool,
    is_struck: bool,
}

impl Line<'_> {
    fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |(text, _)| text)
    }
}

pub struct Spreadsheets;

impl TableSource for Spreadsheets {
    fn origins() -> Result<Origins> {
        Ok(Origins::files(
            NEED,
            Format::extensions(|format| format == Format::Sheets),
        ))
    }

    fn read(file: &Item, cursor: Option<&str>) -> Result<Batch> {
        let Some((name, _)) = name_and_extension(&file.id) else {
            return Ok(Batch::default());
        };
        let folder = file.folder()?;
        if cursor.is_some() || sheets::is_delimited(&folder.read_range(&file.id, 0, 4096)?) {
            return text_file::read(&folder, &file.id, name, cursor);
        }
        let mut parsed = Parsed::default();
        let mut tables = workbook::tables(name, &sheets::sheets(&file.read()?, &mut parsed)?);
        tables
            .iter_mut()
            .for_each(|table| table.notes.extend(parsed.notice.clone()));
        Ok(Batch::from(tables))
    }
}
