//! A plugin's durable state.

use super::*;
use crate::protocol::web::Site;

fn remember(client: &mut Client, value: Option<&str>) -> String {
    said(client, "remember", json!({"key": "a", "value": value}))
}

#[test]
fn it_outlasts_a_new_version_a_new_secret_and_the_caches() {
    let (world, mut wasm) = (World::new(), std::fs::read(fixture("latest")).unwrap());
    let config = "[plugins.latest]\nfile = 'own.wasm'\nsecrets.key = { file = 'key' }\n";
    world
        .write("own.wasm", &wasm)
        .write("key", "first")
        .config(config);
    remember(&mut world.serve(&[]), Some("kept"));

    // An empty custom section.
    wasm.extend(b"\0\x02\x01x");
    world.write("own.wasm", &wasm).write("key", "second");
    std::fs::remove_dir_all(world.path("state/cache/data")).ok();
    assert_eq!(remember(&mut world.serve(&[]), None), "kept");

    assert_has(
        &world.run(&["plugin", "remove", "latest"]).stderr,
        "is kept as",
    );
    assert_eq!(remember(&mut world.config(config).serve(&[]), None), "");
}

#[test]
fn nothing_passes_from_a_wide_scope_to_a_narrow_one() {
    let world = World::new();
    world
        .write("logs/open/a.log", "a")
        .config(&entry("folders.logs = 'logs'"));
    remember(&mut world.serve(&[]), Some("wide"));
    let narrowed = Profile::default().with_roots(&[world.uri("logs/open")]);
    assert_eq!(remember(&mut world.serve_to(narrowed, &[]), None), "");
    world.config(&entry(
        "folders.logs = { path = 'logs', exclude = ['hr/'] }",
    ));
    assert_eq!(remember(&mut world.serve(&[]), None), "");

    let tokens = token_for("ana", "folders = ['logs/open']") + &token_for("bo", "");
    let site = Site::start(world.config(&(entry("folders.logs = 'logs'") + &tokens)));
    let [mut ana, mut bo] = ["ana", "bo"].map(|name| site.user(name).client(Profile::default()));
    assert_eq!(
        [remember(&mut ana, None), remember(&mut bo, None)],
        ["", "wide"]
    );
    assert_has(&remember(&mut bo, Some("changed")), "may only read");
}

#[test]
fn it_has_a_quota_and_a_later_format_is_left_alone() {
    let world = World::new();
    let mut client = world
        .config(&entry("limits.state_size = '1KiB'"))
        .serve(&[]);
    remember(&mut client, Some("small"));
    assert_has(
        &remember(&mut client, Some(&"x".repeat(2000))),
        "limits.state_size",
    );
    assert_eq!(remember(&mut client, None), "small");
    world.database(
        "state/plugin-state/latest.sqlite",
        "PRAGMA user_version = 2",
    );
    assert_has(&remember(&mut client, None), "a later notedock");
}
