//! `plugin`: the commands that work on one plugin's file.

mod new;
mod test;

use super::{Options, output::Waiting};
use crate::{
    catalog::Plugin,
    config::{Entry, Limits, Origin},
    runtime::{Purpose, Runtime},
    text,
};
use anyhow::{Result, anyhow};
use clap::Subcommand;
use std::{path::Path, process::ExitCode};

#[derive(Subcommand)]
pub enum Command {
    /// Write a small working plugin in Rust, Python or JavaScript
    New(new::New),
    /// Run a plugin against the contract, and against a file of cases. Exits with 1 on a failure
    Test(test::Test),
}

impl Command {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        match self {
            Self::New(new) => new.run(),
            Self::Test(test) => test.run(options).await,
        }
    }
}

/// The name that a file has in the plugins folder. A plugin never picks its own.
pub fn name_of(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let name = stem.chars().map(|c| if plain(c) { c } else { '-' });
    name.take(64).collect()
}

/// Loads a file with no grants, to see what it offers. Only its author gets a backtrace's many lines.
async fn preview(options: &Options, file: &Path, for_author: bool) -> Result<Plugin> {
    let runtime = Runtime::new(&options.state_dir()?, Purpose::Command)?;
    let origin = Origin::Configured {
        file: file.into(),
        sha256: None,
    };
    let entry = Entry::new(&name_of(file), origin, Limits::default());
    let plugin = Plugin::preview(&runtime, &entry);
    Waiting::new()
        .on(None, None, plugin)
        .await
        .map_err(|error| {
            let why = match format!("{error:#}") {
                why if for_author => why.replace('\n', "\n    | "),
                why => text::one_line(&text::clip(&why, 1000)),
            };
            anyhow!("{} does not load: {why}", text::path(file))
        })
}
