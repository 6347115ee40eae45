//! `plugin inspect`: what a plugin offers and needs.

use crate::{
    cli::{
        Options,
        list::{self, row},
        options, output,
    },
    registry::Plugin,
    scope::Need,
    text::one_line,
};
use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use std::{path::PathBuf, process::ExitCode};

#[derive(Args)]
pub struct Inspect {
    /// The plugin's .wasm file
    #[arg(value_parser = options::path)]
    file: PathBuf,
    /// Print it as JSON, with whole schemas
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub async fn run(self, options: &Options) -> Result<ExitCode> {
        let plugin = super::preview(options, &self.file, false).await?;
        if self.json {
            output::json(&as_json(&plugin));
        } else {
            show(&plugin);
        }
        Ok(ExitCode::SUCCESS)
    }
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
        "noteSource": plugin.is_source(),
        "warnings": Vec::from_iter(warning(&manifest.needs)),
    })
}

pub fn show(plugin: &Plugin) {
    let manifest = &plugin.code.manifest;
    output::say(&one_line(&format!(
        "{} {}: {}",
        manifest.name, manifest.version, manifest.description
    )));
    row("file", &plugin.entry.origin.to_string(), "");
    row("sha256", &plugin.code.sha256, "");

    output::say("\nIt offers:");
    list::show_listings(&plugin.listings, true);
    for prefix in &manifest.uri_prefixes {
        row("resources", &format!("{prefix}…"), "");
    }
    if plugin.is_source() {
        row("notes", "to the search across all note sources", "");
    }

    output::say(match manifest.needs.is_empty() {
        true => "\nIt needs nothing, and so can reach no file, database or network.",
        false => "\nIt needs:",
    });
    for need in &manifest.needs {
        output::say(&format!("  {}", in_words(need)));
    }
    if let Some(warning) = warning(&manifest.needs) {
        output::say(&format!("\nWarning: {warning}"));
    }
}

/// One line, in which the plugin's own words come last.
pub fn in_words(need: &Need) -> String {
    let what = match need.kind.as_str() {
        "folder" if need.writes => "a folder to read and write",
        "folder" => "a folder to read",
        "database" => "a SQLite database to read",
        "http" => "network origins to send requests to",
        "setting" => "a setting",
        "secret" => "a secret",
        "elicitation" => "to ask you questions",
        "sampling" => "to use your client's model",
        _ => "to see your client's roots",
    };
    let must = if need.required {
        "required"
    } else {
        "optional"
    };
    let suggestion = (need.suggestion.iter()).map(|value| format!(" It suggests {value}"));
    one_line(&format!(
        "{}: {what} ({must}). It says: {}{}",
        need.name,
        need.reason,
        suggestion.collect::<String>()
    ))
}

fn warning(needs: &[Need]) -> Option<&'static str> {
    let wants = |kind: &str| needs.iter().any(|need| need.kind == kind);
    ((wants("folder") || wants("database")) && wants("http")).then_some(
        "it wants both files and the network. With both granted, it can send what it reads to those origins.",
    )
}
