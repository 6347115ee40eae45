//! `connect --url`: points a client at a shared server.

use super::{Connect, PUT, name_dropped, report, serve_args};
use crate::{
    cli::{Options, output},
    install::{
        clients::TOKEN_VARIABLE,
        trial::{self, Admission},
    },
    net, text,
};
use anyhow::{Context, Result, ensure};
use url::Url;

pub fn parse_url(text: &str) -> Result<Url> {
    let mut url = Url::parse(text).context("write it as https://HOST/mcp")?;
    ensure!(
        net::is_secure(&url),
        "plain HTTP would show the token to others, so it is only for loopback. Use https://"
    );
    ensure!(
        url.username().is_empty() && url.password().is_none(),
        "the URL has a login in it, which the client's config would then hold"
    );
    ensure!(
        url.query().is_none(),
        "the URL has a query, which the server does not read. A token goes in the variable {TOKEN_VARIABLE}"
    );
    if url.path() == "/" {
        url.set_path("/mcp");
    }
    Ok(url)
}

impl Connect {
    pub(super) async fn to_url(&self, url: &Url, options: Options) -> Result<()> {
        let own = Options {
            config: None,
            state_dir: None,
            ..options
        };
        if let Some(flag) = serve_args(&own)?.get(1) {
            anyhow::bail!(
                "{flag} is for a server that the client starts. With --url, the server's operator decides what it serves"
            );
        }
        let token = std::env::var(TOKEN_VARIABLE)
            .ok()
            .filter(|token| !token.trim().is_empty());
        // Clients send the variable as it is.
        ensure!(
            token
                .iter()
                .flat_map(|token| token.chars())
                .all(|c| c.is_ascii_graphic()),
            "{TOKEN_VARIABLE} has a space, a line end or another character that is no part of a token. Set it to the token alone"
        );
        // Before any request, for a client that takes no URL.
        self.client.remote_entry(url.as_str(), false)?;
        let failed = || format!("nothing was changed, as {url} cannot be used");
        let admission = trial::admission(url).await.with_context(failed)?;
        let sends_token =
            admission == Admission::Token || admission == Admission::SignIn && token.is_some();
        let entry = self.client.remote_entry(url.as_str(), sends_token)?;
        let step = match admission {
            _ if sends_token => Some(format!(
                "Put your token in the variable {TOKEN_VARIABLE}, wherever the client is started. The config holds only that name."
            )),
            Admission::SignIn => {
                Some("Sign in when the client asks, or from its list of MCP servers.".into())
            }
            _ => None,
        };
        if !self.install {
            self.client.print(&entry)?;
            step.iter()
                .for_each(|step| output::note(&format!("\n{step}")));
            return Ok(());
        }
        let shown = match token.is_some() || admission == Admission::Open {
            true => trial::over_http(url, token.as_deref().filter(|_| sends_token))
                .await
                .with_context(failed)?,
            false => {
                "The server answers. No call was tried, because you are not let in without a token."
                    .into()
            }
        };
        let file = self.client.config()?;
        let earlier = file.installed().map(|entry| entry.args);
        report(file.set(Some(&entry))?, &file.file, PUT);
        output::say(&text::one_line(&shown));
        self.client.say_steps(&file, step);
        self.client.advise_on_shared_server();
        name_dropped(&earlier.unwrap_or_default(), &[]);
        Ok(())
    }
}
