//! Installing plugins: the bundled ones, and the entries in the config file for the others.

pub mod bundled;
pub mod config_file;
