//! `connect`.

use super::words;
use crate::support::*;
use serde_json::{Value, json};

const ODD: &str = if cfg!(windows) {
    "내 노트 (it's) & ^"
} else {
    "내 \"노트\" it's $HOME \\ `x`"
};

/// The program and its arguments, as the client would read them.
fn command_line(client: &str, printed: &str) -> Vec<String> {
    let server = match client {
        "claude-code" => {
            // A backslash escapes nothing on Windows.
            let all =
                shlex::split(&printed.replace('\\', if cfg!(windows) { r"\\" } else { r"\" }))
                    .unwrap();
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

fn backups(world: &World, folder: &str) -> Vec<String> {
    let files = world
        .path(folder)
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().path());
    let copies = files.filter(|file| file.extension().is_some_and(|end| end == "bak"));
    copies
        .map(|file| std::fs::read_to_string(file).unwrap())
        .collect()
}

#[test]
fn install_keeps_the_rest_of_the_file_and_is_harmless_to_repeat() {
    let json = "\u{feff}// Mine\r\n{\r\n\t\"mcpServers\": {\r\n\t\t\"other\": {\"command\": \"x\"}, // 이것\r\n\t},\r\n\t\"theme\": 1.0\r\n}\r\n";
    let toml = "# Mine\nmodel = 'a'\n\n[mcp_servers.other]\ncommand = 'x' # 이것\n";
    for (client, folder, name, before) in [
        ("gemini", "home/.gemini", "settings.json", json),
        ("codex", "home/.codex", "config.toml", toml),
    ] {
        let (world, file) = (World::new(), format!("{folder}/{name}"));
        world
            .write(&file, before)
            .write(&format!("{ODD}/a.md"), "# My title\n");
        let install = ["connect", client, "--install", "--notes", ODD];
        assert_has(&world.ok(&install), "gives \"My title\"");
        let after = world.read(&file);
        before.lines().for_each(|line| assert_has(&after, line));
        assert_has(&after, "\"--roots\", \"narrow\"");
        assert_has(&world.ok(&install), "already");
        assert_eq!(
            (world.read(&file), backups(&world, folder)),
            (after, vec![before.into()])
        );
        world.ok(&["connect", client, "--uninstall"]);
        assert_eq!(world.read(&file).trim_end(), before.trim_end());
        assert_has(&world.ok(&["connect", client, "--uninstall"]), "is not in");
    }
}

#[test]
fn install_makes_a_missing_file_and_keeps_what_the_user_added_to_the_entry() {
    let (world, file) = (World::new(), "home/.cursor/mcp.json");
    world.ok(&words("connect cursor --install"));
    let mut config: Value = serde_json::from_str(&world.read(file)).unwrap();
    config["mcpServers"]["notedock"]["env"] = json!({"KEY": "mine"});
    world
        .write(file, config.to_string())
        .ok(&words("connect cursor --install --write"));
    let config: Value = serde_json::from_str(&world.read(file)).unwrap();
    assert_eq!(config["mcpServers"]["notedock"]["env"]["KEY"], "mine");
    assert_has(
        &config["mcpServers"]["notedock"]["args"].to_string(),
        "--write",
    );
}

#[test]
fn install_says_what_a_newcomer_would_miss() {
    let world = World::new();
    world.write("vault/a.md", "# Mine").write("empty/a.png", "");
    for client in ["cursor", "codex"] {
        let install = |flags| {
            let ran = world.run(&words(&format!("connect {client} --install {flags}")));
            assert!(ran.ok, "{}", ran.stderr);
            ran.stdout + &ran.stderr
        };
        assert_has(&install("--lang ko"), "built-in samples");
        let said = install("--notes empty --write");
        assert_has(&said, "finds nothing");
        assert_has(&said, "no longer has `--lang ko`");
        let said = install("--notes vault --write");
        for absent in ["samples", "finds nothing", "no longer has `--write"] {
            assert_lacks(&said, absent);
        }
    }
}

#[test]
fn a_clients_file_that_cannot_be_parsed_is_left_alone() {
    let world = World::new();
    for (client, file, text) in [
        ("cursor", "home/.cursor/mcp.json", "{\"a\": 1 \"b\": 2}"),
        ("cursor", "home/.cursor/mcp.json", "{\"mcpServers\": []}"),
        ("claude-code", "home/.claude.json", "{\"mcpServers\": {"),
        ("codex", "home/.codex/config.toml", "[mcp_servers"),
    ] {
        assert_has(
            &world
                .write(file, text)
                .fails(&["connect", client, "--install"]),
            "was not changed",
        );
        assert_eq!(world.read(file), text);
    }
    world.write("home/.codex/config.toml", "a = 1\n\nb = = 2\n");
    assert_has(&world.fails(&words("connect codex --install")), "line 3");
}

#[cfg(target_os = "linux")]
#[test]
fn a_client_without_the_shells_variables_uses_the_same_config_plugins_and_history() {
    let world = super::world();
    world.write("vault/a.md", "");
    let in_shell = |line| {
        let mut command = world.program(env!("CARGO_BIN_EXE_notedock"));
        command.envs(
            ["STATE", "CONFIG", "DATA"].map(|kind| (format!("XDG_{kind}_HOME"), world.path(kind))),
        );
        let ran = command.args(words(line)).output().unwrap();
        assert!(ran.status.success(), "{ran:?}");
    };
    std::fs::create_dir(world.path("STATE")).unwrap();
    symlink(&world.path("state"), &world.path("STATE/notedock"));
    in_shell("connect cursor --install --notes vault --write");
    world.write(
        "CONFIG/notedock/config.toml",
        "plugins.notes.hide = ['delete_note']",
    );
    std::fs::rename(
        world.path("echo.wasm"),
        world.path("DATA/notedock/plugins/echo.wasm"),
    )
    .unwrap();

    let line = command_line("cursor", &world.read("home/.cursor/mcp.json"));
    let mut command = world.program(&line[0]);
    command.args(&line[1..]);
    let mut client = Client::new(Wire::stdio(command), Profile::default());
    client.ok("echo", json!({"text": ""}));
    client.ok("create_note", json!({"id": "b", "text": "new"}));
    assert!(!client.tool_names().contains(&"delete_note".into()));
    in_shell("undo");
    assert!(!world.path("vault/b.md").exists());
}

#[test]
fn uninstalling_and_removing_refuse_a_flag_that_names_something_else() {
    let world = World::new();
    world
        .write("work/a.md", "")
        .ok(&words("connect cursor --install --notes work"));
    assert_has(
        &world.fails(&words("connect cursor --uninstall --notes home")),
        "nothing was changed",
    );
    assert_has(
        &world.ok(&words("connect cursor --uninstall --notes work")),
        "Took notedock out",
    );

    world.write("state/models/kept/config.json", "{}");
    assert_has(
        &world.fails(&words("model remove --model work")),
        "nothing was removed",
    );
    assert!(world.path("state/models/kept").exists());
}

#[test]
fn an_entry_for_another_way_to_connect_is_replaced_and_a_doubled_key_is_refused() {
    let (world, file) = (World::new(), "home/.gemini/settings.json");
    let install = words("connect gemini --install");
    world.write(
        file,
        r#"{"mcpServers": {"notedock": {"httpUrl": "a", "url": "b", "timeout": 5}}}"#,
    );
    world.ok(&install);
    assert_lacks(&world.read(file).to_lowercase(), "url\"");
    assert_has(&world.read(file), "\"timeout\": 5");
    for doubled in [
        r#"{"mcpServers": {}, "mcpServers": {}}"#,
        r#"{"mcpServers": {"notedock": {}, "notedock": {}}}"#,
    ] {
        assert_has(&world.write(file, doubled).fails(&install), "twice");
        assert_eq!(world.read(file), doubled);
    }
}

#[test]
fn install_says_what_is_left_to_do_and_what_would_hide_the_entry() {
    let world = World::new();
    let install = |client| world.ok(&["connect", client, "--install"]);
    assert_has(&install("claude-desktop"), "quit it fully");
    assert_lacks(&install("gemini"), "Warning");
    world
        .write(
            "home/.gemini/settings.json",
            r#"{"mcp": {"allowed": ["other"]}}"#,
        )
        .write(
            ".gemini/settings.json",
            r#"{"mcpServers": {"notedock": {"command": "old"}}}"#,
        );
    let said = install("gemini");
    for part in ["Trust folder", "`mcp.allowed`", "has its own `notedock`"] {
        assert_has(&said, part);
    }
}

#[test]
fn install_warns_of_an_entry_at_the_top_of_the_project_and_of_geminis_switch() {
    let world = World::new();
    world.write("work/.git/HEAD", "").write("work/sub/a", "");
    let install = |client| {
        let mut command = world.program(env!("CARGO_BIN_EXE_notedock"));
        command.args(["connect", client, "--install", "--state-dir"]);
        let command = command.arg(world.path("state"));
        let ran = command.current_dir(world.path("work/sub")).output();
        String::from_utf8(ran.unwrap().stdout).unwrap()
    };
    let own = json!({"mcpServers": {"notedock": {"command": "old"}}});
    let top = world.path("work").to_str().unwrap().replace('\\', "/");
    world
        .write(
            "home/.claude.json",
            json!({"projects": {top: own}}).to_string(),
        )
        .write("work/.cursor/mcp.json", own.to_string())
        .write(".vscode/mcp.json", r#"{"servers": {"notedock": {}}}"#)
        .write(
            "home/.gemini/mcp-server-enablement.json",
            r#"{"notedock": {"enabled": false}}"#,
        );
    assert_has(&install("claude-code"), "has its own `notedock`");
    assert_has(&install("cursor"), "has its own `notedock`");
    assert_has(&install("gemini"), "gemini mcp enable notedock");
    let outside_the_project = install("vscode");
    assert_has(&outside_the_project, "To finish");
    assert_lacks(&outside_the_project, "Warning");
}

#[test]
fn a_second_install_names_the_vault_that_it_dropped() {
    let world = World::new();
    world.write("first/a.md", "a").write("second/a.md", "a");
    world.ok(&words("connect cursor --install --notes first"));
    let said = world
        .run(&words("connect cursor --install --notes second"))
        .stderr;
    assert_has(
        said.split_once("no longer has `--notes").unwrap().1,
        "first",
    );
}

#[cfg(unix)]
#[test]
fn the_entry_has_the_link_by_which_notedock_was_run() {
    let world = World::new();
    world.write("bin/other", "");
    symlink(
        env!("CARGO_BIN_EXE_notedock").as_ref(),
        &world.path("bin/notedock"),
    );
    let mut command = world.program("notedock");
    let printed = command
        .env("PATH", world.path("bin"))
        .args(words("connect cursor"))
        .output()
        .unwrap();
    let config: Value = serde_json::from_slice(&printed.stdout).unwrap();
    assert_eq!(
        config["mcpServers"]["notedock"]["command"],
        json!(world.path("bin/notedock"))
    );
}

#[test]
fn a_shared_server_is_tried_with_the_token_which_stays_out_of_the_config() {
    let world = World::new();
    let token = world.ok(&words("token add ana")).trim().to_owned();
    let site = crate::protocol::web::Site::start(&world);
    let connect = |client: &str, token: &str| {
        let mut command = world.command(&[
            "connect",
            client,
            "--install",
            "--url",
            &site.anonymous.origin,
        ]);
        let ran = command.env("NOTEDOCK_TOKEN", token).output().unwrap();
        String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap()
    };
    assert_has(&connect("cursor", "nd_wrong"), "does not accept the token");
    let useless = world.ok(&words("token add watcher --metrics"));
    assert_has(
        &connect("cursor", useless.lines().next().unwrap()),
        "no tools",
    );
    assert_has(&connect("cursor", &format!("{token}\r")), "line end");
    assert!(!world.path("home/.cursor").exists());
    assert_has(&connect("cursor", ""), "No call was tried");
    assert_has(&connect("claude-desktop", &token), "Connectors");
    world.write(
        "home/.codex/config.toml",
        "[mcp_servers.notedock]\ncommand = 'old'\nenv = { old = '1' }\n",
    );
    for (client, file) in [
        ("cursor", "home/.cursor/mcp.json"),
        ("codex", "home/.codex/config.toml"),
    ] {
        assert_has(&connect(client, &token), "The server works");
        assert_has(&world.read(file), "NOTEDOCK_TOKEN");
        assert_lacks(&world.read(file), &token);
        assert_lacks(&world.read(file), "old");
    }
    assert_has(
        &world.fails(&words("connect cursor --url http://notes.example.com")),
        "only for loopback",
    );
}

#[test]
fn a_url_with_a_query_or_behind_another_login_is_refused() {
    let (world, proxy) = (World::new(), FilesSite::start());
    let login = "401 Unauthorized\r\nwww-authenticate: Basic realm=\"team\"";
    proxy.put_raw("/mcp", raw_answer(login, b""));
    for (path, cause) in [("/mcp", "Basic"), ("/mcp?token=nd_1", "has a query")] {
        let url = proxy.url(path);
        let said = world.fails(&["connect", "cursor", "--install", "--url", &url]);
        assert_has(&said, cause);
    }
    assert!(!world.path("home/.cursor").exists());
}
