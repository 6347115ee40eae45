//! The rows of the Markdown table, and the lines under it that say what was measured on what.

use super::servers::{FILESYSTEM, MCPVAULT};
use crate::{process::output, stats};
use std::{fs, process::Command};

pub const HEAD: &str =
    "| Measure | notedock | Against | Ratio | Target | Result |\n|---|---|---|---|---|---|";

/// What notedock's figure may be, against the other.
#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    /// The other's figure divided by this, or less.
    OneIn(f64),
    Unset,
}

pub fn times(measure: &str, ours: f64, (name, theirs): (&str, f64), target: Target) {
    compare(measure, ours, (name, theirs), target, stats::time);
}

pub fn sizes(measure: &str, ours: f64, (name, theirs): (&str, f64), target: Target) {
    compare(measure, ours, (name, theirs), target, stats::megabytes);
}

fn compare(measure: &str, ours: f64, other: (&str, f64), target: Target, unit: fn(f64) -> String) {
    let (name, theirs) = other;
    let times = format!("{:.2}×", ours / theirs);
    let (ratio, goal) = match target {
        Target::AtMost(most) => (times, Some((format!("≤ {most}×"), ours <= theirs * most))),
        Target::OneIn(part) => (
            format!("1/{:.1}", theirs / ours),
            Some((format!("≤ 1/{part}"), ours * part <= theirs)),
        ),
        Target::Unset => (times, None),
    };
    let against = format!("{name} {}", unit(theirs));
    row([measure, &unit(ours), &against, &ratio], goal);
}

/// `goal` is the target in words, and whether it is met.
pub fn row(cells: [&str; 4], goal: Option<(String, bool)>) {
    let (target, result) = match &goal {
        Some((target, true)) => (target.as_str(), "met"),
        Some((target, false)) => (target.as_str(), "**missed**"),
        None => ("", ""),
    };
    println!("| {} | {target} | {result} |", cells.join(" | "));
}

fn system(file: &str) -> String {
    fs::read_to_string(format!("/proc/{file}")).unwrap_or_default()
}

pub fn load() -> String {
    system("loadavg").split(' ').take(1).collect()
}

pub fn hardware() -> String {
    let value = |file: &str, key: &str| {
        let text = system(file);
        let line = text.lines().find(|line| line.starts_with(key))?;
        Some(line.split_once(':')?.1.trim().to_string())
    };
    let cpu = value("cpuinfo", "model name").unwrap_or(std::env::consts::ARCH.into());
    let kibibytes = value("meminfo", "MemTotal")
        .and_then(|total| total.trim_end_matches(" kB").parse::<f64>().ok());
    format!(
        "{cpu}, {} cores, {:.0} GiB of memory, Linux {}",
        std::thread::available_parallelism().map_or(1, usize::from),
        kibibytes.unwrap_or(f64::NAN) / f64::from(1 << 20),
        system("sys/kernel/osrelease").trim(),
    )
}

pub fn peers() -> String {
    let programs = [("node", 0), ("rg", 1), ("sqlite3", 0)].map(|(program, word)| {
        let text = output(Command::new(program).arg("--version")).unwrap_or_default();
        let version = text.split_whitespace().nth(word).unwrap_or("missing");
        format!("{program} {version}")
    });
    let packages = [MCPVAULT, FILESYSTEM].map(|one| format!("{} {}", one.name, one.version));
    format!("{}, {}", packages.join(", "), programs.join(", "))
}
