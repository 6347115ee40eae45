//! What an entry grants, for people to read.

use super::Entry;
use crate::text;

impl Entry {
    /// The folders, databases and origins that it grants, in words.
    pub fn reach(&self) -> Vec<String> {
        let grants = &self.grants;
        let folders = grants.folders.values().map(|grant| {
            let place = if grant.sample {
                "the sample notes".into()
            } else {
                text::path(&grant.path)
            };
            format!(
                "{place} ({})",
                if grant.write {
                    "read and write"
                } else {
                    "read-only"
                }
            )
        });
        let databases = grants.databases.values().map(|grant| {
            format!(
                "{} (read-only)",
                if grant.sample {
                    "the sample database".into()
                } else {
                    text::path(&grant.path)
                }
            )
        });
        folders
            .chain(databases)
            .chain(grants.origins.values().flatten().cloned())
            .collect()
    }
}
