//! A plugin has what the operator granted, and nothing else.

use super::{
    component::{Component, PLAIN},
    rig::*,
};
use crate::support::*;
use serde_json::json;

#[test]
fn the_default_is_nothing() {
    let world = world("");
    let profile = Profile::default()
        .declaring("elicitation")
        .declaring("sampling");
    let mut client = world.serve_to(profile.with_roots(&[world.uri("")]), &[]);
    let grants = client.ok("grants", json!({}));
    assert_eq!(
        json!([grants["granted"], grants["supports"]]),
        json!([[], []])
    );
    client.refuses("walk", json!({}), "`data` is not granted");
    client.refuses("query", json!({"sql": "SELECT 1"}), "`db` is not granted");
    client.refuses("secret", json!({}), "no such secret");
    assert_eq!(client.ok("setting", json!({})), json!({"value": null}));
    for kind in ["elicitation", "sampling", "roots"] {
        client.refuses(
            "ask",
            json!({"questions": [{"kind": kind}]}),
            "is not granted",
        );
    }
    assert!(client.asked.is_empty());
}

#[test]
fn each_kind_of_grant_arrives_by_its_name() {
    let world = world(&format!(
        "{READ}{DATABASE}settings.greeting = {{ file = 'greeting.txt' }}\nallow = ['elicitation']"
    ));
    world.write("greeting.txt", "안녕");
    let mut client = world.serve_to(
        Profile::default()
            .declaring("elicitation")
            .declaring("sampling"),
        &[],
    );
    let grants = client.ok("grants", json!({}));
    assert_eq!(
        grants["granted"],
        json!(["data", "db", "greeting", "elicitation"])
    );
    assert_eq!(
        json!([grants["writable"], grants["supports"]]),
        json!([false, ["elicitation"]])
    );
    assert_eq!(client.ok("setting", json!({}))["value"], "안녕");
    client.answers.push_back(json!({"action": "decline"}));
    let asked = client.ok("ask", json!({"questions": [{"kind": "elicitation"}]}));
    assert_eq!(asked["answers"], json!([{"action": "decline"}]));
    assert_has(
        client.asked[0]["params"]["message"].as_str().unwrap(),
        "[probe]",
    );
}

#[test]
fn a_grant_that_the_plugin_did_not_declare_is_withheld() {
    let world = world("folders.other = 'outside'\nsettings.colour = 'red'");
    let mut client = world.serve(&[]);
    client.refuses("walk", json!({"need": "other"}), "`other` is not granted");
    assert_eq!(
        client.ok("setting", json!({"name": "colour"})),
        json!({"value": null})
    );
    assert_has(&world.ok(&["list"]), "does not need the folder `other`");
}

#[test]
fn a_plugin_without_a_required_grant_is_not_offered_and_list_says_what_to_add() {
    let world = world("");
    world.write(
        "needy.wasm",
        Component {
            needy: true,
            ..PLAIN
        }
        .build(),
    );
    let entry = format!("{NO_BUNDLED}[plugins.needy]\nfile = 'needy.wasm'\n");
    let listed = world.config(&entry).run(&["list"]).stdout;
    assert_has(
        &listed,
        "`folders.vault = { path = \"FOLDER\" }` under [plugins.needy]",
    );
    world.config(&format!("{entry}folders.vault = {{ path = 'data' }}"));
    assert_lacks(&world.ok(&["list"]), "FOLDER");
}

#[test]
fn a_dropped_file_gets_no_grant_by_calling_itself_another() {
    let world = world("");
    world.write("drop/copy.wasm", std::fs::read(fixture("probe")).unwrap());
    let echo = fixture("echo");
    world.config(&format!(
        "{NO_BUNDLED}[plugins.probe]\nfile = '{echo}'\n{WRITE}"
    ));
    let mut client = world.serve(&["--plugins", "drop"]);
    client.refuses("walk", json!({}), "`data` is not granted");
}

#[test]
fn a_revoked_grant_takes_its_cache_along() {
    let world = world(READ);
    let mut client = world.serve(&[]);
    client.ok(
        "execute",
        json!({"statements": ["CREATE TABLE kept AS SELECT 'alpha'"]}),
    );
    world.config(&config(""));
    eventually("the grant is gone", || {
        client.call("walk", json!({}))["isError"] == true
    });
    let kept = json!({"sql": "SELECT * FROM kept", "on": "cache"});
    client.refuses("query", kept, "no such table");
}
