//! What both commands feed to notedock: queries, fixture plugins, a sales database, a home.

use crate::process::output;
use anyhow::{Context, Result};
use serde_json::Value;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// The last protocol version with sessions, which every peer speaks.
pub const SESSIONS: &str = "2025-11-25";

pub fn queries() -> Vec<&'static str> {
    let lines = include_str!("../queries.txt").lines();
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect()
}

pub fn in_checkout(relative: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    root.expect("this crate is in tests/bench").join(relative)
}

pub fn existing(path: &Path) -> Result<PathBuf> {
    (path.canonicalize()).with_context(|| format!("cannot open {}", path.display()))
}

/// A fixture plugin with a custom section added, so that each `variant` has a hash of its own.
pub fn plugin(name: &str, variant: u32) -> Result<Vec<u8>> {
    let file = existing(&in_checkout(&format!("tests/fixtures/dist/{name}.wasm")))?;
    let section = [b"\x00\x0c\x07variant".as_slice(), &variant.to_le_bytes()].concat();
    Ok([fs::read(file)?, section].concat())
}

/// Makes the sample sales database, with `orders` orders in place of its own.
pub fn sales_database(file: &Path, orders: u32) -> Result<()> {
    let script = file.with_extension("sql");
    let sample = fs::read_to_string(in_checkout("plugins/dist/sales.sql"))?;
    let more = format!(
        "DELETE FROM orders;
         WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {orders})
         INSERT INTO orders
         SELECT n, 1 + n * 7 % (SELECT count(*) FROM customers),
                1 + n * 31 % 1009 % (SELECT count(*) FROM products),
                1 + n % 9, date('2025-01-01', '+' || (n % 365) || ' days')
         FROM numbers;"
    );
    fs::write(&script, sample + &more)?;
    output(sqlite3(file).stdin(fs::File::open(script)?)).map(drop)
}

/// The sqlite3 shell, without the user's start-up file.
pub fn sqlite3(database: &Path) -> Command {
    let mut command = Command::new("sqlite3");
    command.args(["-init", "/dev/null", "-batch", "-bail"]);
    command.arg(database);
    command
}

/// Replaces a file as an editor saves it: in one step, by rename.
pub fn replace(file: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let draft = file.with_file_name(".draft.tmp");
    fs::write(&draft, contents)?;
    Ok(fs::rename(draft, file)?)
}

/// Gives notedock `home`'s `config.toml` and `state/`, and nothing of the user's.
pub fn confine(command: &mut Command, home: &Path) {
    command.env_clear().env("HOME", home).current_dir(home);
    command.args(["--config", "config.toml", "--state-dir", "state"]);
}

/// The structured content of a tool's result, or else its text.
pub fn tool_answer(mut result: Value) -> Result<Value> {
    let text = result["content"][0]["text"].clone();
    anyhow::ensure!(result["isError"] != true, "tool error: {text}");
    Ok(result
        .get_mut("structuredContent")
        .map_or(text, Value::take))
}
