//! What the operator decided: which plugins run, with which grants and limits, and for whom.
//!
//! `file` reads the TOML into a [`Config`], and reports every mistake at once. A config has an
//! [`Entry`] for each plugin, with its [`Grants`] and [`Limits`], and an [`Access`] for each token and
//! OAuth rule. These are plain values: `scope` decides what they allow in a given call.

mod access;
mod dropped;
mod entry;
mod excludes;
mod file;
mod grants;
mod in_words;
mod limits;
mod oauth;
mod reader;

pub use access::{Access, Folders, Token};
pub use dropped::name_of;
pub use excludes::{Excludes, Exclusion, fold_path};
pub use file::{check_links, expand_home, parse, read};
pub use grants::{
    Ask, Credential, DatabaseGrant, FolderGrant, Grants, RootsMode, Secret, parse_origin,
    parse_query,
};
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
    /// The file is missing, or has nothing in it.
    pub is_blank: bool,
    pub lang: Option<String>,
    /// For the grants that do not say.
    pub roots: Option<RootsMode>,
    pub samples: Option<bool>,
    /// Offers `search` and `fetch` for a single vault too.
    pub search_and_fetch: bool,
    pub plugins_dir: Option<PathBuf>,
    /// The folder of the model for search by meaning.
    pub model: Option<PathBuf>,
    pub ocr: bool,
    /// As Tesseract takes them, such as `kor+eng`.
    pub ocr_languages: Option<String>,
    pub entries: Vec<Entry>,
    /// The limits of the server, and of each plugin that does not set its own.
    pub limits: Limits,
    pub tokens: Vec<Arc<Token>>,
    /// The file has `[tokens]`, even if the last token was removed from it.
    pub has_token_table: bool,
    pub oauth: Option<OAuth>,
    pub http: Http,
    pub audit_log: Option<PathBuf>,
    /// Files that settings and secrets were read from.
    pub inputs: Vec<PathBuf>,
    pub secret_files: Vec<PathBuf>,
    /// The `exclude` patterns as the file has them. [`Config::exclusions`] adds those of the flags.
    pub written_exclusions: Vec<Arc<Exclusion>>,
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
    /// The vault that its tools say they serve, where there are several.
    pub vault_name: Option<String>,
    /// Whether the `exclude` patterns of other entries hold for this one too.
    pub inherit_excludes: bool,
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
    /// The languages to read scans in, if OCR is on.
    pub fn ocr(&self) -> Option<&str> {
        self.ocr
            .then(|| self.ocr_languages.as_deref().unwrap_or("kor+eng"))
    }

    pub fn asks_for_tokens(&self) -> bool {
        self.has_token_table || self.oauth.is_some()
    }

    /// What each token and each OAuth rule allows.
    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        let rules = self.oauth.iter().flat_map(|oauth| &oauth.rules);
        let tokens = self.tokens.iter().map(|token| &*token.access);
        tokens.chain(rules.map(|rule| &*rule.access))
    }
}

impl Entry {
    pub fn is_bundled_notes(&self) -> bool {
        matches!(self.origin, Origin::Bundled(plugin) if plugin.name == "notes")
    }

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
            vault_name: None,
            inherit_excludes: true,
            grants,
            limits,
            faults: vec![],
        }
    }

    /// Whether it was given a folder, a database or an origin, be that there or not.
    pub fn reads_data(&self) -> bool {
        let Grants {
            folders,
            databases,
            origins,
            ..
        } = &self.grants;
        !(self.faults.is_empty()
            && folders.is_empty()
            && databases.is_empty()
            && origins.is_empty())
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
