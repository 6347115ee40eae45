//! Changes made behind the server's back, to notes, the config and plugins. Each must take effect.

use super::site::{self, Site};
use crate::http::{Client, Era};
use crate::inputs::{plugin, replace};
use anyhow::{Result, ensure};
use serde_json::json;
use std::{
    fs, thread,
    time::{Duration, Instant},
};

const PATIENCE: Duration = Duration::from_secs(30);

pub fn eventually(what: &str, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !holds()? {
        ensure!(
            started.elapsed() < PATIENCE,
            "{what} did not show within {PATIENCE:?}"
        );
        thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

pub fn finds(client: &mut Client, word: &str, id: &str) -> Result<bool> {
    let answer = client.call("search_notes", json!({"query": word}))??;
    Ok(answer["hits"][0]["id"] == id)
}

/// Saves and deletes notes for as long as the load goes on. Gives the number saved.
pub fn edit_notes(site: &Site, goes_on: impl Fn() -> bool) -> Result<usize> {
    let (mut client, mut edits) = (site.connect(Era::Sessions)?, 0);
    let mut random = fastrand::Rng::with_seed(1);
    let file = |n: usize| site.path(&format!("vault/outside/{}.md", n % 20));
    while goes_on() {
        let word = format!("outside{edits}x");
        replace(&file(edits), site::prose(&mut random) + &word)?;
        if edits >= 10 {
            fs::remove_file(file(edits - 10))?;
        }
        let id = format!("outside/{}", edits % 20);
        eventually("an outside edit", || finds(&mut client, &word, &id))?;
        edits += 1;
        thread::sleep(Duration::from_millis(100));
    }
    Ok(edits)
}

/// Changes the config and the plugins' files in turn. Gives the number of rounds.
pub fn reload(site: &Site, goes_on: impl Fn() -> bool) -> Result<usize> {
    let (mut client, mut generation) = (site.connect(Era::Stateless)?, 0);
    while goes_on() {
        generation += 1;
        replace(&site.path("config.toml"), site::config(generation))?;
        eventually("a changed config", || {
            let setting = client.call("setting", json!({}))??;
            Ok(setting["value"].as_str() == Some(&generation.to_string()))
        })?;
        thread::sleep(Duration::from_secs(2));

        // `echo` gets new code while it is called. `swapped` changes its tools, which shows the reload.
        replace(&site.path("echo.wasm"), plugin("echo", generation)?)?;
        let (fixture, tool) =
            [("echo", "swapped_echo"), ("probe", "swapped_ping")][generation as usize % 2];
        replace(&site.path("swapped.wasm"), plugin(fixture, 0)?)?;
        eventually("a changed plugin", || {
            let list = client.request("tools/list", json!({}))??;
            let mut tools = list["tools"].as_array().into_iter().flatten();
            Ok(tools.any(|one| one["name"] == tool))
        })?;
        thread::sleep(Duration::from_secs(2));
    }
    Ok(generation as usize)
}
