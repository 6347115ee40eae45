//! `token add` and `token remove`: bearer tokens for `serve --http`.

use super::{Options, output};
use crate::{install::config_file, text};
use anyhow::{Result, bail, ensure};
use clap::Subcommand;
use std::process::ExitCode;
use toml_edit::Array;

const ADD: &str = "\
The token is printed once, alone on standard output. The config keeps only its hash.
With --write it may use write grants; without, it can only read.

Example:
  notedock token add laptop --plugin notes --plugin summaries --write";

#[derive(Subcommand)]
pub enum Command {
    /// Make a token, and print it once
    #[command(after_help = ADD)]
    Add {
        /// Who or what it is for, as the audit log will say
        name: String,
        /// A plugin that it may use. Repeat it for more [default: all, now and later]
        #[arg(long = "plugin", value_name = "NAME", value_delimiter = ',')]
        allowed: Vec<String>,
    },
    /// Revoke a token. A running server refuses it from the next request
    Remove {
        /// The name that it was made with
        name: String,
    },
}

impl Command {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        match self {
            Self::Add { name, allowed } => add(options, &name, allowed)?,
            Self::Remove { name } => remove(options, &name)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn add(options: &Options, name: &str, mut allowed: Vec<String>) -> Result<()> {
    ensure!(
        text::is_name(name),
        "a token's name must be {}",
        text::NAME_RULE
    );
    let known = options.read_config()?.plugin_names();
    for plugin in allowed.iter_mut().filter(|name| !known.contains(name)) {
        ensure!(
            plugin == "all" || plugin == "*",
            "there is no plugin `{plugin}`. There are: {}",
            known.join(", ")
        );
        *plugin = "*".into();
    }
    if allowed.is_empty() || allowed.iter().any(|plugin| plugin == "*") {
        allowed = vec!["*".into()];
    }
    let (token, file) = (format!("nd_{}", text::random(32)), options.config_file()?);
    config_file::change(&file, |document| {
        ensure!(
            config_file::get(document, "tokens", name).is_none(),
            "the token `{name}` exists. To replace it, first run `notedock token remove {name}`"
        );
        let table = config_file::table(document, "tokens", name)?;
        config_file::set(table, "sha256", text::sha256(&token));
        config_file::set(table, "plugins", Array::from_iter(&allowed));
        config_file::set(table, "write", options.write);
        Ok(())
    })?;
    output::say(&token);
    output::note(&format!(
        "The token `{name}` is {}, for {}. Copy it now: {} keeps only its hash.\n\
         A client sends it as the header `Authorization: Bearer TOKEN`.",
        if options.write {
            "read-write"
        } else {
            "read-only"
        },
        allowed.join(", ").replace('*', "every plugin"),
        text::path(&file),
    ));
    Ok(())
}

fn remove(options: &Options, name: &str) -> Result<()> {
    let file = options.config_file()?;
    let was_last = config_file::change(&file, |document| {
        if config_file::remove(document, "tokens", name).is_none() {
            let names = config_file::all(document, "tokens").into_iter();
            let hint = text::suggest(name, names.map(|(name, _)| name));
            bail!("{} has no token `{name}`.{hint}", text::path(&file));
        }
        Ok(config_file::all(document, "tokens").is_empty() && !document.contains_key("oauth"))
    })?;
    output::say(&format!("Revoked the token `{name}`."));
    if was_last {
        output::note(
            "That was the last one. With none, `serve --http` starts only on loopback, and asks for no token.",
        );
    }
    Ok(())
}
