//! What the operator decided: which plugins run, with which grants and limits, and for whom.

mod dropped;
mod entry;
mod excludes;
mod file;
mod grants;
mod in_words;
mod limits;
mod oauth;
mod reader;

pub use dropped::name_of;
pub use excludes::{Excludes, fold_path};
pub use file::{expand_home, parse, read};
pub use grants::{Ask, DatabaseGrant, FolderGrant, Grants, RootsMode, Secret, parse_origin};
pub use limits::Limits;
pub use oauth::{OAuth, Rule};

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The config file, whether or not it exists.
    pub file: PathBuf,
    pub lang: Option<String>,
    /// For the grants that do not say.
    pub roots: Option<RootsMode>,
    pub samples: Option<bool>,
    /// Offers `search` and `fetch` for a single vault too.
    pub search_and_fetch: bool,
    pub plugins_dir: Option<PathBuf>,
    /// The folder of the model for search by meaning.
    pub model: Option<PathBuf>,
    pub entries: Vec<Entry>,
    /// The limits of the server, and of each plugin that does not set its own.
    pub limits: Limits,
    /// The same for the bundled documents plugin, which has higher defaults.
    pub document_limits: Limits,
    pub tokens: Vec<Arc<Token>>,
    pub oauth: Option<OAuth>,
    pub http: Http,
    pub audit_log: Option<PathBuf>,
    /// Files that settings and secrets were read from.
    pub inputs: Vec<PathBuf>,
    pub secret_files: Vec<PathBuf>,
    /// notedock's own files and folders, resolved. No grant reaches them.
    pub protected: Vec<PathBuf>,
}

/// One plugin to load. The grants belong to this, never to the name that a plugin gives itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    pub origin: Origin,
    /// Where `plugin update` gets the file from.
    pub address: Option<String>,
    /// The public key that must have signed a new version, in base64.
    pub key: Option<String>,
    pub enabled: bool,
    pub prefix: String,
    pub scheme: Option<String>,
    pub hide: Vec<String>,
    pub grants: Grants,
    pub limits: Limits,
    /// Grants that cannot be honoured now, such as a missing folder. They stop only this plugin.
    pub faults: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Bundled(&'static Bundled),
    Configured {
        file: PathBuf,
        sha256: Option<String>,
    },
    /// Found in the plugins folder.
    Dropped(PathBuf),
}

/// A plugin inside the binary.
pub struct Bundled {
    pub name: &'static str,
    pub sha256: &'static str,
    /// Packed with LZ4, as is `compiled`.
    pub wasm: &'static [u8],
    /// The machine code that a packaged binary brings, so that its first start compiles nothing.
    pub compiled: Option<&'static [u8]>,
}

/// A bearer token that the operator made.
#[derive(Debug, PartialEq)]
pub struct Token {
    pub name: String,
    pub sha256: String,
    pub access: Arc<Access>,
}

/// What a token, or a rule for OAuth, allows.
#[derive(Debug, PartialEq)]
pub struct Access {
    /// Names of entries, or `*` for all.
    pub plugins: Vec<String>,
    pub write: bool,
}

#[derive(Clone, Debug)]
pub struct Http {
    pub hosts: Vec<String>,
    pub origins: Vec<String>,
    pub max_sessions: usize,
    /// Signs request state. Replicas share it; without one, each process makes its own.
    pub state_key: Option<Secret>,
}

impl Default for Http {
    fn default() -> Self {
        Self {
            hosts: vec![],
            origins: vec![],
            max_sessions: 256,
            state_key: None,
        }
    }
}

impl Config {
    pub fn asks_for_tokens(&self) -> bool {
        !self.tokens.is_empty() || self.oauth.is_some()
    }
}

impl Entry {
    /// An entry with no grants, but that bundled plugins may ask the user and the model.
    pub fn new(name: &str, origin: Origin, limits: Limits) -> Self {
        let mut grants = Grants::default();
        if matches!(origin, Origin::Bundled(_)) {
            grants.asks = vec![Ask::Elicitation, Ask::Sampling];
        }
        Self {
            name: name.into(),
            origin,
            address: None,
            key: None,
            enabled: true,
            prefix: String::new(),
            scheme: None,
            hide: vec![],
            grants,
            limits,
            faults: vec![],
        }
    }
}

impl Origin {
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Bundled(_) => None,
            Self::Configured { file, .. } | Self::Dropped(file) => Some(file),
        }
    }

    pub fn pin(&self) -> Option<&str> {
        match self {
            Self::Bundled(bundled) => Some(bundled.sha256),
            Self::Configured { sha256, .. } => sha256.as_deref(),
            Self::Dropped(_) => None,
        }
    }

    /// In a clash of names or URIs, the lower rank wins.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Bundled(_) => 0,
            Self::Configured { .. } => 1,
            Self::Dropped(_) => 2,
        }
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.file().map_or("bundled".into(), crate::text::path))
    }
}

impl PartialEq for Bundled {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Debug for Bundled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
