//! `cargo plugins`.

use std::process::ExitCode;

const USAGE: &str = "\
Usage: cargo plugins [NAME...]

Builds the bundled plugins into plugins/dist and the fixtures into tests/fixtures/dist.
With no NAME, builds all. The name `sdk` stands for plugins/dist/sdk.json.

It uses Rust's wasm32-unknown-unknown target if that is installed, and otherwise
has micromamba put a toolchain from conda-forge in the user's cache folder.";

fn main() -> ExitCode {
    let names: Vec<String> = std::env::args().skip(1).collect();
    if names.iter().any(|name| name == "--help" || name == "-h") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    match notedock_builder::build(&notedock_builder::this_workspace(), &names) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
