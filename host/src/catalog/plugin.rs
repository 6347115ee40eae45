//! One loaded plugin: its code, under one config entry.

use super::{Offer, shapes::Shapes};
use crate::{
    capability::client::Budgets,
    config::Entry,
    json,
    runtime::{Code, Turns},
    scope::Holdings,
    text,
    wit::Error,
};
use serde_json::Value;
use std::sync::Arc;

#[derive(Clone)]
pub struct Plugin {
    pub entry: Entry,
    pub code: Arc<Code>,
    /// The manifest's, in the operator's scheme.
    pub uri_prefixes: Vec<String>,
    pub offer: Arc<Offer>,
    /// For a caller that may not write.
    pub(super) read_only_offer: Arc<Offer>,
    pub(super) holdings: Arc<Holdings>,
    pub(super) turns: Arc<Turns>,
    pub(super) budgets: Arc<Budgets>,
}

impl Plugin {
    /// Mistakes in the entry that do not stop the plugin.
    pub fn warnings(&self) -> Vec<String> {
        let needs = &self.code.manifest.needs;
        let unused = (self.entry.grants.names())
            .filter(|(kind, name)| {
                kind != name
                    && !needs
                        .iter()
                        .any(|need| need.kind == *kind && need.name == *name)
            })
            .map(|(kind, name)| {
                let hint = text::suggest(name, needs.iter().map(|need| need.name.as_str()));
                format!("it does not need the {kind} `{name}`, so that grant is unused.{hint}")
            });
        let unmatched = self.offer.unmatched.iter().map(|name| {
            let hint = text::suggest(name, self.offer.tools.iter().map(|tool| tool.name()));
            format!("it has no tool `{name}` to hide.{hint}")
        });
        unused.chain(unmatched).collect()
    }

    pub fn name(&self) -> &str {
        &self.entry.name
    }

    pub(super) fn offer_for(&self, read_only: bool) -> &Offer {
        if read_only {
            &self.read_only_offer
        } else {
            &self.offer
        }
    }

    /// Names all that a list may depend on, but for what a run reaches out for.
    pub(super) fn list_key(&self, read_only: bool) -> String {
        let Entry { hide, limits, .. } = &self.entry;
        text::key((
            &self.code.sha256,
            format!("{:?}{limits:?}", self.holdings.grants),
            hide,
            read_only,
        ))
    }

    pub(super) fn shape<T>(&self, convert: impl FnOnce(&Shapes<'_>) -> T) -> T {
        convert(&Shapes {
            json_depth: self.entry.limits.json_depth,
            outward: &|uri| self.outward(uri),
        })
    }

    /// Holds an answer to the limit on its size, and blanks out secrets.
    pub(super) fn vet(&self, answer: &mut Value) -> Result<(), Error> {
        let (size, limit) = (json::size(answer) as u64, self.entry.limits.result_size);
        if size > limit {
            let (size, limit) = (text::size(size), text::size(limit));
            return Err(Error::TooLarge(format!(
                "the result is {size}, over the limit of {limit} (limits.result_size)"
            )));
        }
        if !self.holdings.grants.secrets.is_empty() {
            json::each_text(answer, &|text| self.holdings.redact(text));
        }
        Ok(())
    }

    pub(super) fn redacted(&self, mut text: String) -> String {
        self.holdings.redact(&mut text);
        text
    }

    pub(super) fn owns(&self, uri: &str) -> bool {
        self.uri_prefixes
            .iter()
            .any(|prefix| uri.starts_with(prefix))
    }

    /// One of the plugin's own URIs, in the operator's scheme.
    pub(super) fn outward(&self, uri: String) -> String {
        let own = || {
            self.code
                .manifest
                .uri_prefixes
                .iter()
                .any(|prefix| uri.starts_with(prefix))
        };
        match (&self.entry.scheme, uri.split_once(':')) {
            (Some(scheme), Some((_, rest))) if own() => format!("{scheme}:{rest}"),
            _ => uri,
        }
    }

    /// The name of one of its tools or prompts, without the operator's prefix.
    pub(super) fn own_name(&self, name: &str) -> String {
        name[self.entry.prefix.len()..].into()
    }

    /// A client's URI, in the plugin's own scheme.
    pub(super) fn inward(&self, uri: &str) -> String {
        let mut prefixes = self
            .uri_prefixes
            .iter()
            .zip(&self.code.manifest.uri_prefixes);
        prefixes
            .find_map(|(outer, own)| Some(format!("{own}{}", uri.strip_prefix(outer)?)))
            .unwrap_or_else(|| uri.into())
    }
}
