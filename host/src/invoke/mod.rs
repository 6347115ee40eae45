//! The one way into a plugin.
//!
//! An [`Invocation`] runs one export for one [`Caller`]: in that caller's scope, under the plugin's
//! limits, and with a line in the [`Audit`] log. Requests, watchers and indexers all go through it.

mod audit;
mod caller;
mod history;
mod metrics;

pub use audit::Audit;
pub use caller::{Caller, Failure, Reply};

use crate::{
    capability::{Call, Origin, Run, client::Link, sqlite::Spreadsheets},
    config::Folders,
    index_status::IndexSource,
    messages::List,
    registry::{Announcement, Plugin, Registry, View, convert::Converter},
    runtime::Guest,
    scope::{Rights, Roots, Scope},
    wit::Error,
};
use history::WriteAttempt;
use serde_json::Value;
use std::sync::Arc;

/// What the calls of an indexer go by, in place of an MCP method.
pub const INDEXING: &str = "document-source";
/// The same for the calls that load tables.
pub const LOADING_TABLES: &str = "table-source";

/// What every invocation shares.
pub struct Invoker {
    pub registry: Arc<Registry>,
    pub audit: Audit,
}

impl Invoker {
    /// Runs an export for the host itself: read-only, in `folders`, and with no client to ask. Its errors do
    /// not name the plugin, as whoever passes them on does that.
    pub async fn run_in_background<T, Answer>(
        &self,
        plugin: &Plugin,
        (roots, folders): (&Roots, Folders),
        (call, index): ((&str, &str), Option<Arc<dyn IndexSource>>),
        export: impl FnOnce(Guest) -> Answer + Clone + Send + 'static,
    ) -> Result<T, Error>
    where
        T: Send + 'static,
        Answer: Future<Output = wasmtime::Result<Result<T, Error>>> + Send,
    {
        let invocation = Invocation {
            invoker: self,
            view: &View {
                snapshot: &self.registry.now(),
                rights: Rights::Background(folders),
            },
            caller: &Caller::local(roots.clone()),
            plugin,
            call,
            index,
            spreadsheets: None,
        };
        invocation
            .run(export, Ok)
            .await
            .map_err(|failure| match failure {
                Failure::Error(error) => plugin.without_plugin_name(error),
                other => Error::Other(other.into_text()),
            })
    }
}

/// A request on its way to one plugin.
pub struct Invocation<'a> {
    pub invoker: &'a Invoker,
    pub view: &'a View<'a>,
    pub caller: &'a Caller,
    pub plugin: &'a Plugin,
    /// MCP's method, and the tool, prompt or URI, for the audit log.
    pub call: (&'a str, &'a str),
    /// What its `index` import reaches.
    pub index: Option<Arc<dyn IndexSource>>,
    pub spreadsheets: Option<Arc<dyn Spreadsheets>>,
}

impl Invocation<'_> {
    /// Calls an export, and gives its answer as MCP's JSON.
    pub async fn reply<T, Answer>(
        &self,
        export: impl FnOnce(Guest) -> Answer + Clone + Send + 'static,
        convert: impl FnOnce(&Converter<'_>, T) -> Result<Value, String>,
    ) -> Reply
    where
        T: Send + 'static,
        Answer: Future<Output = wasmtime::Result<Result<T, Error>>> + Send,
    {
        let plugin = self.plugin;
        let finish = |answer| {
            let reply = plugin.shape(|converter| convert(converter, answer));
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
            invoker,
            caller,
            plugin,
            ..
        } = *self;
        if plugin.awaits_roots(&caller.roots) {
            return Err(Failure::NeedsRoots);
        }
        let scope = plugin.scope(&self.view.rights.reach(plugin.name(), &caller.roots));
        let mut again = true;
        loop {
            let run = Arc::<Run>::default();
            let mut record = invoker.audit.begin(caller, plugin.name(), self.call, &run);
            let mut note = |outcome| {
                record
                    .iter_mut()
                    .for_each(|record| record.outcome = outcome)
            };
            let attempt = WriteAttempt::begin(self, &run);
            let answer = invoker
                .registry
                .runtime
                .run(
                    &plugin.code,
                    if self.call.0 == INDEXING {
                        &plugin.indexing
                    } else {
                        &plugin.concurrency
                    },
                    self.prepare(&scope, &run),
                    export.clone(),
                )
                .await;
            let lacked = {
                let mut facts = run.facts();
                self.announce(&scope, &facts.changed_lists);
                if !facts.questions.is_empty() {
                    note("asked");
                    attempt.withdraw();
                    return Err(Failure::Questions(std::mem::take(&mut facts.questions)));
                }
                if facts.cache_replaced && !facts.has_effects && std::mem::take(&mut again) {
                    note("retried");
                    attempt.withdraw();
                    continue;
                }
                facts.lacked
            };
            let mut answer = answer.and_then(finish).map_err(|mut error| {
                run.explain(&mut error);
                plugin.with_plugin_name(error)
            });
            note(answer.as_mut().err().map_or("ok", |error| error.parts().0));
            attempt.end(answer.is_ok()).await;
            return answer.map_err(|error| match (error, lacked) {
                (Error::Unsupported(why), Some(kind)) => Failure::Lacks(kind, why),
                (error, _) => Failure::Error(error),
            });
        }
    }

    /// Ends a call whose arguments were refused, so that the plugin never ran.
    pub async fn refuse(&self, mut error: Error) -> Failure {
        let (plugin, run) = (self.plugin, Arc::default());
        if let Some(mut record) =
            self.invoker
                .audit
                .begin(self.caller, plugin.name(), self.call, &run)
        {
            record.outcome = error.parts().0;
        }
        WriteAttempt::begin(self, &run).end(false).await;
        plugin.with_plugin_name(error).into()
    }

    /// None unless this is a call to one of the plugin's tools.
    fn tool_only_reads(&self) -> Option<bool> {
        let tool =
            (self.plugin.listings.tool(self.call.1)).filter(|_| self.call.0 == "tools/call")?;
        Some(tool.shape["annotations"]["readOnlyHint"] == true)
    }

    fn origin(&self) -> Origin {
        Origin {
            who: audit::who(self.caller.token.as_ref()).into(),
            client: self.caller.client.clone(),
            name: crate::text::clip(self.call.1, 300).into(),
            is_remote: self.caller.address.is_some(),
            only_reads: self.tool_only_reads() == Some(true),
        }
    }

    fn prepare(&self, scope: &Scope, run: &Arc<Run>) -> Call {
        let Self { caller, plugin, .. } = *self;
        let can_ask = matches!(self.call.0, "tools/call" | "resources/read" | "prompts/get");
        Call {
            origin: (!matches!(self.view.rights, Rights::Background(_))).then(|| self.origin()),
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
            vaults: self.view.vaults(),
            index: self.index.clone(),
            spreadsheets: self.spreadsheets.clone(),
            services: self.invoker.registry.runtime.services.clone(),
            run: run.clone(),
        }
    }

    /// Passes on the plugin's word that lists changed.
    fn announce(&self, scope: &Scope, lists: &[List]) {
        for &list in lists {
            let announcement = Announcement {
                list,
                token: self.caller.token.as_ref().map(|token| token.key.clone()),
                plugin: self.plugin.name().into(),
                scope: scope.key(),
            };
            self.invoker.registry.announce(self.plugin, announcement);
        }
    }
}
