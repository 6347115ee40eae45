//! One customer by id, and the ids that start with what was typed.

use notedock_sdk::serde_json::Value as Json;
use notedock_sdk::sqlite::{Value, params};
use notedock_sdk::{Error, ErrorKind, Result, json, tool};

use crate::database;
use crate::query::cell;
use crate::schema::{self, Wanted};

const COLUMNS: &Wanted = &[("customers", &["id", "name", "email", "region"])];
const MOST_COMPLETIONS: u32 = 1000;

/// Gives one customer's name, email and region.
#[tool(title = "Look up a customer", read_only)]
pub fn get_customer(
    /// The customer's `id` in the table `customers`.
    customer_id: String,
) -> Result<Json> {
    find(&customer_id)
}

pub fn find(id: &str) -> Result<Json> {
    let database = database()?;
    // A column with no declared type compares text and numbers apart, so try the id as both.
    let row = database.row::<(Value, Value, Value, Value)>(
        "SELECT id, name, email, region FROM customers WHERE id = ? OR id = ?",
        params![
            id,
            id.parse()
                .ok()
                .filter(|number: &i64| number.to_string() == id)
        ],
    );
    let row = row.map_err(|error| schema::explain(&database, error, "a customer", COLUMNS))?;
    let missing = || Error::not_found(format!("customer {} not found.", json!(id)));
    let (id, name, email, region) = row.ok_or_else(missing)?;
    Ok(json!({"id": cell(id), "name": cell(name), "email": cell(email), "region": cell(region)}))
}

pub fn ids_starting_with(typed: &str) -> Result<Vec<String>> {
    let ids = database()?.rows(
        "SELECT CAST(id AS TEXT) FROM customers
         WHERE substr(CAST(id AS TEXT), 1, length(?1)) = ?1 ORDER BY id LIMIT ?2",
        params![typed, MOST_COMPLETIONS],
    );
    match ids {
        // Another schema has no customers to suggest.
        Err(error) if error.kind() == ErrorKind::InvalidArgument => Ok(Vec::new()),
        ids => ids,
    }
}
