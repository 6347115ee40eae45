//! What tools and prompts may return.

use serde::Serialize;
use serde_json::Value;

use crate::bindings::tools;
use crate::{Content, Error, Message, Result};

/// A structured result, which must serialize as an object. The host sends it as text too.
#[derive(Clone, Debug)]
pub struct Json<T>(pub T);

/// A tool's whole result, for when text or [`Json`] alone is not enough.
#[derive(Clone, Debug)]
pub struct Output(pub(crate) tools::Output);

impl Default for Output {
    fn default() -> Self {
        Self(tools::Output {
            content: Vec::new(),
            structured: None,
            extra: None,
        })
    }
}

impl Output {
    /// A result with nothing in it yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A structured result. Unless content is added, the host sends it as text too.
    pub fn structured(value: &impl Serialize) -> Result<Self> {
        let text = serde_json::to_string(value)?;
        if !text.starts_with('{') {
            return Err(Error::other(
                "a structured result must be a JSON object. Return a struct or a map.",
            ));
        }
        let mut output = Self::new();
        output.0.structured = Some(text);
        Ok(output)
    }

    /// Adds a part.
    pub fn with(mut self, content: impl Into<Content>) -> Self {
        self.0.content.push(content.into().0);
        self
    }

    /// An object of further MCP fields, such as `isError` and `_meta`.
    pub fn extra(mut self, fields: Value) -> Self {
        self.0.extra = Some(fields.to_string());
        self
    }
}

/// What a tool may return: text, [`Content`] or a `Vec` of it, [`Json`], a `json!` object, an
/// [`Output`], or a `Result` of any of these. An `Err` reaches the model as a tool error.
pub trait IntoOutput {
    /// Makes the result.
    fn into_output(self) -> Result<Output>;
}

impl IntoOutput for Output {
    fn into_output(self) -> Result<Output> {
        Ok(self)
    }
}

impl<T: Into<Content>> IntoOutput for T {
    fn into_output(self) -> Result<Output> {
        Ok(Output::new().with(self))
    }
}

impl IntoOutput for Vec<Content> {
    fn into_output(self) -> Result<Output> {
        Ok(self.into_iter().fold(Output::new(), Output::with))
    }
}

impl<T: Serialize> IntoOutput for Json<T> {
    fn into_output(self) -> Result<Output> {
        Output::structured(&self.0)
    }
}

impl IntoOutput for Value {
    fn into_output(self) -> Result<Output> {
        Output::structured(&self)
    }
}

impl<T: IntoOutput, E: Into<Error>> IntoOutput for Result<T, E> {
    fn into_output(self) -> Result<Output> {
        self.map_err(Into::into)?.into_output()
    }
}

/// What a prompt may return: text or [`Content`] (one message from the user), a `Vec` of
/// [`Message`], or a `Result` of any of these.
pub trait IntoMessages {
    /// Makes the messages.
    fn into_messages(self) -> Result<Vec<Message>>;
}

impl<T: Into<Content>> IntoMessages for T {
    fn into_messages(self) -> Result<Vec<Message>> {
        Ok(vec![Message::user(self)])
    }
}

impl IntoMessages for Vec<Message> {
    fn into_messages(self) -> Result<Vec<Message>> {
        Ok(self)
    }
}

impl<T: IntoMessages, E: Into<Error>> IntoMessages for Result<T, E> {
    fn into_messages(self) -> Result<Vec<Message>> {
        self.map_err(Into::into)?.into_messages()
    }
}
