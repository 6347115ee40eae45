//! `tools/list` and `tools/call`.

use super::{Dispatcher, routing::page};
use crate::{
    invoke::{Caller, Failure, Reply},
    json,
    registry::{Plugin, Snapshot, convert, host_tools, name_of},
    text,
    wit::Error,
};
use serde_json::Value;
use std::sync::Arc;

fn is_known(snapshot: &Snapshot, tool: &str) -> bool {
    host_tools::NAMES.contains(&tool) || snapshot.tool_owner(tool).is_some()
}

impl Dispatcher {
    pub async fn list_tools(&self, caller: &Caller, cursor: Option<&str>) -> Reply {
        page(
            "tools",
            self.registry.to_list().await.view(&caller.token).tools(),
            cursor,
        )
    }

    /// A tool as `tools/list` has it.
    pub fn tool(&self, name: &str) -> Option<Value> {
        Some(
            self.registry
                .now()
                .tool_owner(name)?
                .listings
                .tool(name)?
                .shape
                .clone(),
        )
    }

    /// Whether the host or a plugin that has loaded has this tool.
    pub fn has_tool(&self, name: &str) -> bool {
        is_known(&self.registry.now(), name)
    }

    /// The plugins as soon as they have this tool, or have all loaded without it.
    pub async fn with_tool(&self, name: &str) -> Arc<Snapshot> {
        self.registry
            .with(|snapshot| is_known(snapshot, name))
            .await
    }

    pub async fn call_tool(&self, caller: &Caller, name: &str, arguments: Value) -> Reply {
        let mut reply = self.run_tool(caller, name, arguments).await;
        self.invoker
            .add_history_notices(caller, name, &mut reply)
            .await;
        reply
    }

    async fn run_tool(&self, caller: &Caller, name: &str, mut arguments: Value) -> Reply {
        let snapshot = match host_tools::NAMES.contains(&name) {
            true => self.registry.to_search().await,
            false => self.with_tool(name).await,
        };
        let view = &snapshot.view(&caller.token);
        if host_tools::NAMES.contains(&name)
            && let Some(tool) = view
                .host_tools()
                .into_iter()
                .find(|tool| tool.name() == name)
        {
            tool.admit(&mut arguments).map_err(Error::InvalidArgument)?;
            let (structured, image) = match name {
                "search" => (Box::pin(self.search(view, caller, &arguments)).await?, None),
                "fetch" => Box::pin(self.fetch(view, caller, &arguments)).await?,
                _ => (
                    Box::pin(self.answer_from_tables(view, caller, name, &arguments)).await?,
                    None,
                ),
            };
            let content = Vec::from_iter(
                [convert::text(structured.to_string())]
                    .into_iter()
                    .chain(image),
            );
            let mut reply = convert::wrap("content", content);
            reply["structuredContent"] = structured;
            return Ok(reply);
        }
        let unknown =
            || Failure::Unknown(view.unknown("tool", name, view.tools().into_iter().map(name_of)));
        let plugin = self
            .permitted(view, caller, snapshot.tool_owner(name))
            .ok_or_else(unknown)?;
        let Some(tool) = plugin
            .listings_for(view.rights.read_only(plugin.name()))
            .tool(name)
        else {
            let why = format!("`{name}` is not offered to a token that may only read");
            self.invoker.audit.denied(caller, &why);
            return Err(if view.rights.read_only(plugin.name()) {
                Failure::Unknown(why)
            } else {
                unknown()
            });
        };
        let call = ("tools/call", name);
        let admitted = tool.admit(&mut arguments).map_err(Error::InvalidArgument);
        let invocation = self.invocation(view, caller, plugin, call);
        let arguments = match admitted.and_then(|()| bounded(plugin, &arguments)) {
            Ok(arguments) => arguments,
            Err(error) => return Err(invocation.refuse(error).await),
        };
        let own_name = plugin.own_name(name);
        invocation
            .reply(
                |guest| guest.call_tool(own_name, arguments),
                |converter, output| converter.output(output),
            )
            .await
    }
}

/// The arguments as text, within the plugin's own limits, which may be lower than the server's.
fn bounded(plugin: &Plugin, arguments: &Value) -> Result<String, Error> {
    let (arguments, limits) = (arguments.to_string(), &plugin.entry.limits);
    if arguments.len() as u64 > limits.message_size {
        let limit = text::size(limits.message_size);
        return Err(Error::TooLarge(format!(
            "the arguments are over {limit} (limits.message_size)"
        )));
    }
    if json::too_deep(arguments.as_bytes(), limits.json_depth) {
        let limit = limits.json_depth;
        return Err(Error::TooLarge(format!(
            "the arguments nest deeper than {limit} levels (limits.json_depth)"
        )));
    }
    Ok(arguments)
}
