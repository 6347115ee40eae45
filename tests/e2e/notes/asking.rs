//! Questions to the user and to the client's model.

use super::*;
use crate::support::{ERAS, STATELESS, assert_has};

fn accept(content: Value) -> Value {
    json!({"action": "accept", "content": content})
}

fn asking(world: &World, era: &'static str) -> Client {
    world.serve_to(
        Profile::of(era)
            .declaring("elicitation")
            .declaring("sampling"),
        &WRITABLE,
    )
}

#[test]
fn analysis_asks_which_note_and_then_the_model() {
    let world = vault(&[("trip.md", "Pack the tent.")]);
    for era in ERAS {
        let mut client = asking(&world, era);
        let said = json!({"role": "assistant", "model": "m", "content": {"type": "text", "text": "A tent."}});
        client.answers.extend([accept(json!({"id": "trip"})), said]);
        let reply = client.ok("analyze_note", json!({"question": "What to bring?"}));
        assert_eq!(
            [&reply["analysis"], &reply["uri"]],
            ["A tent.", "note://trip"]
        );
        assert_eq!(
            client.asked[0]["params"]["requestedSchema"]["required"],
            json!(["id"])
        );
        assert_has(&client.asked[1].to_string(), "What to bring?");
        assert_has(&client.asked[1].to_string(), "Pack the tent.");
        for (action, status) in [("decline", "declined"), ("cancel", "cancelled")] {
            client.asked.clear();
            client.answers.push_back(json!({"action": action}));
            assert_eq!(client.ok("analyze_note", json!({}))["status"], status);
            assert_eq!(
                column(&json!(client.asked), "method"),
                ["elicitation/create"]
            );
        }
    }
}

#[test]
fn a_client_that_cannot_be_asked_gets_candidates_or_the_note() {
    let (_world, mut client) = serving(&[("trip.md", "Pack the tent.")]);
    assert_eq!(
        client.ok("analyze_note", json!({}))["candidates"],
        json!(["trip"])
    );
    let reply = client.ok("analyze_note", json!({"id": "trip", "question": "Why?"}));
    assert_eq!(
        [&reply["text"], &reply["instruction"]],
        ["Pack the tent.", "Why?"]
    );
    assert!(client.asked.is_empty());
}

#[test]
fn a_note_is_deleted_only_when_the_user_confirms() {
    for era in ERAS {
        let world = vault(&[("a.md", "text")]);
        let mut client = asking(&world, era);
        for answer in [
            json!({"action": "decline"}),
            json!({"action": "cancel"}),
            accept(json!({"confirm": false})),
        ] {
            client.answers.push_back(answer);
            assert_eq!(
                client.ok("delete_note", json!({"id": "a"}))["deleted"],
                false
            );
            assert_eq!(names(&world, "vault"), ["a.md"]);
        }
        client.answers.push_back(accept(json!({"confirm": true})));
        assert_eq!(
            client.ok("delete_note", json!({"id": "a"}))["deleted"],
            true
        );
        assert_eq!(names(&world, "vault"), [".trash"]);
    }
}

#[test]
fn a_confirmation_holds_only_for_the_version_that_was_shown() {
    let world = vault(&[("a.md", "a draft")]);
    let mut client = asking(&world, STATELESS);
    let mut params = json!({"name": "delete_note", "arguments": {"id": "a"}});
    let call = client.send("tools/call", params.clone());
    let asked = client.wait(&call).unwrap();
    world.write("vault/a.md", "a week of work");
    let keys = asked["inputRequests"].as_object().unwrap().keys();
    params["inputResponses"] = keys
        .map(|key| (key, accept(json!({"confirm": true}))))
        .collect();
    params["requestState"] = asked["requestState"].clone();
    let call = client.send("tools/call", params);
    assert_has(
        &client.wait(&call).unwrap()["inputRequests"].to_string(),
        "a week of work",
    );
    assert_eq!(names(&world, "vault"), ["a.md"]);
}
