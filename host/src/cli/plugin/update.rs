//! `plugin update`: each entry's file again, from where it came.

use super::GrantFlags;
use crate::{
    cli::{Options, output},
    config::Entry,
    install::plugin::{GrantRequest, Installation},
};
use anyhow::{Result, ensure};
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
            self.name.is_some() || GrantRequest::from(self.grants.clone()).is_empty(),
            "a grant is for one plugin, so name it"
        );
        let entries = Installation::updatable(options.read_config()?, self.name.as_deref())?;
        if entries.is_empty() {
            output::say("There is no plugin to update.");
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
        let installation = Installation {
            grants: self.grants.clone().into(),
            yes: self.yes,
            ..Installation::updating(entry)?
        };
        super::install(options.clone(), installation).await
    }
}
