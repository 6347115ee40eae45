//! Sends the user's browser to the provider, and takes the code that it brings back to loopback.

use super::{Provider, Tokens};
use crate::text;
use anyhow::{Context, Result, bail};
use axum::{Router, extract::RawQuery, routing::get};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use http::StatusCode;
use sha2::{Digest, Sha256};
use std::{collections::HashMap, time::Duration};
use tokio::{net::TcpListener, sync::mpsc};
use tokio_util::task::AbortOnDropHandle;
use url::{Url, form_urlencoded};

const PATIENCE: Duration = Duration::from_secs(10 * 60);

/// `show` is given the address that the user must open.
pub async fn sign_in(provider: &Provider, show: impl FnOnce(&Url)) -> Result<Tokens> {
    let listener = TcpListener::bind(("127.0.0.1", provider.port)).await;
    let listener = listener.with_context(|| format!("cannot listen on port {}", provider.port))?;
    let redirect = format!("http://{}/callback", listener.local_addr()?);
    let (state, verifier) = (text::random(16), text::random(32));
    let mut url = Url::parse(&provider.authorize_url)?;
    let has_scope = |name: &str| provider.scopes.iter().any(|own| own == name);
    url.query_pairs_mut()
        .extend_pairs([
            ("response_type", "code"),
            ("client_id", &provider.client_id),
            ("redirect_uri", &redirect),
            ("state", &state),
            (
                "code_challenge",
                &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier)),
            ),
            ("code_challenge_method", "S256"),
        ])
        .extend_pairs((!provider.scopes.is_empty()).then(|| ("scope", provider.scopes.join(" "))))
        // OpenID Connect gives no refresh token without it.
        .extend_pairs(has_scope("offline_access").then_some(("prompt", "consent")));

    let (sender, mut answers) = mpsc::channel(1);
    let callback = async move |RawQuery(query): RawQuery| {
        let query = query.unwrap_or_default();
        let fields: HashMap<_, _> = form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect();
        // Any web page can send the browser here.
        if fields.get("state") != Some(&state) {
            return (
                StatusCode::BAD_REQUEST,
                "This is not the sign-in that notedock is waiting for.",
            );
        }
        sender.try_send(fields).ok();
        (
            StatusCode::OK,
            "You can close this page, and go back to the terminal.",
        )
    };
    let serving = axum::serve(listener, Router::new().route("/callback", get(callback)));
    let _server = AbortOnDropHandle::new(tokio::spawn(serving.into_future()));
    show(&url);
    let fields = tokio::time::timeout(PATIENCE, answers.recv())
        .await
        .ok()
        .flatten();
    let fields = fields.with_context(|| format!("nobody signed in within {PATIENCE:?}"))?;
    let Some(code) = fields.get("code") else {
        let why = fields
            .get("error_description")
            .or(fields.get("error"))
            .map_or("", String::as_str);
        bail!(
            "the provider refused: {}",
            text::one_line(&text::clip(why, 300))
        );
    };
    let grant = [
        ("grant_type", "authorization_code"),
        ("code", code),
        ("redirect_uri", &redirect),
        ("code_verifier", &verifier),
    ];
    provider.tokens(&grant).await
}
