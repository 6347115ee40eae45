//! The notes plugin: searches, reads and edits a vault of Markdown notes.
//!
//! `vault`, `plugin`, `search` and `index` talk to the host. The rest is plain logic, public so
//! that tests and fuzz targets reach it natively.

pub mod edit;
pub mod ids;
pub mod index;
pub mod links;
pub mod markdown;
mod plugin;
pub mod query;
pub mod search;
pub mod terms;
pub mod text;

mod vault;
