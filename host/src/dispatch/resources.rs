//! `resources/list`, `resources/templates/list` and `resources/read`.

use super::{
    Dispatcher,
    routing::{bad_cursor, page},
};
use crate::{
    invoke::{Caller, Failure, Reply},
    messages::Notice,
    registry::{
        Plugin, View,
        convert::{Converter, wrap},
    },
    scope::Roots,
    text,
    wit::{Error, client::Level, resources::Page},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use std::sync::Arc;

/// Each plugin that has more to list, with its own cursor.
type Cursor = Vec<(String, String)>;

/// Stands in a list for the files that it must leave out, so that the list does not pass for an empty vault.
const BROWSING_URI: &str = "notedock://browsing";
const BROWSING: &str = "The user's notes and documents are not in this list, because the client's roots are not known here. \
    Find them with the tools for searching and listing. Each can then be read by its URI.";

impl Dispatcher {
    pub async fn list_templates(&self, caller: &Caller, cursor: Option<&str>) -> Reply {
        page(
            "resourceTemplates",
            self.registry
                .to_list()
                .await
                .view(&caller.token)
                .templates(),
            cursor,
        )
    }

    /// The first page holds the first page of every plugin, so that a client that reads no further
    /// still sees each. Later pages go through the plugins that have more, in turn.
    pub async fn list_resources(&self, caller: &Caller, cursor: Option<&str>) -> Reply {
        let snapshot = self.registry.to_list().await;
        let view = &snapshot.view(&caller.token);
        let mut plugins = view.plugins().filter(|plugin| plugin.has_resources());
        let (pages, rest) = match cursor {
            None => (
                self.first_pages(view, caller, plugins.collect()).await?,
                vec![],
            ),
            Some(cursor) => {
                let cursor = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok();
                let cursor: Option<Cursor> =
                    cursor.and_then(|json| serde_json::from_slice(&json).ok());
                let mut rest = cursor
                    .filter(|rest| !rest.is_empty())
                    .ok_or_else(bad_cursor)?;
                let (name, own) = rest.remove(0);
                let plugin = plugins
                    .find(|plugin| plugin.name() == name)
                    .ok_or_else(bad_cursor)?;
                (
                    vec![(name, self.page_of(view, caller, plugin, Some(own)).await?)],
                    rest,
                )
            }
        };
        let (mut resources, mut next) = (vec![], Cursor::new());
        for (name, mut page) in pages {
            resources.append(page["items"].as_array_mut().expect("`page_of` made it"));
            next.extend(page["next"].as_str().map(|own| (name, own.into())));
        }
        next.extend(rest);
        let is_withheld = |plugin: &Arc<Plugin>| {
            plugin.has_resources() && self.scope(caller, plugin).refusals().next().is_some()
        };
        if cursor.is_none()
            && matches!(caller.roots, Roots::Unanswered(_))
            && view.plugins().any(is_withheld)
        {
            let name = "How to browse the user's files";
            resources.push(json!({"uri": BROWSING_URI, "name": name, "description": BROWSING, "mimeType": "text/plain"}));
        }
        let mut result = wrap("resources", resources);
        if !next.is_empty() {
            result["nextCursor"] = BASE64_URL_SAFE_NO_PAD
                .encode(json!(next).to_string())
                .into();
        }
        Ok(result)
    }

    /// A plugin that fails or hangs is left out, with a warning, so that it cannot take the list down.
    async fn first_pages(
        &self,
        view: &View<'_>,
        caller: &Caller,
        plugins: Vec<&Arc<Plugin>>,
    ) -> Result<Vec<(String, Value)>, Failure> {
        if plugins
            .iter()
            .any(|plugin| plugin.awaits_roots(&caller.roots))
        {
            return Err(Failure::NeedsRoots);
        }
        let mut pages = vec![];
        for plugin in plugins {
            pages.push(async move {
                // A list cannot say that roots left things out, and must not pass for an empty vault.
                self.scope(caller, plugin)
                    .refusals()
                    .for_each(|why| warn(caller, plugin, why));
                let page = tokio::time::timeout(
                    plugin.entry.limits.time,
                    self.page_of(view, caller, plugin, None),
                );
                let page = page
                    .await
                    .unwrap_or_else(|_| Err(Failure::Unknown("it took too long".into())));
                let left_out = |failure: Failure| {
                    let why = format!(
                        "its resources are left out of the list: {}",
                        failure.into_text()
                    );
                    tracing::warn!(
                        "{}: {}",
                        plugin.name(),
                        text::clip(&text::one_line(&why), 300)
                    );
                    warn(caller, plugin, why);
                };
                Some((plugin.name().to_string(), page.map_err(left_out).ok()?))
            });
        }
        Ok(futures::future::join_all(pages)
            .await
            .into_iter()
            .flatten()
            .collect())
    }

    async fn page_of(
        &self,
        view: &View<'_>,
        caller: &Caller,
        plugin: &Plugin,
        cursor: Option<String>,
    ) -> Reply {
        if !plugin.code.exports.resources {
            return self.list_documents(caller, plugin, cursor).await;
        }
        let convert = |converter: &Converter<'_>, page: Page| {
            let items = page
                .items
                .into_iter()
                .map(|link| converter.link(link, "uri"));
            let mut items = items.collect::<Result<Vec<_>, _>>()?;
            // It may not put its own words to another plugin's resource.
            items.retain(|item| item["uri"].as_str().is_some_and(|uri| plugin.owns(uri)));
            let mut result = wrap("items", items);
            result["next"] = page.next.into();
            Ok(result)
        };
        self.invocation(view, caller, plugin, ("resources/list", ""))
            .reply(|guest| guest.list_resources(cursor), convert)
            .await
    }

    /// Checks that the caller may subscribe to a URI.
    pub async fn may_subscribe(&self, caller: &Caller, uri: &str) -> Result<(), Failure> {
        let snapshot = self
            .registry
            .with(|snapshot| snapshot.uri_owner(uri).is_some())
            .await;
        match self
            .owner_of(&snapshot.view(&caller.token), caller, uri)?
            .awaits_roots(&caller.roots)
        {
            true => Err(Failure::NeedsRoots),
            false => Ok(()),
        }
    }

    pub async fn read_resource(&self, caller: &Caller, uri: &str) -> Reply {
        if uri == BROWSING_URI {
            return Ok(
                json!({"contents": [{"uri": uri, "mimeType": "text/plain", "text": BROWSING}]}),
            );
        }
        let snapshot = self
            .registry
            .with(|snapshot| snapshot.uri_owner(uri).is_some())
            .await;
        self.read_in(&snapshot.view(&caller.token), caller, uri)
            .await
    }

    pub async fn read_in(&self, view: &View<'_>, caller: &Caller, uri: &str) -> Reply {
        let plugin = self.owner_of(view, caller, uri)?;
        if !plugin.code.exports.resources {
            return self.read_document(caller, plugin, uri).await;
        }
        let own_uri = plugin.inward(uri);
        let convert = |converter: &Converter<'_>, documents: Vec<_>| {
            let contents = documents
                .into_iter()
                .map(|document| converter.document(document));
            let contents = contents.collect::<Result<Vec<_>, _>>()?;
            if contents
                .iter()
                .any(|item| !item["uri"].as_str().is_some_and(|uri| plugin.owns(uri)))
            {
                return Err("has a URI that is not under one of its prefixes".into());
            }
            Ok(wrap("contents", contents))
        };
        self.invocation(view, caller, plugin, ("resources/read", uri))
            .reply(|guest| guest.read_resource(own_uri), convert)
            .await
    }

    pub fn owner_of<'a>(
        &self,
        view: &View<'a>,
        caller: &Caller,
        uri: &str,
    ) -> Result<&'a Plugin, Error> {
        self.permitted(view, caller, view.snapshot.uri_owner(uri)).ok_or_else(|| {
            let prefixes: Vec<_> = view.plugins().flat_map(|plugin| plugin.uri_prefixes.clone()).collect();
            let (uri, prefixes) = (text::clip(uri, 200), prefixes.join(", "));
            let causes = view.causes();
            Error::NotFound(format!("`{uri}` is not found: no plugin answers it.{causes} The URI prefixes here are: {prefixes}"))
        })
    }
}

fn warn(caller: &Caller, plugin: &Plugin, message: String) {
    if let Some(notices) = &caller.notices {
        notices
            .try_send(Notice::Log {
                plugin: plugin.name().into(),
                level: Level::Warning,
                message,
            })
            .ok();
    }
}
