//! The names and schemas of the tools that the host itself offers.

use super::listings::Tool;
use crate::text::shared::rows::{MOST_REPLY_BYTES, REPLY_BYTES};
use serde_json::{Value, json};
use std::sync::LazyLock;

pub const NAMES: [&str; 4] = ["search", "fetch", "describe_tables", "query_tables"];

fn tool(
    (name, title): (&str, &str),
    description: &str,
    properties: Value,
    required: &[&str],
    output: Option<Value>,
) -> Tool {
    let mut shape = json!({
        "name": name,
        "title": title,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, "required": required, "additionalProperties": false},
        "annotations": {"readOnlyHint": true},
    });
    output
        .into_iter()
        .for_each(|output| shape["outputSchema"] = output);
    Tool::new(shape)
}

pub static FOR_TABLES: LazyLock<[Tool; 2]> = LazyLock::new(|| {
    let describe = json!({
        "table": {"type": "string", "description": "One table, to get all that is known of it. Omit for a list."},
        "offset": {"type": "integer", "minimum": 0, "default": 0},
    });
    let query = json!({
        "sql": {"type": "string", "description": "Such as a SELECT or WITH statement. Put names in double quotes."},
        "max_bytes": {"type": "integer", "minimum": 100, "maximum": MOST_REPLY_BYTES, "default": REPLY_BYTES},
    });
    [
        tool(
            (NAMES[2], "Describe the tables"),
            "List the tables of spreadsheets, CSV files and notes, with their columns, units and some values.",
            describe,
            &[],
            None,
        ),
        tool(
            (NAMES[3], "Query the tables"),
            "Run one read-only SQLite statement on those tables, to count, sum, group or join. _row and _file say where a row stands. Pass on any notice.",
            query,
            &["sql"],
            None,
        ),
    ]
});

pub static FOR_DOCUMENTS: LazyLock<[Tool; 2]> = LazyLock::new(|| {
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
        "image": {"type": "boolean", "description": "Give a PDF's page at `place` as a picture, to see a chart or a scan."},
    });
    [
        tool(
            (NAMES[0], "Search all sources"),
            "Search all note sources at once. Each hit has its best passages, and a link to cite. Read one with fetch.",
            search,
            &[],
            Some(
                json!({"type": "object", "properties": {"results": results}, "required": ["results"]}),
            ),
        ),
        tool(
            (NAMES[1], "Read a document"),
            "Read a note from any source. A long one comes in pages. A line such as [page 3] marks where that page begins.",
            fetch,
            &["id"],
            Some(texts(&["id", "title", "text", "url"])),
        ),
    ]
});
