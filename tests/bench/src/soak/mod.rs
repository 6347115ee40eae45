//! `soak`: runs the load on a fresh server, without and then with a looping plugin, and reports.

mod checks;
mod load;
mod outside;
mod site;
mod usage;

use crate::{
    bench::hardware,
    http::Era,
    inputs::existing,
    stats::{median, percentile, time},
};
use anyhow::{Result, anyhow};
use clap::{Args, value_parser};
use load::Tally;
use serde_json::json;
pub use site::Site;
use std::{
    path::PathBuf,
    process::ExitCode,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    thread::{self, ScopedJoinHandle},
    time::{Duration, Instant},
};

#[derive(Args)]
pub struct Options {
    /// The notedock binary, built in release
    notedock: PathBuf,
    /// Calls in each of the two runs
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(100..=2_000_000))]
    calls: u32,
    /// Clients, half of each protocol era
    #[arg(long, default_value_t = 32, value_parser = value_parser!(u64).range(2..=256))]
    clients: u64,
    /// A run that takes longer is stopped, and fails
    #[arg(long, default_value_t = 15, value_parser = value_parser!(u64).range(1..=240))]
    max_minutes: u64,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let passed = [soak(options, false)?, soak(options, true)?];
    println!("Hardware: {}, shared with the clients.", hardware());
    Ok(match passed {
        [true, true] => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    })
}

fn joined<T>(thread: ScopedJoinHandle<T>) -> Result<T> {
    thread.join().map_err(|_| anyhow!("a thread panicked"))
}

/// One run. Says whether every check passed.
fn soak(options: &Options, looping: bool) -> Result<bool> {
    println!(
        "## {} the looping plugin\n",
        if looping { "With" } else { "Without" }
    );
    let (calls, limit) = (
        options.calls as usize,
        Duration::from_secs(options.max_minutes * 60),
    );
    let site = &Site::start(
        &existing(&options.notedock)?,
        limit + Duration::from_secs(300),
    )?;
    let mut first = site.connect(Era::Sessions)?;
    first.request("tools/list", json!({}))??;
    first.call("list_notes", json!({"limit": 1}))??;

    let (handed_out, running, started) =
        (AtomicUsize::new(0), AtomicBool::new(true), Instant::now());
    let goes_on = || running.load(Relaxed);
    let next = || {
        let number = (started.elapsed() < limit).then(|| handed_out.fetch_add(1, Relaxed));
        number.filter(|number| *number < calls)
    };
    thread::scope(|scope| {
        let usage = scope.spawn(|| usage::sample(&site.process, goes_on));
        let edits = scope.spawn(|| outside::edit_notes(site, goes_on));
        let reloads = scope.spawn(|| outside::reload(site, goes_on));
        let loops = looping.then(|| scope.spawn(|| load::keep_looping(site, goes_on)));
        let seats =
            (0..options.clients).map(|seat| scope.spawn(move || load::run(site, seat, next)));
        let tallies: Vec<_> = seats.collect::<Vec<_>>().into_iter().map(joined).collect();
        let seconds = started.elapsed().as_secs_f64();
        running.store(false, Relaxed);
        let tallies = tallies.into_iter().collect::<Result<Vec<_>>>()?;
        let tally = tallies.into_iter().fold(Tally::default(), Tally::merge);
        print_speed(&tally, seconds, options.clients);

        let count = |thread| -> Result<String> {
            joined::<Result<usize>>(thread)?.map(|count| count.to_string())
        };
        let made = handed_out.load(Relaxed).min(calls);
        let mut checks = vec![
            (
                "Calls made",
                verdict(made == calls, format!("{made} of {calls}")),
            ),
            ("Requests lost", checks::none_of(&tally.lost)),
            ("Errors and wrong answers", checks::none_of(&tally.wrong)),
            ("Outside edits found by search", count(edits)),
            ("Reloads of the config and of plugins", count(reloads)),
        ];
        checks.extend(loops.map(|loops| ("Loops stopped at the time limit", count(loops))));
        checks.push((
            "Acknowledged appends",
            checks::appends_landed(site, &tally.appends),
        ));
        checks.push((
            "Cancelled calls",
            checks::cancelled_calls_ended(site, tally.cancelled),
        ));
        match joined(usage)? {
            Ok(all) => checks.extend(all.iter().map(|series| (series.name, trend(series)))),
            Err(error) => checks.push(("The server's life", Err(error))),
        }
        Ok(print_checks(&checks, site))
    })
}

fn verdict(passed: bool, summary: String) -> Result<String> {
    if passed {
        Ok(summary)
    } else {
        Err(anyhow!(summary))
    }
}

fn trend(series: &usage::Series) -> Result<String> {
    let fifths = series
        .fifths()
        .map(|value| format!("{value:.0}"))
        .join(", ");
    let (passed, word) = match series.levels_off() {
        Some(true) => (true, "level"),
        Some(false) => (false, "still growing"),
        None => (true, "not judged, as the run was too short"),
    };
    verdict(passed, format!("{fifths} by fifths of the run; {word}"))
}

fn print_speed(tally: &Tally, seconds: f64, clients: u64) {
    let all: Vec<f64> = tally.seconds.values().flatten().copied().collect();
    let rate = all.len() as f64 / seconds;
    println!("{rate:.0} answers a second to {clients} clients, for {seconds:.0} s.\n");
    println!("| Call | Answers | Median | 99th percentile | Slowest |\n|---|---|---|---|---|");
    for (kind, own) in tally.seconds.iter().chain([(&"All", &all)]) {
        let times = [median(own), percentile(own, 0.99), percentile(own, 1.0)].map(time);
        println!("| {kind} | {} | {} |", own.len(), times.join(" | "));
    }
    println!();
}

fn print_checks(checks: &[(&str, Result<String>)], site: &Site) -> bool {
    for (name, outcome) in checks {
        match outcome {
            Ok(summary) => println!("- {name}: {summary}"),
            Err(error) => println!("- **FAILED** {name}: {error:#}"),
        }
    }
    println!();
    let passed = checks.iter().all(|(_, outcome)| outcome.is_ok());
    if !passed {
        let log = site.process.log();
        let lines: Vec<_> = log.lines().collect();
        let end = lines[lines.len().saturating_sub(15)..].join("\n");
        eprintln!("The end of the server's log:\n{end}\n");
    }
    passed
}
