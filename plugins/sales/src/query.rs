//! Queries, and their rows as JSON. The host's guards decide which statements may run.

use notedock_sdk::serde_json::Value as Json;
use notedock_sdk::sqlite::Value;
use notedock_sdk::{Error, ErrorKind, Result, json, tool};
use notedock_text::rows::{self, MOST_REPLY_BYTES, REPLY_BYTES};

use crate::database;
use crate::schema::{self, Wanted};

const SUMMARY_COLUMNS: &Wanted = &[
    ("orders", &["product_id", "quantity"]),
    ("products", &["id", "price"]),
];

/// Runs one read-only SQLite statement on the sales database. Each row is an array in the order of
/// `columns`. A BLOB comes as {"blob": hex}, an integer past 2^53 as {"integer": digits}, and an
/// infinity as {"real": text}.
#[tool(title = "Query the sales database", read_only)]
pub fn query_sales(
    /// Such as a SELECT or WITH statement. Read the schema first.
    sql: String,
    /// Rows past this size are left out, and `truncated` is set.
    #[arg(default = REPLY_BYTES, min = 100, max = MOST_REPLY_BYTES)]
    max_bytes: usize,
) -> Result<Json> {
    let database = database()?;
    let table = database.query(&sql, [], rows::most_rows(max_bytes))?;
    let found = table
        .rows
        .into_iter()
        .map(|row| row.into_iter().map(cell).collect());
    Ok(rows::reply(
        table.columns,
        (found, table.truncated),
        &database.notices(),
        max_bytes,
    ))
}

/// Gives the number of orders and the revenue (quantity × price), over all time.
#[tool(title = "Summarize sales", read_only)]
pub fn get_sales_summary() -> Result<Json> {
    let database = database()?;
    let summarise = |sum: &str| {
        let sql = format!(
            "SELECT (SELECT count(*) FROM orders), coalesce({sum}(orders.quantity * products.price), 0)
             FROM orders JOIN products ON orders.product_id = products.id"
        );
        database.row::<(Value, Value)>(&sql, [])
    };
    // `sum` is exact for integers, but fails past 64 bits, where `total` rounds. SQLite gives
    // that the code of a wrong statement, which then fails a second time.
    let row = match summarise("sum") {
        Err(error) if error.kind() == ErrorKind::InvalidArgument => summarise("total"),
        row => row,
    };
    let row = row.map_err(|error| {
        let error = schema::explain(&database, error, "the summary", SUMMARY_COLUMNS);
        match crate::suggestion::summary(&database) {
            Some(sql) => Error::other(format!(
                "{error} This query may give it, if its columns mean what their names say: {sql}"
            )),
            None => error,
        }
    })?;
    let (orders, revenue) = row.unwrap_or((Value::Integer(0), Value::Integer(0)));
    let mut summary = json!({"total_orders": cell(orders), "total_revenue": cell(revenue)});
    if let notices @ [_, ..] = &database.notices()[..] {
        summary["notice"] = notices.join(" ").into();
    }
    Ok(summary)
}

pub fn cell(value: Value) -> Json {
    match value {
        Value::Null => Json::Null,
        Value::Integer(number) => rows::integer(number),
        Value::Real(number) => rows::real(number),
        Value::Text(text) => text.into(),
        Value::Blob(bytes) => rows::blob(&bytes),
    }
}
