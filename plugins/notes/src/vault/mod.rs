//! The vault as one call sees it: its files by their `names`, the host's index (`lookup`), the
//! `graph` of its links, and the settings of the operator and of Obsidian.

pub mod clock;
pub mod graph;
pub mod lookup;
mod names;
mod obsidian;
mod periods;
mod placement;

use std::cell::OnceCell;

use notedock_sdk::files::{Entry, Folder};
use notedock_sdk::index::Index;
use notedock_sdk::{Result, settings};

use crate::document::keys::PATH;
use crate::ids;

use crate::links::Files;
use crate::markdown::dialect;
use crate::periodic::LOGSEQ;
use crate::text::composed;
pub use periods::PeriodicNote;

pub const NEED: &str = "vault";

pub struct Vault {
    pub folder: Folder,
    /// The scheme that clients see.
    pub scheme: String,
    index: OnceCell<Index>,
}

impl Vault {
    pub fn open() -> Result<Self> {
        let scheme = settings::get("scheme").unwrap_or_else(|| ids::SCHEME.into());
        let folder = Folder::open(NEED)?;
        dialect::use_logseq(folder.stat(LOGSEQ).is_ok());
        Ok(Self {
            folder,
            scheme,
            index: OnceCell::new(),
        })
    }

    /// Opened only when it is needed, so that a note can be read while the vault is being indexed.
    pub fn index(&self) -> Result<&Index> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let index = Index::open()?;
        Ok(self.index.get_or_init(|| index))
    }

    /// Every file, attachments included.
    pub fn files(&self) -> Result<Files> {
        let mut files = Files::new(self.is_obsidian());
        self.each_file(|file| files.add(file.path))?;
        Ok(files)
    }

    pub fn each_file(&self, mut each: impl FnMut(Entry)) -> Result<()> {
        let mut after = None;
        loop {
            let page = self.folder.walk_page("", after.as_deref())?;
            page.entries
                .into_iter()
                .filter(|file| !ids::is_backup(&file.path))
                .for_each(&mut each);
            after = page.next;
            if after.is_none() {
                return Ok(());
            }
        }
    }

    /// For a tool that changes links or names those that break, if some notes are out of its sight.
    pub fn unseen_links(&self) -> Option<String> {
        let cause = match (self.folder.narrowed(), self.folder.has_exclusions()) {
            (true, _) => "The token's folders or the client's roots narrow the vault",
            (_, true) => "A part of the vault is excluded",
            _ => return None,
        };
        Some(format!(
            "{cause}, so there may be links in notes outside that scope. Those were not checked or fixed."
        ))
    }

    /// `path` as people type it, unless that would name another file.
    fn shown(&self, path: &str) -> String {
        let typed = composed(path);
        let is_shared = || {
            let alike = self.with_key(PATH, ids::path_key(path)).unwrap_or_default();
            alike
                .iter()
                .any(|other| other != path && composed(other) == typed)
        };
        if typed == path || is_shared() {
            path.to_owned()
        } else {
            typed.into_owned()
        }
    }

    pub fn id(&self, path: &str) -> String {
        ids::id(&self.shown(path)).to_owned()
    }

    /// For text and JSON, which the host does not translate.
    pub fn uri(&self, path: &str) -> String {
        ids::uri(&self.scheme, &self.shown(path))
    }

    /// For the fields that the host translates.
    pub fn own_uri(&self, path: &str) -> String {
        ids::uri(ids::SCHEME, &self.shown(path))
    }

    /// What a reply about the whole vault leaves out, if anything.
    pub fn notices(&self) -> Result<Vec<String>> {
        let mut notices = Vec::new();
        if self.folder.narrowed() {
            notices.push(
                "The token's folders or the client's roots narrow the vault, so this covers only the notes inside them."
                    .to_owned(),
            );
        }
        notices.extend(self.index()?.notice());
        Ok(notices)
    }
}
