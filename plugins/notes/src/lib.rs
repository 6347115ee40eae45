//! The notes plugin: parses, reads and edits a vault of Markdown notes. The host indexes them.
//!
//! `vault`, `plugin` and `rules` talk to the host. The rest is plain logic, public so that tests and fuzz
//! targets reach it natively.

pub mod base;
pub mod canvas;
pub mod dates;
pub mod document;
pub mod edit;
pub mod ids;
pub mod links;
pub mod markdown;
pub mod obsidian;
pub mod periodic;
mod plugin;
mod rules;
pub mod tasks;
pub mod template;
pub mod text;
mod vault;
