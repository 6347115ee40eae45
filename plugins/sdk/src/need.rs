//! What a plugin asks the operator to grant.

use crate::bindings::manifest;

/// Something that the operator may grant. Without the grant the plugin is not offered, unless the
/// need is [`optional`](Self::optional). Each `reason` is shown to the operator who decides.
#[derive(Clone, Debug)]
pub struct Need(pub(crate) manifest::Need);

impl Need {
    fn new(kind: &str, name: &str, reason: &str) -> Self {
        Self(manifest::Need {
            kind: kind.into(),
            name: name.into(),
            reason: reason.into(),
            required: true,
            writes: false,
            suggestion: None,
        })
    }

    /// A folder, for [`Folder::open`](crate::files::Folder::open).
    pub fn folder(name: &str, reason: &str) -> Self {
        Self::new("folder", name, reason)
    }

    /// A SQLite database to read, for [`Database::open`](crate::sqlite::Database::open).
    pub fn database(name: &str, reason: &str) -> Self {
        Self::new("database", name, reason)
    }

    /// Origins for [`http`](crate::http).
    pub fn http(name: &str, reason: &str) -> Self {
        Self::new("http", name, reason)
    }

    /// A URL to which a POST only reads, so that a source or a read-only caller may send one.
    pub fn query(name: &str, url: &str, reason: &str) -> Self {
        Self::new("query", name, reason).suggest(url)
    }

    /// A secret or a sign-in that the host adds to the requests to one origin. The plugin never sees it.
    pub fn credential(name: &str, reason: &str) -> Self {
        Self::new("credential", name, reason)
    }

    /// A value for [`settings::get`](crate::settings::get).
    pub fn setting(name: &str, reason: &str) -> Self {
        Self::new("setting", name, reason)
    }

    /// A value for [`settings::secret`](crate::settings::secret).
    pub fn secret(name: &str, reason: &str) -> Self {
        Self::new("secret", name, reason)
    }

    /// Asking the user.
    pub fn elicitation(reason: &str) -> Self {
        Self::new("elicitation", "elicitation", reason)
    }

    /// Asking the client's model.
    pub fn sampling(reason: &str) -> Self {
        Self::new("sampling", "sampling", reason)
    }

    /// Reading the list of the client's roots. They are enforced with or without it.
    pub fn roots(reason: &str) -> Self {
        Self::new("roots", "roots", reason)
    }

    /// Another value for one of the config's limits, such as `Need::limit("memory", "1GiB", …)`. The
    /// plugin is offered without it too.
    pub fn limit(key: &str, value: &str, reason: &str) -> Self {
        Self::new("limit", key, reason).suggest(value).optional()
    }

    /// Reading one hidden file with the settings of a granted folder, such as `.obsidian/app.json`.
    /// The plugin is offered without it too.
    pub fn hidden(name: &str, path: &str, reason: &str) -> Self {
        Self::new("hidden", name, reason).suggest(path).optional()
    }

    /// The plugin works without this grant.
    pub fn optional(mut self) -> Self {
        self.0.required = false;
        self
    }

    /// The plugin also writes in this folder, if the operator allows that.
    pub fn writes(mut self) -> Self {
        self.0.writes = true;
        self
    }

    /// A value to propose to the operator, such as an origin. It grants nothing.
    pub fn suggest(mut self, value: &str) -> Self {
        self.0.suggestion = Some(value.into());
        self
    }
}
