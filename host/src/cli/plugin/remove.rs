//! `plugin remove`: takes entries out of the config.

use crate::{
    cli::{Options, options, output},
    disk,
    install::bundled,
    install::config_file,
    text,
};
use anyhow::{Result, bail};
use clap::Args;
use std::{path::PathBuf, process::ExitCode};

#[derive(Args)]
pub struct Remove {
    /// The entry's name, as `notedock list` shows it, or the plugin's file
    #[arg(value_name = "NAME|FILE")]
    plugin: String,
}

impl Remove {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let (config_file, given) = (options.config_file()?, self.plugin.as_str());
        let removed = config_file::change(&config_file, |document| {
            let names = match config_file::get(document, "plugins", given) {
                Some(_) => vec![given.to_string()],
                None => super::entries_for(document, &config_file, &options::path(given)?),
            };
            if names.is_empty() {
                let known = config_file::all(document, "plugins").into_iter();
                let hint = text::suggest(given, known.map(|(name, _)| name));
                bail!(
                    "the config has no plugin `{given}`.{hint}{}",
                    self.other_way(options)
                );
            }
            let remove =
                |name: String| Some((config_file::remove(document, "plugins", &name)?, name));
            Ok(names.into_iter().filter_map(remove).collect::<Vec<_>>())
        })?;
        let dropped = dropped(options);
        for (entry, name) in removed {
            super::delete_download(options, &entry)?;
            output::say(&format!(
                "Removed `{name}` and its grants from {}.",
                text::path(&config_file)
            ));
            if let Some(file) = dropped
                .iter()
                .find(|file| super::is_for(&entry, &config_file, file))
            {
                output::note(&format!(
                    "{} is in the plugins folder, so it loads with no grants until you delete it.",
                    text::path(file)
                ));
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    /// For a plugin that loads with no entry.
    fn other_way(&self, options: &Options) -> String {
        let name = &self.plugin;
        if bundled::is_on_by_default(name) {
            return format!(" It is bundled: set `enabled = false` under [plugins.{name}].");
        }
        let is_it = |file: &PathBuf| {
            crate::config::name_of(file) == *name
                || disk::resolve(file) == disk::resolve(name.as_ref())
        };
        let file = dropped(options).into_iter().find(is_it);
        file.map_or(String::new(), |file| {
            format!(
                " It is in the plugins folder: delete {}.",
                text::path(&file)
            )
        })
    }
}

fn dropped(options: &Options) -> Vec<PathBuf> {
    let config = options.read_config();
    config.map_or(vec![], |config| config.dropped_files())
}
