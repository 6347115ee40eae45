//! One loaded plugin: its code, under one config entry.

use super::{Listings, convert::Converter};
use crate::{
    capability::client::Budgets,
    config::{Ask, Entry},
    json,
    runtime::{Code, ConcurrencyLimit},
    scope::{EffectiveGrants, Reach, Roots, Scope},
    text,
    wit::Error,
};
use serde_json::Value;
use std::sync::Arc;

/// Only the host sets it, and only for a plugin that draws pages.
pub(super) const OCR_SETTING: &str = "ocr";
const MAX_ERROR: usize = 16 << 10;

#[derive(Clone)]
pub struct Plugin {
    pub entry: Entry,
    pub code: Arc<Code>,
    /// The manifest's, in the operator's scheme.
    pub uri_prefixes: Vec<String>,
    pub listings: Arc<Listings>,
    /// For a caller that may not write.
    pub read_only_listings: Arc<Listings>,
    pub effective: Arc<EffectiveGrants>,
    pub concurrency: Arc<ConcurrencyLimit>,
    pub indexing: Arc<ConcurrencyLimit>,
    pub budgets: Arc<Budgets>,
}

impl Plugin {
    /// Mistakes in the entry that do not stop the plugin.
    pub fn warnings(&self) -> Vec<String> {
        let needs = &self.code.manifest.needs;
        let unused = (self.entry.grants.names())
            .filter(|(kind, name)| {
                let is_variable = self.effective.variables().any(|(own, _)| own == name);
                Ask::named(kind).is_none()
                    && !is_variable
                    && (*kind, *name) != ("setting", text::shared::encoding::SETTING)
                    && !needs
                        .iter()
                        .any(|need| need.kind == *kind && need.name == *name)
            })
            .map(|(kind, name)| {
                let hint = text::suggest(name, needs.iter().map(|need| need.name.as_str()));
                format!("it does not need the {kind} `{name}`, so that grant is unused.{hint}")
            });
        let unmatched = self.listings.unmatched.iter().map(|name| {
            let hint = text::suggest(name, self.listings.tools.iter().map(|tool| tool.name()));
            format!("it has no tool `{name}` to hide.{hint}")
        });
        unused.chain(unmatched).collect()
    }

    pub fn scope(&self, reach: &Reach) -> Scope {
        Scope::new(self.effective.clone(), reach.clone())
    }

    pub fn awaits_roots(&self, roots: &Roots) -> bool {
        *roots == Roots::Unknown && self.effective.needs_roots()
    }

    /// The error under the plugin's name, with no secret in it.
    pub fn with_plugin_name(&self, mut error: Error) -> Error {
        let text = error.parts().1;
        *text = format!(
            "{}: {}",
            self.name(),
            text::clip(&self.redacted(std::mem::take(text)), MAX_ERROR)
        );
        error
    }

    /// The error as it was before `with_plugin_name`.
    pub fn without_plugin_name(&self, mut error: Error) -> Error {
        let text = error.parts().1;
        text.drain(..text.len().min(self.name().len() + ": ".len()));
        error
    }

    /// Whether the host's `search` covers it.
    pub fn is_source(&self) -> bool {
        self.code.exports.note_source || self.code.exports.document_source
    }

    /// None unless OCR is on, and the plugin can give pixels for it.
    pub fn ocr_languages(&self) -> Option<&str> {
        let languages = self.effective.grants.settings.get(OCR_SETTING);
        languages
            .filter(|_| self.code.exports.page_images)
            .map(String::as_str)
    }

    /// Whether it, or the host from its index, lists and reads its URIs.
    pub fn has_resources(&self) -> bool {
        self.code.exports.resources || self.code.exports.document_source
    }

    pub fn name(&self) -> &str {
        &self.entry.name
    }

    pub fn listings_for(&self, read_only: bool) -> &Listings {
        if read_only {
            &self.read_only_listings
        } else {
            &self.listings
        }
    }

    /// Names all that a list may depend on, but for what a run reaches out for.
    pub fn list_key(&self, read_only: bool) -> String {
        let Entry { hide, limits, .. } = &self.entry;
        text::key((
            &self.code.sha256,
            format!("{:?}{limits:?}", self.effective.grants),
            hide,
            read_only,
        ))
    }

    pub fn shape<T>(&self, convert: impl FnOnce(&Converter<'_>) -> T) -> T {
        convert(&Converter {
            json_depth: self.entry.limits.json_depth,
            outward: &|uri| self.outward(uri),
        })
    }

    /// Holds an answer to the limit on its size, and blanks out secrets.
    pub fn vet(&self, answer: &mut Value) -> Result<(), Error> {
        let (size, limit) = (json::size(answer) as u64, self.entry.limits.result_size);
        if size > limit {
            let (size, limit) = (text::size(size), text::size(limit));
            return Err(Error::TooLarge(format!(
                "the result is {size}, over the limit of {limit} (limits.result_size)"
            )));
        }
        if !self.effective.grants.secrets.is_empty() {
            json::each_text(answer, &|text| self.effective.redact(text));
        }
        Ok(())
    }

    pub fn redacted(&self, mut text: String) -> String {
        self.effective.redact(&mut text);
        text
    }

    pub fn owns(&self, uri: &str) -> bool {
        self.uri_prefixes
            .iter()
            .any(|prefix| uri.starts_with(prefix))
    }

    /// One of the plugin's own URIs, in the operator's scheme.
    pub fn outward(&self, uri: String) -> String {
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
    pub fn own_name(&self, name: &str) -> String {
        name[self.entry.prefix.len()..].into()
    }

    /// A client's URI, in the plugin's own scheme.
    pub fn inward(&self, uri: &str) -> String {
        let mut prefixes = self
            .uri_prefixes
            .iter()
            .zip(&self.code.manifest.uri_prefixes);
        prefixes
            .find_map(|(outer, own)| Some(format!("{own}{}", uri.strip_prefix(outer)?)))
            .unwrap_or_else(|| uri.into())
    }
}
