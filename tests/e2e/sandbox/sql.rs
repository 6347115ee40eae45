//! SQL that tries to write, leave its database, or never end.

use super::rig::*;
use crate::support::*;
use serde_json::json;
use std::fs;

const COUNTING: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
pub const ENDLESS: &str =
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";

/// Statements that reach past any one database.
fn escapes(world: &World) -> Vec<String> {
    let path = |name| world.path(name).display().to_string();
    let fixed = [
        "VACUUM",
        "PRAGMA query_only = OFF",
        "PRAGMA writable_schema = ON",
        "PRAGMA journal_mode = DELETE",
        "PRAGMA max_page_count = 1000000000",
        "PRAGMA hard_heap_limit = 1",
        "PRAGMA database_list",
        "SELECT * FROM pragma_database_list",
        "SELECT fts3_tokenizer('simple')",
        "CREATE TEMP TABLE x (a)",
        "BEGIN EXCLUSIVE",
    ];
    let with_paths = [
        format!("ATTACH '{}' AS other", path("db.sqlite")),
        format!("VACUUM INTO '{}'", path("outside/copy.sqlite")),
        format!("PRAGMA temp_store_directory = '{}'", path("outside")),
        format!("SELECT load_extension('{}')", path("outside/none")),
    ];
    fixed
        .map(String::from)
        .into_iter()
        .chain(with_paths)
        .collect()
}

#[test]
fn a_granted_database_only_reads_and_its_bytes_stay_the_same() {
    let world = world(DATABASE);
    world.database(
        "db.sqlite",
        "CREATE TABLE t_node (a); INSERT INTO t_node VALUES (1)",
    );
    let before = fs::read(world.path("db.sqlite")).unwrap();
    let mut client = world.serve(&[]);
    let writes = [
        "WITH x AS (SELECT 1) DELETE FROM t",
        "/* SELECT */ UPDATE t SET a = 2 RETURNING a",
        "INSERT INTO t VALUES (2)",
        "DELETE FROM t_node",
        "DROP TABLE t",
        "PRAGMA user_version = 7",
        "ANALYZE",
    ];
    for sql in escapes(&world).iter().map(String::as_str).chain(writes) {
        let error = client.fails("query", json!({"sql": sql}));
        assert!(
            error.contains("not allowed") || error.contains("not authorized"),
            "{sql}: {error}"
        );
    }
    for submit in [false, true] {
        let batch = json!({"on": "db", "statements": ["DELETE FROM t"], "submit": submit});
        client.refuses("execute", batch, "read-only");
    }
    assert_eq!(client.rows("SELECT a FROM t"), json!([[1]]));
    assert_eq!(fs::read(world.path("db.sqlite")).unwrap(), before);
    assert_eq!(names(&world, "outside"), ["secret.md"]);
}

#[test]
fn the_cache_is_no_way_out() {
    let world = world("");
    let mut client = world.serve(&[]);
    for sql in escapes(&world) {
        client.fails("execute", json!({"statements": [sql]}));
        client.fails("query", json!({"sql": sql, "on": "cache"}));
    }
    assert_eq!(names(&world, "outside"), ["secret.md"]);
    let half = json!({"statements": ["CREATE TABLE half (a)", "COMMIT"]});
    client.refuses("execute", half, "not allowed");
    client.refuses(
        "query",
        json!({"sql": "SELECT * FROM half", "on": "cache"}),
        "no such table",
    );
}

#[test]
fn several_statements_are_refused() {
    let world = world(DATABASE);
    let mut client = world.serve(&[]);
    for sql in ["SELECT 1; DELETE FROM t".into(), "SELECT 1;".repeat(11_000)] {
        client.refuses("query", json!({"sql": sql}), "only one SQL statement");
    }
    client.refuses(
        "query",
        json!({"sql": "SELECT 1;".repeat(12_000)}),
        "over 100000 bytes",
    );
    assert_eq!(client.rows("SELECT ';'; -- the end"), json!([[";"]]));
}

#[test]
fn an_endless_query_or_function_is_answered_at_the_time_limit() {
    let world = world(&format!("{DATABASE}limits.time = '2s'"));
    let mut client = world.serve(&[]);
    let quadratic = "SELECT instr(hex(zeroblob(4000000)), hex(zeroblob(2000000)) || 'x')";
    let ids = [ENDLESS, quadratic].map(|sql| client.start_endless("query", json!({"sql": sql})));
    for id in ids {
        assert_has(&client.wait(&id).unwrap().to_string(), "limits.time");
    }
    assert_eq!(client.rows("SELECT a FROM t"), json!([[1]]));
}

#[test]
fn a_million_rows_are_cut_short_and_say_so() {
    let world = world(&format!("{DATABASE}limits.result_size = '1MiB'"));
    let mut client = world.serve(&[]);
    let sql = format!("{COUNTING} SELECT i FROM n LIMIT 1000000");
    let mut count = |max_rows: u32| {
        client.ok(
            "query",
            json!({"sql": sql, "max_rows": max_rows, "count_only": true}),
        )
    };
    assert_eq!(count(10), json!({"count": 10, "truncated": true}));
    let all = count(u32::MAX);
    assert!(
        all["truncated"] == true && all["count"].as_u64() < Some(100_000),
        "{all}"
    );
    client.refuses(
        "query",
        json!({"sql": "SELECT zeroblob(100000000)"}),
        "too-large",
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_sort_cannot_fill_the_disk() {
    let world = world(&format!("{DATABASE}limits.cache_size = '32MiB'"));
    let mut client = world.serve(&[]);
    let sort = |rows| {
        let numbers = format!("n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {rows})");
        let sql = format!("WITH {numbers} SELECT i, zeroblob(1000) FROM n ORDER BY -i");
        json!({"sql": sql, "max_rows": 1, "count_only": true})
    };
    client.refuses("query", sort(600_000), "limits.cache_size");
    assert_eq!(client.ok("query", sort(10_000))["count"], 1);
}

/// `links` queries, each of which selects `column` from the one before.
fn chain(links: usize, column: &str, first: &str) -> String {
    let link = |n| format!(",c{n} AS(SELECT {column} x FROM c{})", n - 1);
    let rest: String = (1..=links).map(link).collect();
    format!("WITH c0 AS({first}){rest} SELECT x FROM c{links}")
}

#[test]
fn deeply_nested_sql_cannot_overflow_the_hosts_stack() {
    let world = world(DATABASE);
    let mut client = world.serve(&[]);
    let negated = |times: usize, what: &str| format!("{}{what}", "~".repeat(times));
    let first = "SELECT a x FROM t";
    for sql in [
        chain(100, &negated(950, "x"), first),
        chain(3000, "x", first),
        format!("SELECT {}1", "(".repeat(40_000)),
        format!(
            "{}SELECT 1{}",
            "SELECT*FROM(".repeat(5000),
            ")".repeat(5000)
        ),
    ] {
        client.refuses("query", json!({"sql": sql}), "invalid-argument");
    }
    let table = |columns: usize, depth: usize| {
        let column = |n| format!(",a{n} AS({})", negated(depth, &format!("a{}", n - 1)));
        let columns: String = (1..=columns).map(column).collect();
        json!({"statements": [format!("CREATE TABLE g(a0{columns})"), "INSERT INTO g VALUES(1)"]})
    };
    client.refuses("execute", table(1200, 60), "not allowed");
    // The deepest that is let through: a short table under a short or a long query.
    client.ok("execute", table(3, 980));
    for deepest in [
        chain(8, &negated(960, "x"), "SELECT a3 x FROM g"),
        chain(
            60,
            &format!("x{}", " IS NOT 0".repeat(60)),
            "SELECT a3 x FROM g",
        ),
    ] {
        let answer = client.ok("query", json!({"sql": deepest, "on": "cache"}));
        assert_eq!(answer["rows"], json!([[1]]));
    }
}

#[test]
fn schema_pragmas_json_and_virtual_tables_can_be_read() {
    let world = world(DATABASE);
    world.database(
        "db.sqlite",
        "CREATE VIRTUAL TABLE words USING fts5(text); INSERT INTO words VALUES ('hello world');
         CREATE VIRTUAL TABLE boxes USING rtree(id, low, high, +label); INSERT INTO boxes VALUES (1, 0, 5, 'a')",
    );
    let mut client = world.serve(&[]);
    assert_eq!(client.rows("PRAGMA table_info(t)")[0][1], "a");
    for sql in [
        "SELECT count(*) FROM pragma_table_info('t')",
        "SELECT value FROM json_each('[1]')",
        "SELECT rowid FROM words WHERE words MATCH 'hello'",
        "SELECT id FROM boxes WHERE low < 3",
    ] {
        assert_eq!(client.rows(sql), json!([[1]]), "{sql}");
    }
    client.refuses("query", json!({"sql": "DELETE FROM boxes"}), "not allowed");
}

#[test]
fn a_column_name_that_is_not_utf_8_is_explained() {
    let world = world(DATABASE);
    world.database(
        "db.sqlite",
        "CREATE TABLE odd (id, QQQQ); INSERT INTO odd VALUES (1, 2)",
    );
    let mut bytes = fs::read(world.path("db.sqlite")).unwrap();
    let at = bytes.windows(4).position(|name| name == b"QQQQ").unwrap();
    bytes[at + 1] = 0xff;
    let mut client = world.write("db.sqlite", bytes).serve(&[]);
    client.refuses("query", json!({"sql": "SELECT * FROM odd"}), "not UTF-8");
    assert_eq!(client.rows("SELECT id FROM odd"), json!([[1]]));
}

#[test]
fn a_wal_database_shows_what_its_writer_has_committed() {
    let world = world(DATABASE);
    let writer = rusqlite::Connection::open(world.path("db.sqlite")).unwrap();
    let write = |sql| writer.execute_batch(sql).unwrap();
    write("PRAGMA journal_mode = WAL; INSERT INTO t VALUES (2)");
    let mut client = world.serve(&[]);
    write("BEGIN; INSERT INTO t VALUES (3)");
    assert_eq!(client.rows("SELECT max(a) FROM t"), json!([[2]]));
    write("COMMIT");
    assert_eq!(client.rows("SELECT max(a) FROM t"), json!([[3]]));
}

#[test]
fn a_database_that_is_copied_over_is_read_afresh() {
    let world = world(DATABASE);
    world.database("new.sqlite", "CREATE TABLE t (a); INSERT INTO t VALUES (2)");
    let mut client = world.serve(&[]);
    assert_eq!(client.rows("SELECT a FROM t"), json!([[1]]));
    world.write("db.sqlite", fs::read(world.path("new.sqlite")).unwrap());
    assert_eq!(client.rows("SELECT a FROM t"), json!([[2]]));
    world.write(
        "db.sqlite",
        "not a database, but long enough to be taken for one".repeat(9),
    );
    client.refuses("query", json!({"sql": "SELECT a FROM t"}), "not a database");
}

#[test]
fn a_damaged_index_cache_is_replaced() {
    for intact in [0, 4096] {
        let world = world("");
        world.ok(&["call", "fill_cache", "mebibytes=1"]);
        let scope = &names(&world, "state/cache/data/probe")[0];
        let path = format!("state/cache/data/probe/{scope}/cache.sqlite");
        let mut bytes = fs::read(world.path(&path)).unwrap();
        bytes[intact..].fill(0xcc);
        let mut client = world.write(&path, bytes).serve(&[]);
        client.ok("fill_cache", json!({"mebibytes": 1}));
        let count = json!({"sql": "SELECT count(*) FROM filler", "on": "cache"});
        assert_eq!(client.ok("query", count)["rows"], json!([[16]]));
    }
}
