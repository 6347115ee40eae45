//! SQL over CSV files, against the sqlite3 shell and DuckDB.

use super::{
    Bench,
    calls::as_printed,
    client::Client,
    servers::{Notedock, work_folder},
    table::{self, Target},
};
use crate::{inputs::sqlite3, process::output, stats::median};
use anyhow::{Result, ensure};
use serde_json::json;
use std::{
    fs,
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

const ROWS: u64 = 1_000_000;
const PASSES: usize = 3;
const SUMS: &str =
    "SELECT product, sum(quantity * price) FROM orders GROUP BY product ORDER BY product";
const SCHEMA: &str = "CREATE TABLE orders(id INTEGER, day TEXT, product TEXT, region TEXT, quantity INTEGER, price INTEGER)";

fn write_orders(file: &Path, rows: u64) -> Result<()> {
    let mut file = BufWriter::new(fs::File::create(file)?);
    writeln!(file, "id,day,product,region,quantity,price")?;
    for id in 1..=rows {
        let (month, day, product) = (id % 12 + 1, id % 28 + 1, id * 7919 % 200);
        let (region, quantity) = (["서울", "부산", "대구"][id as usize % 3], id % 9 + 1);
        writeln!(
            file,
            "{id},2030-{month:02}-{day:02},item {product},{region},{quantity},{}",
            500 + product * 50
        )?;
    }
    Ok(file.flush()?)
}

/// A server on a new folder `orders`, with its reader compiled and no table loaded.
fn server(bench: &Bench) -> Result<(Client, PathBuf)> {
    let notedock = Notedock::new(
        &bench.binary,
        "spreadsheets",
        "[plugins.sales]\ndatabases.sales = 'orders'\n",
    )?;
    for folder in ["orders", "state/cache/data"] {
        fs::remove_dir_all(notedock.home.join(folder)).ok();
    }
    let folder = work_folder("spreadsheets/orders")?;
    // A new and empty folder would look like a drive that is not mounted.
    fs::write(folder.join("readme.txt"), "Orders")?;
    let start = || {
        let mut client = notedock.start()?;
        client
            .call("query_sales", json!({"sql": "SELECT 1"}))
            .map(|_| client)
    };
    start()?;
    Ok((start()?, folder))
}

/// The time until a query has counted `rows`.
fn count(client: &mut Client, rows: u64) -> Result<f64> {
    let (answer, seconds) =
        client.call("query_sales", json!({"sql": "SELECT count(*) FROM orders"}))?;
    ensure!(answer["rows"][0][0] == rows, "notedock gave {answer}");
    Ok(seconds)
}

fn timed(command: &mut Command) -> Result<(String, f64)> {
    let started = Instant::now();
    Ok((output(command)?, started.elapsed().as_secs_f64()))
}

pub fn against_sqlite(bench: &Bench) -> Result<()> {
    let mut passes = vec![];
    for _ in 0..PASSES {
        let (mut client, folder) = server(bench)?;
        let (file, database) = (folder.join("orders.csv"), folder.with_file_name("peer.db"));
        write_orders(&file, ROWS)?;
        let loading = count(&mut client, ROWS)?;
        let peak = client.process.status("VmHWM")?;
        let (answer, summing) = client.call("query_sales", json!({"sql": SUMS}))?;

        fs::remove_file(&database).ok();
        let import = ".import --csv --skip 1 orders.csv orders";
        let (_, importing) = timed(
            sqlite3(&database)
                .args([SCHEMA, import])
                .current_dir(&folder),
        )?;
        let (printed, peer) = timed(sqlite3(&database).arg(SUMS))?;
        ensure!(
            as_printed(&answer["rows"]) == printed,
            "notedock gave {answer}, sqlite3 {printed}"
        );
        let sql = SUMS.replace("orders", "'orders.csv'");
        let duckdb = timed(
            Command::new("duckdb")
                .args(["-c", &sql])
                .current_dir(&folder),
        );
        passes.push([
            loading,
            importing,
            peak,
            summing,
            peer,
            duckdb.map_or(f64::NAN, |ran| ran.1),
        ]);
    }
    let [loading, importing, peak, summing, peer, duckdb] = std::array::from_fn(|figure| {
        median(&Vec::from_iter(passes.iter().map(|pass| pass[figure])))
    });
    table::times(
        "Loading a CSV file of a million rows",
        loading,
        ("sqlite3's .import", importing),
        Target::AtMost(2.0),
    );
    table::times(
        "A grouped sum over it",
        summing,
        ("the sqlite3 shell", peer),
        Target::AtMost(1.0),
    );
    if duckdb.is_nan() {
        eprintln!("DuckDB is left out, as `duckdb` cannot be run");
    } else {
        table::times(
            "The same",
            summing,
            ("DuckDB, which also reads the file,", duckdb),
            Target::Unset,
        );
    }

    let (mut client, folder) = server(bench)?;
    write_orders(&folder.join("orders.csv"), 10 * ROWS)?;
    count(&mut client, 10 * ROWS)?;
    let larger = client.process.status("VmHWM")?;
    table::sizes(
        "Peak memory while loading ten million rows",
        larger,
        ("a million", peak),
        Target::AtMost(1.2),
    );
    one_of_twelve(bench)
}

fn one_of_twelve(bench: &Bench) -> Result<()> {
    const EACH: u64 = ROWS / 12;
    let (mut client, folder) = server(bench)?;
    let month = |month: u32| folder.join(format!("{month}.csv"));
    (1..=12).try_for_each(|number| write_orders(&month(number), EACH))?;
    let all = count(&mut client, 12 * EACH)?;
    write_orders(&month(3), EACH + 1)?;
    let one = count(&mut client, 12 * EACH + 1)?;
    table::times(
        "A query after one of twelve files has changed",
        one,
        ("loading all twelve", all),
        Target::OneIn(6.0),
    );
    Ok(())
}
