//! Every word of the command line that narrows the changes that a command is about.

use crate::{cli::Options, config, disk, history::Filter, install::bundled};
use anyhow::{Result, anyhow, ensure};
use clap::Args;
use jiff::{Span, Timestamp, ZonedDateTime};
use std::path::PathBuf;

/// These are global, so that they hold before a subcommand as well as after it.
#[derive(Args)]
pub struct Only {
    /// Only this plugin's changes
    #[arg(long, global = true, value_name = "NAME")]
    plugin: Option<String>,
    /// Only the changes of this token, of oauth:SUBJECT, or of "(local)"
    #[arg(long, global = true, value_name = "NAME")]
    who: Option<String>,
    /// Only those from this time on: 2h, 3d, 2030-01-31 or "2030-01-31 14:00"
    #[arg(long, global = true, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
}

/// A time in the user's zone unless it names another, or so long ago.
fn time(text: &str) -> Result<Timestamp> {
    let ago = || {
        let time = ZonedDateTime::now().checked_sub(text.parse::<Span>().ok()?.abs());
        Some(time.ok()?.timestamp())
    };
    (crate::text::moment(text).or_else(ago))
        .ok_or_else(|| anyhow!("write it as 30m, 2h, 3d, 2030-01-31 or \"2030-01-31 14:00\""))
}

impl Only {
    /// With the folders that the flags name, or else those of a config that is named.
    pub fn filter(self, options: &Options) -> Filter {
        let mut folders = flagged_sources(options);
        if folders.is_empty() && options.config.is_some() {
            folders = configured_folders(options).0;
        }
        Filter {
            plugin: self.plugin,
            who: self.who,
            since: self.since.map(Timestamp::as_millisecond),
            folders,
            ..Filter::default()
        }
    }
}

/// They need not exist, since a history outlives its folder.
pub fn flagged_sources(options: &Options) -> Vec<PathBuf> {
    (options.notes.iter())
        .chain(&options.documents)
        .chain(&options.sales)
        .map(|path| disk::resolve(path))
        .collect()
}

/// The folders that the config grants, and whether those are known to be all.
pub fn configured_folders(options: &Options) -> (Vec<PathBuf>, bool) {
    let Ok(config) = options
        .config_file()
        .and_then(|file| config::read(&file, &bundled::ALL))
    else {
        return (vec![], false);
    };
    let grants = config
        .entries
        .iter()
        .flat_map(|entry| entry.grants.folders.values());
    let is_complete =
        config.file.exists() && config.entries.iter().all(|entry| entry.faults.is_empty());
    (
        grants.map(|grant| grant.path.clone()).collect(),
        is_complete,
    )
}

/// For a command that destroys: refuses the words that seem to narrow it, but that `filter` cannot obey.
pub fn check_obeyed(filter: &Filter, options: &Options) -> Result<()> {
    ensure!(
        options.plugins.is_none(),
        "nothing was changed, because --plugins names a folder of plugins and chooses no changes. Did you mean --plugin?"
    );
    ensure!(
        options.config.is_none()
            || filter.change.is_some()
            || !filter.folders.is_empty()
            || configured_folders(options).1,
        "nothing was changed, because --config does not tell which folders are meant: it cannot be read, or a \
         folder in it is missing. Add --notes DIR, or name a change by its number"
    );
    // A global flag after the subcommand would silently replace the same flag before it.
    for flag in [
        "--plugin",
        "--who",
        "--since",
        "--notes",
        "--documents",
        "--sales",
        "--config",
        "--state-dir",
    ] {
        let is_flag =
            |word: &std::ffi::OsString| word.to_string_lossy().split('=').next() == Some(flag);
        ensure!(
            std::env::args_os().filter(is_flag).count() < 2,
            "nothing was changed, because {flag} is given twice"
        );
    }
    Ok(())
}
