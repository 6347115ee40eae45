//! A component with no manifest, whose functions are its tools.

use crate::support::*;
use serde_json::{Value, json};
use std::{
    fs,
    io::{Read, Write},
    net::TcpListener,
};

/// It has `data/a.md`, and beside it `outside/secret.md`.
pub fn world(entry: &str) -> World {
    let world = World::new();
    world
        .config(&format!(
            "{NO_BUNDLED}[plugins.plain]\nfile = '{}'\n{entry}",
            fixture("plain")
        ))
        .write("data/a.md", "alpha")
        .write("outside/secret.md", "outside");
    world
}

#[test]
fn each_function_is_a_portable_tool_or_is_left_out_with_the_reason() {
    let world = world("");
    let mut client = world.serve(&[]);
    let names = "change config copy disk_version divide get hold read read-many shapes_version size variables walk";
    assert_eq!(client.tool_names().join(" "), names);
    assert_eq!(client.ok("shapes_version", json!({})), json!({"result": 1}));
    assert_eq!(client.ok("disk_version", json!({})), json!({"result": 2}));

    let inspected: Value =
        serde_json::from_str(&world.ok(&["plugin", "inspect", "plain", "--json"])).unwrap();
    assert_eq!(column(&inspected["needs"], "name"), ["files", "http"]);
    let left_out = ["[constructor]pen", "lift"].map(|name| format!("fixture:plain/shapes#{name}"));
    assert_eq!(column(&inspected["leftOut"], "function"), left_out);
    assert_has(
        &world.ok(&["plugin", "inspect", "plain"]),
        "takes or gives a resource",
    );
    world.ok(&["plugin", "test", &fixture("plain")]);
}

#[test]
fn every_kind_of_value_goes_in_and_comes_back() {
    let world = world("");
    let mut client = world.serve(&[]);
    let drawing = json!({
        "shapes": [{"dot": true}, {"circle": 255}, {"line": [{"x": -1, "y": 0.1}, {"x": 2, "y": 3.0, "label": "끝"}]}],
        "unit": "inch", "style": ["bold", "thin"], "initial": "😀", "pair": ["a", u64::MAX],
        "gaps": [{}, {"value": i64::MIN}], "outcome": {"err": "no"},
    });
    assert_eq!(client.ok("copy", json!({"drawing": drawing})), drawing);
    for (key, wrong) in [
        ("shapes", json!([{"circle": 256}])),
        ("shapes", json!([{"dot": true, "circle": 1}])),
        ("shapes", json!([{"dot": false}])),
        (
            "shapes",
            json!([{"line": [{"x": 0, "y": 1e300}, {"x": 0, "y": 0}]}]),
        ),
        ("unit", json!("mile")),
        ("style", json!(["tall"])),
        ("initial", json!("ab")),
        ("pair", json!(["a"])),
        ("gaps", json!([{"value": u64::MAX}])),
    ] {
        let mut drawing = drawing.clone();
        drawing[key] = wrong;
        assert_has(
            &client.fails("copy", json!({"drawing": drawing})),
            "The argument `drawing",
        );
    }
    assert_eq!(
        client.ok("divide", json!({"dividend": "7", "divisor": null})),
        json!({"result": 3.5})
    );
    assert_has(
        &client.fails("divide", json!({"dividend": 1, "divisor": 0})),
        "infinite",
    );
    assert_eq!(
        client.fails("walk", json!({})),
        "plain: nothing is preopened"
    );
}

#[test]
fn descriptions_come_from_the_package_docs() {
    let docs = json!({
        "worlds": {"plain": {"docs": "Draws.", "func_exports": {"divide": "Halves by default."}}},
        "interfaces": {"disk": {"funcs": {"version": {"docs": "Of the disk."}}}},
    });
    let section = format!("\x0cpackage-docs\x01{docs}");
    let head = [0, section.len() as u8 | 0x80, (section.len() >> 7) as u8];
    let world = World::new();
    world.write(
        "plain.wasm",
        [
            &fs::read(fixture("plain")).unwrap()[..],
            &head,
            section.as_bytes(),
        ]
        .concat(),
    );
    let shown = world.ok(&["plugin", "inspect", "plain.wasm"]);
    for part in [
        "Draws.",
        "divide(dividend, divisor?)  Halves by default.",
        "disk_version()  Of the disk.",
        "shapes_version()  Calls",
    ] {
        assert_has(&shown, part);
    }
}

#[test]
fn it_has_only_the_variables_that_the_operator_names() {
    let world = World::new();
    world.write("key.txt", "hunter2-hunter2\n");
    let add = [
        "plugin",
        "add",
        &fixture("plain"),
        "--grant",
        "REGION=kr",
        "--grant",
        "API_KEY=file:key.txt",
    ];
    assert_has(
        &world.fails(&["plugin", "add", &fixture("plain"), "--grant", "file=."]),
        "Did you mean `files`?",
    );
    let added = world.run(&add);
    assert!(
        added.ok && !added.stderr.contains("unused"),
        "{}",
        added.stderr
    );
    let mut client = world.serve(&[]);
    assert_eq!(
        client.ok("variables", json!({}))["result"],
        json!([["REGION", "kr"], ["API_KEY", "[secret]"]])
    );
    assert_eq!(
        client.ok("config", json!({"key": "REGION"})),
        json!({"result": "kr"})
    );
    assert_eq!(client.ok("config", json!({"key": "HOME"})), json!({}));
}

#[test]
fn each_of_the_three_http_timeouts_holds_alone() {
    // It never answers but for `/stalls`, which it never finishes.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        let stall = |mut stream: std::net::TcpStream| {
            let mut start = [0; 11];
            if stream.read_exact(&mut start).is_ok() && start == *b"GET /stalls" {
                stream
                    .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\npart")
                    .ok();
            }
            stream
        };
        listener.incoming().flatten().map(stall).collect::<Vec<_>>()
    });
    let limits = "limits = { time = '20m', http_time = '20m' }";
    let granted = world(&format!(
        "http.http = ['http://{address}', 'https://{address}']\n{limits}"
    ));
    let mut client = granted.serve(&[]);
    for (url, times, code) in [
        (
            format!("https://{address}/"),
            [50, 0, 0],
            "plain: ErrorCode::ConnectionTimeout",
        ),
        (
            format!("http://{address}/"),
            [0, 50, 0],
            "plain: ErrorCode::ConnectionReadTimeout",
        ),
        (
            format!("http://{address}/stalls"),
            [0, 0, 50],
            "plain: in the body: connection read timeout",
        ),
    ] {
        assert_has(
            &client.fails("get", json!({"url": url, "times": times})),
            code,
        );
    }
    let ungranted = json!({"url": format!("http://{address}/"), "times": [0, 0, 0]});
    assert_has(
        &world("").serve(&[]).fails("get", ungranted),
        "is not granted",
    );
}
