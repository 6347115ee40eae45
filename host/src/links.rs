//! Makes the links with which a person opens a document.

use crate::{
    config::FolderGrant, listing::walk::OBSIDIAN, platform, scope::EffectiveGrants, search::Entry,
    text,
};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

/// The files that Obsidian edits. Others open better in their own programs.
const OPENED_BY_OBSIDIAN: [&str; 3] = [".md", ".canvas", ".base"];

/// The links of one reply.
pub struct Links {
    /// The client is on another computer, where this one's paths mean nothing and must not be shown.
    is_remote: bool,
    /// Whether each folder is the top of an Obsidian vault.
    vaults: FxHashMap<PathBuf, bool>,
}

impl Links {
    pub fn new(is_remote: bool) -> Self {
        Self {
            is_remote,
            vaults: FxHashMap::default(),
        }
    }

    /// `url` is the document's address on the web, if its source gave one.
    pub fn of_document(
        &mut self,
        plugin: &EffectiveGrants,
        entry: &Entry,
        url: Option<&str>,
        place: Option<&str>,
    ) -> Option<String> {
        if let Some(url) = url.or(Some(&*entry.uri).filter(|uri| is_on_the_web(uri))) {
            return Some(url.into());
        }
        self.of_file(
            plugin.grants.folders.get(entry.need.as_ref()?)?,
            &entry.id,
            place,
        )
    }

    pub fn of_file(
        &mut self,
        grant: &FolderGrant,
        path: &str,
        place: Option<&str>,
    ) -> Option<String> {
        let name = path.to_lowercase();
        let page = place.and_then(|place| place.strip_prefix("page ")?.parse::<u32>().ok());
        let page = page
            .filter(|_| name.ends_with(".pdf"))
            .map(|page| format!("#page={page}"))
            .unwrap_or_default();
        if let Some(base) = &grant.link_base {
            let slash = if base.ends_with(['/', '=']) { "" } else { "/" };
            return Some(format!("{base}{slash}{}{page}", text::escaped(path)));
        }
        if self.is_remote {
            return None;
        }
        let file = grant.path.join(path);
        let is_note = OPENED_BY_OBSIDIAN
            .iter()
            .any(|extension| name.ends_with(extension));
        let mut folders = file.ancestors().skip(1).take_while(|_| is_note);
        if let Some(vault) = folders.find(|folder| self.is_vault(folder)) {
            let inside = platform::slashed(file.strip_prefix(vault).ok()?);
            let [vault, note] = [
                &*vault.file_name()?.to_string_lossy(),
                inside.strip_suffix(".md").unwrap_or(&inside),
            ]
            .map(|part| text::escaped(part).replace('/', "%2F"));
            return Some(format!("obsidian://open?vault={vault}&file={note}"));
        }
        let whole = text::escaped(&platform::slashed(&file));
        Some(format!("file:///{}{page}", whole.trim_start_matches('/')))
    }

    fn is_vault(&mut self, folder: &Path) -> bool {
        if let Some(known) = self.vaults.get(folder) {
            return *known;
        }
        *self
            .vaults
            .entry(folder.into())
            .or_insert(folder.join(OBSIDIAN).is_dir())
    }
}

pub fn is_on_the_web(link: &str) -> bool {
    link.starts_with("https://") || link.starts_with("http://")
}
