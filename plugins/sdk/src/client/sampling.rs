//! A request to the client's model, and its reply.

use serde_json::{Map, Value, json};

use crate::{Error, Result};

/// A conversation for the client's model to continue. Ask it with
/// [`Question::sample`](super::Question::sample).
#[derive(Clone, Debug)]
pub struct Sampling {
    messages: Vec<Value>,
    fields: Map<String, Value>,
}

impl Sampling {
    /// A conversation that starts with `prompt` from the user.
    pub fn new(prompt: &str, max_tokens: u32) -> Self {
        let empty = Self {
            messages: Vec::new(),
            fields: Map::new(),
        };
        empty.user(prompt).field("maxTokens", max_tokens)
    }

    /// Adds a message from the user.
    pub fn user(self, text: &str) -> Self {
        self.message("user", text)
    }

    /// Adds a message from the assistant.
    pub fn assistant(self, text: &str) -> Self {
        self.message("assistant", text)
    }

    /// Sets the system prompt.
    pub fn system(self, text: &str) -> Self {
        self.field("systemPrompt", text)
    }

    /// Sets another of MCP's params, such as `temperature`.
    pub fn field(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.fields.insert(name.into(), value.into());
        self
    }

    fn message(mut self, role: &str, text: &str) -> Self {
        let message = json!({"role": role, "content": {"type": "text", "text": text}});
        self.messages.push(message);
        self
    }

    pub(super) fn into_params(mut self) -> Value {
        self.fields.insert("messages".into(), self.messages.into());
        self.fields.into()
    }
}

/// What the model said.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sampled {
    /// The text of its reply.
    pub text: String,
    /// The model's name.
    pub model: String,
    /// Why it stopped, such as `endTurn` or `maxTokens`.
    pub stop_reason: Option<String>,
}

impl Sampled {
    pub(super) fn read(result: Value) -> Result<Self> {
        let blocks = match &result["content"] {
            Value::Array(blocks) => blocks.as_slice(),
            block => std::slice::from_ref(block),
        };
        let texts: Vec<&str> = blocks
            .iter()
            .filter_map(|block| block["text"].as_str())
            .collect();
        if texts.is_empty() {
            return Err(Error::other(
                "the client's model replied with no text. Try again.",
            ));
        }
        Ok(Self {
            text: texts.join("\n"),
            model: result["model"].as_str().unwrap_or_default().into(),
            stop_reason: result["stopReason"].as_str().map(Into::into),
        })
    }
}
