//! Reads Obsidian's settings, where the grant allows it, and the daily notes and templates they name.

use jiff::civil::Date;
use notedock_sdk::{Error, ErrorKind, Result};
use serde_json::Value;

use super::{Vault, clock};
use crate::ids::{self, display_name, path_key};
use crate::obsidian::{APP, DAILY_NOTES, DailyNotes, TEMPLATES, TYPES, Templates};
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

    pub fn daily_notes(&self) -> DailyNotes {
        DailyNotes::new(&self.settings(DAILY_NOTES))
    }

    /// A notice if Obsidian's settings name `path`, or something under it. They are never written.
    pub fn named_in_settings(&self, path: &str) -> Option<String> {
        let (daily, templates) = (self.settings(DAILY_NOTES), self.settings(TEMPLATES));
        let named = [
            &daily["folder"],
            &daily["template"],
            &templates["folder"],
            &self.settings(APP)["attachmentFolderPath"],
        ];
        let is_moved =
            |name: &&str| ids::under(&path_key(name.trim_matches('/')), &path_key(path)).is_some();
        let name = named.into_iter().filter_map(Value::as_str).find(is_moved)?;
        Some(format!(
            "Obsidian's settings still name {name:?}. Ask the user to change that in Obsidian."
        ))
    }

    /// The day that an id such as `daily:today` names. Other ids that start so are files' names.
    pub fn daily_day(id: &str) -> Option<Date> {
        let (first, last) = clock::named(id.trim().strip_prefix("daily:")?)?;
        (first == last).then_some(first)
    }

    /// The text of a new note at `path`, from the template `name`. A daily note has its own `day`.
    pub fn filled_template(&self, name: &str, path: &str, day: Option<Date>) -> Result<String> {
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
        let variables = Variables {
            title: display_name(path),
            time: day.map_or(now, |day| day.to_datetime(now.time())),
            utc_offset,
            settings: &settings,
        };
        Ok(variables.fill(&readable(&bytes)))
    }

    /// What the daily note of `day` starts as.
    pub fn new_daily_text(&self, path: &str, day: Date) -> Result<String> {
        let template = self.daily_notes().template;
        template.map_or(Ok(String::new()), |name| {
            self.filled_template(&name, path, Some(day))
        })
    }
}
