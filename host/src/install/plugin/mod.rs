//! Adds, updates and removes the entries of plugins in the config.
//!
//! The [`Installer`] carries out an [`Installation`]: it obtains the file from a [`Location`], loads it
//! with no grants, turns the [`GrantRequest`] into [`Grant`]s, and writes the entry. Whatever a person
//! must see or decide on the way goes through the [`Operator`].

mod entries;
mod grant;
mod installation;
mod location;
mod record;
mod request;
mod rollback;

pub use grant::{Grant, in_words, placeholder};
pub use installation::Installation;
pub use location::{Location, entry_named, signer};
pub use request::GrantRequest;

use super::cosign::Key;
use crate::{
    config::{self, Entry, Limits, Origin},
    registry::Plugin,
    runtime::{Purpose, Runtime},
    scope::Need,
    text,
};
use anyhow::{Result, anyhow};
use indicatif::ProgressBar;
use std::path::PathBuf;

/// The person who installs a plugin.
pub trait Operator {
    fn say(&self, line: &str);
    /// A remark beside the result.
    fn note(&self, line: &str);
    /// Shows all that a plugin offers and needs.
    fn show(&self, plugin: &Plugin, origin: &str, key: Option<&Key>);
    fn can_answer(&self) -> bool;
    fn confirm(&self, question: &str) -> Result<bool>;
    /// `protected` are notedock's own files, which no grant would reach.
    fn choose_grant(&self, need: &Need, protected: &[PathBuf]) -> Result<Option<Grant>>;
    fn download_bar(&self) -> ProgressBar;
    async fn wait_for_compiler<T>(&self, work: impl Future<Output = T>) -> T;
}

pub struct Installer<O> {
    pub config_file: PathBuf,
    pub state_dir: PathBuf,
    /// The config's limits, with which a file is compiled and loaded.
    pub limits: Limits,
    pub operator: O,
}

impl<O: Operator> Installer<O> {
    /// Loads a file with no grants, to see what it offers. Only its author gets a backtrace's many lines.
    pub async fn preview(&self, origin: Origin, shown: &str, for_author: bool) -> Result<Plugin> {
        self.preview_in(&self.runtime()?, origin, shown, for_author)
            .await
    }

    fn runtime(&self) -> Result<Runtime> {
        Runtime::new(&self.state_dir, Purpose::Command)
    }

    async fn preview_in(
        &self,
        runtime: &Runtime,
        origin: Origin,
        shown: &str,
        for_author: bool,
    ) -> Result<Plugin> {
        let entry = Entry::new(&config::name_of(shown.as_ref()), origin, self.limits);
        let plugin = self
            .operator
            .wait_for_compiler(Plugin::preview(runtime, &entry));
        plugin.await.map_err(|error| {
            let why = match format!("{error:#}") {
                why if for_author => why.replace('\n', "\n    | "),
                why => text::one_line(&text::clip(&why, 1000)),
            };
            anyhow!("{shown} does not load: {why}")
        })
    }
}

/// A path as the operator typed it.
fn typed_path(text: &str) -> std::io::Result<PathBuf> {
    std::path::absolute(config::expand_home(text.as_ref()))
}
