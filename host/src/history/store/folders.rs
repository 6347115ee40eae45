//! The table of the folders in which steps were taken.

use super::Store;
use crate::{
    history::{
        folders::{Folder, Place},
        step::Step,
    },
    platform,
};
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension};

fn columns(place: &Place) -> (&[u8], &str) {
    (place.path.as_os_str().as_encoded_bytes(), &place.identity)
}

/// Adds the folder if it is new.
pub(super) fn id_of(sqlite: &Connection, place: &Place) -> Result<i64> {
    let known = sqlite
        .prepare_cached("SELECT id FROM folders WHERE path = ? AND identity = ?")?
        .query_row(columns(place), |row| row.get(0));
    if let Some(id) = known.optional()? {
        return Ok(id);
    }
    sqlite.execute(
        "INSERT INTO folders (path, identity) VALUES (?, ?)",
        columns(place),
    )?;
    Ok(sqlite.last_insert_rowid())
}

impl Store {
    pub fn folders(&self) -> Result<Vec<Folder>> {
        let sql = "SELECT id, path, identity, later_path, later_identity FROM folders
                   WHERE EXISTS (SELECT 1 FROM steps WHERE folder = folders.id)";
        let place = |(path, identity)| Place {
            path: platform::path_from_bytes(path),
            identity,
        };
        let mut statement = self.sqlite.prepare_cached(sql)?;
        let folders = statement.query_and_then([], |row| {
            let later_path: Option<Vec<u8>> = row.get(3)?;
            Ok(Folder {
                id: row.get(0)?,
                first: place((row.get(1)?, row.get(2)?)),
                later: later_path.zip(row.get(4)?).map(place),
            })
        })?;
        folders.collect()
    }

    pub fn save_folder(&self, folder: &Folder) -> Result<()> {
        let (path, identity) = columns(&folder.first);
        let (later_path, later_identity) = folder.later.as_ref().map(columns).unzip();
        let sql = "UPDATE folders SET path = ?, identity = ?, later_path = ?, later_identity = ? WHERE id = ?";
        self.sqlite
            .execute(sql, (path, identity, later_path, later_identity, folder.id))?;
        Ok(())
    }

    pub fn latest_steps_in(&self, folder: &Folder) -> Result<Vec<Step>> {
        self.steps("folder = ? ORDER BY id DESC LIMIT 1000", folder.id)
    }
}
