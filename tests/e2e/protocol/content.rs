//! What the conformance fixture answers. The suite passes some scenarios on any answer at all.

use super::*;
use crate::support::{OLDEST, assert_has, column};
use base64::{Engine, prelude::BASE64_STANDARD};

const PIXEL: &[u8] = include_bytes!("../../fixtures/conformance/src/pixel.png");
const SILENCE: &[u8] = include_bytes!("../../fixtures/conformance/src/silence.wav");

fn media(kind: &str, mime_type: &str, bytes: &[u8]) -> Value {
    json!({"type": kind, "mimeType": mime_type, "data": BASE64_STANDARD.encode(bytes)})
}

#[test]
fn tools_give_every_kind_of_content() {
    everywhere(&world(&conformance()), &[], |client| {
        let mut content = |tool| client.call(tool, json!({}))["content"].take();
        assert_eq!(
            content("test_simple_text"),
            json!([{"type": "text", "text": "This is a simple text response for testing."}])
        );
        let image = media("image", "image/png", PIXEL);
        assert_eq!(content("test_image_content"), json!([image]));
        let audio = media("audio", "audio/wav", SILENCE);
        assert_eq!(content("test_audio_content"), json!([audio]));
        assert_eq!(
            content("test_embedded_resource")[0]["resource"],
            json!({
                "uri": "test://embedded-resource",
                "mimeType": "text/plain",
                "text": "This is an embedded resource content.",
            })
        );
        let mixed = content("test_multiple_content_types");
        assert_eq!(column(&mixed, "type"), ["text", "image", "resource"]);
        let linked = client.call("link_and_structure", json!({}));
        assert_eq!(linked["structuredContent"], json!({"links": 1}));
        let link = linked["content"].as_array().unwrap().last().unwrap();
        assert_eq!(link["type"], "resource_link");
        assert_eq!(link["uri"], "test://static-text");
        assert_eq!(
            client.fails("test_error_handling", json!({})),
            "conformance: This tool intentionally returns an error for testing"
        );
    });
}

#[test]
fn resources_come_as_text_as_bytes_and_from_templates() {
    everywhere(&world(&conformance()), &[], |client| {
        let listed = client.request("resources/list", json!({})).unwrap();
        assert_eq!(
            column(&listed["resources"], "name"),
            ["static-text", "static-binary", "watched-resource"]
        );
        assert_eq!(
            client.read("test://static-text").unwrap(),
            "This is the content of the static text resource."
        );
        let binary = client.request("resources/read", json!({"uri": "test://static-binary"}));
        let binary = binary.unwrap();
        assert_eq!(binary["contents"][0]["blob"], BASE64_STANDARD.encode(PIXEL));
        let filled = client.read("test://template/a%20b/data").unwrap();
        assert_has(&filled, "Data for ID: a b");
        let missing = client.read("test://nothing").unwrap_err();
        assert_eq!(missing["data"]["uri"], "test://nothing");
        if client.is_stateless() {
            assert_eq!(missing["code"], -32602);
            assert_eq!(listed["cacheScope"], "private");
            assert_eq!(binary["cacheScope"], "private");
        } else {
            assert_eq!(missing["code"], -32002);
        }
    });
}

#[test]
fn prompts_take_arguments_and_carry_content() {
    everywhere(&world(&conformance()), &[], |client| {
        let mut first = |name, arguments| {
            let prompt = client.request("prompts/get", call(name, arguments));
            prompt.map(|mut prompt| prompt["messages"][0]["content"].take())
        };
        let simple = first("test_simple_prompt", json!({})).unwrap();
        assert_eq!(simple["text"], "This is a simple prompt for testing.");
        let repeated = first(
            "test_prompt_with_arguments",
            json!({"arg1": "a", "arg2": 2}),
        );
        assert_eq!(
            repeated.unwrap()["text"],
            "Prompt with arguments: arg1='a', arg2='2'"
        );
        let image = first("test_prompt_with_image", json!({})).unwrap();
        assert_eq!(image, media("image", "image/png", PIXEL));
        let uri = json!({"resourceUri": "test://x"});
        let embedded = first("test_prompt_with_embedded_resource", uri).unwrap();
        assert_eq!(embedded["resource"]["uri"], "test://x");
        let short = first("test_prompt_with_arguments", json!({"arg1": "a"})).unwrap_err();
        assert_eq!(short["code"], -32602);
        assert_has(&short.to_string(), "arg2");
    });
}

#[test]
fn an_old_client_gets_text_for_content_that_it_does_not_know() {
    let world = world(&conformance());
    let site = Site::start(&world);
    for (version, audio, link) in [
        (OLDEST, "text", "text"),
        ("2025-03-26", "audio", "text"),
        ("2025-06-18", "audio", "resource_link"),
    ] {
        let profile = Profile::of(version);
        for mut client in [world.serve_to(profile.clone(), &[]), site.client(profile)] {
            let mut last = |tool| {
                let mut result = client.call(tool, json!({}));
                result["content"].as_array_mut().unwrap().pop().unwrap()
            };
            assert_eq!(last("test_image_content")["type"], "image");
            for (block, kind, part) in [
                (last("test_audio_content"), audio, "audio/wav"),
                (last("link_and_structure"), link, "test://static-text"),
            ] {
                assert_eq!(block["type"], kind, "{version}");
                assert_has(&block.to_string(), part);
            }
        }
    }
}

#[test]
fn note_ids_tags_and_customer_ids_are_completed() {
    let world = world(
        "[plugins.notes]\nfolders.vault.path = \"vault\"\n[plugins.sales]\ndatabases.sales.path = \"sales.db\"\n",
    );
    world
        .write("vault/harbour.md", "#sailing")
        .write("vault/hill.md", "#walking")
        .database("sales.db", include_str!("../../../plugins/dist/sales.sql"));
    everywhere(&world, &[], |client| {
        let mut complete = |reference: Value, name, value| {
            let params = json!({"ref": reference, "argument": {"name": name, "value": value}});
            let answer = client.request("completion/complete", params);
            answer.map(|mut answer| answer["completion"]["values"].take())
        };
        let template = |uri| json!({"type": "ref/resource", "uri": uri});
        let prompt = |name| json!({"type": "ref/prompt", "name": name});
        let notes = complete(template("note://{id}"), "id", "harb");
        assert_eq!(notes, Ok(json!(["harbour"])));
        let tags = complete(prompt("weekly_notes_summary"), "focus", "sai");
        assert_eq!(tags, Ok(json!(["sailing"])));
        let customers = template("resource://customer/{customer_id}");
        assert_eq!(complete(customers, "customer_id", "42"), Ok(json!(["42"])));
        let unknown = complete(prompt("nothing"), "a", "").unwrap_err();
        assert_eq!(unknown["code"], -32602);
    });
}

#[test]
fn wrong_params_are_told_apart_from_an_unknown_method() {
    everywhere(&world(&conformance()), &[], |client| {
        let removed = match client.is_stateless() {
            true => -32601,
            false => -32602,
        };
        for (method, code, part) in [
            ("logging/setLevel", removed, "logging/setLevel"),
            ("resources/read", -32602, "uri"),
            ("prompts/get", -32602, "name"),
            ("completion/complete", -32602, "ref"),
            ("notes/read", -32601, "no method `notes/read`"),
        ] {
            let error = client.request(method, json!({})).unwrap_err();
            assert_eq!(error["code"], code, "{error}");
            assert_has(error["message"].as_str().unwrap(), part);
        }
    });
}
