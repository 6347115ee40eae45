//! Asks the host's index which notes have a path, a name, an alias or a link.

use notedock_sdk::Result;
use notedock_sdk::index::{Entry, Facet, Filter, Selection, ValueCount, Values};

use super::Vault;
use crate::document::keys::{ANY, BASE, PATH, TYPED};
use crate::ids::{Kind, is_text, key, kind, typed_key};
use crate::links::Files;

const PAGE: u32 = 5000;

/// The notes under folders that look like `folder`.
pub fn in_folder(folder: &str) -> Filter {
    Filter::default().having(
        Facet::Key(PATH.into()),
        Values::StartingWith(key(folder) + "/"),
    )
}

impl Vault {
    /// Like `in_folder`, but if no note is there, for a folder that has look-alike characters.
    pub fn in_folder_as_typed(&self, folder: &str) -> Result<Filter> {
        if self.count(&in_folder(folder))? > 0 {
            return Ok(in_folder(folder));
        }
        let alike = Values::StartingWith(typed_key(folder) + "/");
        Ok(Filter::default().having(Facet::Key(TYPED.into()), alike))
    }

    /// The newest of the notes that pass.
    pub fn first(&self, filter: Filter, limit: usize) -> Result<Vec<Entry>> {
        let selection = Selection {
            filter,
            limit: limit as u32,
            ..Selection::default()
        };
        Ok(self.index()?.select(&selection)?.entries)
    }

    /// Calls `each` with every note that passes.
    pub fn scan(&self, filter: Filter, each: impl FnMut(Entry)) -> Result<()> {
        self.scan_matching(filter, None, each)
    }

    /// Likewise, for those that also match all of `query`.
    pub fn scan_matching(
        &self,
        filter: Filter,
        query: Option<&str>,
        mut each: impl FnMut(Entry),
    ) -> Result<()> {
        let mut after: Option<String> = None;
        loop {
            let selection = Selection {
                filter: filter.clone(),
                query,
                after: after.as_deref(),
                limit: PAGE,
                ..Selection::default()
            };
            let entries = self.index()?.select(&selection)?.entries;
            after = entries
                .get(PAGE as usize - 1)
                .map(|last| last.cursor.clone());
            entries.into_iter().for_each(&mut each);
            if after.is_none() {
                return Ok(());
            }
        }
    }

    /// The paths of the notes with a key of one of the kinds in `document::keys`, in order.
    pub fn with_key(&self, kind: &str, value: String) -> Result<Vec<String>> {
        self.paths(Facet::Key(kind.into()), vec![value])
    }

    /// The paths of the notes with a link to one of these `name_key`s, in order.
    pub fn linking_to(&self, names: Vec<String>) -> Result<Vec<String>> {
        self.paths(Facet::Link, names)
    }

    /// The bases among `files`, and the notes that have one in a code block.
    pub fn bases(&self, files: &Files) -> Result<Vec<String>> {
        let own = files
            .paths()
            .filter(|path| kind(path) == Kind::Base && is_text(path));
        Ok(own
            .map(String::from)
            .chain(self.with_key(BASE, "block".into())?)
            .collect())
    }

    /// The number of notes that pass.
    pub fn count(&self, filter: &Filter) -> Result<u32> {
        let counts = self
            .index()?
            .count_values(&Facet::Key(ANY.into()), filter)?;
        Ok(counts.first().map_or(0, |count| count.documents))
    }

    /// The values that the keys of one kind have, the most used first.
    pub fn key_counts(&self, kind: &str) -> Result<Vec<ValueCount>> {
        self.index()?
            .count_values(&Facet::Key(kind.into()), &Filter::default())
    }

    pub fn paths(&self, facet: Facet, values: Vec<String>) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        self.scan(
            Filter::default().having(facet, Values::OneOf(values)),
            |note| paths.push(note.id),
        )?;
        paths.sort_unstable();
        Ok(paths)
    }
}
