//! Plugins that could not start, and what is missing from an answer.

use crate::support::*;
use serde_json::json;
use std::fs;

#[test]
fn a_plugin_gives_the_cause_until_its_vault_is_there_and_then_starts_by_itself() {
    let world = World::new();
    world.write("other/b.txt", "otter").config(&format!("[plugins.notes]\nfolders.vault = 'vault'\n[plugins.source]\nfile = '{}'\nfolders.texts = 'other'\nlimits.source_time = '2m'", fixture("source")));
    let (mut asking, mut idle) = (world.serve(&[]), world.serve(&[]));
    let call = json!({"name": "search_notes", "arguments": {"query": "otter"}});
    for error in [
        asking.request("tools/call", call).unwrap_err(),
        asking.read("note://a").unwrap_err(),
        asking.ok("search", json!({"query": "otter"}))["failed"].take(),
    ] {
        assert_has(&error.to_string(), "vault does not exist");
        assert_lacks(&error.to_string(), "--write");
    }
    assert!(!idle.tool_names().contains(&"read_note".into()));
    world.write("draft/a.md", "otter");
    fs::rename(world.path("draft"), world.path("vault")).unwrap();
    assert_eq!(asking.read("note://a").unwrap(), "otter");
    eventually("it starts with no call", || {
        idle.tool_names().contains(&"read_note".into())
    });
}

#[test]
fn a_plugin_starts_once_its_code_can_be_stored() {
    let world = World::cold();
    world.config(&format!(
        "{NO_BUNDLED}[plugins.source]\nfile = '{}'",
        fixture("source")
    ));
    let mut client = world.serve(&[]);
    client.tool_names();
    fs::remove_dir_all(world.path("state/cache/code")).unwrap();
    world.write("state/cache/code", "").config(&format!(
        "{NO_BUNDLED}[plugins.echo]\nfile = '{}'",
        fixture("echo")
    ));
    let call = json!({"name": "echo", "arguments": {"text": "hi"}});
    assert_has(
        &client
            .request("tools/call", call.clone())
            .unwrap_err()
            .to_string(),
        "`echo` could not start",
    );
    fs::remove_file(world.path("state/cache/code")).unwrap();
    fs::create_dir(world.path("state/cache/code")).unwrap();
    client.request("tools/call", call).unwrap();
}

#[test]
fn a_note_that_only_icloud_has_is_named_and_not_written_over() {
    let world = World::new();
    world.write("vault/a.md", "otter");
    let mut client = world.serve(&["--notes", "vault", "--write"]);
    let notice = |client: &mut Client| {
        client.ok("search_notes", json!({"query": "otter"}))["notice"].to_string()
    };
    assert_lacks(&notice(&mut client), "Plan.md");
    world.write("vault/.Plan.md.icloud", "");
    eventually("it is named", || notice(&mut client).contains("Plan.md"));
    assert_has(
        &client.fails("create_note", json!({"id": "Plan", "text": "new"})),
        "iCloud",
    );
    assert_has(
        &client.fails("move_note", json!({"id": "a", "to": "Plan"})),
        "iCloud",
    );
    fs::remove_file(world.path("vault/.Plan.md.icloud")).unwrap();
    eventually("it is no longer named", || {
        !notice(&mut client).contains("Plan.md")
    });
}

#[cfg(unix)]
#[test]
fn a_path_that_is_too_long_gives_a_notice() {
    let world = World::new();
    world.write("vault/a.md", "otter");
    let mut dir =
        cap_std::fs::Dir::open_ambient_dir(world.path("vault"), cap_std::ambient_authority())
            .unwrap();
    for _ in 0..18 {
        dir.create_dir("d.".repeat(120)).unwrap();
        dir = dir.open_dir("d.".repeat(120)).unwrap();
    }
    dir.write("deep.md", "otter [[a]]").unwrap();
    let mut client = world.serve(&["--notes", "vault", "--write"]);
    assert_has(
        &client
            .ok("search_notes", json!({"query": "otter"}))
            .to_string(),
        "too long",
    );
    assert_has(
        &client
            .ok("move_note", json!({"id": "a", "to": "b"}))
            .to_string(),
        "too long",
    );
}

#[test]
fn a_search_says_which_source_is_still_being_compiled() {
    let world = World::cold();
    world.write("texts/a.txt", "otter").config(&format!(
        "{NO_BUNDLED}[plugins.source]\nfile = '{}'\nfolders.texts = 'texts'\nlimits.source_time = '2m'",
        fixture("source")
    ));
    // Holding the compile cache's lock stands for another server that compiles slowly.
    world.ok(&["list"]);
    let mut locks = vec![];
    for file in world.path("state/cache/code").read_dir().unwrap() {
        let path = file.unwrap().path();
        if path.extension().unwrap() == "cwasm" {
            locks.push(fs::File::create(path.with_extension("lock")).unwrap());
        }
        if path.extension().unwrap() != "lock" {
            fs::remove_file(path).unwrap();
        }
    }
    locks.iter().for_each(|lock| lock.lock().unwrap());

    let mut client = world.serve(&[]);
    let call = json!({"name": "search", "arguments": {"query": "otter"}});
    let error = client.request("tools/call", call).unwrap_err().to_string();
    assert_has(&error, "`source` is still being compiled");
    assert_lacks(&error, "search_and_fetch");
    drop(locks);
    eventually("it is offered", || {
        client.tool_names().contains(&"search".into())
    });
    assert_eq!(
        column(
            &client.ok("search", json!({"query": "otter"}))["hits"],
            "id"
        ),
        ["text://a.txt"]
    );
}
