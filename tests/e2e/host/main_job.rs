//! What a newcomer does first, on the built-in samples.

use crate::support::*;
use serde_json::{Value, json};

#[test]
fn a_client_of_any_era_gets_the_prompt_then_lists_searches_and_reads() {
    let world = World::new();
    for version in [OLDEST, SESSIONS, STATELESS] {
        let mut client = world.serve_to(Profile::of(version), &["--lang", "ko"]);
        let prompt = client
            .request("prompts/get", json!({"name": "weekly_notes_summary"}))
            .unwrap();
        assert_has(
            prompt["messages"][0]["content"]["text"].as_str().unwrap(),
            "이번 주 한 일",
        );

        let index: Value = serde_json::from_str(&client.read("note://index").unwrap()).unwrap();
        assert!(column(&index["notes"], "title").contains(&"MCP 개요".into()));

        let found = client.call("search_notes", json!({"query": "토큰을 갱신하려면?"}));
        let as_text: Value =
            serde_json::from_str(found["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(as_text, found["structuredContent"]);
        assert_eq!(as_text["hits"][0]["uri"], "note://oauth-refresh-token");
        assert_eq!(
            client.read("note://oauth-refresh-token").unwrap(),
            include_str!("../../../notes/oauth-refresh-token.md")
        );
    }
}
