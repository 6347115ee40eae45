//! The notes as documents, for the host to index.

use notedock_sdk::source::{Contents, Document, FileSet, Item, Source};
use notedock_sdk::{Result, settings};

use crate::document::{self, Options};
use crate::ids;
use crate::obsidian::{APP, DAILY_NOTES, PERIODIC_NOTES, TEMPLATES, Templates};
use crate::periodic::LOGSEQ;
use crate::text::composed;
use crate::vault::{NEED, Vault};

pub const DATE_SETTING: &str = "date_properties";
const DATE_PROPERTIES: [&str; 2] = ["date", "created"];

pub struct Notes;

impl Source for Notes {
    fn contents(_: Option<&str>) -> Result<Contents> {
        let extensions = ids::MARKDOWN_EXTENSIONS.into_iter().chain(["canvas"]);
        Ok(Contents::file_sets([FileSet::new(NEED, extensions)
            .settings_files([
                APP,
                DAILY_NOTES,
                PERIODIC_NOTES,
                TEMPLATES,
                LOGSEQ,
            ])]))
    }

    fn parse(file: &Item) -> Result<Vec<Document>> {
        let vault = Vault::open()?;
        parse(&vault, &options(&vault), &file.id)
    }

    fn parse_batch(files: &[Item]) -> Vec<Result<Vec<Document>>> {
        match Vault::open() {
            Ok(vault) => {
                let options = options(&vault);
                files
                    .iter()
                    .map(|file| parse(&vault, &options, &file.id))
                    .collect()
            }
            Err(error) => vec![Err(error); files.len()],
        }
    }
}

fn options(vault: &Vault) -> Options {
    let named = settings::get(DATE_SETTING).unwrap_or_default();
    let names = named
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty());
    Options {
        in_obsidian: vault.is_obsidian(),
        daily_notes: vault.periodic_notes(),
        templates: Templates::new(&vault.settings(TEMPLATES)).prefix,
        date_properties: names.chain(DATE_PROPERTIES).map(String::from).collect(),
    }
}

fn parse(vault: &Vault, options: &Options, path: &str) -> Result<Vec<Document>> {
    if !ids::is_note(path) {
        return Ok(Vec::new());
    }
    // As people type it, unless that names another file.
    let typed = composed(path);
    let revision = |path: &str| vault.folder.stat(path).map(|file| file.revision);
    let is_taken = typed != path && revision(&typed).is_ok_and(|other| Ok(other) != revision(path));
    let uri = ids::uri(ids::SCHEME, if is_taken { path } else { &typed });
    Ok(vec![document::parse(
        path,
        uri,
        &vault.folder.read(path)?,
        options,
    )])
}
