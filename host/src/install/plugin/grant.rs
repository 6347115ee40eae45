//! One need's grant, from the operator's words to the config's.

use super::typed_path;
use crate::{
    config::{self, DatabaseGrant, FolderGrant},
    disk,
    install::config_file,
    scope::Need,
    text,
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::path::PathBuf;
use toml_edit::{Array, InlineTable, Item, Table, TableLike};

pub enum Grant {
    /// With no path, the entry's own folder becomes writable.
    Folder {
        path: Option<String>,
        write: bool,
    },
    Database(String),
    /// Or the URLs of queries.
    Origins(Vec<String>),
    /// A credential that `plugin login` gets.
    Login,
    Setting(String),
    /// `env` or `file`, and which.
    Secret(&'static str, String),
    Ask,
    /// The value that the need suggests.
    Limit,
    /// The file that the need suggests, in each of the entry's folders.
    Hidden,
}

/// What stands for the value in `--grant NEED=VALUE`. Questions to the client, limits and hidden
/// files have none.
pub fn placeholder(need: &Need) -> Option<&'static str> {
    Some(match need.kind.as_str() {
        "folder" => "FOLDER",
        "database" => "FILE",
        "http" => "https://HOST",
        "query" => "https://HOST/PATH",
        "setting" => "VALUE",
        "secret" | "credential" => "env:VARIABLE",
        _ => return None,
    })
}

/// One line, in which the plugin's own words come last.
pub fn in_words(need: &Need) -> String {
    let what = match need.kind.as_str() {
        "folder" if need.writes => "a folder to read and write",
        "folder" => "a folder to read",
        "database" => "a SQLite database to read",
        "http" => "network origins to send requests to",
        "query" => "to send POST requests to a URL at which they only read",
        "credential" => {
            "a secret or a sign-in, which is added to its requests and never shown to it"
        }
        "setting" => "a setting",
        "secret" => "a secret",
        "limit" => "another value for this limit",
        "hidden" => "to read a hidden file in its folders",
        "elicitation" => "to ask you questions",
        "sampling" => "to use your client's model",
        _ => "to see your client's roots",
    };
    let must = if need.required {
        "required"
    } else {
        "optional"
    };
    let suggestion = (need.suggestion.iter()).map(|value| format!(" It suggests {value}"));
    text::one_line(&format!(
        "{}: {what} ({must}). It says: {}{}",
        need.name,
        need.reason,
        suggestion.collect::<String>()
    ))
}

pub fn flag(need: &Need) -> String {
    let value = placeholder(need).map_or(String::new(), |value| format!("={value}"));
    format!("--grant {}{value}", need.name)
}

/// The key of a config entry that holds this kind of grant.
fn section(need: &Need) -> &'static str {
    match need.kind.as_str() {
        "folder" => "folders",
        "database" => "databases",
        "http" => "http",
        "query" => "queries",
        "credential" => "credentials",
        "setting" => "settings",
        "secret" => "secrets",
        "limit" => "limits",
        "hidden" => "folders",
        _ => "allow",
    }
}

/// A list of text, where one text alone is a list of one.
fn listed(list: Option<&Item>) -> Vec<String> {
    let items = list.and_then(Item::as_array).into_iter().flatten();
    let names = items.filter_map(|name| name.as_str());
    let alone = list.and_then(Item::as_str);
    names.chain(alone).map(String::from).collect()
}

pub fn is_held(need: &Need, entry: &Item) -> bool {
    if let Some(file) = need.hidden_file() {
        let folders = entry.get("folders").and_then(Item::as_table_like);
        let mut grants = folders.into_iter().flat_map(TableLike::iter);
        return grants.any(|(_, grant)| listed(grant.get("hidden")).contains(&file));
    }
    match section(need) {
        "allow" => listed(entry.get("allow")).contains(&need.name),
        key => entry
            .get(key)
            .is_some_and(|all| all.get(&need.name).is_some()),
    }
}

impl Grant {
    /// For a need that takes no value from the operator.
    pub fn as_asked(need: &Need) -> Self {
        match need.kind.as_str() {
            "limit" => Self::Limit,
            "hidden" => Self::Hidden,
            _ => Self::Ask,
        }
    }

    /// `protected` are notedock's own files, which no grant would reach.
    pub fn parse(need: &Need, value: Option<&str>, protected: &[PathBuf]) -> Result<Self> {
        let value = match (value, placeholder(need)) {
            (None | Some("yes" | "true"), None) => return Ok(Self::as_asked(need)),
            (Some(value), Some(_)) if !value.is_empty() || need.kind == "setting" => value,
            _ => bail!("write it as `{}`", flag(need)),
        };
        let reachable = |path: Result<PathBuf, String>| {
            let path = path.map_err(|why| anyhow!(why))?;
            ensure!(
                !protected.iter().any(|own| path.starts_with(own)),
                "{} is inside notedock's own config, plugins or state, which no plugin may reach",
                text::path(&path)
            );
            Ok(config_file::path_text(&path)?.to_string())
        };
        Ok(match need.kind.as_str() {
            "folder" => {
                let grant = FolderGrant::of(&typed_path(value)?);
                let path = Some(reachable(grant.map(|grant| grant.path))?);
                Self::Folder { path, write: false }
            }
            "database" => {
                let grant = DatabaseGrant::of(&typed_path(value)?);
                Self::Database(reachable(grant.map(|grant| grant.path))?)
            }
            kind @ ("http" | "query") => {
                let parse = if kind == "http" {
                    config::parse_origin
                } else {
                    config::parse_query
                };
                let origins = value.split(',').map(|one| parse(one.trim()));
                let origins: Result<_, _> = origins.collect();
                Self::Origins(origins.map_err(|why| anyhow!("it {why}"))?)
            }
            "credential" if value == "login" => Self::Login,
            "secret" | "credential" => secret(value)?,
            _ => Self::Setting(value.into()),
        })
    }

    /// Other keys of an existing grant, such as its excludes, stay.
    pub fn write(&self, need: &Need, entry: &mut dyn TableLike) -> Result<()> {
        let (name, asked) = (
            need.name.as_str(),
            need.suggestion.as_deref().unwrap_or_default(),
        );
        if let Self::Ask = self {
            add_to_list(entry, "allow", name);
            return Ok(());
        }
        let mut dotted = Table::new();
        dotted.set_dotted(true);
        let all = config_file::child(entry, section(need), dotted)?;
        match self {
            Self::Folder { path, write } => {
                let grant = with_path(all, name, path.as_deref())?;
                if *write || grant.contains_key("write") {
                    config_file::set(grant, "write", *write);
                }
            }
            Self::Database(path) => _ = with_path(all, name, Some(path))?,
            Self::Origins(origins) => config_file::set(all, name, Array::from_iter(origins)),
            Self::Setting(value) => config_file::set(all, name, value),
            Self::Secret(key, value) => {
                config_file::set(all, name, InlineTable::from_iter([(*key, value)]))
            }
            Self::Login => config_file::set(all, name, InlineTable::from_iter([("login", true)])),
            Self::Limit => config_file::set(all, name, config::Limits::written(asked)),
            Self::Hidden => {
                for folder in Vec::from_iter(all.iter().map(|(folder, _)| folder.to_owned())) {
                    add_to_list(with_path(all, &folder, None)?, "hidden", asked);
                }
            }
            Self::Ask => {}
        }
        if let Some(grant) = all.get_mut(name).and_then(Item::as_inline_table_mut) {
            grant.fmt();
        }
        Ok(())
    }
}

fn add_to_list(table: &mut dyn TableLike, key: &str, item: &str) {
    let mut all = listed(table.get(key));
    if all.iter().all(|own| own != item) {
        all.push(item.into());
        config_file::set(table, key, Array::from_iter(all));
    }
}

/// The grant as a table, though it was a bare path or missing.
fn with_path<'a>(
    all: &'a mut dyn TableLike,
    name: &str,
    path: Option<&str>,
) -> Result<&'a mut dyn TableLike> {
    if !all.get(name).is_some_and(Item::is_table_like) {
        let old = all.get(name).and_then(Item::as_str);
        let table = InlineTable::from_iter(old.map(|old| ("path", old)));
        config_file::set(all, name, table);
    }
    let grant = config_file::child(all, name, Table::new())?;
    if let Some(path) = path {
        config_file::set(grant, "path", path);
    }
    Ok(grant)
}

/// The errors never quote the value, which may be the secret itself.
fn secret(value: &str) -> Result<Grant> {
    let is_variable = |name: &str| text::is_name(name) && !name.contains('-');
    match value.split_once(':') {
        Some(("env", name)) if is_variable(name) => Ok(Grant::Secret("env", name.into())),
        Some(("file", path)) if !path.is_empty() => {
            let path = typed_path(path)?;
            disk::read_text(&path).context("cannot read that file")?;
            Ok(Grant::Secret("file", config_file::path_text(&path)?.into()))
        }
        _ => bail!("give env:VARIABLE or file:PATH. The config never holds a secret itself"),
    }
}
