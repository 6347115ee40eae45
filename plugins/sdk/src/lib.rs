//! Write notedock plugins in Rust.
//!
//! A plugin is a `cdylib` crate with one [`plugin!`] in it:
//!
//! ```
//! use notedock_sdk::{plugin, tool};
//!
//! /// Repeats a text.
//! #[tool(read_only)]
//! fn repeat(
//!     /// What to repeat.
//!     text: String,
//!     #[arg(default = 2, min = 1, max = 10)] times: usize,
//! ) -> String {
//!     text.repeat(times)
//! }
//!
//! plugin! {
//!     name: "repeat",
//!     description: "Repeats what it is told.",
//!     tools: [repeat],
//! }
//! # fn main() {}
//! ```
//!
//! Every call runs in a fresh instance, so keep state in [`sqlite::Database::cache`]. The crate also
//! compiles natively, for unit tests; there [`clock`] and [`uri`] work, and calls to the host panic.

pub mod client;
pub mod clock;
pub mod files;
pub mod history;
pub mod http;
pub mod images;
pub mod index;
pub mod settings;
pub mod source;
pub mod sqlite;
pub mod state;
pub mod syncing;
pub mod tables;
pub mod text;
pub mod uri;

mod bindings;
mod content;
mod error;
mod events;
mod glue;
mod need;
mod output;
mod resources;
mod schema;

pub use content::{Content, Document, Link, Message};
pub use error::{Error, ErrorKind, Result};
pub use events::{Changed, Completion, Effects, Hit, Search, Target};
pub use need::Need;
pub use output::{IntoMessages, IntoOutput, Json, Output};
pub use resources::{Page, Resources};
pub use serde_json::{self, json};

/// Makes a function a tool, to be listed in [`plugin!`]. It stays callable as a function.
///
/// The doc comment is the description. Each parameter is an argument, of an owned type that is
/// `Deserialize` and `JsonSchema`; an `Option` may be left out. It returns any [`IntoOutput`].
///
/// | `#[tool(...)]` | |
/// |---|---|
/// | `read_only`, `destructive` | Hints for clients. |
/// | `when = EXPR` | Offered only if true, as in `when = settings::writable("vault")`. |
/// | `output_schema` | Declares the schema of the [`Json`] that it returns. |
/// | `name = "..."`, `title = EXPR`, `description = EXPR` | In place of the function's name and doc comment. |
/// | `input_schema = json!(...)` | In place of the derived schema. |
/// | `extra = json!(...)` | Further MCP fields. |
///
/// | `#[arg(...)]` | |
/// |---|---|
/// | `default = EXPR` | Optional, with this value. |
/// | `min = N`, `max = N` | Bounds of a number, which the host checks. |
/// | `name = "..."`, `description = EXPR` | In place of the parameter's name and doc comment. |
/// | `extra = json!(...)` | Further JSON Schema keywords. |
/// | `flatten` | The fields of this struct are arguments. |
pub use notedock_sdk_macros::tool;

/// Makes a function a prompt, to be listed in [`plugin!`]. It stays callable as a function.
///
/// Each parameter is an argument of a type that is `FromStr`; an `Option` may be left out. A blank
/// value counts as left out. It returns any [`IntoMessages`].
///
/// `#[prompt(...)]` takes `name`, `title`, `description`, `when` and `extra`, as [`macro@tool`] does.
/// `#[arg(...)]` takes `name`, `title`, `description`, `default`, and `extra` for further MCP fields.
/// For two languages, write `description = settings::localized("English", "한국어")`.
pub use notedock_sdk_macros::prompt;

/// Declares the plugin. Its component exports only the interfaces whose keys are given.
///
/// | Key | Value |
/// |---|---|
/// | `name`, `description` | Text. Required. |
/// | `version` | Text. The crate's version if left out. |
/// | `needs` | `[Need::folder("vault", "Reads your notes.").writes(), ...]` |
/// | `uri_prefixes` | `["note://", ...]` |
/// | `extra` | `json!({...})`, further fields of the manifest. |
/// | `tools`, `prompts` | `[path::to::function, ...]`, each marked [`macro@tool`] or [`macro@prompt`]. |
/// | `resources` | A type that implements [`Resources`]. |
/// | `completions` | `fn(&Completion) -> Result<Vec<String>>` |
/// | `watcher` | `fn(&Changed) -> Result<Effects>` |
/// | `document_source` | A type that implements [`source::Source`]. |
/// | `file_parts` | A type that implements [`syncing::FileParts`]. |
/// | `change_feed` | A type that implements [`syncing::ChangeFeed`]. |
/// | `page_images` | A type that implements [`images::PageImages`]. |
/// | `table_source` | A type that implements [`tables::TableSource`]. |
/// | `note_source` | `fn(&Search) -> Result<Vec<Hit>>`, for a source that must search for itself. |
pub use notedock_sdk_macros::plugin;

/// What the macros expand to. Not a stable API.
#[doc(hidden)]
pub mod __private {
    pub use crate::bindings::{
        change_feed, completions, document_source, file_parts, manifest, note_source, page_images,
        prompts, resources, table_source, tools, watcher, web,
    };
    pub use crate::glue::*;
    pub use crate::schema::{InputSchema, OutputSchema};
}
