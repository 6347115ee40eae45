//! The time from starting a server to its first answers, against mcpvault.

use super::{
    Bench,
    client::Client,
    servers::{MCPVAULT, Notedock},
    table::{self, Target},
};
use crate::stats::median;
use anyhow::{Result, ensure};

/// Seconds from the start to each answer, over several starts.
#[derive(Default)]
pub struct Starts {
    pub initialized: Vec<f64>,
    pub listed: Vec<f64>,
    pub searched: Vec<f64>,
}

impl Starts {
    /// Takes a server that has just started through to its first search result.
    pub fn add(&mut self, mut client: Client) -> Result<Client> {
        self.initialized.push(client.age());
        let tools = client.tools()?;
        self.listed.push(client.age());
        ensure!(
            tools.iter().any(|tool| tool == "search_notes"),
            "the first list lacks search_notes: {}",
            client.process.log()
        );
        let (hits, _) = client.search("license")?;
        self.searched.push(client.age());
        ensure!(hits > 0, "the first search found no note with `license`");
        Ok(client)
    }
}

pub fn warm(bench: &Bench) -> Result<()> {
    let notedock = bench.warm(&bench.vault)?;
    let (mut ours, mut theirs) = (Starts::default(), Starts::default());
    for _ in 0..if bench.quick { 1 } else { 5 } {
        theirs.add(MCPVAULT.start(&bench.vault.path)?)?;
        for _ in 0..3 {
            ours.add(notedock.start()?)?;
        }
    }
    for (measure, ours, theirs) in [
        ("Warm start, to `tools/list`", ours.listed, theirs.listed),
        (
            "Warm start, to the first search result",
            ours.searched,
            theirs.searched,
        ),
    ] {
        let peer = ("mcpvault", median(&theirs));
        table::times(measure, median(&ours), peer, Target::OneIn(10.0));
    }
    Ok(())
}

pub fn first_index(bench: &Bench) -> Result<()> {
    let notedock = Notedock::on(&bench.binary, &bench.vault)?;
    let (mut ours, mut theirs) = (Starts::default(), Starts::default());
    let mut whole = vec![];
    for _ in 0..if bench.quick { 1 } else { 3 } {
        notedock.reset_index()?;
        theirs.add(MCPVAULT.start(&bench.vault.path)?)?;
        ours.add(notedock.start()?)?;
        notedock.reset_index()?;
        whole.push(notedock.start()?.age_when_indexed()?);
    }
    let (measure, peer) = (
        "First index, to the first search result",
        ("mcpvault", median(&theirs.searched)),
    );
    table::times(measure, median(&ours.searched), peer, Target::AtMost(1.25));
    let measure = "The same for a search that needs the whole index";
    table::times(measure, median(&whole), peer, Target::Unset);
    Ok(())
}

pub fn first(bench: &Bench) -> Result<()> {
    let notedock = Notedock::on(&bench.binary, &bench.vault)?;
    let (mut ours, mut theirs) = (Starts::default(), Starts::default());
    for _ in 0..if bench.quick { 1 } else { 3 } {
        theirs.add(MCPVAULT.start(&bench.vault.path)?)?;
        notedock.reset()?;
        ours.add(notedock.start()?)?;
    }
    table::times(
        "First start ever, to the first search result",
        median(&ours.searched),
        ("mcpvault", median(&theirs.searched)),
        Target::AtMost(4.0),
    );
    // Only a packaged binary has its plugins compiled.
    let peer = ("mcpvault", median(&theirs.listed));
    table::times(
        "First start ever, to `tools/list`",
        median(&ours.listed),
        peer,
        Target::OneIn(10.0),
    );
    let peer = ("mcpvault", median(&theirs.initialized));
    table::times(
        "First start ever, to `initialize`",
        median(&ours.initialized),
        peer,
        Target::OneIn(10.0),
    );
    Ok(())
}
