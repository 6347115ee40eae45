//! Pulls a plugin and its signatures from an OCI registry.
//!
//! The requests are made here, because the oci-client crate hides the `Retry-After` and `Link` headers.

mod login;

use super::cosign::Signature;
use crate::{disk, net, runtime::MAX_FILE, text};
use anyhow::{Context, Result, ensure};
use http::{StatusCode, header};
use indicatif::ProgressBar;
use oci_spec::distribution::Reference;
use reqwest::{Client, RequestBuilder, Response};
use serde::Deserialize;
use serde_json::Value;
use std::fs::File;
use url::Url;

const MANIFESTS: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, application/vnd.docker.distribution.manifest.list.v2+json";
const BUNDLE: &str = "application/vnd.dev.sigstore.bundle";
const CLAIM_SIGNATURE: &str = "dev.cosignproject.cosign/signature";
const MAX_SIGNATURES: usize = 100;

pub struct Repository {
    client: Client,
    /// Ends in `/v2/NAME/`.
    base: Url,
    reference: Reference,
    /// What the registry's last challenge asked for.
    authorization: Option<String>,
}

/// A manifest as it was sent, which is what a digest and a signature are about.
pub struct Manifest(pub Vec<u8>);

/// An image has layers, and an index has manifests.
#[derive(Deserialize)]
struct Parts {
    layers: Option<Vec<Descriptor>>,
    manifests: Option<Vec<Descriptor>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Descriptor {
    media_type: String,
    digest: String,
    size: u64,
    annotations: Value,
    platform: Value,
}

impl Manifest {
    pub fn digest(&self) -> String {
        format!("sha256:{}", text::sha256(&self.0))
    }

    fn parse(&self) -> Result<Parts> {
        serde_json::from_slice(&self.0).context("the registry's answer is not an OCI manifest")
    }
}

fn authorized(request: RequestBuilder, authorization: Option<&str>) -> RequestBuilder {
    authorization.into_iter().fold(request, |request, value| {
        request.header(header::AUTHORIZATION, value)
    })
}

fn is_refusal(response: &Response) -> bool {
    [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&response.status())
}

fn check_digest(named: &str, found: &str) -> Result<()> {
    ensure!(
        named == found,
        "what the registry gave does not have the digest {}",
        text::clip(named, 100)
    );
    Ok(())
}

/// The address of a list's next page.
fn next_page(response: &Response) -> Option<Url> {
    let headers = response.headers().get_all(header::LINK).into_iter();
    let mut links = headers
        .filter_map(|value| value.to_str().ok())
        .flat_map(|links| links.split('<'));
    let (target, _) = links.find_map(|link| {
        link.split_once('>')
            .filter(|(_, about)| about.contains("next"))
    })?;
    response.url().join(target).ok()
}

impl Repository {
    pub async fn open(reference: &Reference) -> Result<Self> {
        let top =
            |scheme: &str| Url::parse(&format!("{scheme}://{}/v2/", reference.resolve_registry()));
        let (plain, client) = (top("http")?, net::client(&top("https")?)?);
        // Only a registry on loopback is asked whether it speaks plain HTTP.
        let is_plain = net::is_loopback(&plain)
            && client
                .get(plain.clone())
                .send()
                .await
                .is_ok_and(|answer| answer.status() != 400);
        let top = if is_plain { plain } else { top("https")? };
        Ok(Self {
            client,
            base: top.join(&format!("{}/", reference.repository()))?,
            reference: reference.clone(),
            authorization: None,
        })
    }

    /// `name` is a tag or a digest, which may come from the registry.
    fn url(&self, kind: &str, name: &str) -> Url {
        let mut url = self.base.clone();
        url.path_segments_mut()
            .expect("it has a path")
            .pop_if_empty()
            .extend([kind, name]);
        url
    }

    /// Logs in if it is challenged.
    async fn get(&mut self, url: Url) -> Result<(RequestBuilder, Response)> {
        let request = |own: &Self| {
            let request = own
                .client
                .get(url.clone())
                .header(header::ACCEPT, MANIFESTS);
            authorized(request, own.authorization.as_deref())
        };
        let mut response = net::send(&request(self)).await?;
        let (registry, name) = (self.reference.registry(), self.reference.repository());
        // A redirect may have led to another server, which must not be given the login.
        if response.status() == StatusCode::UNAUTHORIZED
            && response.url().origin() == self.base.origin()
        {
            self.authorization = login::answer(&response, registry, name).await?;
            response = net::send(&request(self)).await?;
        }
        ensure!(
            !is_refusal(&response),
            "the registry refuses access. Check the name, and log in with `docker login {registry}` or `oras login {registry}`"
        );
        Ok((request(self), response))
    }

    async fn find(&mut self, name: &str) -> Result<Option<Manifest>> {
        let (request, response) = self.get(self.url("manifests", name)).await?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let manifest = Manifest(net::small_body((&request, response)).await?);
        // No tag has a colon.
        if name.contains(':') {
            check_digest(name, &manifest.digest())?;
        }
        Ok(Some(manifest))
    }

    /// The one that the address names.
    pub async fn manifest(&mut self) -> Result<Manifest> {
        let name = self
            .reference
            .digest()
            .or(self.reference.tag())
            .unwrap_or("latest")
            .to_owned();
        self.find(&name)
            .await?
            .context("the registry has no such name, tag or digest")
    }

    async fn layers(&mut self, name: &str) -> Result<Vec<Descriptor>> {
        let parts = self
            .find(name)
            .await?
            .map(|found| found.parse())
            .transpose()?;
        Ok(parts.and_then(|parts| parts.layers).unwrap_or_default())
    }

    /// Saves the manifest's component. A layer's `urls` are not followed.
    pub async fn component(
        &mut self,
        manifest: &Manifest,
        to: &mut File,
        bar: &ProgressBar,
    ) -> Result<()> {
        let parts = manifest.parse()?;
        let mut layers = match parts.manifests {
            None => parts.layers.unwrap_or_default(),
            Some(all) => {
                let for_wasm = all
                    .into_iter()
                    .find(|one| one.platform["architecture"] == "wasm");
                self.layers(
                    &for_wasm
                        .context("it is an index of images, and none is for wasm")?
                        .digest,
                )
                .await?
            }
        };
        layers.retain(|layer| {
            let title = layer.annotations["org.opencontainers.image.title"].as_str();
            layer.media_type.ends_with("/wasm")
                || layer.media_type.ends_with("+wasm")
                || title.is_some_and(|title| title.ends_with(".wasm"))
        });
        ensure!(
            layers.len() == 1,
            "it has {} layers of the type application/wasm, and a plugin has one",
            layers.len()
        );
        let Descriptor { digest, size, .. } = &layers[0];
        net::fits(*size, MAX_FILE)?;
        bar.set_length(*size);
        let (request, response) = self.get(self.url("blobs", digest)).await?;
        net::save((&request, response), *size, &mut *to, bar).await?;
        check_digest(
            digest,
            &format!("sha256:{}", hex::encode(disk::sha256(to)?)),
        )
    }

    /// The manifests that are about this digest.
    async fn referrers(&mut self, digest: &str) -> Result<Vec<Descriptor>> {
        let (mut next, mut found) = (Some(self.url("referrers", digest)), vec![]);
        for _ in 0..MAX_SIGNATURES {
            let Some(url) = next.filter(|url| url.origin() == self.base.origin()) else {
                break;
            };
            let (request, response) = self.get(url).await?;
            next = next_page(&response);
            // A registry that lacks this route has the list under a tag.
            let page = match response.status().is_client_error() {
                true => self.find(&digest.replace(':', "-")).await?,
                false => Some(Manifest(net::small_body((&request, response)).await?)),
            };
            let parts = page.map(|page| page.parse()).transpose()?;
            found.extend(parts.and_then(|parts| parts.manifests).unwrap_or_default());
        }
        Ok(found)
    }

    /// In both of cosign's formats.
    pub async fn signatures(&mut self, manifest: &Manifest) -> Result<Vec<Signature>> {
        let digest = manifest.digest();
        let mut layers = self
            .layers(&format!("{}.sig", digest.replace(':', "-")))
            .await?;
        let referrers = match self.referrers(&digest).await {
            // Some registries refuse a route that they do not have.
            Err(_) if !layers.is_empty() => vec![],
            referrers => referrers.context("its signatures cannot be listed")?,
        };
        for referrer in referrers.iter().take(MAX_SIGNATURES) {
            layers.extend(self.layers(&referrer.digest).await?);
        }
        layers.retain(|layer| {
            layer.media_type.starts_with(BUNDLE) || layer.annotations[CLAIM_SIGNATURE].is_string()
        });
        let mut signatures = vec![];
        for layer in layers.iter().take(MAX_SIGNATURES) {
            let blob = async {
                let (request, response) = self.get(self.url("blobs", &layer.digest)).await?;
                match response.status() {
                    StatusCode::NOT_FOUND => Ok(vec![]),
                    _ => net::small_body((&request, response)).await,
                }
            };
            let bytes = blob.await.context("a signature cannot be downloaded")?;
            signatures.push(match layer.annotations[CLAIM_SIGNATURE].as_str() {
                Some(signature) => Signature::Claim(bytes, signature.into()),
                None => Signature::Bundle(bytes),
            });
        }
        Ok(signatures)
    }
}
