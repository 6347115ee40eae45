//! `plugin`: the commands that work on one plugin's file.

mod add;
mod inspect;
mod list;
mod login;
mod new;
mod remove;
mod terminal;
mod test;
mod update;

use super::{
    Options,
    output::{self, Waiting},
};
use crate::{
    install::plugin::{GrantRequest, Installation, Installer},
    runtime::Purpose,
    text::one_line,
};
use anyhow::Result;
use clap::{Args, Subcommand};
use std::process::ExitCode;
use terminal::Terminal;

#[derive(Subcommand)]
pub enum Command {
    /// Write a small working plugin in Rust, Python or JavaScript
    New(new::New),
    /// Show what a plugin offers and needs, and its hash. It is granted nothing
    Inspect(inspect::Inspect),
    /// Run a plugin against the contract, and against a file of cases. Exits with 1 on a failure
    Test(test::Test),
    /// Put a plugin in the config with its grants, pinned to its hash
    Add(add::Add),
    /// Get a plugin's new version, show what differs, and pass its grants on
    Update(update::Update),
    /// Sign in to a service, so that the plugin's requests carry your token
    Login(login::Login),
    /// Go back to the version that the last update replaced
    Rollback {
        /// The entry's name
        name: String,
    },
    /// Show each plugin's origin, signer and state
    List(list::List),
    /// Take a plugin and its grants out of the config. A file of your own stays
    Remove(remove::Remove),
}

impl Command {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        match self {
            Self::New(new) => new.run(),
            Self::Inspect(inspect) => inspect.run(&options).await,
            Self::Test(test) => test.run(options).await,
            Self::Add(add) => add.run(options).await,
            Self::Update(update) => update.run(options).await,
            Self::Rollback { name } => {
                installer(&options, None)?.roll_back(&name).await?;
                Ok(ExitCode::SUCCESS)
            }
            Self::Login(login) => login.run(&options).await,
            Self::List(list) => list.run(options).await,
            Self::Remove(remove) => remove.run(&options),
        }
    }
}

#[derive(Args, Clone)]
struct GrantFlags {
    /// Grant a need: a folder (read-only), a database file, an origin, a setting's text, or a secret
    /// as env:VARIABLE or file:PATH. A credential is such a secret, or `login`. elicitation, sampling and roots take no value
    #[arg(long, value_name = "NEED[=VALUE]")]
    grant: Vec<String>,
    /// Let it write to a folder too
    #[arg(long, value_name = "NEED[=FOLDER]")]
    grant_write: Vec<String>,
}

impl From<GrantFlags> for GrantRequest {
    fn from(GrantFlags { grant, grant_write }: GrantFlags) -> Self {
        Self { grant, grant_write }
    }
}

/// It has the limits of the entry `name`, if there is one. A config with a mistake leaves the defaults.
fn installer(options: &Options, name: Option<&str>) -> Result<Installer<Terminal>> {
    let limits = options.read_config().map(|config| {
        let entry = config
            .entries
            .iter()
            .find(|entry| Some(&*entry.name) == name);
        entry.map_or(config.limits, |entry| entry.limits)
    });
    Ok(Installer {
        limits: limits.unwrap_or_default(),
        config_file: options.config_file()?,
        state_dir: options.state_dir()?,
        operator: Terminal,
    })
}

/// Installs, and then loads the config as a server would, since a clash with another plugin shows only then.
async fn install(options: Options, installation: Installation) -> Result<()> {
    let (before, name) = (options.read_config()?, installation.name.clone());
    if !installer(&options, Some(&name))?
        .install(installation, &before)
        .await?
    {
        return Ok(());
    }
    let dispatcher = options.start(Purpose::Command)?;
    let waiting = Waiting::new();
    let snapshot = waiting
        .on(Some(&dispatcher), None, dispatcher.registry.loaded())
        .await;
    let mut warnings = vec![];
    match snapshot.plugins.iter().find(|plugin| plugin.name() == name) {
        Some(plugin) => warnings.extend(snapshot.warnings(plugin)),
        None => {
            let problem = snapshot.problems.iter().find(|one| one.entry.name == name);
            let why = problem.map_or("its entry has `enabled = false`", |one| &one.why);
            warnings.push(format!("it is not offered yet: {why}"));
        }
    }
    for warning in warnings {
        output::note(&format!("warning: {}", one_line(&warning)));
    }
    if crate::launch::samples::are_served(&before)
        && !crate::launch::samples::are_served(&snapshot.config)
    {
        output::note(
            "The built-in samples are off now. `samples = true` in the config keeps them.",
        );
    }
    Ok(())
}
