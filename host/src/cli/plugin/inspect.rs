//! `plugin inspect`: what a plugin offers and needs.

use crate::{
    cli::{
        Options,
        list::{self, row},
        output,
    },
    config::Origin,
    install::{
        cosign::Key,
        plugin::{Location, entry_named, in_words, signer},
    },
    registry::Plugin,
    scope::Need,
    text::one_line,
};
use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value, json};
use std::{path::PathBuf, process::ExitCode};

#[derive(Args)]
pub struct Inspect {
    /// A .wasm file, oci://HOST/NAME:TAG, https://…, or the name of a plugin that is added
    plugin: String,
    /// Require a cosign signature by this public key
    #[arg(long, value_name = "FILE", value_parser = crate::launch::path)]
    key: Option<PathBuf>,
    /// Print it as JSON, with whole schemas
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub async fn run(self, options: &Options) -> Result<ExitCode> {
        let mut key = self.key.as_deref().map(Key::read).transpose()?;
        // A file can be looked at whatever is wrong with the config.
        let entry = options
            .read_config()
            .ok()
            .and_then(|config| entry_named(&self.plugin, &config));
        let installer = super::installer(options, Some(&self.plugin))?;
        let (shown, plugin) = match entry {
            Some(entry) => {
                ensure!(
                    key.is_none(),
                    "--key checks a file or an address. `notedock plugin update {}` checks an entry",
                    entry.name
                );
                key = entry.key.as_deref().map(Key::parse).transpose()?;
                let shown = entry.address.unwrap_or_else(|| entry.origin.to_string());
                (
                    shown,
                    installer.preview(entry.origin, &entry.name, false).await?,
                )
            }
            None => {
                let location = Location::parse(&self.plugin)?;
                // A download is deleted when this is dropped.
                let obtained = installer.obtain(&location, key.as_ref()).await?;
                let (file, sha256) = (obtained.file.clone(), obtained.sha256.clone());
                let shown = location.to_string();
                let plugin = installer
                    .preview(Origin::Configured { file, sha256 }, &shown, false)
                    .await?;
                (shown, plugin)
            }
        };
        if self.json {
            let mut all = as_json(&plugin);
            (all["origin"], all["signer"]) =
                (shown.into(), key.map(|key| key.fingerprint()).into());
            output::json(&all);
        } else {
            show(&plugin, &shown, key.as_ref());
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn left_out(plugin: &Plugin) -> impl Iterator<Item = &(String, String)> {
    plugin
        .code
        .manifest
        .plain
        .iter()
        .flat_map(|plain| &plain.left_out)
}

fn as_json(plugin: &Plugin) -> Value {
    let (manifest, offer) = (&plugin.code.manifest, &plugin.listings);
    json!({
        "name": manifest.name, "version": manifest.version, "description": manifest.description,
        "sha256": plugin.code.sha256,
        "needs": manifest.needs,
        "tools": offer.tools.iter().map(|tool| &tool.shape).collect::<Vec<_>>(),
        "prompts": offer.prompts,
        "resourceTemplates": offer.templates,
        "uriPrefixes": manifest.uri_prefixes,
        "leftOut": left_out(plugin).map(|(name, why)| json!({"function": name, "reason": why})).collect::<Value>(),
        "takesVariables": manifest.through_wasi.variables,
        "noteSource": plugin.is_source(),
        "tableSource": plugin.code.exports.table_source,
        "warnings": Vec::from_iter(warning(&manifest.needs)),
    })
}

pub fn show(plugin: &Plugin, origin: &str, key: Option<&Key>) {
    let manifest = &plugin.code.manifest;
    output::say(&one_line(&format!(
        "{}: {}",
        format!("{} {}", manifest.name, manifest.version).trim_end(),
        manifest.description
    )));
    row("file", origin, "");
    row("sha256", &plugin.code.sha256, "");
    if plugin.entry.origin.file().is_some() {
        row("signature", &signer(key), "");
    }

    output::say("\nIt offers:");
    list::show_listings(&plugin.listings, true);
    for prefix in &manifest.uri_prefixes {
        row("resources", &format!("{prefix}…"), "");
    }
    if plugin.is_source() {
        row("notes", "to the search across all note sources", "");
    }
    if plugin.code.exports.table_source {
        row("tables", "to describe_tables and query_tables", "");
    }

    for (name, why) in left_out(plugin) {
        row("left out", name, why);
    }
    output::say(match manifest.needs.is_empty() {
        true => "\nIt needs nothing, and so can reach no file, database or network.",
        false => "\nIt needs:",
    });
    for need in &manifest.needs {
        output::say(&format!("  {}", in_words(need)));
    }
    if manifest.through_wasi.variables {
        output::say(
            "  It reads variables, and has only those that you give: --grant NAME=TEXT, or for a secret, --grant NAME=env:VARIABLE.",
        );
    }
    if let Some(warning) = warning(&manifest.needs) {
        output::say(&format!("\nWarning: {warning}"));
    }
}

fn warning(needs: &[Need]) -> Option<&'static str> {
    let wants = |kind: &str| needs.iter().any(|need| need.kind == kind);
    ((wants("folder") || wants("database")) && wants("http")).then_some(
        "it wants both files and the network. With both granted, it can send what it reads to those origins.",
    )
}
