//! The client's roots narrow every grant, in both eras.

use super::{files::assert_out_of_reach, rig::*};
use crate::support::*;
use serde_json::{Value, json};

const FIX: &str = "Add it as a root, or start notedock with --roots ignore";
const ALL: [&str; 4] = ["a.md", "sub-old/d.md", "sub/b.md", "회의 #1/c.md"];

fn vault(entry: &str) -> World {
    let world = world(entry);
    for path in &ALL[1..] {
        world.write(&format!("data/{path}"), "text");
    }
    world
}

fn serve(world: &World, version: &'static str, roots: &[&str]) -> Client {
    let uris: Vec<_> = roots.iter().map(|root| world.uri(root)).collect();
    world.serve_to(Profile::of(version).with_roots(&uris), &[])
}

#[test]
fn each_kind_of_root_gives_its_part_of_the_grant_from_the_next_request_on() {
    let world = vault(READ);
    let shortcut = if link(&world, "shortcut", "data/sub") {
        "shortcut"
    } else {
        "data/sub"
    };
    let uri = |path| world.uri(path);
    let cases: [(Vec<String>, &[&str]); 11] = [
        (
            vec![world.path("data/회의 #1").to_str().unwrap().into()],
            &["회의 #1/c.md"],
        ),
        (vec![uri("")], &ALL),
        (vec![uri("data/sub")], &["sub/b.md"]),
        (vec![uri("data") + "/"], &ALL),
        (vec![uri("data/a.md")], &["a.md"]),
        (vec![uri("data/회의 #1")], &["회의 #1/c.md"]),
        (vec![uri(shortcut)], &["sub/b.md"]),
        (vec![format!("{}/회의 #1", uri("data"))], &["회의 #1/c.md"]),
        (
            vec![uri("data/sub").replace("file://", "file://localhost")],
            &["sub/b.md"],
        ),
        (
            vec![uri("outside"), uri("data/a.md"), uri("data/sub")],
            &["a.md", "sub/b.md"],
        ),
        (vec![uri("data/sub"), uri("data")], &ALL),
    ];
    for version in ERAS {
        let mut client = serve(&world, version, &[]);
        for (roots, reached) in &cases {
            client.set_roots(roots);
            assert_eq!(client.paths(), json!(reached), "{roots:?}");
            for path in ALL {
                let read = client.call("read", json!({"path": path}));
                assert_eq!(
                    read["isError"] != true,
                    reached.contains(&path),
                    "{roots:?} {read}"
                );
            }
        }
    }
}

#[test]
fn roots_that_leave_out_the_grant_say_so_and_how_to_fix_it() {
    let world = vault(&format!("{READ}{DATABASE}"));
    world
        .write("data-old/a.md", "")
        .write("data/.git/config", "");
    let out = if link(&world, "data/out", "../outside") {
        "data/out"
    } else {
        "outside"
    };
    for version in ERAS {
        let mut client = serve(&world, version, &[]);
        let away =
            ["outside", "data-old", "dat", out, "data/.git"].map(|root| vec![world.uri(root)]);
        for roots in away
            .into_iter()
            .chain([vec![], vec!["untitled:notes".into()]])
        {
            client.set_roots(&roots);
            client.refuses("walk", json!({}), FIX);
            client.refuses("query", json!({"sql": "SELECT 1"}), FIX);
            assert_has(
                &client.read("probe://file/a.md").unwrap_err().to_string(),
                FIX,
            );
        }
    }
}

#[test]
fn a_client_that_never_names_its_roots_reaches_nothing() {
    let world = vault(READ);
    for version in ERAS {
        let mut client = world.serve_to(Profile::of(version).declaring("roots"), &[]);
        client.refuses("walk", json!({}), FIX);
    }
}

#[test]
fn a_silent_client_is_waited_for_once_and_its_later_answer_counts() {
    let world = vault(READ);
    let mut client = world.serve_to(
        Profile::default().declaring("roots"),
        &["--roots", "narrow"],
    );
    client.refuses("walk", json!({}), "did not answer");
    // Calls that waited would each ask anew.
    client.asked.clear();
    for _ in 0..10 {
        assert_has(&client.fails("walk", json!({})), FIX);
    }
    assert!(client.asked.len() < 10, "{:?}", client.asked);
    client.profile.roots = Some(vec![world.uri("data/sub")]);
    eventually("it is answered", || {
        client.call("walk", json!({}))["isError"] != true
    });
    assert_eq!(client.paths(), json!(["sub/b.md"]));
}

#[test]
fn an_answer_that_comes_after_the_wait_gives_only_its_roots() {
    let world = vault(READ);
    let mut client = world.serve_to(
        Profile::default().declaring("roots"),
        &["--roots", "narrow"],
    );
    assert_has(&client.fails("walk", json!({})), FIX);
    // Only the first question is ever answered.
    let roots = json!({"roots": [{"uri": world.uri("data/sub")}]});
    let answer = json!({"jsonrpc": "2.0", "id": client.asked[0]["id"], "result": roots});
    (client.wire.send)(&answer.to_string());
    eventually("the answer counts", || {
        client.call("walk", json!({}))["isError"] != true
    });
    assert_eq!(client.paths(), json!(["sub/b.md"]));
}

#[test]
fn a_client_that_refuses_to_name_its_roots_reaches_nothing() {
    let world = vault(READ);
    let mut client = world.serve_to(
        Profile::default().declaring("roots"),
        &["--roots", "narrow"],
    );
    let id = client.send_call("walk", json!({}));
    while client.asked.is_empty() {
        client.receive();
    }
    let error = json!({"code": -32601, "message": "no roots today"});
    (client.wire.send)(
        &json!({"jsonrpc": "2.0", "id": client.asked[0]["id"], "error": error}).to_string(),
    );
    assert_has(&client.wait(&id).unwrap().to_string(), FIX);
}

#[test]
fn the_grants_stand_without_the_capability_or_when_roots_are_ignored() {
    for version in ERAS {
        let world = vault(READ);
        assert_eq!(
            world.serve_to(Profile::of(version), &[]).paths(),
            json!(ALL)
        );
        let profile = Profile::of(version).with_roots(&[world.uri("outside")]);
        let mut client = world.serve_to(profile, &["--roots", "ignore"]);
        assert_eq!(client.paths(), json!(ALL));
        assert!(client.asked.is_empty());

        world.config(&config(&format!(
            "folders.data = {{ path = 'data', roots = 'ignore' }}\n{DATABASE}"
        )));
        let mut client = serve(&world, version, &["outside"]);
        assert_eq!(client.paths(), json!(ALL));
        client.refuses("query", json!({"sql": "SELECT 1"}), FIX);
    }
}

#[test]
fn under_narrow_only_a_root_inside_the_grant_limits_it() {
    let own = "folders.data = { path = 'data', roots = 'narrow' }";
    for (version, (entry, flags)) in ERAS
        .into_iter()
        .zip([(READ, &["--roots", "narrow"][..]), (own, &[])])
    {
        let world = vault(entry);
        let mut client = world.serve_to(Profile::of(version).with_roots(&[]), flags);
        let cases: [(&[&str], &[&str]); 5] = [
            (&[], &ALL),
            (&["outside"], &ALL),
            (&[""], &ALL),
            (&["data/sub"], &["sub/b.md"]),
            (&["outside", "data/sub"], &["sub/b.md"]),
        ];
        for (roots, reached) in cases {
            client.set_roots(&roots.iter().map(|root| world.uri(root)).collect::<Vec<_>>());
            assert_eq!(client.paths(), json!(reached), "{roots:?}");
        }
        let mut silent = world.serve_to(Profile::of(version).declaring("roots"), flags);
        silent.refuses("walk", json!({}), FIX);
    }
}

#[test]
fn under_narrow_a_list_that_cannot_ask_for_the_roots_shows_no_user_file() {
    let world = World::new();
    world
        .write("vault/open/a.md", "")
        .write("vault/shut/b.md", "");
    let profile = Profile::of(STATELESS).with_roots(&[world.uri("vault/open")]);
    let mut client = world.serve_to(profile, &["--notes", "vault", "--roots", "narrow"]);
    assert_lacks(
        &client
            .request("resources/list", json!({}))
            .unwrap()
            .to_string(),
        "shut",
    );
}

#[test]
fn roots_cover_writes_and_links_to_a_sibling() {
    for version in ERAS {
        let world = vault(WRITE);
        let is_linked = link(&world, "data/sub/across", "../sub-old");
        let mut client = serve(&world, version, &["data/sub", "data/a.md", "outside"]);
        for path in ["sub-old/d.md", "new.md", "a.md.bak"] {
            assert_out_of_reach(&mut client, path, "outside the client's roots");
        }
        if is_linked {
            assert_out_of_reach(&mut client, "sub/across/d.md", "goes through a link");
        }
        assert_out_of_reach(&mut client, "../outside/secret.md", "has `..`");
        client.ok("write", json!({"path": "sub/new/e.md", "text": "written"}));
        assert_eq!(world.read("data/sub/new/e.md"), "written");
    }
}

#[test]
fn a_database_is_reached_through_a_root_at_or_above_it() {
    let world = vault(DATABASE);
    for version in ERAS {
        let mut client = serve(&world, version, &[]);
        for root in ["", "db.sqlite"] {
            client.set_roots(&[world.uri(root)]);
            assert_eq!(client.rows("SELECT a FROM t"), json!([[1]]));
        }
    }
}

#[test]
fn narrowing_hides_what_was_cached_and_widening_brings_it_back() {
    for version in ERAS {
        let world = vault(READ);
        let mut client = serve(&world, version, &["data"]);
        client.ok(
            "execute",
            json!({"statements": ["CREATE TABLE kept AS SELECT 'alpha'"]}),
        );
        let kept = json!({"sql": "SELECT * FROM kept", "on": "cache"});
        for root in ["data/sub", "outside"] {
            client.set_roots(&[world.uri(root)]);
            client.refuses("query", kept.clone(), "no such table");
        }
        client.set_roots(&[world.uri("")]);
        assert_eq!(client.ok("query", kept)["rows"], json!([["alpha"]]));
    }
}

#[test]
fn completions_and_notifications_stay_within_the_roots() {
    for version in ERAS {
        let world = vault(READ);
        let mut client = serve(&world, version, &["data/sub"]);
        client.paths();
        let reference = json!({"type": "ref/resource", "uri": "probe://file/{path}"});
        let typed = json!({"ref": reference, "argument": {"name": "path", "value": ""}});
        let offered: Value = client.request("completion/complete", typed).unwrap();
        assert_eq!(offered["completion"]["values"], json!(["sub/b.md"]));

        client.subscribe(&["probe://file/a.md", "probe://file/sub/b.md"]);
        world.write("data/a.md", "changed");
        for round in ["first", "second"] {
            world.write("data/sub/b.md", round);
            let updated = client.notification("notifications/resources/updated");
            assert_eq!(updated["uri"], "probe://file/sub/b.md");
        }
    }
}

#[test]
fn only_a_plugin_with_user_files_makes_the_server_ask() {
    let world = vault("");
    for version in ERAS {
        let mut client = serve(&world, version, &["outside"]);
        client.ok("ping", json!({}));
        assert!(client.asked.is_empty());
    }
}
