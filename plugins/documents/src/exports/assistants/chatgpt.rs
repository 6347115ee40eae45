//! One of ChatGPT's conversations.

use notedock_sdk::serde_json::{self, Value};

use super::{branch, conversation, replace_spans};
use crate::exports::chat::items;
use crate::parsed::Parsed;

pub fn read(own: &Value) -> Parsed {
    let nodes = &own["mapping"];
    let all = || nodes.as_object().into_iter().flat_map(|all| all.values());
    let time = |value: &Value| value.as_f64().map(|seconds| (seconds * 1000.0) as i64);
    let newest = || all().max_by_key(|node| time(&node["message"]["create_time"]));
    let last = own["current_node"]
        .as_str()
        .and_then(|id| nodes.get(id))
        .or_else(newest);
    let turn = |node: &Value| {
        let (message, content) = (&node["message"], &node["message"]["content"]);
        let speaker = match message["author"]["role"].as_str()? {
            "user" => "User",
            "assistant" => "ChatGPT",
            _ => return None,
        };
        if message["recipient"]
            .as_str()
            .is_some_and(|to| to.starts_with("canmore."))
        {
            return Some((speaker, canvas(content)?));
        }
        let is_shown = message["metadata"]["is_visually_hidden_from_conversation"] != true
            && message["recipient"].as_str().is_none_or(|to| to == "all");
        let parts = items(&content["parts"]).map(|part| {
            part.as_str()
                .or(part["text"].as_str())
                .unwrap_or("[figure]")
                .to_owned()
        });
        let files = items(&message["metadata"]["attachments"])
            .filter_map(|file| Some(format!("[file: {}]", file["name"].as_str()?)));
        is_shown.then(|| {
            (
                speaker,
                without_citations(&Vec::from_iter(parts.chain(files)).join("\n")),
            )
        })
    };
    let turns = branch(
        last,
        |node| nodes.get(node["parent"].as_str()?),
        all().count(),
    )
    .into_iter()
    .filter_map(turn);
    let id = own.get("conversation_id").unwrap_or(&own["id"]);
    let mut parsed = conversation(
        "chatgpt",
        (id, &own["title"]),
        (time(&own["create_time"]), time(&own["update_time"])),
        turns.collect(),
    );
    parsed.url = id
        .as_str()
        .map(|id| format!("https://chatgpt.com/c/{}", notedock_sdk::uri::encode(id)));
    parsed
}

/// What ChatGPT wrote into the document beside the conversation.
fn canvas(content: &Value) -> Option<String> {
    let call = content["parts"][0].as_str().or(content["text"].as_str())?;
    let call: Value = serde_json::from_str(call).ok()?;
    if let Some(text) = call["content"].as_str() {
        return Some(format!(
            "[canvas: {}]\n{text}",
            call["name"].as_str().unwrap_or_default()
        ));
    }
    let changes = items(&call["updates"]).filter_map(|update| update["replacement"].as_str());
    Some(
        changes
            .flat_map(|text| ["[canvas, changed to]\n", text, "\n"])
            .collect(),
    )
}

/// ChatGPT puts its widgets between two characters for private use. Of an entity, the name is shown.
fn without_citations(text: &str) -> String {
    replace_spans(text, ["\u{e200}", "\u{e201}"], |widget| {
        let entity: Value = serde_json::from_str(widget.strip_prefix("entity\u{e202}")?).ok()?;
        entity[1].as_str().map(String::from)
    })
}
