//! The config file's top level.

use super::{
    Access, Bundled, Config, Http, Limits, Token, entry, oauth,
    reader::{Fields, Node, Reader},
};
use crate::{disk, text};
use anyhow::{Context, Result, anyhow, bail};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

/// Reads the config file, where a missing one is an empty one. `file` is absolute.
pub fn read(file: &Path, bundled: &'static [Bundled]) -> Result<Config> {
    let text = match disk::read_text(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
        text => text.with_context(|| format!("cannot read the config {}", file.display()))?,
    };
    parse(&text, file, bundled)
}

/// Parses `text` as the contents of `file`. The error lists every mistake.
pub fn parse(text: &str, file: &Path, bundled: &'static [Bundled]) -> Result<Config> {
    let reader = Reader {
        text,
        file,
        mistakes: vec![].into(),
        inputs: vec![].into(),
        secret_files: vec![].into(),
    };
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
        "audit_log",
        "limits",
        "plugins",
        "tokens",
        "oauth",
        "http",
    ]);
    let limits = Limits::default().with(top.get("limits"));
    let document_limits = Limits::for_documents().with(top.get("limits"));
    let entries = top.named("plugins");
    let config = Config {
        file: file.into(),
        lang: top
            .get("lang")
            .and_then(|node| node.choice(&["en", "ko"]))
            .map(String::from),
        roots: entry::roots(&top),
        samples: top.flag("samples"),
        search_and_fetch: top.flag("search_and_fetch") == Some(true),
        plugins_dir: top.get("plugins_dir").and_then(|node| node.path()),
        model: top.get("model").and_then(|node| node.path()),
        audit_log: top.get("audit_log").and_then(|node| node.path()),
        entries: entries
            .iter()
            .filter_map(|node| entry::read(node, (limits, document_limits), bundled))
            .collect(),
        tokens: top.named("tokens").iter().filter_map(token).collect(),
        oauth: top.get("oauth").and_then(|node| oauth::read(&node)),
        http: top.get("http").map(|node| http(&node)).unwrap_or_default(),
        limits,
        document_limits,
        inputs: reader.inputs.take(),
        secret_files: reader.secret_files.take(),
        protected: vec![],
    };
    let mut mistakes = reader.mistakes.take();
    if !mistakes.is_empty() {
        mistakes.sort();
        // `limits` is read twice.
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

pub(super) fn access(node: &Node<'_>, fields: &Fields<'_>) -> Option<Arc<Access>> {
    let write = fields.flag("write").unwrap_or(false);
    let plugins = node.expect(
        fields.get("plugins"),
        "needs `plugins`: names, or [\"*\"] for all",
    );
    Some(Arc::new(Access {
        plugins: plugins?.strings(),
        write,
    }))
}

fn token(node: &Node<'_>) -> Option<Arc<Token>> {
    let fields = node.fields(&["sha256", "plugins", "write"]);
    let access = access(node, &fields);
    let hash = node.expect(
        fields.get("sha256"),
        "needs `sha256`. Make one with `notedock token add`",
    );
    Some(Arc::new(Token {
        name: node.key.into(),
        sha256: hash?.sha256()?,
        access: access?,
    }))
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
