//! `connect`.

use super::words;
use crate::support::*;
use serde_json::{Value, json};

const ODD: &str = "내 \"노트\" it's $HOME \\ `x`";

/// The program and its arguments, as the client would read them.
fn command_line(client: &str, printed: &str) -> Vec<String> {
    let server = match client {
        "claude-code" => {
            let all = shlex::split(printed).unwrap();
            assert_eq!(all[..3], ["claude", "mcp", "add"]);
            return all.split(|word| word == "--").nth(1).unwrap().into();
        }
        "codex" => toml_edit::de::from_str::<Value>(printed).unwrap()["mcp_servers"].take(),
        "vscode" => serde_json::from_str::<Value>(printed).unwrap()["servers"].take(),
        _ => serde_json::from_str::<Value>(printed).unwrap()["mcpServers"].take(),
    };
    let args = server["notedock"]["args"].as_array().unwrap();
    let all = [&server["notedock"]["command"]].into_iter().chain(args);
    all.map(|word| word.as_str().unwrap().into()).collect()
}

#[test]
fn each_clients_config_starts_the_same_server_from_another_folder() {
    let world = World::new();
    world
        .write(&format!("{ODD}/a.md"), "# Mine\n")
        .write("elsewhere/x", "");
    for name in [
        "claude-desktop",
        "claude-code",
        "vscode",
        "cursor",
        "codex",
        "gemini",
    ] {
        let printed = world.ok(&["connect", name, "--notes", ODD, "--write", "--lang", "ko"]);
        let line = command_line(name, &printed);
        assert!(line.ends_with(&["--lang".into(), "ko".into()]), "{line:?}");
        let mut command = world.program(&line[0]);
        command
            .args(&line[1..])
            .current_dir(world.path("elsewhere"));
        let mut client = Client::new(
            Wire::stdio(command),
            Profile::default().with_roots(&[world.uri("elsewhere")]),
        );
        assert_eq!(client.read("note://a").unwrap(), "# Mine\n");
        client.ok("create_note", json!({"id": name, "text": "new"}));
    }
}

#[test]
fn the_choice_about_roots_is_explained_where_it_arises() {
    let world = World::new();
    let advice = |line| world.run(&words(line)).stderr;
    assert_has(&advice("connect vscode"), "--roots ignore");
    assert_has(
        &advice("connect cursor --roots ignore"),
        "roots are ignored",
    );
    assert_lacks(&advice("connect claude-desktop"), "Roots");
    world.config("roots = 'enforce'");
    assert_lacks(&world.ok(&words("connect cursor")), "--roots");
}

#[test]
fn a_wrong_path_is_caught_before_it_reaches_a_client() {
    let ran = World::new().run(&words("connect codex --notes gone"));
    assert!(!ran.ok && ran.stdout.is_empty());
    assert_has(&ran.stderr, "does not exist");
}
