//! Installing: the bundled plugins, the entries in the config file for the others, and a model.

pub mod bundled;
pub mod config_file;
pub mod model;
