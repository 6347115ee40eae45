//! `plugin add`: a config entry with grants, pinned to the file's hash.

use super::{
    choose::GrantFlags,
    install::{Install, text_in},
    obtain::{self, Location},
};
use crate::{
    cli::{Options, options},
    install::{bundled, config_file, cosign::Key},
    text,
};
use anyhow::{Result, bail, ensure};
use clap::Args;
use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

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
    #[arg(long, value_name = "FILE", value_parser = options::path)]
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
        let entry = obtain::entry_named(&self.plugin, &options.read_config()?);
        let mut key = self.key.as_deref().map(Key::read).transpose()?;
        let (location, name) = match entry
            .as_ref()
            .and_then(|entry| Some((entry, entry.origin.file()?)))
        {
            Some((entry, file)) => {
                let name = self.name.unwrap_or(entry.name.clone());
                // A second entry, or a new key, needs the signature, which lies where the file came from.
                let address = entry
                    .address
                    .as_ref()
                    .filter(|_| name != entry.name || key.is_some());
                if name != entry.name && key.is_none() {
                    key = entry.key.as_deref().map(Key::parse).transpose()?;
                }
                (
                    address.map_or(Ok(Location::File(file.into())), |address| {
                        Location::parse(address)
                    })?,
                    Some(name),
                )
            }
            None => (Location::parse(&self.plugin)?, self.name),
        };
        let keys = [("prefix", self.prefix), ("scheme", self.scheme)].into_iter();
        let install = Install {
            name: entry_name(&location, name, &options.config_file()?)?,
            location,
            key,
            grants: self.grants,
            keys: keys
                .filter_map(|(key, value)| Some((key, value?)))
                .collect(),
            yes: self.yes,
            is_update: false,
        };
        install.run(options).await?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Only the same file or address, or the operator's own word, leads to an entry that already holds grants.
fn entry_name(location: &Location, given: Option<String>, config_file: &Path) -> Result<String> {
    let document = &config_file::read(config_file)?;
    let same = match location {
        Location::File(file) => super::entries_for(document, config_file, file),
        Location::Remote(address) => {
            let entries = config_file::all(document, "plugins").into_iter();
            let same = entries
                .filter(|(_, entry)| text_in(Some(entry), "origin") == Some(&address.to_string()));
            same.map(|(name, _)| name.into()).collect()
        }
    };
    let name = match (&given, &same[..]) {
        (Some(name), _) => name.clone(),
        (None, [name]) => return Ok(name.clone()),
        (None, []) => location.name(),
        (None, all) => bail!(
            "this file is loaded as {}. Add it once for each, with --name",
            all.join(" and ")
        ),
    };
    ensure!(text::is_name(&name), "--name must be {}", text::NAME_RULE);
    match config_file::get(document, "plugins", &name).map(|entry| entry.get("file")) {
        Some(Some(_)) => ensure!(
            given.is_some(),
            "`{name}` is another file's name in the config. Give --name with a new name, or \
             --name {name} to replace that file"
        ),
        other => ensure!(
            other.is_none() && !bundled::is_on_by_default(&name),
            "`{name}` is a bundled plugin's name. Give another with --name"
        ),
    }
    Ok(name)
}
