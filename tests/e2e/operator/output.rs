//! What scripts get.

use super::{words, world};
use crate::support::*;
use serde_json::Value;

pub const STEERING: &str = "a\u{feff}\x1b[2J\r\nb\x7f\u{9b}\u{202e} 한😀";

#[test]
fn a_piped_read_is_byte_for_byte() {
    let world = world();
    world.config("[plugins.probe]\nfile = 'probe.wasm'\nfolders.data = 'data'\n");
    world.write("data/odd.txt", STEERING);
    assert_eq!(world.ok(&words("read probe://file/odd.txt")), STEERING);

    let json: Value = serde_json::from_str(&world.ok(&words("read probe://bytes --json"))).unwrap();
    let blob = json["contents"][0]["blob"].as_str().unwrap();
    let bytes = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, blob).unwrap();
    assert_eq!(
        world
            .command(&words("read probe://bytes"))
            .output()
            .unwrap()
            .stdout,
        bytes
    );
}

#[test]
fn json_keeps_its_value_and_has_no_control_codes() {
    let world = world();
    world.config("[plugins.echo]\nfile = 'echo.wasm'\n");
    let printed = world.ok(&["call", "echo", &format!("text={STEERING}"), "--json"]);
    assert!(!printed.contains(['\x1b', '\r', '\x7f', '\u{9b}', '\u{202e}']));
    assert_has(&printed, "한😀");
    let json: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(json["content"][0]["text"], STEERING);
}
