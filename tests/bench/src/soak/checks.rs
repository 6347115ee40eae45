//! What must hold once the load has ended. Each check gives a summary, or says what went wrong.

use super::{
    load::Append,
    outside::{eventually, finds},
    site::{JOURNALS, Site},
};
use crate::http::Era;
use crate::process::TICKS_A_SECOND;
use anyhow::{Result, ensure};
use serde_json::json;
use std::{
    collections::{BTreeMap, HashMap},
    fs, thread,
    time::{Duration, Instant},
};

/// Fails with the commonest of `faults`, if there are any.
pub fn none_of(faults: &[String]) -> Result<String> {
    let mut counts = BTreeMap::<String, usize>::new();
    for fault in faults {
        let alike = fault
            .chars()
            .map(|c| if c.is_ascii_digit() { '#' } else { c });
        *counts.entry(alike.take(240).collect()).or_default() += 1;
    }
    let mut counts: Vec<_> = counts
        .into_iter()
        .map(|(fault, count)| (count, fault))
        .collect();
    counts.sort();
    let commonest = counts.iter().rev().take(5);
    let lines: String = commonest
        .map(|(count, fault)| format!("\n    {count} × {fault}"))
        .collect();
    ensure!(faults.is_empty(), "{} in all{lines}", faults.len());
    Ok("none".into())
}

/// An acknowledged append is in its file once. One that was cancelled or failed is there once at most.
pub fn appends_landed(site: &Site, appends: &[Append]) -> Result<String> {
    let mut found = HashMap::<(usize, String), usize>::new();
    for journal in 0..JOURNALS {
        let text = fs::read_to_string(site.path(&format!("vault/journals/{journal}.md")))?;
        for word in text.split_whitespace() {
            *found.entry((journal, word.into())).or_default() += 1;
        }
    }
    let faults = appends.iter().filter_map(|append| {
        let fault = match found.get(&(append.journal, append.word.clone())) {
            None if append.acknowledged => "is missing",
            Some(2..) => "is repeated",
            _ => return None,
        };
        Some(format!("{} {fault}", append.word))
    });
    none_of(&faults.collect::<Vec<_>>())?;

    let acknowledged = appends.iter().filter(|append| append.acknowledged);
    let mut client = site.connect(Era::Stateless)?;
    let latest: HashMap<_, _> = (acknowledged.clone())
        .map(|one| (one.journal, &one.word))
        .collect();
    for (journal, word) in latest {
        let id = format!("journals/{journal}");
        eventually("an append, in search,", || finds(&mut client, word, &id))?;
    }
    Ok(format!("{}, each in its note once", acknowledged.count()))
}

/// A cancelled sleep that lived on would hold its plugin's slots, and cancelled SQL would use CPU.
pub fn cancelled_calls_ended(site: &Site, cancelled: usize) -> Result<String> {
    const PERIOD: Duration = Duration::from_secs(2);
    let started = Instant::now();
    site.connect(Era::Stateless)?.call("ping", json!({}))??;
    let waited = started.elapsed();
    ensure!(
        waited < PERIOD,
        "the sleeping plugin took {waited:.1?} to answer"
    );
    thread::sleep(PERIOD);
    let (ticks, _) = site.process.activity(PERIOD)?;
    let percent = 100.0 * ticks / TICKS_A_SECOND / PERIOD.as_secs_f64();
    let summary = format!("{cancelled}; the server then used {percent:.1}% of a core");
    ensure!(percent < 5.0, "{summary}");
    Ok(summary)
}
