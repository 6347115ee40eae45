//! notedock: an MCP server whose tools, resources and prompts come from sandboxed plugins.
//!
//! A request goes one way, `mcp → catalog → runtime → plugin → capability`, and carries a `scope`.

#[cfg(not(unix))]
compile_error!("notedock needs Linux or macOS. On Windows, build and run it in WSL.");

mod capability;
mod catalog;
mod cli;
mod config;
mod disk;
mod json;
mod mcp;
mod runtime;
mod scope;
mod text;
mod wit;

fn main() -> std::process::ExitCode {
    cli::main()
}
