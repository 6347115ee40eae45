//! The plugins that serve at one moment, and which of them owns a name or URI.

use super::{
    Plugin,
    listings::{Tool, name_of},
};
use crate::{
    config::{Config, Entry},
    wit::settings::Source,
};
use std::{collections::HashMap, sync::Arc};

pub struct Snapshot {
    pub config: Arc<Config>,
    pub plugins: Vec<Arc<Plugin>>,
    pub problems: Vec<Problem>,
    /// The plugins that are still loading.
    pub pending: Vec<String>,
    /// Indexes into `plugins`.
    tools: HashMap<String, usize>,
    prompts: HashMap<String, usize>,
    pub(super) sources: Arc<[Source]>,
}

/// Why a plugin is not offered, or not in the version that is on disk.
#[derive(Clone, PartialEq)]
pub struct Problem {
    pub entry: Entry,
    /// It may quote the plugin.
    pub why: String,
    /// Nothing is broken: a required need has no grant.
    pub ungranted: bool,
    /// The cause lies outside the plugin and the config, and so may go by itself.
    pub may_pass: bool,
}

impl Snapshot {
    pub(super) fn empty(config: Arc<Config>) -> Self {
        let (tools, prompts, sources) = Default::default();
        Self {
            config,
            plugins: vec![],
            problems: vec![],
            pending: vec![],
            tools,
            prompts,
            sources,
        }
    }

    /// Adds a plugin unless it claims a name or URI of one that was added before.
    pub(super) fn admit(&mut self, plugin: Arc<Plugin>) {
        let offers = [&plugin.listings, &plugin.read_only_listings];
        let tools = || offers.iter().flat_map(|offer| &offer.tools).map(Tool::name);
        let prompts = || offers.iter().flat_map(|offer| &offer.prompts).map(name_of);
        let uri_clash = |(index, other): (usize, &Arc<Plugin>)| {
            let overlap = |prefix: &&String| {
                other.owns(prefix)
                    || other
                        .uri_prefixes
                        .iter()
                        .any(|theirs| theirs.starts_with(*prefix))
            };
            plugin
                .uri_prefixes
                .iter()
                .find(overlap)
                .map(|prefix| (index, "URI prefix", prefix.as_str(), "scheme"))
        };
        let clash = (tools()
            .find_map(|name| Some((*self.tools.get(name)?, "tool", name, "prefix"))))
        .or_else(|| {
            prompts().find_map(|name| Some((*self.prompts.get(name)?, "prompt", name, "prefix")))
        })
        .or_else(|| self.plugins.iter().enumerate().find_map(uri_clash));
        if let Some((index, kind, name, remedy)) = clash {
            let (ours, theirs) = (&plugin.entry, &self.plugins[index].entry);
            let why = format!(
                "`{}` ({}) and `{}` ({}) both claim the {kind} `{name}`, and the first keeps it. Give one of \
                 them a `{remedy}` in the config",
                theirs.name, theirs.origin, ours.name, ours.origin
            );
            return self.problems.push(Problem {
                entry: ours.clone(),
                why,
                ungranted: false,
                may_pass: false,
            });
        }
        let index = self.plugins.len();
        self.tools.extend(tools().map(|name| (name.into(), index)));
        self.prompts
            .extend(prompts().map(|name| (name.into(), index)));
        if plugin.is_source() {
            let (name, prefix) = (plugin.name().into(), plugin.entry.prefix.clone());
            let source = Source {
                name,
                prefix,
                uri_prefixes: plugin.uri_prefixes.clone(),
            };
            self.sources = self.sources.iter().cloned().chain([source]).collect();
        }
        self.plugins.push(plugin);
    }

    pub(super) fn awaits_retry(&self) -> bool {
        self.problems.iter().any(|problem| problem.may_pass)
    }

    pub fn tool_owner(&self, name: &str) -> Option<&Arc<Plugin>> {
        Some(&self.plugins[*self.tools.get(name)?])
    }

    pub fn prompt_owner(&self, name: &str) -> Option<&Arc<Plugin>> {
        Some(&self.plugins[*self.prompts.get(name)?])
    }

    pub fn uri_owner(&self, uri: &str) -> Option<&Arc<Plugin>> {
        self.plugins
            .iter()
            .find(|plugin| plugin.has_resources() && plugin.owns(uri))
    }
}
