//! `completion/complete`.

use super::{
    Dispatcher,
    prompts::{declared, pairs},
};
use crate::{
    invoke::{Caller, Failure, Reply},
    registry::{Plugin, View, name_of},
    wit::{Error, completions::Target},
};
use serde_json::{Value, json};
use std::collections::HashSet;

const MAX_VALUES: usize = 100;

pub enum Reference {
    Prompt(String),
    Template(String),
}

impl Dispatcher {
    /// `argument` is its name and what has been typed. `known` is an object of the other arguments.
    pub async fn complete(
        &self,
        caller: &Caller,
        reference: &Reference,
        argument: (String, String),
        known: &Value,
    ) -> Reply {
        let snapshot = self.registry.to_list().await;
        let view = &snapshot.view(&caller.token);
        let (plugin, target, wants_tags) = match reference {
            Reference::Template(uri) => {
                let plugin = self
                    .owner_of(view, caller, uri)
                    .map_err(|error| Failure::Unknown(error.into_text()))?;
                (plugin, Target::Template(plugin.inward(uri)), false)
            }
            Reference::Prompt(name) => {
                let unknown = || view.unknown_prompt(name);
                let plugin = self
                    .permitted(view, caller, snapshot.prompt_owner(name))
                    .ok_or_else(unknown)?;
                let mut arguments = declared(plugin.listings.prompt(name).ok_or_else(unknown)?);
                let wants_tags = arguments.any(|one| {
                    name_of(one) == argument.0 && one["_meta"]["notedock/complete"] == "tags"
                });
                (plugin, Target::Prompt(plugin.own_name(name)), wants_tags)
            }
        };
        let sources: Vec<_> = view
            .plugins()
            .filter(|source| wants_tags && source.is_source())
            .collect();
        if sources
            .iter()
            .any(|source| source.awaits_roots(&caller.roots))
        {
            return Err(Failure::NeedsRoots);
        }
        let mut values = self
            .values(view, caller, plugin, target, &argument, pairs(known))
            .await?;
        let mut tags = vec![];
        for source in sources {
            // The other arguments were typed for another plugin, so a source does not see them.
            let argument = &argument;
            let asked = async move {
                match source.code.exports.document_source {
                    true => self.tags(caller, source, argument).await,
                    false => {
                        self.values(view, caller, source, Target::Tags, argument, vec![])
                            .await
                    }
                }
            };
            tags.push(tokio::time::timeout(source.entry.limits.source_time, asked));
        }
        values.extend(
            futures::future::join_all(tags)
                .await
                .into_iter()
                .flatten()
                .flatten()
                .flatten(),
        );
        let mut seen = HashSet::new();
        values.retain(|value| seen.insert(value.clone()));
        let has_more = values.len() > MAX_VALUES;
        values.truncate(MAX_VALUES);
        Ok(json!({"completion": {"values": values, "hasMore": has_more}}))
    }

    async fn values(
        &self,
        view: &View<'_>,
        caller: &Caller,
        plugin: &Plugin,
        target: Target,
        argument: &(String, String),
        known: Vec<(String, String)>,
    ) -> Result<Vec<String>, Failure> {
        if !plugin.code.exports.completions {
            return Ok(vec![]);
        }
        let invocation =
            self.invocation(view, caller, plugin, ("completion/complete", &argument.0));
        let argument = argument.clone();
        let first = |values: Vec<String>| {
            Ok(values
                .into_iter()
                .take(MAX_VALUES + 1)
                .map(|value| plugin.redacted(value))
                .collect())
        };
        match invocation
            .run(|guest| guest.complete(target, argument, known), first)
            .await
        {
            // With its files out of reach there is nothing to suggest, and the call itself will say why.
            Err(Failure::Error(Error::Denied(_))) => Ok(vec![]),
            values => values,
        }
    }
}
