//! One of Claude's conversations or projects.

use notedock_sdk::serde_json::Value;
use notedock_text::one_line;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{branch, conversation, replace_spans};
use crate::exports::chat::items;
use crate::parsed::Parsed;

fn time(value: &Value) -> Option<i64> {
    let time: jiff::Timestamp = value.as_str()?.parse().ok()?;
    Some(time.as_millisecond())
}

fn with_turns(own: &Value, turns: Vec<(&str, String)>) -> Parsed {
    let times = (time(&own["created_at"]), time(&own["updated_at"]));
    conversation("claude", (&own["uuid"], &own["name"]), times, turns)
}

pub fn read(own: &Value) -> Parsed {
    let messages = Vec::from_iter(items(&own["chat_messages"]));
    let by_id = FxHashMap::from_iter(
        messages
            .iter()
            .filter_map(|one| Some((one["uuid"].as_str()?, *one))),
    );
    let find = |id: &Value| by_id.get(id.as_str()?).copied();
    let last = find(&own["current_leaf_message_uuid"]).or(messages
        .iter()
        .copied()
        .max_by_key(|one| time(&one["created_at"])));
    // Older exports do not say which message answers which.
    let shown = match messages
        .iter()
        .any(|one| find(&one["parent_message_uuid"]).is_some())
    {
        true => branch(
            last,
            |one| find(&one["parent_message_uuid"]),
            messages.len(),
        ),
        false => messages.clone(),
    };
    let mut parsed = with_turns(own, shown.into_iter().map(turn).collect());
    parsed.url = own["uuid"]
        .as_str()
        .map(|id| format!("https://claude.ai/chat/{}", notedock_sdk::uri::encode(id)));
    parsed
}

/// Its description, its instructions and the files that the user put into it.
pub fn read_project(own: &Value) -> Parsed {
    let mut parsed = with_turns(own, Vec::new());
    for key in ["description", "prompt_template"] {
        parsed.paragraph(own[key].as_str().unwrap_or_default());
    }
    for file in items(&own["docs"]) {
        let [name, text] =
            ["filename", "content"].map(|key| file[key].as_str().unwrap_or_default());
        parsed.place(format!("file {}", one_line(name)));
        parsed.paragraph(&attached(name, text));
    }
    parsed
}

fn turn(message: &Value) -> (&'static str, String) {
    let mut parts = Vec::from_iter(items(&message["content"]).filter_map(block));
    let whole = message["text"].as_str().filter(|_| parts.is_empty());
    parts.extend(whole.map(String::from));
    let speaker = match message["sender"] == "human" {
        true => "User",
        false => {
            parts.iter_mut().for_each(remove_thoughts);
            "Claude"
        }
    };
    // The second list names the files of the first again, without their text.
    let mut named = FxHashSet::default();
    for file in items(&message["attachments"]).chain(items(&message["files"])) {
        let [name, text] =
            ["file_name", "extracted_content"].map(|key| file[key].as_str().unwrap_or_default());
        if named.insert(name) || !text.is_empty() {
            parts.push(attached(name, text));
        }
    }
    (speaker, parts.join("\n\n"))
}

fn attached(name: &str, text: &str) -> String {
    format!("[file: {name}]\n{text}")
}

fn block(own: &Value) -> Option<String> {
    match own["type"].as_str()? {
        "text" | "voice_note" => {
            let lines = ["title", "text"].map(|key| own[key].as_str());
            Some(Vec::from_iter(lines.into_iter().flatten()).join("\n"))
        }
        "tool_use" => written(&own["input"]),
        _ => None,
    }
}

/// What Claude wrote into an artifact or a file, or changed there.
fn written(call: &Value) -> Option<String> {
    let first = |keys: &[&str]| keys.iter().find_map(|key| call[key].as_str());
    let name = first(&["title", "path", "id"]).unwrap_or_default();
    match (first(&["old_str"]), first(&["new_str"])) {
        (Some(old), new) if !old.is_empty() => Some(format!(
            "[artifact: {name}, changed from]\n{old}\n[to]\n{}",
            new.unwrap_or_default()
        )),
        _ => Some(format!(
            "[artifact: {name}]\n{}",
            first(&["content", "file_text", "new_str"])?
        )),
    }
}

/// Older exports have, between these tags, what the user was not shown.
fn remove_thoughts(text: &mut String) {
    *text = replace_spans(text, ["<antThinking>", "</antThinking>"], |_| None);
}
