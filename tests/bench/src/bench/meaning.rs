//! Search by meaning: the speed of embedding, and the time and memory of a search with a model.

use super::{
    Bench,
    search::{PASSES, Searches, scan},
    servers::{MCPVAULT, Notedock, work_folder},
    table::{self, Target},
    vault::Vault,
};
use crate::{
    inputs::{self, queries},
    process::output,
    stats::median,
};
use anyhow::{Context, Result};
use serde_json::Value;
use std::{
    fs,
    path::Path,
    process::Command,
    thread,
    time::{Duration, Instant},
};

/// 256 tokens of the default model's.
const SENTENCE: (&str, usize) = ("다음 주까지 배포 일정을 확정하고 담당자에게 알린다. ", 18);
const PASSAGES: usize = 100;

pub fn embedding(bench: &Bench, model: &Path) -> Result<()> {
    let home = work_folder("home-embedding")?;
    fs::write(home.join("config.toml"), "")?;
    let run = |passages: usize| {
        fs::write(
            home.join("lines"),
            (SENTENCE.0.repeat(SENTENCE.1) + "\n").repeat(passages),
        )?;
        let mut command = Command::new(&bench.binary);
        inputs::confine(&mut command, &home);
        command
            .args(["model", "embed", "--model"])
            .arg(model)
            .stdin(fs::File::open(home.join("lines"))?);
        let started = Instant::now();
        let printed = output(&mut command)?;
        let first: Value = serde_json::from_str(printed.lines().next().unwrap_or_default())?;
        anyhow::Ok((
            started.elapsed().as_secs_f64(),
            first["tokens"].as_f64().context("no tokens")?,
        ))
    };
    // The first run takes the time to load the model.
    let ((loading, _), (all, tokens)) = (run(1)?, run(1 + PASSAGES)?);
    let ours = PASSAGES as f64 * tokens / (all - loading);
    let (measure, rate) = ("Embedding on one core", |rate: f64| {
        format!("{rate:.0} tokens a second")
    });
    let Some(peer) = &bench.embedding_peer else {
        table::row([measure, &rate(ours), "", ""], None);
        return Ok(());
    };
    let printed = output(Command::new("sh").args(["-c", peer]))?;
    let theirs = printed.lines().find_map(|line| {
        line.strip_prefix("int8: ")?
            .split(' ')
            .next()?
            .parse::<f64>()
            .ok()
    });
    let theirs =
        theirs.context("--embedding-peer printed no line that starts with `int8: ` and a rate")?;
    let cells = [
        measure,
        &rate(ours),
        &format!("onnxruntime {}", rate(theirs)),
        &format!("{:.2}×", ours / theirs),
    ];
    table::row(cells, Some(("≥ 0.6×".into(), ours >= 0.6 * theirs)));
    Ok(())
}

pub fn search(bench: &Bench, model: &Path) -> Result<()> {
    let ((server, passages), queries) =
        (with_made_up_vectors(bench, &bench.vault, model)?, queries());
    let large = bench
        .large
        .as_ref()
        .map(|large| with_made_up_vectors(bench, large, model))
        .transpose()?;
    let mut clients = vec![];
    for server in [&server]
        .into_iter()
        .chain(large.iter().map(|(server, _)| server))
    {
        let mut client = server.start()?;
        client.search("start")?;
        clients.push((client, Searches::default()));
    }
    let (mut mcpvault, mut scans) = (MCPVAULT.start(&bench.vault.path)?, vec![]);
    for pass in 0..PASSES {
        for (client, searches) in &mut clients {
            searches.run(client, &queries)?;
        }
        for query in queries.iter().skip(pass).step_by(PASSES) {
            scans.push(scan(&bench.vault.path, query)?);
        }
        for query in queries
            .iter()
            .skip(pass)
            .step_by(if bench.quick { 30 } else { 2 * PASSES })
        {
            mcpvault.search(query)?;
        }
    }
    let (client, searches) = clients.remove(0);
    let small = median(&searches.finish("with a model")?);
    let measure = format!("A fused search of {passages} passages, median");
    table::times(
        &measure,
        small,
        ("one ripgrep scan", median(&scans)),
        Target::AtMost(1.0),
    );
    let theirs = ("mcpvault", mcpvault.process.status("VmHWM")?);
    table::sizes(
        "Peak memory with a model",
        client.process.status("VmHWM")?,
        theirs,
        Target::AtMost(1.0),
    );
    let (ticks, switches) = client.process.activity(Duration::from_secs(10))?;
    table::row(
        [
            "Idle for 10 s, with a model",
            &format!("{ticks} ticks of 10 ms, {switches} context switches"),
            "",
            "",
        ],
        None,
    );
    if let (Some((_, searches)), Some((_, many))) = (clients.pop(), large) {
        let (measure, ours) = (
            format!("A fused search of {many} passages, median"),
            median(&searches.finish("large")?),
        );
        table::times(
            &measure,
            ours,
            (&format!("{passages} passages"), small),
            if many <= 310_000 {
                Target::AtMost(5.0)
            } else {
                Target::Unset
            },
        );
    }

    let (sides, mut seconds) = ([server, bench.warm(&bench.vault)?], [vec![], vec![]]);
    for _ in 0..15 {
        for (server, seconds) in sides.iter().zip(&mut seconds) {
            let mut client = server.start()?;
            client.tools()?;
            seconds.push(client.age());
        }
    }
    let without = ("without", median(&seconds[1]));
    table::times(
        "Warm start, to `tools/list`, with a model",
        median(&seconds[0]),
        without,
        Target::Unset,
    );
    Ok(())
}

/// A search costs the same whatever the vectors are, and real ones take long to make. Also gives
/// the number of passages.
fn with_made_up_vectors(bench: &Bench, vault: &Vault, model: &Path) -> Result<(Notedock, usize)> {
    let path = Value::from(model.to_str().context("the model's path is not UTF-8")?);
    let config = format!("model = {path}\n{}", Notedock::notes_entry(&vault.path)?);
    let server = Notedock::new(
        &bench.binary,
        &format!("home-meaning-{}", vault.key),
        &config,
    )?;
    let mut client = server.start()?;
    client.search("project")?;
    let stores = server.home.join("state/cache/vectors/models");
    let store = fs::read_dir(stores)?
        .next()
        .context("the model has no store")??
        .path()
        .join("cache.sqlite");
    let sql = |sql: &str| {
        output(
            Command::new("sqlite3")
                .args(["-cmd", ".timeout 60000"])
                .arg(&store)
                .arg(sql),
        )
    };
    // A server lists all passages before it embeds the first.
    while sql("SELECT count(*) FROM vectors")?.trim() == "0" {
        thread::sleep(Duration::from_millis(500));
    }
    drop(client);
    let passages = sql("INSERT OR IGNORE INTO vectors
         SELECT hash, randomblob((SELECT length(vector) FROM vectors)) FROM passages GROUP BY hash;
         SELECT count(*) FROM passages")?;
    Ok((server, passages.trim().parse()?))
}
