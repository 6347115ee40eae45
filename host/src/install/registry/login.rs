//! Answers a registry's challenge with the login that Docker or oras stored.

use crate::{net, text};
use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use docker_credential::{CredentialRetrievalError as Failure, DockerCredential};
use http::header;
use reqwest::Response;
use serde_json::Value;
use std::{io::ErrorKind, path::PathBuf};
use url::Url;

/// Azure's registry, which gives identity tokens, takes one as this user's password.
const TOKEN_USER: &str = "00000000-0000-0000-0000-000000000000";

/// As Docker reads it: a store for credentials wins over `auths`, and an empty value counts as none.
fn docker_config() -> Result<Option<Value>> {
    let named = std::env::var_os("DOCKER_CONFIG").filter(|path| !path.is_empty());
    let Some(folder) = named
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".docker")))
    else {
        return Ok(None);
    };
    let file = folder.join("config.json");
    let cannot = || format!("cannot read {}", text::path(&file));
    let mut config: Value = match crate::disk::read_text(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Ok(text) if text.trim().is_empty() => return Ok(None),
        text => serde_json::from_str(&text.with_context(cannot)?).with_context(cannot)?,
    };
    let fields = config.as_object_mut().with_context(cannot)?;
    fields.retain(|_, value| value != "");
    if fields.contains_key("credsStore") {
        fields.remove("auths");
    }
    let logins = fields.get_mut("auths").and_then(Value::as_object_mut);
    for login in logins
        .into_iter()
        .flat_map(|all| all.values_mut())
        .filter_map(Value::as_object_mut)
    {
        login.retain(|_, value| value != "");
    }
    Ok(Some(config))
}

/// As the value of an `Authorization` header.
fn stored(registry: &str) -> Result<Option<String>> {
    let Some(config) = docker_config()? else {
        return Ok(None);
    };
    let server = if registry == "docker.io" {
        "https://index.docker.io/v1/"
    } else {
        registry
    };
    let login = match docker_credential::get_credential_from_reader(
        config.to_string().as_bytes(),
        server,
    ) {
        Ok(DockerCredential::UsernamePassword(user, password)) => format!("{user}:{password}"),
        Ok(DockerCredential::IdentityToken(token)) => format!("{TOKEN_USER}:{token}"),
        Err(Failure::NoCredentialConfigured) => return Ok(None),
        Err(Failure::HelperFailure { stdout, .. }) if stdout.contains("credentials not found") => {
            return Ok(None);
        }
        Err(Failure::HelperFailure {
            helper,
            stdout,
            stderr,
        }) => bail!("{helper} failed: {stdout} {stderr}"),
        Err(Failure::HelperCommunicationError) => {
            bail!("the credential helper in Docker's config cannot be run")
        }
        Err(error) => bail!("Docker's config has a damaged login for {registry} ({error})"),
    };
    Ok(Some(format!("Basic {}", BASE64_STANDARD.encode(login))))
}

/// The `Authorization` header that the refusal asks for. None if there is no login that would do.
pub async fn answer(
    refusal: &Response,
    registry: &str,
    repository: &str,
) -> Result<Option<String>> {
    // A public repository needs no login.
    let login = stored(registry).unwrap_or_else(|error| {
        let why = format!("{error:#}");
        tracing::warn!(
            "no login is used: {}",
            text::one_line(&text::clip(&why, 500))
        );
        None
    });
    let headers = refusal
        .headers()
        .get_all(header::WWW_AUTHENTICATE)
        .into_iter();
    let mut challenges = headers
        .filter_map(|value| http_auth::parse_challenges(value.to_str().ok()?).ok())
        .flatten();
    let Some(challenge) = challenges.find(|one| one.scheme.eq_ignore_ascii_case("bearer")) else {
        return Ok(login);
    };
    let parameter = |name: &str| {
        let own = challenge
            .params
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(name));
        own.map(|(_, value)| value.to_unescaped())
    };
    let realm = parameter("realm").and_then(|realm| Url::parse(&realm).ok());
    let mut realm = realm.context("the registry does not say where to log in")?;
    ensure!(
        net::is_secure(&realm),
        "the registry asks for a login over plain HTTP, which is only for loopback"
    );
    realm
        .query_pairs_mut()
        .extend_pairs(parameter("service").map(|service| ("service", service)))
        .append_pair("scope", &format!("repository:{repository}:pull"));

    let request = super::authorized(net::client(&realm)?.get(realm), login.as_deref());
    let response = net::send(&request)
        .await
        .context("the registry's token service fails")?;
    if super::is_refusal(&response) {
        return Ok(None);
    }
    let granted: Value =
        serde_json::from_slice(&net::small_body((&request, response)).await?).unwrap_or_default();
    let token = granted["token"]
        .as_str()
        .or(granted["access_token"].as_str());
    Ok(Some(format!(
        "Bearer {}",
        token.context("the registry's token service gave no token")?
    )))
}
