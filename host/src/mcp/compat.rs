//! Content for clients that could not take it as it is.

use serde_json::{Value, json};

/// Replaces each block that the version does not know with text that describes it. `result` is a
/// tool's result, a prompt, or the params of a sampling request.
pub fn fit(result: &mut Value, version: &str) {
    if version >= "2025-06-18" {
        return;
    }
    if let Some(blocks) = result.get_mut("content").and_then(Value::as_array_mut) {
        blocks
            .iter_mut()
            .for_each(|block| fit_block(block, version));
    }
    let messages = result
        .get_mut("messages")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten();
    messages
        .filter_map(|message| message.get_mut("content"))
        .for_each(|block| fit_block(block, version));
}

/// Codex gives its model only a result's structured content, if it has any, so an image would be lost.
pub fn keep_images(result: &mut Value, client: impl FnOnce() -> Option<String>) {
    let mut blocks = result["content"].as_array().into_iter().flatten();
    if blocks.any(|block| block["type"] == "image")
        && client().is_some_and(|name| name.starts_with("codex"))
    {
        result
            .as_object_mut()
            .map(|fields| fields.shift_remove("structuredContent"));
    }
}

fn fit_block(block: &mut Value, version: &str) {
    let field = |key: &str| block[key].as_str().unwrap_or_default();
    let words = match field("type") {
        "text" | "image" | "resource" => return,
        "audio" if version >= "2025-03-26" => return,
        "audio" => format!(
            "[Audio ({}), which this client cannot take]",
            field("mimeType")
        ),
        "resource_link" => format!("{}: {}", field("name"), field("uri")),
        kind => format!("[Content of the type \"{kind}\", which this client cannot take]"),
    };
    *block = json!({"type": "text", "text": words});
}
