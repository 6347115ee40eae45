//! Linux and macOS.

pub mod access;
pub mod files;
pub mod paths;
pub mod process;
pub mod volumes;
