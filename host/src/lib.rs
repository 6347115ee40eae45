//! notedock: an MCP server whose tools, resources and prompts come from sandboxed plugins.
//!
//! A request goes one way, `mcp → dispatch → invoke → runtime → plugin → capability`, and carries a
//! `scope`. docs/contributing.md lists the modules in the order in which they may use each other.

mod caches;
mod capability;
mod changes;
mod cli;
mod config;
mod contract;
mod disk;
mod dispatch;
mod doctor;
mod folder;
mod history;
mod index_status;
mod install;
mod invoke;
mod json;
mod launch;
mod links;
mod listing;
mod mcp;
mod meaning;
mod messages;
mod net;
mod oauth;
mod ocr;
mod platform;
mod registry;
mod runtime;
mod scope;
mod search;
#[cfg(test)]
mod seeded;
mod sign_in;
mod sources;
mod tables;
mod text;
mod wit;

#[cfg(fuzzing)]
pub use search::invariants;

/// Runs the command line. The Rust code behind it is not an API.
pub fn main() -> std::process::ExitCode {
    platform::enter(cli::main)
}
