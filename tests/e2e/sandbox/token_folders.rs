//! The cases of `roots.rs`, with a token's folders in place of the client's roots.

use super::{files::assert_out_of_reach, rig::*};
use crate::{protocol::web::Site, support::*};
use serde_json::json;

const ALL: [&str; 4] = ["a.md", "sub-old/d.md", "sub/b.md", "회의 #1/c.md"];
const OUTSIDE: &str = "outside this token's folders";

fn vault(entry: &str, token: &str) -> World {
    let world = world(entry);
    for path in &ALL[1..] {
        world.write(&format!("data/{path}"), "text");
    }
    limit(&world, entry, token);
    world
}

fn limit(world: &World, entry: &str, token: &str) {
    world.config(&(config(entry) + &token_for("ana", token)));
}

#[test]
fn each_kind_of_path_gives_its_part_of_the_grant_from_the_next_request_on() {
    let world = vault(READ, "");
    let shortcut = match link(&world, "shortcut", "data/sub") {
        true => "['shortcut']",
        false => "['data/sub']",
    };
    let absolute = format!("['{}']", world.path("data/회의 #1").display());
    let cases: [(&str, &[&str]); 9] = [
        (&absolute, &["회의 #1/c.md"]),
        ("['.']", &ALL),
        ("['data/sub']", &["sub/b.md"]),
        ("['data/']", &ALL),
        ("'data/a.md'", &["a.md"]),
        (shortcut, &["sub/b.md"]),
        ("['data/sub-old/../sub']", &["sub/b.md"]),
        (
            "['outside', 'data/a.md', 'data/sub']",
            &["a.md", "sub/b.md"],
        ),
        ("['data/sub', 'data']", &ALL),
    ];
    let site = Site::start(&world);
    for version in ERAS {
        let mut client = site.user("ana").client(Profile::of(version));
        for (folders, reached) in cases {
            limit(&world, READ, &format!("folders = {folders}"));
            assert_eq!(client.paths(), json!(reached), "{folders}");
            for path in ALL {
                let read = client.call("read", json!({"path": path}));
                assert_eq!(
                    read["isError"] != true,
                    reached.contains(&path),
                    "{folders} {read}"
                );
            }
        }
    }
}

#[test]
fn folders_that_leave_out_the_grant_say_so() {
    let entry = format!("{READ}{DATABASE}");
    let world = vault(&entry, "");
    world
        .write("data-old/a.md", "")
        .write("data/.git/config", "");
    let site = Site::start(&world);
    let mut client = site.user("ana").client(Profile::default());
    for folders in ["'outside'", "'data-old'", "'dat'", "'data/.git'", "[]"] {
        limit(&world, &entry, &format!("folders = {folders}"));
        client.refuses("walk", json!({}), "this token's folders");
        client.refuses("query", json!({"sql": "SELECT 1"}), "this token's folders");
        assert_has(
            &client.read("probe://file/a.md").unwrap_err().to_string(),
            "this token's folders",
        );
    }
    limit(&world, &entry, "folders = 'db.sqlite'");
    assert_eq!(client.rows("SELECT a FROM t"), json!([[1]]));
}

#[test]
fn folders_cover_writes_and_links_to_a_sibling() {
    let world = vault(
        WRITE,
        "write = true\nfolders = ['data/sub', 'data/a.md', 'outside']",
    );
    let is_linked = link(&world, "data/sub/across", "../sub-old");
    let site = Site::start(&world);
    let mut client = site.user("ana").client(Profile::default());
    for path in ["sub-old/d.md", "new.md", "a.md.bak"] {
        assert_out_of_reach(&mut client, path, OUTSIDE);
    }
    if is_linked {
        assert_out_of_reach(&mut client, "sub/across/d.md", "goes through a link");
    }
    client.ok("write", json!({"path": "sub/new/e.md", "text": "written"}));
    assert_eq!(world.read("data/sub/new/e.md"), "written");
}

#[test]
fn only_the_write_folders_are_written() {
    let world = vault(
        WRITE,
        "folders = 'data/sub-old'\nwrite_folders = 'data/sub'",
    );
    let is_linked = link(&world, "data/sub/across", "../sub-old");
    let site = Site::start(&world);
    let mut client = site.user("ana").client(Profile::default());
    assert_eq!(client.paths(), json!(["sub-old/d.md", "sub/b.md"]));
    let only = "may write only in sub";
    client.refuses("write", json!({"path": "sub-old/d.md", "text": "x"}), only);
    client.refuses("trash", json!({"path": "sub-old/d.md"}), only);
    client.refuses(
        "rename",
        json!({"path": "sub-old/d.md", "to": "sub/d.md"}),
        only,
    );
    client.refuses(
        "rename",
        json!({"path": "sub/b.md", "to": "sub-old/b.md"}),
        only,
    );
    if is_linked {
        client.refuses(
            "write",
            json!({"path": "sub/across/d.md", "text": "x"}),
            only,
        );
    }
    client.ok("write", json!({"path": "./sub/b.md", "text": "written"}));
    assert_eq!(
        [world.read("data/sub/b.md"), world.read("data/sub-old/d.md")],
        ["written", "text"]
    );

    limit(&world, WRITE, "write = false\nwrite_folders = 'data/sub'");
    client.refuses(
        "write",
        json!({"path": "sub/b.md", "text": "x"}),
        "may only read",
    );
}

#[test]
fn roots_narrow_a_tokens_folders_and_never_widen_them() {
    let world = vault(READ, "folders = ['data/sub', 'data/a.md']");
    let site = Site::start(&world);
    for version in ERAS {
        let mut client = site
            .user("ana")
            .client(Profile::of(version).with_roots(&[world.uri("")]));
        assert_eq!(client.paths(), json!(["a.md", "sub/b.md"]));
        client.set_roots(&[world.uri("data/sub"), world.uri("data/sub-old")]);
        eventually("the roots hold", || client.paths() == json!(["sub/b.md"]));
    }
}

#[test]
fn a_cache_is_not_shared_with_a_wider_token() {
    let world = vault(READ, "");
    let site = Site::start(&world);
    let mut client = site.user("ana").client(Profile::default());
    client.ok(
        "execute",
        json!({"statements": ["CREATE TABLE kept AS SELECT 'alpha'"]}),
    );
    limit(&world, READ, "folders = 'data/sub'");
    client.refuses(
        "query",
        json!({"sql": "SELECT * FROM kept", "on": "cache"}),
        "no such table",
    );
}

#[test]
fn completions_and_notifications_stay_within_the_folders() {
    let world = vault(READ, "folders = 'data/sub'");
    let site = Site::start(&world);
    for version in ERAS {
        let mut client = site.user("ana").client(Profile::of(version));
        let reference = json!({"type": "ref/resource", "uri": "probe://file/{path}"});
        let typed = json!({"ref": reference, "argument": {"name": "path", "value": ""}});
        let offered = client.request("completion/complete", typed).unwrap();
        assert_eq!(offered["completion"]["values"], json!(["sub/b.md"]));

        client.subscribe(&["probe://file/a.md", "probe://file/sub/b.md"]);
        world.write("data/a.md", version);
        for round in ["first", "second"] {
            world.write("data/sub/b.md", round);
            let updated = client.notification("notifications/resources/updated");
            assert_eq!(updated["uri"], "probe://file/sub/b.md");
        }
    }
}
