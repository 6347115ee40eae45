//! The flags that every command takes, and the config that they make together with the file.

use super::{bundled, samples};
use crate::{
    catalog::Catalog,
    config::{self, Config, DatabaseGrant, Entry, FolderGrant, Origin},
    disk,
    runtime::{Purpose, Runtime},
    text,
};
use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use etcetera::BaseStrategy;
use std::{path::PathBuf, sync::Arc};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Sources and settings")]
pub struct Options {
    /// A folder of Markdown notes, read-only unless --write is given
    #[arg(long, global = true, value_name = "DIR", value_parser = path)]
    pub notes: Option<PathBuf>,
    /// Let the assistant create, edit, move and delete notes
    #[arg(long, global = true)]
    pub write: bool,
    /// A SQLite sales database, always read-only
    #[arg(long, global = true, value_name = "FILE", value_parser = path)]
    pub sales: Option<PathBuf>,
    /// A text file to use as the sales report template
    #[arg(long, global = true, value_name = "FILE", value_parser = path)]
    pub report_template: Option<PathBuf>,
    /// The folder whose .wasm files are loaded, with no grants [default: notedock/plugins in your data folder]
    #[arg(long, global = true, value_name = "DIR", value_parser = path)]
    pub plugins: Option<PathBuf>,
    /// The config file [default: notedock/config.toml in your config folder]
    #[arg(long, global = true, value_name = "FILE", value_parser = path)]
    pub config: Option<PathBuf>,
    /// Where compiled plugins and indexes are kept [default: notedock in your state folder]
    #[arg(long, global = true, value_name = "DIR", value_parser = path)]
    pub state_dir: Option<PathBuf>,
    /// Whether the client's roots narrow what plugins may reach [default: enforce]
    #[arg(long, global = true, value_parser = ["enforce", "ignore"])]
    pub roots: Option<String>,
    /// The language of prompts [default: the locale's, else en]
    #[arg(long, global = true, value_parser = ["en", "ko"])]
    pub lang: Option<String>,
}

/// An absolute path, with `~` expanded.
pub fn path(text: &str) -> std::io::Result<PathBuf> {
    std::path::absolute(config::expand_home(text.as_ref()))
}

/// The platform's places for notedock's files.
struct Defaults {
    config: PathBuf,
    plugins: PathBuf,
    state: PathBuf,
}

fn defaults() -> Result<Defaults> {
    let base = etcetera::base_strategy::choose_native_strategy();
    let base = base.context("there is no home folder. Give --config and --state-dir")?;
    Ok(Defaults {
        config: base.config_dir().join("notedock"),
        plugins: base.data_dir().join("notedock/plugins"),
        state: base
            .state_dir()
            .map_or(base.data_dir().join("notedock/state"), |state| {
                state.join("notedock")
            }),
    })
}

impl Options {
    /// It need not exist.
    pub fn config_file(&self) -> Result<PathBuf> {
        self.config
            .clone()
            .map_or_else(|| Ok(defaults()?.config.join("config.toml")), Ok)
    }

    pub fn state_dir(&self) -> Result<PathBuf> {
        self.state_dir
            .clone()
            .map_or_else(|| Ok(defaults()?.state), Ok)
    }

    /// Loads the plugins in the background.
    pub fn start(self, purpose: Purpose) -> Result<Arc<Catalog>> {
        if let Some(file) = &self.config {
            ensure!(
                file.exists(),
                "--config: {} does not exist",
                text::path(file)
            );
        }
        if let Some(folder) = &self.plugins {
            FolderGrant::of(folder).map_err(|why| anyhow!("--plugins: {why}"))?;
        }
        let runtime = Runtime::new(&self.state_dir()?, purpose)?;
        // These flags are settled now. A reload must not fail, and so keep a grant that the config
        // has revoked, because a drive is unmounted.
        let vault = self
            .notes
            .as_deref()
            .map(FolderGrant::of)
            .transpose()
            .map_err(|why| anyhow!("--notes: {why}"))?;
        let sales = self
            .sales
            .as_deref()
            .map(DatabaseGrant::of)
            .transpose()
            .map_err(|why| anyhow!("--sales: {why}"))?;
        self.template().transpose().map_err(|why| anyhow!(why))?;
        let settled = Self {
            notes: vault.map(|grant| grant.path),
            sales: sales.map(|grant| grant.path),
            ..self
        };
        Catalog::start(runtime, Box::new(move || settled.read_config()))
    }

    fn template(&self) -> Option<Result<String, String>> {
        let file = self.report_template.as_ref()?;
        Some(disk::read_text(file).map_err(|error| {
            format!(
                "--report-template: cannot read {}: {error}",
                text::path(file)
            )
        }))
    }

    /// The config file with these flags applied.
    fn read_config(&self) -> Result<Config> {
        let mut config = config::read(&self.config_file()?, &bundled::ALL)?;
        let korean = || {
            sys_locale::get_locale()
                .is_some_and(|locale| locale.split(['-', '_']).next() == Some("ko"))
        };
        config.lang = self
            .lang
            .clone()
            .or(config.lang)
            .or_else(|| korean().then(|| "ko".into()));
        config.ignore_roots = self
            .roots
            .as_ref()
            .map_or(config.ignore_roots, |roots| roots == "ignore");
        config.plugins_dir = self
            .plugins
            .clone()
            .or(config.plugins_dir)
            .or(defaults().ok().map(|own| own.plugins));
        config.inputs.extend(self.report_template.clone());
        self.grant_bundled(&mut config)?;
        config.protected = self.own_files(&config)?;
        Ok(config)
    }

    fn grant_bundled(&self, config: &mut Config) -> Result<()> {
        let is_source = |entry: &Entry| {
            matches!(entry.origin, Origin::Bundled(plugin) if plugin.name != "summaries")
                || !(entry.grants.folders.is_empty()
                    && entry.grants.databases.is_empty()
                    && entry.faults.is_empty())
        };
        let use_samples = self.notes.is_none()
            && self.sales.is_none()
            && config
                .samples
                .unwrap_or_else(|| !config.entries.iter().any(is_source));
        let samples = use_samples
            .then(|| samples::unpack(&self.state_dir()?, self.write))
            .transpose()?;
        let named = [self.notes.is_some(), self.sales.is_some(), false];
        for (plugin, named) in bundled::ALL.iter().zip(named).rev() {
            let origin = Origin::Bundled(plugin);
            match config
                .entries
                .iter()
                .find(|entry| entry.name == plugin.name)
            {
                Some(entry) => ensure!(
                    !named || entry.origin == origin,
                    "--{0} is for the bundled plugin, but [plugins.{0}] in the config is another",
                    plugin.name
                ),
                None if !named && config.entries.iter().any(|entry| entry.origin == origin) => {}
                None => config
                    .entries
                    .push(Entry::new(plugin.name, origin, config.limits)),
            }
        }
        config.entries.sort_by_key(|entry| {
            bundled::ALL
                .iter()
                .position(|plugin| entry.origin == Origin::Bundled(plugin))
        });
        for entry in &mut config.entries {
            match (&entry.origin, entry.name.as_str()) {
                (Origin::Bundled(plugin), "notes") if plugin.name == "notes" => {
                    self.grant_notes(entry, samples.as_ref())
                }
                (Origin::Bundled(plugin), "sales") if plugin.name == "sales" => {
                    self.grant_sales(entry, samples.as_ref())
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn grant_notes(&self, entry: &mut Entry, samples: Option<&samples::Samples>) {
        let configured = entry
            .grants
            .folders
            .remove("vault")
            .map(Arc::unwrap_or_clone);
        let grant = match (&self.notes, configured) {
            // The config's excludes still hold, but only the flag makes the flag's folder writable.
            (Some(path), configured) => Some(FolderGrant {
                path: path.clone(),
                write: false,
                ..configured.unwrap_or_default()
            }),
            (None, None) => samples.map(|samples| FolderGrant {
                path: samples.notes.clone(),
                sample: true,
                ..Default::default()
            }),
            (None, configured) => configured,
        };
        let grant = grant.map(|grant| FolderGrant {
            write: grant.write || self.write,
            ..grant
        });
        entry
            .grants
            .folders
            .extend(grant.map(|grant| ("vault".into(), Arc::new(grant))));
    }

    fn grant_sales(&self, entry: &mut Entry, samples: Option<&samples::Samples>) {
        let grant = |path: &PathBuf, sample| DatabaseGrant {
            path: path.clone(),
            sample,
            ..Default::default()
        };
        let databases = &mut entry.grants.databases;
        if let Some(path) = &self.sales {
            databases.insert("sales".into(), grant(path, false));
        } else if let Some(samples) = samples {
            databases
                .entry("sales".into())
                .or_insert(grant(&samples.sales, true));
        }
        match self.template() {
            Some(Ok(template)) => drop(
                entry
                    .grants
                    .settings
                    .insert("report_template".into(), template),
            ),
            Some(Err(why)) => entry.faults.push(why),
            None => {}
        }
    }

    /// All that decides what runs, or holds what another scope read. The default folders count even
    /// when flags name others, since another notedock on this computer uses them.
    fn own_files(&self, config: &Config) -> Result<Vec<PathBuf>> {
        let defaults = defaults()
            .into_iter()
            .flat_map(|own| [own.config, own.plugins, own.state]);
        let plugins = config
            .entries
            .iter()
            .filter_map(|entry| entry.origin.file())
            .map(PathBuf::from);
        // A plugin in the plugins folder may be a link to a file elsewhere.
        let dropped = config
            .plugins_dir
            .iter()
            .filter_map(|folder| folder.read_dir().ok())
            .flatten()
            .flatten();
        let linked = dropped
            .filter(|file| file.file_type().is_ok_and(|kind| kind.is_symlink()))
            .map(|file| file.path());
        let named = [
            Some(config.file.clone()),
            Some(self.state_dir()?),
            config.plugins_dir.clone(),
            config.audit_log.clone(),
        ];
        let all = named
            .into_iter()
            .flatten()
            .chain(defaults)
            .chain(plugins)
            .chain(linked)
            .chain(config.secret_files.clone());
        Ok(all
            .chain(std::env::current_exe())
            .map(|path| disk::resolve(&path))
            .collect())
    }
}
