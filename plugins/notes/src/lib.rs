//! The notes plugin: searches, reads and edits a vault of Markdown notes.
//!
//! `vault`, `plugin`, `search` and `index` talk to the host. The rest is plain logic, public so
//! that tests and fuzz targets reach it natively.

pub mod edit;
pub mod ids;
pub mod index;
pub mod links;
pub mod markdown;
#[cfg_attr(
    not(target_family = "wasm"),
    allow(dead_code, reason = "only the component exports it")
)]
mod plugin;
pub mod query;
pub mod search;
pub mod terms;
pub mod text;
mod tune;
pub mod vault;
