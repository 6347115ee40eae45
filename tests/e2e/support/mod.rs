//! What the tests share: a scratch world, and an MCP client for both eras.

mod client;
mod files_site;
mod model;
mod system;
mod world;

pub use client::{Client, Profile, Wire};
pub use files_site::{FilesSite, raw_answer};
pub use system::*;
pub use world::{Server, World, fixture};

use std::time::{Duration, Instant};

pub const OLDEST: &str = "2024-11-05";
pub const SESSIONS: &str = "2025-11-25";
pub const STATELESS: &str = "2026-07-28";
pub const ERAS: [&str; 2] = [SESSIONS, STATELESS];

/// Only a hang takes this long. No test asserts speed.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Config that leaves the bundled plugins out.
pub const NO_BUNDLED: &str =
    "[plugins]\nnotes.enabled = false\nsales.enabled = false\nsummaries.enabled = false\n";

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "this never came true: {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "`{part}` is in:\n{text}");
}

/// One text field of each item in an array.
#[track_caller]
pub fn column(items: &serde_json::Value, key: &str) -> Vec<String> {
    let items = items
        .as_array()
        .unwrap_or_else(|| panic!("not an array: {items}"));
    items
        .iter()
        .map(|item| item[key].as_str().unwrap().into())
        .collect()
}

/// Config for a token for every plugin, whose text is `NAME-secret`. `keys` are its further lines.
pub fn token_for(name: &str, keys: &str) -> String {
    use sha2::{Digest, Sha256};
    let hash = hex::encode(Sha256::digest(format!("{name}-secret")));
    format!("\n[tokens.{name}]\nsha256 = '{hash}'\nplugins = ['*']\n{keys}\n")
}
