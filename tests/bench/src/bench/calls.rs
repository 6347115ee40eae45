//! What the host adds to a call: for an echo, for SQL, with many plugins loaded, and with no call at all.

use super::{
    Bench,
    client::Client,
    servers::{self, FILESYSTEM, Notedock, work_folder},
    start::Starts,
    table::{self, Target},
};
use crate::{
    inputs,
    process::{TICKS_A_SECOND, output},
    stats::median,
};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::{
    fs, thread,
    time::{Duration, Instant},
};

const ROUNDS: usize = 30;
const CALLS_A_ROUND: usize = 200;
/// Rounds left out at the start, while Node compiles and pools fill.
const WARM_UP: usize = 10;
/// `notes` and `summaries`.
const BUNDLED: u32 = 2;

/// notedock with `count` plugins: the bundled ones, and different files that offer `e0_echo`, `e1_echo` ...
fn with_plugins(bench: &Bench, count: u32) -> Result<Notedock> {
    let mut config = Notedock::notes_entry(&bench.vault.path)?;
    let name = format!("plugins-{count}");
    for n in 0..count - BUNDLED {
        let file = work_folder(&name)?.join(format!("e{n}.wasm"));
        let bytes = inputs::plugin("echo", n)?;
        if !fs::read(&file).is_ok_and(|old| old == bytes) {
            fs::write(file, bytes)?;
        }
        config += &format!("[plugins.e{n}]\nfile = \"e{n}.wasm\"\nprefix = \"e{n}_\"\n");
    }
    let notedock = Notedock::new(&bench.binary, &name, &config)?;
    let mut client = notedock.start()?;
    // A list does not wait for ever for a plugin that is compiling, but a call to it does.
    for n in 0..count - BUNDLED {
        echo_once(&mut client, &format!("e{n}_echo"), 0)?;
    }
    drop(client);
    notedock.warmed()
}

fn echo_once(client: &mut Client, tool: &str, number: usize) -> Result<f64> {
    let text = format!("hello {number}");
    let (answer, seconds) = client.call(tool, json!({"text": text}))?;
    ensure!(answer == text, "{tool} answered {answer} to {text:?}");
    Ok(seconds)
}

/// Each caller's median. They take turns in short rounds, so that all meet the same noise.
fn in_turns<const N: usize>(
    mut callers: [&mut dyn FnMut(usize) -> Result<f64>; N],
) -> Result<[f64; N]> {
    let mut seconds: [Vec<f64>; N] = std::array::from_fn(|_| vec![]);
    for round in 0..ROUNDS {
        for (call, own) in callers.iter_mut().zip(&mut seconds) {
            for number in round * CALLS_A_ROUND..(round + 1) * CALLS_A_ROUND {
                own.push(call(number)?);
            }
        }
    }
    Ok(seconds.map(|own| median(&own[WARM_UP * CALLS_A_ROUND..])))
}

fn started(notedock: &Notedock) -> Result<Client> {
    Starts::default().add(notedock.start()?)
}

pub fn echo(bench: &Bench) -> Result<()> {
    let mut notedock = started(&with_plugins(bench, 3)?)?;
    let mut native = servers::native_echo()?;
    let mut typescript = FILESYSTEM.start(&work_folder("empty")?)?;
    let [ours, native, typescript] = in_turns([
        &mut |number| echo_once(&mut notedock, "e0_echo", number),
        &mut |number| echo_once(&mut native, "echo", number),
        // It has no echo, and this is its tool that does the least.
        &mut |_| Ok(typescript.call("list_allowed_directories", json!({}))?.1),
    ])?;
    let measure = "An echo call to a Rust plugin";
    table::times(measure, ours, ("native rmcp", native), Target::AtMost(1.5));
    let peer = ("the TypeScript server", typescript);
    table::times(
        &format!("{measure}, further aim"),
        ours,
        peer,
        Target::AtMost(1.0),
    );
    Ok(())
}

pub fn many_plugins(bench: &Bench) -> Result<()> {
    const MANY: u32 = 50;
    const ECHOES: usize = (MANY - BUNDLED) as usize;
    let (few, many) = (with_plugins(bench, 3)?, with_plugins(bench, MANY)?);
    let listed = |notedock: &Notedock, echoes: usize| -> Result<f64> {
        let mut client = notedock.start()?;
        let (tools, seconds) = (client.tools()?, client.age());
        let found = tools.iter().filter(|tool| tool.ends_with("_echo")).count();
        ensure!(
            found == echoes,
            "the first list has {found} of {echoes} echo tools"
        );
        Ok(seconds)
    };
    let (mut few_starts, mut many_starts) = (vec![], vec![]);
    for _ in 0..15 {
        few_starts.push(listed(&few, 1)?);
        many_starts.push(listed(&many, ECHOES)?);
    }
    let (mut few, mut rotating, mut many) = (started(&few)?, started(&many)?, started(&many)?);
    let last = format!("e{}_echo", ECHOES - 1);
    let [few, many, rotating] = in_turns([
        &mut |number| echo_once(&mut few, "e0_echo", number),
        &mut |number| echo_once(&mut many, &last, number),
        &mut |number| echo_once(&mut rotating, &format!("e{}_echo", number % ECHOES), number),
    ])?;
    let base = ("3 plugins", few);
    table::times("An echo call, 50 plugins", many, base, Target::AtMost(1.1));
    table::times(
        "An echo call, 50 plugins, each in turn",
        rotating,
        base,
        Target::Unset,
    );
    table::times(
        "Warm start, to `tools/list`, 50 plugins",
        median(&many_starts),
        ("3 plugins", median(&few_starts)),
        Target::AtMost(3.0),
    );
    Ok(())
}

pub fn aggregate(bench: &Bench) -> Result<()> {
    const FROM: &str = "FROM orders JOIN products ON orders.product_id = products.id";
    let config =
        "[plugins.sales]\nbundled = \"sales\"\ndatabases.sales = { path = \"sales.db\" }\n";
    let notedock = Notedock::new(&bench.binary, "sales", config)?;
    let database = notedock.home.join("sales.db");
    fs::remove_file(&database).ok();
    inputs::sales_database(&database, 1_000_000)?;
    let mut client = notedock.start()?;
    client.call("query_sales", json!({"sql": "SELECT 1"}))?;
    for (name, sql) in [
        (
            "A sum",
            format!("SELECT count(*), sum(quantity * price) {FROM}"),
        ),
        (
            "Sums by product",
            format!("SELECT name, sum(quantity * price) {FROM} GROUP BY name ORDER BY name"),
        ),
    ] {
        let (mut ours, mut theirs) = (vec![], vec![]);
        for _ in 0..5 {
            let (answer, seconds) = client.call("query_sales", json!({"sql": sql}))?;
            ours.push(seconds);
            let started = Instant::now();
            let printed = output(inputs::sqlite3(&database).arg(&sql))?;
            theirs.push(started.elapsed().as_secs_f64());
            let rows = &answer["rows"];
            ensure!(
                as_printed(rows) == printed,
                "notedock gave {rows}, sqlite3 {printed}"
            );
        }
        let (measure, peer) = (format!("{name} over a million orders"), median(&theirs));
        table::times(
            &measure,
            median(&ours),
            ("the sqlite3 shell", peer),
            Target::AtMost(1.2),
        );
    }
    Ok(())
}

/// Rows as the sqlite3 shell prints them.
pub fn as_printed(rows: &Value) -> String {
    let cell = |cell: &Value| cell.as_str().map_or_else(|| cell.to_string(), String::from);
    let rows = rows
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_array);
    rows.map(|row| row.iter().map(cell).collect::<Vec<_>>().join("|") + "\n")
        .collect()
}

pub fn idle(bench: &Bench) -> Result<()> {
    const PERIOD: Duration = Duration::from_secs(10);
    let mut client = started(&with_plugins(bench, 3)?)?;
    echo_once(&mut client, "e0_echo", 0)?;
    thread::sleep(Duration::from_secs(2));
    let (ticks, switches) = client.process.activity(PERIOD)?;
    let share = ticks / TICKS_A_SECOND / PERIOD.as_secs_f64();
    table::row(
        [
            &format!("Idle for {} s", PERIOD.as_secs()),
            &format!("{ticks} ticks of 10 ms, {switches} context switches"),
            "",
            "",
        ],
        Some(("≤ 0.1% of a core".into(), share <= 0.001)),
    );
    Ok(())
}
