//! Reads Obsidian's settings, where the grant allows it, and the templates that they name.

use notedock_sdk::{Error, ErrorKind, Result};
use serde_json::Value;

use super::{PeriodicNote, Vault, clock};
use crate::ids::{self, display_name, path_key};
use crate::obsidian::{APP, DAILY_NOTES, TEMPLATES, TYPES, Templates};
use crate::periodic::Unit;
use crate::template::Variables;
use crate::text::{readable, shortened};

impl Vault {
    /// Obsidian writes `app.json` when it first opens a folder.
    pub fn is_obsidian(&self) -> bool {
        [APP, DAILY_NOTES, TEMPLATES, TYPES]
            .iter()
            .any(|path| self.folder.stat(path).is_ok())
    }

    /// One of Obsidian's settings files. Null if it is missing, out of reach or broken.
    pub fn settings(&self, path: &str) -> Value {
        let bytes = self.folder.read(path).unwrap_or_default();
        serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes))
            .unwrap_or_default()
    }

    /// A notice if Obsidian's settings name `path`, or something under it. They are never written.
    pub fn named_in_settings(&self, path: &str) -> Option<String> {
        let (periodic, app) = (self.periodic_notes(), self.settings(APP));
        let series = Unit::ALL.map(|unit| periodic.series(unit));
        let templates = Templates::new(&self.settings(TEMPLATES)).prefix;
        let named = series
            .iter()
            .flat_map(|series| [Some(&*series.prefix), series.template.as_deref()]);
        let named = named
            .chain([Some(&*templates), app["attachmentFolderPath"].as_str()])
            .flatten();
        let name = named
            .map(|name| name.trim_matches('/'))
            .find(|name| ids::under(&path_key(name), &path_key(path)).is_some())?;
        Some(format!(
            "Obsidian's settings still name {name:?}. Ask the user to change that in Obsidian."
        ))
    }

    /// The text of a new note at `path`, from the template `name`.
    pub fn filled_template(
        &self,
        name: &str,
        path: &str,
        periodic: Option<&PeriodicNote>,
    ) -> Result<String> {
        let settings = Templates::new(&self.settings(TEMPLATES));
        let in_folder = ids::path(&format!("{}{name}", settings.prefix));
        let template = match self.find(&in_folder) {
            Err(error) if error.kind() != ErrorKind::Other => self.find(name),
            found => found,
        };
        let unusable = |error: Error| {
            error.context(format!(
                "nothing was written, since the template {:?} cannot be used",
                shortened(name, 200)
            ))
        };
        let bytes = template
            .and_then(|template| self.folder.read(&template))
            .map_err(unusable)?;
        let (now, utc_offset) = clock::now();
        let daily = self.periodic_notes().series(Unit::Day).clone();
        let variables = Variables {
            title: display_name(path),
            time: periodic.map_or(now, |note| note.day.to_datetime(now.time())),
            now,
            utc_offset,
            settings: &settings,
            day_format: &daily.format,
            language: periodic.map_or_else(|| self.language_of(&daily), |note| note.language),
        };
        Ok(variables.fill(&readable(&bytes)))
    }

    /// What a periodic note starts as.
    pub fn new_periodic_text(&self, note: &PeriodicNote) -> Result<String> {
        let template = note.series.template.as_ref();
        template.map_or(Ok(String::new()), |name| {
            self.filled_template(name, &note.path, Some(note))
        })
    }
}
