//! Questions to the user at a terminal.

use anyhow::{Result, ensure};
use std::io::{IsTerminal, Write, stderr, stdin};

pub fn is_possible() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

pub fn line(question: &str) -> Result<String> {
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
