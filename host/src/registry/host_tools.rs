//! The names and schemas of the tools that the host itself offers.

use super::listings::Tool;
use serde_json::json;
use std::sync::LazyLock;

pub const NAMES: [&str; 2] = ["search", "fetch"];

pub static TOOLS: LazyLock<[Tool; 2]> = LazyLock::new(|| {
    let tool = |name, description, properties, required: &[&str]| {
        Tool::new(json!({
            "name": name,
            "description": description,
            "inputSchema": {"type": "object", "properties": properties, "required": required, "additionalProperties": false},
            "annotations": {"readOnlyHint": true},
        }))
    };
    let search = json!({
        "query": {"type": "string", "maxLength": 2000, "description": "Words or a question. Omit for the newest notes. Operators: \"a phrase\", -word, OR, tag:x, path:x, [property:value], line:(a b), /regex/."},
        "mode": {"type": "string", "enum": ["auto", "words", "meaning"], "description": "auto, the default, goes by both words and meaning."},
        "like": {"type": "string", "description": "A hit's id, to find the notes related to it. Then `query` only filters."},
        "days": {"type": "integer", "minimum": 1, "maximum": 36500, "description": "Only notes changed in the last N days."},
        "limit": {"type": "integer", "minimum": 1, "maximum": 100, "default": 20},
    });
    let fetch = json!({
        "id": {"type": "string", "description": "A hit's id."},
        "page": {"type": "integer", "minimum": 1, "default": 1},
        "place": {"type": "string", "description": "A hit's place, such as \"page 3\", to start there."},
    });
    [
        tool(
            NAMES[0],
            "Search all note sources at once. Each hit names its source. Read one with fetch.",
            search,
            &[],
        ),
        tool(
            NAMES[1],
            "Read a note from any source. A long one comes in pages.",
            fetch,
            &["id"],
        ),
    ]
});
