//! Queries, and their rows as JSON. The host's guards decide which statements may run.

use notedock_sdk::serde_json::Value as Json;
use notedock_sdk::sqlite::{Table, Value};
use notedock_sdk::{ErrorKind, Result, json, tool};

use crate::schema::{self, Wanted};
use crate::{REPLY_BYTES, database};

/// Many clients read JSON numbers as doubles, which hold every integer up to this.
const LARGEST_EXACT: u64 = (1 << 53) - 1;
const SMALLEST_ROW: usize = "[0],".len();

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
    #[arg(default = REPLY_BYTES, min = 100, max = 4_000_000)]
    max_bytes: usize,
) -> Result<Json> {
    let max_rows = u32::try_from(max_bytes / SMALLEST_ROW).unwrap_or(u32::MAX);
    Ok(reply(database()?.query(&sql, [], max_rows)?, max_bytes))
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
    let row =
        row.map_err(|error| schema::explain(&database, error, "the summary", SUMMARY_COLUMNS))?;
    let (orders, revenue) = row.unwrap_or((Value::Integer(0), Value::Integer(0)));
    Ok(json!({"total_orders": cell(orders), "total_revenue": cell(revenue)}))
}

/// A value as JSON, in a form that cannot be mistaken for another value.
pub fn cell(value: Value) -> Json {
    match value {
        Value::Null => Json::Null,
        Value::Integer(number) if number.unsigned_abs() <= LARGEST_EXACT => number.into(),
        Value::Integer(number) => json!({"integer": number.to_string()}),
        Value::Real(number) if number.is_finite() => number.into(),
        Value::Real(f64::INFINITY) => json!({"real": "Infinity"}),
        Value::Real(f64::NEG_INFINITY) => json!({"real": "-Infinity"}),
        Value::Real(_) => json!({"real": "NaN"}),
        Value::Text(text) => text.into(),
        Value::Blob(bytes) => json!({"blob": hex::encode(bytes)}),
    }
}

/// As many whole rows as fit.
fn reply(table: Table, max_bytes: usize) -> Json {
    let columns = Json::from(table.columns);
    let (found, mut size) = (table.rows.len(), columns.to_string().len());
    let rows = table
        .rows
        .into_iter()
        .map(|row| row.into_iter().map(cell).collect::<Json>());
    let rows: Vec<Json> = rows
        .take_while(|row| {
            size += row.to_string().len() + 1;
            size <= max_bytes
        })
        .collect();
    let (shown, truncated) = (rows.len(), table.truncated || rows.len() < found);

    let mut reply = json!({});
    reply["columns"] = columns;
    reply["rows"] = rows.into();
    reply["truncated"] = truncated.into();
    if truncated {
        reply["hint"] = match shown {
            0 => "The first row alone is too large. Use substr(), or raise max_bytes.".into(),
            _ => format!(
                "Only the first {shown} rows fit. Aggregate, page with LIMIT and OFFSET, or raise max_bytes."
            )
            .into(),
        };
    }
    reply
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_integers_that_a_double_holds_are_plain_numbers() {
        let limit = (1_i64 << 53) - 1;
        for exact in [0, limit, -limit] {
            assert_eq!(cell(Value::Integer(exact)), json!(exact));
        }
        for large in [limit + 1, -limit - 1, i64::MIN, i64::MAX] {
            assert_eq!(
                cell(Value::Integer(large)),
                json!({"integer": large.to_string()})
            );
        }
    }
}
