//! `plugin remove`: takes entries out of the config.

use crate::cli::Options;
use anyhow::Result;
use clap::Args;
use std::process::ExitCode;

#[derive(Args)]
pub struct Remove {
    /// The entry's name, as `notedock list` shows it, or the plugin's file
    #[arg(value_name = "NAME|FILE")]
    plugin: String,
}

impl Remove {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let config = options.read_config();
        let dropped = config.map_or(vec![], |config| config.dropped_files());
        super::installer(options, None)?.remove(&self.plugin, &dropped)?;
        Ok(ExitCode::SUCCESS)
    }
}
