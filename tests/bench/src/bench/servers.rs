//! The servers that are measured, and the folders under `target/bench` where they keep their state.

use super::{client::Client, vault::Vault};
use crate::{
    inputs::{self, in_checkout},
    process::output,
};
use anyhow::{Context, Result};
use serde_json::Value;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

pub struct Package {
    pub name: &'static str,
    pub version: &'static str,
    script: &'static str,
}

pub const MCPVAULT: Package = Package {
    name: "@bitbonsai/mcpvault",
    version: "0.16.0",
    script: "dist/server.js",
};

pub const FILESYSTEM: Package = Package {
    name: "@modelcontextprotocol/server-filesystem",
    version: "2026.8.31",
    script: "dist/index.js",
};

pub fn work_folder(name: &str) -> Result<PathBuf> {
    let folder = in_checkout("target/bench").join(name);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

impl Package {
    /// Starts the server on a folder, installing it first if need be.
    pub fn start(&self, folder: &Path) -> Result<Client> {
        let peers = work_folder("peers")?;
        let package = peers.join("node_modules").join(self.name);
        let manifest = fs::read(package.join("package.json")).unwrap_or_default();
        let manifest: Value = serde_json::from_slice(&manifest).unwrap_or_default();
        if manifest["version"] != self.version {
            let pinned = format!("{}@{}", self.name, self.version);
            eprintln!("installing {pinned}");
            let mut npm = Command::new("npm");
            npm.args(["install", "--no-audit", "--no-fund", "--ignore-scripts"]);
            output(npm.args(["--save-exact", &pinned, "--prefix"]).arg(&peers))?;
        }
        let mut node = Command::new("node");
        node.arg(package.join(self.script)).arg(folder);
        Client::start(node)
    }
}

pub fn native_echo() -> Result<Client> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("native-echo");
    Client::start(command)
}

/// notedock with a config and a state folder. The state outlives the run, so the next starts warm.
pub struct Notedock {
    binary: PathBuf,
    pub home: PathBuf,
}

impl Notedock {
    pub fn new(binary: &Path, name: &str, config: &str) -> Result<Self> {
        let home = work_folder(name)?;
        fs::write(home.join("config.toml"), config)?;
        let binary = binary.into();
        Ok(Self { binary, home })
    }

    /// A config entry that grants a vault, read-only.
    pub fn notes_entry(vault: &Path) -> Result<String> {
        let path = Value::from(vault.to_str().context("the vault's path is not UTF-8")?);
        Ok(format!(
            "[plugins.notes]\nbundled = \"notes\"\nfolders.vault = {{ path = {path} }}\n"
        ))
    }

    pub fn on(binary: &Path, vault: &Vault) -> Result<Self> {
        let name = format!("home-{}", vault.key);
        Self::new(binary, &name, &Self::notes_entry(&vault.path)?)
    }

    pub fn command(&self, name: &str) -> Command {
        let mut command = Command::new(&self.binary);
        inputs::confine(&mut command, &self.home);
        command.arg(name);
        command
    }

    pub fn start(&self) -> Result<Client> {
        Client::start(self.command("serve"))
    }

    /// Compiles the plugins and indexes the vault, in a process that is then gone.
    pub fn warmed(self) -> Result<Self> {
        output(&mut self.command("index"))?;
        Ok(self)
    }

    /// Forgets the compiled plugins and the index.
    pub fn reset(&self) -> Result<()> {
        let state = self.home.join("state");
        if state.exists() {
            fs::remove_dir_all(state)?;
        }
        Ok(())
    }

    /// Forgets the index, and has the plugins compiled.
    pub fn reset_index(&self) -> Result<()> {
        self.reset()?;
        let config = self.home.join("config.toml");
        let own = fs::read(&config)?;
        fs::write(&config, Self::notes_entry(&work_folder("empty")?)?)?;
        self.start()?.tools()?;
        Ok(fs::write(config, own)?)
    }
}
