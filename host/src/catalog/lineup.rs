//! The plugins that serve at one moment, and which of them owns a name or URI.

use super::{
    Caller, Plugin,
    caller::Rights,
    offer::{Tool, name_of},
    search,
};
use crate::{
    config::{Config, Entry},
    wit::settings::Source,
};
use serde_json::Value;
use std::{collections::HashMap, sync::Arc};

pub struct Lineup {
    pub config: Arc<Config>,
    pub plugins: Vec<Arc<Plugin>>,
    pub problems: Vec<Problem>,
    /// The plugins that are still loading.
    pub pending: Vec<String>,
    /// Indexes into `plugins`.
    tools: HashMap<String, usize>,
    prompts: HashMap<String, usize>,
    sources: Arc<[Source]>,
}

/// Why a plugin is not offered, or not in the version that is on disk.
#[derive(Clone, PartialEq)]
pub struct Problem {
    pub entry: Entry,
    /// It may quote the plugin.
    pub why: String,
    /// Nothing is broken: a required need has no grant.
    pub ungranted: bool,
}

/// The lineup as one caller may use it.
pub(super) struct View<'a> {
    pub lineup: &'a Lineup,
    pub rights: Rights,
}

impl Lineup {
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
        let offers = [&plugin.offer, &plugin.read_only_offer];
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
            });
        }
        let index = self.plugins.len();
        self.tools.extend(tools().map(|name| (name.into(), index)));
        self.prompts
            .extend(prompts().map(|name| (name.into(), index)));
        if plugin.code.exports.note_source {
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

    /// The tools that the host itself offers, for the local user.
    pub fn host_tools(&self) -> Vec<Value> {
        let view = View {
            lineup: self,
            rights: Rights::All,
        };
        view.host_tools()
            .iter()
            .map(|tool| tool.shape.clone())
            .collect()
    }

    /// Mistakes that do not stop a plugin.
    pub fn warnings(&self, plugin: &Plugin) -> Vec<String> {
        let host_tools = View {
            lineup: self,
            rights: Rights::All,
        }
        .host_tools();
        let shadowed = host_tools
            .iter()
            .map(Tool::name)
            .filter(|name| plugin.offer.tool(name).is_some());
        let shadowed = shadowed.map(|name| {
            format!("it and notedock both claim the tool `{name}`, and notedock keeps it. Give it a `prefix` in the config.")
        });
        plugin.warnings().into_iter().chain(shadowed).collect()
    }

    pub(super) fn view(&self, caller: &Caller) -> View<'_> {
        View {
            lineup: self,
            rights: caller.rights(&self.config),
        }
    }

    pub(super) fn tool_owner(&self, name: &str) -> Option<&Arc<Plugin>> {
        Some(&self.plugins[*self.tools.get(name)?])
    }

    pub(super) fn prompt_owner(&self, name: &str) -> Option<&Arc<Plugin>> {
        Some(&self.plugins[*self.prompts.get(name)?])
    }

    pub(super) fn uri_owner(&self, uri: &str) -> Option<&Arc<Plugin>> {
        self.plugins
            .iter()
            .find(|plugin| plugin.code.exports.resources && plugin.owns(uri))
    }
}

impl<'a> View<'a> {
    pub fn plugins(&self) -> impl Iterator<Item = &'a Arc<Plugin>> {
        self.lineup
            .plugins
            .iter()
            .filter(|plugin| self.rights.may_use(plugin.name()))
    }

    pub fn sources(&self) -> Arc<[Source]> {
        let all = &self.lineup.sources;
        match self.rights {
            Rights::All => all.clone(),
            _ => all
                .iter()
                .filter(|source| self.rights.may_use(&source.name))
                .cloned()
                .collect(),
        }
    }

    pub fn host_tools(&self) -> &'static [Tool] {
        if self.sources().len() >= 2 {
            &*search::TOOLS
        } else {
            &[]
        }
    }

    pub fn tools(&self) -> Vec<&'a Value> {
        let host = self.host_tools();
        let own = self
            .plugins()
            .flat_map(|plugin| &plugin.offer_for(self.rights.read_only()).tools);
        let own = own.filter(|tool| host.iter().all(|taken| taken.name() != tool.name()));
        host.iter().chain(own).map(|tool| &tool.shape).collect()
    }

    pub fn prompts(&self) -> Vec<&'a Value> {
        self.plugins()
            .flat_map(|plugin| &plugin.offer_for(self.rights.read_only()).prompts)
            .collect()
    }

    pub fn templates(&self) -> Vec<&'a Value> {
        self.plugins()
            .flat_map(|plugin| &plugin.offer_for(self.rights.read_only()).templates)
            .collect()
    }
}
