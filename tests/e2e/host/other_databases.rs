//! Databases as other programs leave them.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;

#[track_caller]
fn rows(client: &mut Client, sql: &str) -> Value {
    client.ok("query_sales", json!({"sql": sql}))["rows"].take()
}

#[test]
fn views_may_quote_strings_and_match_patterns_but_a_misspelt_name_is_an_error() {
    let world = World::new();
    world.database("a.db", r#"PRAGMA user_version = 7; CREATE TABLE items (id, kind); INSERT INTO items VALUES (1, 'tool'), (2, NULL), (3, 'it''s "x"');
        CREATE VIEW codes AS SELECT "I-" || id AS code FROM items WHERE kind REGEXP '^to'"#);
    let mut client = world.serve(&["--sales", "a.db"]);
    assert_eq!(
        rows(
            &mut client,
            r#"SELECT "code" /* "no" */ FROM "codes" -- "nor""#
        ),
        json!([["I-1"]])
    );
    assert_eq!(
        rows(
            &mut client,
            r#"SELECT id FROM items WHERE kind = 'it''s "x"' AND id REGEXP '\d'"#
        ),
        json!([[3]])
    );
    assert_eq!(rows(&mut client, "pragma USER_VERSION"), json!([[7]]));
    for (sql, why) in [
        (r#"SELECT "cdoe" FROM codes"#, "cdoe"),
        (r#"SELECT '"', "knid" FROM items"#, "knid"),
        ("SELECT 'a' REGEXP '('", "unclosed group"),
        ("PRAGMA user_version = 8", "not allowed"),
    ] {
        assert_has(&client.fails("query_sales", json!({"sql": sql})), why);
    }
}

#[test]
fn androids_collations_sort_and_compare_whatever_order_their_index_has() {
    let world = World::new();
    let phone = rusqlite::Connection::open(world.path("a.db")).unwrap();
    phone
        .create_collation("LOCALIZED", |a, b| b.cmp(a))
        .unwrap();
    phone.execute_batch("CREATE TABLE people (name TEXT COLLATE LOCALIZED); CREATE INDEX by_name ON people (name);
        INSERT INTO people VALUES ('Zoe'), ('émile'), ('adam'), ('나'), ('가')").unwrap();
    let mut client = world.serve(&["--sales", "a.db"]);
    assert_eq!(
        rows(&mut client, "SELECT name FROM people ORDER BY name"),
        json!([["adam"], ["émile"], ["Zoe"], ["가"], ["나"]])
    );
    assert_eq!(
        rows(&mut client, "SELECT name FROM people WHERE name = 'Adam'"),
        json!([["adam"]])
    );
    assert_eq!(
        rows(&mut client, "SELECT count(*) FROM people"),
        json!([[5]])
    );
}

#[test]
fn a_hot_journal_is_named_and_immutable_is_refused() {
    let world = World::new();
    let writer = rusqlite::Connection::open(world.path("live.db")).unwrap();
    writer.execute_batch("CREATE TABLE t (n, pad);
        WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 500) INSERT INTO t SELECT 1, zeroblob(2000) FROM c;
        PRAGMA cache_size = 5; BEGIN; UPDATE t SET n = 4").unwrap();
    for end in ["", "-journal"] {
        fs::copy(
            world.path(&format!("live.db{end}")),
            world.path(&format!("a.db{end}")),
        )
        .unwrap();
    }
    let mut client = world.serve(&[]);
    for immutable in [false, true] {
        world.config(&format!(
            "[plugins.sales]\ndatabases.sales = {{ path = 'a.db', immutable = {immutable} }}"
        ));
        let error = client.fails("query_sales", json!({"sql": "SELECT sum(n) FROM t"}));
        assert_has(&error, "hot `-journal`");
        assert_lacks(&error, "immutable");
    }
    world.database("a.db", "SELECT count(*) FROM t");
    assert_eq!(rows(&mut client, "SELECT sum(n) FROM t"), json!([[500]]));
}

#[test]
fn a_database_that_takes_the_place_of_one_in_wal_mode_is_read_and_stays_intact() {
    for is_moved in [true, false] {
        let world = World::new();
        let writer = rusqlite::Connection::open(world.path("a.db")).unwrap();
        let setup = "PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES ('old')";
        writer.execute_batch(setup).unwrap();
        let mut client = world.serve(&["--sales", "a.db"]);
        assert_eq!(rows(&mut client, "SELECT a FROM t"), json!([["old"]]));
        writer
            .execute_batch("INSERT INTO t VALUES ('later')")
            .unwrap();
        drop(writer);

        world.database(
            "b.db",
            "PRAGMA journal_mode = WAL; CREATE TABLE u (b); INSERT INTO u VALUES ('new')",
        );
        match is_moved {
            true => fs::rename(world.path("b.db"), world.path("a.db")).unwrap(),
            false => _ = fs::copy(world.path("b.db"), world.path("a.db")).unwrap(),
        }
        assert_eq!(rows(&mut client, "SELECT b FROM u"), json!([["new"]]));
        drop(client);
        world.database("a.db", "INSERT INTO u VALUES ('newer')");
    }
}
