//! The `settings` import.

use super::Imports;
use crate::wit::settings::{Host, Source};
use wasmtime::Result;

impl Host for Imports {
    fn get(&mut self, name: String) -> Result<Option<String>> {
        let (effective, run) = (self.call.scope.effective(), &self.call.run);
        run.facts().read_language |= matches!(name.as_str(), "lang" | "locale");
        if !effective.ambient.contains(&name.as_str()) {
            return Ok(effective.grants.settings.get(&name).cloned());
        }
        run.note_reach();
        Ok(match name.as_str() {
            "locale" => sys_locale::get_locale(),
            _ => Some(jiff::Zoned::now().offset().seconds().to_string()),
        })
    }

    fn secret(&mut self, name: String) -> Result<Option<String>> {
        // What a run made from a secret must not be kept on disk, as lists otherwise are.
        self.call.run.note_reach();
        Ok(self
            .call
            .scope
            .effective()
            .grants
            .secrets
            .get(&name)
            .map(|secret| secret.0.clone()))
    }

    fn origins(&mut self, need: String) -> Result<Vec<String>> {
        Ok(self
            .call
            .scope
            .effective()
            .grants
            .origins
            .get(&need)
            .cloned()
            .unwrap_or_default())
    }

    fn granted(&mut self, need: String, write: bool) -> Result<bool> {
        Ok(self.call.scope.granted(&need, write))
    }

    fn sources(&mut self) -> Result<Vec<Source>> {
        Ok(self.call.sources.to_vec())
    }
}
