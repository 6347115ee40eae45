//! The config file's top level.

use super::{
    Bundled, Config, Http, Limits, access, entry, oauth,
    reader::{Node, Reader},
};
use crate::{disk, text};
use anyhow::{Context, Result, anyhow, bail};
use std::path::{Path, PathBuf};

/// Reads the config file, where a missing one is an empty one. `file` is absolute.
pub fn read(file: &Path, bundled: &'static [Bundled]) -> Result<Config> {
    let text = match disk::read_text(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
        text => text.with_context(|| format!("cannot read the config {}", file.display()))?,
    };
    parse(&text, file, bundled)
}

/// Refuses a path that a broken link is on. The file is then out of reach, as on a drive that is not
/// mounted, and serving without it would drop its excludes and tokens.
pub fn check_links(file: &Path) -> Result<()> {
    let is_broken = |path: &&Path| path.is_symlink() && !path.exists();
    match file.ancestors().find(is_broken) {
        Some(link) => bail!(
            "cannot read the config, as {} is a link to something that does not exist. Restore \
             that, or remove the link",
            text::path(link)
        ),
        None => Ok(()),
    }
}

/// Parses `text` as the contents of `file`. The error lists every mistake.
pub fn parse(text: &str, file: &Path, bundled: &'static [Bundled]) -> Result<Config> {
    let reader = Reader::new(text, file);
    let document = toml_edit::Document::parse(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        anyhow!(
            "{}: this is not TOML: {}.{}",
            reader.place(offset),
            text::one_line(error.message()),
            unseen_cause(text, offset)
        )
    })?;
    let top = reader.root(document.as_item()).fields(&[
        "lang",
        "roots",
        "samples",
        "search_and_fetch",
        "plugins_dir",
        "model",
        "ocr",
        "ocr_languages",
        "audit_log",
        "limits",
        "plugins",
        "tokens",
        "oauth",
        "http",
    ]);
    let limits = Limits::default().with(top.get("limits"));
    let entries = top.named("plugins");
    let config = Config {
        file: file.into(),
        is_blank: text.trim().is_empty(),
        lang: top
            .get("lang")
            .and_then(|node| node.choice(&["en", "ko"]))
            .map(String::from),
        roots: entry::roots(&top),
        samples: top.flag("samples"),
        search_and_fetch: top.flag("search_and_fetch") == Some(true),
        plugins_dir: top.get("plugins_dir").and_then(|node| node.path()),
        model: top.get("model").and_then(|node| node.path()),
        ocr: top.flag("ocr") == Some(true),
        ocr_languages: top.get("ocr_languages").and_then(|node| {
            let names = node.strings();
            let are_names = !names.is_empty()
                && names
                    .iter()
                    .all(|name| text::is_name(name) && !name.starts_with('-'));
            node.expect(
                are_names.then(|| names.join("+")),
                "must be Tesseract's names for languages, such as [\"kor\", \"eng\"]",
            )
        }),
        audit_log: top.get("audit_log").and_then(|node| node.path()),
        entries: entries
            .iter()
            .filter_map(|node| entry::read(node, limits, bundled))
            .collect(),
        tokens: top
            .named("tokens")
            .iter()
            .filter_map(access::token)
            .collect(),
        has_token_table: top.get("tokens").is_some(),
        oauth: top.get("oauth").and_then(|node| oauth::read(&node)),
        http: top.get("http").map(|node| http(&node)).unwrap_or_default(),
        limits,
        inputs: reader.inputs.take(),
        secret_files: reader.secret_files.take(),
        written_exclusions: reader.exclusions.take(),
        protected: vec![],
    };
    let mut mistakes = reader.mistakes.take();
    if !mistakes.is_empty() {
        mistakes.sort();
        mistakes.dedup();
        let lines: Vec<_> = mistakes.into_iter().map(|(_, line)| line).collect();
        bail!("{}", lines.join("\n"));
    }
    Ok(config)
}

/// What pasting from a web page or from Windows does to a line, and is hard to see in it.
fn unseen_cause(text: &str, offset: usize) -> &'static str {
    let before = text.get(..offset).unwrap_or_default();
    let start = before.rfind('\n').map_or(0, |end| end + 1);
    match text[start..].lines().next().unwrap_or_default() {
        line if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) => {
            " The line has a no-break or wide space. Type plain ones."
        }
        line if line.contains(['“', '”', '‘', '’']) => {
            " The line has curly quotes. Type straight ones."
        }
        line if line.contains('\\') => " Put text that has backslashes in single quotes.",
        _ => "",
    }
}

/// Expands a leading `~`. MCP clients start servers with no shell to do it.
pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

fn http(node: &Node<'_>) -> Http {
    let fields = node.fields(&["hosts", "origins", "max_sessions", "state_key"]);
    let sessions = fields
        .get("max_sessions")
        .and_then(|node| node.count(1..=100_000));
    let state_key = fields.get("state_key").and_then(|node| {
        let key = node.check(entry::secret(&node)?)?;
        node.expect(
            (key.0.len() >= 32).then_some(key),
            "must be at least 32 bytes long",
        )
    });
    Http {
        hosts: fields.list("hosts"),
        origins: fields
            .get("origins")
            .map(|node| entry::origins(&node))
            .unwrap_or_default(),
        max_sessions: sessions.unwrap_or(Http::default().max_sessions),
        state_key,
    }
}
