//! The names and schemas of the tools that the host itself offers.

use super::listings::Tool;
use serde_json::{Value, json};
use std::sync::LazyLock;

pub const NAMES: [&str; 2] = ["search", "fetch"];

pub static TOOLS: LazyLock<[Tool; 2]> = LazyLock::new(|| {
    let tool = |(name, title), description, properties, required: &[&str], output| {
        Tool::new(json!({
            "name": name,
            "title": title,
            "description": description,
            "inputSchema": {"type": "object", "properties": properties, "required": required, "additionalProperties": false},
            "outputSchema": output,
            "annotations": {"readOnlyHint": true},
        }))
    };
    // Only the fields that ChatGPT's connectors go by. A reply has more.
    let texts = |names: &[&str]| {
        let properties: Value = names
            .iter()
            .map(|name| (*name, json!({"type": "string"})))
            .collect();
        json!({"type": "object", "properties": properties, "required": names})
    };
    let results = json!({"type": "array", "items": texts(&["id", "title", "url"])});
    let search = json!({
        "query": {"type": "string", "maxLength": 2000, "description": "Words or a question. Omit for the newest notes. Operators: \"a phrase\", -word, OR, tag:x, path:x, [property:value], line:(a b), /regex/."},
        "mode": {"type": "string", "enum": ["auto", "words", "meaning"], "description": "auto, the default, goes by both words and meaning."},
        "like": {"type": "string", "description": "A hit's id, to find the notes related to it. Then `query` only filters."},
        "days": {"type": "integer", "minimum": 1, "maximum": 36500, "description": "Only notes changed in the last N days."},
        "since": {"type": "string", "description": "Only notes of this day (YYYY-MM-DD) or later."},
        "until": {"type": "string", "description": "Only notes of this day or earlier."},
        "date_by": {"type": "string", "enum": ["modified", "note"], "description": "Go by when the file changed, or by the note's own date."},
        "sort": {"type": "string", "enum": ["date", "-date"], "description": "-date gives the latest of the good hits first."},
        "within": {"type": "string", "description": "A hit's id, to get all its matching passages. `offset` and `limit` then count those."},
        "offset": {"type": "integer", "minimum": 0, "maximum": 1_000_000, "default": 0},
        "limit": {"type": "integer", "minimum": 1, "maximum": 100, "default": 20},
    });
    let fetch = json!({
        "id": {"type": "string", "description": "A hit's id, a note's id, or a link such as [[report.pdf#page=2]]."},
        "page": {"type": "integer", "minimum": 1, "default": 1},
        "place": {"type": "string", "description": "A hit's place, such as \"page 3\", or a heading, to start there."},
        "until": {"type": "string", "description": "The last place to give."},
        "line": {"type": "integer", "minimum": 1, "description": "A passage's line, to start there."},
        "outline": {"type": "boolean", "description": "Give the headings with their places, instead of the text."},
    });
    [
        tool(
            (NAMES[0], "Search all sources"),
            "Search all note sources at once. Each hit has its best passages, and a link to cite. Read one with fetch.",
            search,
            &[],
            json!({"type": "object", "properties": {"results": results}, "required": ["results"]}),
        ),
        tool(
            (NAMES[1], "Read a document"),
            "Read a note from any source. A long one comes in pages. A line such as [page 3] marks where that page begins.",
            fetch,
            &["id"],
            texts(&["id", "title", "text", "url"]),
        ),
    ]
});
