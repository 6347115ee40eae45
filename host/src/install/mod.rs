//! Sets notedock up: plugins and their entries in the config, a model, and the configs of MCP clients.
//!
//! [`plugin::Installer`] adds, updates and removes plugins. It gets a file through `download`, by way
//! of `registry` for an OCI address, has `cosign` check who signed it, and edits the config through
//! `config_file`. `model` does the same for an embedding model. A [`clients::Client`] names its
//! [`client_config::ClientConfig`], and `trial` starts the server as that client would. `scaffold`
//! writes a new plugin's source, and `bundled` holds the plugins inside the binary.

pub mod bundled;
pub mod client_config;
pub mod clients;
pub mod config_file;
pub mod cosign;
pub mod download;
pub mod model;
pub mod plugin;
mod registry;
pub mod scaffold;
pub mod trial;
