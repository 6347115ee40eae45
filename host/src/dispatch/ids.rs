//! Finds the document that an id names: a URI, a note's id, a path or a wikilink.

use super::Dispatcher;
use crate::{
    invoke::{Caller, Failure},
    registry::{Plugin, View},
    text,
    wit::Error,
};
use futures::future::join_all;

pub struct Named<'a> {
    pub plugin: &'a Plugin,
    /// As clients see it.
    pub uri: String,
    /// What followed the `#` of a link, such as `page=2` or a heading.
    pub fragment: Option<String>,
}

/// The name and the fragment.
fn split(id: &str) -> (&str, Option<&str>) {
    let link = (id.trim().trim_start_matches('!').strip_prefix("[["))
        .and_then(|rest| rest.strip_suffix("]]"));
    let parts = match link.map(|link| {
        link.split('|')
            .next()
            .unwrap_or(link)
            .trim_end_matches('\\')
    }) {
        Some(link) => link.split_once('#').unwrap_or((link, "")),
        // Elsewhere a `#` is more likely a part of the name.
        None => id
            .rfind("#page=")
            .map_or((id, ""), |at| (&id[..at], &id[at + 1..])),
    };
    (
        parts.0.trim(),
        Some(parts.1).filter(|fragment| !fragment.is_empty()),
    )
}

impl Dispatcher {
    pub(super) async fn named<'a>(
        &self,
        view: &'a View<'a>,
        caller: &Caller,
        id: &str,
    ) -> Result<Named<'a>, Failure> {
        let (name, fragment) = split(id);
        let named = |plugin, uri| Named {
            plugin,
            uri,
            fragment: fragment.map(String::from),
        };
        if name.contains("://") || view.plugins().any(|plugin| plugin.owns(name)) {
            return Ok(named(self.owner_of(view, caller, name)?, name.into()));
        }
        let mut sources = Vec::from_iter(
            view.plugins()
                .filter(|plugin| plugin.code.exports.document_source),
        );
        let answers = sources.iter().map(|plugin| {
            let own = name.trim_start_matches("./").to_owned();
            self.ask_index(caller, plugin, ("resources/read", name), move |corpus| {
                corpus.called(&own)
            })
        });
        let (mut found, mut failures) = (vec![], String::new());
        for (plugin, answer) in sources.iter().zip(join_all(answers).await) {
            match answer {
                Ok(entries) => found.extend(
                    entries
                        .into_iter()
                        .map(|(fit, entry)| (fit, &***plugin, plugin.outward(entry.uri))),
                ),
                Err(Failure::NeedsRoots) => return Err(Failure::NeedsRoots),
                Err(failure) => failures += &format!(" {}", failure.into_text()),
            }
        }
        let best = found.iter().map(|(fit, ..)| *fit).min();
        found.retain(|(fit, ..)| Some(*fit) == best);
        if found.len() > 1 {
            let mut uris = Vec::from_iter(
                found
                    .into_iter()
                    .map(|(_, plugin, uri)| plugin.redacted(uri)),
            );
            uris.sort_unstable();
            let why = format!(
                "`{}` is ambiguous. Use one of: {}",
                text::clip(name, 200),
                uris.join(", ")
            );
            return Err(Error::InvalidArgument(why).into());
        }
        if let Some((_, plugin, uri)) = found.pop() {
            return Ok(named(plugin, uri));
        }
        // A plugin may know names that its index does not, such as `daily:today` or a picture's.
        for plugin in sources
            .iter()
            .copied()
            .filter(|plugin| plugin.code.exports.resources)
        {
            let uri = (plugin.uri_prefixes.first())
                .map(|prefix| format!("{prefix}{}", text::escaped(name)));
            if let Some(uri) = uri
                && let Ok(read) = self.read_in(view, caller, &uri).await
            {
                let real = read["contents"][0]["uri"]
                    .as_str()
                    .filter(|real| plugin.owns(real));
                return Ok(named(plugin, real.map_or(uri, String::from)));
            }
        }
        // A plugin with no resources of its own gives the more exact reason.
        sources.sort_by_key(|plugin| plugin.code.exports.resources);
        for plugin in sources {
            if let Ok(indexed) = self
                .index_of(caller, plugin, ("resources/read", name))
                .await
                && let Some(why) = self.why_unread(caller, plugin, &indexed, name)
            {
                return Err(plugin.with_plugin_name(Error::NotFound(why)).into());
            }
        }
        let why = format!(
            "`{}` was not found. Find its id with search.{failures}",
            text::clip(name, 200)
        );
        Err(Error::NotFound(why).into())
    }
}
