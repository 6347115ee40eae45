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
use std::path::{Path, PathBuf};

/// The current folder, and in a Git repository those above it up to the top.
fn project_folders() -> Vec<PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    let top = here
        .ancestors()
        .position(|folder| folder.join(".git").exists());
    let folders = here.ancestors().take(top.unwrap_or(0) + 1);
    folders.map(PathBuf::from).collect()
}

fn turned_off(file: &Path) -> String {
    format!(
        "Warning: `{NAME}` is turned off in {}. Turn it on.",
        text::path(file)
    )
}

/// A warning for each list of servers in these settings that keeps the entry from being used.
fn switches(settings: &Value, file: &Path) -> Vec<String> {
    let has_name = |list: &Value| Some(list.as_array()?.iter().any(|name| name == NAME));
    let (mut warnings, shown) = (vec![], text::path(file));
    if has_name(&settings["mcp"]["allowed"]) == Some(false) {
        warnings.push(format!(
            "Warning: `mcp.allowed` in {shown} leaves `{NAME}` out. Add it to that list."
        ));
    }
    if has_name(&settings["mcp"]["excluded"]) == Some(true) {
        warnings.push(format!(
            "Warning: `mcp.excluded` in {shown} has `{NAME}`. Take it off that list."
        ));
    }
    if has_name(&settings["disabledMcpServers"]) == Some(true) {
        warnings.push(turned_off(file));
    }
    warnings
}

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

    /// The settings that would hide the entry, for this user or in the current project.
    fn obstacles(self, config: &ClientConfig, own: &Value) -> Vec<String> {
        let mut steps = switches(own, &config.file);
        for folder in project_folders() {
            let in_file = self.project_config(&folder);
            let in_file = in_file.map(|project| (project.contents(), project.file));
            // Claude Code keeps some of a project's settings in the user's own file.
            let mut projects = own["projects"].as_object().into_iter().flatten();
            let in_own = projects.find(|(path, _)| Path::new(path) == folder);
            let in_own = in_own.map(|(_, all)| (all.clone(), config.file.clone()));
            for (all, file) in in_file.into_iter().chain(in_own) {
                if all[config.section].get(NAME).is_some() {
                    steps.push(format!(
                        "Warning: the folder {} has its own `{NAME}` in {}, which hides the new entry there. Remove that one.",
                        text::path(&folder),
                        text::path(&file)
                    ));
                }
                steps.extend(switches(&all, &file));
            }
        }
        let entry = &own[config.section][NAME];
        if entry["enabled"] == false || entry["disabled"] == true {
            steps.push(turned_off(&config.file));
        }
        let enablement = ClientConfig {
            file: config.file.with_file_name("mcp-server-enablement.json"),
            ..*config
        };
        if self == Self::Gemini && enablement.contents()[NAME]["enabled"] == false {
            let warning = turned_off(&enablement.file);
            steps.push(format!("{warning} `gemini mcp enable {NAME}` does that."));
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
