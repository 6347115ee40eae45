//! The request state that carries a 2026-07-28 call from round to round.

use super::*;
use crate::support::{STATELESS, assert_has};

fn profile() -> Profile {
    Profile::of(STATELESS).declaring("elicitation")
}

/// Makes the first round of a call, and gives the second.
fn begin(client: &mut Client) -> Value {
    let request = call("test_elicitation", json!({"message": "Who?"}));
    let first = round(client, &request).unwrap();
    let answer = accept(json!({"username": "u", "email": "u@example.com"}));
    next_round(&request, &first, answer)
}

#[track_caller]
fn assert_finishes(client: &mut Client, request: &Value) {
    let result = round(client, request).unwrap();
    assert_has(&result["content"].to_string(), "u@example.com");
}

#[track_caller]
fn assert_refused(client: &mut Client, request: &Value) {
    let error = round(client, request).unwrap_err();
    assert_eq!(error["code"], -32602);
    assert_has(&error.to_string(), "requestState");
}

#[test]
fn changed_state_is_refused() {
    let world = world(&conformance());
    let mut client = world.serve_to(profile(), &[]);
    let second = begin(&mut client);
    let state = second["requestState"].as_str().unwrap();
    let flipped = (0..state.len()).step_by(7).map(|at| {
        let other = if &state[at..=at] == "A" { "B" } else { "A" };
        format!("{}{other}{}", &state[..at], &state[at + 1..])
    });
    for state in flipped.chain([String::new(), format!("{state}A")]) {
        let mut changed = second.clone();
        changed["requestState"] = state.into();
        assert_refused(&mut client, &changed);
    }
    assert_finishes(&mut client, &second);
}

#[test]
fn state_is_good_only_for_its_request_and_its_token() {
    let world = world(&(conformance() + &token("a", "*", true) + &token("b", "*", true)));
    let site = Site::start(&world);
    let mut client = site.user("a").client(profile());
    let second = begin(&mut client);
    for (key, value) in [
        ("name", json!("test_input_required_result_elicitation")),
        ("arguments", json!({"message": "Who else?"})),
    ] {
        let mut rebound = second.clone();
        rebound[key] = value;
        assert_refused(&mut client, &rebound);
    }
    let as_prompt = client.request("prompts/get", second.clone()).unwrap_err();
    assert_has(&as_prompt.to_string(), "requestState");
    assert_refused(&mut site.user("b").client(profile()), &second);
    assert_finishes(&mut client, &second);
}

#[test]
fn an_answer_counts_only_once_its_question_was_asked() {
    let world = world(&conformance());
    let mut client = world.serve_to(profile(), &[]);
    let mut second = begin(&mut client);
    second["requestState"].take();
    let again = round(&mut client, &second).unwrap();
    assert_eq!(again["resultType"], "input_required");

    let request = call("test_input_required_result_multi_round", json!({}));
    let first = round(&mut client, &request).unwrap();
    let mut eager = next_round(&request, &first, accept(json!({"name": "A"})));
    eager["inputResponses"]["step2"] = accept(json!({"color": "red"}));
    assert!(round(&mut client, &eager).unwrap()["inputRequests"]["step2"].is_object());
}

#[test]
fn only_a_shared_key_lets_another_process_take_the_next_round() {
    let world = world(&conformance());
    let serve = || world.serve_to(profile(), &[]);
    assert_refused(&mut serve(), &begin(&mut serve()));
    world
        .write("state.key", "0123456789abcdef".repeat(2))
        .config(&(conformance() + "[http]\nstate_key.file = \"state.key\"\n"));
    assert_finishes(&mut serve(), &begin(&mut serve()));
}
