//! Grants, roots, limits and plugins that misbehave. docs/security.md names these tests.

mod component;
mod config;
mod files;
mod grants;
mod http;
mod limits;
mod loading;
mod messages;
mod plain;
mod rig;
mod roots;
mod running;
mod secrets;
mod sql;
mod token_folders;
mod wasi_files;
mod watching;
#[cfg(windows)]
mod windows;
