//! `plugin update`: each entry's file again, from where it came.

use super::{choose::GrantFlags, install::Install, obtain::Location};
use crate::{
    cli::{Options, output},
    config::Entry,
    text,
};
use anyhow::{Result, bail, ensure};
use clap::Args;
use std::process::ExitCode;

#[derive(Args)]
pub struct Update {
    /// The entry's name [default: every one that `plugin add` made]
    name: Option<String>,
    #[command(flatten)]
    grants: GrantFlags,
    /// Ask nothing. A new version gets the grants of the one before it
    #[arg(long, short)]
    yes: bool,
}

impl Update {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        ensure!(
            self.name.is_some() || !self.grants.are_given(),
            "a grant is for one plugin, so name it"
        );
        let mut entries = options.read_config()?.entries;
        entries.retain(|entry| entry.origin.file().is_some() && entry.origin.pin().is_some());
        match &self.name {
            Some(name) if entries.iter().all(|entry| entry.name != *name) => {
                let hint = text::suggest(name, entries.iter().map(|entry| entry.name.as_str()));
                bail!("`plugin add` has made no entry `{name}`.{hint}");
            }
            Some(name) => entries.retain(|entry| entry.name == *name),
            None if entries.is_empty() => output::say("There is no plugin to update."),
            None => {}
        }
        let mut failed = false;
        for entry in entries {
            if let Err(error) = self.update(&entry, &options).await {
                failed = true;
                output::error(&format!("{}: {error:#}", entry.name));
            }
        }
        Ok(ExitCode::from(u8::from(failed)))
    }

    async fn update(&self, entry: &Entry, options: &Options) -> Result<()> {
        let location = match &entry.address {
            Some(address) => Location::parse(address)?,
            None => Location::File(entry.origin.file().map(Into::into).unwrap_or_default()),
        };
        let install = Install {
            location,
            name: entry.name.clone(),
            key: None,
            grants: self.grants.clone(),
            keys: vec![],
            yes: self.yes,
            is_update: true,
        };
        install.run(options.clone()).await
    }
}
