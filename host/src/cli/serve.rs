//! `serve`: MCP over stdio or HTTP.

use super::{
    Options, list,
    output::{self, Waiting},
};
use crate::{catalog::Catalog, mcp, runtime::Purpose, text};
use anyhow::Result;
use clap::Args;
use std::{
    io::{IsTerminal, stderr, stdin},
    process::ExitCode,
    sync::Arc,
};

const BY_HAND: &str = "\
notedock is waiting for an MCP client on standard input. A client starts it by itself;
this prints the config to give it:
  notedock connect claude-desktop      (or claude-code, vscode, cursor, codex)
To try it without a client, press Ctrl-D and run these, with the same flags:
  notedock list
  notedock call search_notes query=MCP";

#[derive(Args)]
pub struct Serve {
    /// Serve Streamable HTTP at /mcp on this address, such as 127.0.0.1:8787
    #[arg(long, value_name = "ADDR")]
    pub http: Option<String>,
}

impl Serve {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        let catalog = options.start(Purpose::Server)?;
        if let Some(address) = &self.http {
            let listener = mcp::http::bind(&catalog, address).await?;
            let address = listener.local_addr()?;
            if address.ip().is_unspecified() && catalog.now().config.http.hosts.is_empty() {
                tracing::warn!(
                    "requests for any host but localhost are refused. Name yours in the config's `http.hosts`."
                );
            }
            if stderr().is_terminal() {
                introduce(&catalog).await;
            }
            let ready = || output::note(&format!("notedock is listening on http://{address}/mcp"));
            mcp::http::serve(catalog.clone(), listener, ready).await?;
        } else {
            if stdin().is_terminal() {
                introduce(&catalog).await;
                output::note(BY_HAND);
            }
            mcp::stdio::serve(catalog.clone()).await;
        }
        catalog.runtime.services.databases.close();
        Ok(ExitCode::SUCCESS)
    }
}

async fn introduce(catalog: &Arc<Catalog>) {
    let lineup = Waiting::new()
        .on(Some(catalog), None, catalog.settled())
        .await;
    for plugin in &lineup.plugins {
        let tools = counted(plugin.offer.tools.len(), "tool");
        let prompts = counted(plugin.offer.prompts.len(), "prompt");
        let reach = list::reach(&plugin.entry)
            .iter()
            .map(|grant| format!(", {grant}"))
            .collect::<String>();
        output::note(&text::one_line(&format!(
            "loaded {}: {tools}, {prompts}{reach}",
            plugin.name()
        )));
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
