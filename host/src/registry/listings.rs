//! A plugin's tools, prompts and templates, as clients see them.

use super::convert::Converter;
use crate::{config::Entry, json::Schema, runtime::Offered, text};
use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{collections::HashSet, sync::OnceLock};

const MAX_ITEMS: usize = 2000;

/// MCP's JSON for each, with the operator's prefix and scheme applied and hidden tools left out.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Listings {
    pub tools: Vec<Tool>,
    pub prompts: Vec<Value>,
    pub templates: Vec<Value>,
    /// Entries of `hide` that match no tool.
    pub unmatched: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Tool {
    pub shape: Value,
    /// Built at the first call.
    #[serde(skip)]
    schema: OnceLock<Result<Schema, String>>,
}

impl PartialEq for Tool {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape
    }
}

/// The name of a tool or prompt.
pub fn name_of(shape: &Value) -> &str {
    shape["name"].as_str().unwrap_or_default()
}

impl Tool {
    pub fn new(shape: Value) -> Self {
        Self {
            shape,
            schema: OnceLock::new(),
        }
    }

    pub fn name(&self) -> &str {
        name_of(&self.shape)
    }

    fn schema(&self) -> Result<&Schema, String> {
        self.schema
            .get_or_init(|| Schema::new(&self.shape["inputSchema"]))
            .as_ref()
            .map_err(String::clone)
    }

    /// Mends what clients mangle, then checks the arguments.
    pub fn admit(&self, arguments: &mut Value) -> Result<(), String> {
        crate::json::coerce(arguments, &self.shape["inputSchema"]);
        self.schema()?.check(arguments, "argument")
    }
}

impl Listings {
    pub fn new(
        offered: Offered,
        entry: &Entry,
        prefixes: &[String],
        converter: &Converter<'_>,
    ) -> Result<Self> {
        let Offered {
            mut tools,
            prompts,
            templates,
        } = offered;
        ensure!(
            tools.len() + prompts.len() + templates.len() <= MAX_ITEMS,
            "it lists more than {MAX_ITEMS} tools, prompts and templates"
        );
        let hides = |hidden: &str, name: &str| {
            hidden == name || hidden.strip_prefix(&entry.prefix) == Some(name)
        };
        let mut unmatched = entry.hide.clone();
        unmatched.retain(|hidden| !tools.iter().any(|tool| hides(hidden, &tool.label.name)));
        tools.retain(|tool| {
            !entry
                .hide
                .iter()
                .any(|hidden| hides(hidden, &tool.label.name))
        });

        if let Some(vault) = &entry.vault_name {
            for tool in &mut tools {
                let own = tool.label.description.take().unwrap_or_default();
                tool.label.description = Some(format!("For the vault {vault:?}. {own}"));
            }
        }
        let open_world = !entry.grants.origins.is_empty();
        let tools = named(
            "tool",
            &entry.prefix,
            tools
                .into_iter()
                .map(|tool| converter.tool(tool, open_world)),
        )?;
        let tools: Vec<_> = tools.into_iter().map(Tool::new).collect();
        for tool in &tools {
            let output = tool.shape.get("outputSchema").map(Schema::new).transpose();
            tool.schema()
                .and(output)
                .map_err(|why| anyhow!("its tool `{}` has a schema that {why}", tool.name()))?;
        }
        let prompts = named(
            "prompt",
            &entry.prefix,
            prompts.into_iter().map(|prompt| converter.prompt(prompt)),
        )?;
        let templates = templates
            .into_iter()
            .map(|link| converter.link(link, "uriTemplate"));
        let templates = templates
            .collect::<Result<Vec<_>, _>>()
            .map_err(|why| anyhow!("a template {why}"))?;
        for uri in templates
            .iter()
            .filter_map(|template| template["uriTemplate"].as_str())
        {
            let owned = prefixes.iter().any(|prefix| uri.starts_with(prefix));
            ensure!(
                owned,
                "its template `{}` is not under one of its URI prefixes",
                text::clip(uri, 200)
            );
        }
        Ok(Self {
            tools,
            prompts,
            templates,
            unmatched,
        })
    }

    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name() == name)
    }

    pub fn prompt(&self, name: &str) -> Option<&Value> {
        self.prompts.iter().find(|prompt| name_of(prompt) == name)
    }
}

/// Puts the prefix on each name, and checks the result.
fn named(
    kind: &str,
    prefix: &str,
    shapes: impl Iterator<Item = Result<Value, String>>,
) -> Result<Vec<Value>> {
    let mut seen = HashSet::new();
    let one = |shape: Result<Value, String>| {
        let mut shape = shape.map_err(|why| anyhow!("one of its {kind}s {why}"))?;
        let name = format!("{prefix}{}", name_of(&shape));
        ensure!(
            text::is_name(&name),
            "its {kind}'s name `{}` is not {}",
            text::clip(&name, 100),
            text::NAME_RULE
        );
        ensure!(
            seen.insert(name.clone()),
            "it has two {kind}s named `{name}`"
        );
        shape["name"] = name.into();
        Ok(shape)
    };
    shapes.map(one).collect()
}
