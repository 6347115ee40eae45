//! What the commands that change the config leave as it was.

use super::{words, world};
use crate::support::*;

#[cfg(unix)]
#[test]
fn comments_mark_line_ends_mode_and_link_survive() {
    let world = world();
    let before =
        "\u{feff}# mine\r\nlang = 'ko'  # 한국어\r\n\r\n[limits]\r\ntime = '9s'\r\n# the end\r\n";
    let real = world
        .write("dotfiles/real.toml", before)
        .path("dotfiles/real.toml");
    set_mode(&real, 0o640);
    std::fs::remove_file(world.path("config.toml")).unwrap();
    symlink("dotfiles/real.toml".as_ref(), &world.path("config.toml"));

    world.ok(&words("plugin add probe.wasm --grant data=data"));
    let after = world.read("dotfiles/real.toml");
    assert!(after.starts_with(before), "{after}");
    assert_has(
        &after,
        &format!("file = {:?}\r\n", world.path("probe.wasm")),
    );
    assert_lacks(&after.replace("\r\n", ""), "\n");
    assert!(world.path("config.toml").is_symlink());
    assert_eq!(mode(&real), 0o640);

    world.ok(&words("plugin remove probe"));
    assert_eq!(world.read("dotfiles/real.toml"), before);
}

#[test]
fn pinning_an_entry_keeps_its_other_keys_in_any_layout() {
    let world = world();
    world.write("data/secret.txt", "no");
    let grant = "folders.data = { path = 'data', exclude = ['secret*'] }";
    for layout in [
        format!("[plugins.p]\nfile = 'probe.wasm' # why\n{grant}\n"),
        format!("plugins.p.file = 'probe.wasm' # why\nplugins.p.{grant}\n"),
        format!("plugins = {{ p = {{ file = 'probe.wasm', {grant} }} }} # why\n"),
    ] {
        world.config(&layout);
        world.ok(&words(
            "plugin add probe.wasm --grant-write data --grant greeting=hi",
        ));
        world.ok(&words("plugin add echo.wasm"));
        for kept in ["# why", "'probe.wasm'", "sha256", "write = true"] {
            assert_has(&world.read("config.toml"), kept);
        }
        assert_eq!(world.ok(&words("call echo text=hi")), "hi\n");
        assert_has(&world.ok(&words("call setting")), "hi");
        world.ok(&words("call read path=a.txt"));
        world.fails(&words("call read path=secret.txt"));
    }
}

#[test]
fn edits_at_the_same_time_all_land() {
    let world = World::new();
    std::thread::scope(|scope| {
        for index in 0..12 {
            let world = &world;
            scope.spawn(move || world.ok(&["token", "add", &format!("t{index}")]));
        }
    });
    assert_eq!(world.read("config.toml").matches("[tokens.").count(), 12);
}

#[test]
fn a_broken_or_read_only_config_is_left_alone() {
    let world = world();
    for broken in ["lang = ", "langg = 'en'"] {
        world.config(broken);
        assert_has(
            &world.fails(&words("plugin add echo.wasm")),
            "config.toml:1",
        );
        assert_eq!(world.read("config.toml"), broken);
    }
    world.config("");
    set_read_only(&world.path("config.toml"));
    assert_has(&world.fails(&words("token add a")), "read-only");
}

#[test]
fn a_first_config_is_made_where_the_server_looks_for_it() {
    let world = world();
    let run = |line| {
        let mut command = world.program(env!("CARGO_BIN_EXE_notedock"));
        command
            .args(["--state-dir", "state"])
            .args(words(line))
            .output()
            .unwrap()
    };
    assert!(run("plugin add echo.wasm").status.success());
    assert_eq!(run("call echo text=hi").stdout, b"hi\n");
}
