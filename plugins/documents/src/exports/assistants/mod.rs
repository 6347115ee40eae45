//! The conversations that ChatGPT and Claude export. Each is a tree, since a question can be edited
//! and an answer asked for again. Only the branch that the user last saw is read.

use std::io::{BufReader, Read};

use notedock_sdk::serde_json::{self, Value};
use rustc_hash::FxHashMap;
use serde::Deserializer;
use serde::de::{SeqAccess, Visitor};

use super::chat::items;
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};

pub fn are_conversations(name: &str, head: &[u8]) -> bool {
    let has = |key: &str| memchr::memmem::find(head, format!("\"{key}\"").as_bytes()).is_some();
    let is_list = encoding_rs::UTF_8
        .decode(head)
        .0
        .trim_start()
        .starts_with('[');
    is_list
        && (has("chat_messages")
            || has("create_time") && has("mapping")
            || name.starts_with("conversations") && (has("uuid") || has("create_time")))
}

/// Holds one conversation's JSON at a time.
struct Conversations<'a>(&'a mut Vec<Parsed>);

impl<'de> Visitor<'de> for Conversations<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a list of conversations")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> std::result::Result<(), A::Error> {
        while let Some(own) = list.next_element::<Value>()? {
            let mut parsed = if own["mapping"].is_object() {
                chatgpt(&own)
            } else {
                claude(&own)
            };
            parsed.name.get_or_insert((self.0.len() + 1).to_string());
            self.0.extend(parsed.has_text().then_some(parsed));
        }
        Ok(())
    }
}

pub fn read(input: impl Read) -> Result<Vec<Parsed>> {
    let (mut input, mut all) = (BufReader::new(input), Vec::new());
    std::io::BufRead::skip_until(&mut input, b'[').map_err(Unreadable::damaged)?;
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(b"[".chain(input)));
    match (json.deserialize_seq(Conversations(&mut all)), all.len()) {
        (Ok(()), _) => {}
        (Err(why), 0) => return Err(Unreadable::damaged(why)),
        (Err(_), count) => all[count - 1].warn(format!("it is damaged after conversation {count}")),
    }
    Ok(all)
}

/// From the root to `last`. `count` bounds a tree that has a cycle.
fn branch<'v>(
    last: Option<&'v Value>,
    parent: impl Fn(&&'v Value) -> Option<&'v Value>,
    count: usize,
) -> Vec<&'v Value> {
    let mut branch = Vec::from_iter(std::iter::successors(last, parent).take(count));
    branch.reverse();
    branch
}

fn conversation(
    format: &'static str,
    (id, title): (&Value, &Value),
    (created, updated): (Option<i64>, Option<i64>),
    turns: Vec<(&str, String)>,
) -> Parsed {
    let mut parsed = Parsed::default();
    (parsed.format, parsed.name) = (Some(format), id.as_str().map(String::from));
    parsed.title = Some(
        title
            .as_str()
            .filter(|own| !own.trim().is_empty())
            .unwrap_or("(no title)")
            .into(),
    );
    created.into_iter().for_each(|time| parsed.date(time));
    parsed.modified_ms = updated.or(created);
    for (number, (speaker, text)) in (1..).zip(
        turns
            .into_iter()
            .filter(|(_, text)| !text.trim().is_empty()),
    ) {
        parsed.place(format!("message {number}"));
        parsed.paragraph(&format!("{speaker}:\n{}", text.trim()));
    }
    parsed
}

fn chatgpt(own: &Value) -> Parsed {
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
    let call: Value = notedock_sdk::serde_json::from_str(call).ok()?;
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
    let mut pieces = text.split('\u{e200}');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let (widget, rest) = piece.split_once('\u{e201}').unwrap_or(("", piece));
        let entity = widget
            .strip_prefix("entity\u{e202}")
            .and_then(|json| serde_json::from_str::<Value>(json).ok());
        text + entity
            .as_ref()
            .and_then(|own| own[1].as_str())
            .unwrap_or_default()
            + rest
    })
}

fn claude(own: &Value) -> Parsed {
    let time = |value: &Value| {
        Some(
            value
                .as_str()?
                .parse::<jiff::Timestamp>()
                .ok()?
                .as_millisecond(),
        )
    };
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
    let turn = |message: &Value| {
        let block = |own: &Value| match own["type"].as_str()? {
            "text" => own["text"].as_str().map(String::from),
            // An artifact, or a file that it wrote.
            "tool_use" => own["input"]["content"]
                .as_str()
                .or(own["input"]["file_text"].as_str())
                .map(String::from),
            _ => None,
        };
        let mut parts = Vec::from_iter(items(&message["content"]).filter_map(block));
        parts.extend(
            message["text"]
                .as_str()
                .filter(|_| parts.is_empty())
                .map(String::from),
        );
        for file in items(&message["attachments"]).chain(items(&message["files"])) {
            let [name, text] = ["file_name", "extracted_content"]
                .map(|key| file[key].as_str().unwrap_or_default());
            parts.push(format!("[file: {name}]\n{text}"));
        }
        (
            if message["sender"] == "human" {
                "User"
            } else {
                "Claude"
            },
            parts.join("\n\n"),
        )
    };
    let times = (time(&own["created_at"]), time(&own["updated_at"]));
    let mut parsed = conversation(
        "claude",
        (&own["uuid"], &own["name"]),
        times,
        shown.into_iter().map(turn).collect(),
    );
    parsed.url = own["uuid"]
        .as_str()
        .map(|id| format!("https://claude.ai/chat/{}", notedock_sdk::uri::encode(id)));
    parsed
}
