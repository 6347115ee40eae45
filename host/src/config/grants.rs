//! The grants of one plugin, by the names of its needs.

use super::{Bundled, Excludes};
use crate::{disk, platform, text};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grants {
    pub folders: BTreeMap<String, Arc<FolderGrant>>,
    pub databases: BTreeMap<String, DatabaseGrant>,
    pub origins: BTreeMap<String, Vec<String>>,
    /// The URLs to which a POST only reads. A `*` stands for one part of a path.
    pub queries: BTreeMap<String, Vec<String>>,
    pub credentials: BTreeMap<String, Credential>,
    pub settings: BTreeMap<String, String>,
    pub secrets: BTreeMap<String, Secret>,
    pub asks: Vec<Ask>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FolderGrant {
    /// Resolved.
    pub path: PathBuf,
    pub write: bool,
    pub exclude: Excludes,
    /// Names that start with a dot and are in reach all the same, and paths of hidden files that may be read.
    pub hidden: Vec<String>,
    /// None follows the config's `roots`.
    pub roots: Option<RootsMode>,
    /// For network drives, where the system reports no changes.
    pub poll: bool,
    /// Indexing reads files that are only in the cloud, which downloads them.
    pub download: bool,
    /// A file's link is this address followed by its path.
    pub link_base: Option<String>,
    /// The built-in samples live in the state folder, and are not user files.
    pub sample: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DatabaseGrant {
    /// Resolved.
    pub path: PathBuf,
    pub immutable: bool,
    /// For a spreadsheet or a folder of them, the plugin that reads their tables.
    pub reader: Option<&'static Bundled>,
    pub roots: Option<RootsMode>,
    pub sample: bool,
}

/// What the host adds to a plugin's requests to one origin. The plugin never sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Credential {
    pub origin: String,
    /// None for the token that `plugin login` stored.
    pub secret: Option<Secret>,
    /// It takes the secret as it is. With none, that is a bearer token.
    pub header: Option<http::HeaderName>,
}

/// What the client's roots do to a grant. A root inside it narrows it, unless they are ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum RootsMode {
    /// Roots that lie elsewhere, or are not given, leave nothing.
    #[default]
    Enforce,
    /// Such roots leave all of it.
    Narrow,
    Ignore,
}

impl RootsMode {
    pub const NAMES: [&str; 3] = ["enforce", "narrow", "ignore"];

    pub fn named(name: &str) -> Option<Self> {
        let place = Self::NAMES.iter().position(|own| *own == name)?;
        Some([Self::Enforce, Self::Narrow, Self::Ignore][place])
    }
}

/// A kind of question to the client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ask {
    Elicitation,
    Sampling,
    Roots,
}

/// Text that `Debug` does not show.
#[derive(Clone, PartialEq)]
pub struct Secret(pub String);

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("[secret]")
    }
}

impl Ask {
    pub const ALL: [Self; 3] = [Self::Elicitation, Self::Sampling, Self::Roots];

    pub fn name(self) -> &'static str {
        match self {
            Self::Elicitation => "elicitation",
            Self::Sampling => "sampling",
            Self::Roots => "roots",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|ask| ask.name() == name)
    }
}

impl Grants {
    /// The kind and name of each grant, as a need would give them.
    pub fn names(&self) -> impl Iterator<Item = (&'static str, &str)> {
        fn of<'a, T>(
            kind: &'static str,
            grants: &'a BTreeMap<String, T>,
        ) -> impl Iterator<Item = (&'static str, &'a str)> {
            grants.keys().map(move |name| (kind, name.as_str()))
        }
        of("folder", &self.folders)
            .chain(of("database", &self.databases))
            .chain(of("http", &self.origins))
            .chain(of("query", &self.queries))
            .chain(of("credential", &self.credentials))
            .chain(of("setting", &self.settings))
            .chain(of("secret", &self.secrets))
            .chain(self.asks.iter().map(|ask| (ask.name(), ask.name())))
    }

    /// Keeps the grants whose kind and name pass.
    pub fn retain(&mut self, keep: impl Fn(&str, &str) -> bool) {
        self.folders.retain(|name, _| keep("folder", name));
        self.databases.retain(|name, _| keep("database", name));
        self.origins.retain(|name, _| keep("http", name));
        self.queries.retain(|name, _| keep("query", name));
        self.credentials.retain(|name, _| keep("credential", name));
        self.settings.retain(|name, _| keep("setting", name));
        self.secrets.retain(|name, _| keep("secret", name));
        self.asks.retain(|ask| keep(ask.name(), ask.name()));
    }
}

impl FolderGrant {
    /// Whether `hidden` may hold this: a name that starts with a dot, or the path of a file under one.
    pub fn can_show(name: &str) -> bool {
        let is_plain = |part| !matches!(part, "" | "." | "..");
        name.starts_with('.')
            && !name.contains('*')
            && (!name.contains('/') || name.split('/').all(is_plain))
    }

    /// A read-only grant of an existing folder.
    pub fn of(path: &Path) -> Result<Self, String> {
        let path = existing(path, "folder", std::fs::Metadata::is_dir)?;
        if let Some(why) = platform::folder_refusal(&path) {
            return Err(format!("{} {why}", text::path(&path)));
        }
        Ok(Self {
            path,
            ..Self::default()
        })
    }
}

impl DatabaseGrant {
    pub fn of(path: &Path) -> Result<Self, String> {
        let path = existing(path, "file", |found| found.is_file() || found.is_dir())?;
        Ok(Self {
            path,
            ..Self::default()
        })
    }

    pub fn is_of_spreadsheets(&self) -> bool {
        let has = |extension: &&str| {
            self.path
                .extension()
                .is_some_and(|own| own.eq_ignore_ascii_case(extension))
        };
        ["csv", "tsv", "xlsx", "xlsm", "xls", "ods"].iter().any(has) || self.path.is_dir()
    }
}

fn existing(
    path: &Path,
    kind: &str,
    is: fn(&std::fs::Metadata) -> bool,
) -> Result<PathBuf, String> {
    let shown = text::path(path);
    match std::fs::metadata(path) {
        Ok(metadata) if is(&metadata) => Ok(disk::resolve(path)),
        Ok(_) => Err(format!("{shown} is not a {kind}")),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            Err(format!("the {kind} {shown} does not exist"))
        }
        Err(error) => Err(format!("cannot open the {kind} {shown}: {error}")),
    }
}

/// An origin in its one spelling, such as `https://example.com`.
pub fn parse_origin(text: &str) -> Result<String, String> {
    url::Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && !text.contains('*'))
        .map(|url| (url.origin().ascii_serialization(), url))
        .filter(|(origin, url)| url.as_str() == format!("{origin}/"))
        .map(|(origin, _)| origin)
        .ok_or_else(|| {
            "must be an origin such as \"https://example.com\", with no path, user or wildcard"
                .into()
        })
}

/// The URL of a query, in its one spelling.
pub fn parse_query(text: &str) -> Result<String, String> {
    let url = url::Url::parse(text).ok().filter(|url| {
        let origin = url.origin().ascii_serialization();
        parse_origin(&origin).is_ok() && url.as_str() == origin + url.path()
    });
    url.map(String::from).ok_or_else(|| {
        "must be a URL such as \"https://example.com/search\", with no query or user".into()
    })
}
