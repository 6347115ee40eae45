//! What the `completions`, `watcher` and `note_source` functions take and give.

use crate::bindings::{note_source, watcher};
use crate::files::Change;

/// What an argument being completed belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target<'a> {
    /// The prompt of this name.
    Prompt(&'a str),
    /// The resource template with this URI.
    Template(&'a str),
    /// The tags in this note source, for another plugin's prompt.
    Tags,
}

/// A request for suggestions. Answer best first; the client gets the first 100.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Completion<'a> {
    /// What the argument belongs to.
    pub target: Target<'a>,
    /// The argument's name.
    pub argument: &'a str,
    /// What the user has typed so far.
    pub typed: &'a str,
    /// The arguments that are already filled in, by name.
    pub known: &'a [(String, String)],
}

/// A change to a granted folder or database. The watcher runs in the background, read-only, and may
/// not ask questions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Changed {
    /// The need whose grant changed.
    pub need: String,
    /// The scope has just become known, which is the time to build an index.
    pub first: bool,
    /// The files, for naming URIs; empty for a database. To keep an index, use
    /// [`Folder::changes`](crate::files::Folder::changes).
    pub changes: Vec<Change>,
}

/// The notifications that a change calls for.
#[derive(Clone, Debug)]
pub struct Effects(pub(crate) watcher::Effects);

impl Default for Effects {
    fn default() -> Self {
        Self(watcher::Effects {
            updated_uris: Vec::new(),
            list_changed: false,
        })
    }
}

impl Effects {
    /// No notifications yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Resources whose contents changed. One that ends in `*` stands for every URI that starts with
    /// the rest.
    pub fn updated(mut self, uris: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.updated_uris.extend(uris.into_iter().map(Into::into));
        self
    }

    /// Whether resources came or went.
    pub fn list_changed(mut self, changed: bool) -> Self {
        self.0.list_changed = changed;
        self
    }
}

/// A search of a note source. Answer best first, or newest first for an empty query.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// What the user looks for.
    pub query: String,
    /// The most hits to give.
    pub limit: u32,
    /// Only notes changed after this, in milliseconds since the Unix epoch.
    pub modified_after_ms: Option<i64>,
}

/// A note that a [`Search`] found. The host reads it through [`Resources`](crate::Resources).
#[derive(Clone, Debug)]
pub struct Hit(pub(crate) note_source::Hit);

impl Hit {
    /// `snippet` is a few hundred characters at most, and `modified_ms` counts from the Unix epoch.
    pub fn new(
        uri: impl Into<String>,
        title: impl Into<String>,
        snippet: impl Into<String>,
        modified_ms: i64,
    ) -> Self {
        Self(note_source::Hit {
            uri: uri.into(),
            title: title.into(),
            snippet: snippet.into(),
            modified_ms,
        })
    }
}
