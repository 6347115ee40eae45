//! The MCP clients that `connect` knows: where each keeps its servers, and what an entry looks like.

use super::client_config::ClientConfig;
use crate::{disk, platform};
use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use etcetera::BaseStrategy;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub const TOKEN_VARIABLE: &str = "NOTEDOCK_TOKEN";
/// Codex waits 10 s unless told otherwise, and a first start compiles the plugins.
const CODEX_START_SECONDS: u32 = 60;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Vscode,
    Cursor,
    Codex,
    Gemini,
}

impl Client {
    /// The user's own, which holds for every project.
    pub fn config(self) -> Result<ClientConfig> {
        let base =
            etcetera::base_strategy::choose_native_strategy().context("there is no home folder")?;
        let home = base.home_dir();
        let application = |name| platform::application_folder(&base, name);
        let moved = |variable| {
            std::env::var_os(variable)
                .filter(|path| !path.is_empty())
                .map(PathBuf::from)
        };
        let (file, section) = match self {
            Self::ClaudeDesktop => (
                application("Claude").join("claude_desktop_config.json"),
                "mcpServers",
            ),
            Self::ClaudeCode => (
                moved("CLAUDE_CONFIG_DIR")
                    .unwrap_or(home.into())
                    .join(".claude.json"),
                "mcpServers",
            ),
            Self::Vscode => (application("Code").join("User").join("mcp.json"), "servers"),
            Self::Cursor => (home.join(".cursor").join("mcp.json"), "mcpServers"),
            Self::Codex => (
                moved("CODEX_HOME")
                    .unwrap_or(home.join(".codex"))
                    .join("config.toml"),
                "mcp_servers",
            ),
            Self::Gemini => (
                moved("GEMINI_CLI_HOME")
                    .unwrap_or(home.into())
                    .join(".gemini")
                    .join("settings.json"),
                "mcpServers",
            ),
        };
        Ok(ClientConfig { file, section })
    }

    /// The config of the project in `folder`, whose entries win over the user's.
    pub fn project_config(self, folder: &Path) -> Option<ClientConfig> {
        let file = match self {
            Self::ClaudeDesktop => return None,
            Self::ClaudeCode => ".mcp.json",
            Self::Vscode => ".vscode/mcp.json",
            Self::Cursor => ".cursor/mcp.json",
            Self::Codex => ".codex/config.toml",
            Self::Gemini => ".gemini/settings.json",
        };
        let (own, file) = (self.config().ok()?, folder.join(file));
        (disk::resolve(&file) != disk::resolve(&own.file)).then_some(ClientConfig { file, ..own })
    }

    /// For a server that the client starts.
    pub fn entry(self, program: &str, args: &[&str]) -> Value {
        match self {
            Self::ClaudeDesktop | Self::Gemini => json!({"command": program, "args": args}),
            Self::Codex => {
                json!({"command": program, "args": args, "startup_timeout_sec": CODEX_START_SECONDS})
            }
            _ => json!({"type": "stdio", "command": program, "args": args}),
        }
    }

    /// For a server over HTTP. It names the variable that has the token, and never holds the token.
    pub fn remote_entry(self, url: &str, sends_token: bool) -> Result<Value> {
        let mut entry = match self {
            Self::ClaudeDesktop => bail!(
                "Claude Desktop's config cannot name a URL. Add {url} under Settings > Connectors instead. \
                 For that, the server must have OAuth and be reachable from the internet"
            ),
            Self::Codex | Self::Cursor => json!({"url": url}),
            _ => json!({"type": "http", "url": url}),
        };
        let header =
            |place: &str| json!({"Authorization": format!("Bearer ${{{place}{TOKEN_VARIABLE}}}")});
        match self {
            _ if !sends_token => {}
            Self::Codex => entry["bearer_token_env_var"] = TOKEN_VARIABLE.into(),
            Self::Vscode | Self::Cursor => entry["headers"] = header("env:"),
            _ => entry["headers"] = header(""),
        }
        Ok(entry)
    }
}
