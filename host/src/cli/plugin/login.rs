//! `plugin login`: signs in to a service for a plugin.

use crate::{
    cli::{Options, output},
    net, oauth,
    sign_in::{self, Provider, SignIn, Store},
    text,
};
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use std::process::ExitCode;
use url::Url;

const MORE: &str = "\
First register an application with the service, with the redirect URI http://127.0.0.1:PORT/callback.
To sign in again later, give only the name.

Example:
  notedock plugin add wiki.wasm --grant api=https://wiki.example.com --grant token=login
  notedock plugin login wiki --issuer https://login.example.com --client-id notedock --scope read";

#[derive(Args)]
#[command(after_help = MORE)]
pub struct Login {
    /// The entry's name
    name: String,
    /// Which of its credentials, if it has several
    #[arg(long)]
    need: Option<String>,
    /// The provider, if it publishes its endpoints
    #[arg(long, value_name = "URL", conflicts_with_all = ["authorize_url", "token_url"])]
    issuer: Option<String>,
    /// Where the user signs in
    #[arg(long, value_name = "URL")]
    authorize_url: Option<String>,
    /// Where the tokens come from
    #[arg(long, value_name = "URL")]
    token_url: Option<String>,
    /// The id of your application at the provider
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// The environment variable that has that application's secret, if it has one
    #[arg(long, value_name = "VARIABLE")]
    client_secret_env: Option<String>,
    /// A scope to ask for. Repeat it for more
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Vec<String>,
    /// The port of the redirect URI [default: any]
    #[arg(long)]
    port: Option<u16>,
}

impl Login {
    pub async fn run(self, options: &Options) -> Result<ExitCode> {
        let (config, name) = (options.read_config()?, self.name.clone());
        let entry = config
            .entries
            .iter()
            .find(|entry| entry.name == name)
            .with_context(|| {
                format!(
                    "the config has no plugin `{name}`.{}",
                    text::suggest(&name, config.entries.iter().map(|entry| &*entry.name))
                )
            })?;
        ensure!(entry.faults.is_empty(), "{}", entry.faults.join("\n"));
        let logins = entry.grants.credentials.iter().filter(|(need, own)| {
            own.secret.is_none() && self.need.as_ref().is_none_or(|wanted| wanted == *need)
        });
        let (need, credential) = match Vec::from_iter(logins)[..] {
            [only] => only,
            [] => bail!(
                "`{name}` is granted no sign-in. Run `notedock plugin add {name} --grant NEED=login` for its credential"
            ),
            _ => bail!("`{name}` has several sign-ins. Name one with --need"),
        };
        let store = Store::of(&options.state_dir()?, &name, need);
        let provider = self
            .provider(store.read().ok().flatten().map(|earlier| earlier.provider))
            .await?;
        let tokens = sign_in::sign_in(&provider, |url| {
            output::say(&format!(
                "Sign in at this address, in a browser on this computer:\n{url}"
            ));
            if crate::cli::ask::is_possible() {
                open::that_detached(url.as_str()).ok();
            }
        });
        let sign_in = SignIn::new(&credential.origin, provider.clone(), tokens.await?);
        store.lock().and_then(|_lock| store.write(&sign_in))?;
        output::say(&format!(
            "Signed in. notedock adds the token to the requests of `{name}` to {}.",
            credential.origin
        ));
        Ok(ExitCode::SUCCESS)
    }

    /// The earlier one counts only while no other endpoint is named, as its secret must go nowhere else.
    async fn provider(mut self, earlier: Option<Provider>) -> Result<Provider> {
        if let Some(issuer) = &self.issuer {
            let metadata = oauth::published_metadata(issuer)
                .await
                .with_context(|| format!("cannot use the issuer {issuer}"))?;
            [self.authorize_url, self.token_url] = ["authorization_endpoint", "token_endpoint"]
                .map(|key| metadata[key].as_str().map(String::from));
        }
        let secret = |variable: String| {
            std::env::var(&variable).with_context(|| format!("the variable {variable} is not set"))
        };
        let client_secret = self.client_secret_env.map(secret).transpose()?;
        let mut provider = match (self.authorize_url, self.token_url, self.client_id, earlier) {
            (None, None, None, Some(earlier)) => earlier,
            (Some(authorize_url), Some(token_url), Some(client_id), _) => Provider {
                authorize_url,
                token_url,
                client_id,
                client_secret: None,
                scopes: vec![],
                port: 0,
            },
            _ => bail!(
                "give --client-id, and either --issuer or both --authorize-url and --token-url"
            ),
        };
        provider.client_secret = client_secret.or(provider.client_secret);
        provider.port = self.port.unwrap_or(provider.port);
        if !self.scopes.is_empty() {
            provider.scopes = self.scopes;
        }
        for url in [&provider.authorize_url, &provider.token_url] {
            ensure!(
                Url::parse(url).is_ok_and(|url| net::is_secure(&url)),
                "{url} is not an https:// URL. Plain HTTP is only for loopback"
            );
        }
        Ok(provider)
    }
}
