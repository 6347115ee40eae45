//! What a person at a terminal gets. util-linux's `script` supplies the terminal.

use super::{changed_probe, output::STEERING, words, world};
use crate::support::*;
use std::{io::Write, process::Stdio};

/// All that the terminal showed.
fn at_terminal(world: &World, line: &str, typed: &str) -> String {
    let program = shlex::try_quote(env!("CARGO_BIN_EXE_notedock")).unwrap();
    let line = format!("{program} --config config.toml --state-dir state {line}");
    let mut script = world.program("script");
    script.args(["--quiet", "--command", &line, "/dev/null"]);
    let script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut script = script.expect("`script` is installed");
    script
        .stdin
        .take()
        .unwrap()
        .write_all(typed.as_bytes())
        .unwrap();
    String::from_utf8(script.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn add_asks_about_each_need_and_again_after_a_wrong_answer() {
    let world = world();
    let shown = at_terminal(
        &world,
        "plugin add probe.wasm",
        "gone\ndata\ny\n\n\nhi\n\nn\ny\n\n",
    );
    assert_has(&shown, "does not exist");
    let config = world.read("config.toml");
    for part in [
        "write = true",
        "settings.greeting = \"hi\"",
        "allow = [\"sampling\"]",
    ] {
        assert_has(&config, part);
    }
    assert_lacks(&config, "http.");
}

#[test]
fn enter_alone_does_not_trust_a_changed_file() {
    let world = world();
    world.ok(&words("plugin add probe.wasm --grant data=data"));
    world.write("probe.wasm", changed_probe());
    let (add, read) = ("plugin add probe.wasm", words("call read path=a.txt"));
    assert_has(
        &at_terminal(&world, add, &"\n".repeat(8)),
        "nothing was changed",
    );
    world.fails(&read);
    at_terminal(&world, add, &format!("y{}", "\n".repeat(8)));
    world.ok(&read);
}

#[test]
fn a_resource_cannot_steer_the_terminal() {
    let world = world();
    world.write("data/odd.md", STEERING);
    let shown = at_terminal(&world, "read note://odd --notes data", "");
    assert_has(&shown, "\\u{1b}[2J");
    assert_lacks(&shown, "\x1b[2J");
}

#[test]
fn serve_says_what_it_loaded_and_what_to_do() {
    let shown = at_terminal(&World::new(), "serve", "\x04");
    assert_has(&shown, "loaded notes");
    assert_has(&shown, "notedock connect");
}

#[test]
fn a_call_says_when_it_is_on_the_samples() {
    let shown = |line| at_terminal(&world(), line, "");
    assert_has(&shown("call list_tags"), "built-in samples");
    assert_lacks(&shown("call list_tags --notes data"), "samples");
}
