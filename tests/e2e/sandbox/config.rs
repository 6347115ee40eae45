//! Mistakes in the config, and configs as editors save them.

use super::rig::*;
use crate::support::*;
use serde_json::json;

#[test]
fn every_mistake_is_reported_at_once_with_its_line() {
    let lines = [
        ("rots = 'ignore'", "Did you mean `roots`?"),
        ("[plugins.notes]", ""),
        (
            "folders.a = { path = 'data', wirte = true }",
            "Did you mean `write`?",
        ),
        (
            "folders.b = { path = 'data', write = 'no' }",
            "true or false",
        ),
        (
            "folders.c = { path = 'data', exclude = ['a['] }",
            "bad pattern",
        ),
        ("http.api = ['https://example.com/v1']", "no path"),
        ("allow = ['samplng']", "Did you mean `sampling`?"),
        ("limits.time = 'soon'", "a time such as"),
        ("limits.memory = 0", "a size such as"),
        ("limits.memroy = '1MiB'", "Did you mean `memory`?"),
        ("[plugins.other]", "needs `file` or `bundled`"),
    ];
    for newline in ["\n", "\r\n"] {
        let world = World::new();
        let error = world
            .config(&lines.map(|(line, _)| line).join(newline))
            .fails(&["list"]);
        for (index, (_, why)) in lines
            .iter()
            .enumerate()
            .filter(|(_, (_, why))| !why.is_empty())
        {
            let place = format!("config.toml:{}: ", index + 1);
            assert_has(
                error
                    .lines()
                    .find(|line| line.contains(&place))
                    .unwrap_or(&place),
                why,
            );
        }
    }
}

#[test]
fn broken_toml_names_its_line_and_what_cannot_be_seen_in_it() {
    let world = World::new();
    let error = world
        .config("lang = 'ko'\n\nroots = ignore\n")
        .fails(&["list"]);
    assert_has(&error, "config.toml:3: ");
    for (line, cause) in [
        ("lang\u{a0}= 'ko'", "no-break"),
        ("lang = “ko”", "curly quotes"),
        (r#"plugins_dir = "my\plugins""#, "single quotes"),
    ] {
        assert_has(&world.config(line).fails(&["list"]), cause);
    }
}

#[test]
fn an_exclude_that_could_never_match_is_a_mistake() {
    let world = world("");
    let whole = world.path("data/private").display().to_string();
    for pattern in [
        r"private\diary",
        &whole,
        "~/private",
        "../private",
        "!public",
    ] {
        world.config(&config(&format!(
            "folders.data = {{ path = 'data', exclude = ['{pattern}'] }}"
        )));
        assert_has(&world.fails(&["list"]), &format!("`{pattern}`, but"));
    }
}

#[test]
fn a_config_with_a_bom_crlf_or_utf_16_works() {
    let world = world("");
    let text = format!(
        "\u{feff}{}",
        config("settings.greeting = '안녕'\n").replace('\n', "\r\n")
    );
    let wide = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.clone().into_bytes(), wide] {
        let mut client = world.write("config.toml", bytes).serve(&[]);
        assert_eq!(client.ok("setting", json!({}))["value"], "안녕");
    }
}

#[test]
fn a_tilde_is_the_home_folder() {
    let world = world("folders.data = '~/notes'");
    world.write("home/notes/b.md", "");
    assert_eq!(world.serve(&[]).paths(), json!(["b.md"]));
}

#[test]
fn a_grant_that_cannot_be_honoured_stops_only_its_plugin() {
    let world = world("folders.data = 'gone'\nsecrets.token = { env = 'UNSET' }");
    assert_eq!(world.serve(&[]).tool_names(), ["echo"]);
    let listed = world.run(&["list"]).stdout;
    assert_has(&listed, "gone does not exist");
    assert_has(&listed, "environment variable is not set");
}
