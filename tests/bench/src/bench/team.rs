//! Fifty people with folders of their own, against one person with the whole vault.

use super::{
    Bench,
    servers::{Notedock, work_folder},
    table::{self, Target},
};
use crate::{
    http::{self, Client, Era},
    inputs::queries,
    process::output,
    stats::median,
};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::{
    fs,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};
use walkdir::WalkDir;

const PEOPLE: usize = 50;
/// The notes are dealt out over this many places. Those that are nobody's own are shared.
const PLACES: usize = 60;

struct Cost {
    indexing: f64,
    search: f64,
    disk: f64,
    /// While it indexes, and after a warm start.
    memory: [f64; 2],
}

pub fn against_one_person(bench: &Bench) -> Result<()> {
    let vault = deal_out(bench)?;
    let one = cost(bench, &vault, &[vec![]])?;
    let folders =
        |person: usize| vec![vault.join("shared"), vault.join(format!("people/{person}"))];
    let team = cost(bench, &vault, &Vec::from_iter((0..PEOPLE).map(folders)))?;
    let (name, twice) = (
        |what| format!("{PEOPLE} people: {what}"),
        Target::AtMost(2.0),
    );
    let alone = |figure| ("one person", figure);
    table::times(
        &name("until each has a first result"),
        team.indexing,
        alone(one.indexing),
        twice,
    );
    table::sizes(
        &name("the indexes on disk"),
        team.disk,
        alone(one.disk),
        twice,
    );
    table::sizes(
        &name("peak memory while indexing"),
        team.memory[0],
        alone(one.memory[0]),
        twice,
    );
    table::sizes(
        &name("peak memory, warm"),
        team.memory[1],
        alone(one.memory[1]),
        twice,
    );
    table::times(
        &name("a search, median"),
        team.search,
        alone(one.search),
        Target::Unset,
    );
    Ok(())
}

/// A copy of the vault, in `shared` and in `people/NUMBER`.
fn deal_out(bench: &Bench) -> Result<PathBuf> {
    let vault = work_folder(&format!("team-{}", bench.vault.key))?;
    for (number, note) in bench.vault.notes.iter().enumerate() {
        let folder = match number % PLACES {
            person @ ..PEOPLE => vault.join(format!("people/{person}")),
            _ => vault.join("shared"),
        };
        fs::create_dir_all(&folder)?;
        let name = note.file_name().unwrap_or_default().display();
        fs::copy(
            bench.vault.path.join(note),
            folder.join(format!("{number} {name}")),
        )?;
    }
    Ok(vault)
}

/// `people` has each person's folders. One with none has the whole vault.
fn cost(bench: &Bench, vault: &Path, people: &[Vec<PathBuf>]) -> Result<Cost> {
    let notedock = Notedock::new(&bench.binary, "home-team", &Notedock::notes_entry(vault)?)?;
    notedock.reset_index()?;
    let token = |(person, folders): (usize, &Vec<PathBuf>)| {
        let mut command = notedock.command("token");
        command.args(["add", &format!("person{person}")]);
        for folder in folders {
            command.arg("--folder").arg(folder);
        }
        Ok(output(&mut command)?.trim().to_owned())
    };
    let tokens = people
        .iter()
        .enumerate()
        .map(token)
        .collect::<Result<Vec<_>>>()?;
    let run = || -> Result<(f64, f64, f64)> {
        let (process, port) = http::serve(&bench.binary, &notedock.home, Duration::from_secs(600))?;
        let start = Instant::now();
        let mut clients = thread::scope(|scope| {
            let arrivals = tokens
                .iter()
                .map(|token| scope.spawn(move || arrive(port, token)));
            let joined = Vec::from_iter(arrivals)
                .into_iter()
                .map(|one| one.join().ok());
            joined
                .map(|client| client.context("a client panicked")?)
                .collect::<Result<Vec<_>>>()
        })?;
        let (first_results, mut seconds) = (start.elapsed().as_secs_f64(), vec![]);
        for (number, query) in queries().repeat(5).into_iter().enumerate() {
            let (client, start) = (&mut clients[number % tokens.len()], Instant::now());
            client.call("search_notes", json!({"query": query, "limit": 10}))??;
            seconds.push(start.elapsed().as_secs_f64());
        }
        Ok((first_results, median(&seconds), process.status("VmHWM")?))
    };
    let ((indexing, _, cold), (_, search, warm)) = (run()?, run()?);
    let files = WalkDir::new(notedock.home.join("state/cache/data"))
        .into_iter()
        .flatten();
    let sizes = files.filter_map(|file| Some(file.metadata().ok()?.len() as f64));
    Ok(Cost {
        indexing,
        search,
        disk: sizes.sum(),
        memory: [cold, warm],
    })
}

/// A session that follows changes, as a real client's does, and has had its first result.
fn arrive(port: u16, token: &str) -> Result<Client> {
    let mut client = Client::connect(port, Era::Sessions, Some(token))?;
    client.request("tools/list", json!({}))??;
    let listed = client.call("list_notes", json!({"limit": 1}))??;
    ensure!(listed["total"].as_u64() > Some(0), "a person has no notes");
    Ok(client)
}
