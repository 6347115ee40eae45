//! What the user must still do before a client uses its entry.

use crate::{
    cli::output,
    install::{
        client_config::{ClientConfig, NAME},
        clients::Client,
    },
    text,
};
use serde_json::Value;

impl Client {
    /// `first` comes before the client's own steps.
    pub fn say_steps(self, config: &ClientConfig, first: Option<String>) {
        output::say("The client itself has not been tried. To finish:");
        let own = config.contents();
        for step in first
            .into_iter()
            .chain(self.obstacles(config, &own))
            .chain(self.start(&own))
        {
            output::say(&format!("  - {}", text::one_line(&step)));
        }
    }

    /// The settings that would hide the entry, for this user or in the current folder.
    fn obstacles(self, config: &ClientConfig, own: &Value) -> Vec<String> {
        let folder = std::env::current_dir().unwrap_or_default();
        let project = self
            .project_config(&folder)
            .map(|project| (project.contents(), project.file));
        let mut steps = vec![];
        let local = &own["projects"][&*folder.to_string_lossy()];
        let in_project = project.iter().map(|(all, file)| (all, file));
        for (_, file) in in_project
            .clone()
            .chain([(local, &config.file)])
            .filter(|(all, _)| all[config.section].get(NAME).is_some())
        {
            steps.push(format!("Warning: this folder has its own `{NAME}` in {}, which hides the new entry here. Remove that one.", text::path(file)));
        }
        let has_name = |list: &Value| {
            list.as_array()
                .map(|names| names.iter().any(|name| name == NAME))
        };
        for (all, file) in in_project.chain([(own, &config.file)]) {
            let file = text::path(file);
            if has_name(&all["mcp"]["allowed"]) == Some(false) {
                steps.push(format!(
                    "Warning: `mcp.allowed` in {file} leaves `{NAME}` out. Add it to that list."
                ));
            }
            if has_name(&all["mcp"]["excluded"]) == Some(true) {
                steps.push(format!(
                    "Warning: `mcp.excluded` in {file} has `{NAME}`. Take it off that list."
                ));
            }
        }
        let entry = &own[config.section][NAME];
        if entry["enabled"] == false
            || entry["disabled"] == true
            || has_name(&local["disabledMcpServers"]) == Some(true)
        {
            steps.push(format!(
                "Warning: `{NAME}` is turned off in {}. Turn it on.",
                text::path(&config.file)
            ));
        }
        steps
    }

    fn start(self, own: &Value) -> Vec<String> {
        let steps: &[&str] = match self {
            Self::ClaudeDesktop => &[
                "If Claude Desktop is running, quit it fully, from the menu bar or the tray, and run this command again. While it runs, it can write its old config back. The .mcpb bundle of a package needs no config.",
                "Start Claude Desktop.",
            ],
            Self::Gemini if own["security"]["folderTrust"]["enabled"] != false => &[
                "Restart Gemini CLI, and choose \"Trust folder\" when it asks. In a folder that you have not trusted, it lists every server as disabled.",
            ],
            Self::Vscode => &["Restart VS Code, and trust the server when it asks."],
            _ => &["Restart the client."],
        };
        steps.iter().map(|step| step.to_string()).collect()
    }
}
