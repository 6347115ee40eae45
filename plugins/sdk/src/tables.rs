//! Gives the host tables: the plugin parses, and the host answers `describe_tables` and `query_tables`.
//!
//! ```
//! use notedock_sdk::source::Item;
//! use notedock_sdk::tables::{Batch, Column, Kind, Origins, Row, Table, TableSource};
//! use notedock_sdk::{Need, Result, plugin};
//!
//! struct Logs;
//!
//! impl TableSource for Logs {
//!     fn origins() -> Result<Origins> {
//!         Ok(Origins::files("logs", ["log"]))
//!     }
//!
//!     fn read(file: &Item, _: Option<&str>) -> Result<Batch> {
//!         let mut table = Table::new(&file.id, [Column::new("line", Kind::Text)]);
//!         for (number, line) in (1..).zip(file.read_text()?.lines()) {
//!             table.rows.push(Row::new(number, [line.into()]));
//!         }
//!         Ok(vec![table].into())
//!     }
//! }
//!
//! plugin! {
//!     name: "logs",
//!     description: "Gives log files as tables.",
//!     needs: [Need::folder("logs", "Reads the .log files in it.")],
//!     table_source: Logs,
//! }
//! # fn main() {}
//! ```

use crate::Result;
use crate::bindings::table_source as host;
pub use crate::bindings::table_source::{Batch, Cell, Column, Kind, Row, Table};
use crate::source::Item;

/// A source of tables. It runs read-only, and may not ask questions.
pub trait TableSource {
    /// The files or items that have tables.
    fn origins() -> Result<Origins>;

    /// The tables of one file or item. To hand over a large one in parts, set the batch's `next`,
    /// which comes back as `cursor`.
    fn read(item: &Item, cursor: Option<&str>) -> Result<Batch>;
}

/// The files or items that have tables.
#[derive(Clone, Debug)]
pub struct Origins(pub(crate) host::Origins);

impl Origins {
    /// The files with these extensions, in any case, in the folder `need`.
    pub fn files(need: &str, extensions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let (need, extensions) = (
            need.into(),
            extensions.into_iter().map(Into::into).collect(),
        );
        Self(host::Origins::Files(vec![host::FileSet {
            need,
            extensions,
        }]))
    }

    /// Each has an id, and a revision: any text that differs once the item has changed.
    pub fn items(items: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        let items = items.into_iter().map(|(id, revision)| host::Item {
            id: id.into(),
            revision: revision.into(),
        });
        Self(host::Origins::Items(items.collect()))
    }
}

impl Default for Batch {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl From<Vec<Table>> for Batch {
    fn from(tables: Vec<Table>) -> Self {
        Self {
            tables,
            starts_again: false,
            next: None,
        }
    }
}

impl Table {
    /// A table with no rows.
    pub fn new(name: &str, columns: impl IntoIterator<Item = Column>) -> Self {
        Self {
            name: name.into(),
            place: None,
            columns: columns.into_iter().collect(),
            rows: Vec::new(),
            notes: Vec::new(),
            notices: Vec::new(),
            is_combinable: false,
        }
    }
}

impl Column {
    /// A column with no unit.
    pub fn new(name: &str, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
            unit: None,
            notice: None,
        }
    }
}

impl Row {
    /// `number` is its number in the original, if it has one.
    pub fn new(number: impl Into<Option<u32>>, cells: impl IntoIterator<Item = Cell>) -> Self {
        Self {
            number: number.into(),
            cells: cells.into_iter().collect(),
        }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<i64> for Cell {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Real(number)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
