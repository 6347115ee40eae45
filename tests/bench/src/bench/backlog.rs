//! The memory that large answers take when they pile up, or could be kept.

use super::{
    Bench,
    servers::{Notedock, work_folder},
    table::{self, Target},
};
use crate::{http::Era, soak::Site, stats::megabytes};
use anyhow::Result;
use serde_json::json;
use std::{fs, time::Duration};

const UNREAD: usize = 1000;
const OVER_HTTP: usize = 300;
const MOST_MEMORY: f64 = 250e6;

fn large_note() -> String {
    "A line of a note that takes a megabyte in all....\n".repeat(20_000)
}

pub fn unread(bench: &Bench) -> Result<()> {
    let vault = work_folder("large-note")?;
    fs::write(vault.join("large.md"), large_note())?;
    let notedock = Notedock::new(
        &bench.binary,
        "home-large-note",
        &Notedock::notes_entry(&vault)?,
    )?;
    let mut client = notedock.warmed()?.start()?;
    for _ in 0..UNREAD {
        client.send("resources/read", json!({"uri": "note://large"}))?;
    }
    while client.process.activity(Duration::from_secs(1))?.0 > 0.0 {}
    for _ in 0..UNREAD {
        client.next_result()?;
    }
    let peak = client.process.status("VmHWM")?;
    let goal = (format!("< {}", megabytes(MOST_MEMORY)), peak < MOST_MEMORY);
    table::row(
        [
            "Peak memory, with 1,000 reads of 1 MB left unread",
            &megabytes(peak),
            "",
            "",
        ],
        Some(goal),
    );
    Ok(())
}

pub fn in_a_session(bench: &Bench) -> Result<()> {
    let peak = |era| {
        let site = Site::start(&bench.binary, Duration::from_secs(600))?;
        fs::write(site.path("vault/large.md"), large_note())?;
        let mut client = site.connect(era)?;
        // The peak of the first indexing is no part of this.
        client.call("search_notes", json!({"query": "megabyte"}))??;
        site.process.reset_peak()?;
        for _ in 0..OVER_HTTP {
            client.request("resources/read", json!({"uri": "note://large"}))??;
        }
        site.process.status("VmHWM")
    };
    let stateless = ("a stateless client", peak(Era::Stateless)?);
    table::sizes(
        "Peak memory, with 300 reads of 1 MB in one HTTP session",
        peak(Era::Sessions)?,
        stateless,
        Target::AtMost(2.0),
    );
    Ok(())
}
