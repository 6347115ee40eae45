//! The command line of the benchmark and the soak. Both read `/proc`, so they need Linux.

mod bench;
mod http;
mod inputs;
mod native;
mod process;
mod soak;
mod stats;

use anyhow::{Result, ensure};
use clap::Parser;
use std::process::ExitCode;

/// Measures notedock beside its peers, and puts it under long load
#[derive(Parser)]
enum Command {
    /// Measure notedock and its peers over stdio, and print a Markdown table
    Bench(bench::Options),
    /// Make mixed calls from many HTTP clients on loopback. Exits with 1 on a failed check
    Soak(soak::Options),
    /// Serve an echo tool with rmcp alone, on its stock stdio
    NativeEcho,
}

fn main() -> Result<ExitCode> {
    let command = Command::parse();
    ensure!(
        cfg!(target_os = "linux"),
        "the measures are read from /proc, so run this on Linux"
    );
    match command {
        Command::Bench(options) => bench::run(options)?,
        Command::Soak(options) => return soak::run(&options),
        Command::NativeEcho => native::serve()?,
    }
    Ok(ExitCode::SUCCESS)
}
