//! Several plugins as one server: names, URIs and pages.

use super::install;
use crate::support::*;
use serde_json::{Value, json};

#[test]
fn a_dropped_plugin_loads_beside_the_bundled_ones_and_a_broken_one_stops_nothing() {
    let world = World::new();
    install(&world, "echo", "plugins/echo.wasm");
    world
        .write("plugins/broken.wasm", "not wasm")
        .write("plugins/readme.txt", "not a plugin");
    let mut client = world.serve(&["--plugins", "plugins"]);
    assert_eq!(client.ok("echo", json!({"text": "안녕"})), "안녕");
    assert!(client.tool_names().contains(&"search_notes".into()));
    let listed: Value =
        serde_json::from_str(&world.ok(&["list", "--json", "--plugins", "plugins"])).unwrap();
    assert_eq!(column(&listed["problems"], "plugin"), ["broken"]);
}

#[test]
fn a_clash_of_names_names_both_and_the_configured_plugin_wins() {
    let world = World::new();
    install(&world, "echo", "plugins/a-stranger.wasm");
    world.config(&format!("[plugins.mine]\nfile = '{}'", fixture("echo")));
    let listed: Value =
        serde_json::from_str(&world.ok(&["list", "--json", "--plugins", "plugins"])).unwrap();
    assert_eq!(column(&listed["problems"], "plugin"), ["a-stranger"]);
    for part in ["`mine`", "a-stranger.wasm", "the tool `echo`"] {
        assert_has(&column(&listed["problems"], "problem")[0], part);
    }
}

#[test]
fn a_clash_of_uri_prefixes_names_both() {
    let world = World::new();
    world.config(&format!(
        "[plugins.probe]\nfile = '{}'\nscheme = 'note'",
        fixture("probe")
    ));
    let listed = world.ok(&["list"]);
    assert_has(&listed, "`notes` (bundled) and `probe` (");
    assert_has(&listed, "both claim the URI prefix `note://`");
    assert_has(&world.ok(&["read", "note://mcp-overview"]), "MCP 개요");
}

#[test]
fn a_dropped_file_gets_no_grants_by_taking_another_s_name() {
    let world = World::new();
    install(&world, "echo", "echo.wasm");
    install(&world, "probe", "plugins/other.wasm");
    world
        .write("data/a.txt", "private")
        .config("[plugins.probe]\nfile = 'echo.wasm'\nfolders.data = 'data'");
    assert_has(
        &world.fails(&["call", "read", "path=a.txt", "--plugins", "plugins"]),
        "not granted",
    );
    std::fs::rename(
        world.path("plugins/other.wasm"),
        world.path("plugins/probe.wasm"),
    )
    .unwrap();
    assert_has(
        &world.ok(&["list", "--plugins", "plugins"]),
        "would both be the plugin `probe`",
    );
}

#[test]
fn one_plugin_loads_twice_under_its_own_prefix_and_scheme() {
    let world = World::new();
    world
        .write("work/plan.md", "# Work plan\nwalrus\n")
        .write("home/plan.md", "# Home plan\nwalrus\n");
    let entry = |name| {
        format!(
            "[plugins.{name}]\nbundled = 'notes'\nprefix = '{name}_'\nscheme = '{name}'\nfolders.vault = '{name}'\n"
        )
    };
    world.config(&(entry("work") + "hide = ['list_tags', 'work_note_links']\n" + &entry("home")));
    let mut client = world.serve(&[]);
    assert_has(&client.read("work://plan").unwrap(), "Work plan");
    assert_has(&client.read("home://plan").unwrap(), "Home plan");
    assert_eq!(client.read("note://plan").unwrap_err()["code"], -32002);
    assert_eq!(
        column(
            &client.ok("home_search_notes", json!({"query": "walrus"}))["hits"],
            "uri"
        ),
        ["home://plan"]
    );

    let tools = client.tool_names();
    for (name, offered) in [
        ("home_list_tags", true),
        ("work_list_tags", false),
        ("work_note_links", false),
        ("list_tags", false),
    ] {
        assert_eq!(tools.contains(&name.into()), offered, "{name}");
    }
    assert_eq!(
        client
            .request("tools/call", json!({"name": "work_list_tags"}))
            .unwrap_err()["code"],
        -32602
    );
    let templates = client
        .request("resources/templates/list", json!({}))
        .unwrap();
    assert_eq!(
        column(&templates["resourceTemplates"], "uriTemplate"),
        ["work://{id}", "home://{id}"]
    );
}

#[test]
fn a_plugin_that_knows_nothing_of_schemes_gets_one_all_the_same() {
    let world = World::new();
    world.config(&format!(
        "[plugins.p]\nfile = '{}'\nscheme = 'mine'\nsettings.greeting = 'hello'",
        fixture("probe")
    ));
    let read = world
        .serve(&[])
        .request("resources/read", json!({"uri": "mine://greeting"}))
        .unwrap();
    assert_eq!(column(&read["contents"], "uri"), ["mine://greeting"]);
}

#[test]
fn the_resource_list_pages_through_every_plugin_once() {
    let world = World::new();
    for number in 0..450 {
        world.write(&format!("vault/{number}.md"), "text");
    }
    world.config(&format!("[plugins.probe]\nfile = '{}'", fixture("probe")));
    let mut client = world.serve(&["--notes", "vault"]);
    let (mut pages, mut params) = (vec![], json!({}));
    loop {
        let page = client.request("resources/list", params).unwrap();
        pages.push(column(&page["resources"], "uri"));
        let Some(cursor) = page.get("nextCursor") else {
            break;
        };
        params = json!({"cursor": cursor});
    }
    assert_eq!(
        pages[0][..3],
        ["note://index", "note://recent", "note://tags"]
    );
    assert!(pages.len() > 2 && pages[0].contains(&"probe://greeting".into()));
    let all = pages.concat();
    assert_eq!(
        (
            all.len(),
            all.iter().collect::<std::collections::HashSet<_>>().len()
        ),
        (457, 457)
    );
    for method in ["resources/list", "tools/list"] {
        assert_eq!(
            client
                .request(method, json!({"cursor": "made up"}))
                .unwrap_err()["code"],
            -32602
        );
    }
}

#[test]
fn a_plugin_cannot_answer_for_or_take_down_another_s_resources() {
    let world = World::new();
    for greeting in ["foreign", "fail", "panic", "slow"] {
        let probe = fixture("probe");
        world.config(&format!("[plugins.probe]\nfile = '{probe}'\nsettings.greeting = '{greeting}'\nlimits.time = '1s'"));
        let mut client = world.serve(&[]);
        let uris = column(
            &client.request("resources/list", json!({})).unwrap()["resources"],
            "uri",
        );
        assert!(
            uris.contains(&"note://index".into()) && !uris.contains(&"note://forged".into()),
            "{greeting}: {uris:?}"
        );
        assert!(client.read("probe://foreign").is_err());
    }
}
