//! What the prompt has to say, in no language yet.

use notedock_sdk::json;

const DEFAULT_URI_PREFIX: &str = "note://";

pub struct Plan {
    pub days: u8,
    pub first_day: String,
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
    /// It is the bundled notes plugin, so its tools and resources are known.
    pub is_vault: bool,
}

impl Plan {
    pub fn new(
        days: u8,
        first_day: String,
        focus: Option<&str>,
        audience: Option<&str>,
        mut sources: Vec<Source>,
    ) -> Self {
        if sources.is_empty() {
            sources.push(Source::new(true, "", &[DEFAULT_URI_PREFIX.into()]));
        }
        Self {
            days,
            first_day,
            focus: focus.map(quote),
            audience: audience.map(quote),
            sources,
        }
    }
}

impl Source {
    pub fn new(is_vault: bool, prefix: &str, uri_prefixes: &[String]) -> Self {
        // Another plugin chose this text, and it must not pass for instructions.
        let uri = uri_prefixes.first().map_or("", String::as_str);
        let uri = uri
            .split(|c: char| !c.is_ascii_graphic() || c == '`')
            .next();
        let uri = uri.unwrap_or_default().to_owned();
        Self {
            prefix: prefix.into(),
            is_vault,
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
