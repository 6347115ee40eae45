//! `serve`: MCP over stdio or HTTP.

use super::{
    Options,
    output::{self, Waiting},
};
use crate::{dispatch::Dispatcher, mcp, platform, runtime::Purpose, text};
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
  notedock connect claude-desktop      (or claude-code, vscode, cursor, codex, gemini)
To try it without a client, press Ctrl-C and run these, with the same flags:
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
        let dispatcher = options.start(Purpose::Server)?;
        let history = dispatcher.registry.runtime.services.history.clone();
        let left_open = history.clone();
        tokio::task::spawn_blocking(move || left_open.recover_abandoned(&[]));
        if let Some(address) = &self.http {
            let listener = mcp::http::bind(&dispatcher, address).await?;
            let address = listener.local_addr()?;
            let config = dispatcher.registry.now().config.clone();
            if address.ip().is_unspecified()
                && config.http.hosts.is_empty()
                && config.oauth.is_none()
            {
                tracing::warn!(
                    "requests for any host but localhost are refused. Name yours in the config's `http.hosts`."
                );
            }
            if stderr().is_terminal() {
                introduce(&dispatcher).await;
            }
            let ready = || output::note(&format!("notedock is listening on http://{address}/mcp"));
            mcp::http::serve(dispatcher.clone(), listener, ready).await?;
        } else {
            if stdin().is_terminal() {
                introduce(&dispatcher).await;
                output::note(BY_HAND);
            }
            let mut terminate = platform::terminations()?;
            tokio::select! {
                () = mcp::stdio::serve(dispatcher.clone()) => {}
                _ = terminate.recv() => {}
            }
        }
        history.close().await;
        dispatcher.close();
        Ok(ExitCode::SUCCESS)
    }
}

async fn introduce(dispatcher: &Arc<Dispatcher>) {
    let snapshot = Waiting::new()
        .on(Some(dispatcher), None, dispatcher.registry.loaded())
        .await;
    for plugin in &snapshot.plugins {
        let tools = counted(plugin.listings.tools.len(), "tool");
        let prompts = counted(plugin.listings.prompts.len(), "prompt");
        let reach = plugin
            .entry
            .reach()
            .iter()
            .map(|grant| format!(", {grant}"))
            .collect::<String>();
        output::note(&text::one_line(&format!(
            "loaded {}: {tools}, {prompts}{reach}",
            plugin.name()
        )));
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
