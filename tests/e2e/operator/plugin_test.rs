//! `plugin test`.

use super::{in_checkout, words, world};
use crate::support::*;
use serde_json::Value;

/// Writes a cases file for the probe with only these tools in sight, as many others misbehave.
fn probe_cases(world: &World, tools: &[&str], rest: &str) {
    let probe: Value =
        serde_json::from_str(&world.ok(&words("plugin inspect probe.wasm --json"))).unwrap();
    let mut hidden = column(&probe["tools"], "name");
    hidden.retain(|name| !tools.contains(&name.as_str()) && name != "only_when_writable");
    world.write("cases.toml", format!("[grants]\nhide = {hidden:?}\n{rest}"));
}

const PROBE: [&str; 4] = ["plugin", "test", "probe.wasm", "cases.toml"];
const ECHO: [&str; 4] = ["plugin", "test", "echo.wasm", "cases.toml"];

#[test]
fn the_bundled_plugins_pass_alone_and_with_their_cases() {
    let world = World::new();
    for name in ["notes", "sales", "summaries", "documents"] {
        let file = in_checkout(&format!("plugins/dist/{name}.wasm"));
        let cases = in_checkout(&format!("plugins/{name}/cases.toml"));
        let passes = |args: &[&str]| world.ok(args).matches("ok    ").count();
        let alone = passes(&["plugin", "test", &file]);
        let count = std::fs::read_to_string(&cases)
            .unwrap()
            .matches("[[case]]")
            .count();
        assert!(alone > 0 && passes(&["plugin", "test", &file, &cases]) >= alone + count);
    }
}

#[test]
fn each_unmet_expectation_fails_and_is_shown() {
    let world = world();
    for (expect, shown) in [
        (r#"text = "one\nthree""#, "|  one\n    | -three\n    | +two"),
        ("contains = ['four']", "expected to find \"four\""),
        ("lacks = ['two']", "expected not to find \"two\""),
        ("error = 'one'", "but it succeeded"),
        ("structured = { a = 1 }", "no structured result"),
        ("files = { 'a.txt' = 'new' }", "-new\n    | +old"),
    ] {
        let case = "files.'a.txt' = 'old'\n[[case]]\nname = 'it'\ncall = 'echo'\narguments.text = \"one\\ntwo\"";
        world.write("cases.toml", format!("{case}\nexpect = {{ {expect} }}"));
        let said = world.fails(&ECHO);
        assert_has(&said, "FAIL  it");
        assert_has(&said, shown);
    }
}

#[test]
fn a_trap_shows_its_message_and_backtrace_and_is_no_expected_error() {
    let world = world();
    probe_cases(
        &world,
        &["panic"],
        "[[case]]\nname = 'it'\ncall = 'panic'\nexpect.error = 'on request'",
    );
    let said = world.fails(&PROBE);
    for part in [
        "FAIL  the tool panic survives",
        "FAIL  it",
        "the probe panicked on request",
        "backtrace",
    ] {
        assert_has(&said, part);
    }
}

#[test]
fn resources_and_searches_that_fail_break_the_contract() {
    let world = world();
    probe_cases(&world, &[], "settings.greeting = 'fail'");
    let said = world.fails(&PROBE);
    assert_has(&said, "FAIL  listed resources read");
    assert_has(&said, "FAIL  the note source");
}

#[test]
fn each_case_has_a_fresh_copy_and_nothing_is_left_behind() {
    let world = world();
    let case = "[[case]]\nname = 'creates'\ncall = 'write'\narguments = { path = 'b', text = 'x', expect = 'absent' }\n\
                expect.files = { 'd/a.txt' = 'alpha', 'd/b' = 'x' }\n";
    let grants = "folders.data = { path = 'd', write = true }\n[copy]\nd = 'data'";
    probe_cases(
        &world,
        &["write", "execute", "query"],
        &format!("{grants}\n{case}{case}"),
    );
    // Neither is read.
    world.config("broken").write("drop/echo.wasm", "broken");
    std::fs::create_dir(world.path("tmp")).unwrap();

    let mut command = world.command(&PROBE);
    let ran = command
        .args(["--plugins", "drop"])
        .env("TMPDIR", world.path("tmp"))
        .output()
        .unwrap();
    assert!(ran.status.success(), "{ran:?}");
    assert_eq!(world.path("data").read_dir().unwrap().count(), 1);
    assert_eq!(world.path("tmp").read_dir().unwrap().count(), 0);
    assert!(!world.path("state/cache/data").exists());
}

#[test]
fn a_script_must_fit_the_questions() {
    let world = world();
    for (answers, shown) in [
        ("", "`answers` has no more"),
        ("{ text = 'hi' }", "has no `action`"),
        (
            "{ action = 'cancel' }, { action = 'cancel' }",
            "never asked for 1",
        ),
        (
            "{ action = 'accept', content = { name = 1 } }",
            "does not fit the form",
        ),
    ] {
        let case = "allow = 'elicitation'\n[[case]]\nname = 'it'\nread = 'probe://ask'";
        probe_cases(&world, &[], &format!("{case}\nanswers = [{answers}]"));
        assert_has(&world.fails(&PROBE), shown);
    }
}

#[test]
fn a_mistake_in_the_cases_file_is_an_error_and_not_a_pass() {
    let world = world();
    for (toml, why) in [
        ("[[cases]]", "cases.toml:1: unknown field `cases`"),
        (
            "[[case]]\nname = 'a'\ncall = 'echo'\nexpect.txt = ''",
            "cases.toml:4: unknown field `txt`",
        ),
        ("[[case]]\nname = 'a'", "exactly one of"),
        (
            "[[case]]\nname = 'a'\ncall = 'ecko'",
            "Did you mean `echo`?",
        ),
        (
            "grants.folder.a = 'a'",
            "`grants.folder` is not a known key",
        ),
        ("grants.folders.a = 'a'", "does not need the folder `a`"),
        ("databases.a = 'CREATE'", "cannot make the database `a`"),
    ] {
        assert_has(&world.write("cases.toml", toml).fails(&ECHO), why);
    }
}

#[test]
fn a_cases_file_writes_and_grants_only_in_its_scratch_folder() {
    let world = world();
    let (data, outside) = (world.path("data"), world.path("outside"));
    for (toml, why) in [
        (
            format!("files.{outside:?} = 'x'"),
            "leaves the scratch folder",
        ),
        (
            format!("grants.folders.data = {data:?}"),
            "leaves the scratch folder",
        ),
        (
            "grants.folders.data.path = '~'".into(),
            "leaves the scratch folder",
        ),
        (
            format!("grants.secrets.token.file = {:?}", data.join("a.txt")),
            "outside the scratch folder",
        ),
        (
            format!(
                "databases.a = {:?}",
                format!("VACUUM INTO '{}'", outside.display())
            ),
            "cannot make the database",
        ),
    ] {
        assert_has(&world.write("cases.toml", toml).fails(&ECHO), why);
        assert!(!outside.exists());
    }
}
