//! `plugin new`: writes a small working plugin.

use crate::{
    cli::output,
    install::scaffold::{self, Kind, Language, Made},
    platform,
};
use anyhow::Result;
use clap::Args;
use std::{path::PathBuf, process::ExitCode};

#[derive(Args)]
#[command(after_help = "Example:\n  notedock plugin new hello --language python")]
pub struct New {
    /// The plugin's name, and the folder to make: a letter, then letters, digits, _ and -
    name: PathBuf,
    /// The language to write it in
    #[arg(long, value_enum, default_value = "rust")]
    language: Language,
    /// What it offers
    #[arg(long, value_enum, default_value = "tools")]
    kind: Kind,
    /// With --kind source: follow a service over HTTP, in place of reading files
    #[arg(long)]
    network: bool,
}

impl New {
    pub fn run(self) -> Result<ExitCode> {
        let folder = &self.name;
        anyhow::ensure!(
            !self.network || self.kind == Kind::Source,
            "--network is for --kind source"
        );
        let kind = if self.network {
            Kind::Service
        } else {
            self.kind
        };
        let Made { name, build } = scaffold::make(folder, self.language, kind)?;
        let shown = folder.to_string_lossy();
        output::say(&format!("Made {shown}. Build it with:\n"));
        output::say(&format!("  cd {}", platform::shell_word(&shown)));
        for line in build.lines() {
            output::say(&format!("  {line}"));
        }
        output::say(&format!(
            "\nThen test it:\n\n  notedock plugin test {name}.wasm cases.toml\n\n\
             README.md says what the build needs, and how to go on."
        ));
        Ok(ExitCode::SUCCESS)
    }
}
