//! Where notedock's own files are.

use super::Options;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use std::path::PathBuf;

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
        plugins: base.data_dir().join("notedock").join("plugins"),
        state: crate::platform::state_folder(&base),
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
        // systemd sets this for a unit that has `StateDirectory=`.
        let services = std::env::var_os("STATE_DIRECTORY").and_then(|folders| {
            std::env::split_paths(&folders).find(|folder| folder.is_absolute())
        });
        self.state_dir
            .clone()
            .or(services)
            .map_or_else(|| Ok(defaults()?.state), Ok)
    }

    /// The flag's, or else the config's, or else the platform's.
    pub(super) fn plugins_dir(&self, configured: Option<PathBuf>) -> Option<PathBuf> {
        let named = self.plugins.clone().or(configured);
        named.or_else(|| defaults().ok().map(|own| own.plugins))
    }

    /// The state folder, and the default folders. Those count even when flags name others, since
    /// another notedock on this computer uses them.
    pub(super) fn own_folders(&self) -> Result<Vec<PathBuf>> {
        let defaults = defaults()
            .into_iter()
            .flat_map(|own| [own.config, own.plugins, own.state]);
        Ok([self.state_dir()?].into_iter().chain(defaults).collect())
    }
}
