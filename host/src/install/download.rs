//! Gets a plugin's file from a registry or the web, and keeps it in the state folder.

use super::{
    cosign::{Key, Signature},
    registry::Repository,
};
use crate::{config, disk, net, runtime::MAX_FILE, text};
use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use oci_spec::distribution::Reference;
use reqwest::StatusCode;
use std::{
    io::{Read, Seek},
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;
use url::Url;

type Sidecar = (&'static str, fn(Vec<u8>) -> Signature);

/// What `cosign sign-blob` writes lies beside the file, under its name and one of these.
const BESIDE: [Sidecar; 2] = [
    (".sigstore.json", Signature::Bundle),
    (".sig", Signature::Detached),
];

#[derive(Clone)]
pub enum Address {
    Registry(Reference),
    Web(Url),
}

/// Its file is deleted when this is dropped, unless it is kept.
pub struct Download {
    file: NamedTempFile,
    pub sha256: String,
    /// Of a registry's manifest.
    pub digest: Option<String>,
}

fn folder(state_dir: &Path) -> PathBuf {
    state_dir.join("installed")
}

/// Deletes a file that was downloaded, and none of the operator's own.
pub fn delete(state_dir: &Path, file: &Path) {
    if file.parent().map(disk::resolve) == Some(disk::resolve(&folder(state_dir))) {
        std::fs::remove_file(file).ok();
    }
}

impl Address {
    /// None for text with no scheme, which may be a path.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        let Some((scheme, rest)) = text
            .split_once("://")
            .filter(|(scheme, _)| text::is_name(scheme))
        else {
            return Ok(None);
        };
        Ok(Some(match scheme {
            "oci" => {
                // With no host, the parser would choose Docker Hub.
                let reference = rest
                    .parse::<Reference>()
                    .ok()
                    .filter(|parsed| rest.starts_with(&format!("{}/", parsed.registry())));
                Self::Registry(reference.context("write it as oci://HOST/NAME:TAG or oci://HOST/NAME@sha256:DIGEST, with the name in lower case")?)
            }
            "https" | "http" => {
                let url = Url::parse(text).context("that is not a URL")?;
                ensure!(
                    net::is_secure(&url),
                    "plain HTTP is only for loopback. Use https://"
                );
                ensure!(
                    url.username().is_empty() && url.password().is_none(),
                    "the URL has a login in it, which the config would then hold"
                );
                Self::Web(url)
            }
            _ => bail!("a plugin comes from a file, from oci:// or from https://"),
        }))
    }

    /// For its entry in the config.
    pub fn name(&self) -> String {
        let path = match self {
            Self::Registry(reference) => reference.repository().into(),
            Self::Web(url) => percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy(),
        };
        config::name_of(Path::new(&*path))
    }

    /// The digest that a registry's tag has now. A file on the web has none.
    pub async fn digest(&self) -> Result<Option<String>> {
        Ok(match self {
            Self::Registry(reference) => Some(
                Repository::open(reference)
                    .await?
                    .manifest()
                    .await?
                    .digest(),
            ),
            Self::Web(_) => None,
        })
    }

    /// With a key, it must have signed what comes.
    pub async fn download(
        &self,
        state_dir: &Path,
        key: Option<&Key>,
        bar: &ProgressBar,
    ) -> Result<Download> {
        let folder = folder(state_dir);
        disk::private_folder(&folder)?;
        // It has no name until it is whole and checked, so a kill leaves nothing.
        let mut draft = tempfile::tempfile_in(&folder)?;
        let digest = match self {
            Self::Registry(reference) => {
                let mut repository = Repository::open(reference).await?;
                let manifest = repository.manifest().await?;
                if let Some(key) = key {
                    key.check(&manifest.0, &repository.signatures(&manifest).await?)?;
                }
                repository.component(&manifest, &mut draft, bar).await?;
                Some(manifest.digest())
            }
            Self::Web(url) => {
                let client = net::client(url)?;
                let request = client.get(url.clone());
                let response = net::send(&request).await?.error_for_status()?;
                if let Some(length) = response.content_length() {
                    net::fits(length, MAX_FILE)?;
                    bar.set_length(length);
                }
                net::save((&request, response), MAX_FILE, &mut draft, bar).await?;
                if let Some(key) = key {
                    let mut wasm = vec![];
                    draft.rewind().and_then(|()| draft.read_to_end(&mut wasm))?;
                    key.check(&wasm, &signatures_beside(&client, url).await?)?;
                }
                None
            }
        };
        let mut file = tempfile::Builder::new()
            .prefix(&format!("{}-", self.name()))
            .suffix(".wasm")
            .tempfile_in(folder)?;
        draft
            .rewind()
            .and_then(|()| std::io::copy(&mut draft, &mut file))?;
        file.as_file().sync_all()?;
        Ok(Download {
            file,
            sha256: hex::encode(disk::sha256(&draft)?),
            digest,
        })
    }
}

async fn signatures_beside(client: &reqwest::Client, file: &Url) -> Result<Vec<Signature>> {
    let (mut signatures, mut forbidden) = (vec![], None);
    for (ending, kind) in BESIDE {
        let mut url = file.clone();
        url.set_path(&format!("{}{ending}", file.path()));
        let request = client.get(url.clone());
        let response = net::send(&request).await?;
        match response.status() {
            StatusCode::NOT_FOUND => {}
            // S3 answers so for a missing file, and the other kind may still be there.
            StatusCode::FORBIDDEN => forbidden = Some(url),
            _ => signatures.push(kind(net::small_body((&request, response)).await?)),
        }
    }
    if let Some(url) = forbidden.filter(|_| signatures.is_empty()) {
        bail!("it has no signature that can be read, as {url} answers 403 Forbidden");
    }
    Ok(signatures)
}

/// Checks a file on this computer, and gives the SHA-256 of the bytes that were checked.
pub fn check_local(file: &Path, key: &Key) -> Result<String> {
    let beside = |(ending, kind): Sidecar| {
        let mut path = file.as_os_str().to_owned();
        path.push(ending);
        disk::read(path.as_ref(), 1 << 20).ok().map(kind)
    };
    let wasm = disk::read(file, MAX_FILE)?;
    key.check(
        &wasm,
        &BESIDE.into_iter().filter_map(beside).collect::<Vec<_>>(),
    )?;
    Ok(text::sha256(wasm))
}

impl Download {
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn keep(self) -> Result<()> {
        let (_, path) = self.file.keep()?;
        Ok(disk::sync_folder(path.parent().unwrap_or(&path))?)
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Registry(reference) => write!(f, "oci://{}", reference.whole()),
            Self::Web(url) => url.fmt(f),
        }
    }
}
