//! Everyday jobs in a vault: editing a note, and asking about properties, tasks and links.

use super::{
    Bench,
    search::scan,
    servers::Notedock,
    table::{self, Target},
};
use crate::{
    inputs::queries,
    stats::{median, time},
};
use anyhow::{Result, ensure};
use serde_json::json;
use std::{fs, thread, time::Duration};

const EDITS: usize = 60;
const ROUNDS: usize = 9;
const IN_BULK: usize = 1000;
const BASE: &str = r#"filters: rating > 6 && stage != "draft"
formulas:
  due: (read + "2w").format("MMM D")
views:
  - order: [file.name, rating, formula.due]
    sort: [{property: read, direction: DESC}]
"#;

pub fn write(bench: &Bench) -> Result<()> {
    const NAME: &str = "An `edit_note`, with its history";
    let mut servers = vec![];
    for (side, binary) in [&bench.binary]
        .into_iter()
        .chain(&bench.baseline)
        .enumerate()
    {
        let copy = bench
            .vault
            .copy(&format!("written{side}"), |_, text| text)?;
        let config = Notedock::notes_entry(&copy.path)?.replace(" }", ", write = true }");
        let notedock = Notedock::new(binary, &format!("home-{}", copy.key), &config)?;
        servers.push((notedock.warmed()?.start()?, copy, vec![]));
    }
    for round in 0..EDITS {
        let note = &bench.vault.notes[round * bench.vault.notes.len() / EDITS];
        for (client, _, seconds) in &mut servers {
            let arguments = json!({"id": note, "operation": "append", "text": "One more line."});
            seconds.push(client.call("edit_note", arguments)?.1);
            // The indexing of this edit is no part of the next.
            thread::sleep(Duration::from_millis(150));
        }
    }
    let medians: Vec<_> = servers
        .iter()
        .map(|(.., seconds)| median(seconds))
        .collect();
    match medians.get(1) {
        Some(&baseline) => table::times(
            NAME,
            medians[0],
            ("the baseline", baseline),
            Target::AtMost(2.0),
        ),
        None => table::row([NAME, &time(medians[0]), "", ""], None),
    }
    for (_, copy, _) in servers {
        for round in 0..EDITS {
            let note = &bench.vault.notes[round * bench.vault.notes.len() / EDITS];
            fs::copy(bench.vault.path.join(note), copy.path.join(note))?;
        }
    }
    Ok(())
}

pub fn write_many(bench: &Bench) -> Result<()> {
    let copy = bench.vault.copy("many", |_, text| text)?;
    let config = Notedock::notes_entry(&copy.path)?.replace(" }", ", write = true }");
    let notedock = Notedock::new(&bench.binary, &format!("home-{}", copy.key), &config)?;
    let mut client = notedock.warmed()?.start()?;
    client.search("start")?;
    let notes = &copy.notes[..IN_BULK.min(copy.notes.len())];
    let mut singly = 0.0;
    for note in notes {
        let edit =
            json!({"id": note, "operation": "set_property", "key": "pass", "value": "single"});
        singly += client.call("edit_note", edit)?.1;
    }
    client.search("start")?;
    let edit = json!({"ids": notes, "count": notes.len(), "operation": "set_property", "key": "pass", "value": "bulk"});
    let (_, at_once) = client.call("edit_notes", edit)?;
    let measure = format!("An `edit_notes` of {} notes", notes.len());
    table::times(
        &measure,
        at_once,
        ("as many single edits", singly),
        Target::OneIn(3.0),
    );
    Ok(())
}

/// Every note gets properties, and every third two tasks.
fn with_properties_and_tasks(number: usize, text: Vec<u8>) -> Vec<u8> {
    let day = format!("2030-{:02}-{:02}", number % 12 + 1, number % 28 + 1);
    let (rating, status) = (number % 10, ["draft", "done", "idea"][number % 3]);
    let text = String::from_utf8_lossy(&text);
    let rest = text
        .strip_prefix("---\n")
        .map_or_else(|| format!("---\n{text}"), Into::into);
    let tasks = if number.is_multiple_of(3) {
        format!("\n- [ ] Review 📅 {day}\n- [x] Draft\n")
    } else {
        String::new()
    };
    format!("---\nrating: {rating}\nstage: {status}\nread: {day}\n{rest}{tasks}").into()
}

pub fn ask(bench: &Bench) -> Result<()> {
    let vault = bench.vault.copy("jobs", with_properties_and_tasks)?;
    fs::write(vault.path.join("Rated.base"), BASE)?;
    let mut client = bench.warm(&vault)?.start()?;
    client.search("start")?;
    let view = |view| ("describe_vault", json!({"view": view}));
    for (measure, (tool, arguments)) in [
        (
            "A property query, sorted",
            (
                "list_notes",
                json!({"query": "[rating:>6]", "fields": ["rating", "read"], "sort": "-read"}),
            ),
        ),
        (
            "The tasks due in a week",
            (
                "list_tasks",
                json!({"due_from": "2030-04-01", "due_until": "2030-04-07"}),
            ),
        ),
        (
            "A base with a filter and a formula",
            ("query_base", json!({"id": "Rated.base"})),
        ),
        ("The view of folders", view("folders")),
        ("The view of properties", view("properties")),
        ("The view of broken links", view("broken_links")),
        ("The view of orphans", view("orphans")),
    ] {
        let (mut ours, mut scans) = (vec![], vec![]);
        for query in queries().into_iter().take(ROUNDS) {
            let (answer, seconds) = client.call(tool, arguments.clone())?;
            ensure!(
                tool == "describe_vault" || answer["total"] != 0,
                "{measure} found nothing"
            );
            ours.push(seconds);
            scans.push(scan(&vault.path, query)?);
        }
        table::times(
            measure,
            median(&ours),
            ("one ripgrep scan", median(&scans)),
            Target::AtMost(if tool == "query_base" { 2.0 } else { 1.0 }),
        );
    }
    Ok(())
}
