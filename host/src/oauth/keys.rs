//! The issuer's public keys: discovered, cached, and fetched again when they may have changed.

use super::Rejection;
use crate::{net, text};
use anyhow::{Context, Result, anyhow, ensure};
use jsonwebtoken::{DecodingKey, Header, jwk::Jwk};
use serde_json::Value;
use std::{sync::Arc, time::Duration};
use tokio::time::{Instant, sleep_until, timeout};
use url::Url;

/// A key that the issuer has withdrawn is taken for this long at most, while the issuer answers.
const LIFETIME: Duration = Duration::from_secs(5 * 60);
/// While it does not answer, its last keys serve for this long.
const GRACE: Duration = Duration::from_secs(24 * 3600);
const RETRY: Duration = Duration::from_secs(30);
/// Anyone can send a token with an unknown key, so fetches are at least this far apart.
const PAUSE: Duration = Duration::from_secs(1);
const FETCH_TIME: Duration = Duration::from_secs(5);

pub struct Key {
    id: Option<String>,
    /// The one algorithm that it is for, if the issuer says.
    algorithm: Option<Value>,
    key: DecodingKey,
}

#[derive(Default)]
pub struct KeyCache {
    known: parking_lot::Mutex<Option<Known>>,
    fetching: tokio::sync::Mutex<()>,
}

struct Known {
    issuer: String,
    keys: Vec<Key>,
    fetched: Instant,
    /// When the last attempt began and ended.
    attempt: (Instant, Instant),
    /// Why the last attempt failed.
    failure: Option<String>,
}

impl Known {
    fn matching(&self, header: &Header) -> Vec<DecodingKey> {
        let algorithm = serde_json::json!(header.alg);
        let fits = |key: &&Key| {
            (header.kid.is_none() || key.id == header.kid)
                && key.key.family() == header.alg.family()
                && key.algorithm.as_ref().is_none_or(|own| *own == algorithm)
                && self.fetched.elapsed() < GRACE
        };
        self.keys
            .iter()
            .filter(fits)
            .map(|key| key.key.clone())
            .collect()
    }
}

impl KeyCache {
    fn ask<T>(&self, issuer: &str, question: impl FnOnce(&Known) -> T) -> Option<T> {
        self.known
            .lock()
            .as_ref()
            .filter(|known| known.issuer == issuer)
            .map(question)
    }

    /// The keys that may have signed a token with this header.
    pub async fn keys_for(
        self: &Arc<Self>,
        issuer: &str,
        header: &Header,
    ) -> Result<Vec<DecodingKey>, Rejection> {
        let cached = self.ask(issuer, |known| {
            let is_due = known.attempt.1.elapsed()
                > if known.failure.is_some() {
                    RETRY
                } else {
                    LIFETIME / 2
                };
            let may_serve = known.failure.is_some() || known.fetched.elapsed() < LIFETIME;
            Some((known.matching(header), is_due)).filter(|(keys, _)| may_serve && !keys.is_empty())
        });
        if let Some((keys, is_due)) = cached.flatten() {
            // In the background, or an issuer that hangs would hold up good tokens.
            if is_due && self.fetching.try_lock().is_ok() {
                let (cache, issuer) = (self.clone(), issuer.to_string());
                tokio::spawn(async move { cache.fetch(&issuer).await });
            }
            return Ok(keys);
        }
        self.fetch(issuer).await;
        let found = self.ask(issuer, |known| {
            match (known.matching(header), &known.failure) {
                (keys, Some(why)) if keys.is_empty() => Err(Rejection::NoKeys(why.clone())),
                (keys, _) => Ok(keys),
            }
        });
        found.unwrap_or_else(|| Err(Rejection::NoKeys("the config has just changed".into())))
    }

    /// Requests that wait meanwhile share one fetch.
    async fn fetch(&self, issuer: &str) {
        let arrived = Instant::now();
        let _lock = self.fetching.lock().await;
        if let Some(((began, ended), has_failed)) =
            self.ask(issuer, |known| (known.attempt, known.failure.is_some()))
        {
            if began >= arrived || has_failed && ended >= arrived {
                return;
            }
            sleep_until(ended + PAUSE).await;
        }
        let began = Instant::now();
        let fetched = published_keys(issuer).await;
        let (attempt, mut known) = ((began, Instant::now()), self.known.lock());
        let earlier = known.take().filter(|known| known.issuer == issuer);
        let new = |keys| Known {
            issuer: issuer.into(),
            keys,
            fetched: began,
            attempt,
            failure: None,
        };
        *known = Some(match fetched {
            Ok(keys) => new(keys),
            Err(error) => {
                let why = text::one_line(&text::clip(&format!("{error:#}"), 500));
                if earlier
                    .as_ref()
                    .is_none_or(|earlier| earlier.failure.is_none())
                {
                    tracing::warn!("the keys of the issuer {issuer} cannot be had: {why}");
                }
                Known {
                    attempt,
                    failure: Some(why),
                    ..earlier.unwrap_or_else(|| new(vec![]))
                }
            }
        });
    }
}

/// Somebody is waiting, so it does not try again.
async fn get(url: Url) -> Result<Value> {
    let request = || anyhow::Ok(net::client(&url)?.get(url.clone()));
    let answer = (&request()?, request()?.send().await?);
    Ok(serde_json::from_slice(&net::small_body(answer).await?)?)
}

pub async fn published_metadata(issuer: &str) -> Result<Value> {
    let mut metadata = Err(anyhow!("it has no metadata"));
    for url in metadata_urls(&Url::parse(issuer)?) {
        metadata = match get(url).await {
            Ok(found) if found["issuer"].is_string() => Ok(found),
            other => metadata.or(other),
        };
        if metadata
            .as_ref()
            .is_ok_and(|found| found["issuer"] == issuer)
        {
            break;
        }
    }
    let metadata = metadata?;
    ensure!(
        metadata["issuer"] == issuer,
        "it calls itself {}, and the issuer must be given the same to the letter",
        text::clip(&metadata["issuer"].to_string(), 200)
    );
    Ok(metadata)
}

pub async fn published_keys(issuer: &str) -> Result<Vec<Key>> {
    let work = async {
        let metadata = published_metadata(issuer).await?;
        let url = metadata["jwks_uri"]
            .as_str()
            .and_then(|url| Url::parse(url).ok())
            .filter(net::is_secure);
        let set = get(url.context("its metadata has no https:// `jwks_uri`")?).await?;
        let keys = set["keys"]
            .as_array()
            .context("its `jwks_uri` gives no keys")?;
        Ok(keys.iter().filter_map(signing_key).collect())
    };
    timeout(FETCH_TIME, work)
        .await
        .map_err(|_| anyhow!("it did not answer within {FETCH_TIME:?}"))?
}

/// RFC 8414's place, and OpenID Connect's two.
fn metadata_urls(issuer: &Url) -> [Url; 3] {
    let path = issuer.path().trim_end_matches('/');
    [
        format!("/.well-known/oauth-authorization-server{path}"),
        format!("/.well-known/openid-configuration{path}"),
        format!("{path}/.well-known/openid-configuration"),
    ]
    .map(|path| {
        let mut url = issuer.clone();
        url.set_path(&path);
        url
    })
}

/// None for a key of another kind or use, which must not spoil the set.
fn signing_key(jwk: &Value) -> Option<Key> {
    let key = DecodingKey::from_jwk(&serde_json::from_value::<Jwk>(jwk.clone()).ok()?).ok()?;
    let is_for_signing = jwk.get("use").is_none_or(|purpose| purpose == "sig");
    is_for_signing.then(|| Key {
        id: jwk["kid"].as_str().map(String::from),
        algorithm: jwk.get("alg").cloned(),
        key,
    })
}
