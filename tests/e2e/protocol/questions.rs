//! Elicitation, sampling and roots.

use super::*;
use crate::support::{assert_has, column};
use std::{thread, time::Duration};

const FORM: &str = "test_input_required_result_elicitation";

fn sampled(text: &str) -> Value {
    json!({"role": "assistant", "model": "m", "content": {"type": "text", "text": text}})
}

#[test]
fn a_form_names_its_plugin_and_is_accepted_declined_or_cancelled() {
    everywhere(&world(&conformance()), &["elicitation"], |client| {
        for (answer, expected) in [
            (accept(json!({"name": "하나"})), "Hello, 하나!"),
            (json!({"action": "decline"}), "Hello, (declined)!"),
            (json!({"action": "cancel"}), "Hello, (cancelled)!"),
        ] {
            client.answers.push_back(answer);
            assert_eq!(client.ok(FORM, json!({})), expected);
        }
        assert_eq!(client.asked.len(), 3);
        let message = &client.asked[0]["params"]["message"];
        assert_eq!(message, "[conformance] What is your name?");
    });
}

#[test]
fn an_answer_that_does_not_fit_the_form_never_reaches_the_plugin() {
    everywhere(&world(&conformance()), &["elicitation"], |client| {
        for content in [json!({"name": 5}), json!({})] {
            client.answers.push_back(accept(content));
            let error = client.fails(FORM, json!({}));
            assert_has(&error, "does not fit the form");
            assert_has(&error, "name");
        }
    });
}

#[test]
fn sampling_names_its_plugin_and_returns_the_reply() {
    everywhere(&world(&conformance()), &["sampling"], |client| {
        client.answers.push_back(sampled("Paris"));
        let reply = client.ok("test_sampling", json!({"prompt": "Where?"}));
        assert_eq!(reply, "LLM response: Paris");
        let params = &client.asked[0]["params"];
        assert_eq!(params["messages"][0]["content"]["text"], "Where?");
        assert_has(params["systemPrompt"].as_str().unwrap(), "\"conformance\"");
    });
}

#[test]
fn questions_go_together_or_in_turn_and_from_prompts_too() {
    let all = ["elicitation", "sampling", "roots"];
    everywhere(&world(&conformance()), &all, |client| {
        client.profile.roots = Some(vec!["file:///work".into()]);
        // The map of a 2026-07-28 round has its own order.
        client.answers = [accept(json!({"name": "A"})), sampled("Hi")].into();
        if client.is_stateless() {
            client.answers.swap(0, 1);
        }
        assert_eq!(
            client.ok("test_input_required_result_multiple_inputs", json!({})),
            "Name: A; greeting: Hi; roots: file:///work"
        );
        let answers = [
            json!({"name": "A"}),
            json!({"color": "red"}),
            json!({"context": "C"}),
        ];
        client.answers = answers.map(accept).into();
        let twice = client.ok("test_input_required_result_multi_round", json!({}));
        assert_eq!(twice, "A likes red.");
        let prompt = call("test_input_required_result_prompt", json!({}));
        let prompt = client.request("prompts/get", prompt).unwrap();
        assert_eq!(prompt["messages"][0]["content"]["text"], "Context: C");
    });
}

#[test]
fn a_client_is_never_asked_for_what_it_did_not_declare() {
    everywhere(&world(&conformance()), &["elicitation"], |client| {
        client.answers = [accept(json!({"name": "A"})), sampled("unasked")].into();
        let polite = client.ok("test_input_required_result_capabilities", json!({}));
        assert_eq!(polite, r#"Answers: ["A"]"#);
        if client.is_stateless() {
            let error = round(client, &call("test_missing_capability", json!({}))).unwrap_err();
            assert_eq!(error["code"], -32021);
            let required = &error["data"]["requiredCapabilities"];
            assert_eq!(*required, json!({"sampling": {}}));
        } else {
            let error = client.fails("test_missing_capability", json!({}));
            assert_has(&error, "a client that supports sampling");
        }
        let asked = column(&client.asked.clone().into(), "method");
        assert_eq!(asked, ["elicitation/create"]);
    });
}

#[test]
fn a_client_that_only_opens_urls_gets_no_form() {
    let profile = Profile {
        capabilities: json!({"elicitation": {"url": {}}}),
        ..Profile::default()
    };
    let world = world(&conformance());
    let mut client = world.serve_to(profile, &[]);
    client.answers.push_back(accept(json!({"name": "A"})));
    assert_has(&client.fails(FORM, json!({})), "supports elicitation");
}

#[test]
fn waiting_for_a_person_does_not_count_against_the_plugin() {
    let world = world(&(conformance() + "limits = { time = \"1s\", max_time = \"1s\" }\n"));
    everywhere(&world, &["elicitation"], |client| {
        let (request, answer) = (call(FORM, json!({})), accept(json!({"name": "A"})));
        let think = || thread::sleep(Duration::from_millis(1200));
        let result = if client.is_stateless() {
            let first = round(client, &request).unwrap();
            think();
            round(client, &next_round(&request, &first, answer))
        } else {
            let id = client.send("tools/call", request);
            while client.asked.is_empty() {
                client.receive();
            }
            think();
            let reply = json!({"jsonrpc": "2.0", "id": client.asked[0]["id"], "result": answer});
            (client.wire.send)(&reply.to_string());
            client.wait(&id)
        };
        assert_eq!(result.unwrap()["content"][0]["text"], "Hello, A!");
    });
}

#[test]
fn waiting_for_a_person_has_its_own_cap() {
    let world = world(&(conformance() + "limits.answer_time = \"300ms\"\n"));
    everywhere(&world, &["elicitation"], |client| {
        if client.is_stateless() {
            let request = call(FORM, json!({}));
            let first = round(client, &request).unwrap();
            thread::sleep(Duration::from_millis(400));
            let late = next_round(&request, &first, accept(json!({"name": "A"})));
            assert_has(&round(client, &late).unwrap_err().to_string(), "expired");
        } else {
            assert_has(&client.fails(FORM, json!({})), "did not answer");
        }
    });
}

#[test]
fn roots_narrow_a_call_on_each_transport() {
    let world = world(&probe_with_data());
    world.write("data/sub/b.txt", "second");
    everywhere(&world, &["roots"], |client| {
        client.set_roots(&[world.uri("data/sub")]);
        assert_eq!(client.ok("read", json!({"path": "sub/b.txt"})), "second");
        assert_has(&client.fails("read", json!({"path": "a.txt"})), "roots");
        client.set_roots(&[world.uri("data")]);
        assert_eq!(client.ok("read", json!({"path": "a.txt"})), "first");
    });
}
