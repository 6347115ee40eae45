//! `connect`: has an MCP client start notedock.

mod advice;
mod remote;
mod steps;

use super::{Options, index::Index, output};
use crate::{
    config::Config,
    disk,
    install::{
        client_config::{ClientConfig, Outcome},
        clients::Client,
        config_file::{self, path_text},
        trial,
    },
    platform, text,
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

const MORE: &str = "\
Without --install or --uninstall, no file is changed: the config goes to standard output, and
where to put it to standard error. The flags replace those that the client had.

Examples:
  notedock connect vscode --notes ~/notes --install
  NOTEDOCK_TOKEN=nd_… notedock connect codex --url https://notes.example.com/mcp --install";

const PUT: (&str, &str) = ("Put notedock into", "notedock is already in");

#[derive(Args)]
#[command(after_help = MORE)]
pub struct Connect {
    /// The MCP client
    #[arg(value_enum)]
    client: Client,
    /// Write the client's config, keeping a backup. Then index, and make one call to the server
    #[arg(long)]
    install: bool,
    /// Take notedock out of the client's config
    #[arg(long, conflicts_with = "install")]
    uninstall: bool,
    /// Use the shared server at this address. Its token comes from the variable NOTEDOCK_TOKEN
    #[arg(long, conflicts_with = "uninstall", value_parser = remote::parse_url)]
    url: Option<url::Url>,
}

impl Connect {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        if self.uninstall {
            let file = self.client.config()?;
            check_entry_serves(&file, &options)?;
            report(
                file.set(None)?,
                &file.file,
                ("Took notedock out of", "notedock is not in"),
            );
            return Ok(ExitCode::SUCCESS);
        }
        if let Some(url) = &self.url {
            return self.to_url(url, options).await.map(|()| ExitCode::SUCCESS);
        }
        // A mistake is far easier to see here than in a client's log.
        let config = options.clone().check_flags()?.read_config()?;
        let program = own_path()?;
        // Most clients' roots lie away from people's notes, and `serve` would then refuse every call.
        let roots = options
            .roots
            .clone()
            .or_else(|| config.roots.is_none().then(|| "narrow".into()));
        let options = &pin_places(Options { roots, ..options }, &config, self.install)?;
        let (program, args) = (path_text(&program)?, serve_args(options)?);
        if self.install {
            let file = self.client.config()?;
            let earlier = file.installed().map(|entry| entry.args);
            report(
                file.set(Some(&self.client.entry(program, &args)))?,
                &file.file,
                PUT,
            );
            // A source that fails is named, and the others are still worth a call.
            let indexed = Index::default().run(options.clone()).await?;
            let shown = trial::over_stdio(program, &args)
                .await
                .context("the config is written, but the server fails")?;
            output::say(&text::one_line(&shown));
            self.client.say_steps(&file, None);
            self.client.advise(options, &config, &args);
            name_dropped(&earlier.unwrap_or_default(), &args);
            return Ok(indexed);
        }
        self.client.print(&self.client.entry(program, &args))?;
        crate::cli::mention_samples(&config);
        self.client.advise(options, &config, &args);
        Ok(ExitCode::SUCCESS)
    }
}

/// The path by which the user ran notedock. A package manager's link outlasts the version that it leads to.
fn own_path() -> Result<PathBuf> {
    let real = std::env::current_exe().context("cannot tell where notedock is")?;
    let typed = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let folders = match typed.components().count() {
        1 => Vec::from_iter(std::env::split_paths(
            &std::env::var_os("PATH").unwrap_or_default(),
        )),
        _ => vec![PathBuf::new()],
    };
    let mut paths = folders
        .iter()
        .filter_map(|folder| std::path::absolute(folder.join(&typed)).ok());
    Ok(paths
        .find(|path| disk::resolve(path) == disk::resolve(&real))
        .unwrap_or(real))
}

/// Names notedock's own places in the client's flags. A client seldom has the shell's `XDG_*` variables,
/// and its server would then use another config and another history than the user's commands do.
fn pin_places(mut options: Options, config: &Config, may_create: bool) -> Result<Options> {
    let is_moved_by = |variable, path: &Path| {
        std::env::var_os(variable).is_some_and(|base| !base.is_empty() && path.starts_with(base))
    };
    options.state_dir = Some(options.state_dir()?);
    // A flag must name what exists. Without the flag, the client would miss a config that is written later.
    if may_create && is_moved_by("XDG_CONFIG_HOME", &config.file) {
        config_file::create_if_missing(&config.file)?;
    }
    options.config = options
        .config
        .or(config.file.exists().then(|| config.file.clone()));
    let plugins = config.plugins_dir.as_ref();
    if let Some(folder) = plugins.filter(|folder| is_moved_by("XDG_DATA_HOME", folder)) {
        if may_create {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot make {}", text::path(folder)))?;
        }
        options.plugins = folder.exists().then(|| folder.clone());
    }
    Ok(options)
}

/// `--uninstall --notes work` must not take out an entry that serves other notes.
fn check_entry_serves(file: &ClientConfig, options: &Options) -> Result<()> {
    let Some(entry) = file.installed() else {
        return Ok(());
    };
    let flags = [
        ("--notes", options.notes.as_slice()),
        ("--documents", options.documents.as_slice()),
        ("--sales", options.sales.as_slice()),
    ];
    for (flag, path) in
        (flags.iter()).flat_map(|(flag, paths)| paths.iter().map(move |path| (*flag, path)))
    {
        let names_it = |pair: &[String]| {
            pair[0] == flag && disk::resolve(pair[1].as_ref()) == disk::resolve(path)
        };
        ensure!(
            entry.args.windows(2).any(names_it),
            "nothing was changed, because the client's entry does not have {flag} {}. Leave that out to remove the entry anyway",
            text::path(path)
        );
    }
    Ok(())
}

/// The flags replace those of an earlier `connect`, where a newcomer may expect them to add up.
fn name_dropped(earlier: &[String], args: &[&str]) {
    let flags = earlier.chunk_by(|_, next| !next.starts_with("--"));
    let dropped: Vec<_> = flags
        .filter(|flag| {
            flag[0].starts_with("--") && !args.windows(flag.len()).any(|new| new == *flag)
        })
        .flatten()
        .collect();
    if !dropped.is_empty() {
        output::note(&format!(
            "\nThe entry no longer has `{}`. To keep that, run this again with all your flags.",
            text::one_line(&platform::shell_words(dropped))
        ));
    }
}

fn report(outcome: Outcome, file: &Path, (changed, unchanged): (&str, &str)) {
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
        ocr,
        config,
        state_dir,
        roots,
        lang,
    } = options;
    let mut args = vec!["serve"];
    for (flag, path) in [
        ("--notes", notes.as_slice()),
        ("--documents", documents.as_slice()),
        ("--sales", sales.as_slice()),
        ("--report-template", report_template.as_slice()),
        ("--plugins", plugins.as_slice()),
        ("--model", model.as_slice()),
        ("--config", config.as_slice()),
        ("--state-dir", state_dir.as_slice()),
    ] {
        for path in path {
            args.extend([flag, path_text(path)?]);
        }
    }
    args.extend(write.then_some("--write"));
    args.extend(ocr.then_some("--ocr"));
    for (flag, value) in [("--roots", roots), ("--lang", lang)] {
        args.extend(value.iter().flat_map(|value| [flag, value]));
    }
    Ok(args)
}
