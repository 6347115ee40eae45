//! What the prompt has to say, in no language yet.

use notedock_sdk::json;

const DEFAULT_URI_PREFIX: &str = "note://";

pub struct Plan {
    pub days: u8,
    /// Quoted, as is `audience`.
    pub focus: Option<String>,
    pub audience: Option<String>,
    /// At least one. Unless that is a bundled vault alone, the host offers `search` and `fetch`.
    pub sources: Vec<Source>,
}

pub struct Source {
    /// What its tools' names start with.
    pub prefix: String,
    /// What its URIs start with.
    pub uri: String,
    /// It is known to be the notes plugin. Under another name and scheme that plugin looks like any
    /// other source, so the prompt names its resources for those too, but not as a certainty.
    pub is_vault: bool,
}

impl Plan {
    pub fn new(
        days: u8,
        focus: Option<&str>,
        audience: Option<&str>,
        mut sources: Vec<Source>,
    ) -> Self {
        if sources.is_empty() {
            sources.push(Source::new("notes", "", &[DEFAULT_URI_PREFIX.into()]));
        }
        Self {
            days,
            focus: focus.map(quote),
            audience: audience.map(quote),
            sources,
        }
    }
}

impl Source {
    pub fn new(name: &str, prefix: &str, uri_prefixes: &[String]) -> Self {
        // Another plugin chose this text, and it must not pass for instructions.
        let uri = uri_prefixes.first().map_or("", String::as_str);
        let uri = uri
            .split(|c: char| !c.is_ascii_graphic() || c == '`')
            .next();
        let uri = uri.unwrap_or_default().to_owned();
        Self {
            prefix: prefix.into(),
            is_vault: name == "notes" || uri == DEFAULT_URI_PREFIX,
            uri,
        }
    }
}

/// A JSON string on one line, which no text can close or break.
fn quote(text: &str) -> String {
    let quoted = json!(text.trim()).to_string();
    ['\u{85}', '\u{2028}', '\u{2029}']
        .into_iter()
        .fold(quoted, |quoted, line_break| {
            quoted.replace(line_break, &format!("\\u{:04x}", u32::from(line_break)))
        })
}
