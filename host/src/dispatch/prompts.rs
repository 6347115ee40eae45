//! `prompts/list` and `prompts/get`.

use super::{Dispatcher, routing::page};
use crate::{
    invoke::{Caller, Failure, Reply},
    registry::{
        View,
        convert::{Converter, wrap},
        name_of,
    },
    text,
    wit::Error,
};
use serde_json::Value;

impl Dispatcher {
    pub async fn list_prompts(&self, caller: &Caller, cursor: Option<&str>) -> Reply {
        page(
            "prompts",
            self.registry.to_list().await.view(&caller.token).prompts(),
            cursor,
        )
    }

    pub async fn get_prompt(&self, caller: &Caller, name: &str, arguments: &Value) -> Reply {
        let snapshot = self
            .registry
            .with(|snapshot| snapshot.prompt_owner(name).is_some())
            .await;
        // A prompt may name the note sources, so all of them should be there.
        let snapshot = if snapshot.pending.is_empty() {
            snapshot
        } else {
            self.registry.to_list().await
        };
        let view = &snapshot.view(&caller.token);
        let unknown = || view.unknown_prompt(name);
        let plugin = self
            .permitted(view, caller, snapshot.prompt_owner(name))
            .ok_or_else(unknown)?;
        let prompt = plugin
            .listings_for(view.rights.read_only(plugin.name()))
            .prompt(name)
            .ok_or_else(unknown)?;
        let arguments = checked(prompt, arguments)
            .map_err(|why| plugin.with_plugin_name(Error::InvalidArgument(why)))?;
        let own_name = plugin.own_name(name);
        let convert = |converter: &Converter<'_>, messages: Vec<_>| {
            let messages = messages
                .into_iter()
                .map(|message| converter.message(message));
            let mut result = wrap("messages", messages.collect::<Result<Value, _>>()?);
            if let Some(description) = prompt.get("description") {
                result["description"] = description.clone();
            }
            Ok(result)
        };
        self.invocation(view, caller, plugin, ("prompts/get", name))
            .reply(|guest| guest.get_prompt(own_name, arguments), convert)
            .await
    }
}

impl View<'_> {
    pub fn unknown_prompt(&self, name: &str) -> Failure {
        Failure::Unknown(self.unknown("prompt", name, self.prompts().into_iter().map(name_of)))
    }
}

/// An object's fields as text. MCP wants strings, but some clients send numbers, and null for none.
pub fn pairs(arguments: &Value) -> Vec<(String, String)> {
    let given = arguments
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null());
    given
        .map(|(name, value)| {
            (
                name.clone(),
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), String::from),
            )
        })
        .collect()
}

pub fn declared(prompt: &Value) -> impl Iterator<Item = &Value> + Clone {
    prompt["arguments"].as_array().into_iter().flatten()
}

fn checked(prompt: &Value, arguments: &Value) -> Result<Vec<(String, String)>, String> {
    let (given, names) = (pairs(arguments), declared(prompt).map(name_of));
    if let Some((name, _)) = given
        .iter()
        .find(|(name, _)| !names.clone().any(|known| known == name))
    {
        return Err(format!(
            "There is no argument `{}`.{}",
            text::clip(name, 100),
            text::suggest(name, names)
        ));
    }
    let mut required = declared(prompt)
        .filter(|argument| argument["required"] == true)
        .map(name_of);
    match required.find(|required| given.iter().all(|(name, _)| name != required)) {
        Some(missing) => Err(format!("The argument `{missing}` is missing.")),
        None => Ok(given),
    }
}
