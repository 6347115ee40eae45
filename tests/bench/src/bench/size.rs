//! How indexing, searching and following an edit grow with the vault.

use super::{
    Bench,
    client::Client,
    search::{PASSES, Searches},
    servers::Notedock,
    start::Starts,
    table::{self, Target},
    vault::Vault,
};
use crate::{
    inputs::{queries, replace},
    stats::{median, percentile, time},
};
use anyhow::{Result, ensure};
use std::{
    fs, thread,
    time::{Duration, Instant},
};

const EDITS: usize = 15;
/// How much slower than in the small vault an edit may show, and still count as independent of size.
const EDIT_ALLOWANCE: f64 = 1.5;

/// The row's name for a measure of the large vault, and the name of the small one.
fn labels(bench: &Bench, large: &Vault) -> (impl Fn(&str) -> String, String) {
    let (large, small) = (large.notes.len(), bench.vault.notes.len());
    let measure = move |name: &str| format!("{name}, {large} notes");
    (measure, format!("{small} notes"))
}

pub fn index(bench: &Bench, large: &Vault) -> Result<()> {
    let index = |vault: &Vault| -> Result<(f64, f64)> {
        let notedock = Notedock::on(&bench.binary, vault)?;
        notedock.reset_index()?;
        let mut client = notedock.start()?;
        Ok((client.age_when_indexed()?, client.process.status("VmHWM")?))
    };
    let (before, (seconds, peak), after) =
        (index(&bench.vault)?, index(large)?, index(&bench.vault)?);
    let (measure, small) = labels(bench, large);
    let mean = (small.as_str(), before.0.midpoint(after.0));
    table::times(&measure("Indexing"), seconds, mean, Target::AtMost(12.0));
    let mean = (small.as_str(), before.1.midpoint(after.1));
    table::sizes(
        &measure("Peak memory while indexing"),
        peak,
        mean,
        Target::AtMost(2.0),
    );
    Ok(())
}

pub fn search(bench: &Bench, large: &Vault) -> Result<()> {
    let servers = (bench.warm(&bench.vault)?, bench.warm(large)?);
    let (mut few_starts, mut many_starts) = (Starts::default(), Starts::default());
    let mut few = few_starts.add(servers.0.start()?)?;
    let mut many = many_starts.add(servers.1.start()?)?;
    let (mut in_few, mut in_many) = (Searches::default(), Searches::default());
    for _ in 0..PASSES {
        in_few.run(&mut few, &queries())?;
        in_many.run(&mut many, &queries())?;
    }
    let (measure, small) = labels(bench, large);
    let (in_few, in_many) = (in_few.finish(&small)?, in_many.finish(&measure("Search"))?);
    for (name, share, target) in [
        ("Search, median", 0.5, Target::AtMost(5.0)),
        ("Search, 95th percentile", 0.95, Target::Unset),
    ] {
        let base = (small.as_str(), percentile(&in_few, share));
        table::times(&measure(name), percentile(&in_many, share), base, target);
    }
    table::sizes(
        &measure("Peak memory, warm"),
        many.process.status("VmHWM")?,
        (&small, few.process.status("VmHWM")?),
        Target::AtMost(2.0),
    );
    table::times(
        &measure("Warm start, to the first search result"),
        median(&many_starts.searched),
        (&small, median(&few_starts.searched)),
        Target::Unset,
    );
    Ok(())
}

/// A server on a copy of a vault.
struct Edited<'a> {
    original: &'a Vault,
    copy: Vault,
    client: Client,
    seconds: Vec<f64>,
}

impl<'a> Edited<'a> {
    fn start(bench: &Bench, original: &'a Vault) -> Result<Self> {
        let copy = original.copy("copy", |_, text| text)?;
        let mut client = bench.warm(&copy)?.start()?;
        client.search("start")?;
        Ok(Self {
            original,
            copy,
            client,
            seconds: vec![],
        })
    }

    /// Adds a new word to a note, and searches until it is found.
    fn edit(&mut self, round: usize) -> Result<()> {
        let note = &self.copy.notes[round * self.copy.notes.len() / EDITS];
        let word: String = (0..16).map(|_| fastrand::lowercase()).collect();
        let mut text = fs::read(self.original.path.join(note))?;
        text.extend(format!("\n{word}\n").bytes());
        ensure!(
            self.client.search(&word)?.0 == 0,
            "{word} is found before it is written"
        );
        // Edits that come close together are merged, which is not what one edit meets.
        thread::sleep(Duration::from_millis(150));
        replace(&self.copy.path.join(note), text)?;
        let saved = Instant::now();
        while self.client.search(&word)?.0 == 0 {
            let late = saved.elapsed() > Duration::from_secs(30);
            ensure!(!late, "an edit of {} never showed", note.display());
            thread::sleep(Duration::from_millis(1));
        }
        self.seconds.push(saved.elapsed().as_secs_f64());
        Ok(())
    }
}

pub fn edit(bench: &Bench) -> Result<()> {
    const NAME: &str = "One note edited, until search shows it";
    let vaults = [&bench.vault].into_iter().chain(&bench.large);
    let servers = vaults.map(|vault| Edited::start(bench, vault));
    let mut servers = servers.collect::<Result<Vec<_>>>()?;
    for round in 0..EDITS {
        servers.iter_mut().try_for_each(|one| one.edit(round))?;
    }
    let in_few = median(&servers[0].seconds);
    match servers.get(1) {
        Some(many) => {
            let (measure, small) = labels(bench, many.original);
            let target = Target::AtMost(EDIT_ALLOWANCE);
            table::times(
                &measure(NAME),
                median(&many.seconds),
                (&small, in_few),
                target,
            );
        }
        None => table::row([NAME, &time(in_few), "", ""], None),
    }
    Ok(())
}
