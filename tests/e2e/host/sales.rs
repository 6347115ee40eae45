//! The sales plugin.

use crate::support::*;
use serde_json::{Value, json};

const SHOP: &str = "
    CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, email TEXT, region TEXT);
    CREATE TABLE products (id INTEGER PRIMARY KEY, price INTEGER);
    CREATE TABLE orders (product_id INTEGER, quantity INTEGER);
    INSERT INTO customers VALUES (42, '예시 상점', 'shop@example.com', '부산');
    INSERT INTO products VALUES (1, 1500), (2, 200);";

fn on(sql: &str) -> (World, Client) {
    let world = World::new();
    let client = world
        .database("sales.db", sql)
        .serve(&["--sales", "sales.db"]);
    (world, client)
}

#[test]
fn the_summary_is_zero_with_no_orders_and_then_their_sum() {
    let (world, mut client) = on(SHOP);
    assert_eq!(
        client.ok("get_sales_summary", json!({})),
        json!({"total_orders": 0, "total_revenue": 0})
    );
    world.database("sales.db", "INSERT INTO orders VALUES (1, 2), (2, 5)");
    assert_eq!(
        client.ok("get_sales_summary", json!({})),
        json!({"total_orders": 2, "total_revenue": 4000})
    );
}

#[test]
fn each_resource_has_a_tool_that_gives_the_same() {
    let (_world, mut client) = on(SHOP);
    let schema = client.read("resource://schema/sales").unwrap();
    assert_has(&schema, "[products] id(INTEGER), price(INTEGER)");
    assert_eq!(client.ok("get_sales_schema", json!({})), schema);
    let customer: Value =
        serde_json::from_str(&client.read("resource://customer/42").unwrap()).unwrap();
    assert_eq!(
        customer,
        json!({"id": 42, "name": "예시 상점", "email": "shop@example.com", "region": "부산"})
    );
    assert_eq!(
        client.ok("get_customer", json!({"customer_id": 42})),
        customer
    );
    assert_eq!(
        client.ok("get_report_template", json!({})),
        client.read("resource://config/report-template").unwrap()
    );
    for id in ["7", "0%20OR%201=1"] {
        assert_has(
            &client
                .read(&format!("resource://customer/{id}"))
                .unwrap_err()
                .to_string(),
            "not found",
        );
    }
}

#[test]
fn any_one_reading_statement_works_and_no_value_is_lost() {
    let (_world, mut client) = on(SHOP);
    for sql in [
        "WITH t(n) AS (SELECT 1) SELECT n FROM t",
        "-- a; b\n/* c; */ SELECT 1;",
        "VALUES (1); -- end",
        "SELECT length(';');;",
    ] {
        assert_eq!(
            client.ok("query_sales", json!({"sql": sql}))["rows"],
            json!([[1]]),
            "{sql}"
        );
    }
    let table = client.ok(
        "query_sales",
        json!({"sql": "SELECT NULL a, x'00ff' a, 9007199254740993 b, 0.1 c"}),
    );
    let row = json!([null, {"blob": "00ff"}, {"integer": "9007199254740993"}, 0.1]);
    assert_eq!(
        table,
        json!({"columns": ["a", "a", "b", "c"], "rows": [row], "truncated": false})
    );
}

#[test]
fn math_functions_work_in_queries_and_in_the_schema() {
    let (_world, mut client) = on(
        "CREATE TABLE t (a); INSERT INTO t VALUES (9); CREATE VIEW v AS SELECT sqrt(a) root FROM t",
    );
    let sql = "SELECT root, floor(-1.5), ceil(7), pow('2', 10), log(100), log(2, 8), mod(7, 4),
        ln(0), sqrt(-1), sqrt('x'), round(pi(), 2) = 3.14 FROM v";
    let row = json!([3.0, -2.0, 7, 1024.0, 2.0, 3.0, 3.0, null, null, null, 1]);
    assert_eq!(
        client.ok("query_sales", json!({"sql": sql}))["rows"][0],
        row
    );
}

#[test]
fn on_another_schema_queries_work_and_the_rest_says_what_is_missing() {
    let (_world, mut client) =
        on("CREATE TABLE \"In voice\" (Total REAL); CREATE TABLE customers (id, name)");
    assert_has(
        &client.read("resource://schema/sales").unwrap(),
        "[In voice] Total(REAL)",
    );
    assert_eq!(
        client.ok(
            "query_sales",
            json!({"sql": "SELECT count(*) FROM \"In voice\""})
        )["rows"],
        json!([[0]])
    );
    assert_has(&client.fails("get_sales_summary", json!({})), "orders");
    assert_has(
        &client.fails("get_customer", json!({"customer_id": 1})),
        "email",
    );
}

#[test]
fn the_analyst_prompt_names_the_resources_the_tools_and_the_currency() {
    let world = World::new();
    let prompt = world.ok(&["prompt", "sales_analyst_prompt"]);
    for part in [
        "this month",
        "₩",
        "resource://schema/sales",
        "resource://config/report-template",
        "query_sales",
        "get_sales_summary",
    ] {
        assert_has(&prompt, part);
    }
    world.config("samples = true\n[plugins.sales]\nsettings.currency = '€'");
    let prompt = world.ok(&["prompt", "sales_analyst_prompt"]);
    assert_has(&prompt, "€");
    assert_lacks(&prompt, "₩");
    assert_has(
        &world.ok(&["read", "resource://customer/42"]),
        "example.com",
    );
}
