//! Makes a plugin of a config entry: its code, the grants that it declared, and its lists.

use super::{Listings, Plugin, plugin::OCR_SETTING};
use crate::{
    capability::Call,
    config::{Ask, Config, DatabaseGrant, Entry, FolderGrant, Grants, Origin, RootsMode, Secret},
    runtime::{Code, ConcurrencyLimit, Guest, Runtime},
    scope::{EffectiveGrants, Need, Scope, Ungranted},
};
use anyhow::{Context, Result, anyhow, ensure};
use std::sync::Arc;

impl Plugin {
    /// Loads the entry's file and lists what it offers. `running` is the version that serves now.
    pub async fn load(
        runtime: &Runtime,
        config: &Config,
        entry: &Entry,
        running: Option<&Self>,
    ) -> Result<Self> {
        ensure!(
            entry.address.is_none() || runtime.is_intact(&entry.origin).await,
            "its downloaded file is missing or has changed. Run `notedock plugin update {}`",
            entry.name
        );
        let code = runtime.load(&entry.origin, &entry.limits).await?;
        let mut plugin = Self::granted(code, config, entry, running)?;
        plugin.check_required()?;
        plugin.listings = plugin.list(runtime, false).await?;
        let grants = &plugin.effective.grants;
        let differs = config.asks_for_tokens()
            && (grants.folders.values().any(|grant| grant.write) || !grants.origins.is_empty());
        plugin.read_only_listings = if differs {
            plugin.list(runtime, true).await?
        } else {
            plugin.listings.clone()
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
        plugin.listings = plugin.list(runtime, false).await?;
        Ok(plugin)
    }

    /// The plugin that reads the spreadsheets which are granted to this one in place of a database. It has
    /// this plugin's name and settings, and their folder as its only grant.
    pub async fn reader_of(
        &self,
        grant: &DatabaseGrant,
        runtime: &Runtime,
        config: &Config,
    ) -> Result<Self> {
        let origin = Origin::Bundled(grant.reader.context("it is a database")?);
        let mut entry = Entry::new(self.name(), origin, self.entry.limits);
        let code = runtime.load(&entry.origin, &entry.limits).await?;
        let path = grant
            .path
            .parent()
            .filter(|_| grant.path.is_file())
            .unwrap_or(&grant.path);
        // The roots have been applied to the database's grant.
        let folder = Arc::new(FolderGrant {
            path: path.into(),
            roots: Some(RootsMode::Ignore),
            ..FolderGrant::default()
        });
        let needs = code
            .manifest
            .needs
            .iter()
            .filter(|need| need.kind == "folder");
        entry.grants.folders = needs
            .map(|need| (need.name.clone(), folder.clone()))
            .collect();
        entry.grants.settings = self.effective.grants.settings.clone();
        Self::granted(code, config, &entry, None)
    }

    /// This version under a changed entry, at once, to serve until that has loaded or if it fails to.
    /// None if the entry no longer stands for this file, or if its lists would be wrong.
    pub(super) fn regrant(&self, config: &Config, entry: &Entry) -> Option<Self> {
        let (old, origin) = (&self.entry, &entry.origin);
        let same_code = origin.pin().is_none_or(|pin| pin == self.code.sha256)
            && old.origin.file() == origin.file()
            && origin.file().is_none_or(|file| file.exists());
        let same_names = (&old.prefix, &old.scheme, &old.hide, &old.vault_name)
            == (&entry.prefix, &entry.scheme, &entry.hide, &entry.vault_name);
        let plugin = Self::granted(self.code.clone(), config, entry, Some(self)).ok()?;
        (same_code && same_names && plugin.check_required().is_ok()).then(|| Self {
            listings: self.listings.clone(),
            read_only_listings: self.read_only_listings.clone(),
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
        let mut entry = entry.clone();
        if matches!(entry.origin, Origin::Bundled(_)) {
            needs.iter().for_each(|need| need.accept(&mut entry));
        }
        let mut effective = EffectiveGrants::new(
            config,
            &entry,
            needs,
            code.manifest.through_wasi,
            &code.sha256,
        );
        if code.exports.page_images {
            let settings = &mut effective.grants.settings;
            settings.remove(OCR_SETTING);
            settings.extend(
                config
                    .ocr()
                    .map(|languages| (OCR_SETTING.into(), languages.into())),
            );
        }
        // Calls under way keep counting against the limits across a reload.
        let running = running.filter(|running| running.entry.limits == entry.limits);
        let mut plugin = Self {
            uri_prefixes: vec![],
            listings: Arc::default(),
            read_only_listings: Arc::default(),
            effective: effective.into(),
            concurrency: running.map_or_else(
                || ConcurrencyLimit::new(entry.limits.concurrent_calls).into(),
                |old| old.concurrency.clone(),
            ),
            indexing: running.map_or_else(
                || ConcurrencyLimit::for_indexing().into(),
                |old| old.indexing.clone(),
            ),
            budgets: running.map(|old| old.budgets.clone()).unwrap_or_default(),
            code,
            entry,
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
        self.effective
            .check_required(&self.code.manifest.needs, &self.entry.origin)
    }

    async fn list(&self, runtime: &Runtime, read_only: bool) -> Result<Arc<Listings>> {
        let key = self.list_key(read_only);
        if let Some(listings) = runtime.compile_cache.get(&key, "offer") {
            return Ok(listings);
        }
        let scope = Scope::for_listing(self.effective.clone(), read_only);
        let call = Call::unprompted(scope, &self.entry.limits, &runtime.services);
        let run = call.run.clone();
        let offered = match &self.code.manifest.plain {
            Some(plain) => {
                let folder = self
                    .effective
                    .preopens()
                    .map(|(_, path)| path)
                    .find(|path| !path.is_empty());
                Ok(plain.offered(folder.as_deref(), !self.effective.grants.origins.is_empty()))
            }
            None => {
                runtime
                    .run(&self.code, &ConcurrencyLimit::new(1), call, Guest::offered)
                    .await
            }
        };
        let listings = (offered
            .map_err(|error| anyhow!("listing its tools failed: {}", error.into_text())))
        .and_then(|offered| {
            self.shape(|converter| {
                Listings::new(offered, &self.entry, &self.uri_prefixes, converter)
            })
        });
        let listings = listings.map_err(|error| anyhow!(self.redacted(format!("{error:#}"))))?;
        let mut whole = serde_json::to_value(&listings)?;
        self.vet(&mut whole)
            .map_err(|error| anyhow!(error.into_text()))?;
        if !run.facts().reached_out {
            runtime.compile_cache.put(&key, "offer", &whole);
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
