//! Search time against mcpvault and ripgrep, and the memory that the searches take.

use super::{
    Bench,
    client::Client,
    servers::MCPVAULT,
    table::{self, Target},
};
use crate::{
    inputs::queries,
    stats::{median, percentile, time},
};
use anyhow::{Context, Result, ensure};
use std::{collections::BTreeMap, path::Path, process::Command, time::Instant};

pub const PASSES: usize = 3;

const PHRASES: [&str; 5] = [
    "\"of the\"",
    "\"in the\"",
    "\"you can use\"",
    "\"할 수 있다\"",
    "\"open source\"",
];
const REGEXES: [&str; 5] = [
    r"/\bplugin\b/",
    r"/\d{4}-\d\d-\d\d/",
    r"/\b\w+ization\b/",
    "/프로젝트|오픈소스/",
    r"/^#+ .*\?$/",
];
const PLACES: [&str; 3] = [
    "line:(open source)",
    "section:(license project)",
    "match-case:GitHub",
];

/// The searches that one server has answered.
#[derive(Default)]
pub struct Searches {
    by_query: BTreeMap<&'static str, Vec<f64>>,
    empty: usize,
}

impl Searches {
    pub fn run(&mut self, client: &mut Client, queries: &[&'static str]) -> Result<()> {
        for query in queries {
            let (hits, seconds) = client.search(query)?;
            self.by_query.entry(query).or_default().push(seconds);
            self.empty += usize::from(hits == 0);
        }
        Ok(())
    }

    /// Every search's seconds, unless so many found nothing that they would say little.
    pub fn finish(self, name: &str) -> Result<Vec<f64>> {
        let all: Vec<f64> = self.by_query.values().flatten().copied().collect();
        let summary = format!(
            "{name}: {} of {} searches found nothing",
            self.empty,
            all.len()
        );
        ensure!(
            self.empty * 2 < all.len(),
            "{summary}. Use a vault that suits tests/bench/queries.txt."
        );
        let medians = self.by_query.iter();
        let mut medians: Vec<_> = medians.map(|(query, own)| (median(own), query)).collect();
        medians.sort_by(|a, b| b.0.total_cmp(&a.0));
        eprintln!("{summary}. The slowest:");
        for (seconds, query) in medians.iter().take(3) {
            eprintln!("  {:>9}  {query}", time(*seconds));
        }
        Ok(all)
    }
}

/// The least that ripgrep can do for a query: name the files that hold it as it is, in any case.
pub fn scan(vault: &Path, query: &str) -> Result<f64> {
    let mut ripgrep = Command::new("rg");
    ripgrep.args(["--no-config", "--no-ignore", "-ilF", "--", query]);
    let started = Instant::now();
    let ran = (ripgrep.arg(vault).output()).context("cannot run rg. Install ripgrep.")?;
    let seconds = started.elapsed().as_secs_f64();
    let why = String::from_utf8_lossy(&ran.stderr);
    ensure!(matches!(ran.status.code(), Some(0 | 1)), "rg failed: {why}");
    Ok(seconds)
}

pub fn against_peers(bench: &Bench) -> Result<()> {
    let (vault, queries) = (&bench.vault.path, queries());
    let mut notedock = bench.warm(&bench.vault)?.start()?;
    let mut mcpvault = MCPVAULT.start(vault)?;
    // A first search belongs to the start.
    notedock.search("start")?;
    mcpvault.search("start")?;

    let (mut ours, mut theirs, mut scans) = (Searches::default(), Searches::default(), vec![]);
    for pass in 0..PASSES {
        ours.run(&mut notedock, &queries)?;
        // The peers take one pass between them all, so that every side meets the same noise.
        let share = queries.iter().copied().skip(pass).step_by(PASSES);
        for query in share.clone() {
            scans.push(scan(vault, query)?);
        }
        let share: Vec<_> = share.step_by(if bench.quick { 10 } else { 1 }).collect();
        theirs.run(&mut mcpvault, &share)?;
    }
    let (ours, theirs) = (ours.finish("notedock")?, theirs.finish("mcpvault")?);

    let (middle, ripgrep) = (median(&ours), ("one ripgrep scan", median(&scans)));
    let peer = ("mcpvault", median(&theirs));
    table::times("Search, median", middle, peer, Target::OneIn(650.0));
    table::times("Search, median", middle, ripgrep, Target::OneIn(8.0));
    let slow = percentile(&ours, 0.95);
    table::times(
        "Search, 95th percentile",
        slow,
        ripgrep,
        Target::AtMost(1.0),
    );
    table::sizes(
        "Peak memory, warm, after the searches",
        notedock.process.status("VmHWM")?,
        ("mcpvault", mcpvault.process.status("VmHWM")?),
        Target::OneIn(8.0),
    );
    Ok(())
}

/// Of each kind of query, the one whose median is slowest.
pub fn operators(bench: &Bench) -> Result<()> {
    let mut notedock = bench.warm(&bench.vault)?.start()?;
    notedock.search("start")?;
    for (measure, queries, target) in [
        (
            "The slowest phrase of common words",
            &PHRASES[..],
            Target::AtMost(0.25),
        ),
        (
            "The slowest regular expression",
            &REGEXES,
            Target::AtMost(5.0),
        ),
        (
            "The slowest of `line:`, `section:` and `match-case:`",
            &PLACES,
            Target::Unset,
        ),
    ] {
        let (mut ours, mut scans) = (Searches::default(), vec![]);
        for _ in 0..2 * PASSES - 1 {
            ours.run(&mut notedock, queries)?;
            for query in crate::inputs::queries().into_iter().step_by(20) {
                scans.push(scan(&bench.vault.path, query)?);
            }
        }
        let slowest = ours
            .by_query
            .values()
            .map(|own| median(own))
            .fold(0.0, f64::max);
        ours.finish(measure)?;
        table::times(
            measure,
            slowest,
            ("one ripgrep scan", median(&scans)),
            target,
        );
    }
    Ok(())
}
