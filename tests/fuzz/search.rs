//! Fuzzes the host's analyser and query parser.

#![no_main]
#![allow(unused, reason = "the engine is included whole")]

#[path = "../../host/src/platform/open_files.rs"]
mod platform;
#[path = "../../host/src/search/mod.rs"]
mod search;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    search::invariants::analysis(&text);
    search::invariants::query(&text);
});
