//! Puts notedock into an MCP client's own config file, and takes it out. The rest of the file stays.

use super::config_file;
use crate::{disk, text};
use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstRootNode},
};
use serde::Deserialize;
use serde_json::Value;
use std::{
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};
use toml_edit::{Array, DocumentMut};

pub const NAME: &str = "notedock";
/// The keys that say how a client reaches a server. One that is left from an earlier entry would win, or clash.
const CONNECTION_KEYS: [&str; 10] = [
    "type",
    "command",
    "args",
    "url",
    "httpUrl",
    "serverUrl",
    "headers",
    "http_headers",
    "env_http_headers",
    "bearer_token_env_var",
];
/// A server that the client does not start takes none of these. Codex refuses its whole config for one.
const PROCESS_KEYS: [&str; 3] = ["env", "env_vars", "cwd"];
/// Claude Code keeps its history in the same file.
const MAX_SIZE: u64 = 64 << 20;

pub struct ClientConfig {
    /// JSON, with or without comments, or TOML.
    pub file: PathBuf,
    /// The key that the servers are under.
    pub section: &'static str,
}

pub enum Outcome {
    Unchanged,
    /// With the copy of the file as it was, if there was one.
    Changed(Option<PathBuf>),
}

/// What a client's config has it start.
#[derive(Deserialize)]
pub struct Installed {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
}

/// The keys that `entry` makes wrong.
fn stale_keys(entry: &Value) -> impl Iterator<Item = &'static str> {
    let of_process = PROCESS_KEYS
        .into_iter()
        .filter(|_| entry.get("url").is_some());
    CONNECTION_KEYS
        .into_iter()
        .filter(|key| entry.get(key).is_none())
        .chain(of_process)
}

fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), json_input(value)))
                .collect(),
        ),
        text => CstInputValue::String(text.as_str().unwrap_or_default().into()),
    }
}

impl ClientConfig {
    /// The whole file, or null if it cannot be read.
    pub fn contents(&self) -> Value {
        let bytes = disk::read(&self.file, MAX_SIZE).unwrap_or_default();
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        match self.is_toml() {
            true => toml_edit::de::from_str(&text).unwrap_or_default(),
            false => jsonc_parser::parse_to_serde_value(&text, &ParseOptions::default())
                .unwrap_or_default(),
        }
    }

    /// None also if the file cannot be read.
    pub fn installed(&self) -> Option<Installed> {
        Installed::deserialize(&self.contents()[self.section][NAME]).ok()
    }

    fn is_toml(&self) -> bool {
        self.file.extension().is_some_and(|end| end == "toml")
    }

    /// Sets the fields of the entry. Its others stay, unless they are for another way to connect. With none, it takes the entry out.
    pub fn set(&self, entry: Option<&Value>) -> Result<Outcome> {
        let (shown, target) = (text::path(&self.file), config_file::follow(&self.file));
        let bytes = match disk::read(&target, MAX_SIZE) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            bytes => Some(bytes.with_context(|| format!("cannot read {shown}"))?),
        };
        let (before, _, is_garbled) =
            encoding_rs::UTF_8.decode(bytes.as_deref().unwrap_or_default());
        ensure!(!is_garbled, "{shown} was not changed, as it is not UTF-8");
        let after = match self.is_toml() {
            true => self.edit_toml(&before, entry),
            false => self.edit_json(&before, entry),
        };
        let after = after
            .with_context(|| format!("{shown} was not changed. Correct it, then run this again"))?;
        if after == before {
            return Ok(Outcome::Unchanged);
        }
        let write = || {
            let folder = target.parent().context("it is no file")?;
            fs::create_dir_all(folder)?;
            let backup = bytes
                .as_deref()
                .map(|bytes| back_up(&target, folder, bytes))
                .transpose()?;
            config_file::write(&target, folder, &after).map(|()| Outcome::Changed(backup))
        };
        write().with_context(|| format!("cannot write {shown}"))
    }

    fn edit_json(&self, text: &str, entry: Option<&Value>) -> Result<String> {
        // What the clients themselves take, and no more.
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let root = CstRootNode::parse(text, &options)
            .map_err(|error| anyhow!("it is not JSON: {error}"))?;
        // The client would read the last, and not the one that is edited here.
        let mut within = root.object_value();
        for key in [self.section, NAME] {
            let names = within.iter().flat_map(|object| object.properties());
            let names = names.filter_map(|property| property.name()?.decoded_value().ok());
            ensure!(
                names.filter(|name| name == key).count() < 2,
                "it has `{key}` twice"
            );
            within = within.and_then(|object| object.object_value(key));
        }
        let Some(entry) = entry else {
            let own = root
                .object_value()
                .and_then(|top| top.object_value(self.section)?.get(NAME));
            own.into_iter().for_each(|own| own.remove());
            return Ok(root.to_string());
        };
        let own = root.object_value_or_create().and_then(|top| {
            top.object_value_or_create(self.section)?
                .object_value_or_create(NAME)
        });
        let own = own.with_context(|| {
            format!(
                "it, its `{}` or their `{NAME}` is not an object",
                self.section
            )
        })?;
        stale_keys(entry)
            .filter_map(|key| own.get(key))
            .for_each(|old| old.remove());
        for (key, value) in entry.as_object().into_iter().flatten() {
            let value = json_input(value);
            match own.get(key) {
                Some(old) => old.set_value(value),
                None => drop(own.append(key, value)),
            }
        }
        Ok(root.to_string())
    }

    pub fn edit_toml(&self, text: &str, entry: Option<&Value>) -> Result<String> {
        // The parser's whole message quotes the line, which may have another server's secret.
        let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
            let before = text.bytes().take(error.span().unwrap_or_default().start);
            let line = before.filter(|&byte| byte == b'\n').count() + 1;
            anyhow!("it is not TOML: {} on line {line}", error.message())
        })?;
        let Some(entry) = entry else {
            let removed = config_file::remove(&mut document, self.section, NAME);
            return Ok(removed.map_or(text.into(), |_| {
                config_file::splice(text, &document.to_string())
            }));
        };
        let own = config_file::table(&mut document, self.section, NAME)?;
        stale_keys(entry).for_each(|key| drop(own.remove(key)));
        for (key, value) in entry.as_object().into_iter().flatten() {
            match value {
                Value::Array(items) => config_file::set(
                    own,
                    key,
                    Array::from_iter(items.iter().filter_map(Value::as_str)),
                ),
                // A time that the user has chosen stays.
                Value::Number(_) if own.contains_key(key) => {}
                Value::Number(number) => {
                    config_file::set(own, key, number.as_i64().unwrap_or_default())
                }
                text => config_file::set(own, key, text.as_str().unwrap_or_default()),
            }
        }
        Ok(config_file::splice(text, &document.to_string()))
    }
}

/// Under a new name, so that no earlier copy is lost, and private, as the file may hold secrets.
fn back_up(file: &Path, folder: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let prefix = format!(
        "{}.{}.",
        file.file_name().unwrap_or_default().to_string_lossy(),
        jiff::ZonedDateTime::now().strftime("%Y-%m-%d-%H%M%S")
    );
    let mut copy = tempfile::Builder::new()
        .prefix(&prefix)
        .rand_bytes(2)
        .suffix(".bak")
        .tempfile_in(folder)?;
    copy.write_all(bytes)?;
    copy.as_file().sync_all()?;
    Ok(copy.keep()?.1)
}
