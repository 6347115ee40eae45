//! Changes the config file, and leaves the rest of it as its owner wrote it.

use super::bundled;
use crate::{config, disk, platform, text};
use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use similar::{ChangeTag, TextDiff};
use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

/// The file as it is now, where a missing one is empty.
pub fn read(file: &Path) -> Result<DocumentMut> {
    parse(&contents(file)?, file)
}

/// Writes the changed config if it is valid. Other edits wait, and readers see all of it or none.
pub fn change<T>(file: &Path, edit: impl FnOnce(&mut DocumentMut) -> Result<T>) -> Result<T> {
    let cannot = || format!("cannot write the config {}", text::path(file));
    let target = follow(file);
    let folder = target.parent().with_context(cannot)?;
    // The file itself is about to be replaced, so the lock is on its folder.
    let _lock = disk::lock_folder(folder).with_context(cannot)?;

    let before = contents(file)?;
    let mut document = parse(&before, file)?;
    let outcome = edit(&mut document)?;
    let mut after = splice(&before, &document.to_string());
    // A running server takes an empty file for a save in progress, and would keep the old grants.
    if after.trim().is_empty() && after != before {
        after = "# notedock's config\n".into();
    }
    config::parse(&after, file, &bundled::ALL)
        .context("nothing was changed, as the config would not be valid")?;
    if after != before {
        write(&target, folder, &after).with_context(cannot)?;
        disk::sync_folder(folder).ok();
    }
    Ok(outcome)
}

pub fn create_if_missing(file: &Path) -> Result<()> {
    if file.symlink_metadata().is_ok() {
        return Ok(());
    }
    change(file, |document| {
        document.set_trailing("# notedock's config. An MCP client names this file, so keep it.\n");
        Ok(())
    })
}

/// The table `[section.name]`. A new one goes at the end of the file.
pub fn table<'a>(
    document: &'a mut DocumentMut,
    section: &str,
    name: &str,
) -> Result<&'a mut dyn TableLike> {
    let mut new = Table::new();
    let is_inline = document.get(section).is_some_and(Item::is_value);
    if get(document, section, name).is_none() && !is_inline {
        let last_words = document.trailing().as_str().unwrap_or_default();
        let gap = match document.to_string() {
            all if all.is_empty() || all.ends_with("\n\n") => "",
            all if all.ends_with('\n') => "\n",
            _ => "\n\n",
        };
        new.decor_mut().set_prefix(format!("{last_words}{gap}"));
        new.set_position(Some(isize::MAX));
        document.set_trailing("");
    }
    let mut headless = Table::new();
    headless.set_implicit(true);
    let all = child(document.as_table_mut(), section, headless)?;
    child(all, name, new)
}

/// The table at `key`, which becomes `new` if there is none.
pub fn child<'a>(
    parent: &'a mut dyn TableLike,
    key: &str,
    new: Table,
) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        parent.insert(key, Item::Table(new));
    }
    let table = parent.get_mut(key).and_then(Item::as_table_like_mut);
    table.with_context(|| format!("`{key}` in the config must be a table"))
}

pub fn get<'a>(document: &'a DocumentMut, section: &str, name: &str) -> Option<&'a Item> {
    document.get(section)?.get(name)
}

/// The entries of `[section]`.
pub fn all<'a>(document: &'a DocumentMut, section: &str) -> Vec<(&'a str, &'a Item)> {
    let table = document.get(section).and_then(Item::as_table_like);
    table.into_iter().flat_map(TableLike::iter).collect()
}

pub fn remove(document: &mut DocumentMut, section: &str, name: &str) -> Option<Item> {
    document.get_mut(section)?.as_table_like_mut()?.remove(name)
}

/// Sets a key, and keeps the comments around it.
pub fn set(table: &mut dyn TableLike, key: &str, value: impl Into<Value>) {
    let mut value = value.into();
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, Item::Value(value))),
    }
}

pub fn path_text(path: &Path) -> Result<&str> {
    let why = || format!("{} is not UTF-8, as a config must be", path.display());
    path.to_str().with_context(why)
}

fn contents(file: &Path) -> Result<String> {
    match disk::read_text(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        text => text.with_context(|| format!("cannot read the config {}", text::path(file))),
    }
}

fn parse(text: &str, file: &Path) -> Result<DocumentMut> {
    // The config's own error gives the line without quoting it, as it may hold a secret.
    text.parse().or_else(|error| {
        config::parse(text, file, &bundled::ALL)?;
        Err(anyhow::Error::new(error))
    })
}

/// Where a link leads, even if nothing is there yet.
pub(super) fn follow(file: &Path) -> PathBuf {
    let hop = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
    let hops = std::iter::successors(Some(file.to_path_buf()), hop);
    hops.take(40).last().unwrap_or_default()
}

/// `after`, with the line ends of `before`, and with the comment lines that went with a removed
/// table: the parser counts all those above a table as its own.
pub(super) fn splice(before: &str, after: &str) -> String {
    let usual = if before.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let whole: Vec<_> = before.split_inclusive('\n').collect();
    let (old, new): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    let mut text = String::new();
    for change in TextDiff::from_slices(&old, &new).iter_all_changes() {
        let line = change.value();
        let is_lost = || line.trim_start().starts_with('#') && !new.contains(&line);
        if change.tag() == ChangeTag::Delete && !is_lost() {
            continue;
        }
        match change.old_index().map(|index| whole[index]) {
            Some(whole) if whole.ends_with('\n') => text += whole,
            _ => text.extend([line, usual]),
        }
    }
    text
}

pub(super) fn write(target: &Path, folder: &Path, text: &str) -> Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    let mut bytes = text.as_bytes().to_vec();
    if let Ok(old) = target.metadata() {
        ensure!(old.is_file(), "it is not a regular file");
        ensure!(!old.permissions().readonly(), "it is read-only");
        let marked = format!("\u{feff}{text}");
        let units = marked.encode_utf16();
        bytes = match Encoding::for_bom(&fs::read(target)?) {
            Some((kind, _)) if kind == UTF_16LE => units.flat_map(u16::to_le_bytes).collect(),
            Some((kind, _)) if kind == UTF_16BE => units.flat_map(u16::to_be_bytes).collect(),
            Some(_) => marked.as_bytes().to_vec(),
            None => bytes,
        };
        platform::inherit(draft.as_file(), &File::open(target)?);
    }
    draft.write_all(&bytes)?;
    draft.as_file().sync_all()?;
    Ok(disk::persist(draft, target)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, sample::subsequence};

    const PARTS: [&str; 8] = [
        "# about all of it",
        "lang = 'ko'   # beside",
        "\n[plugins.notes]\n  # inside\nhide = [\n  'a', # why\n]",
        "# between",
        "[limits]",
        "[plugins.sales]\nsettings.report_template = '''\n# Report\n\n'''",
        "[http]\nhosts = []",
        "# at the end",
    ];

    proptest! {
        #![proptest_config(crate::seeded::config())]

        #[test]
        fn removing_what_was_added_gives_the_file_back(
            parts in subsequence(&PARTS[..], 1..=8), end in "\r?\n", mark in "\u{feff}?",
        ) {
            let folder = tempfile::tempdir().unwrap();
            let file = folder.path().join("config.toml");
            let lines: String = parts.iter().map(|part| format!("{part}\n")).collect();
            let before = mark + &lines.replace('\n', &end);
            fs::write(&file, &before).unwrap();

            change(&file, |document| {
                set(table(document, "plugins", "new")?, "file", "new.wasm");
                Ok(())
            }).unwrap();
            let added = fs::read_to_string(&file).unwrap();
            prop_assert!(added.starts_with(&before) && added.contains("new.wasm"), "{added}");

            change(&file, |document| Ok(remove(document, "plugins", "new"))).unwrap();
            prop_assert_eq!(fs::read_to_string(&file).unwrap(), before);
        }
    }
}
