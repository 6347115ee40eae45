//! The lines that a test run prints, and its exit code.

use crate::text::one_line;
use std::process::ExitCode;

pub struct Report {
    print: fn(&str),
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Report {
    pub fn new(print: fn(&str)) -> Self {
        Self {
            print,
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
