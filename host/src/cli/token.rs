//! `token add`, `token list` and `token remove`: bearer tokens for `serve --http`.

use super::{Options, output};
use crate::launch::path;
use crate::{
    config::{FolderGrant, Folders, Token},
    install::config_file,
    text,
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Args, Subcommand};
use jiff::{Span, Timestamp, ZonedDateTime, tz::TimeZone};
use std::{path::PathBuf, process::ExitCode};
use toml_edit::{Array, Item};

const ADD: &str = "\
The token is printed once, alone on standard output. The config keeps only its hash.
With --write it may use write grants; without, it can only read.
With --folder or --write-folder, it reaches nothing outside those folders.

Examples:
  notedock token add laptop --plugin notes --plugin summaries --write
  notedock token add ana --folder /srv/vault/team --write-folder /srv/vault/ana --expires 90d";

#[derive(Subcommand)]
pub enum Command {
    /// Make a token, and print it once
    #[command(after_help = ADD)]
    Add(Add),
    /// Show what each token may do, and when it expires
    List,
    /// Revoke a token. A running server refuses it from the next request
    Remove {
        /// The name that it was made with
        name: String,
    },
}

#[derive(Args)]
pub struct Add {
    /// Who or what it is for, as the audit log will say
    name: String,
    /// A plugin that it may use. Repeat it for more [default: all, now and later]
    #[arg(long = "plugin", value_name = "NAME", value_delimiter = ',')]
    allowed: Vec<String>,
    /// A folder that it may read. Repeat it for more [default: all that the plugins are granted]
    #[arg(long = "folder", value_name = "DIR", value_parser = path)]
    folders: Vec<PathBuf>,
    /// A folder that it may read and write. It then writes nowhere else
    #[arg(long = "write-folder", value_name = "DIR", value_parser = path)]
    write_folders: Vec<PathBuf>,
    /// When it stops working: after a time such as 12h or 90d, or at the start of a day such as 2030-01-31
    #[arg(long, value_name = "WHEN", value_parser = expiry)]
    expires: Option<Timestamp>,
    /// Let it read /metrics. It then uses only the plugins that --plugin names
    #[arg(long)]
    metrics: bool,
}

impl Command {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        match self {
            Self::Add(token) => add(options, token)?,
            Self::List => list(options)?,
            Self::Remove { name } => remove(options, &name)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn expiry(when: &str) -> Result<Timestamp> {
    let later = || {
        ZonedDateTime::now()
            .checked_add(when.parse::<Span>().ok()?)
            .ok()
    };
    let time = text::moment(when).or_else(|| Some(later()?.timestamp()));
    let time = time.context("write it as 12h, 90d, 2030-01-31 or \"2030-01-31 18:00\"")?;
    ensure!(time > Timestamp::now(), "that time has passed");
    Ok(time)
}

fn add(options: &Options, given: Add) -> Result<()> {
    let (name, mut allowed) = (&given.name, given.allowed);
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
    if allowed.is_empty() && !given.metrics || allowed.iter().any(|plugin| plugin == "*") {
        allowed = vec!["*".into()];
    }
    let listed = [
        ("folders", &given.folders),
        ("write_folders", &given.write_folders),
    ];
    for folder in listed.iter().flat_map(|(_, folders)| *folders) {
        // A database is named by its file.
        if !folder.is_file() {
            FolderGrant::of(folder).map_err(|why| anyhow!(why))?;
        }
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
        if options.write || given.write_folders.is_empty() {
            config_file::set(table, "write", options.write);
        }
        for (key, folders) in listed.iter().filter(|(_, folders)| !folders.is_empty()) {
            let paths = folders.iter().map(|folder| config_file::path_text(folder));
            config_file::set(table, key, paths.collect::<Result<Array>>()?);
        }
        if given.metrics {
            config_file::set(table, "metrics", true);
        }
        if let Some(time) = given.expires {
            config_file::set(table, "expires", format!("{time:.0}"));
        }
        Ok(())
    })?;
    output::say(&token);
    let config = options.read_config()?;
    let made = config.tokens.iter().filter(|token| token.name == *name);
    output::note(&format!(
        "The token `{name}` is {}. Copy it now: {} keeps only its hash.\n\
         A client sends it as the header `Authorization: Bearer TOKEN`.",
        made.map(|token| describe(token)).collect::<String>(),
        text::path(&file),
    ));
    Ok(())
}

fn list(options: &Options) -> Result<()> {
    let config = options.read_config()?;
    if config.tokens.is_empty() {
        output::say("There is no token. `notedock token add NAME` makes one.");
    }
    for token in &config.tokens {
        output::say(&text::one_line(&format!(
            "{}: {}",
            token.name,
            describe(token)
        )));
    }
    Ok(())
}

fn describe(token: &Token) -> String {
    let access = &token.access;
    let shown = |folders: &Folders| {
        let shown =
            |path: &PathBuf| text::path(path) + if path.exists() { "" } else { " (missing)" };
        match Vec::from_iter(folders.listed().iter().map(shown)).join(", ") {
            none if none.is_empty() => "no folder".into(),
            list => list,
        }
    };
    let kind = if access.write.is_none() {
        "read-only"
    } else {
        "read-write"
    };
    let plugins = access
        .plugins
        .iter()
        .map(|name| name.replace('*', "every plugin"));
    let uses = Vec::from_iter(plugins.chain(token.metrics.then(|| "/metrics".into())));
    let mut words = format!("{kind}, for {}", uses.join(", "));
    if access.read != Folders::All {
        words += &format!("; it reaches only {}", shown(&access.read));
    }
    if !access.write.is_none() && access.write != access.read {
        words += &format!("; it writes only in {}", shown(&access.write));
    }
    if let Some(time) = token.expires {
        let verb = if token.has_expired() {
            "expired"
        } else {
            "expires"
        };
        let time = time.to_zoned_datetime(TimeZone::system());
        words += &format!("; it {verb} at {}", time.strftime("%Y-%m-%d %H:%M %Z"));
    }
    words
}

fn remove(options: &Options, name: &str) -> Result<()> {
    let file = options.config_file()?;
    let was_last = config_file::change(&file, |document| {
        if config_file::remove(document, "tokens", name).is_none() {
            let names = config_file::all(document, "tokens").into_iter();
            let hint = text::suggest(name, names.map(|(name, _)| name));
            bail!("{} has no token `{name}`.{hint}", text::path(&file));
        }
        let was_last =
            config_file::all(document, "tokens").is_empty() && !document.contains_key("oauth");
        // The empty table stays, or a restart would let everyone in.
        if let Some(table) = document
            .get_mut("tokens")
            .and_then(Item::as_table_mut)
            .filter(|_| was_last)
        {
            table.set_implicit(false);
            table.set_dotted(false);
        }
        Ok(was_last)
    })?;
    output::say(&format!("Revoked the token `{name}`."));
    if was_last {
        output::note(
            "That was the last one. `serve --http` now admits nobody. To serve loopback with no token, delete `[tokens]` from the config and restart.",
        );
    }
    Ok(())
}
