//! One vault, and several people with their own folders.

use super::*;
use crate::protocol::web::Site;
use serde_json::Value;
use std::fs;

fn configure(world: &World, tokens: &[(&str, &str)]) {
    let tokens: String = tokens
        .iter()
        .map(|(name, keys)| token_for(name, keys))
        .collect();
    world.config(&format!(
        "search_and_fetch = true\naudit_log = 'audit.log'\n{UNHURRIED}\
         [plugins.notes]\nfolders.vault = {{ path = 'vault', write = true }}\n{tokens}"
    ));
}

const ANA: (&str, &str) = ("ana", "folders = 'vault/team'\nwrite_folders = 'vault/ana'");
const BO: (&str, &str) = ("bo", "folders = ['vault/team', 'vault/bo']\nwrite = true");

fn office() -> World {
    let world = World::new();
    world
        .write("vault/team/plan.md", "walrus #shared")
        .write("vault/ana/diary.md", "walrus [[plan]] #anas")
        .write("vault/bo/pay.md", "walrus [[plan]] #bos")
        .write("vault/top.md", "walrus");
    configure(&world, &[ANA, BO, ("owner", "")]);
    world
}

fn client(site: &Site, name: &str) -> Client {
    site.user(name).client(Profile::default())
}

#[test]
fn each_person_finds_only_their_folders_in_one_shared_index() {
    let world = office();
    let site = Site::start(&world);
    let (mut ana, mut bo) = (client(&site, "ana"), client(&site, "bo"));
    assert_eq!(
        found(&mut ana, "walrus"),
        ["note://ana/diary", "note://team/plan"]
    );
    assert_eq!(
        found(&mut bo, "walrus"),
        ["note://bo/pay", "note://team/plan"]
    );
    assert_eq!(found(&mut client(&site, "owner"), "walrus").len(), 4);
    assert_eq!(ana.tool_names(), bo.tool_names());
    assert_eq!(
        fs::read_dir(world.path("state/cache/data/notes"))
            .unwrap()
            .count(),
        1
    );

    // What is added or renamed is nobody's until it is listed.
    world.write("vault/new/a.md", "walrus");
    fs::rename(world.path("vault/ana"), world.path("vault/anna")).unwrap();
    eventually("the rename is seen", || {
        found(&mut ana, "walrus") == ["note://team/plan"]
    });
    configure(&world, &[("ana", "folders = 'vault/new'"), BO]);
    assert_eq!(found(&mut ana, "walrus"), ["note://new/a"]);
}

#[test]
fn a_person_edits_deletes_and_undoes_in_their_own_folder_alone() {
    let world = office();
    let site = Site::start(&world);
    let (mut ana, mut bo) = (client(&site, "ana"), client(&site, "bo"));
    let append = |id| json!({"id": id, "operation": "append", "text": "more"});
    assert_has(
        &ana.fails("edit_note", append("team/plan")),
        "may write only in ana",
    );
    let shared = bo.ok("edit_note", append("team/plan"))["change"].take();
    let private = bo.ok("edit_note", append("bo/pay"))["change"].take();
    assert_has(
        &ana.fails("undo_change", json!({"change": shared})),
        "may write only in ana",
    );
    assert_lacks(&ana.fails("undo_change", json!({"change": private})), "pay");
    assert_eq!(
        column(&ana.ok("list_changes", json!({}))["changes"], "who"),
        ["bo"]
    );

    ana.ok("create_note", json!({"id": "ana/new/idea", "text": "one"}));
    ana.ok("delete_note", json!({"id": "ana/diary"}));
    ana.ok("undo_change", json!({}));
    ana.ok("undo_change", json!({}));
    assert!(world.path("vault/ana/diary.md").exists() && !world.path("vault/ana/new").exists());
}

#[test]
fn the_vaults_settings_hold_for_everyone_and_are_given_to_nobody() {
    let world = office();
    world
        .write(
            "vault/.obsidian/app.json",
            r#"{"userIgnoreFilters": ["bo/secretplan"]}"#,
        )
        .write(
            "vault/.obsidian/daily-notes.json",
            r#"{"folder": "ana/days"}"#,
        )
        .write("vault/ana/days/2030-01-07.md", "a day");
    let site = Site::start(&world);
    let mut ana = client(&site, "ana");
    assert_has(
        &ana.ok("read_note", json!({"id": "daily:2030-01-07"}))
            .to_string(),
        "a day",
    );
    for (tool, id) in [
        ("read_note", ".obsidian/app.json"),
        ("fetch", "note://.obsidian/app.json"),
    ] {
        assert_lacks(&ana.call(tool, json!({"id": id})).to_string(), "secretplan");
    }
}

#[test]
fn a_parse_reaches_no_further_than_the_people_who_read_its_result() {
    let world = World::new();
    // The plugin copies `title.ini`, from the top of the grant, into every title.
    world
        .write("texts/title.ini", "Zqtopsecret ")
        .write("texts/ana/a.txt", "otter");
    let source = format!(
        "{UNHURRIED}{NO_BUNDLED}[plugins.source]\nfile = '{}'\nfolders.texts = 'texts'\n",
        fixture("source")
    );
    world.config(&(source.clone() + &token_for("ana", "folders = 'texts'")));
    let site = Site::start(&world);
    let mut ana = client(&site, "ana");
    let mut titles = || {
        column(
            &ana.ok("search", json!({"query": "otter"}))["hits"],
            "title",
        )
    };
    assert_eq!(titles(), ["Zqtopsecret ana/a.txt"]);
    world.config(&(source + &token_for("ana", "folders = 'texts/ana'")));
    assert_eq!(titles(), ["ana/a.txt"]);
}

#[test]
fn a_persons_ranking_is_that_of_a_vault_with_only_their_folders() {
    let world = office();
    let words = [
        "lantern", "wick", "oil", "환불", "배송", "lanterns", "glass",
    ];
    for number in 0..40_usize {
        let text = |step: usize| -> String {
            (0..number % 9 + 1)
                .map(|at| format!("{} ", words[(number + at * step) % 7]))
                .collect()
        };
        world.write(&format!("vault/ana/{number}.md"), text(2));
        let others = format!("{} lantern lanetrn wickerwork 환볼 ", text(0)).repeat(number);
        world.write(&format!("vault/bo/{number}.md"), others);
    }
    let queries = [
        json!({"query": "which lantern has a wick?"}),
        json!({"query": "lanetrn"}),
        json!({"query": "wicker"}),
        json!({"query": "환볼 배송"}),
        json!({"like": "ana/17"}),
    ];
    let answers = || -> Vec<Value> {
        let site = Site::start(&world);
        let mut ana = client(&site, "ana");
        queries
            .iter()
            .map(|query| ana.ok("search_notes", query.clone()))
            .collect()
    };
    let shared = answers();
    assert_eq!(shared[1]["corrected"], "lantern");
    fs::remove_dir_all(world.path("vault/bo")).unwrap();
    fs::remove_dir_all(world.path("state/cache/data")).unwrap();
    assert_eq!(shared, answers());
}

#[test]
fn a_change_in_another_folder_sends_no_notification() {
    let world = office();
    let site = Site::start(&world);
    let mut ana = site.user("ana").client(Profile::of(STATELESS));
    ana.subscribe(&["note://bo/pay", "note://team/plan"]);
    world
        .write("vault/bo/new.md", "walrus")
        .write("vault/bo/pay.md", "changed");
    eventually("it is indexed", || {
        found(&mut client(&site, "bo"), "changed").len() == 1
    });
    for round in ["one", "two"] {
        world.write("vault/team/plan.md", round);
        assert_eq!(
            ana.notification("notifications/resources/updated")["uri"],
            "note://team/plan"
        );
    }
    let told = json!(ana.notifications).to_string();
    assert_lacks(&told, "resources/list_changed");
}

#[test]
fn a_token_is_made_with_folders_listed_and_refused_once_it_has_expired() {
    let world = office();
    let add = [
        "token",
        "add",
        "cy",
        "--folder",
        "vault/team",
        "--write-folder",
        "vault/bo",
    ];
    let token = world.ok(&[&add[..], &["--expires", "90d"]].concat());
    let listed = world.ok(&["token", "list"]);
    let line = listed
        .lines()
        .find(|line| line.starts_with("cy: read-write"))
        .unwrap();
    for part in ["team", "it writes only in", "it expires at 20"] {
        assert_has(line, part);
    }
    assert_lacks(&listed, token.trim());
    assert_has(
        &world.fails(&["token", "add", "di", "--folder", "vault/typo"]),
        "does not exist",
    );
    assert_has(
        &world.fails(&["token", "add", "di", "--expires", "2001-01-01"]),
        "has passed",
    );

    let site = Site::start(&world);
    let cy = site
        .anonymous
        .with("authorization", &format!("Bearer {}", token.trim()));
    assert_eq!(found(&mut cy.client(Profile::default()), "walrus").len(), 2);
    configure(
        &world,
        &[
            ("ana", "expires = 2001-01-01"),
            ("bo", "expires = '2999-01-01T00:00Z'"),
        ],
    );
    assert_eq!(
        [site.user("ana").status(), site.user("bo").status()],
        [401, 200]
    );
    assert_has(&world.ok(&["token", "list"]), "it expired at 2001-01-01");
}

#[test]
fn health_fails_while_a_source_cannot_be_read() {
    let world = office();
    let site = Site::start(&world);
    let health = || site.anonymous.fetch("GET", "/health", "").status().as_u16();
    found(&mut client(&site, "ana"), "walrus");
    assert_eq!(health(), 200);
    patiently(|| fs::rename(world.path("vault"), world.path("away")));
    assert_eq!(health(), 503);
    fs::create_dir(world.path("vault")).unwrap();
    assert_eq!(health(), 503);
    patiently(|| fs::remove_dir(world.path("vault")));
    patiently(|| fs::rename(world.path("away"), world.path("vault")));
    eventually("it is well again", || health() == 200);
}
