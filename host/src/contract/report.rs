//! The lines that a test run prints, and its exit code.

use crate::text::one_line;
use regex::Regex;
use std::{collections::HashMap, process::ExitCode};

/// Up to this length, saying a fault again is as short as pointing to it.
const SHORT_FAULT: usize = 60;

pub struct Report {
    print: fn(&str),
    /// The faults that were printed, each with its check.
    printed: HashMap<String, String>,
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Report {
    pub fn new(print: fn(&str)) -> Self {
        Self {
            print,
            printed: HashMap::new(),
            passed: 0,
            failed: 0,
            skipped: 0,
        }
    }

    /// Details quote the plugin, so a bar keeps them from posing as results.
    fn show(&self, verdict: &str, name: &str, details: &[String]) {
        (self.print)(&format!("{verdict:<4}  {}", one_line(name)));
        for line in details.iter().flat_map(|detail| detail.lines()) {
            (self.print)(&format!("    | {line}"));
        }
    }

    /// A check passes if it has no faults.
    pub fn check(&mut self, name: &str, faults: Vec<String>) {
        if faults.is_empty() {
            self.passed += 1;
            self.show("ok", name, &[]);
        } else {
            self.failed += 1;
            let once = |fault: String| match self.printed.get(&fault) {
                Some(check) if fault.len() > SHORT_FAULT => {
                    format!("the same fault as under \"{check}\"")
                }
                _ => {
                    self.printed.insert(fault.clone(), one_line(name));
                    fault
                }
            };
            let faults: Vec<_> = faults.into_iter().map(once).collect();
            self.show("FAIL", name, &faults);
        }
    }

    pub fn skip(&mut self, name: &str, why: String) {
        self.skipped += 1;
        self.show("skip", name, &[why]);
    }

    pub fn finish(self) -> ExitCode {
        let skipped = match self.skipped {
            0 => String::new(),
            count => format!(", {count} skipped"),
        };
        (self.print)(&format!(
            "\n{} passed, {} failed{skipped}",
            self.passed, self.failed
        ));
        ExitCode::from(u8::from(self.failed > 0))
    }
}

/// Each subject with its fault. Faults that differ only in their subject, or in what they quote, are
/// said once.
pub fn grouped(faults: impl IntoIterator<Item = (String, String)>) -> Vec<String> {
    let quoted = Regex::new("`[^`]*`").expect("it is valid");
    let mut groups: Vec<(String, String, usize)> = vec![];
    for (subject, why) in faults {
        let kind = quoted
            .replace_all(&why.replace(&subject, ""), "")
            .into_owned();
        match groups.iter_mut().find(|(known, ..)| *known == kind) {
            Some((.., more)) => *more += 1,
            None => groups.push((kind, format!("{subject}: {why}"), 0)),
        }
    }
    let line = |(_, fault, more)| {
        if more == 0 {
            fault
        } else {
            format!("{fault}\nand {more} more like it")
        }
    };
    groups.into_iter().map(line).collect()
}
