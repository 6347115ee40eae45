//! Outbound HTTP: whom TLS trusts, and the host's own downloads.

use crate::text;
use anyhow::{Result, ensure};
use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use indicatif::ProgressBar;
use reqwest::{Client, Response, redirect::Policy};
use std::{io::Write, sync::LazyLock, time::Duration};
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto::CryptoProvider};
use url::{Host, Url};

pub const USER_AGENT: &str = concat!("notedock/", env!("CARGO_PKG_VERSION"));
/// How long a server may stay silent.
pub const TIME_TO_ANSWER: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 10;

/// Trusts the system's certificates and Mozilla's, so that an old system, or one with none, works too.
pub static TLS: LazyLock<ClientConfig> = LazyLock::new(|| {
    let mut roots = RootCertStore::from_iter(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let config = ClientConfig::builder_with_provider(cryptography().into());
    config
        .with_safe_default_protocol_versions()
        .expect("ring supports them")
        .with_root_certificates(roots)
        .with_no_client_auth()
});

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds with a C compiler alone"
)]
pub fn cryptography() -> CryptoProvider {
    tokio_rustls::rustls::crypto::ring::default_provider()
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Whether nobody on the way can read or change what comes from there.
pub fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || url.scheme() == "http" && is_loopback(url)
}

/// For requests to `to`. Past loopback it takes its proxy from the environment. It follows no redirect
/// from a secure address to plain HTTP.
pub fn client(to: &Url) -> Result<Client> {
    let redirects = Policy::custom(|attempt| {
        let (first, next) = (&attempt.previous()[0], attempt.url());
        let stays_local = is_loopback(first) && is_loopback(next);
        if next.scheme() != "https" && is_secure(first) && !stays_local {
            return attempt.error("it redirects to plain HTTP");
        }
        Policy::limited(MAX_REDIRECTS).redirect(attempt)
    });
    let builder = if is_loopback(to) {
        Client::builder().no_proxy()
    } else {
        Client::builder()
    };
    Ok(builder
        .tls_backend_preconfigured(TLS.clone())
        .user_agent(USER_AGENT)
        .redirect(redirects)
        .connect_timeout(TIME_TO_ANSWER)
        .read_timeout(TIME_TO_ANSWER)
        .build()?)
}

/// Copies a body of at most `limit` bytes. Gives its length.
pub async fn save<E: Into<anyhow::Error>>(
    body: impl Stream<Item = Result<Bytes, E>>,
    limit: u64,
    mut to: impl Write,
    bar: &ProgressBar,
) -> Result<u64> {
    let (mut body, mut length) = (std::pin::pin!(body), 0);
    while let Some(bytes) = body.try_next().await.map_err(Into::into)? {
        length += bytes.len() as u64;
        fits(length, limit)?;
        to.write_all(&bytes)?;
        bar.inc(bytes.len() as u64);
    }
    Ok(length)
}

pub fn fits(length: u64, limit: u64) -> Result<()> {
    ensure!(length <= limit, "it is larger than {}", text::size(limit));
    Ok(())
}

/// The body of a successful answer, of at most 1 MiB.
pub async fn small_body(response: Response) -> Result<Vec<u8>> {
    let (body, mut bytes) = (response.error_for_status()?.bytes_stream(), vec![]);
    save(body, 1 << 20, &mut bytes, &ProgressBar::hidden()).await?;
    Ok(bytes)
}
