//! The MCP clients that `connect` knows: where each keeps its servers, and what an entry looks like.

use super::client_config::ClientConfig;
use crate::platform;
use anyhow::{Context, Result};
use clap::ValueEnum;
use etcetera::BaseStrategy;
use serde_json::{Value, json};
use std::path::PathBuf;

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

    pub fn entry(self, program: &str, args: &[&str]) -> Value {
        match self {
            Self::ClaudeDesktop | Self::Gemini => json!({"command": program, "args": args}),
            Self::Codex => {
                json!({"command": program, "args": args, "startup_timeout_sec": CODEX_START_SECONDS})
            }
            _ => json!({"type": "stdio", "command": program, "args": args}),
        }
    }
}
