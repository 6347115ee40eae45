//! `plugin add`: a config entry with grants, pinned to the file's hash.

use super::GrantFlags;
use crate::{
    cli::Options,
    install::{cosign::Key, plugin::Installation},
};
use anyhow::{Result, ensure};
use clap::Args;
use std::{path::PathBuf, process::ExitCode};

const MORE: &str = "\
On a terminal it asks about each need that has no grant yet. A file stays where it is. If the file changes, it is not loaded until you add it again, which shows what differs.

Examples:
  notedock plugin add todo.wasm --grant lists=~/todo --grant-write lists
  notedock plugin add oci://registry.example.com/ana/todo:1 --key ana.pub --grant lists=~/todo
  notedock plugin add feed.wasm --grant api=https://example.com --grant key=env:FEED_KEY
  notedock plugin add todo.wasm --name home --prefix home_ --scheme home --grant lists=~/home";

#[derive(Args)]
#[command(after_help = MORE)]
pub struct Add {
    /// A .wasm file, oci://HOST/NAME:TAG, oci://HOST/NAME@sha256:…, https://…, or an entry's name to grant more
    plugin: String,
    /// Require a cosign signature by this public key, now and for each update. Keyless ones are not supported
    #[arg(long, value_name = "FILE", value_parser = crate::launch::path)]
    key: Option<PathBuf>,
    #[command(flatten)]
    grants: GrantFlags,
    /// The entry's name in the config [default: the file's name]
    #[arg(long)]
    name: Option<String>,
    /// Put this before the names of its tools and prompts
    #[arg(long)]
    prefix: Option<String>,
    /// Use this URI scheme in place of its own
    #[arg(long)]
    scheme: Option<String>,
    /// Ask nothing. A changed file gets the grants of the one before it
    #[arg(long, short)]
    yes: bool,
}

impl Add {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        ensure!(
            !options.write,
            "--write is for the bundled notes. Use --grant-write NEED"
        );
        let config = options.read_config()?;
        let key = self.key.as_deref().map(Key::read).transpose()?;
        let keys = [("prefix", self.prefix), ("scheme", self.scheme)].into_iter();
        let installation = Installation {
            grants: self.grants.into(),
            keys: keys
                .filter_map(|(key, value)| Some((key, value?)))
                .collect(),
            yes: self.yes,
            ..Installation::adding(&self.plugin, self.name, key, &config)?
        };
        super::install(options, installation).await?;
        Ok(ExitCode::SUCCESS)
    }
}
