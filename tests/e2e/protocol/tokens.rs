//! Bearer tokens: what each may use, and what never crosses between them.

use super::{
    web::{answer, header, listen},
    *,
};
use crate::support::{STATELESS, assert_has, assert_lacks};

/// The probe, and the conformance fixture beside it.
fn two_plugins() -> String {
    probe_with_data() + conformance().strip_prefix(NO_BUNDLED).unwrap()
}

#[test]
fn a_request_needs_a_known_token() {
    let world = world(&(probe() + &token("a", "*", false)));
    let site = Site::start(&world);
    let hash = hex::encode(Sha256::digest("a-secret"));
    let with = |value: &str| site.anonymous.with("authorization", value);
    for stranger in [
        site.anonymous.clone(),
        site.user("b"),
        with("Basic a-secret"),
        with(&format!("Bearer {hash}")),
    ] {
        assert_eq!(stranger.status(), 401);
        assert_eq!(header(&stranger.initialize(), "www-authenticate"), "Bearer");
    }
    assert_eq!(with("bearer a-secret").status(), 200);
    assert_eq!(site.anonymous.fetch("GET", "/health", "").status(), 200);
}

#[test]
fn a_token_sees_only_its_plugins() {
    let world = world(&(two_plugins() + &token("a", "conformance", true)));
    let site = Site::start(&world);
    for version in ERAS {
        let mut client = site.user("a").client(Profile::of(version));
        assert_has(&client.tool_names().join(" "), "test_simple_text");
        for list in ["tools", "prompts", "resources", "resources/templates"] {
            let listed = client.request(&format!("{list}/list"), json!({})).unwrap();
            assert_lacks(&listed.to_string(), "probe");
            assert_lacks(&listed.to_string(), "\"ping\"");
        }
        let template = json!({"type": "ref/resource", "uri": "probe://file/{path}"});
        let completion = json!({"ref": template, "argument": {"name": "path", "value": ""}});
        for (method, params) in [
            ("tools/call", call("ping", json!({}))),
            ("prompts/get", call("probe_prompt", json!({"text": "a"}))),
            ("resources/read", json!({"uri": "probe://file/a.txt"})),
            ("resources/subscribe", json!({"uri": "probe://file/a.txt"})),
            ("completion/complete", completion),
        ] {
            assert!(client.request(method, params).is_err(), "{method}");
        }
    }
}

#[test]
fn a_read_only_token_cannot_write_whatever_the_tool_claims() {
    let tokens = token("reader", "*", false) + &token("writer", "*", true);
    let world = world(&(probe_with_data() + &tokens));
    let site = Site::start(&world);
    for version in ERAS {
        let [mut reader, mut writer] =
            ["reader", "writer"].map(|name| site.user(name).client(Profile::of(version)));
        writer.ok("write", json!({"path": "a.txt", "text": version}));
        let refused = reader.fails("write", json!({"path": "a.txt", "text": "spoilt"}));
        assert_has(&refused, "denied");
        assert_has(&reader.fails("trash", json!({"path": "a.txt"})), "denied");
        assert_eq!(reader.ok("read", json!({"path": "a.txt"})), version);
        assert_has(&writer.tool_names().join(" "), "only_when_writable");
        assert_lacks(&reader.tool_names().join(" "), "only_when_writable");
    }
}

#[test]
fn removing_a_token_locks_it_out_and_ends_its_streams() {
    let (a, b) = (token("a", "*", true), token("b", "*", true));
    let world = world(&(probe() + &a + &b));
    let site = Site::start(&world);
    let session = site.user("a").session();
    let stream = site.user("a").post(&listen());
    world.config(&(probe() + &b));
    assert_eq!(site.user("a").status(), 401);
    let session = site.user("a").with("mcp-session-id", &session);
    assert_eq!(session.fetch("GET", "/mcp", "").status(), 401);
    assert_eq!(site.user("b").status(), 200);
    let rest = stream.into_body().read_to_string();
    assert_has(&rest.expect("the stream ends"), "acknowledged");

    world.config(&probe());
    assert_eq!(site.user("b").status(), 401);
    assert_eq!(site.anonymous.status(), 401);
}

#[test]
fn a_session_follows_its_tokens_rights_as_they_change() {
    let world = world(&(probe_with_data() + &token("a", "*", true)));
    let site = Site::start(&world);
    let mut client = site.user("a").client(Profile::default());
    let write = json!({"path": "a.txt", "text": "second"});
    client.ok("write", write.clone());
    world.config(&(probe_with_data() + &token("a", "*", false)));
    assert_has(&client.fails("write", write), "denied");
}

#[test]
fn a_session_is_its_tokens_alone() {
    let world = world(&(probe() + &token("a", "*", true) + &token("b", "*", true)));
    let site = Site::start(&world);
    let id = site.user("a").session();
    let [owner, other] = ["a", "b"].map(|name| site.user(name).with("mcp-session-id", &id));
    let ping = json!({"jsonrpc": "2.0", "id": 2, "method": "ping"});
    assert_eq!(other.post(&ping).status(), 404);
    assert_eq!(other.fetch("GET", "/mcp", "").status(), 404);
    assert_eq!(other.fetch("DELETE", "/mcp", "").status(), 404);
    assert_eq!(answer(owner.post(&ping))["result"], json!({}));
}

#[test]
fn one_tokens_notifications_never_reach_another() {
    const FILE: &str = "probe://file/a.txt";
    let tokens = token("a", "*", true) + &token("b", "*", true) + &token("c", "conformance", true);
    let world = world(&(two_plugins() + &tokens));
    let site = Site::start(&world);
    for version in ERAS {
        let [mut a, mut b, mut c] =
            ["a", "b", "c"].map(|name| site.user(name).client(Profile::of(version)));
        a.subscribe(&[FILE]);
        b.subscribe(&[]);
        // A listen may name any URI.
        c.subscribe(if version == STATELESS { &[FILE] } else { &[] });
        a.ok("log", json!({"message": "private", "level": "error"}));
        a.ok("list_changed", json!({"kind": "tools"}));
        a.notification("notifications/tools/list_changed");
        world.write("data/a.txt", version);
        a.notification("notifications/resources/updated");
        // Notifications keep their order, so any that leaked come before this one.
        for other in [&mut b, &mut c] {
            other.ok("test_trigger_prompt_change", json!({}));
            other.notification("notifications/prompts/list_changed");
        }
        heard(&mut b, "notifications/resources/list_changed");
        assert_eq!(
            [b.notifications, c.notifications].concat(),
            [] as [Value; 0]
        );
    }
}

#[test]
fn a_token_undoes_its_own_latest_change_and_only_if_it_may_write() {
    let tokens =
        token("a", "notes", true) + &token("b", "notes", true) + &token("reader", "notes", false);
    let world = world(&format!(
        "[plugins.notes]\nfolders.vault = {{ path = 'data', write = true }}\n{tokens}"
    ));
    let site = Site::start(&world);
    let [mut a, mut b, mut reader] =
        ["a", "b", "reader"].map(|name| site.user(name).client(Profile::default()));
    a.ok("create_note", json!({"id": "a", "text": "mine"}));
    b.ok("create_note", json!({"id": "b", "text": "yours"}));
    assert!(
        reader
            .request("tools/call", json!({"name": "undo_change"}))
            .is_err()
    );
    a.ok("undo_change", json!({}));
    assert_has(&a.fails("undo_change", json!({})), "no change of yours");
    assert_eq!(
        [
            world.path("data/a.md").exists(),
            world.path("data/b.md").exists()
        ],
        [false, true]
    );
    assert_has(&world.ok(&["history"]), "(by b)");
}
