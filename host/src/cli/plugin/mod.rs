//! `plugin`: the commands that work on one plugin's file.

mod add;
mod ask;
mod choose;
mod grant;
mod inspect;
mod install;
mod list;
mod new;
mod obtain;
mod record;
mod remove;
mod test;
mod update;

use super::{Options, output::Waiting};
use crate::{
    config::{self, Entry, Limits, Origin},
    disk,
    install::{config_file, download},
    registry::Plugin,
    runtime::{Purpose, Runtime},
    text,
};
use anyhow::{Result, anyhow};
use clap::Subcommand;
use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};
use toml_edit::{DocumentMut, Item};

#[derive(Subcommand)]
pub enum Command {
    /// Write a small working plugin in Rust, Python or JavaScript
    New(new::New),
    /// Show what a plugin offers and needs, and its hash. It is granted nothing
    Inspect(inspect::Inspect),
    /// Run a plugin against the contract, and against a file of cases. Exits with 1 on a failure
    Test(test::Test),
    /// Put a plugin in the config with its grants, pinned to its hash
    Add(add::Add),
    /// Get a plugin's new version, show what differs, and pass its grants on
    Update(update::Update),
    /// Show each plugin's origin, signer and state
    List(list::List),
    /// Take a plugin and its grants out of the config. A file of your own stays
    Remove(remove::Remove),
}

impl Command {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        match self {
            Self::New(new) => new.run(),
            Self::Inspect(inspect) => inspect.run(&options).await,
            Self::Test(test) => test.run(options).await,
            Self::Add(add) => add.run(options).await,
            Self::Update(update) => update.run(options).await,
            Self::List(list) => list.run(options).await,
            Self::Remove(remove) => remove.run(&options),
        }
    }
}

/// Loads a file with no grants, to see what it offers. Only its author gets a backtrace's many lines.
async fn preview(
    options: &Options,
    origin: Origin,
    shown: &str,
    for_author: bool,
) -> Result<Plugin> {
    let runtime = Runtime::new(&options.state_dir()?, Purpose::Command)?;
    let entry = Entry::new(&config::name_of(shown.as_ref()), origin, Limits::default());
    let plugin = Plugin::preview(&runtime, &entry);
    Waiting::new()
        .on(None, None, plugin)
        .await
        .map_err(|error| {
            let why = match format!("{error:#}") {
                why if for_author => why.replace('\n', "\n    | "),
                why => text::one_line(&text::clip(&why, 1000)),
            };
            anyhow!("{shown} does not load: {why}")
        })
}

fn file_of(entry: &Item, config_file: &Path) -> Option<PathBuf> {
    let own = entry.get("file")?.as_str()?;
    Some(
        config_file
            .with_file_name("")
            .join(config::expand_home(own.as_ref())),
    )
}

/// Whether a config entry loads this file.
fn is_for(entry: &Item, config_file: &Path, file: &Path) -> bool {
    file_of(entry, config_file).is_some_and(|own| disk::resolve(&own) == disk::resolve(file))
}

/// Deletes the downloaded file of an entry that is gone or changed, unless another entry loads it.
fn delete_download(options: &Options, old: &Item) -> Result<()> {
    let config_file = options.config_file()?;
    if let Some(file) = file_of(old, &config_file)
        && entries_for(&config_file::read(&config_file)?, &config_file, &file).is_empty()
    {
        download::delete(&options.state_dir()?, &file);
    }
    Ok(())
}

/// The names of the entries that load this file.
fn entries_for(document: &DocumentMut, config_file: &Path, file: &Path) -> Vec<String> {
    let entries = config_file::all(document, "plugins").into_iter();
    entries
        .filter(|(_, entry)| is_for(entry, config_file, file))
        .map(|(name, _)| name.into())
        .collect()
}
