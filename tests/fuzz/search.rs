//! Fuzzes the host's analyser and query parser.

#![no_main]

use notedock::invariants;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    invariants::analysis(&text);
    invariants::query(&text);
});
