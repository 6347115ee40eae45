//! Follows links with the vault's files, aliases and anchors, and reads no note to do so.

use std::cell::RefCell;

use notedock_sdk::Result;
use notedock_sdk::index::Facet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Vault;
use crate::document::keys::{self, ALIAS, ANCHOR, FILE};
use crate::ids::{Kind, key, kind};
use crate::links::Files;
use crate::markdown::{Link, anchors};

pub struct Graph<'a> {
    vault: &'a Vault,
    pub files: Files,
    /// The one note that has each alias, for those that were asked for.
    aliased: RefCell<FxHashMap<String, Option<String>>>,
}

/// A heading or block that a link needs a note to have.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Anchor {
    path: String,
    name: String,
}

impl Anchor {
    /// None if `link`, which leads to `path`, needs none that can be checked.
    pub fn needed(link: &Link, path: &str) -> Option<Self> {
        let name = anchors::wanted(&link.fragment).filter(|_| kind(path) == Kind::Markdown)?;
        Some(Self {
            path: path.to_owned(),
            name,
        })
    }
}

impl<'a> Graph<'a> {
    pub fn new(vault: &'a Vault) -> Result<Self> {
        Ok(Self {
            vault,
            files: vault.files()?,
            aliased: RefCell::default(),
        })
    }

    /// Without attachments, which spares a walk of the vault.
    pub fn of_notes(vault: &'a Vault) -> Result<Self> {
        let mut files = Files::new(vault.is_obsidian());
        vault
            .key_counts(FILE)?
            .into_iter()
            .for_each(|path| files.add(path.value));
        Ok(Self {
            vault,
            files,
            aliased: RefCell::default(),
        })
    }

    /// The file that a link leads to, or the one note that has its text as an alias.
    pub fn destination(&self, source: &str, link: &Link) -> Result<Option<String>> {
        if link.path.is_empty() {
            return Ok(Some(self.files.stored(source).unwrap_or(source).to_owned()));
        }
        if let Some((file, _)) = self.files.resolve(source, link) {
            return Ok(Some(file.to_owned()));
        }
        if !link.kind.is_by_name() {
            return Ok(None);
        }
        let alias = key(&link.path);
        if let Some(known) = self.aliased.borrow().get(&alias) {
            return Ok(known.clone());
        }
        let mut notes = self.vault.with_key(ALIAS, alias.clone())?;
        let only = notes.pop().filter(|_| notes.is_empty());
        self.aliased.borrow_mut().insert(alias, only.clone());
        Ok(only)
    }

    /// Those of `anchors` that their notes lack.
    pub fn missing(&self, anchors: impl Iterator<Item = Anchor>) -> Result<FxHashSet<Anchor>> {
        let mut by_note: FxHashMap<String, Vec<Anchor>> = FxHashMap::default();
        for anchor in anchors.collect::<FxHashSet<_>>() {
            by_note.entry(anchor.path.clone()).or_default().push(anchor);
        }
        // The index says which notes match, not with what. So each round asks for one anchor a note.
        let mut missing = FxHashSet::default();
        while !by_note.is_empty() {
            let round: Vec<Anchor> = by_note.values_mut().filter_map(Vec::pop).collect();
            by_note.retain(|_, rest| !rest.is_empty());
            let values = round
                .iter()
                .map(|anchor| keys::anchor(&anchor.path, &anchor.name))
                .collect();
            let having = self.vault.paths(Facet::Key(ANCHOR.into()), values)?;
            missing.extend(
                round
                    .into_iter()
                    .filter(|anchor| having.binary_search(&anchor.path).is_err()),
            );
        }
        Ok(missing)
    }
}
