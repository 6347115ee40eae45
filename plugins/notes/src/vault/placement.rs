//! Finds the place for a new note.

use notedock_sdk::{Error, ErrorKind, Result, settings};
use unicode_normalization::UnicodeNormalization;

use super::Vault;
use super::lookup::in_folder;
use crate::document::keys::PATH;
use crate::ids::{self, file_name, key, path_key};
use crate::text::composed;

impl Vault {
    /// A free path for a note called `id`, in the folders that exist and beside no look-alike.
    /// `moving` is the note that is to go there, which may change just its case.
    pub fn place(&self, id: &str, moving: Option<&str>) -> Result<String> {
        if let Some((unit, _)) = Self::period_in(id).filter(|_| self.periodic_note(id).is_none()) {
            return Err(Self::no_period(unit));
        }
        let typed =
            ids::new_path(&self.undated(id), &self.scheme).map_err(Error::invalid_argument)?;
        let mut path = String::new();
        for (depth, part) in ids::folder(&typed)
            .split('/')
            .filter(|part| !part.is_empty())
            .enumerate()
        {
            path = self.existing_folder(&path, part, depth)? + "/";
        }
        path += file_name(&typed);
        let alike = self.with_key(PATH, path_key(&path))?;
        let unindexed = [path.clone(), path.nfd().collect()]
            .into_iter()
            .filter(|path| self.folder.stat(path).is_ok());
        let is_in_the_way = |other: &String| {
            moving.is_none_or(|moving| {
                key(other) != key(moving)
                    || *other != moving
                        && composed(other) == composed(&path)
                        && alike.contains(other)
            })
        };
        match alike.iter().cloned().chain(unindexed).find(is_in_the_way) {
            Some(other) => Err(Error::conflict(format!(
                "the note {:?} already exists, and is never overwritten. Choose another id, or change it with {}",
                self.id(&other),
                settings::public_name("edit_note")
            ))),
            None => Ok(path),
        }
    }

    /// The folder `part` in `parent`, as the vault spells it.
    fn existing_folder(&self, parent: &str, part: &str, depth: usize) -> Result<String> {
        let typed = format!("{parent}{part}");
        let decomposed = format!("{parent}{}", part.nfd());
        for spelling in [&typed, &decomposed] {
            if self.is_folder(spelling) {
                return Ok(spelling.clone());
            }
        }
        let inside = self.first(in_folder(&typed), 200)?;
        let alike = inside
            .iter()
            .map(|note| &note.id)
            .filter(|path| path.starts_with(parent))
            .find_map(|path| path.split('/').nth(depth));
        Ok(alike.map_or(typed, |part| format!("{parent}{part}")))
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.folder
            .stat(path)
            .is_err_and(|error| error.kind() == ErrorKind::InvalidArgument)
            || self
                .folder
                .walk_page(path, None)
                .is_ok_and(|page| !page.entries.is_empty())
    }
}
