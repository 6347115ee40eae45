//! Remembers the version that an update replaced, and goes back to it.

use super::{
    Installer, Operator,
    entries::{file_of, text_in},
    installation::pinned,
};
use crate::{install::config_file, text};
use anyhow::{Context, Result, ensure};
use toml_edit::{InlineTable, Item, TableLike};

pub const PREVIOUS: &str = "previous";
/// The keys that say which version an entry loads.
const KEYS: [&str; 4] = ["file", "sha256", "origin", "digest"];

pub fn keep_as_previous(entry: &mut dyn TableLike) {
    let version = InlineTable::from_iter(
        KEYS.iter()
            .filter_map(|key| Some((*key, entry.get(key)?.as_str()?))),
    );
    if version.contains_key("sha256") {
        entry.insert(PREVIOUS, Item::Value(version.into()));
    }
}

impl<O: Operator> Installer<O> {
    /// The two versions change places, so doing it again undoes it.
    pub async fn roll_back(&self, name: &str) -> Result<()> {
        let document = config_file::read(&self.config_file)?;
        let entry = config_file::get(&document, "plugins", name).with_context(|| {
            let known = config_file::all(&document, "plugins").into_iter();
            format!(
                "the config has no plugin `{name}`.{}",
                text::suggest(name, known.map(|(name, _)| name))
            )
        })?;
        let previous = entry.get(PREVIOUS);
        let file = previous.and_then(|previous| file_of(previous, &self.config_file));
        let (file, pin) = file.zip(text_in(previous, "sha256")).with_context(|| {
            format!("`{name}` has no earlier version. One is kept when an update gives the plugin another file")
        })?;
        ensure!(
            self.runtime()?.is_intact(&pinned(&file, pin)).await,
            "nothing was changed, as the earlier version, {}, is missing or has changed",
            text::path(&file)
        );
        config_file::change(&self.config_file, |document| {
            let entry = config_file::table(document, "plugins", name)?;
            keep_as_previous(entry);
            for key in KEYS {
                match text_in(previous, key) {
                    Some(value) => config_file::set(entry, key, value),
                    None => drop(entry.remove(key)),
                }
            }
            Ok(())
        })?;
        self.operator.say(&format!(
            "`{name}` is back at its earlier version, and keeps its present grants. Run this again to undo that."
        ));
        Ok(())
    }
}
