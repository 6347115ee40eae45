//! What a plugin holds: the operator's grants, as far as the plugin declared a need for them.

use super::secrets;
use crate::{
    config::{Config, Entry, Exclusion, Grants, Limits, Origin, RootsMode},
    text,
};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

/// Settings that every plugin has, with no need to declare them.
const BUILT_IN: [&str; 3] = ["lang", "prefix", "scheme"];

/// A required need that has no grant. For a bundled plugin this is ordinary.
#[derive(Debug)]
pub struct Ungranted(String);

impl std::fmt::Display for Ungranted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Ungranted {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    pub kind: String,
    pub name: String,
    pub reason: String,
    pub required: bool,
    pub writes: bool,
    pub suggestion: Option<String>,
}

impl Need {
    /// The line of a config entry that grants it.
    pub fn grant_line(&self) -> String {
        let (name, asked) = (&self.name, self.suggestion.as_deref().unwrap_or_default());
        match self.kind.as_str() {
            "limit" => format!("limits.{name} = {}", Limits::written(asked)),
            "hidden" => format!("folders.NEED.hidden = [{}]", toml_edit::Value::from(asked)),
            "folder" => format!("folders.{name} = {{ path = \"FOLDER\" }}"),
            "database" => format!("databases.{name} = {{ path = \"FILE\" }}"),
            "http" => format!("http.{name} = [\"https://HOST\"]"),
            "query" => format!("queries.{name} = [\"https://HOST/PATH\"]"),
            "credential" => format!("credentials.{name} = {{ env = \"VARIABLE\" }}"),
            "setting" => format!("settings.{name} = \"VALUE\""),
            "secret" => format!("secrets.{name} = {{ env = \"VARIABLE\" }}"),
            ask => format!("allow = [\"{ask}\"]"),
        }
    }

    pub fn hidden_file(&self) -> Option<String> {
        self.suggestion.clone().filter(|_| self.kind == "hidden")
    }

    /// Grants a limit or a hidden file as the plugin asks for it. `plugin add` has the operator decide
    /// that. For a bundled plugin, installing notedock was the decision.
    pub fn accept(&self, entry: &mut Entry) {
        if let ("limit", Some(value)) = (self.kind.as_str(), &self.suggestion) {
            entry.limits = (entry.limits.with_asked(&self.name, value)).unwrap_or(entry.limits);
        }
        for grant in entry.grants.folders.values_mut() {
            Arc::make_mut(grant).hidden.extend(self.hidden_file());
        }
    }
}

/// The grants that a plugin takes through WASI's own interfaces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThroughWasi {
    /// Its folders are preopened.
    pub folders: bool,
    /// It cannot declare settings and secrets, so all that the operator names are its variables.
    pub variables: bool,
}

/// What one plugin holds, whoever calls it.
#[derive(Debug, Default, PartialEq)]
pub struct EffectiveGrants {
    /// The config entry's name.
    pub name: String,
    pub sha256: String,
    /// Only those that the plugin declared a need for.
    pub grants: Grants,
    /// Its own and those of other entries, wherever they lie.
    pub exclusions: Vec<Arc<Exclusion>>,
    /// The hidden files that it asked for. Those that a folder's `hidden` also names hold the settings
    /// of the whole folder, so a token that is limited to a part of it still has them read.
    pub settings_files: Vec<String>,
    /// Every folder that some token or OAuth rule for this plugin is limited to.
    pub listed_folders: BTreeSet<PathBuf>,
    pub config_file: PathBuf,
    pub through_wasi: ThroughWasi,
    pub roots: RootsMode,
    pub protected: Vec<PathBuf>,
}

impl EffectiveGrants {
    pub fn new(
        config: &Config,
        entry: &Entry,
        needs: &[Need],
        through_wasi: ThroughWasi,
        sha256: &str,
    ) -> Self {
        let mut grants = entry.grants.clone();
        grants.retain(|kind, name| {
            through_wasi.variables && matches!(kind, "setting" | "secret")
                || (kind, name) == ("setting", text::shared::encoding::SETTING)
                || needs
                    .iter()
                    .any(|need| need.kind == kind && need.name == name)
        });
        for (name, grant) in &mut grants.folders {
            if grant.write && !needs.iter().any(|need| need.name == *name && need.writes) {
                Arc::make_mut(grant).write = false;
            }
        }
        let prefix = Some(entry.prefix.clone()).filter(|prefix| !prefix.is_empty());
        let values = [
            config.lang.clone().or(Some("en".into())),
            prefix,
            entry.scheme.clone(),
        ];
        for (name, value) in BUILT_IN
            .into_iter()
            .zip(values)
            .filter(|_| !through_wasi.variables)
        {
            grants.settings.remove(name);
            grants
                .settings
                .extend(value.map(|value| (name.into(), value)));
        }
        Self {
            name: entry.name.clone(),
            sha256: sha256.into(),
            grants,
            exclusions: config.exclusions_for(&entry.name),
            settings_files: needs.iter().filter_map(Need::hidden_file).collect(),
            listed_folders: (config.accesses())
                .filter(|access| access.covers(&entry.name))
                .flat_map(|access| access.read.listed().iter().cloned())
                .collect(),
            config_file: config.file.clone(),
            through_wasi,
            roots: config.roots.unwrap_or_default(),
            protected: config.protected.clone(),
        }
    }

    /// Refuses a plugin that lacks a grant for a need that it requires.
    pub fn check_required(&self, needs: &[Need], origin: &Origin) -> Result<(), Ungranted> {
        let granted = |need: &&Need| self.grants.names().any(|(_, name)| name == need.name);
        let missing: Vec<_> = needs
            .iter()
            .filter(|need| need.required && !granted(need))
            .collect();
        if missing.is_empty() {
            return Ok(());
        }
        let what: Vec<_> = missing
            .iter()
            .map(|need| format!("the {} `{}`", need.kind, need.name))
            .collect();
        let lines: Vec<_> = missing
            .iter()
            .map(|need| format!("`{}`", need.grant_line()))
            .collect();
        let (what, lines, name) = (what.join(" and "), lines.join(" and "), &self.name);
        Err(Ungranted(match origin {
            Origin::Dropped(file) => format!(
                "it needs {what}. Run `notedock plugin add {}`, or add [plugins.{name}] to the config with its \
                 `file` and {lines}",
                text::path(file)
            ),
            _ => format!("it needs {what}. Add {lines} under [plugins.{name}] in the config"),
        }))
    }

    pub(super) fn roots_mode(&self, own: Option<RootsMode>, sample: bool) -> RootsMode {
        if sample {
            RootsMode::Ignore
        } else {
            own.unwrap_or(self.roots)
        }
    }

    /// Whether the client's roots matter to this plugin at all.
    pub fn needs_roots(&self) -> bool {
        let folders = self
            .grants
            .folders
            .values()
            .map(|grant| (grant.roots, grant.sample));
        let databases = self
            .grants
            .databases
            .values()
            .map(|grant| (grant.roots, grant.sample));
        folders
            .chain(databases)
            .any(|(own, sample)| self.roots_mode(own, sample) != RootsMode::Ignore)
    }

    /// For `wasi:cli/environment` and `wasi:config`.
    pub fn variables(&self) -> impl Iterator<Item = (&String, &String)> {
        let secrets = self
            .grants
            .secrets
            .iter()
            .map(|(name, secret)| (name, &secret.0));
        self.grants
            .settings
            .iter()
            .chain(secrets)
            .filter(|_| self.through_wasi.variables)
    }

    /// For `wasi:filesystem`: each need with the folder's path.
    pub fn preopens(&self) -> impl Iterator<Item = (&String, String)> {
        let folders = self
            .grants
            .folders
            .iter()
            .filter(|_| self.through_wasi.folders);
        folders.map(|(need, grant)| (need, crate::platform::slashed(&grant.path).into()))
    }

    /// The text with each of the plugin's secrets blanked out.
    pub fn redact(&self, text: &mut String) {
        let attached = self
            .grants
            .credentials
            .values()
            .filter_map(|own| own.secret.as_ref());
        secrets::blank(
            text,
            self.grants
                .secrets
                .values()
                .chain(attached)
                .map(|secret| &*secret.0),
        );
    }
}
