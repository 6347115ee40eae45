//! The `[tokens.NAME]` tables, and what a token or an OAuth rule allows.

use super::reader::{Fields, Node};
use crate::disk;
use jiff::Timestamp;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

/// The keys that a token and an OAuth rule share.
pub(super) const KEYS: [&str; 4] = ["plugins", "write", "folders", "write_folders"];

/// A bearer token that the operator made.
#[derive(Debug, PartialEq)]
pub struct Token {
    pub name: String,
    pub sha256: String,
    pub expires: Option<Timestamp>,
    /// Whether it may read `/metrics`.
    pub metrics: bool,
    pub access: Arc<Access>,
}

/// What a token, or a rule for OAuth, allows.
#[derive(Debug, PartialEq)]
pub struct Access {
    /// Names of entries, or `*` for all.
    pub plugins: Vec<String>,
    /// Where it may read. That includes the folders where it may write.
    pub read: Folders,
    pub write: Folders,
    /// Whether it may send requests that change something to a plugin's HTTP origins.
    pub changes_remote: bool,
}

/// The part of the disk that a caller is limited to. Grants limit it further.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Folders {
    All,
    /// Resolved, sorted, and none inside another.
    Listed(Arc<[PathBuf]>),
}

impl Folders {
    pub fn none() -> Self {
        Self::Listed(Arc::default())
    }

    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut paths = Vec::from_iter(paths);
        paths.sort();
        paths.dedup_by(|later, earlier| later.starts_with(earlier));
        Self::Listed(paths.into())
    }

    pub fn union(self, other: &Self) -> Self {
        match (self, other) {
            (Self::Listed(ours), Self::Listed(theirs)) => {
                Self::of(ours.iter().chain(theirs.iter()).cloned())
            }
            _ => Self::All,
        }
    }

    /// Empty for `All`.
    pub fn listed(&self) -> &[PathBuf] {
        match self {
            Self::All => &[],
            Self::Listed(paths) => paths,
        }
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::Listed(paths) if paths.is_empty())
    }

    pub fn contain(&self, path: &Path) -> bool {
        *self == Self::All || self.listed().iter().any(|own| path.starts_with(own))
    }
}

impl Token {
    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|end| end <= Timestamp::now())
    }
}

impl Access {
    pub fn covers(&self, plugin: &str) -> bool {
        (self.plugins.iter()).any(|name| name == plugin || name == "*")
    }
}

pub(super) fn read(node: &Node<'_>, fields: &Fields<'_>) -> Option<Arc<Access>> {
    let listed = |key| {
        let paths = fields.get(key)?.paths();
        Some(Folders::of(paths.iter().map(|path| disk::resolve(path))))
    };
    let (folders, write_folders) = (listed("folders"), listed("write_folders"));
    let read = (folders.into_iter().chain(write_folders.clone()))
        .reduce(|first, second| first.union(&second))
        .unwrap_or(Folders::All);
    let write = fields.flag("write");
    let plugins = node.expect(
        fields.get("plugins"),
        "needs `plugins`: names, or [\"*\"] for all",
    );
    Some(Arc::new(Access {
        plugins: plugins?.strings(),
        write: match (write, write_folders) {
            (Some(false), _) | (None, None) => Folders::none(),
            (_, Some(listed)) => listed,
            (Some(true), None) => read.clone(),
        },
        read,
        changes_remote: write == Some(true),
    }))
}

pub(super) fn token(node: &Node<'_>) -> Option<Arc<Token>> {
    let fields = node.fields(&[&["sha256", "expires", "metrics"], &KEYS[..]].concat());
    let access = read(node, &fields);
    let expires = fields.get("expires").and_then(|node| node.time());
    let hash = node.expect(
        fields.get("sha256"),
        "needs `sha256`. Make one with `notedock token add`",
    );
    Some(Arc::new(Token {
        name: node.key.into(),
        sha256: hash?.sha256()?,
        expires,
        metrics: fields.flag("metrics") == Some(true),
        access: access?,
    }))
}
