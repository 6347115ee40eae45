//! `plugin list`: where each plugin came from, who signed it, and whether it serves.

use crate::{
    cli::{
        Options,
        list::row,
        output::{self, Waiting},
    },
    config::Entry,
    install::{cosign::Key, plugin::signer},
    registry::Snapshot,
    runtime::Purpose,
};
use anyhow::Result;
use clap::Args;
use serde_json::json;
use std::process::ExitCode;

#[derive(Args)]
pub struct List {
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

/// With the reason, if it does not serve.
fn state<'a>(entry: &Entry, snapshot: &'a Snapshot) -> (&'static str, Option<&'a str>) {
    match snapshot
        .problems
        .iter()
        .find(|problem| problem.entry == *entry)
    {
        Some(problem) => ("not offered", Some(&problem.why)),
        None if entry.enabled => ("offered", None),
        None => ("disabled", None),
    }
}

impl List {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        let dispatcher = options.start(Purpose::Command)?;
        let snapshot = Waiting::new()
            .on(Some(&dispatcher), None, dispatcher.registry.loaded())
            .await;
        let disabled = snapshot
            .config
            .entries
            .iter()
            .filter(|entry| !entry.enabled)
            .cloned();
        let mut all = vec![];
        for entry in snapshot.config.all_entries().into_iter().chain(disabled) {
            let (state, why) = state(&entry, &snapshot);
            let origin = entry
                .address
                .clone()
                .unwrap_or_else(|| entry.origin.to_string());
            let key = entry.key.as_deref().map(Key::parse).transpose()?;
            if self.json {
                all.push(json!({
                    "name": entry.name, "origin": origin, "file": entry.origin.file(), "sha256": entry.origin.pin(),
                    "signer": key.map(|key| key.fingerprint()), "state": state, "problem": why,
                }));
                continue;
            }
            output::say(&entry.name);
            row("origin", &origin, "");
            if entry.origin.file().is_some() {
                row("signature", &signer(key.as_ref()), "");
            }
            row("state", state, why.unwrap_or_default());
        }
        if self.json {
            output::json(&json!({"plugins": all}));
        }
        Ok(ExitCode::SUCCESS)
    }
}
