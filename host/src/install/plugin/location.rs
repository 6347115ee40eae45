//! From what the operator names to a file on this computer, with its signature checked.

use super::{Installer, Operator, typed_path};
use crate::{
    config::{self, Config, Entry},
    disk,
    install::{
        cosign::Key,
        download::{self, Address, Download},
    },
    text,
};
use anyhow::{Context, Result, anyhow, ensure};
use std::path::PathBuf;

#[derive(Clone)]
pub enum Location {
    File(PathBuf),
    Remote(Address),
}

pub struct Obtained {
    pub file: PathBuf,
    /// What the file must be when it is loaded, as that is what was checked.
    pub sha256: Option<String>,
    pub download: Option<Download>,
}

/// The plugin with this name, unless a file has it.
pub fn entry_named(given: &str, config: &Config) -> Option<Entry> {
    let mut entries = config.entries.iter().cloned().chain(config.all_entries());
    entries.find(|entry| entry.name == given && !std::path::Path::new(given).is_file())
}

impl Location {
    pub fn parse(given: &str) -> Result<Self> {
        if let Some(address) = Address::parse(given)? {
            return Ok(Self::Remote(address));
        }
        let file = typed_path(given)?;
        let is_like_a_reference = given
            .split_once('/')
            .is_some_and(|(host, name)| host.contains(['.', ':']) && name.contains([':', '@']));
        ensure!(
            file.exists() || !is_like_a_reference,
            "there is no such file. For a registry, write oci://{given}"
        );
        // The file's own name stays, as it may be a link that is pointed at each new version.
        Ok(Self::File(match (file.parent(), file.file_name()) {
            (Some(folder), Some(name)) => disk::resolve(folder).join(name),
            _ => file,
        }))
    }

    /// A server's own words are in the error.
    fn cannot_get(&self, error: anyhow::Error) -> anyhow::Error {
        anyhow!(
            "cannot get {self}: {}",
            text::one_line(&text::clip(&format!("{error:#}"), 1000))
        )
    }

    /// Whether it is a registry's tag that still has this digest.
    pub async fn has_digest(&self, digest: &str) -> Result<bool> {
        let Self::Remote(address) = self else {
            return Ok(false);
        };
        Ok(address
            .digest()
            .await
            .map_err(|error| self.cannot_get(error))?
            .as_deref()
            == Some(digest))
    }

    pub fn name(&self) -> String {
        match self {
            Self::File(file) => config::name_of(file),
            Self::Remote(address) => address.name(),
        }
    }
}

impl<O: Operator> Installer<O> {
    pub async fn obtain(&self, location: &Location, key: Option<&Key>) -> Result<Obtained> {
        match location {
            Location::File(file) => {
                let sha256 = key.map(|key| download::check_local(file, key)).transpose();
                Ok(Obtained {
                    file: file.clone(),
                    sha256: sha256.with_context(|| format!("{location} is refused"))?,
                    download: None,
                })
            }
            Location::Remote(address) => {
                let download = address
                    .download(&self.state_dir, key, &self.operator.download_bar())
                    .await;
                let download = download.map_err(|error| location.cannot_get(error))?;
                Ok(Obtained {
                    file: download.path().into(),
                    sha256: Some(download.sha256.clone()),
                    download: Some(download),
                })
            }
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::File(file) => f.write_str(&text::path(file)),
            Self::Remote(address) => address.fmt(f),
        }
    }
}

/// For people: who signed it.
pub fn signer(key: Option<&Key>) -> String {
    key.map_or("unsigned".into(), |key| {
        format!("signed by the key {}", key.fingerprint())
    })
}
