//! The conversations that ChatGPT and Claude export. Each is a tree, since a question can be edited
//! and an answer asked for again. Only one branch is read: the one that the user last saw, or the newest
//! if the export does not say.

mod chatgpt;
mod claude;

use std::io::{BufReader, Read};

use notedock_sdk::serde_json::{self, Value};
use serde::Deserializer;
use serde::de::{SeqAccess, Visitor};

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
            || name.starts_with("projects")
                && has("uuid")
                && (has("prompt_template") || has("docs") && has("filename"))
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
                chatgpt::read(&own)
            } else if own["docs"].is_array() {
                claude::read_project(&own)
            } else {
                claude::read(&own)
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

/// Replaces each span between two marks with what `shown` makes of it. A mark that is never closed is left out.
fn replace_spans(
    text: &str,
    [open, close]: [&str; 2],
    shown: impl Fn(&str) -> Option<String>,
) -> String {
    let mut pieces = text.split(open);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| match piece.split_once(close) {
        Some((span, rest)) => text + &shown(span).unwrap_or_default() + rest,
        None => text + piece,
    })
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
