//! `plugin test`: runs a plugin in the real host, against the contract and a cases file.

use crate::{
    cli::{Options, output},
    config::Origin,
    contract::{self, Cases, Harness, Report},
    text,
};
use anyhow::Result;
use clap::Args;
use std::{path::PathBuf, process::ExitCode};

const MORE: &str = "\
Alone, it checks the contract: valid and portable names and schemas, listed resources that read,
prompts that render, and odd arguments that do not crash a tool. Of your config, it uses only the
limits for loading the file.

A cases file adds calls with expected results, each in a fresh scratch folder:

  [grants]
  folders.texts = { path = \"texts\" }
  [files]
  \"texts/a.txt\" = \"one two\"
  [[case]]
  name = \"counts the words\"
  call = \"count\"                # or read = URI, prompt = NAME, search = QUERY
  arguments = { path = \"a.txt\" }
  expect = { text = \"2\" }       # or contains, lacks, structured, error, files

A case may also have `roots` and `answers`. docs/testing.md has the whole format.";

#[derive(Args)]
#[command(after_help = MORE)]
pub struct Test {
    /// The plugin's .wasm file
    #[arg(value_parser = crate::launch::path)]
    file: PathBuf,
    /// A TOML file of calls and their expected results
    #[arg(value_parser = crate::launch::path)]
    cases: Option<PathBuf>,
}

impl Test {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        let cases = self.cases.as_deref().map(Cases::read).transpose()?;
        let cases = cases.unwrap_or_default();
        let origin = Origin::Configured {
            file: self.file.clone(),
            sha256: None,
        };
        let preview = super::installer(&options, None)?
            .preview(origin, &text::path(&self.file), true)
            .await?;
        let harness = Harness::new(options.state_dir()?, options.lang, preview, &cases)?;
        let mut report = Report::new(output::say);
        contract::run(&harness, &cases, &mut report).await?;
        Ok(report.finish())
    }
}
