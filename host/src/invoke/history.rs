//! What the history needs to know of a tool call, and what it has to tell in the reply.

use super::{Caller, Failure, Invocation, Invoker, Reply};
use crate::{
    capability::Run,
    history::{Author, History},
    registry::convert,
};
use serde_json::Value;
use std::sync::Arc;
use tokio::task::{JoinHandle, spawn_blocking};

/// A call to a tool that is meant to write. However it ends, even by being dropped, the history learns
/// if it wrote nothing.
pub(super) struct WriteAttempt(Option<(Arc<History>, Author, Arc<Run>)>);

impl WriteAttempt {
    pub fn begin(invocation: &Invocation<'_>, run: &Arc<Run>) -> Self {
        let plugin = invocation.plugin;
        let may_write = (plugin.effective.grants.folders.values()).any(|grant| grant.write);
        let is_write = may_write && invocation.tool_only_reads() == Some(false);
        Self(is_write.then(|| {
            let author = invocation
                .origin()
                .author(plugin.name(), &plugin.entry.limits);
            let history = &invocation.invoker.registry.runtime.services.history;
            (history.clone(), author, run.clone())
        }))
    }

    /// For a run that is not the call's last.
    pub fn withdraw(mut self) {
        self.0 = None;
    }

    /// Waits for the history, so that the client's next call finds it up to date.
    pub async fn end(mut self, is_ok: bool) {
        if let Some(noting) = self.report(is_ok) {
            noting.await.ok();
        }
    }

    fn report(&mut self, is_ok: bool) -> Option<JoinHandle<()>> {
        let (history, author, run) = self.0.take()?;
        let facts = run.facts();
        let change = facts.change;
        let has_written = is_ok && change.is_some();
        (!has_written && !facts.is_undo)
            .then(|| spawn_blocking(move || history.note_nothing_written(&author, change)))
    }
}

impl Drop for WriteAttempt {
    fn drop(&mut self) {
        self.report(false);
    }
}

impl Invoker {
    /// Adds to a tool's reply what is half done in the caller's folders, if no client was told yet.
    pub async fn add_history_notices(&self, caller: &Caller, tool: &str, reply: &mut Reply) {
        let history = &self.registry.runtime.services.history;
        if !history.may_have_notices() || !matches!(reply, Ok(_) | Err(Failure::Error(_))) {
            return;
        }
        let (snapshot, mut scopes) = (self.registry.now(), vec![]);
        let view = snapshot.view(&caller.token);
        for plugin in view
            .plugins()
            .filter(|plugin| !plugin.awaits_roots(&caller.roots))
        {
            let scope = plugin.scope(&view.rights.reach(plugin.name(), &caller.roots));
            let needs = plugin.effective.grants.folders.keys();
            scopes.extend(needs.filter_map(|need| scope.folder(need).ok()));
        }
        let tool = snapshot
            .tool_owner(tool)
            .and_then(|plugin| plugin.listings.tool(tool));
        let takes_more_fields =
            tool.is_none_or(|tool| tool.shape["outputSchema"]["additionalProperties"].is_null());
        let history = history.clone();
        let notices = spawn_blocking(move || history.take_notices(&scopes)).await;
        for notice in notices.unwrap_or_default() {
            match reply {
                Ok(result) => add_notice(result, notice, takes_more_fields),
                Err(Failure::Error(error)) => *error.parts().1 += &format!("\n{notice}"),
                Err(_) => {}
            }
        }
    }
}

/// Some clients show only a result's text, and some only its structured content. So a result that has
/// the same in both gets the notice in both, as the bundled plugins give theirs, if its schema allows.
fn add_notice(result: &mut Value, notice: String, takes_more_fields: bool) {
    let text = result["content"][0]["text"].as_str();
    let fields = text.and_then(|text| serde_json::from_str::<Value>(text).ok());
    let has_room =
        |fields: &Value| fields.is_object() && fields.get("notice").is_none_or(Value::is_string);
    match fields.filter(|fields| {
        takes_more_fields && has_room(fields) && *fields == result["structuredContent"]
    }) {
        Some(mut fields) => {
            let all = format!("{notice} {}", fields["notice"].as_str().unwrap_or_default());
            fields["notice"] = all.trim_end().into();
            result["content"][0]["text"] = fields.to_string().into();
            result["structuredContent"] = fields;
        }
        None => {
            if let Some(content) = result["content"].as_array_mut() {
                content.push(convert::text(notice));
            }
        }
    }
}
