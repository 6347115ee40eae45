//! `connect`: the config that has an MCP client start notedock.

use super::{Options, output, samples};
use crate::{
    config::{Config, RootsMode},
    install::config_file::path_text,
};
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use serde_json::json;
use std::process::ExitCode;
use toml_edit::{Array, Value};

const MORE: &str = "\
The config goes to standard output, and where to put it to standard error. No file is changed.

Example:
  notedock connect vscode --notes ~/notes --write";

#[derive(Args)]
#[command(after_help = MORE)]
pub struct Connect {
    /// The MCP client
    #[arg(value_enum)]
    client: Client,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Vscode,
    Cursor,
    Codex,
    Gemini,
}

impl Connect {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        // A mistake is far easier to see here than in a client's log.
        let config = options.clone().settle()?.read_config()?;
        let program = std::env::current_exe().context("cannot tell where notedock is")?;
        // Most clients' roots lie away from people's notes, and `serve` would then refuse every call.
        let roots = options
            .roots
            .clone()
            .or_else(|| config.roots.is_none().then(|| "narrow".into()));
        let options = &Options {
            roots,
            ..options.clone()
        };
        let (program, args) = (path_text(&program)?, serve_args(options)?);
        output::note(&format!("{}\n", self.client.place()));
        self.client.print(program, &args);
        for advice in self.client.advice(options, &config, &args) {
            output::note(&format!("\n{advice}"));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn serve_args(options: &Options) -> Result<Vec<&str>> {
    let Options {
        notes,
        write,
        documents,
        sales,
        report_template,
        plugins,
        model,
        config,
        state_dir,
        roots,
        lang,
    } = options;
    let mut args = vec!["serve"];
    for (flag, path) in [
        ("--notes", notes),
        ("--documents", documents),
        ("--sales", sales),
        ("--report-template", report_template),
        ("--plugins", plugins),
        ("--model", model),
        ("--config", config),
        ("--state-dir", state_dir),
    ] {
        if let Some(path) = path {
            args.extend([flag, path_text(path)?]);
        }
    }
    args.extend(write.then_some("--write"));
    for (flag, value) in [("--roots", roots), ("--lang", lang)] {
        args.extend(value.iter().flat_map(|value| [flag, value]));
    }
    Ok(args)
}

impl Client {
    fn place(self) -> &'static str {
        match self {
            Self::ClaudeDesktop if cfg!(target_os = "macos") => {
                "Merge this into ~/Library/Application Support/Claude/claude_desktop_config.json\n\
                 (Settings > Developer > Edit Config), then restart Claude Desktop:"
            }
            Self::ClaudeDesktop => {
                "Merge this into ~/.config/Claude/claude_desktop_config.json\n\
                 (Settings > Developer > Edit Config), then restart Claude Desktop:"
            }
            Self::ClaudeCode => "Run this. Leave out `--scope user` for the current project only:",
            Self::Vscode => {
                "Merge this into the file that the command \"MCP: Open User Configuration\" opens,\n\
                 or into .vscode/mcp.json for one workspace:"
            }
            Self::Cursor => {
                "Merge this into ~/.cursor/mcp.json, or into .cursor/mcp.json for one project:"
            }
            Self::Codex => "Add this to ~/.codex/config.toml:",
            Self::Gemini => {
                "Merge this into ~/.gemini/settings.json, or into .gemini/settings.json for one project:"
            }
        }
    }

    fn print(self, program: &str, args: &[&str]) {
        let plain = json!({"command": program, "args": args});
        let typed = json!({"type": "stdio", "command": program, "args": args});
        let text = match self {
            Self::ClaudeDesktop | Self::Gemini => {
                return output::json(&json!({"mcpServers": {"notedock": plain}}));
            }
            Self::Cursor => return output::json(&json!({"mcpServers": {"notedock": typed}})),
            Self::Vscode => return output::json(&json!({"servers": {"notedock": typed}})),
            Self::ClaudeCode => {
                let words = [program].into_iter().chain(args.iter().copied());
                let words: Vec<_> = words.map(output::shell_word).collect();
                let command = words.join(" ");
                format!("claude mcp add --transport stdio --scope user notedock -- {command}\n")
            }
            // Codex waits 10 s unless told otherwise, and a first start compiles the plugins.
            Self::Codex => format!(
                "[mcp_servers.notedock]\ncommand = {}\nargs = {}\nstartup_timeout_sec = 60\n",
                Value::from(program),
                Array::from_iter(args.iter().copied())
            ),
        };
        output::contents(text.as_bytes());
    }

    fn advice(self, options: &Options, config: &Config, args: &[&str]) -> Vec<String> {
        let mut advice: Vec<String> = vec![];
        let mut grants = config.entries.iter().map(|entry| &entry.grants);
        let sends_project = matches!(
            self,
            Self::ClaudeCode | Self::Vscode | Self::Cursor | Self::Gemini
        );
        if sends_project {
            advice.push(
                match config.roots {
                    Some(RootsMode::Enforce) => ENFORCED,
                    Some(RootsMode::Narrow) | None => NARROWED,
                    Some(RootsMode::Ignore) => IGNORED,
                }
                .into(),
            );
        }
        if samples::are_served(config) {
            advice.push(
                "This serves the built-in samples. Add --notes DIR for your own notes.".into(),
            );
        }
        if grants.any(|all| !all.secrets.is_empty()) {
            advice.push(
                "A client may not pass on your shell's variables. If a secret comes from one, set it\n\
                 under `env` in the client's config, or keep the secret in a file."
                    .into(),
            );
        }
        if options.config.is_none()
            && config.file.exists()
            && std::env::var_os("XDG_CONFIG_HOME").is_some()
        {
            advice.push(format!(
                "A client may not pass on XDG_CONFIG_HOME. To be sure, add --config {}",
                output::shell_word(&config.file.to_string_lossy())
            ));
        }
        if sends_project && args.iter().any(|arg| arg.contains("${")) {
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
