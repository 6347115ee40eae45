//! cosign's signatures by a key, in its two formats. Keyless ones and the transparency log are not read.

use crate::{disk, text};
use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use std::path::Path;
use tokio_rustls::rustls::pki_types::{
    SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, pem::PemObject,
};
use webpki::{RawPublicKeyEntity, ring};

/// What `cosign sign` states. An attestation by the same key, such as a scan's result, states another.
const SIGNED: &str = "https://sigstore.dev/cosign/sign/v1";
const STATEMENT: &str = "application/vnd.in-toto+json";

static ALGORITHMS: [&dyn SignatureVerificationAlgorithm; 5] = [
    ring::ECDSA_P256_SHA256,
    ring::ECDSA_P384_SHA256,
    ring::ECDSA_P384_SHA384,
    ring::RSA_PKCS1_2048_8192_SHA256,
    ring::ED25519,
];

pub struct Key(SubjectPublicKeyInfoDer<'static>);

pub enum Signature {
    /// A Sigstore bundle, as cosign 3 writes.
    Bundle(Vec<u8>),
    /// The older format for a registry: a claim about a manifest, and its signature in base64.
    Claim(Vec<u8>, String),
    /// The older format for a file: the signature in base64.
    Detached(Vec<u8>),
}

fn decode(text: &Value) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text.as_str()?).ok()
}

/// The `base64` command wraps its lines.
fn decode_lines(text: &[u8]) -> Option<Vec<u8>> {
    let joined = text
        .iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace());
    BASE64_STANDARD.decode(Vec::from_iter(joined)).ok()
}

impl Key {
    pub fn read(file: &Path) -> Result<Self> {
        let shown = text::path(file);
        let pem = disk::read_text(file).with_context(|| format!("--key: cannot read {shown}"))?;
        let key = SubjectPublicKeyInfoDer::from_pem_slice(pem.as_bytes()).ok();
        key.map(Self).with_context(|| {
            format!("--key: {shown} is not a public key in PEM, such as cosign.pub")
        })
    }

    /// From the config.
    pub fn parse(base64: &str) -> Result<Self> {
        Ok(Self(
            BASE64_STANDARD
                .decode(base64)
                .context("the entry's `key` is not base64")?
                .into(),
        ))
    }

    pub fn to_base64(&self) -> String {
        BASE64_STANDARD.encode(&self.0)
    }

    pub fn fingerprint(&self) -> String {
        format!("sha256:{}", &text::sha256(&self.0)[..32])
    }

    fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        RawPublicKeyEntity::try_from(&self.0).is_ok_and(|key| {
            ALGORITHMS
                .into_iter()
                .any(|algorithm| key.verify_signature(algorithm, message, signature).is_ok())
        })
    }

    /// One of the signatures must be this key's, and about `subject`: a manifest or a file.
    pub fn check(&self, subject: &[u8], signatures: &[Signature]) -> Result<()> {
        let is_of = |algorithm: &&dyn SignatureVerificationAlgorithm| {
            memchr::memmem::find(&self.0, &algorithm.public_key_alg_id()).is_some()
        };
        ensure!(
            ALGORITHMS.iter().any(is_of),
            "the key {} is of a kind that is not supported, such as P-521. Sign with a P-256, P-384, RSA or Ed25519 key",
            self.fingerprint()
        );
        let sha256 = text::sha256(subject);
        if signatures
            .iter()
            .any(|one| self.vouches(one, subject, &sha256) == Some(true))
        {
            return Ok(());
        }
        match signatures {
            [] => bail!(
                "it has no signature, and one by the key {} is required",
                self.fingerprint()
            ),
            [Signature::Detached(text)] if decode_lines(text).is_none() => {
                bail!("the signature in its .sig file is not in base64")
            }
            _ => bail!(
                "it has no valid signature by the key {}. Another key signed it, or it was altered. Keyless signatures are not supported",
                self.fingerprint()
            ),
        }
    }

    fn vouches(&self, signature: &Signature, subject: &[u8], sha256: &str) -> Option<bool> {
        let json = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).ok();
        Some(match signature {
            Signature::Detached(base64) => self.has_signed(subject, &decode_lines(base64)?),
            Signature::Claim(claim, base64) => {
                self.has_signed(claim, &BASE64_STANDARD.decode(base64).ok()?)
                    && json(claim)?["critical"]["image"]["docker-manifest-digest"]
                        == format!("sha256:{sha256}")
            }
            Signature::Bundle(bundle) => {
                let bundle = json(bundle)?;
                if let Some(signature) = decode(&bundle["messageSignature"]["signature"]) {
                    return Some(self.has_signed(subject, &signature));
                }
                let envelope = &bundle["dsseEnvelope"];
                let payload = decode(&envelope["payload"])?;
                // DSSE signs the payload together with its type.
                let front = format!("DSSEv1 {} {STATEMENT} {} ", STATEMENT.len(), payload.len());
                let (signed, statement) = ([front.as_bytes(), &payload].concat(), json(&payload)?);
                let mut signatures = envelope["signatures"]
                    .as_array()?
                    .iter()
                    .filter_map(|one| decode(&one["sig"]));
                signatures.any(|signature| self.has_signed(&signed, &signature))
                    && statement["predicateType"] == SIGNED
                    && statement["subject"]
                        .as_array()?
                        .iter()
                        .any(|one| one["digest"]["sha256"] == sha256)
            }
        })
    }
}
