//! The reply to a SQL query, which is the same from `query_sales` and from `query_tables`.

use serde_json::{Value, json};

/// Keeps a reply to what a model reads comfortably.
pub const REPLY_BYTES: usize = 16_000;
pub const MOST_REPLY_BYTES: usize = 4_000_000;
/// Many clients read JSON numbers as doubles, which hold every integer up to this.
const LARGEST_EXACT: u64 = (1 << 53) - 1;
const SMALLEST_ROW: usize = "[0],".len();

/// No more rows than this fit in a reply of this size.
pub fn most_rows(max_bytes: usize) -> u32 {
    u32::try_from(max_bytes / SMALLEST_ROW).unwrap_or(u32::MAX)
}

/// This and the next two give a value in a form that cannot be mistaken for another value.
pub fn integer(number: i64) -> Value {
    match number.unsigned_abs() <= LARGEST_EXACT {
        true => number.into(),
        false => json!({"integer": number.to_string()}),
    }
}

pub fn real(number: f64) -> Value {
    match number {
        _ if number.is_finite() => number.into(),
        f64::INFINITY => json!({"real": "Infinity"}),
        f64::NEG_INFINITY => json!({"real": "-Infinity"}),
        _ => json!({"real": "NaN"}),
    }
}

pub fn blob(bytes: &[u8]) -> Value {
    json!({"blob": hex::encode(bytes)})
}

/// As many whole rows as fit. `has_more` says that the query had further rows.
pub fn reply(
    columns: Vec<String>,
    (rows, has_more): (impl ExactSizeIterator<Item = Value>, bool),
    notices: &[String],
    max_bytes: usize,
) -> Value {
    let columns = Value::from(columns);
    let (found, mut size) = (rows.len(), columns.to_string().len());
    let rows = Vec::from_iter(rows.take_while(|row| {
        size += row.to_string().len() + 1;
        size <= max_bytes
    }));
    let (shown, truncated) = (rows.len(), has_more || rows.len() < found);

    let mut reply = json!({});
    reply["columns"] = columns;
    reply["rows"] = rows.into();
    reply["truncated"] = truncated.into();
    if truncated {
        reply["hint"] = match shown {
            0 => "The first row alone is too large. Use substr(), or raise max_bytes.".into(),
            _ => format!("Only the first {shown} rows fit. Aggregate, page with LIMIT and OFFSET, or raise max_bytes.").into(),
        };
    }
    if !notices.is_empty() {
        reply["notice"] = notices.join(" ").into();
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
            assert_eq!(integer(exact), json!(exact));
        }
        for large in [limit + 1, -limit - 1, i64::MIN, i64::MAX] {
            assert_eq!(integer(large), json!({"integer": large.to_string()}));
        }
    }
}
