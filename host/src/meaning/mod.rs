//! Turns text into vectors, for search by meaning. It knows nothing of wasm, MCP or scopes.
//!
//! A document is cut into `chunks`, a [`Model`] embeds each, and the [`Store`] keeps the vectors on
//! disk under the hash of their text. `sources` decides when that is done, and `search` ranks by them.

mod chunks;
mod model;
mod store;

pub use chunks::{Chunk, chunks};
pub use model::{Description, Model};
pub use store::{Filled, Store};
