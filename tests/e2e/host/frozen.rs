//! A plugin that was compiled against the first release, and is never rebuilt.

use crate::support::*;
use serde_json::json;
use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
};

const SHA256: &str = "ff262d3d093c4d9475966600ae646b821da1a6c229616b5c19b6ce439a43f474";

#[test]
fn a_plugin_built_against_the_first_wit_still_works() {
    let web = TcpListener::bind("127.0.0.1:0").unwrap();
    let world = World::new();
    world.write("data/.keep", "").write("token", "12345678");
    world.database(
        "db.sqlite",
        "CREATE TABLE t (word); INSERT INTO t VALUES ('snow')",
    );
    world.config(&format!(
        "samples = true
         [plugins.frozen]
         file = '{}/tests/fixtures/frozen/plugin.wasm'
         sha256 = '{SHA256}'
         folders.data = {{ path = 'data', write = true }}
         databases.db = 'db.sqlite'
         http.web = ['http://{}']
         settings.greeting = 'hello'
         secrets.token = {{ file = 'token' }}
         allow = ['sampling']
         limits.source_time = '1m'",
        env!("CARGO_MANIFEST_DIR"),
        web.local_addr().unwrap(),
    ));
    std::thread::spawn(move || {
        let (mut stream, _) = web.accept().unwrap();
        BufReader::new(&stream)
            .lines()
            .find(|line| line.as_ref().unwrap().is_empty());
        stream
            .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\nhail")
            .unwrap();
    });
    let mut client = world.serve_to(Profile::default().declaring("sampling"), &[]);
    client.subscribe(&["frozen://one"]);

    // The journal may or may not have seen the file under its first name.
    let used = client.ok("use_files", json!({}));
    let fits = |changes| used == format!("ice 3 1 {changes} .trash/b.txt false true");
    assert!(fits(1) || fits(2), "{used}");
    assert_eq!(
        client.notification("notifications/resources/updated")["uri"],
        "frozen://one"
    );
    assert_eq!(client.ok("use_sqlite", json!({})), "snow true");
    assert_eq!(
        client.ok("use_settings", json!({})),
        "hello 8 1 true notes,frozen"
    );
    assert_eq!(client.ok("use_http", json!({})), "hail");

    client.answers.push_back(
        json!({"role": "assistant", "model": "m", "content": {"type": "text", "text": "sleet"}}),
    );
    let result = client
        .request(
            "tools/call",
            json!({"name": "use_client", "_meta": {"progressToken": 1}}),
        )
        .unwrap();
    assert_eq!(result["content"][0]["text"], "sleet true");
    assert_eq!(
        column(&result["content"], "type"),
        ["text", "image", "audio", "resource_link", "resource"]
    );
    assert_eq!(
        client.notification("notifications/progress")["message"],
        "done"
    );
    assert_eq!(
        client.notification("notifications/message")["data"],
        "thawing"
    );
    client.notification("notifications/prompts/list_changed");

    let prompt = client
        .request(
            "prompts/get",
            json!({"name": "greet", "arguments": {"name": "you"}}),
        )
        .unwrap();
    assert_eq!(prompt["messages"][0]["content"]["text"], "Hello, you");
    assert_has(
        &client
            .request("resources/list", json!({}))
            .unwrap()
            .to_string(),
        "frozen://one",
    );
    assert_eq!(client.read("frozen://one").unwrap(), "frost");
    let typed = json!({"ref": {"type": "ref/resource", "uri": "frozen://{name}"}, "argument": {"name": "name", "value": "o"}});
    assert_eq!(
        client.request("completion/complete", typed).unwrap()["completion"]["values"],
        json!(["one"])
    );
    assert_eq!(
        column(
            &client.ok("search", json!({"query": "zzqx"}))["hits"],
            "snippet"
        ),
        ["zzqx"]
    );
}
