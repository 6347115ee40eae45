//! Samples of the server's memory, threads and file descriptors, and whether they level off.

use crate::{process::Process, stats::median};
use anyhow::Result;
use std::{thread, time::Duration};

const INTERVAL: Duration = Duration::from_millis(100);
/// A shorter run is mostly warming up.
const FEWEST_SAMPLES: usize = 200;
/// The growth that still counts as level, beside each series' own slack.
const ALLOWANCE: f64 = 1.1;

pub struct Series {
    pub name: &'static str,
    /// About what the calls under way at one moment can differ by.
    slack: f64,
    samples: Vec<f64>,
}

pub fn sample(process: &Process, goes_on: impl Fn() -> bool) -> Result<[Series; 3]> {
    let names = [
        ("Memory in MB", 5.0),
        ("Threads", 4.0),
        ("File descriptors", 8.0),
    ];
    let mut all = names.map(|(name, slack)| Series {
        name,
        slack,
        samples: vec![],
    });
    while goes_on() {
        let now = [
            process.status("VmRSS")? / 1e6,
            process.status("Threads")?,
            process.descriptors()?,
        ];
        for (series, value) in all.iter_mut().zip(now) {
            series.samples.push(value);
        }
        thread::sleep(INTERVAL);
    }
    Ok(all)
}

impl Series {
    /// The median of each fifth of the run.
    pub fn fifths(&self) -> [f64; 5] {
        let edge = |fifth: usize| fifth * self.samples.len() / 5;
        std::array::from_fn(|fifth| median(&self.samples[edge(fifth)..edge(fifth + 1)]))
    }

    /// Whether the last fifth is about the second or third, or `None` if the run was too short to say.
    pub fn levels_off(&self) -> Option<bool> {
        let [_, second, third, _, last] = self.fifths();
        let ceiling = second.max(third) * ALLOWANCE + self.slack;
        (self.samples.len() >= FEWEST_SAMPLES).then_some(last <= ceiling)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn levels_off(count: u32, value: fn(f64) -> f64) -> Option<bool> {
        let samples = (0..count).map(f64::from).map(value).collect();
        Series {
            name: "",
            slack: 5.0,
            samples,
        }
        .levels_off()
    }

    #[test]
    fn steady_growth_is_told_from_warming_up() {
        assert_eq!(levels_off(1000, |n| 50.0 + n.min(250.0)), Some(true));
        assert_eq!(levels_off(1000, |n| 50.0 + n / 10.0), Some(false));
        assert_eq!(levels_off(20, |_| 50.0), None);
    }
}
