//! Slack's export, which has a folder for each channel, and in that a file for each day.

use std::cell::RefCell;
use std::collections::BTreeMap;

use notedock_sdk::serde_json::{self, Value};
use notedock_sdk::text;
use rustc_hash::FxHashMap;

use super::Neighbours;
use super::chat::{self, Said, items};
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};

const LONGEST_OPENING: usize = 120;

/// The names of users and channels, by their ids.
type Names = FxHashMap<String, String>;

thread_local! {
    /// One call reads many days of one export, whose folder is beside them.
    static NAMES: RefCell<Option<(String, Names)>> = const { RefCell::new(None) };
}

pub fn is_day(name: &str, head: &[u8]) -> bool {
    let has = |part: &[u8]| memchr::memmem::find(head, part).is_some();
    name.trim_end_matches(".json")
        .parse::<jiff::civil::Date>()
        .is_ok()
        && (has(b"\"ts\"") || has(b"\"message\""))
}

fn list(bytes: &[u8]) -> Result<Vec<Value>> {
    serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0).map_err(Unreadable::damaged)
}

fn first_text<'v>(values: impl IntoIterator<Item = &'v Value>) -> Option<&'v str> {
    values
        .into_iter()
        .filter_map(Value::as_str)
        .find(|text| !text.is_empty())
}

fn names(top: &str, neighbours: Neighbours<'_>) -> Names {
    let lists = [
        "users.json",
        "org_users.json",
        "channels.json",
        "groups.json",
    ];
    let all = lists
        .iter()
        .filter_map(|name| list(&neighbours(&format!("{top}{name}"))?).ok())
        .flatten();
    let named = |own: Value| {
        let name = first_text([
            &own["profile"]["real_name"],
            &own["real_name"],
            &own["name"],
        ])?;
        Some((own["id"].as_str()?.into(), name.into()))
    };
    all.filter_map(named).collect()
}

/// Writes out `<@U1>`, `<#C1|general>` and `<https://example.com|label>`.
fn plain(text: &str, names: &Names) -> String {
    let mut pieces = text.split('<');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (inside, rest) = piece.split_once('>').unwrap_or(("", piece));
        let (target, label) = inside.split_once('|').unwrap_or((inside, ""));
        plain += &match target.split_at_checked(1) {
            Some((sign @ ("@" | "#"), id)) => {
                format!(
                    "{sign}{}",
                    names
                        .get(id)
                        .map_or(if label.is_empty() { id } else { label }, String::as_str)
                )
            }
            Some(("!", word)) if label.is_empty() => format!("@{word}"),
            Some(("!", _)) => label.into(),
            _ if label.is_empty() || target.ends_with(label) => target.into(),
            _ => format!("{label} ({target})"),
        };
        plain += rest;
    }
    plain
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&")
}

fn local_time(stamp: &Value) -> Option<text::LocalTime> {
    text::to_local((stamp.as_str()?.parse::<f64>().ok()? * 1000.0) as i64).ok()
}

fn said(message: &Value, names: &Names) -> Said {
    let known = message["user"]
        .as_str()
        .and_then(|id| names.get(id))
        .map(String::as_str);
    let own = [
        &message["user_profile"]["real_name"],
        &message["username"],
        &message["bot_profile"]["name"],
        &message["user"],
    ];
    let attached = items(&message["attachments"])
        .filter_map(|own| first_text([&own["text"], &own["fallback"], &own["title"]]));
    let files = items(&message["files"]).map(|own| {
        format!(
            "[file: {}]",
            first_text([&own["name"], &own["title"]]).unwrap_or("deleted")
        )
    });
    let lines = message["text"]
        .as_str()
        .into_iter()
        .chain(attached)
        .map(|text| plain(text, names))
        .chain(files);
    let time = local_time(&message["ts"]).map(|at| at.time[..5].to_owned());
    let unnamed = message.get("bot_id").map(|_| "a bot");
    Said {
        time: time.unwrap_or_default(),
        speaker: known
            .or(first_text(own))
            .or(unnamed)
            .unwrap_or_default()
            .into(),
        text: Vec::from_iter(lines).join("\n"),
        is_reply: message["thread_ts"].is_string() && message["thread_ts"] != message["ts"],
    }
}

/// Stands for the first message of a thread that began on an earlier day.
fn opening(
    folder: &str,
    thread: &Value,
    names: &Names,
    neighbours: Neighbours<'_>,
) -> Option<Said> {
    let began: jiff::civil::Date = local_time(thread)?.day.parse().ok()?;
    let days = [Some(began), began.yesterday().ok(), began.tomorrow().ok()]
        .into_iter()
        .flatten();
    let mut messages = days
        .filter_map(|day| list(&neighbours(&format!("{folder}/{day}.json"))?).ok())
        .flatten();
    let first = messages
        .find(|own| own["ts"] == *thread)
        .map(|own| said(&own, names));
    let words = first.map(|own| {
        format!(
            " by {}: {}",
            own.speaker,
            String::from_iter(own.text.chars().take(LONGEST_OPENING))
        )
    });
    let text = format!("In the thread of {began}{}", words.unwrap_or_default());
    Some(Said {
        time: String::new(),
        speaker: String::new(),
        text,
        is_reply: false,
    })
}

/// Slack cuts its files by another clock than the user's, so one file may hold two of the user's days.
pub fn read(path: &str, bytes: &[u8], neighbours: Neighbours<'_>) -> Result<Vec<Parsed>> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (day, channel) = (
        name.trim_end_matches(".json"),
        folder.rsplit('/').next().unwrap_or_default(),
    );
    let top = &folder[..folder.len() - channel.len()];
    let known = NAMES.take().filter(|(own, _)| own == top);
    let (_, names) = known.unwrap_or_else(|| (top.into(), names(top, neighbours)));

    let mut messages = list(bytes)?;
    // Some exports also have the earlier wording of what was edited or deleted.
    messages.retain(|own| {
        own["ts"].is_string()
            && own["subtype"] != "message_changed"
            && own["subtype"] != "message_deleted"
    });
    let thread = |own: &Value| first_text([&own["thread_ts"], &own["ts"]]).map(String::from);
    messages.sort_by_cached_key(|own| (thread(own), own["ts"].to_string()));
    let mut days = BTreeMap::<String, Vec<Value>>::new();
    for message in messages {
        let own = local_time(&message["ts"]).map_or(day.into(), |at| at.day);
        days.entry(own).or_default().push(message);
    }
    let mut documents = Vec::new();
    for (own_day, messages) in days {
        let mut all = Vec::new();
        for together in messages.chunk_by(|a, b| thread(a) == thread(b)) {
            let own = Vec::from_iter(together.iter().map(|message| said(message, &names)));
            if own[0].is_reply {
                all.extend(opening(
                    folder,
                    &together[0]["thread_ts"],
                    &names,
                    neighbours,
                ));
            }
            all.extend(own);
        }
        let mut parsed = chat::day("slack", &format!("#{channel}"), &own_day, &all);
        // The first has the file's own id.
        parsed.name = (!documents.is_empty()).then_some(own_day);
        documents.push(parsed);
    }
    NAMES.set(Some((top.into(), names)));
    Ok(documents)
}
