//! The command line: arguments and printing, with one file for each command.
//!
//! `Cli` holds a `Command` and the [`Options`] that every command takes. `Options` finds the config
//! and the state folder, and starts a dispatcher for the commands that need plugins. A command hands
//! its arguments to the folder that does the work, such as `install`, `history` or `doctor`, and
//! prints the result through `output`, which keeps other people's text from steering a terminal.

mod ask;
mod connect;
mod doctor;
mod history;
mod index;
mod list;
mod model;
mod output;
mod plugin;
mod request;
mod serve;
mod token;

use crate::launch::Options;
use anyhow::Result;
use clap::{Parser, Subcommand};
use std::process::ExitCode;
use tracing_subscriber::{filter::Targets, prelude::*};

const EXAMPLES: &str = "\
Examples:
  notedock call search_notes query=토큰      try the built-in samples
  notedock serve --notes ~/notes             serve your own notes, read-only
  notedock connect claude-desktop --notes ~/notes --install

Logs go to standard error. NOTEDOCK_LOG=debug shows more.";

/// An MCP server that reaches your notes and data through sandboxed WebAssembly plugins.
#[derive(Parser)]
#[command(name = "notedock", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Serve MCP over stdio, or over HTTP. With no source named, it serves built-in samples
    Serve(serve::Serve),
    /// Show the plugins with their tools, resources and prompts, and why any is not offered
    List(list::List),
    /// Call a tool. Exits with 1 on a tool error
    Call(request::Call),
    /// Read a resource
    Read(request::Read),
    /// Render a prompt
    Prompt(request::Prompt),
    /// Bring every source's index up to date, and name the files that were skipped
    Index(index::Index),
    /// Turn search by meaning on or off
    #[command(subcommand)]
    Model(model::Command),
    /// List what plugins have changed in your files
    History(history::HistoryArgs),
    /// Take a change back, or all that a plugin or a token did
    Undo(history::UndoArgs),
    /// Make, inspect, test, add, update, list and remove plugins
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Make and revoke bearer tokens for `serve --http`
    #[command(subcommand)]
    Token(token::Command),
    /// Print or install the config that has an MCP client start notedock with these flags
    Connect(connect::Connect),
    /// Check the config, grants, plugins, caches and watcher limits. Exits with 1 on a fault
    Doctor,
    /// The child process that compiles a plugin
    #[command(hide = true)]
    Compile {
        memory: u64,
        #[arg(long)]
        cramped: bool,
        /// Compile for any recent processor of this target, as a package does
        #[arg(long)]
        target: Option<String>,
    },
}

pub fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        output::error(&format!("{error:#}"));
        ExitCode::FAILURE
    })
}

fn run(
    Cli {
        command,
        mut options,
    }: Cli,
) -> Result<ExitCode> {
    options
        .documents
        .retain(|folder| !folder.as_os_str().is_empty());
    if let Command::Compile {
        memory,
        cramped,
        target,
    } = command
    {
        let compiled = crate::runtime::compile_child(memory, cramped, target.as_deref());
        return Ok(compiled
            .inspect_err(|error| eprintln!("{error:#}"))
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS));
    }
    start_logging();
    // One client is served fastest by one thread. Guests that take long get threads of their own.
    let mut builder = match &command {
        Command::Serve(serve) if serve.http.is_some() => {
            tokio::runtime::Builder::new_multi_thread()
        }
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime = builder.enable_all().build()?;
    let outcome = runtime.block_on(async {
        crate::platform::survive_full_files()?;
        match command {
            Command::Serve(serve) => serve.run(options).await,
            Command::List(list) => list.run(options).await,
            Command::Call(call) => call.run(options).await,
            Command::Read(read) => read.run(options).await,
            Command::Prompt(prompt) => prompt.run(options).await,
            Command::Index(index) => index.run(options).await,
            Command::Model(model) => model.run(options).await,
            Command::History(history) => history.run(&options),
            Command::Undo(undo) => undo.run(&options),
            Command::Plugin(plugin) => plugin.run(options).await,
            Command::Token(token) => token.run(&options),
            Command::Connect(connect) => connect.run(options).await,
            Command::Doctor => Ok(doctor::run(options).await),
            Command::Compile { .. } => unreachable!("it ran above, with no runtime"),
        }
    });
    // A guest that is stuck, or a read of a terminal, must not hold up the exit.
    std::mem::forget(runtime);
    outcome
}

fn start_logging() {
    let default = Targets::new().with_target("notedock", tracing::Level::WARN);
    let filter = std::env::var("NOTEDOCK_LOG").ok().and_then(|level| {
        let directives = if level.contains('=') {
            level
        } else {
            format!("notedock={level}")
        };
        directives.parse().ok()
    });
    let format = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .without_time();
    tracing_subscriber::registry()
        .with(format)
        .with(filter.unwrap_or(default))
        .init();
}

/// Says so if the samples stand in for the user's notes.
fn mention_samples(config: &crate::config::Config) {
    if crate::launch::samples::are_served(config) {
        output::note("These are the built-in samples. Add --notes DIR for your own notes.");
    }
}
