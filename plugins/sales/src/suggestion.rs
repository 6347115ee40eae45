//! A query for the summary, for tables that are not like the sample's.

use notedock_sdk::sqlite::Database;

use crate::schema::{columns, quoted, tables};

/// Each list has the words in a column's name, the most telling first.
const AMOUNTS: [&str; 13] = [
    "revenue",
    "매출",
    "결제금액",
    "판매금액",
    "주문금액",
    "합계",
    "total",
    "amount",
    "금액",
    "sales",
    "売上",
    "金額",
    "betrag",
];
const QUANTITIES: [&str; 6] = ["quantity", "qty", "수량", "数量", "units", "menge"];
const PRICES: [&str; 6] = ["price", "단가", "판매가", "가격", "単価", "preis"];
const MOST_TABLES: usize = 100;

struct Table {
    name: String,
    /// Each with its type.
    columns: Vec<(String, String)>,
}

impl Table {
    fn figure(&self, words: &[&str]) -> Option<String> {
        let is_figure = |kind: &str| {
            !["TEXT", "CHAR", "DATE"]
                .iter()
                .any(|other| kind.to_uppercase().contains(other))
        };
        let named = |word: &&str| {
            self.columns
                .iter()
                .find(|(name, kind)| is_figure(kind) && name.to_lowercase().contains(word))
        };
        words.iter().find_map(named).map(|(name, _)| quoted(name))
    }

    fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|(name, _)| name == column)
    }
}

pub fn summary(database: &Database) -> Option<String> {
    let all = tables(database).ok()?.into_iter().take(MOST_TABLES);
    let mut all = Vec::from_iter(all.filter_map(|name| {
        Some(Table {
            columns: columns(database, &name).ok()?,
            name,
        })
    }));
    // A folder's table has the rows of all its files.
    all.sort_by_key(|table| !table.has("_file"));
    let select = |revenue: String, from: String| {
        format!("SELECT count(*) AS total_orders, sum({revenue}) AS total_revenue FROM {from}")
    };
    all.iter().find_map(|table| {
        let (name, quantity) = (quoted(&table.name), table.figure(&QUANTITIES));
        let product = || {
            Some(format!(
                "{} * {}",
                quantity.as_ref()?,
                table.figure(&PRICES)?
            ))
        };
        if let Some(revenue) = table.figure(&AMOUNTS).or_else(product) {
            return Some(select(revenue, name));
        }
        all.iter().find_map(|prices| {
            let (key, _) = prices
                .columns
                .iter()
                .find(|(column, _)| !column.starts_with('_') && table.has(column))?;
            let revenue = format!(
                "sold.{} * listed.{}",
                quantity.as_ref()?,
                prices.figure(&PRICES)?
            );
            Some(select(
                revenue,
                format!(
                    "{name} AS sold LEFT JOIN {} AS listed USING ({})",
                    quoted(&prices.name),
                    quoted(key)
                ),
            ))
        })
    })
}
