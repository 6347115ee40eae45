//! Changes a property that stands in the text, as in `status:: reading`, where it stands.

use serde_json::Value;

use crate::markdown::{Field, Structure, dialect};
use crate::text::{Splice, composed, line_at, line_end, line_start};

/// The note's own fields with this name. Those in a task are the task's.
pub fn called<'a>(note: &'a Structure, key: &str) -> Vec<&'a Field> {
    let is_in_task = |field: &Field| {
        note.tasks
            .iter()
            .any(|task| task.text.contains(&field.whole.start))
    };
    // In Logseq, the later ones belong to single blocks.
    let is_own = |field: &&Field| {
        field.key == key && !is_in_task(field) && (field.is_leading || !dialect::is_logseq())
    };
    note.fields.iter().filter(is_own).collect()
}

/// None if the property belongs in the front matter.
pub fn set(note: &str, key: &str, value: &Value) -> Result<Option<Splice>, String> {
    if !note.contains("::") && !dialect::is_logseq() {
        return Ok(None);
    }
    let parsed = Structure::parse(note);
    if parsed.properties.iter().any(|property| property.key == key) {
        return Ok(None);
    }
    Ok(match called(&parsed, key)[..] {
        [] if dialect::is_logseq() && parsed.body == 0 => {
            let end = if parsed.prose > 0 && !note[..parsed.prose].ends_with('\n') {
                "\n"
            } else {
                ""
            };
            let gap = if parsed.prose == 0 && !note.is_empty() {
                "\n"
            } else {
                ""
            };
            let text = format!("{end}{key}:: {}\n{gap}", written(value)?);
            Some(Splice {
                range: parsed.prose..parsed.prose,
                text,
            })
        }
        [] => None,
        [field] if field.value.is_empty() && note[..field.whole.end].ends_with(':') => {
            Some(Splice {
                range: field.whole.end - 1..field.whole.end,
                text: format!(": {}", written(value)?),
            })
        }
        [field] => {
            let is_in_table = note[line_start(note, field.whole.start)..]
                .trim_start()
                .starts_with('|');
            let text = written(value)?
                .replace("\\|", "|")
                .replace('|', if is_in_table { "\\|" } else { "|" });
            Some(Splice {
                range: field.value.clone(),
                text,
            })
        }
        ref fields => {
            let lines = Vec::from_iter(
                fields
                    .iter()
                    .take(10)
                    .map(|field| line_at(note, field.whole.start).to_string()),
            );
            return Err(format!(
                "the note has the property {key:?} on several lines ({}). Change one with replace",
                lines.join(", ")
            ));
        }
    })
}

/// A field goes with its line if it has that to itself, and is not a list item with more under it.
pub fn remove(note: &str, key: &str) -> Vec<Splice> {
    if !note.contains("::") {
        return Vec::new();
    }
    let removed = |field: &Field| {
        let line = line_start(note, field.whole.start)..line_end(note, field.whole.end);
        let (before, after) = (
            &note[line.start..field.whole.start],
            &note[field.whole.end..line.end],
        );
        let margin = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let has_children = !before.trim().is_empty() && margin(&note[line.end..]) > margin(before);
        let is_alone =
            !before.contains(char::is_alphabetic) && after.trim().is_empty() && !has_children;
        let start = field.whole.start
            - usize::from(before.ends_with(' ') && before.contains(char::is_alphabetic));
        Splice {
            range: if is_alone {
                line
            } else {
                start..field.whole.end
            },
            text: String::new(),
        }
    };
    called(&Structure::parse(note), key)
        .into_iter()
        .map(removed)
        .collect()
}

fn written(value: &Value) -> Result<String, String> {
    let text = match value {
        Value::String(text) => composed(text).into_owned(),
        Value::Array(items) => items
            .iter()
            .map(written)
            .collect::<Result<Vec<_>, _>>()?
            .join(", "),
        other => other.to_string(),
    };
    match text.contains('\n') {
        true => Err("this property stands in the text, where a value has only one line".into()),
        false => Ok(text),
    }
}
