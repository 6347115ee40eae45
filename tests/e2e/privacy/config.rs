//! A config that is missing never widens what is served.

use super::*;
use crate::protocol::web::Site;
use std::fs;

const EXCLUDING: &str =
    "[plugins.notes]\nfolders.vault = { path = 'vault', exclude = ['private/'] }";

#[test]
fn the_last_good_config_stays_while_the_file_is_empty_or_missing() {
    let world = World::new();
    world
        .write("vault/a.md", "walrus")
        .write("vault/private/b.md", "walrus")
        .config(EXCLUDING);
    let mut client = world.serve(&["--notes", "vault"]);
    let mut total = || client.ok("search_notes", json!({"query": "walrus"}))["total"].take();
    assert_eq!(total(), 1);
    for blank in ["", "\u{feff}\r\n"] {
        world.write("config.toml", blank);
        assert_eq!(total(), 1);
    }
    fs::remove_file(world.path("config.toml")).unwrap();
    assert_eq!(total(), 1);
    world.config("# Nothing is excluded.");
    assert_eq!(total(), 2);
}

#[test]
fn a_config_that_cannot_be_found_stops_every_command_that_serves() {
    let world = World::new();
    world.write("vault/a.md", "walrus");
    let commands: [&[&str]; 4] = [&["serve"], &["list"], &["index"], &["call", "list_notes"]];
    fs::remove_file(world.path("config.toml")).unwrap();
    for command in commands {
        assert_has(&world.fails(command), "config.toml does not exist");
    }
    fs::create_dir_all(world.path("home/.config")).unwrap();
    if cfg!(target_os = "linux") {
        for link in ["home/.config/notedock", "home/.config/notedock/config.toml"] {
            symlink(&world.path("unmounted"), &world.path(link));
            let mut command = world.program(env!("CARGO_BIN_EXE_notedock"));
            let ran = command
                .args(["call", "list_notes", "--notes", "vault"])
                .output()
                .unwrap();
            assert!(!ran.status.success());
            assert_has(
                &String::from_utf8_lossy(&ran.stderr),
                "a link to something that does not exist",
            );
            fs::remove_file(world.path(link)).unwrap();
            fs::create_dir(world.path(link)).unwrap();
        }
    }
}

#[test]
fn removing_the_last_token_lets_nobody_in_even_after_a_restart() {
    let world = World::new();
    world.config(&token_for("ana", ""));
    let site = Site::start(&world);
    assert_eq!(site.user("ana").status(), 200);
    world.ok(&["token", "remove", "ana"]);
    assert_eq!(site.user("ana").status(), 401);
    assert_eq!(Site::start(&world).anonymous.status(), 401);
}
