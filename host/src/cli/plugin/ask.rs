//! Questions to the operator at a terminal.

use super::{
    grant::{Grant, placeholder},
    inspect::in_words,
};
use crate::{cli::output, scope::Need};
use anyhow::{Result, ensure};
use std::{
    io::{IsTerminal, Write, stderr, stdin},
    path::PathBuf,
};

pub fn is_possible() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

fn line(question: &str) -> Result<String> {
    write!(stderr(), "{question} ")?;
    let mut answer = String::new();
    let read = stdin().read_line(&mut answer)?;
    ensure!(read > 0, "there was no answer, and nothing was changed");
    Ok(answer.trim().into())
}

pub fn confirm(question: &str) -> Result<bool> {
    let answer = line(&format!("{question} [y/N]"))?.to_lowercase();
    Ok(answer == "y" || answer == "yes")
}

/// Enter alone grants nothing, so a plugin's suggestion is never taken by accident.
pub fn grant(need: &Need, protected: &[PathBuf]) -> Result<Option<Grant>> {
    output::note(&format!("\n{}", in_words(need)));
    let Some(form) = placeholder(need) else {
        return Ok(confirm("  Allow it?")?.then_some(Grant::Ask));
    };
    let or = if need.kind == "secret" {
        " or file:PATH"
    } else {
        ""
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
