//! Files that cannot be loaded, and a compile cache that cannot be trusted.

use super::{
    component::{Component, PLAIN},
    rig::{self, Probing},
};
use crate::support::*;
use serde_json::{Value, json};
use std::fs;

/// `bad.wasm` beside `echo`. `entry` is the bad one's limits.
fn world_with(wasm: &[u8], entry: &str) -> World {
    // A slow failure is remembered, so the limits get a cache of their own.
    let world = if entry.is_empty() {
        World::new()
    } else {
        World::cold()
    };
    let echo = fixture("echo");
    world.write("bad.wasm", wasm).config(&format!(
        "{NO_BUNDLED}[plugins.echo]\nfile = '{echo}'\n[plugins.bad]\nfile = 'bad.wasm'\n{entry}"
    ));
    world
}

fn listing(world: &World) -> Value {
    serde_json::from_str(&world.run(&["list", "--json"]).stdout).unwrap()
}

/// The file is not offered, `list` says why, and the other plugin is.
#[track_caller]
fn assert_refused(wasm: &[u8], entry: &str, why: &str) {
    let listed = listing(&world_with(wasm, entry));
    assert_eq!(column(&listed["plugins"], "name"), ["echo"], "{listed}");
    assert_has(&column(&listed["problems"], "problem")[0], why);
}

const LOOP_AT_START: Component<'static> = Component {
    module: "(func $start (loop br 0)) (start $start)",
    ..PLAIN
};

#[test]
fn a_component_with_only_a_manifest_loads() {
    let listed = listing(&world_with(&PLAIN.build(), ""));
    assert_eq!(
        column(&listed["plugins"], "name"),
        ["echo", "bad"],
        "{listed}"
    );
}

#[test]
fn a_truncated_or_foreign_file_is_refused() {
    let echo = fs::read(fixture("echo")).unwrap();
    assert_refused(&echo[..echo.len() / 2], "", "not a whole, valid");
    assert_refused(b"", "", "not a WebAssembly component");
    assert_refused(b"<html>Not Found</html>", "", "not a WebAssembly component");
    assert_refused(&wat::parse_str("(module)").unwrap(), "", "does not export");
    assert_refused(
        &wat::parse_str("(component)").unwrap(),
        "",
        "does not export",
    );
}

#[test]
fn what_cannot_be_a_plugin_is_refused_before_it_is_compiled() {
    // The compiler would refuse this function, in other words.
    let module = "(func (export \"f\")) (func i32.add)";
    let exporting = |imports: &str, name: &str| {
        format!(
            r#"(component {imports} (core module $code {module}) (core instance $main (instantiate $code))
            (func $f (canon lift (core func $main "f"))) (instance $all (export "run" (func $f)))
            (export "{name}" (instance $all)))"#
        )
    };
    for (text, why) in [
        (
            format!(r#"(module (import "extism:host/env" "alloc" (func)) {module})"#),
            "an Extism plugin",
        ),
        (
            format!(r#"(module (import "wasi_snapshot_preview1" "fd_write" (func)) {module})"#),
            "for WASI 0.1",
        ),
        (exporting("", "wasi:cli/run@0.2.0"), "a program or a server"),
        (
            exporting("", "notedock:plugin/tools@1.0.0"),
            "does not export notedock:plugin/manifest",
        ),
        (
            exporting(r#"(import "shell" (func))"#, "acme:any/tools"),
            "does not offer: `shell`",
        ),
        (exporting("", "acme:any/tools"), "not a whole, valid"),
    ] {
        assert_refused(&wat::parse_str(text).unwrap(), "", why);
    }
}

#[test]
fn an_unknown_import_is_named() {
    let imports = r#"(import "acme:shell/run" (instance (export "run" (func))))"#;
    assert_refused(
        &Component { imports, ..PLAIN }.build(),
        "",
        "acme:shell/run",
    );
}

#[test]
fn a_newer_wit_version_asks_for_an_upgrade() {
    for version in ["1.99.0", "2.0.0"] {
        let why = format!("built for notedock:plugin {version}");
        assert_refused(&Component { version, ..PLAIN }.build(), "", &why);
    }
    let imports = r#"(import "notedock:plugin/future@1.99.0" (instance (export "new" (func))))"#;
    assert_refused(
        &Component { imports, ..PLAIN }.build(),
        "",
        "Upgrade notedock",
    );
}

#[test]
fn mismatched_types_are_reported_and_not_taken_for_absent() {
    let exports = r#"(func $wrong (result u32) (canon lift (core func $describe)))
        (instance $source (export "search" (func $wrong)))
        (export "notedock:plugin/note-source@1.0.0" (instance $source))"#;
    let why = "`note-source` does not match the WIT";
    assert_refused(&Component { exports, ..PLAIN }.build(), "", why);
    let imports = r#"(import "notedock:plugin/settings@1.0.0" (instance (export "get" (func))))"#;
    assert_refused(&Component { imports, ..PLAIN }.build(), "", "`get`");
}

#[test]
fn a_loop_at_instantiation_meets_the_time_limit() {
    assert_refused(
        &LOOP_AT_START.build(),
        "limits.time = '300ms'",
        "limits.time",
    );
}

#[test]
fn a_plugin_that_is_stuck_loading_holds_up_no_other() {
    let world = world_with(&LOOP_AT_START.build(), rig::UNHURRIED);
    let mut client = world.serve(&[]);
    (0..20).for_each(|_| client.echoes());
    assert_eq!(client.tool_names(), ["echo"]);
}

#[test]
fn a_straight_line_of_slow_imports_or_instructions_meets_the_time_limit() {
    // Neither has a loop or a call of its own, and each step goes through 30 MB. A guest that
    // is never stopped gets to the end, and crashes.
    let import = "(call $import (i32.const 0) (i32.const 30000000))";
    let fill = "(memory.fill (i32.const 0) (i32.const 0) (i32.const 30000000))";
    for step in [import, fill] {
        let imports = &format!(
            r#"(import "notedock:plugin/client@1.0.0"
              (instance $client (export "list-changed" (func (param "kind" string)))))
            (core module $room (memory (export "memory") 500))
            (core instance $room (instantiate $room))
            (alias core export $room "memory" (core memory $large))
            (core func $lowered (canon lower (func $client "list-changed") (memory $large)))
            (core module $line
              (import "host" "import" (func $import (param i32 i32)))
              (import "host" "memory" (memory 500))
              (func $start {} unreachable) (start $start))
            (core instance (instantiate $line
              (with "host" (instance (export "import" (func $lowered)) (export "memory" (memory $large))))))"#,
            step.repeat(2000)
        );
        let wasm = Component { imports, ..PLAIN }.build();
        assert_refused(&wasm, "limits.time = '100ms'", "limits.time");
    }
}

#[test]
fn memory_is_summed_over_all_memories() {
    // Each of them stays under the limit: 100 pages are 6.25 MiB.
    let growing = Component {
        module: "(memory $b 1) (memory $c 1)",
        describe: "(drop (memory.grow $b (i32.const 100))) (drop (memory.grow $c (i32.const 100)))",
        ..PLAIN
    };
    assert_refused(&growing.build(), "limits.memory = '10MiB'", "limits.memory");
    assert_eq!(
        listing(&world_with(&growing.build(), ""))["problems"],
        json!([])
    );
    let module = &"(memory 1)".repeat(20);
    assert_refused(&Component { module, ..PLAIN }.build(), "", "memories");
}

fn slow_to_compile() -> Vec<u8> {
    let describe = &"(loop (br_if 0 (i32.load (i32.const 512))))".repeat(30_000);
    Component { describe, ..PLAIN }.build()
}

#[test]
fn a_slow_compile_is_stopped() {
    assert_refused(
        &slow_to_compile(),
        "limits.compile_time = '100ms'",
        "limits.compile_time",
    );
}

#[cfg(not(target_os = "macos"))]
#[test]
fn a_greedy_compile_is_stopped() {
    assert_refused(
        &slow_to_compile(),
        "limits.compile_memory = '32MiB'",
        "limits.compile_memory",
    );
}

#[test]
fn a_file_that_no_longer_matches_its_pin_is_refused() {
    let pin = format!("sha256 = '{}'", "0".repeat(64));
    assert_refused(&PLAIN.build(), &pin, "pinned SHA-256");
}

#[test]
fn a_damaged_compile_cache_is_rebuilt() {
    let world = World::cold();
    world.config(&format!(
        "{NO_BUNDLED}[plugins.echo]\nfile = '{}'",
        fixture("echo")
    ));
    world.serve(&[]).echoes();
    #[cfg(unix)]
    assert_eq!(mode(&world.path("state/cache")), 0o700);
    // First only the code, with its headers whole, so that nothing but the checksum can tell.
    for ending in [".cwasm", ""] {
        let names = rig::names(&world, "state/cache/code");
        assert!(names.iter().any(|name| name.ends_with(".cwasm")));
        for name in names.iter().filter(|name| name.ends_with(ending)) {
            let path = world.path(&format!("state/cache/code/{name}"));
            let mut bytes = fs::read(&path).unwrap();
            let length = bytes.len();
            bytes[length / 20..length / 2].fill(0xcc);
            fs::write(path, bytes).unwrap();
        }
        world.serve(&[]).echoes();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_server_works_with_little_address_space() {
    let world = World::new();
    let mut command = world.program("sh");
    let script = r#"ulimit -v 4000000 && exec "$0" --config config.toml --state-dir state serve"#;
    command.args(["-c", script, env!("CARGO_BIN_EXE_notedock")]);
    let mut client = Client::new(Wire::stdio(command), Profile::default());
    let ids: Vec<_> = (0..40)
        .map(|_| client.send_call("search_notes", json!({"query": "MCP"})))
        .collect();
    for id in ids {
        let found = client.wait(&id).unwrap();
        assert!(found["structuredContent"]["hits"][0].is_object(), "{found}");
    }
    assert_has(&client.read("note://index").unwrap(), "MCP");
    assert!(client.tool_names().len() > 5);
}
