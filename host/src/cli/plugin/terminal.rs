//! The installer's way to the operator: standard output, and questions at a terminal.

use crate::{
    cli::{
        ask::{self, confirm, line},
        output::{self, Waiting},
    },
    install::{
        cosign::Key,
        plugin::{Grant, Operator, in_words, placeholder},
    },
    registry::Plugin,
    scope::Need,
};
use anyhow::Result;
use indicatif::ProgressBar;
use std::path::PathBuf;

pub struct Terminal;

impl Operator for Terminal {
    fn say(&self, line: &str) {
        output::say(line);
    }

    fn note(&self, line: &str) {
        output::note(line);
    }

    fn show(&self, plugin: &Plugin, origin: &str, key: Option<&Key>) {
        super::inspect::show(plugin, origin, key);
    }

    fn can_answer(&self) -> bool {
        ask::is_possible()
    }

    fn confirm(&self, question: &str) -> Result<bool> {
        confirm(question)
    }

    fn download_bar(&self) -> ProgressBar {
        output::download_bar()
    }

    async fn wait_for_compiler<T>(&self, work: impl Future<Output = T>) -> T {
        Waiting::new().on(None, None, work).await
    }

    /// Enter alone grants nothing, so a plugin's suggestion is never taken by accident.
    fn choose_grant(&self, need: &Need, protected: &[PathBuf]) -> Result<Option<Grant>> {
        output::note(&format!("\n{}", in_words(need)));
        let Some(form) = placeholder(need) else {
            return Ok(confirm("  Allow it?")?.then(|| Grant::as_asked(need)));
        };
        let or = match need.kind.as_str() {
            "secret" => " or file:PATH",
            "credential" => ", file:PATH or login",
            _ => "",
        };
        loop {
            let answer = line(&format!("  {form}{or}, or Enter for none:"))?;
            if answer.is_empty() {
                return Ok(None);
            }
            match Grant::parse(need, Some(&answer), protected) {
                Ok(Grant::Folder { path, .. }) if need.writes => {
                    let write = confirm("  Let it write there too?")?;
                    return Ok(Some(Grant::Folder { path, write }));
                }
                Ok(grant) => return Ok(Some(grant)),
                Err(error) => output::note(&format!("  {error:#}")),
            }
        }
    }
}
