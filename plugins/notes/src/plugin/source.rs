//! The notes as documents, for the host to index.

use notedock_sdk::Result;
use notedock_sdk::source::{Contents, Document, Item, Source};

use crate::text::composed;
use crate::vault::{NEED, encoding};
use crate::{document, ids};

pub struct Notes;

impl Source for Notes {
    fn contents(_: Option<&str>) -> Result<Contents> {
        encoding::follow_settings()?;
        Ok(Contents::files(NEED, ids::EXTENSIONS))
    }

    fn parse(file: &Item) -> Result<Vec<Document>> {
        encoding::follow_settings()?;
        let (folder, path) = (file.folder()?, &file.id);
        if !ids::is_note(path) {
            return Ok(Vec::new());
        }
        // As people type it, unless that names another file.
        let typed = composed(path);
        let revision = |path: &str| folder.stat(path).map(|file| file.revision);
        let is_taken =
            typed != *path && revision(&typed).is_ok_and(|other| Ok(other) != revision(path));
        let uri = ids::uri(ids::SCHEME, if is_taken { path } else { &typed });
        Ok(vec![document::parse(path, uri, &folder.read(path)?)])
    }
}
