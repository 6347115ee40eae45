//! Prints a client's entry, and what that client's users should know.

use crate::{
    cli::{Options, output},
    config::{Config, RootsMode},
    install::clients::Client,
    platform, text,
};
use anyhow::Result;
use serde_json::{Value, json};

impl Client {
    pub fn print(self, entry: &Value) -> Result<()> {
        let config = self.config()?;
        output::note(&match self {
            Self::ClaudeCode => "Run this, or add --install. Leave out `--scope user` for the current project only:\n".into(),
            _ => format!("Merge this into {}, or add --install:\n", text::path(&config.file)),
        });
        match (self, entry["args"].as_array()) {
            (Self::ClaudeCode, Some(args)) => {
                let words = platform::shell_words(
                    [&entry["command"]]
                        .into_iter()
                        .chain(args)
                        .filter_map(Value::as_str),
                );
                output::contents(
                    format!("claude mcp add --transport stdio --scope user notedock -- {words}\n")
                        .as_bytes(),
                );
            }
            (Self::ClaudeCode, None) => {
                let json = platform::shell_words([entry.to_string()]);
                output::contents(
                    format!("claude mcp add-json --scope user notedock {json}\n").as_bytes(),
                );
            }
            (Self::Codex, _) => output::contents(config.edit_toml("", Some(entry))?.as_bytes()),
            _ => output::json(&json!({config.section: {"notedock": entry}})),
        }
        Ok(())
    }

    fn sends_project(self) -> bool {
        matches!(
            self,
            Self::ClaudeCode | Self::Vscode | Self::Cursor | Self::Gemini
        )
    }

    pub fn advise_on_shared_server(self) {
        if self.sends_project() {
            output::note(
                "\nRoots: this client sends the open project as its root, which the trial did not. If calls are refused\n\
                 for that reason, ask the operator to start the server with --roots narrow.",
            );
        }
    }

    pub fn advise(self, options: &Options, config: &Config, args: &[&str]) {
        for advice in self.advice(options, config, args) {
            output::note(&format!("\n{advice}"));
        }
    }

    fn advice(self, options: &Options, config: &Config, args: &[&str]) -> Vec<String> {
        let mut advice: Vec<String> = vec![];
        let mut grants = config.entries.iter().map(|entry| &entry.grants);
        if self.sends_project() {
            advice.push(
                match config.roots {
                    Some(RootsMode::Enforce) => ENFORCED,
                    Some(RootsMode::Narrow) | None => NARROWED,
                    Some(RootsMode::Ignore) => IGNORED,
                }
                .into(),
            );
        }
        match self {
            Self::Vscode => advice.push("In a workspace's .vscode/mcp.json, a server gets only that folder as its root.".into()),
            Self::Codex => advice.push("Codex fails to list more than 2,048 resources, and each note is one. The tools do not depend on that.".into()),
            Self::ClaudeDesktop if config.roots == Some(RootsMode::Enforce) => advice.push("Claude Desktop can send an empty list of roots, which under `enforce` leaves nothing in reach. --roots narrow does not.".into()),
            _ => {}
        }
        if grants.any(|all| !all.secrets.is_empty()) {
            advice.push(
                "A client may not pass on your shell's variables. If a secret comes from one, set it\n\
                 under `env` in the client's config, or keep the secret in a file."
                    .into(),
            );
        }
        if options.config.is_none() && std::env::var_os("XDG_CONFIG_HOME").is_some() {
            advice.push(format!(
                "A client may not pass on XDG_CONFIG_HOME. If you write {} later, run this command again.",
                text::path(&config.file)
            ));
        }
        if self.sends_project() && args.iter().any(|arg| arg.contains("${")) {
            advice.push(
                "This client takes `${` in a path for a variable. Name a link to it instead."
                    .into(),
            );
        }
        advice
    }
}

const ENFORCED: &str = "\
Roots: this client sends the open project as its root, and plugins reach only what is both granted
and under a root. Notes that lie outside the project are then out of reach. Choose one:
  - Keep this, and add the notes folder to the workspace (in Claude Code, /add-dir) when you want it.
  - Run this command again with --roots narrow, so that only a project inside the notes limits them.";

const NARROWED: &str = "\
Roots: this client sends the open project as its root. With --roots narrow, a project inside your notes
limits the assistant to that part, and any other leaves them all in reach. With --roots enforce, only
what lies under a root would be, and with --roots ignore, roots would never matter.";

const IGNORED: &str = "\
Roots: this client sends the open project as its root, but roots are ignored, so all that is granted
is in reach from every project. With --roots enforce, only what lies under a root would be.";
