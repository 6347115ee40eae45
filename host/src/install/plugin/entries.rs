//! Finds, names and removes the config's entries for plugins.

use super::{Installer, Location, Operator, typed_path};
use crate::{
    config, disk,
    install::{bundled, config_file, download},
    text,
};
use anyhow::{Result, bail, ensure};
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item};

pub(super) fn text_in<'a>(entry: Option<&'a Item>, key: &str) -> Option<&'a str> {
    entry?.get(key)?.as_str()
}

pub(super) fn file_of(entry: &Item, config_file: &Path) -> Option<PathBuf> {
    let own = entry.get("file")?.as_str()?;
    Some(
        config_file
            .with_file_name("")
            .join(config::expand_home(own.as_ref())),
    )
}

/// Whether a config entry loads this file.
pub(super) fn is_for(entry: &Item, config_file: &Path, file: &Path) -> bool {
    file_of(entry, config_file).is_some_and(|own| disk::resolve(&own) == disk::resolve(file))
}

/// The names of the entries that load this file.
fn entries_for(document: &DocumentMut, config_file: &Path, file: &Path) -> Vec<String> {
    let entries = config_file::all(document, "plugins").into_iter();
    entries
        .filter(|(_, entry)| is_for(entry, config_file, file))
        .map(|(name, _)| name.into())
        .collect()
}

/// Only the same file or address, or the operator's own word, leads to an entry that already holds grants.
pub(super) fn entry_name(
    location: &Location,
    given: Option<String>,
    config_file: &Path,
) -> Result<String> {
    let document = &config_file::read(config_file)?;
    let same = match location {
        Location::File(file) => entries_for(document, config_file, file),
        Location::Remote(address) => {
            let entries = config_file::all(document, "plugins").into_iter();
            let same = entries
                .filter(|(_, entry)| text_in(Some(entry), "origin") == Some(&address.to_string()));
            same.map(|(name, _)| name.into()).collect()
        }
    };
    let name = match (&given, &same[..]) {
        (Some(name), _) => name.clone(),
        (None, [name]) => return Ok(name.clone()),
        (None, []) => location.name(),
        (None, all) => bail!(
            "this file is loaded as {}. Add it once for each, with --name",
            all.join(" and ")
        ),
    };
    ensure!(text::is_name(&name), "--name must be {}", text::NAME_RULE);
    match config_file::get(document, "plugins", &name).map(|entry| entry.get("file")) {
        Some(Some(_)) => ensure!(
            given.is_some(),
            "`{name}` is another file's name in the config. Give --name with a new name, or \
             --name {name} to replace that file"
        ),
        other => ensure!(
            other.is_none() && !bundled::is_on_by_default(&name),
            "`{name}` is a bundled plugin's name. Give another with --name"
        ),
    }
    Ok(name)
}

impl<O: Operator> Installer<O> {
    /// Removes the entry with this name, or those that load this file. `dropped` are the files in the plugins folder.
    pub fn remove(&self, given: &str, dropped: &[PathBuf]) -> Result<()> {
        let config_file = &self.config_file;
        let removed = config_file::change(config_file, |document| {
            let names = match config_file::get(document, "plugins", given) {
                Some(_) => vec![given.to_string()],
                None => entries_for(document, config_file, &typed_path(given)?),
            };
            if names.is_empty() {
                let known = config_file::all(document, "plugins").into_iter();
                let hint = text::suggest(given, known.map(|(name, _)| name));
                bail!(
                    "the config has no plugin `{given}`.{hint}{}",
                    how_to_remove_without_entry(given, dropped)
                );
            }
            let remove =
                |name: String| Some((config_file::remove(document, "plugins", &name)?, name));
            Ok(names.into_iter().filter_map(remove).collect::<Vec<_>>())
        })?;
        for (entry, name) in removed {
            self.delete_download(&entry)?;
            // Another plugin may be given this name later.
            std::fs::remove_dir_all(crate::sign_in::Store::folder(&self.state_dir, &name)).ok();
            if let Some(kept) = crate::capability::state::set_aside(&self.state_dir, &name)? {
                self.operator.note(&format!(
                    "What it had stored is kept as {}.",
                    text::path(&kept)
                ));
            }
            self.operator.say(&format!(
                "Removed `{name}` and its grants from {}.",
                text::path(config_file)
            ));
            if let Some(file) = dropped
                .iter()
                .find(|file| is_for(&entry, config_file, file))
            {
                self.operator.note(&format!(
                    "{} is in the plugins folder, so it loads with no grants until you delete it.",
                    text::path(file)
                ));
            }
        }
        Ok(())
    }

    /// Deletes the downloaded files of an entry that is gone or changed, unless an entry still names them.
    pub(super) fn delete_download(&self, old: &Item) -> Result<()> {
        let (config_file, document) = (&self.config_file, config_file::read(&self.config_file)?);
        let entries = config_file::all(&document, "plugins");
        for file in versions(old).filter_map(|version| file_of(version, config_file)) {
            let mut named = entries.iter().flat_map(|(_, entry)| versions(entry));
            if !named.any(|version| is_for(version, config_file, &file)) {
                download::delete(&self.state_dir, &file);
            }
        }
        Ok(())
    }
}

fn versions(entry: &Item) -> impl Iterator<Item = &Item> {
    [entry]
        .into_iter()
        .chain(entry.get(super::rollback::PREVIOUS))
}

fn how_to_remove_without_entry(name: &str, dropped: &[PathBuf]) -> String {
    if bundled::is_on_by_default(name) {
        return format!(" It is bundled: set `enabled = false` under [plugins.{name}].");
    }
    let is_it = |file: &&PathBuf| {
        config::name_of(file) == name || disk::resolve(file) == disk::resolve(name.as_ref())
    };
    dropped.iter().find(is_it).map_or(String::new(), |file| {
        format!(" It is in the plugins folder: delete {}.", text::path(file))
    })
}
