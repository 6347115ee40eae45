//! Signs in to a service on a plugin's behalf, with OAuth's code flow and PKCE.
//!
//! `browser` runs the flow against a [`Provider`], and the [`Store`] keeps the [`Tokens`] that it gives.
//! [`access_token`] refreshes them when they are due. No error quotes a token.

mod browser;
mod store;

pub use browser::sign_in;
pub use store::{SignIn, Store};

use crate::{net, text};
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::task::spawn_blocking;
use url::{Url, form_urlencoded};

/// A token is refreshed this many seconds before it expires, or half way through a shorter life.
const MARGIN: i64 = 60;

#[derive(Clone, Serialize, Deserialize)]
pub struct Provider {
    pub authorize_url: String,
    pub token_url: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub scopes: Vec<String>,
    /// Of the redirect to loopback. With 0, any port will do.
    pub port: u16,
}

#[derive(Serialize, Deserialize)]
pub struct Tokens {
    access: String,
    refresh: Option<String>,
    /// In Unix seconds.
    refresh_at: Option<i64>,
}

impl Provider {
    async fn tokens(&self, grant: &[(&str, &str)]) -> Result<Tokens> {
        let url = Url::parse(&self.token_url)?;
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(grant)
            .append_pair("client_id", &self.client_id)
            .finish();
        let mut request = net::client(&url)?
            .post(url)
            .header("content-type", "application/x-www-form-urlencoded")
            .header("accept", "application/json")
            .body(form);
        if let Some(secret) = &self.client_secret {
            let encoded =
                |text: &str| String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()));
            request = request.basic_auth(encoded(&self.client_id), Some(encoded(secret)));
        }
        let response = net::send(&request).await?;
        let status = response.status();
        let answer: Value = serde_json::from_slice(&response.bytes().await?).unwrap_or_default();
        let field = |name: &str| answer[name].as_str().map(String::from);
        let Some(access) = field("access_token") else {
            let why = field("error_description")
                .or(field("error"))
                .unwrap_or(status.to_string());
            bail!(
                "the provider gave no token: {}",
                text::one_line(&text::clip(&why, 300))
            );
        };
        let due = |life: i64| {
            jiff::Timestamp::now()
                .as_second()
                .saturating_add(life - MARGIN.min(life / 2))
        };
        Ok(Tokens {
            access,
            refresh: field("refresh_token"),
            refresh_at: answer["expires_in"].as_i64().map(due),
        })
    }
}

/// The token to send to `origin`. `rejected` is one that the service has just refused.
pub async fn access_token(
    store: Store,
    origin: String,
    rejected: Option<String>,
) -> Result<String> {
    // If the call that waits is stopped, the new refresh token must still be stored.
    let work = async move {
        let own = store.clone();
        let (_lock, stored) =
            spawn_blocking(move || anyhow::Ok((own.lock()?, own.read()?))).await??;
        let mut sign_in = stored
            .filter(|own| own.origin == origin)
            .with_context(|| format!("nobody has signed in to {origin}"))?;
        let Tokens {
            access,
            refresh,
            refresh_at,
        } = &sign_in.tokens;
        let is_due = refresh_at.is_some_and(|at| at <= jiff::Timestamp::now().as_second());
        if let Some(refresh) = refresh
            .clone()
            .filter(|_| is_due || rejected.as_ref() == Some(access))
        {
            let grant = [("grant_type", "refresh_token"), ("refresh_token", &refresh)];
            sign_in.tokens = sign_in
                .provider
                .tokens(&grant)
                .await
                .context("the sign-in cannot be renewed")?;
            sign_in.tokens.refresh.get_or_insert(refresh);
            store.write(&sign_in)?;
        }
        Ok(sign_in.tokens.access)
    };
    tokio::spawn(work).await?
}
