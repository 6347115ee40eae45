//! One room on one day.

use notedock_sdk::serde_json::Value;

use crate::parsed::Parsed;

pub struct Said {
    /// Such as `15:04`. Empty for a notice that has none.
    pub time: String,
    /// Empty for a notice, such as that somebody has joined.
    pub speaker: String,
    pub text: String,
    pub is_reply: bool,
}

pub fn day(format: &'static str, room: &str, day: &str, messages: &[Said]) -> Parsed {
    let mut parsed = Parsed::default();
    (parsed.format, parsed.title, parsed.day) = (
        Some(format),
        Some(format!("{room} {day}")),
        Some(day.into()),
    );
    // At noon, which is in that day by any clock nearby.
    parsed.modified_ms = notedock_sdk::text::day_start(day)
        .ok()
        .map(|start| start + 12 * 3_600_000);
    let speakers = messages
        .iter()
        .map(|one| &*one.speaker)
        .filter(|name| !name.is_empty());
    let speakers = Value::from_iter(std::collections::BTreeSet::from_iter(speakers));
    parsed
        .fields
        .extend([("room".into(), room.into()), ("from".into(), speakers)]);
    for Said {
        time,
        speaker,
        text,
        is_reply,
    } in messages
    {
        let indent = if *is_reply { "    " } else { "" };
        let head = format!(
            "{time} {speaker}{}",
            if speaker.is_empty() { "" } else { ": " }
        );
        // Further lines are indented, so that none can pass for another message.
        let text = text.trim().replace('\n', &format!("\n{indent}  "));
        parsed.append(&format!("{indent}- {}{text}\n", head.trim_start()));
    }
    parsed
}

/// The items of a list in a chat's JSON, or none if it is something else.
pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
