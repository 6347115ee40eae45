//! Running a team's server, as docs/operating.md says.

use super::{words, world};
use crate::{
    protocol::web::{Site, Visitor},
    support::*,
};
use serde_json::json;
use std::{
    fs,
    time::{Duration, SystemTime},
};

fn metrics(reader: &Visitor) -> String {
    let response = reader.fetch("GET", "/metrics", "");
    response.into_body().read_to_string().unwrap()
}

fn figure(metrics: &str, start: &str) -> f64 {
    let line = metrics.lines().find(|line| line.starts_with(start));
    let line = line.unwrap_or_else(|| panic!("{start} in {metrics}"));
    line.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn metrics_count_calls_and_indexes_for_a_token_that_may_read_them() {
    let world = World::new();
    let vault = "[plugins.notes]\nfolders.vault = 'vault'\n";
    world
        .write("vault/a.md", "walrus")
        .config(&format!("{vault}{}", token_for("ana", "")));
    let token = world.ok(&words("token add prometheus --metrics"));
    let site = Site::start(&world);
    let mut client = site.user("ana").client(Profile::default());
    client.ok("search_notes", json!({"query": "walrus"}));
    client.fails("read_note", json!({"id": "missing"}));

    let statuses =
        [&site.anonymous, &site.user("ana")].map(|one| one.fetch("GET", "/metrics", "").status());
    assert_eq!(statuses, [401, 403]);
    let reader = site
        .anonymous
        .with("authorization", &format!("Bearer {}", token.trim()));
    assert!(reader.client(Profile::default()).tool_names().is_empty());
    let text = metrics(&reader);
    let figure = |start: &str| figure(&text, start);
    let calls = "{plugin=\"notes\",method=\"tools/call\"";
    assert_eq!(figure(&format!("notedock_calls_total{calls}")), 2.0);
    assert_eq!(
        figure(&format!("notedock_errors_total{calls},kind=\"not-found\"")),
        1.0
    );
    assert_eq!(
        figure(&format!("notedock_call_duration_seconds_count{calls}")),
        2.0
    );
    assert_eq!(figure("notedock_index_documents{plugin=\"notes\""), 1.0);
    assert!(
        figure("notedock_index_size_bytes") > 0.0 && figure("notedock_index_age_seconds") >= 0.0
    );
}

#[test]
fn metrics_give_the_size_and_age_of_an_index_that_no_call_has_opened() {
    let world = World::new();
    let text = String::from_iter((0..5000).map(|number| format!("w{number} ")));
    world
        .write("vault/a.md", text)
        .config("[plugins.notes]\nfolders.vault = 'vault'\n")
        .ok(&["index"]);
    let (mut size, day_ago) = (0, SystemTime::now() - Duration::from_secs(86_400));
    for (path, bytes) in tree(&world.path("state/cache/data/notes")) {
        if let Some(bytes) = bytes.filter(|_| path.contains("index")) {
            size += bytes.len();
            let path = world.path(&format!("state/cache/data/notes/{path}"));
            let file = fs::File::options().write(true).open(path).unwrap();
            file.set_modified(day_ago).unwrap();
        }
    }
    let text = metrics(&Site::start(&world).anonymous);
    assert!(size > 20_000);
    assert_eq!(figure(&text, "notedock_index_size_bytes"), size as f64);
    assert!(figure(&text, "notedock_index_age_seconds") >= 86_400.0);
}

#[test]
fn the_state_goes_where_systemd_says() {
    let world = world();
    let mut command = world.program(env!("CARGO_BIN_EXE_notedock"));
    command
        .env("STATE_DIRECTORY", world.path("state"))
        .args(words("--config config.toml plugin add echo.wasm"));
    assert!(command.output().unwrap().status.success());
    assert!(world.path("state/added").exists() && !world.path("home/.local/state").exists());
}

#[test]
fn a_backup_is_restored_under_other_paths_with_no_network() {
    let (old, site) = (World::new(), FilesSite::start());
    site.put("/probe.wasm", fs::read(fixture("probe")).unwrap());
    let config = format!(
        "[plugins.notes]\nfolders.vault = {{ path = {}, write = true }}\n",
        json!(old.path("vault"))
    );
    old.write("vault/a.md", "walrus\n").config(&config);
    old.ok(&[
        "plugin",
        "add",
        &site.url("/probe.wasm"),
        "--grant",
        "data=vault",
    ]);
    old.ok(&words("call edit_note id=a operation=append text=narwhal"));
    old.ok(&words("history backup history.sqlite"));

    let new = World::new();
    for folder in ["vault", "state/installed", "state/added"] {
        for (path, bytes) in tree(&old.path(folder)) {
            bytes.map(|bytes| new.write(&format!("{folder}/{path}"), bytes));
        }
    }
    new.write(
        "state/history/history.sqlite",
        fs::read(old.path("history.sqlite")).unwrap(),
    );
    let name = |world: &World| {
        world
            .path("vault")
            .parent()
            .unwrap()
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned()
    };
    new.config(&old.read("config.toml").replace(&name(&old), &name(&new)));
    drop(old);
    site.clear();

    assert_has(
        &new.ok(&words("call search_notes query=narwhal")),
        "\"total\": 1",
    );
    new.ok(&words("undo"));
    assert_eq!(new.read("vault/a.md"), "walrus\n");
    assert_eq!(new.ok(&words("call read path=a.md")).trim(), "walrus");
    assert_eq!(site.requests().len(), 1);
}
