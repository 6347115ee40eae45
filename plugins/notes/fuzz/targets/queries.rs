//! Fuzzes search queries.

#![no_main]

#[path = "../../tests/logic/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|input: &[u8]| invariants::fuzz("queries", input));
