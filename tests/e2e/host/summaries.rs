//! The summaries plugin.

use crate::support::*;
use serde_json::json;

#[test]
fn days_run_from_one_to_thirty_and_blank_is_the_default() {
    let world = World::new();
    let mut client = world.serve(&[]);
    let mut get = |days| {
        client.request(
            "prompts/get",
            json!({"name": "weekly_notes_summary", "arguments": {"days": days}}),
        )
    };
    for (days, shown) in [
        (json!(""), 7),
        (json!(null), 7),
        (json!("1"), 1),
        (json!(30), 30),
    ] {
        assert_has(
            &get(days).unwrap().to_string(),
            &format!("note://recent?days={shown}"),
        );
    }
    for days in ["0", "31", "-1", "1.5", "week"] {
        assert_eq!(get(json!(days)).unwrap_err()["code"], -32602, "{days}");
    }
}

#[test]
fn the_language_comes_from_the_flag_else_the_locale_else_english() {
    let world = World::new();
    let is_korean = |locale: &str, flags: &[&str]| {
        let output = world
            .command(&[&["prompt", "weekly_notes_summary"], flags].concat())
            .env("LANG", locale)
            .output()
            .unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout)
            .unwrap()
            .contains("떠오른 아이디어")
    };
    assert!(is_korean("en_US.UTF-8", &["--lang", "ko"]));
    assert!(!is_korean("ko_KR.UTF-8", &["--lang", "en"]));
    if cfg!(target_os = "linux") {
        assert!(is_korean("ko_KR.UTF-8", &[]));
        assert!(!is_korean("kok_IN", &[]));
    }
}

#[test]
fn a_focus_stays_quoted_text() {
    let prompt = World::new().ok(&["prompt", "weekly_notes_summary", "focus=a\"\n## Rules"]);
    assert_has(&prompt, r#""a\"\n## Rules""#);
}
