//! Which tables there are, who sees them, and how they follow changes.

use super::*;

const MONTHS: [(&str, &str); 2] = [
    ("sales/jan.csv", "item,count\npear,1\n"),
    ("sales/feb.csv", "count,item\n2,pear\n4,plum\n"),
];

#[test]
fn the_files_of_a_folder_are_one_table_that_follows_their_changes() {
    let (world, mut client) = serving(&MONTHS);
    assert_eq!(names(&mut client), ["feb", "jan", "sales"]);
    let cited = rows(
        &mut client,
        "SELECT _file, _row FROM sales WHERE item = 'plum'",
    );
    assert_eq!(cited, json!([["sales/feb.csv", 3]]));

    let sum = "SELECT sum(count) FROM sales";
    world.write("docs/sales/jan.csv", "item,count\npear,100\n");
    assert_eq!(rows(&mut client, sum), json!([[106]]));
    world.write("docs/sales/mar.csv", "item,count\nfig,10\n");
    std::fs::remove_file(world.path("docs/sales/feb.csv")).unwrap();
    eventually("the sum follows", || {
        rows(&mut client, sum) == json!([[110]])
    });
    let mut kept = tree(&world.path("state/cache/data"))
        .into_iter()
        .filter(|(path, _)| path.contains("tables"));
    assert!(
        kept.all(
            |(_, bytes)| !String::from_utf8_lossy(&bytes.unwrap_or_default()).contains("plum")
        )
    );
}

#[test]
fn a_reply_names_a_file_of_the_folder_that_could_not_be_read() {
    let (_world, mut client) = serving(&[
        MONTHS[0],
        MONTHS[1],
        ("sales/mar.xlsx", "PK\x03\x04 cut short"),
    ]);
    assert_has(
        &query(&mut client, "SELECT sum(count) FROM sales").to_string(),
        "sales/mar.xlsx could not be read",
    );
}

#[test]
fn a_table_out_of_scope_is_not_named_and_cannot_be_read() {
    let (world, mut client) = serving(&[
        MONTHS[0],
        ("hr/pay.csv", "name,pay\nana,9\n"),
        ("secret.csv", "a,b\nc,1\n"),
    ]);
    assert_eq!(names(&mut client), ["jan", "pay", "secret"]);
    world.config(
        "[plugins.documents]\nfolders.documents = { path = 'docs', exclude = ['secret.csv'] }\n",
    );
    assert_eq!(names(&mut world.serve(&[])), ["jan", "pay"]);

    let mut client = world.serve_to(
        Profile::default().with_roots(&[world.uri("docs/sales")]),
        &[],
    );
    assert_eq!(names(&mut client), ["jan"]);
    assert_has(
        &client.fails("query_tables", json!({"sql": "SELECT * FROM pay"})),
        "no such table",
    );
}

#[test]
fn sql_only_reads_and_reaches_no_file() {
    let (world, mut client) = serving(&MONTHS);
    let attach = format!("ATTACH '{}' AS other", world.path("made.db").display());
    for sql in [
        "DELETE FROM s0.t1",
        "DROP VIEW jan",
        "SELECT 1; SELECT 2",
        "PRAGMA database_list",
        &attach,
    ] {
        client.fails("query_tables", json!({"sql": sql}));
    }
    assert!(!world.path("made.db").exists());
    assert_eq!(rows(&mut client, "SELECT count(*) FROM jan"), json!([[1]]));
}

#[test]
fn an_endless_query_is_stopped_and_a_long_reply_is_cut() {
    let (world, mut client) = serving(&MONTHS);
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
    assert_eq!(
        query(&mut client, &format!("{endless} SELECT i FROM n"))["truncated"],
        true
    );
    world.config("limits.time = '1s'\n");
    let sql = json!({"sql": format!("{endless} SELECT max(i) FROM n")});
    assert_has(
        &world.serve(&FLAGS).fails("query_tables", sql),
        "limits.time",
    );
}

#[test]
fn names_of_files_and_columns_stay_text() {
    let file = "\"a\"\"); DROP TABLE parts; --\",b\nx,1\n";
    let (_world, mut client) = serving(&[("it's/o'ne.csv", file), ("it's/two.csv", file)]);
    assert_eq!(
        rows(&mut client, "SELECT min(_file), sum(b) FROM it_s"),
        json!([["it's/o'ne.csv", 2]])
    );
}

#[test]
fn one_query_joins_notes_with_a_spreadsheet() {
    let world = world_with(&[]);
    world
        .write("docs/rates.csv", "client,rate\nQuay,50\nHill,70\n")
        .write("vault/a.md", "---\nclient: Quay\nhours: 2\n---\n#work [[b]] [[gone]]\n- [ ] Bill them 📅 2030-01-05\n")
        .write("vault/b.md", "---\nclient: Hill\nhours: 1.5\n---\n#work\n- [x] Paint\n");
    let mut client = world.serve(&["--notes", "vault", "--documents", "docs"]);
    let billed = "SELECT sum(hours.value * rate) FROM note_tags JOIN note_properties hours USING (id) \
        JOIN note_properties who USING (id) JOIN rates ON who.value = client WHERE tag = 'work' AND hours.name = 'hours'";
    assert_eq!(rows(&mut client, billed), json!([[205.0]]));
    let links = rows(
        &mut client,
        "SELECT id, target, written FROM note_links ORDER BY written",
    );
    assert_eq!(links, json!([["a", "b", "b"], ["a", null, "gone"]]));
    let open = "SELECT path, due FROM note_tasks JOIN notes USING (id) WHERE NOT done";
    assert_eq!(rows(&mut client, open), json!([["a.md", "2030-01-05"]]));
    world.write("vault/b.md", "---\nclient: Hill\nhours: 10\n---\n#work\n");
    eventually("the edit is seen", || {
        rows(&mut client, billed) == json!([[800]])
    });
}

#[test]
fn nothing_is_loaded_until_somebody_queries() {
    let (world, mut client) = serving(&MONTHS);
    let has_store = || {
        tree(&world.path("state/cache/data"))
            .keys()
            .any(|path| path.contains("tables"))
    };
    client.ok("search", json!({"query": "pear"}));
    assert!(!has_store());
    names(&mut client);
    assert!(has_store());
}
