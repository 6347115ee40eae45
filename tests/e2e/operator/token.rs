//! `token add` and `token remove`.

use super::words;
use crate::support::*;
use serde_json::json;

#[test]
fn a_server_takes_the_printed_token_until_it_is_removed() {
    let world = World::new();
    world.ok(&words("token add spare"));
    let token = world.ok(&words("token add laptop --plugin notes"));
    assert_lacks(&world.read("config.toml"), token.trim());

    let server = Server::start(world.command(&words("serve --http 127.0.0.1:0")));
    eventually("the server listens", || server.log().contains("/mcp\n"));
    let log = server.log();
    let url = log
        .split_whitespace()
        .find(|word| word.ends_with("/mcp"))
        .unwrap();
    let status = |token: &str| {
        let info = json!({"name": "tests", "version": "1"});
        let hello = json!({"protocolVersion": SESSIONS, "capabilities": {}, "clientInfo": info});
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false);
        let request = (config.build().new_agent().post(url))
            .header("authorization", format!("Bearer {}", token.trim()))
            .header("accept", "application/json, text/event-stream")
            .header("content-type", "application/json");
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello});
        request.send(body.to_string()).unwrap().status()
    };
    assert_eq!(status(&token), 200);
    assert_eq!(status("nd_wrong"), 401);
    world.ok(&words("token remove laptop"));
    assert_eq!(status(&token), 401);
}

#[test]
fn a_token_holds_the_rights_that_were_named() {
    for (flags, rights) in [
        ("", "plugins = [\"*\"]\nwrite = false"),
        ("--plugin all --write", "plugins = [\"*\"]\nwrite = true"),
        (
            "--plugin notes --plugin sales",
            "plugins = [\"notes\", \"sales\"]\nwrite = false",
        ),
    ] {
        let world = World::new();
        world.ok(&words(&format!("token add a {flags}")));
        assert_has(&world.read("config.toml"), rights);
    }
}

#[test]
fn a_mistake_prints_no_token_and_changes_nothing() {
    let world = World::new();
    world.ok(&words("token add a"));
    let before = world.read("config.toml");
    for (line, why) in [
        ("token add a", "exists"),
        ("token add a.b", "name must be"),
        ("token add b --plugin note", "no plugin `note`"),
        ("token remove b", "no token `b`"),
    ] {
        let said = world.fails(&words(line));
        assert_has(&said, why);
        assert_lacks(&said, "nd_");
        assert_eq!(world.read("config.toml"), before);
    }
}
