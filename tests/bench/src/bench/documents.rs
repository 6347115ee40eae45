//! Reading PDFs, against pdftotext.

use super::{
    Bench,
    client::Client,
    servers::{Notedock, work_folder},
    table::{self, Target},
};
use crate::{
    process::{TICKS_A_SECOND, output},
    stats::{median, megabytes},
};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};
use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

const PASSES: usize = 3;
const COPIES: usize = 4;
const LEAST_SHARE: f64 = 0.98;

/// One first indexing of a folder.
struct Indexing {
    client: Client,
    seconds: f64,
    cpu_seconds: f64,
    peak: f64,
}

pub fn against_pdftotext(bench: &Bench, folder: &Path) -> Result<()> {
    let mut files = vec![];
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        files.extend((path.extension() == Some("pdf".as_ref())).then_some(path));
    }
    ensure!(!files.is_empty(), "{} holds no .pdf file", folder.display());
    output(Command::new("pdftotext").arg("-v"))?;
    let (once, often) = (copies(&files, 1)?, copies(&files, COPIES)?);

    let (mut ours, mut theirs, mut texts) = (vec![], vec![], vec![]);
    for _ in 0..PASSES {
        let started = Instant::now();
        texts = files.iter().map(|file| pdftotext(file)).collect();
        theirs.push(started.elapsed().as_secs_f64());
        let Indexing {
            seconds,
            cpu_seconds,
            peak,
            ..
        } = index(bench, &once)?;
        ours.push([seconds, cpu_seconds, peak]);
    }
    let [seconds, cpu, peak] =
        [0, 1, 2].map(|figure| median(&ours.iter().map(|pass| pass[figure]).collect::<Vec<_>>()));
    let (count, theirs) = (files.len(), ("pdftotext", median(&theirs)));
    table::times(
        &format!("Reading and indexing {count} PDFs"),
        seconds,
        theirs,
        Target::AtMost(3.0),
    );
    table::times(
        "The same in CPU time, over all cores",
        cpu,
        theirs,
        Target::Unset,
    );

    let share = share_found(&mut index(bench, &once)?.client, &texts);
    let goal = (format!("≥ {}%", LEAST_SHARE * 100.0), share >= LEAST_SHARE);
    table::row(
        [
            "pdftotext's words that are found",
            &format!("{:.1}%", share * 100.0),
            "",
            "",
        ],
        Some(goal),
    );
    let measure = format!("Peak memory with {COPIES} times the PDFs");
    table::sizes(
        &measure,
        index(bench, &often)?.peak,
        ("once", peak),
        Target::Unset,
    );
    let bytes: u64 = files.iter().flat_map(fs::metadata).map(|it| it.len()).sum();
    eprintln!("The PDFs take {}", megabytes(bytes as f64));
    Ok(())
}

/// A folder that has the files so many times, as `COPY/NUMBER.pdf`.
fn copies(files: &[PathBuf], times: usize) -> Result<PathBuf> {
    let folder = work_folder(&format!("pdfs-{times}"))?;
    fs::remove_dir_all(&folder)?;
    for copy in 0..times {
        fs::create_dir_all(folder.join(copy.to_string()))?;
        for (number, file) in files.iter().enumerate() {
            fs::copy(file, folder.join(format!("{copy}/{number}.pdf")))?;
        }
    }
    Ok(folder)
}

/// Empty for a file that it cannot read.
fn pdftotext(file: &Path) -> String {
    output(Command::new("pdftotext").arg("-q").arg(file).arg("-")).unwrap_or_default()
}

/// From the start of a server that has the plugin compiled, to its first answer to a search.
fn index(bench: &Bench, folder: &Path) -> Result<Indexing> {
    let start = |folder: &Path| {
        let path = Value::from(folder.to_str().context("the folder's path is not UTF-8")?);
        let config = format!(
            "limits.source_time = '15m'\n[plugins.documents]\nfolders.documents = {path}\n"
        );
        let notedock = Notedock::new(&bench.binary, "home-documents", &config)?;
        let indexes = notedock.home.join("state/cache/data");
        if indexes.exists() {
            fs::remove_dir_all(indexes)?;
        }
        let mut client = notedock.start()?;
        client.tools()?;
        client.call("search", json!({"query": "the"}))?;
        anyhow::Ok(client)
    };
    start(&work_folder("empty")?)?;
    let client = start(folder)?;
    Ok(Indexing {
        seconds: client.age(),
        cpu_seconds: client.process.ticks()? / TICKS_A_SECOND,
        peak: client.process.status("VmHWM")?,
        client,
    })
}

/// Each word counts as often as it occurs. A file that notedock skips has none of its words found.
fn share_found(client: &mut Client, texts: &[String]) -> f64 {
    let (mut found, mut all) = (0, 0);
    for (number, text) in texts.iter().enumerate() {
        let ours = words(&whole_text(client, &format!("doc://0/{number}.pdf")).unwrap_or_default());
        for (word, count) in words(text) {
            found += count.min(ours.get(&word).copied().unwrap_or(0));
            all += count;
        }
    }
    found as f64 / all as f64
}

fn whole_text(client: &mut Client, id: &str) -> Result<String> {
    let (mut text, mut page) = (String::new(), 1);
    loop {
        let (answer, _) = client.call("fetch", json!({"id": id, "page": page}))?;
        text += answer["text"].as_str().unwrap_or_default();
        if answer["pages"] == page {
            return Ok(text);
        }
        page += 1;
    }
}

/// Runs of letters and digits. Chinese and Japanese have no spaces, so each character is a word.
fn words(text: &str) -> HashMap<String, usize> {
    let mut spaced = String::new();
    for character in text.nfkc().flat_map(char::to_lowercase) {
        match character {
            '\u{2e80}'..='\u{9fff}' => spaced.extend([' ', character, ' ']),
            _ => spaced.push(character),
        }
    }
    let mut counts = HashMap::new();
    for word in spaced
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
    {
        *counts.entry(word.into()).or_default() += 1;
    }
    counts
}
