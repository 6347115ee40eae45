//! A sales database in SQLite: its schema, its customers, queries, and prompts for reports.

mod customers;
mod period;
mod prompts;
mod query;
mod resources;
mod schema;
mod suggestion;
mod template;

use notedock_sdk::sqlite::Database;
use notedock_sdk::{Need, Result, plugin};

plugin! {
    name: "sales",
    description: "Answers questions about sales from a SQLite database, or from CSV and Excel files.",
    uri_prefixes: [resources::SCHEMA, resources::CUSTOMER, resources::REPORT_TEMPLATE],
    needs: [
        Need::database("sales", "Reads customers, products and orders."),
        Need::setting("currency", "The sign for amounts in reports.")
            .optional()
            .suggest(prompts::DEFAULT_CURRENCY),
        Need::setting("report_template", "Your own layout for reports.").optional(),
        Need::setting("decimal_mark", "Decides whether 1.234 in a spreadsheet is a fraction.").optional(),
        Need::setting("date_order", "Decides whether 03/04/2030 in a spreadsheet is in March.").optional(),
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
