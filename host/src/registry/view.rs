//! The plugins and tools that one caller may use.

use super::{Plugin, Snapshot, host_tools, listings::Tool};
use crate::{
    scope::{Bearer, Rights},
    wit::settings::Source,
};
use serde_json::Value;
use std::sync::Arc;

/// The snapshot as one caller may use it.
pub struct View<'a> {
    pub snapshot: &'a Snapshot,
    pub rights: Rights,
}

impl Snapshot {
    /// With no token, the caller is the local user.
    pub fn view(&self, token: &Option<Arc<Bearer>>) -> View<'_> {
        View {
            snapshot: self,
            rights: Rights::of(token.as_ref(), &self.config),
        }
    }

    /// The tools that the host itself offers, for the local user.
    pub fn host_tools(&self) -> Vec<Value> {
        let view = View {
            snapshot: self,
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
            snapshot: self,
            rights: Rights::All,
        }
        .host_tools();
        let shadowed = host_tools
            .into_iter()
            .map(Tool::name)
            .filter(|name| plugin.listings.tool(name).is_some());
        let shadowed = shadowed.map(|name| {
            format!("it and notedock both claim the tool `{name}`, and notedock keeps it. Give it a `prefix` in the config.")
        });
        plugin.warnings().into_iter().chain(shadowed).collect()
    }
}

impl<'a> View<'a> {
    pub fn plugins(&self) -> impl Iterator<Item = &'a Arc<Plugin>> {
        self.snapshot
            .plugins
            .iter()
            .filter(|plugin| self.rights.may_use(plugin.name()))
    }

    pub fn sources(&self) -> Arc<[Source]> {
        let all = &self.snapshot.sources;
        match self.rights {
            Rights::All => all.clone(),
            _ => all
                .iter()
                .filter(|source| self.rights.may_use(&source.name))
                .cloned()
                .collect(),
        }
    }

    pub fn vaults(&self) -> String {
        let vaults = self
            .plugins()
            .filter(|plugin| plugin.entry.is_bundled_notes());
        Vec::from_iter(vaults.map(|plugin| plugin.name())).join(",")
    }

    pub fn host_tools(&self) -> Vec<&'static Tool> {
        let has_tables = self
            .plugins()
            .any(|plugin| plugin.code.exports.table_source);
        // A plugin that has a tool of one of these names keeps it.
        let is_free = |tool: &&Tool| {
            self.plugins()
                .all(|plugin| plugin.listings.tool(tool.name()).is_none())
        };
        let for_tables = host_tools::FOR_TABLES
            .iter()
            .filter(|_| has_tables)
            .filter(is_free);
        self.search_tools().into_iter().chain(for_tables).collect()
    }

    /// `search` and `fetch`, unless the only source is a bundled vault, whose own tools do more.
    pub fn search_tools(&self) -> Vec<&'static Tool> {
        let sources: Vec<_> = self
            .plugins()
            .filter(|plugin| plugin.is_source())
            .take(2)
            .collect();
        let tools = host_tools::FOR_DOCUMENTS.iter();
        match sources[..] {
            [] => vec![],
            [only] if !self.snapshot.config.search_and_fetch && only.entry.is_bundled_notes() => {
                vec![]
            }
            // Beside a single source these names have always been free for plugins.
            [_] => tools
                .filter(|tool| {
                    self.plugins()
                        .all(|plugin| plugin.listings.tool(tool.name()).is_none())
                })
                .collect(),
            _ => tools.collect(),
        }
    }

    pub fn tools(&self) -> Vec<&'a Value> {
        let host = self.host_tools();
        let own = self.plugins().flat_map(|plugin| {
            &plugin
                .listings_for(self.rights.read_only(plugin.name()))
                .tools
        });
        let own = own.filter(|tool| host.iter().all(|taken| taken.name() != tool.name()));
        host.iter()
            .copied()
            .chain(own)
            .map(|tool| &tool.shape)
            .collect()
    }

    pub fn prompts(&self) -> Vec<&'a Value> {
        self.plugins()
            .flat_map(|plugin| {
                &plugin
                    .listings_for(self.rights.read_only(plugin.name()))
                    .prompts
            })
            .collect()
    }

    pub fn templates(&self) -> Vec<&'a Value> {
        self.plugins()
            .flat_map(|plugin| {
                &plugin
                    .listings_for(self.rights.read_only(plugin.name()))
                    .templates
            })
            .collect()
    }
}
