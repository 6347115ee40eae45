//! What each added plugin said of itself, kept to compare with its next version.

use super::in_words;
use crate::{
    disk,
    registry::Plugin,
    text::{self, one_line},
};
use anyhow::Result;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};
use std::path::{Path, PathBuf};

fn place(state_dir: &Path, sha256: &str) -> PathBuf {
    // A pin is text from the config, so it is hashed rather than taken for a file's name.
    state_dir
        .join("added")
        .join(text::key(sha256.to_lowercase()))
}

/// A line for each thing that an operator decides on or a model reads.
fn lines(plugin: &Plugin) -> Vec<String> {
    let (manifest, offer) = (&plugin.code.manifest, &plugin.listings);
    let mut lines = vec![
        format!("plugin {} {}", manifest.name, manifest.version),
        format!("description: {}", manifest.description),
    ];
    lines.extend((manifest.needs.iter()).map(|need| format!("need {}", in_words(need))));
    lines.extend((manifest.uri_prefixes.iter()).map(|prefix| format!("resources {prefix}")));
    lines.extend(manifest.through_wasi.variables.then(|| "variables".into()));
    lines.extend(plugin.is_source().then(|| "note source".into()));
    lines.extend(
        plugin
            .code
            .exports
            .table_source
            .then(|| "table source".into()),
    );
    let items = (offer.tools.iter().map(|tool| ("tool", &tool.shape)))
        .chain(offer.prompts.iter().map(|prompt| ("prompt", prompt)))
        .chain(
            offer
                .templates
                .iter()
                .map(|template| ("template", template)),
        );
    for (kind, item) in items {
        let text = |key: &str| item[key].as_str().unwrap_or_default();
        let label = format!("{kind} {}", text("name"));
        lines.push(format!("{label}: {}", text("description")));
        for (key, value) in item.as_object().into_iter().flatten() {
            if key != "name" && key != "description" {
                flatten(format!("{label}, {key}"), value, 2, &mut lines);
            }
        }
    }
    lines.iter().map(|line| one_line(line)).collect()
}

/// Gives each argument of a schema a line of its own.
fn flatten(label: String, value: &Value, depth: usize, lines: &mut Vec<String>) {
    match value.as_object().filter(|_| depth > 0) {
        Some(fields) => {
            for (key, value) in fields {
                flatten(format!("{label}.{key}"), value, depth - 1, lines);
            }
        }
        None => lines.push(format!("{label}: {value}")),
    }
}

pub fn keep(state_dir: &Path, plugin: &Plugin) -> Result<()> {
    disk::private_folder(&state_dir.join("added"))?;
    let place = place(state_dir, &plugin.code.sha256);
    Ok(disk::replace(&place, lines(plugin).join("\n").as_bytes())?)
}

pub fn exists(state_dir: &Path, pin: &str) -> bool {
    place(state_dir, pin).exists()
}

/// Lines that say how the plugin differs from the one with the hash `pin`.
pub fn differences(state_dir: &Path, pin: Option<&str>, plugin: &Plugin) -> Vec<String> {
    let kept = pin.and_then(|pin| std::fs::read_to_string(place(state_dir, pin)).ok());
    let Some(kept) = kept else {
        return vec![
            "There is no record of the earlier file to compare with, so read all of the above."
                .into(),
        ];
    };
    let now = lines(plugin);
    let (old, new): (Vec<_>, Vec<_>) = (
        kept.lines().collect(),
        now.iter().map(String::as_str).collect(),
    );
    if old == new {
        return vec!["Its needs and descriptions are the same. Only its code differs.".into()];
    }
    TextDiff::from_slices(&old, &new)
        .iter_all_changes()
        .filter(|change| change.tag() != ChangeTag::Equal)
        .map(|change| format!("  {} {}", change.tag(), change.value()))
        .collect()
}
