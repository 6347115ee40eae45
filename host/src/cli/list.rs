//! `list`: the plugins, what each offers, and why any is not offered.

use super::{
    Options,
    output::{self, Waiting},
};
use crate::{
    invoke::Caller,
    registry::{Listings, Plugin, Snapshot},
    runtime::Purpose,
    scope::Roots,
    text::one_line,
};
use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use std::process::ExitCode;

/// A vault has thousands.
const RESOURCES_SHOWN: usize = 8;

#[derive(Args)]
pub struct List {
    /// Print plugins, tools, resources (the first page), resource templates, prompts and problems as JSON
    #[arg(long)]
    json: bool,
}

impl List {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        let (dispatcher, caller) = (options.start(Purpose::Command)?, Caller::local(Roots::Any));
        let (sender, notices) = tokio::sync::mpsc::channel(256);
        let load = async {
            (
                dispatcher.registry.loaded().await,
                dispatcher
                    .list_resources(
                        &Caller {
                            notices: Some(sender),
                            ..caller
                        },
                        None,
                    )
                    .await,
            )
        };
        let (snapshot, resources) = Waiting::new()
            .on(Some(&dispatcher), Some(notices), load)
            .await;
        let resources = resources.map_err(|failure| anyhow::anyhow!(failure.into_text()))?;
        dispatcher.finish().await;
        if self.json {
            output::json(&as_json(&snapshot, &resources));
        } else {
            show(&snapshot, &resources);
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn as_json(snapshot: &Snapshot, resources: &Value) -> Value {
    let plugin = |plugin: &std::sync::Arc<Plugin>| {
        let (manifest, entry) = (&plugin.code.manifest, &plugin.entry);
        json!({
            "name": entry.name, "version": manifest.version, "description": manifest.description,
            "file": entry.origin.file(), "sha256": plugin.code.sha256, "warnings": snapshot.warnings(plugin),
        })
    };
    let offers = || snapshot.plugins.iter().map(|plugin| &plugin.listings);
    let own_tools = offers()
        .flat_map(|offer| &offer.tools)
        .map(|tool| tool.shape.clone());
    let problems = snapshot
        .problems
        .iter()
        .map(|problem| json!({"plugin": problem.entry.name, "problem": problem.why}));
    json!({
        "plugins": snapshot.plugins.iter().map(plugin).collect::<Value>(),
        "tools": snapshot.host_tools().into_iter().chain(own_tools).collect::<Value>(),
        "resources": resources["resources"],
        "resourceTemplates": offers().flat_map(|offer| &offer.templates).collect::<Vec<_>>(),
        "prompts": offers().flat_map(|offer| &offer.prompts).collect::<Vec<_>>(),
        "problems": problems.collect::<Value>(),
    })
}

fn show(snapshot: &Snapshot, resources: &Value) {
    for plugin in &snapshot.plugins {
        let manifest = &plugin.code.manifest;
        output::say(&one_line(&format!(
            "{} {} ({}): {}",
            plugin.name(),
            manifest.version,
            plugin.entry.origin,
            manifest.description
        )));
        plugin
            .entry
            .reach()
            .iter()
            .for_each(|grant| row("reaches", grant, ""));
        show_listings(&plugin.listings, false);
        let owned = |item: &&Value| {
            plugin
                .uri_prefixes
                .iter()
                .any(|prefix| field(item, "uri").starts_with(prefix))
        };
        let owned: Vec<_> = resources["resources"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(owned)
            .collect();
        for item in owned.iter().take(RESOURCES_SHOWN) {
            row(
                "resource",
                field(item, "uri"),
                item["title"].as_str().unwrap_or(field(item, "name")),
            );
        }
        if owned.len() > RESOURCES_SHOWN {
            row("resource", "and more", "");
        }
        snapshot
            .warnings(plugin)
            .iter()
            .for_each(|warning| row("warning", warning, ""));
        output::say("");
    }
    if !snapshot.host_tools().is_empty() {
        output::say("across all note sources");
        snapshot
            .host_tools()
            .iter()
            .for_each(|tool| row("tool", &signature(tool), summary(tool)));
        output::say("");
    }
    for problem in &snapshot.problems {
        let entry = &problem.entry;
        let flag = match entry.name.as_str() {
            name @ ("notes" | "sales") if problem.ungranted && entry.origin.file().is_none() => {
                format!(", or give --{name}")
            }
            _ => String::new(),
        };
        output::say(&one_line(&format!(
            "{} ({}) is not offered: {}{flag}.",
            entry.name, entry.origin, problem.why
        )));
    }
}

/// With `whole`, descriptions are not cut to their first sentence.
pub fn show_listings(offer: &Listings, whole: bool) {
    let about = |item| {
        if whole {
            field(item, "description")
        } else {
            summary(item)
        }
    };
    offer
        .tools
        .iter()
        .for_each(|tool| row("tool", &signature(&tool.shape), about(&tool.shape)));
    offer
        .prompts
        .iter()
        .for_each(|prompt| row("prompt", &signature(prompt), about(prompt)));
    offer
        .templates
        .iter()
        .for_each(|template| row("template", field(template, "uriTemplate"), about(template)));
}

pub fn row(kind: &str, name: &str, about: &str) {
    output::say(format!("  {kind:<9} {}  {}", one_line(name), one_line(about)).trim_end());
}

fn field<'a>(item: &'a Value, key: &str) -> &'a str {
    item[key].as_str().unwrap_or_default()
}

fn summary(item: &Value) -> &str {
    let description = field(item, "description");
    description
        .find(". ")
        .map_or(description, |end| &description[..=end])
}

/// `name(required, optional?)`, for a tool or a prompt.
fn signature(item: &Value) -> String {
    let schema = &item["inputSchema"];
    let required = |name: &str| {
        schema["required"]
            .as_array()
            .is_some_and(|all| all.iter().any(|one| one == name))
    };
    let properties = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| (name.as_str(), required(name)));
    let arguments = item["arguments"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|one| (field(one, "name"), one["required"] == true));
    let all: Vec<_> = properties
        .chain(arguments)
        .map(|(name, required)| format!("{name}{}", if required { "" } else { "?" }))
        .collect();
    format!("{}({})", field(item, "name"), all.join(", "))
}
