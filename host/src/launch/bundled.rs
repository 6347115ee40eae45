//! What the bundled plugins are granted: the shorthand flags' sources, or the samples.

use super::{Options, samples};
use crate::{
    config::{Config, DatabaseGrant, Entry, FolderGrant, Origin},
    disk,
    install::bundled,
    text,
};
use anyhow::{Result, ensure};
use std::{path::PathBuf, sync::Arc};

impl Options {
    pub(super) fn template(&self) -> Option<Result<String, String>> {
        let file = self.report_template.as_ref()?;
        Some(disk::read_text(file).map_err(|error| {
            format!(
                "--report-template: cannot read {}: {error}",
                text::path(file)
            )
        }))
    }

    pub(super) fn grant_bundled(&self, config: &mut Config) -> Result<()> {
        let is_source = |entry: &Entry| {
            matches!(entry.origin, Origin::Bundled(plugin) if plugin.name != "summaries")
                || !(entry.grants.folders.is_empty()
                    && entry.grants.databases.is_empty()
                    && entry.faults.is_empty())
        };
        let use_samples = self.notes.is_empty()
            && self.sales.is_none()
            && self.documents.is_empty()
            && config
                .samples
                .unwrap_or_else(|| !config.entries.iter().any(is_source));
        let samples = use_samples
            .then(|| samples::unpack(&self.state_dir()?, self.write))
            .transpose()?;
        let named = [
            !self.notes.is_empty(),
            self.sales.is_some(),
            false,
            !self.documents.is_empty(),
        ];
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
                None if !named && !bundled::is_on_by_default(plugin.name) => {}
                None => (config.entries).push(Entry::new(plugin.name, origin, config.limits)),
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
                (Origin::Bundled(plugin), "documents") if plugin.name == "documents" => {
                    self.grant_documents(entry)
                }
                _ => {}
            }
        }
        self.add_further_vaults(config);
        self.add_further_documents(config);
        super::vaults::name_each(config);
        let databases = config
            .entries
            .iter_mut()
            .flat_map(|entry| entry.grants.databases.values_mut());
        for grant in databases.filter(|grant| grant.is_of_spreadsheets()) {
            grant.reader = bundled::ALL
                .iter()
                .find(|plugin| plugin.name == "documents");
        }
        Ok(())
    }

    fn grant_notes(&self, entry: &mut Entry, samples: Option<&samples::Samples>) {
        let configured = entry
            .grants
            .folders
            .remove("vault")
            .map(Arc::unwrap_or_clone);
        let grant = match (self.notes.first(), configured) {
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

    fn grant_documents(&self, entry: &mut Entry) {
        if let Some(path) = self.documents.first() {
            // The config's excludes still hold.
            let grant = entry.grants.folders.entry("documents".into()).or_default();
            let grant = Arc::make_mut(grant);
            (grant.path, grant.write) = (path.clone(), false);
        }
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
}
