//! The lines that a test run prints, and its exit code.

use crate::{cli::output, text::one_line};
use std::process::ExitCode;

#[derive(Default)]
pub struct Report {
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Report {
    /// A check passes if it has no faults.
    pub fn check(&mut self, name: &str, faults: Vec<String>) {
        if faults.is_empty() {
            self.passed += 1;
            show("ok", name, &[]);
        } else {
            self.failed += 1;
            show("FAIL", name, &faults);
        }
    }

    pub fn skip(&mut self, name: &str, why: String) {
        self.skipped += 1;
        show("skip", name, &[why]);
    }

    pub fn finish(self) -> ExitCode {
        let skipped = match self.skipped {
            0 => String::new(),
            count => format!(", {count} skipped"),
        };
        output::say(&format!(
            "\n{} passed, {} failed{skipped}",
            self.passed, self.failed
        ));
        ExitCode::from(u8::from(self.failed > 0))
    }
}

/// Details quote the plugin, so a bar keeps them from posing as results.
fn show(verdict: &str, name: &str, details: &[String]) {
    output::say(&format!("{verdict:<4}  {}", one_line(name)));
    for line in details.iter().flat_map(|detail| detail.lines()) {
        output::say(&format!("    | {line}"));
    }
}
