//! A sales database in SQLite: its schema, its customers, queries, and prompts for reports.

mod customers;
mod prompts;
mod query;
mod resources;
mod schema;
mod template;

use notedock_sdk::sqlite::Database;
use notedock_sdk::{Need, Result, plugin};

/// Keeps a reply to what a model reads comfortably.
const REPLY_BYTES: usize = 16_000;

plugin! {
    name: "sales",
    description: "Answers questions from a SQLite database of customers, products and orders.",
    uri_prefixes: [resources::SCHEMA, resources::CUSTOMER, resources::REPORT_TEMPLATE],
    needs: [
        Need::database("sales", "Reads customers, products and orders."),
        Need::setting("currency", "The sign for amounts in reports.")
            .optional()
            .suggest(prompts::DEFAULT_CURRENCY),
        Need::setting("report_template", "Your own layout for reports.").optional(),
    ],
    tools: [
        query::query_sales,
        query::get_sales_summary,
        schema::get_sales_schema,
        customers::get_customer,
        template::get_report_template,
    ],
    prompts: [prompts::sales_analyst_prompt, prompts::error_report_prompt],
    resources: resources::Sales,
    completions: resources::complete,
    watcher: resources::changed,
}

fn database() -> Result<Database> {
    Database::open("sales")
}
