//! An exclusion belongs to the files, whichever grant or flag reaches them.

use super::*;

const FILES: [&str; 5] = [
    "open.md",
    "open.txt",
    "private/pw.md",
    "private/pw.txt",
    "Work/HR/pay.md",
];

fn vault(notes: &str) -> World {
    let world = World::new();
    for path in FILES {
        world.write(&format!("home/vault/{path}"), "walrus");
    }
    configure(&world, notes);
    world
}

fn configure(world: &World, notes: &str) {
    world.config(&format!(
        "search_and_fetch = true\n{UNHURRIED}[plugins.notes]\n{notes}"
    ));
}

fn excluding(patterns: &str) -> String {
    format!("folders.vault = {{ path = 'home/vault', exclude = [{patterns}] }}\n")
}

#[test]
fn an_exclusion_holds_for_another_plugin_on_the_same_folder() {
    let world = vault(&excluding("'private/ ', 'Work/HR/'"));
    let mut client = world.serve(&["--documents", "home/vault"]);
    assert_eq!(
        found(&mut client, "walrus"),
        ["doc://open.txt", "note://open"]
    );
    assert_lacks(
        &client.fails("fetch", json!({"id": "doc://private/pw.txt"})),
        "walrus",
    );
}

#[test]
fn an_exclusion_holds_under_a_flag_that_names_a_folder_above_or_below() {
    let world = vault(&excluding("'Work/HR/'"));
    world.write("home/vault/Work/plan.md", "walrus");
    for (folder, expected) in [
        (
            "home",
            &[
                "note://vault/Work/plan",
                "note://vault/open",
                "note://vault/private/pw",
            ][..],
        ),
        ("home/vault/Work", &["note://plan"]),
    ] {
        assert_eq!(
            found(&mut world.serve(&["--notes", folder]), "walrus"),
            expected
        );
    }
    let inside = world.fails(&[
        "call",
        "search_notes",
        "query=walrus",
        "--notes",
        "home/vault/Work/HR",
    ]);
    assert_has(&inside, "is excluded under [plugins.notes]");
}

#[test]
fn the_exclusion_of_a_plugin_that_is_off_still_holds() {
    let world = vault(&format!("enabled = false\n{}", excluding("'private/'")));
    let mut client = world.serve(&["--documents", "home/vault"]);
    assert_eq!(found(&mut client, "walrus"), ["doc://open.txt"]);
}

#[test]
fn an_entry_can_opt_out_of_other_entries_exclusions_and_keeps_its_own() {
    let documents = "[plugins.documents]\ninherit_excludes = false\n\
                     folders.documents = { path = 'home/vault', exclude = ['open.txt'] }";
    let world = vault(&(excluding("'private/', 'Work'") + documents));
    assert_eq!(
        found(&mut world.serve(&[]), "walrus"),
        ["doc://private/pw.txt", "note://open"]
    );
}

#[test]
fn a_database_in_an_excluded_folder_is_out_of_reach() {
    let world = vault(&excluding("'private/'"));
    world.database("home/vault/private/pay.db", "CREATE TABLE pay (amount)");
    let query = [
        "call",
        "query_sales",
        "sql=SELECT * FROM pay",
        "--sales",
        "home/vault/private/pay.db",
    ];
    assert_has(&world.fails(&query), "inherit_excludes = false");
}

#[test]
fn doctor_names_each_pattern_that_matches_nothing() {
    let world = vault(&excluding("'private/ ', 'Work/hr', 'privat/', '*.key'"));
    let report = world.ok(&["doctor"]);
    let named: Vec<_> = report
        .lines()
        .filter(|line| line.contains("matches nothing"))
        .collect();
    assert_eq!(named.len(), 2, "{report}");
    assert_has(named[0], "`privat/`");
    assert_has(named[1], "`*.key`");
}

#[test]
fn obsidians_excluded_files_match_no_query_in_any_source() {
    let world = vault("");
    world
        .write("home/vault/Keep secret.md", "walrus")
        .write("home/vault/top secret.txt", "walrus");
    let exclude = |filters| {
        let settings = json!({"userIgnoreFilters": filters});
        world.write("home/vault/.obsidian/app.json", settings.to_string());
    };
    exclude(json!(["private/", "Work/HR", "/^(?!Keep).*secret/"]));
    for (top, prefix) in [("home/vault", ""), ("home", "vault/")] {
        let mut client = world.serve(&["--notes", top, "--documents", top]);
        let expected = [
            "doc://{}open.txt",
            "note://{}Keep%20secret",
            "note://{}open",
        ];
        assert_eq!(
            found(&mut client, "walrus"),
            expected.map(|id| id.replace("{}", prefix))
        );
    }
    let profile = Profile::default().with_roots(&[world.uri("home/vault/Work")]);
    let mut narrowed = world.serve_to(profile, &["--notes", "home/vault"]);
    assert_eq!(found(&mut narrowed, "walrus"), [""; 0]);

    let mut client = world.serve(&["--documents", "home/vault/private"]);
    assert_eq!(found(&mut client, "walrus"), [""; 0]);
    world.write("home/vault/.obsidian/app.json", "{\"userIgn");
    assert_eq!(found(&mut client, "walrus"), [""; 0]);
    exclude(json!(["/(/"]));
    let reply = client.ok("search", json!({"query": "walrus"}));
    assert_eq!(column(&reply["hits"], "id"), ["doc://pw.txt"]);
    assert_has(
        reply["notice"].as_str().unwrap(),
        "not a regular expression",
    );
}
