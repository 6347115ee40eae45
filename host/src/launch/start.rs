//! From the flags and the config file to a running dispatcher.

use super::Options;
use crate::{
    config::{self, Config, DatabaseGrant, FolderGrant, RootsMode},
    dispatch::Dispatcher,
    install::bundled,
    meaning::Description,
    runtime::{Purpose, Runtime},
    scope::protected_paths,
    text,
};
use anyhow::{Context, Result, anyhow, ensure};
use std::{path::PathBuf, sync::Arc};

impl Options {
    /// Loads the plugins in the background.
    pub fn start(self, purpose: Purpose) -> Result<Arc<Dispatcher>> {
        let checked = self.check_flags()?;
        let runtime = Runtime::new(&checked.state_dir()?, purpose)?;
        Dispatcher::start(runtime, Box::new(move || checked.read_config()))
    }

    /// Checks the paths that the flags name, once. A reload must not fail, and so keep a grant that
    /// the config has revoked, because a drive is unmounted.
    pub fn check_flags(self) -> Result<Self> {
        config::check_links(&self.config_file()?)?;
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
        if let Some(folder) = &self.model {
            Description::read(folder)
                .with_context(|| format!("--model: cannot use {}", text::path(folder)))?;
        }
        let folders = |flag: &str, paths: &[PathBuf]| {
            let mut resolved = vec![];
            for path in paths {
                let folder = FolderGrant::of(path).map_err(|why| anyhow!("{flag}: {why}"))?;
                if !resolved.contains(&folder.path) {
                    resolved.push(folder.path);
                }
            }
            anyhow::Ok(resolved)
        };
        let (notes, documents) = (
            folders("--notes", &self.notes)?,
            folders("--documents", &self.documents)?,
        );
        let sales = self
            .sales
            .as_deref()
            .map(DatabaseGrant::of)
            .transpose()
            .map_err(|why| anyhow!("--sales: {why}"))?;
        self.template().transpose().map_err(|why| anyhow!(why))?;
        Ok(Self {
            notes,
            documents,
            sales: sales.map(|grant| grant.path),
            ..self
        })
    }

    /// The config file with these flags applied.
    pub fn read_config(&self) -> Result<Config> {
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
        config.roots = self
            .roots
            .as_deref()
            .and_then(RootsMode::named)
            .or(config.roots);
        config.plugins_dir = self.plugins_dir(config.plugins_dir);
        config.model = self.model.clone().or(config.model);
        config.ocr |= self.ocr;
        config.inputs.extend(self.report_template.clone());
        self.grant_bundled(&mut config)?;
        config.protected = protected_paths(&config, self.own_folders()?);
        Ok(config)
    }
}
