//! The one way from a request into a plugin.

use super::{
    Caller, Catalog, Failure, Plugin, Reply,
    follow::{Audience, Event, Signal},
    lineup::View,
    shapes::Shapes,
};
use crate::{
    capability::{
        Call, Run,
        client::{Link, List},
    },
    runtime::Guest,
    scope::{Roots, Scope},
    text,
    wit::Error,
};
use serde_json::Value;
use std::sync::Arc;

const MAX_ERROR: usize = 16 << 10;

/// A request on its way to one plugin.
pub(super) struct Invocation<'a> {
    pub catalog: &'a Catalog,
    pub view: &'a View<'a>,
    pub caller: &'a Caller,
    pub plugin: &'a Plugin,
    /// MCP's method, and the tool, prompt or URI, for the audit log.
    pub call: (&'a str, &'a str),
}

impl Plugin {
    pub(super) fn scope(&self, roots: &Roots, read_only: bool) -> Scope {
        Scope::new(self.holdings.clone(), roots.clone(), read_only)
    }

    pub(super) fn awaits_roots(&self, caller: &Caller) -> bool {
        caller.roots == Roots::Unknown && self.holdings.needs_roots()
    }

    /// The error under the plugin's name, with no secret in it.
    pub(super) fn blame(&self, mut error: Error) -> Error {
        let text = error.parts().1;
        *text = format!(
            "{}: {}",
            self.name(),
            text::clip(&self.redacted(std::mem::take(text)), MAX_ERROR)
        );
        error
    }
}

impl Invocation<'_> {
    /// Calls an export, and gives its answer as MCP's JSON.
    pub async fn reply<T, Answer>(
        &self,
        export: impl FnOnce(Guest) -> Answer + Clone + Send + 'static,
        convert: impl FnOnce(&Shapes<'_>, T) -> Result<Value, String>,
    ) -> Reply
    where
        T: Send + 'static,
        Answer: Future<Output = wasmtime::Result<Result<T, Error>>> + Send,
    {
        let plugin = self.plugin;
        let finish = |answer| {
            let reply = plugin.shape(|shapes| convert(shapes, answer));
            let mut reply =
                reply.map_err(|why| Error::Other(format!("the plugin's answer {why}")))?;
            plugin.vet(&mut reply).map(|()| reply)
        };
        self.run(export, finish).await
    }

    pub async fn run<T, U, Answer>(
        &self,
        export: impl FnOnce(Guest) -> Answer + Clone + Send + 'static,
        finish: impl FnOnce(T) -> Result<U, Error>,
    ) -> Result<U, Failure>
    where
        T: Send + 'static,
        Answer: Future<Output = wasmtime::Result<Result<T, Error>>> + Send,
    {
        let Self {
            catalog,
            caller,
            plugin,
            ..
        } = *self;
        if plugin.awaits_roots(caller) {
            return Err(Failure::NeedsRoots);
        }
        let scope = plugin.scope(&caller.roots, self.view.rights.read_only());
        let mut again = true;
        loop {
            let run = Arc::<Run>::default();
            let mut record = catalog.audit.begin(caller, plugin.name(), self.call, &run);
            let mut note = |outcome| {
                record
                    .iter_mut()
                    .for_each(|record| record.outcome = outcome)
            };
            let answer = catalog
                .runtime
                .run(
                    &plugin.code,
                    &plugin.turns,
                    self.prepare(&scope, &run),
                    export.clone(),
                )
                .await;
            let mut facts = run.facts();
            self.announce(&scope, &facts.changed_lists);
            if !facts.questions.is_empty() {
                note("asked");
                return Err(Failure::Questions(std::mem::take(&mut facts.questions)));
            }
            if facts.cache_replaced && !facts.has_effects && std::mem::take(&mut again) {
                note("retried");
                continue;
            }
            let lacked = facts.lacked;
            drop(facts);
            let mut answer = answer.and_then(finish).map_err(|error| plugin.blame(error));
            note(answer.as_mut().err().map_or("ok", |error| error.parts().0));
            return answer.map_err(|error| match (error, lacked) {
                (Error::Unsupported(why), Some(kind)) => Failure::Lacks(kind, why),
                (error, _) => Failure::Error(error),
            });
        }
    }

    fn prepare(&self, scope: &Scope, run: &Arc<Run>) -> Call {
        let Self { caller, plugin, .. } = *self;
        let can_ask = matches!(self.call.0, "tools/call" | "resources/read" | "prompts/get");
        Call {
            scope: scope.clone(),
            limits: plugin.entry.limits,
            client: Link {
                declared: if can_ask {
                    caller.declared.clone()
                } else {
                    vec![]
                },
                answers: caller.answers.clone(),
                notices: caller.notices.clone(),
                budgets: plugin.budgets.clone(),
            },
            sources: self.view.sources(),
            services: self.catalog.runtime.services.clone(),
            run: run.clone(),
        }
    }

    /// Passes on the plugin's word that lists changed, to those who share this caller's token and scope.
    fn announce(&self, scope: &Scope, lists: &[List]) {
        let Self {
            catalog, plugin, ..
        } = *self;
        for &list in lists {
            for read_only in [false, true] {
                catalog
                    .runtime
                    .shelf
                    .remove(&plugin.list_key(read_only), "offer");
            }
            catalog.stale.notify_one();
            let token = self.caller.token.as_ref().map(|token| token.sha256.clone());
            let audience = Audience::Peers {
                token,
                plugin: plugin.name().into(),
                scope: scope.key(),
            };
            catalog
                .signals
                .send(Signal {
                    audience,
                    event: Event::ListChanged(list),
                })
                .ok();
        }
    }
}

impl Catalog {
    /// The plugin, if there is one and the caller may use it. Otherwise the same error either way, so
    /// that a token learns nothing of the others.
    pub(super) fn permitted<'a>(
        &self,
        view: &View<'_>,
        caller: &Caller,
        plugin: Option<&'a Arc<Plugin>>,
    ) -> Option<&'a Plugin> {
        let plugin = plugin?;
        if !view.rights.may_use(plugin.name()) {
            self.audit.denied(
                Some(caller),
                &format!("the token may not use the plugin `{}`", plugin.name()),
            );
            return None;
        }
        Some(plugin)
    }
}

impl View<'_> {
    /// The error for a name that no plugin of the caller's has.
    pub fn unknown<'a>(
        &self,
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> String {
        let mut message = format!(
            "there is no {kind} `{}`.{}",
            text::clip(name, 200),
            text::suggest(name, known)
        );
        let could_write = |plugin: &&Arc<Plugin>| {
            let folders = &plugin.holdings.grants.folders;
            let mut needs = plugin.code.manifest.needs.iter();
            needs.any(|need| {
                need.writes && folders.get(&need.name).is_some_and(|grant| !grant.write)
            })
        };
        if let Some(plugin) = self.plugins().find(could_write).filter(|_| kind == "tool") {
            message += &format!(
                " `{}` has more tools where it may write: add --write, or `write = true` to its grant.",
                plugin.name()
            );
        } else if !self.lineup.problems.is_empty() {
            message += " `notedock list` says which plugins are not offered, and why.";
        }
        message
    }
}

/// One page of a list that the host holds whole. Pages are large, since some clients read only the first.
pub(super) fn page(key: &str, items: Vec<&Value>, cursor: Option<&str>) -> Reply {
    const PAGE: usize = 1000;
    let start = cursor.map_or(Some(0), |cursor| {
        cursor.parse().ok().filter(|start| *start <= items.len())
    });
    let start: usize = start.ok_or_else(bad_cursor)?;
    let mut page = super::shapes::wrap(
        key,
        items[start..]
            .iter()
            .take(PAGE)
            .map(|&item| item.clone())
            .collect::<Value>(),
    );
    if start + PAGE < items.len() {
        page["nextCursor"] = (start + PAGE).to_string().into();
    }
    Ok(page)
}

pub(super) fn bad_cursor() -> Failure {
    Failure::Unknown(
        "the cursor is not one that this server gave. List again from the start.".into(),
    )
}
