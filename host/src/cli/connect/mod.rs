//! `connect`: has an MCP client start notedock.

mod advice;

use super::{Options, index::Index, output};
use crate::{
    install::{client_config::Outcome, clients::Client, config_file::path_text, trial},
    platform, text,
};
use anyhow::{Context, Result};
use clap::Args;
use std::process::ExitCode;

const MORE: &str = "\
Without --install or --uninstall, no file is changed: the config goes to standard output, and
where to put it to standard error. The flags replace those that the client had.

Example:
  notedock connect vscode --notes ~/notes --install";

#[derive(Args)]
#[command(after_help = MORE)]
pub struct Connect {
    /// The MCP client
    #[arg(value_enum)]
    client: Client,
    /// Write the client's config, keeping a backup. Then index, and make one call to show that it works
    #[arg(long)]
    install: bool,
    /// Take notedock out of the client's config
    #[arg(long, conflicts_with = "install")]
    uninstall: bool,
}

impl Connect {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        if self.uninstall {
            let file = self.client.config()?;
            report(
                file.set(None)?,
                &file.file,
                ("Took notedock out of", "notedock is not in"),
            );
            return Ok(ExitCode::SUCCESS);
        }
        // A mistake is far easier to see here than in a client's log.
        let config = options.clone().check_flags()?.read_config()?;
        let program = std::env::current_exe().context("cannot tell where notedock is")?;
        // Most clients' roots lie away from people's notes, and `serve` would then refuse every call.
        let roots = options
            .roots
            .clone()
            .or_else(|| config.roots.is_none().then(|| "narrow".into()));
        let options = &Options { roots, ..options };
        let (program, args) = (path_text(&program)?, serve_args(options)?);
        if self.install {
            let file = self.client.config()?;
            let earlier = file.installed().map(|entry| entry.args);
            report(
                file.set(Some(&self.client.entry(program, &args)))?,
                &file.file,
                ("Put notedock into", "notedock is already in"),
            );
            // A source that fails is named, and the others are still worth a call.
            let indexed = Index::default().run(options.clone()).await?;
            let shown = trial::run(program, &args)
                .await
                .context("the config is written, but the server fails")?;
            output::say(&format!(
                "{}\nRestart the client to use it.",
                text::one_line(&shown)
            ));
            self.client.advise(options, &config, &args);
            name_dropped(&earlier.unwrap_or_default(), &args);
            return Ok(indexed);
        }
        self.client.print(program, &args)?;
        crate::cli::mention_samples(&config);
        self.client.advise(options, &config, &args);
        Ok(ExitCode::SUCCESS)
    }
}

/// The flags replace those of an earlier `connect`, where a newcomer may expect them to add up.
fn name_dropped(earlier: &[String], args: &[&str]) {
    let flags = earlier.chunk_by(|_, next| !next.starts_with("--"));
    let dropped: Vec<_> = flags
        .filter(|flag| flag[0].starts_with("--") && !args.contains(&&*flag[0]))
        .flatten()
        .collect();
    if !dropped.is_empty() {
        output::note(&format!(
            "\nThe entry no longer has `{}`. To keep that, run this again with all your flags.",
            text::one_line(&platform::shell_words(dropped))
        ));
    }
}

fn report(outcome: Outcome, file: &std::path::Path, (changed, unchanged): (&str, &str)) {
    let file = text::path(file);
    output::say(&match outcome {
        Outcome::Unchanged => format!("{unchanged} {file}."),
        Outcome::Changed(None) => format!("{changed} {file}."),
        Outcome::Changed(Some(backup)) => format!(
            "{changed} {file}. The old file is saved as {}.",
            text::path(&backup)
        ),
    });
}

fn serve_args(options: &Options) -> Result<Vec<&str>> {
    let Options {
        notes,
        write,
        documents,
        sales,
        report_template,
        plugins,
        model,
        config,
        state_dir,
        roots,
        lang,
    } = options;
    let mut args = vec!["serve"];
    for (flag, path) in [
        ("--notes", notes),
        ("--documents", documents),
        ("--sales", sales),
        ("--report-template", report_template),
        ("--plugins", plugins),
        ("--model", model),
        ("--config", config),
        ("--state-dir", state_dir),
    ] {
        if let Some(path) = path {
            args.extend([flag, path_text(path)?]);
        }
    }
    args.extend(write.then_some("--write"));
    for (flag, value) in [("--roots", roots), ("--lang", lang)] {
        args.extend(value.iter().flat_map(|value| [flag, value]));
    }
    Ok(args)
}
