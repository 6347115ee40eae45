//! The database's tables and columns: as text, and to say what another schema lacks.

use notedock_sdk::sqlite::{Database, Value};
use notedock_sdk::{Error, ErrorKind, Result, settings, tool};
use notedock_text::rows::REPLY_BYTES;

use crate::database;

/// Tables, each with the columns that a query uses.
pub type Wanted = [(&'static str, &'static [&'static str])];

/// Lists the sales database's tables, a line for each: [table] column(type), ...
#[tool(title = "Describe the sales database", read_only)]
pub fn get_sales_schema(
    /// How many tables to skip, when a long list says to.
    #[arg(default = 0)]
    offset: usize,
) -> Result<String> {
    page(&lines()?, offset)
}

/// A line for each table and view.
pub fn lines() -> Result<Vec<String>> {
    let database = database()?;
    let tables = tables(&database)?;
    if tables.is_empty() {
        return Ok(["The database has no tables.".into()]
            .into_iter()
            .chain(database.notices())
            .collect());
    }
    let line = |table: &String| {
        // A broken view, or a virtual table of an unknown kind, must not hide the others.
        let columns = match columns(&database, table) {
            Ok(columns) => {
                let typed = columns.iter().map(|(name, kind)| format!("{name}({kind})"));
                typed.collect::<Vec<_>>().join(", ")
            }
            Err(error) => format!("cannot be read: {error}"),
        };
        let about = database.describe(table).join(" ");
        let line = format!(
            "[{table}] {columns}{}{about}",
            if about.is_empty() { "" } else { " -- " }
        );
        line.replace(char::is_control, " ")
    };
    Ok(tables.iter().map(line).chain(database.notices()).collect())
}

/// The names of the tables and views. Those of spreadsheets are temporary views.
pub fn tables(database: &Database) -> Result<Vec<String>> {
    database.rows(
        r"SELECT name FROM (SELECT name, type FROM sqlite_schema UNION ALL SELECT name, type FROM sqlite_temp_schema)
          WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
          ORDER BY name",
        [],
    )
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A table's columns and their declared types. Empty if there is no such table.
pub fn columns(database: &Database, table: &str) -> Result<Vec<(String, String)>> {
    /// The `hidden` of a virtual table's internal column. Generated columns have 2 and 3.
    const INTERNAL: i64 = 1;
    let sql = format!("PRAGMA table_xinfo({})", quoted(table));
    let rows: Vec<(Value, String, String, Value, Value, Value, i64)> = database.rows(&sql, [])?;
    let visible = rows.into_iter().filter(|(.., hidden)| *hidden != INTERNAL);
    Ok(visible.map(|(_, name, kind, ..)| (name, kind)).collect())
}

/// Turns a failed query's error into one that names all that the database lacks, if it lacks any.
pub fn explain(database: &Database, error: Error, what: &str, wanted: &Wanted) -> Error {
    if error.kind() != ErrorKind::InvalidArgument {
        return error;
    }
    let mut missing = Vec::new();
    for (table, names) in wanted {
        match columns(database, table) {
            Ok(found) if found.is_empty() => missing.push(format!("the table `{table}`")),
            Ok(found) => {
                let has = |name: &str| found.iter().any(|(one, _)| one.eq_ignore_ascii_case(name));
                let absent = names.iter().filter(|name| !has(name));
                missing.extend(absent.map(|name| format!("the column `{table}.{name}`")));
            }
            Err(_) => {}
        }
    }
    if missing.is_empty() {
        return Error::other(format!("cannot give {what}: {error}"));
    }
    Error::other(format!(
        "cannot give {what}: the database is missing {}. See its tables with {}, and use {}.",
        missing.join(" and "),
        settings::public_name("get_sales_schema"),
        settings::public_name("query_sales"),
    ))
}

fn page(lines: &[String], offset: usize) -> Result<String> {
    let Some(rest) = lines.get(offset..).filter(|rest| !rest.is_empty()) else {
        let total = lines.len();
        return Err(Error::invalid_argument(format!(
            "`offset` must be below {total}."
        )));
    };
    let mut size = 0;
    let fitting = rest.iter().take_while(|line| {
        size += line.len() + 1;
        size <= REPLY_BYTES
    });
    let shown = fitting.count().max(1);
    let mut text = rest[..shown].join("\n");
    if shown < rest.len() {
        let (left, next) = (rest.len() - shown, offset + shown);
        text += &format!("\n(truncated: {left} more tables. Call again with offset={next}.)");
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_of_a_long_schema_hold_each_table_once() {
        let lines: Vec<String> = (0..900)
            .map(|n| format!("[t{n}] {}", "c".repeat(n)))
            .collect();
        let (mut seen, mut offset) = (Vec::new(), Some(0));
        while let Some(at) = offset {
            let text = page(&lines, at).unwrap();
            assert!(text.len() < REPLY_BYTES + 100);
            seen.extend(
                text.lines()
                    .filter(|line| line.starts_with('['))
                    .map(String::from),
            );
            let next = text.split_once("offset=");
            offset = next.map(|(_, next)| next.trim_end_matches(".)").parse().unwrap());
        }
        assert_eq!(seen, lines);
        assert!(page(&lines, 900).is_err());
    }
}
