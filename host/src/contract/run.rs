//! Makes one case's request, and plays the client that its questions go to.

use super::{
    cases::{Answer, Case, Request},
    expect,
    harness::TestHost,
};
use crate::{
    config::Ask,
    invoke::{Caller, Failure},
    messages::Question,
    registry::convert::describe,
    scope::Roots,
    text,
};
use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use std::sync::Arc;

const MAX_ROUNDS: usize = 64;

/// What a request came to.
#[derive(Default)]
pub struct Outcome {
    /// The result's text, or the error's.
    pub text: String,
    pub structured: Option<Value>,
    pub is_error: bool,
    pub crashed: bool,
}

/// The ways in which the case failed.
pub async fn case(host: &TestHost, case: &Case) -> Vec<String> {
    match converse(host, case).await {
        Ok((outcome, unused)) => {
            let mut faults = expect::compare(&case.expect, &outcome, &host.scratch);
            if unused > 0 {
                faults.push(format!(
                    "the plugin never asked for {unused} of the `answers`"
                ));
            }
            faults
        }
        Err(error) => vec![format!("{error:#}")],
    }
}

/// Whether the plugin trapped, as opposed to returning an error.
pub fn is_crash(host: &TestHost, error: &str) -> bool {
    error.starts_with(&format!("{}: the plugin crashed", host.plugin.name()))
}

/// The outcome, and how many answers were left over.
async fn converse(host: &TestHost, case: &Case) -> Result<(Outcome, usize)> {
    let roots = case.roots.as_ref().map(|paths| {
        let uris = (paths.iter())
            .filter_map(|path| url::Url::from_file_path(host.scratch.join(&path.0)).ok());
        json!({"roots": uris.map(|uri| json!({"uri": uri.as_str()})).collect::<Value>()})
    });
    let mut caller = Caller::local(roots.as_ref().map_or(Roots::Any, Roots::from_answer));
    caller.declared.extend(roots.as_ref().map(|_| Ask::Roots));
    if case.answers.is_some() {
        caller.declared.extend([Ask::Elicitation, Ask::Sampling]);
    }
    let mut script = case.answers.as_deref().unwrap_or_default().iter();
    let (dispatcher, request) = (&host.dispatcher, case.request()?);
    for _ in 0..MAX_ROUNDS {
        let arguments = Value::from(case.arguments.clone());
        let reply = match request {
            Request::Call(tool) => dispatcher.call_tool(&caller, tool, arguments).await,
            Request::Read(uri) => dispatcher.read_resource(&caller, uri).await,
            Request::Prompt(name) => dispatcher.get_prompt(&caller, name, &arguments).await,
            Request::Search(query) => {
                ensure!(
                    host.plugin.is_source(),
                    "the plugin is not a note source: it exports neither `document-source` nor `note-source`"
                );
                dispatcher.search_source(&caller, &host.plugin, query).await
            }
        };
        let outcome = match reply {
            Ok(result) => outcome(&request, result),
            Err(Failure::Questions(questions)) => {
                for question in questions {
                    let answer = match (question.kind, &roots) {
                        (Ask::Roots, Some(roots)) => roots.clone(),
                        _ => answer(&question, script.next())?,
                    };
                    Arc::make_mut(&mut caller.answers).insert(question.key, Ok(answer));
                }
                continue;
            }
            Err(failure) => {
                let text = failure.into_text();
                Outcome {
                    crashed: is_crash(host, &text),
                    is_error: true,
                    text,
                    structured: None,
                }
            }
        };
        return Ok((outcome, script.len()));
    }
    bail!("the plugin was still asking questions after {MAX_ROUNDS} rounds")
}

fn answer(question: &Question, scripted: Option<&Answer>) -> Result<Value> {
    let parts = scripted.map(|answer| (&answer.action, &answer.content, &answer.text));
    let why = match (question.kind, parts) {
        (Ask::Elicitation, Some((Some(action), content, _))) => {
            return Ok(json!({"action": action, "content": content}));
        }
        (Ask::Sampling, Some((_, _, Some(text)))) => {
            return Ok(json!({
                "role": "assistant", "model": "scripted", "stopReason": "endTurn",
                "content": {"type": "text", "text": text},
            }));
        }
        (_, None) => "`answers` has no more",
        (Ask::Sampling, _) => "the next answer has no `text`",
        _ => "the next answer has no `action`",
    };
    bail!(
        "the plugin asked for {}, but {why}. It asked: {}",
        question.kind.name(),
        text::clip(&question.params.to_string(), 1000)
    )
}

fn outcome(request: &Request<'_>, result: Value) -> Outcome {
    let joined = |key: &str, text: fn(&Value) -> String| {
        let items = result[key].as_array().into_iter().flatten();
        items.map(text).collect::<Vec<_>>().join("\n")
    };
    let text = match request {
        Request::Call(_) => joined("content", describe),
        Request::Read(_) => joined("contents", |document| {
            let body = document["text"].as_str().or(document["blob"].as_str());
            body.unwrap_or_default().into()
        }),
        Request::Prompt(_) => joined("messages", |message| describe(&message["content"])),
        Request::Search(_) => result.to_string(),
    };
    Outcome {
        structured: match request {
            Request::Call(_) => result.get("structuredContent").cloned(),
            _ => serde_json::from_str(&text).ok(),
        },
        is_error: result["isError"] == true,
        crashed: false,
        text,
    }
}
