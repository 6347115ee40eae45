//! The rules for text that the host and the bundled plugins must agree on.
//!
//! This folder is also the crate `notedock-text` (see `plugins/text`), so it uses nothing else of
//! the host. It lies here because `cargo package` leaves out other crates' folders.
//!
//! `dates` and `encoding` are behind the `text` import, and no plugin contains them. Only the
//! plugins' native tests, which have no host, call them directly.

#[cfg(not(target_family = "wasm"))]
pub mod dates;
#[cfg(not(target_family = "wasm"))]
pub mod encoding;
mod lines;
pub mod rows;
mod unicode;

pub use lines::*;
pub use unicode::*;
