//! Pulls a plugin and its signatures from an OCI registry.

use super::cosign::Signature;
use crate::{net, runtime::MAX_FILE, text};
use anyhow::{Context, Result, anyhow, bail, ensure};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use indicatif::ProgressBar;
use oci_client::{
    Client, Reference,
    client::{ClientConfig, ClientProtocol},
    errors::{OciDistributionError, OciErrorCode},
    manifest::{self, OciDescriptor, OciImageManifest, OciManifest},
    secrets::RegistryAuth,
};
use std::{io::Write, time::Duration};
use url::Url;

const MANIFESTS: [&str; 4] = [
    manifest::OCI_IMAGE_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_MEDIA_TYPE,
    manifest::OCI_IMAGE_INDEX_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_LIST_MEDIA_TYPE,
];
const BUNDLE: &str = "application/vnd.dev.sigstore.bundle";
const CLAIM_SIGNATURE: &str = "dev.cosignproject.cosign/signature";
const MAX_SIGNATURES: usize = 100;
const MAX_SIGNATURE_SIZE: u64 = 4 << 20;
/// oci-client reads a manifest whole, however large, so only time bounds one.
const MANIFEST_TIME: Duration = Duration::from_secs(20);

pub struct Repository {
    client: Client,
    auth: RegistryAuth,
    reference: Reference,
}

/// A manifest as it was sent, which is what a digest and a signature are about.
pub struct Manifest(pub Vec<u8>);

impl Manifest {
    pub fn digest(&self) -> String {
        format!("sha256:{}", text::sha256(&self.0))
    }

    fn parse(&self) -> Result<OciManifest> {
        serde_json::from_slice(&self.0).context("the registry's answer is not an OCI manifest")
    }
}

fn credentials(registry: &str) -> Result<RegistryAuth> {
    let server = if registry == "docker.io" {
        "https://index.docker.io/v1/"
    } else {
        registry
    };
    Ok(match docker_credential::get_credential(server) {
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            RegistryAuth::Basic(user, password)
        }
        // Azure's registry, which gives these, takes one as this user's password.
        Ok(DockerCredential::IdentityToken(token)) => {
            RegistryAuth::Basic("00000000-0000-0000-0000-000000000000".into(), token)
        }
        Err(CredentialRetrievalError::CredentialDecodingError) => {
            bail!("Docker's config has a damaged login for {registry}")
        }
        Err(
            error @ (CredentialRetrievalError::HelperCommunicationError
            | CredentialRetrievalError::ConfigReadError),
        ) => {
            tracing::warn!(
                "no login is used, as Docker's config or credential helper failed: {error}"
            );
            RegistryAuth::Anonymous
        }
        Err(_) => RegistryAuth::Anonymous,
    })
}

/// Only a registry on loopback is asked whether it speaks plain HTTP.
async fn client_config(registry: &str) -> Result<ClientConfig> {
    let mut config = ClientConfig {
        read_timeout: Some(net::TIME_TO_ANSWER),
        user_agent: net::USER_AGENT,
        ..ClientConfig::default()
    };
    let [plain, secure] =
        ["http", "https"].map(|scheme| Url::parse(&format!("{scheme}://{registry}/v2/")));
    let (plain, mut answer) = (plain?, None);
    let client = net::client(&plain)?;
    if net::is_loopback(&plain) {
        // Naming a proxy that is never used is the one way to keep oci-client from the environment's.
        (config.http_proxy, config.no_proxy) = (
            Some(plain.to_string()),
            Some("localhost,127.0.0.0/8,::1".into()),
        );
        answer = client
            .get(plain)
            .send()
            .await
            .ok()
            .filter(|answer| answer.status() != 400);
    }
    let answer = match answer {
        Some(answer) => {
            config.protocol = ClientProtocol::Http;
            answer
        }
        None => client.get(secure?).send().await?,
    };
    // oci-client would send the login there.
    let challenge = answer
        .headers()
        .get(http::header::WWW_AUTHENTICATE)
        .and_then(|value| value.to_str().ok());
    let realm = challenge
        .and_then(|text| Url::parse(text.split_once("realm=\"")?.1.split('"').next()?).ok());
    ensure!(
        realm.is_none_or(|realm| realm.scheme() != "http" || net::is_loopback(&realm)),
        "the registry asks for a login over plain HTTP, which is only for loopback"
    );
    Ok(config)
}

fn is_missing(error: &OciDistributionError) -> bool {
    use OciErrorCode::{ManifestUnknown, NameUnknown, NotFound};
    match error {
        OciDistributionError::RegistryError { envelope, .. } => envelope
            .errors
            .iter()
            .any(|one| matches!(one.code, ManifestUnknown | NameUnknown | NotFound)),
        error => matches!(
            error,
            OciDistributionError::ImageManifestNotFoundError(_)
                | OciDistributionError::ServerError { code: 404, .. }
        ),
    }
}

async fn in_time<T>(work: impl Future<Output = T>) -> Result<T> {
    tokio::time::timeout(MANIFEST_TIME, work)
        .await
        .map_err(|_| anyhow!("the registry did not answer within {MANIFEST_TIME:?}"))
}

fn annotation<'a>(layer: &'a OciDescriptor, key: &str) -> Option<&'a String> {
    layer.annotations.as_ref()?.get(key)
}

impl Repository {
    pub async fn open(reference: &Reference) -> Result<Self> {
        net::cryptography().install_default().ok();
        let client = Client::try_from(in_time(client_config(reference.registry())).await??)?;
        Ok(Self {
            client,
            auth: credentials(reference.registry())?,
            reference: reference.clone(),
        })
    }

    async fn find(&self, reference: &Reference) -> Result<Option<Manifest>> {
        match in_time(
            self.client
                .pull_manifest_raw(reference, &self.auth, &MANIFESTS),
        )
        .await?
        {
            Ok((bytes, _)) => Ok(Some(Manifest(bytes.into()))),
            Err(error) if is_missing(&error) => Ok(None),
            Err(
                OciDistributionError::UnauthorizedError { .. }
                | OciDistributionError::AuthenticationFailure(_),
            ) => {
                bail!(
                    "the registry refuses access. Check the name, and log in with `docker login {0}` or `oras login {0}`",
                    reference.registry()
                )
            }
            Err(error) => Err(error.into()),
        }
    }

    /// The one that the address names. oci-client holds it to a digest in that.
    pub async fn manifest(&self) -> Result<Manifest> {
        self.find(&self.reference)
            .await?
            .context("the registry has no such name, tag or digest")
    }

    async fn image(&self, reference: &Reference) -> Result<Option<OciImageManifest>> {
        Ok(
            match self
                .find(reference)
                .await?
                .map(|found| found.parse())
                .transpose()?
            {
                Some(OciManifest::Image(image)) => Some(image),
                _ => None,
            },
        )
    }

    /// A layer's `urls` are not followed.
    async fn blob(
        &self,
        layer: &OciDescriptor,
        limit: u64,
        to: impl Write,
        bar: &ProgressBar,
    ) -> Result<()> {
        net::fits(layer.size as u64, limit)?;
        bar.set_length(layer.size as u64);
        let body = self
            .client
            .pull_blob_stream(&self.reference, layer.digest.as_str())
            .await?;
        // The stream ends with an error if the bytes do not have the digest.
        net::save(body, layer.size as u64, to, bar).await.map(drop)
    }

    /// Saves the manifest's component.
    pub async fn component(
        &self,
        manifest: &Manifest,
        to: impl Write,
        bar: &ProgressBar,
    ) -> Result<()> {
        let image = match manifest.parse()? {
            OciManifest::Image(image) => Some(image),
            OciManifest::ImageIndex(index) => {
                let for_wasm = index.manifests.into_iter().find(|one| {
                    one.platform
                        .as_ref()
                        .is_some_and(|platform| platform.architecture.to_string() == "wasm")
                });
                let digest = for_wasm
                    .context("it is an index of images, and none is for wasm")?
                    .digest;
                self.image(&self.reference.clone_with_digest(digest))
                    .await?
            }
        };
        let is_wasm = |layer: &&OciDescriptor| {
            layer.media_type.ends_with("/wasm")
                || layer.media_type.ends_with("+wasm")
                || annotation(layer, "org.opencontainers.image.title")
                    .is_some_and(|title| title.ends_with(".wasm"))
        };
        let layers: Vec<_> = image
            .iter()
            .flat_map(|image| &image.layers)
            .filter(is_wasm)
            .collect();
        ensure!(
            layers.len() == 1,
            "it has {} layers of the type application/wasm, and a plugin has one",
            layers.len()
        );
        self.blob(layers[0], MAX_FILE, to, bar).await
    }

    /// In both of cosign's formats. One that cannot be read counts as a wrong one.
    pub async fn signatures(&self, manifest: &Manifest) -> Result<Vec<Signature>> {
        let (own, digest) = (&self.reference, manifest.digest());
        let older = Reference::with_tag(
            own.registry().into(),
            own.repository().into(),
            format!("{}.sig", digest.replace(':', "-")),
        );
        let mut images = Vec::from_iter(self.image(&older).await?);
        match in_time(
            self.client
                .pull_referrers(&own.clone_with_digest(digest), None),
        )
        .await?
        {
            Ok(referrers) => {
                for referrer in referrers.manifests.into_iter().take(MAX_SIGNATURES) {
                    images.extend(self.image(&own.clone_with_digest(referrer.digest)).await?);
                }
            }
            // Some registries answer so to a route that they do not have.
            Err(error) if is_missing(&error) || !images.is_empty() => {}
            Err(error) => return Err(error).context("its signatures cannot be listed"),
        }
        let is_signature = |layer: &&OciDescriptor| {
            layer.media_type.starts_with(BUNDLE) || annotation(layer, CLAIM_SIGNATURE).is_some()
        };
        let mut signatures = vec![];
        for layer in images
            .iter()
            .flat_map(|image| &image.layers)
            .filter(is_signature)
            .take(MAX_SIGNATURES)
        {
            let mut bytes = vec![];
            if self
                .blob(
                    layer,
                    MAX_SIGNATURE_SIZE,
                    &mut bytes,
                    &ProgressBar::hidden(),
                )
                .await
                .is_err()
            {
                bytes.clear();
            }
            signatures.push(match annotation(layer, CLAIM_SIGNATURE) {
                Some(signature) => Signature::Claim(bytes, signature.clone()),
                None => Signature::Bundle(bytes),
            });
        }
        Ok(signatures)
    }
}
