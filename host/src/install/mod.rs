//! Installing: the bundled plugins, other plugins' files and their entries in the config, and a model.
//!
//! `download` gets a plugin from an [`download::Address`], by way of `registry` for an OCI one, and
//! `cosign` checks who signed it. Nothing here runs while a server loads plugins.

pub mod bundled;
pub mod client_config;
pub mod clients;
pub mod config_file;
pub mod cosign;
pub mod download;
pub mod model;
mod registry;
pub mod trial;
