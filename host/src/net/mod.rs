//! Outbound HTTP: whom TLS trusts, and the host's own downloads.

mod download;

pub use download::{asked_pause, fits, save, save_rest, send, send_for_rest, small_body};

use anyhow::Result;
use reqwest::{Client, redirect::Policy};
use std::{sync::LazyLock, time::Duration};
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto::CryptoProvider};
use url::{Host, Url};

const USER_AGENT: &str = concat!("notedock/", env!("CARGO_PKG_VERSION"));
/// How long a server may stay silent.
const TIME_TO_ANSWER: Duration = Duration::from_secs(60);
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
