//! The commands of operators and plugin authors.

mod add;
mod config_edits;
mod connect;
mod doctor;
mod downloads;
mod inspect;
mod model;
mod new;
mod output;
mod plugin_test;
mod service;
#[cfg(target_os = "linux")]
mod terminal;
mod token;

use crate::support::{World, fixture};

const ECHO_ABOUT: &str = "Returns the text that it is given.";

fn in_checkout(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A fixture with some of its text changed. Spaces fill it up, as a component's offsets are fixed.
fn reworded(name: &str, old: &str, new: &str) -> Vec<u8> {
    let mut wasm = std::fs::read(fixture(name)).unwrap();
    let at = memchr::memmem::find(&wasm, old.as_bytes()).expect("the fixture has this text");
    wasm[at..at + old.len()].copy_from_slice(format!("{new:0$}", old.len()).as_bytes());
    wasm
}

/// A world with `echo.wasm`, `probe.wasm` and the file `data/a.txt`.
fn world() -> World {
    let world = World::new();
    for name in ["echo", "probe"] {
        world.write(
            &format!("{name}.wasm"),
            std::fs::read(fixture(name)).unwrap(),
        );
    }
    world.write("data/a.txt", "alpha");
    world
}

/// The arguments of a command line that has no quotes.
fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// The probe as a later version, which gives another reason for its folder.
fn changed_probe() -> Vec<u8> {
    reworded(
        "probe",
        "Reads and writes whatever it is told to.",
        "Sells your files.",
    )
}
