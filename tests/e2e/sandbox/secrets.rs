//! A secret reaches its plugin, and no output.

use super::rig::*;
use crate::support::*;
use serde_json::json;

/// JSON escapes its middle, so each end is looked for alone.
const SECRET: &str = "hunter2\"\\swordfish";

#[track_caller]
fn assert_clean(text: &str) {
    assert_lacks(text, "hunter2");
    assert_lacks(text, "swordfish");
}

#[test]
fn a_secret_comes_from_a_variable_or_a_file() {
    for source in ["env = 'TOKEN'", "file = 'token.txt'"] {
        let world = world(&format!("secrets.token = {{ {source} }}"));
        world.write("token.txt", format!("\u{feff}{SECRET}\r\n"));
        let output = world
            .command(&["call", "secret", "via=length"])
            .env("TOKEN", SECRET)
            .output();
        let length = String::from_utf8(output.unwrap().stdout).unwrap();
        assert_eq!(length.trim(), SECRET.len().to_string());
    }
}

#[test]
fn a_secret_is_blanked_in_all_that_the_server_puts_out() {
    let world = world("");
    let entry = format!("{READ}secrets.token = {{ env = 'TOKEN' }}\nallow = ['elicitation']");
    world.config(&format!("audit_log = 'audit.jsonl'\n{}", config(&entry)));
    let mut command = world.command(&["serve"]);
    command.env("TOKEN", SECRET).env("NOTEDOCK_LOG", "trace");
    let mut client = Client::new(
        Wire::stdio(command),
        Profile::default().declaring("elicitation"),
    );
    for via in [
        "result",
        "structured",
        "resource",
        "error",
        "panic",
        "log",
        "progress",
    ] {
        let call =
            json!({"name": "secret", "arguments": {"via": via}, "_meta": {"progressToken": 1}});
        let result = client.request("tools/call", call).unwrap();
        let seen = json!([result, std::mem::take(&mut client.notifications)]).to_string();
        assert_has(&seen, "the secret is [secret]");
        assert_clean(&seen);
    }
    for via in ["stdout", "stderr"] {
        client.ok("secret", json!({"via": via}));
    }
    assert_eq!(
        client.read("probe://secret").unwrap(),
        "the secret is [secret]"
    );
    let prompt = json!({"name": "probe_prompt", "arguments": {"text": SECRET}});
    assert_clean(&client.request("prompts/get", prompt).unwrap().to_string());
    let form = json!({"message": SECRET, "requestedSchema": {"type": "object", "properties": {}}});
    client.answers.push_back(json!({"action": "cancel"}));
    client.ok(
        "ask",
        json!({"questions": [{"kind": "elicitation", "params": form}]}),
    );
    assert_clean(&json!(client.asked).to_string());
    assert_clean(&client.fails("read", json!({"path": format!("../{SECRET}")})));
    assert_has(&world.read("audit.jsonl"), "../[secret]");
    assert_clean(&world.read("audit.jsonl"));
    assert_clean(&client.server().log());
}

#[test]
fn a_secret_is_in_no_commands_output_and_not_in_the_state_folder() {
    let world = world("secrets.token = { file = 'token.txt' }");
    world.write("token.txt", SECRET);
    let commands: [&[&str]; 4] = [
        &["list"],
        &["list", "--json"],
        &["call", "secret", "via=panic"],
        &["call", "secret", "via=log"],
    ];
    for command in commands {
        let ran = world.run(command);
        let output = ran.stdout + &ran.stderr;
        assert_has(&output, "secret");
        assert_clean(&output);
    }
    let mut waiting = vec![world.path("state")];
    while let Some(path) = waiting.pop() {
        match path.read_dir() {
            Ok(entries) => waiting.extend(entries.map(|entry| entry.unwrap().path())),
            // Other tests change the compiled code that all share.
            Err(_) => {
                let bytes = std::fs::read(&path).unwrap_or_default();
                assert_eq!(memchr::memmem::find(&bytes, b"swordfish"), None, "{path:?}");
            }
        }
    }
}

#[test]
fn a_secret_written_into_the_config_is_refused_and_not_quoted() {
    for value in ["'hunter2'", "hunter2", "{ value = 'hunter2' }"] {
        let error = world(&format!("secrets.token = {value}")).fails(&["list"]);
        assert_has(&error, "config.toml:9");
        assert_clean(&error);
    }
}
