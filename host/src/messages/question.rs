//! A plugin's question on its way to the client, and the check on its answer.

use crate::{
    config::{Ask, Limits},
    json::{self, Schema},
    scope::Scope,
    text,
    wit::{self, Error},
};
use serde_json::{Value, json};
use std::{collections::BTreeMap, time::Duration};

/// Roots need no person, and some clients declare them and never answer.
const ROOTS_TIME: Duration = Duration::from_secs(5);

/// By key: the client's result, or why there is none.
pub type Answers = BTreeMap<String, Result<Value, String>>;

#[derive(Clone, Debug)]
pub struct Question {
    pub key: String,
    pub kind: Ask,
    /// As MCP has them.
    pub params: Value,
    /// How long the client has to answer.
    pub time: Duration,
}

impl Question {
    /// The host's own question. Plugins cannot use its key.
    pub fn roots() -> Self {
        Self {
            key: "notedock/roots".into(),
            kind: Ask::Roots,
            params: json!({}),
            time: ROOTS_TIME,
        }
    }

    pub fn method(&self) -> &'static str {
        match self.kind {
            Ask::Elicitation => "elicitation/create",
            Ask::Sampling => "sampling/createMessage",
            Ask::Roots => "roots/list",
        }
    }

    pub fn new(
        asked: wit::client::Question,
        scope: &Scope,
        limits: &Limits,
    ) -> Result<Self, Error> {
        let invalid = |why: &str| Error::InvalidArgument(format!("the plugin's question {why}"));
        let wit::client::Question { key, kind, params } = asked;
        let kind = Ask::named(&kind).ok_or_else(|| invalid("is of an unknown kind"))?;
        scope.ask(kind)?;
        if !(1..=200).contains(&key.len()) || key.starts_with("notedock/") {
            return Err(invalid(
                "needs a key of 1 to 200 bytes that does not start with notedock/",
            ));
        }
        if params.len() as u64 > limits.result_size {
            let limit = text::size(limits.result_size);
            return Err(Error::TooLarge(format!(
                "the question is over {limit} (limits.result_size)"
            )));
        }
        let mut params = json::parse(&params, limits.json_depth).map_err(|why| invalid(&why))?;
        let fields = params
            .as_object_mut()
            .ok_or_else(|| invalid("is not a JSON object"))?;
        let plugin = &scope.effective().name;
        match kind {
            Ask::Elicitation => {
                if fields.get("mode").is_some_and(|mode| mode != "form") {
                    return Err(invalid("is not a form"));
                }
                let schema = fields
                    .get("requestedSchema")
                    .ok_or_else(|| invalid("has no schema"))?;
                Schema::new(schema).map_err(|why| invalid(&format!("has a schema that {why}")))?;
                let message = fields
                    .get("message")
                    .and_then(Value::as_str)
                    .unwrap_or_default();
                fields.insert("message".into(), format!("[{plugin}] {message}").into());
            }
            Ask::Sampling => {
                if fields.contains_key("tools") {
                    return Err(invalid("offers the model tools, which is not supported"));
                }
                // It would show the plugin what other plugins and servers told the client.
                fields.remove("includeContext");
                let own = fields
                    .get("systemPrompt")
                    .and_then(Value::as_str)
                    .unwrap_or_default();
                let prompt =
                    format!("This request is from the notedock plugin \"{plugin}\".\n{own}");
                fields.insert("systemPrompt".into(), prompt.trim_end().into());
            }
            Ask::Roots => fields.clear(),
        }
        json::each_text(&mut params, &|text| scope.effective().redact(text));
        let time = if kind == Ask::Roots {
            ROOTS_TIME
        } else {
            limits.answer_time
        };
        Ok(Self {
            key,
            kind,
            params,
            time,
        })
    }

    /// The answer as the plugin gets it, if it fits the question.
    pub fn check(&self, answer: &Result<Value, String>) -> Result<String, Error> {
        let answer = answer.as_ref().map_err(|why| Error::Other(why.clone()))?;
        let unfit = |why: &str| Error::InvalidArgument(format!("the client's answer {why}"));
        match (self.kind, answer["action"].as_str()) {
            (Ask::Elicitation, Some("accept")) => {
                let content = answer.get("content").filter(|content| !content.is_null());
                let content = content.cloned().unwrap_or_else(|| json!({}));
                Schema::new(&self.params["requestedSchema"])
                    .and_then(|schema| schema.check(&content, "field"))
                    .map_err(|why| unfit(&format!("does not fit the form: {why}")))?;
                Ok(json!({"action": "accept", "content": content}).to_string())
            }
            (Ask::Elicitation, Some(action @ ("decline" | "cancel"))) => {
                Ok(json!({"action": action}).to_string())
            }
            (Ask::Elicitation, _) => Err(unfit("is none of accept, decline and cancel")),
            (Ask::Sampling, _) if answer["content"].is_null() => Err(unfit("has no content")),
            (Ask::Roots, _) if !answer["roots"].is_array() => Err(unfit("is not a list of roots")),
            _ => Ok(answer.to_string()),
        }
    }
}
