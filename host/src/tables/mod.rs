//! Keeps the tables that plugins give, and names them for SQL. It knows nothing of WebAssembly or scopes.
//!
//! A [`Store`] is the database of one plugin in one scope. It has the rows of each file or item in numbered
//! tables, with a [`Part`] that describes each. A [`Catalog`] takes the parts of all the stores that a caller
//! may read, and makes a named [`View`] of each part and of each folder whose files have the same columns.

mod catalog;
mod names;
mod store;

pub use catalog::{Catalog, Contents, View};
pub use store::{Column, Part, Store};

/// A name as SQL takes it, whatever it holds.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
