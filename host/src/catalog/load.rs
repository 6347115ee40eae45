//! Makes a plugin of a config entry: its code, the grants that it declared, and its lists.

use super::{Offer, Plugin};
use crate::{
    capability::Call,
    config::{Ask, Config, Entry, FolderGrant, Grants, Origin, Secret},
    runtime::{Code, Guest, Need, Runtime, Turns},
    scope::{Holdings, Scope},
    text,
};
use anyhow::{Result, anyhow, ensure};
use std::sync::Arc;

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

impl Plugin {
    /// Loads the entry's file and lists what it offers. `running` is the version that serves now.
    pub async fn load(
        runtime: &Runtime,
        config: &Config,
        entry: &Entry,
        running: Option<&Self>,
    ) -> Result<Self> {
        let code = runtime.load(&entry.origin, &entry.limits).await?;
        let mut plugin = Self::granted(code, config, entry, running)?;
        plugin.check_required()?;
        plugin.offer = plugin.list(runtime, false).await?;
        let grants = &plugin.holdings.grants;
        let differs = !config.tokens.is_empty()
            && (grants.folders.values().any(|grant| grant.write) || !grants.origins.is_empty());
        plugin.read_only_offer = if differs {
            plugin.list(runtime, true).await?
        } else {
            plugin.offer.clone()
        };
        Ok(plugin)
    }

    /// What the code would offer with every need granted, for an operator who has yet to decide.
    /// Listing reaches nothing, so the grants are only names.
    pub async fn preview(runtime: &Runtime, entry: &Entry) -> Result<Self> {
        let code = runtime.load(&entry.origin, &entry.limits).await?;
        let mut entry = entry.clone();
        for need in &code.manifest.needs {
            stand_in(&mut entry.grants, need);
        }
        let mut plugin = Self::granted(code, &Config::default(), &entry, None)?;
        plugin.offer = plugin.list(runtime, false).await?;
        Ok(plugin)
    }

    /// This version under a changed entry, at once, to serve until that has loaded or if it fails to.
    /// None if the entry no longer stands for this file, or if its lists would be wrong.
    pub(super) fn regrant(&self, config: &Config, entry: &Entry) -> Option<Self> {
        let (old, origin) = (&self.entry, &entry.origin);
        let same_code = origin.pin().is_none_or(|pin| pin == self.code.sha256)
            && old.origin.file() == origin.file()
            && origin.file().is_none_or(|file| file.exists());
        let same_names =
            (&old.prefix, &old.scheme, &old.hide) == (&entry.prefix, &entry.scheme, &entry.hide);
        let plugin = Self::granted(self.code.clone(), config, entry, Some(self)).ok()?;
        (same_code && same_names && plugin.check_required().is_ok()).then(|| Self {
            offer: self.offer.clone(),
            read_only_offer: self.read_only_offer.clone(),
            ..plugin
        })
    }

    /// The plugin with the grants that it both declared and was given, and no lists yet.
    fn granted(
        code: Arc<Code>,
        config: &Config,
        entry: &Entry,
        running: Option<&Self>,
    ) -> Result<Self> {
        ensure!(entry.faults.is_empty(), "{}", entry.faults.join("; "));
        let needs = &code.manifest.needs;
        let mut grants = entry.grants.clone();
        grants.retain(|kind, name| {
            needs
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
        for (name, value) in BUILT_IN.into_iter().zip(values) {
            grants.settings.remove(name);
            grants
                .settings
                .extend(value.map(|value| (name.into(), value)));
        }
        let holdings = Arc::new(Holdings {
            name: entry.name.clone(),
            sha256: code.sha256.clone(),
            grants,
            ignore_roots: config.ignore_roots,
            protected: config.protected.clone(),
        });
        // Calls under way keep counting against the limits across a reload.
        let running = running.filter(|running| running.entry.limits == entry.limits);
        let mut plugin = Self {
            entry: entry.clone(),
            uri_prefixes: vec![],
            offer: Arc::default(),
            read_only_offer: Arc::default(),
            holdings,
            turns: running.map_or_else(
                || Turns::new(entry.limits.concurrent_calls).into(),
                |old| old.turns.clone(),
            ),
            budgets: running.map(|old| old.budgets.clone()).unwrap_or_default(),
            code,
        };
        plugin.uri_prefixes = plugin
            .code
            .manifest
            .uri_prefixes
            .iter()
            .map(|own| plugin.outward(own.clone()))
            .collect();
        Ok(plugin)
    }

    fn check_required(&self) -> Result<(), Ungranted> {
        let granted = |need: &&Need| {
            self.holdings
                .grants
                .names()
                .any(|(_, name)| name == need.name)
        };
        let missing: Vec<_> = self
            .code
            .manifest
            .needs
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
        let (what, lines, name) = (what.join(" and "), lines.join(" and "), self.name());
        Err(Ungranted(match &self.entry.origin {
            Origin::Dropped(file) => format!(
                "it needs {what}. Run `notedock plugin add {}`, or add [plugins.{name}] to the config with its \
                 `file` and {lines}",
                text::path(file)
            ),
            _ => format!("it needs {what}. Add {lines} under [plugins.{name}] in the config"),
        }))
    }

    async fn list(&self, runtime: &Runtime, read_only: bool) -> Result<Arc<Offer>> {
        let key = self.list_key(read_only);
        if let Some(offer) = runtime.shelf.get(&key, "offer") {
            return Ok(offer);
        }
        let scope = Scope::for_listing(self.holdings.clone(), read_only);
        let call = Call::unprompted(scope, &self.entry.limits, &runtime.services);
        let run = call.run.clone();
        let offered = runtime
            .run(&self.code, &Turns::new(1), call, Guest::offered)
            .await;
        let offer = (offered
            .map_err(|error| anyhow!("listing its tools failed: {}", error.into_text())))
        .and_then(|offered| {
            self.shape(|shapes| Offer::new(offered, &self.entry, &self.uri_prefixes, shapes))
        });
        let offer = offer.map_err(|error| anyhow!(self.redacted(format!("{error:#}"))))?;
        let mut whole = serde_json::to_value(&offer)?;
        self.vet(&mut whole)
            .map_err(|error| anyhow!(error.into_text()))?;
        if !run.facts().reached_out {
            runtime.shelf.put(&key, "offer", &whole);
        }
        Ok(serde_json::from_value(whole)?)
    }
}

/// Grants a need in name only.
fn stand_in(grants: &mut Grants, need: &Need) {
    let name = need.name.clone();
    let folder = FolderGrant {
        write: true,
        ..Default::default()
    };
    match need.kind.as_str() {
        "folder" => grants.folders.extend([(name, folder.into())]),
        "database" => grants.databases.extend([(name, Default::default())]),
        "http" => grants.origins.extend([(name, vec![])]),
        "setting" => grants
            .settings
            .extend([(name, need.suggestion.clone().unwrap_or_default())]),
        "secret" => grants
            .secrets
            .extend([(name, Secret("not-a-real-secret".into()))]),
        kind => grants.asks.extend(Ask::named(kind)),
    }
}
